package dev.lakebeam.sdk.internal.json;

import dev.lakebeam.sdk.internal.Problems;
import dev.lakebeam.sdk.internal.batch.BytesVector;
import dev.lakebeam.sdk.internal.batch.VectorBuilder;
import dev.lakebeam.sdk.internal.text.TextParser;
import dev.lakebeam.sdk.internal.types.DecimalType;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.variant.VariantWriter;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.Base64;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Makes the readers of columns that hold no others. */
final class ScalarReaders {
  /** A larger number is more likely milliseconds than a time after the year 9999. */
  private static final long MAX_EPOCH_SECONDS = 253_402_300_799L;

  private static final Pattern JSON_SCALAR =
      Pattern.compile("true|false|-?(0|[1-9]\\d*)(\\.\\d+)?([eE][+-]?\\d+)?");

  private final TimeReader times;
  private final Set<String> reworded;
  private final boolean plainTimes;
  private final boolean inUtc;
  private final Numeral number = new Numeral();
  private final LocalNumbers localNumbers = new LocalNumbers(number);
  private @Nullable LocalDates localDates;

  /** What the number at hand showed of its spelling. */
  private int signs;

  // The text of the token at hand.
  private byte[] data = {};
  private int from;
  private int to;

  /**
   * @param reworded takes the names that {@link Rewording} notes
   */
  ScalarReaders(TimeFormats formats, Set<String> reworded) {
    this.reworded = reworded;
    plainTimes = formats.date() == null && formats.timestamp() == null;
    inUtc = formats.zone().normalized().equals(ZoneOffset.UTC);
    times = new TimeReader(formats);
  }

  static boolean isBoolean(byte[] bytes, int start, int end) {
    return TextParser.isWord("true", bytes, start, end)
        || TextParser.isWord("false", bytes, start, end);
  }

  ValueReader of(VectorBuilder builder, Column column) {
    Rewording wording = new Rewording(reworded, column.name());
    return PlainNumbers.before(of(builder, column, wording), builder, column, wording);
  }

  private ValueReader of(VectorBuilder builder, Column column, Rewording wording) {
    if (builder.type() instanceof DecimalType decimal) {
      return (record, token) -> {
        if (!readNumber(record, token, column, true) || !add(builder, decimal, column)) {
          return false;
        }
        wording.checkExact(number, decimal.scale(), record, token);
        return true;
      };
    }
    Primitive type = (Primitive) builder.type();
    return switch (type) {
      case STRING -> new Strings((VectorBuilder.Bytes) builder, column.fit());
      case BINARY -> binaries((VectorBuilder.Bytes) builder);
      case VARIANT -> variants((VectorBuilder.Bytes) builder);
      case BOOLEAN -> booleans((VectorBuilder.Booleans) builder, wording);
      case FLOAT, DOUBLE -> doubles((VectorBuilder.Doubles) builder, column, wording);
      case DATE, TIMESTAMP, TIMESTAMP_NTZ ->
          times((VectorBuilder.Longs) builder, type, column, wording);
      case TINYINT -> integers((VectorBuilder.Longs) builder, Byte.MAX_VALUE, column, wording);
      case SMALLINT -> integers((VectorBuilder.Longs) builder, Short.MAX_VALUE, column, wording);
      case INT -> integers((VectorBuilder.Longs) builder, Integer.MAX_VALUE, column, wording);
      default -> integers((VectorBuilder.Longs) builder, Long.MAX_VALUE, column, wording);
    };
  }

  /** Any text fits a STRING: numbers and containers are kept as they were written. */
  private record Strings(VectorBuilder.Bytes strings, Fit fit) implements ValueReader {
    @Override
    public boolean read(Tokens record, int token) {
      if (record.kinds[token] >= Tokens.OBJECT
          && fit == Fit.INFERRED
          && record.dialect == Dialect.MARKUP) {
        return false; // Its text is not the file's, and inference may make it an array or a struct.
      }
      return add(record, token);
    }

    @Override
    public int readAll(Tokens values, int from, int to) {
      byte[] kinds = values.kinds;
      BytesVector written =
          new BytesVector(strings.type(), to, values.data, values.starts, values.ends, null);
      int token = from;
      while (token < to && kinds[token] != Tokens.NULL) {
        int first = token;
        while (token < to && kinds[token] != Tokens.NULL && kinds[token] != Tokens.ESCAPED) {
          token++;
        }
        if (token > first) {
          strings.appendRange(written, first, token);
        } else if (add(values, token)) {
          token++;
        } else {
          break;
        }
      }
      return token;
    }

    private boolean add(Tokens record, int token) {
      if (record.kinds[token] != Tokens.ESCAPED) {
        strings.add(record.data, record.starts[token], record.ends[token] - record.starts[token]);
        return true;
      }
      int length = record.unescape(token);
      if (record.lostHalfAPair() && fit != Fit.ROUNDED) {
        return false;
      }
      strings.add(record.unescaped(), 0, length);
      return true;
    }
  }

  private ValueReader binaries(VectorBuilder.Bytes binaries) {
    ValueReader strings = new Strings(binaries, Fit.DECLARED);
    return (record, token) -> {
      if (record.kinds[token] == Tokens.TEXT) {
        return strings.read(record, token);
      } else if (!readText(record, token)) {
        return false;
      }
      try {
        binaries.add(Base64.getDecoder().decode(Arrays.copyOfRange(data, from, to)));
        return true;
      } catch (IllegalArgumentException notBase64) {
        return false;
      }
    };
  }

  /** Text with no type of its own is a number or a truth value if JSON would spell one so. */
  private static ValueReader variants(VectorBuilder.Bytes variants) {
    return (record, token) -> {
      byte kind = record.kinds[token];
      int start = record.starts[token];
      int end = record.ends[token];
      if (kind == Tokens.NULL && start == end) {
        variants.appendNull();
        return true;
      }
      boolean string =
          kind == Tokens.STRING
              || kind == Tokens.ESCAPED
              || (kind == Tokens.TEXT && !JSON_SCALAR.matcher(record.text(token)).matches());
      byte[] value =
          string
              ? VariantWriter.of(Primitive.STRING, record.value(token))
              : VariantWriter.parse(record.data, start, end, true);
      if (value != null) {
        variants.add(value);
      }
      return value != null;
    };
  }

  private ValueReader booleans(VectorBuilder.Booleans booleans, Rewording wording) {
    return (record, token) -> {
      byte kind = record.kinds[token];
      if (kind == Tokens.BOOLEAN) {
        booleans.add(record.data[record.starts[token]] == 't');
      } else if (kind == Tokens.TEXT && readText(record, token) && isBoolean(data, from, to)) {
        booleans.add((data[from] | 0x20) == 't');
        wording.checkBoolean(record, token);
      } else {
        return false;
      }
      return true;
    };
  }

  private ValueReader integers(
      VectorBuilder.Longs longs, long max, Column column, Rewording wording) {
    return (record, token) -> {
      if (!readNumber(record, token, column, false) || !number.fitsLong()) {
        return false;
      }
      long value = number.longValue();
      if (value > max || value < -max - 1) {
        return false;
      }
      longs.add(value);
      wording.checkExact(number, 0, record, token);
      return noted(column);
    };
  }

  private ValueReader doubles(VectorBuilder.Doubles doubles, Column column, Rewording wording) {
    Fit fit = column.fit();
    boolean narrow = doubles.type() == Primitive.FLOAT;
    return (record, token) -> {
      if (!readNumber(record, token, column, true)) {
        return false;
      }
      boolean quoted = record.kinds[token] != Tokens.NUMBER && record.kinds[token] != Tokens.TEXT;
      boolean exact = fit == Fit.INFERRED || (fit == Fit.DECLARED && number.fitsLong());
      if ((quoted && number.isFinite()) || (exact && !number.fitsDouble())) {
        return false;
      }
      double value = narrow ? number.floatValue() : number.doubleValue();
      if (fit != Fit.ROUNDED && number.isFinite() && Double.isInfinite(value)) {
        return false;
      } else if (narrow && fit == Fit.INFERRED && !survivesAsFloat(number.doubleValue())) {
        return false;
      }
      doubles.add(value);
      if (narrow) {
        wording.note();
      } else {
        wording.checkDouble(number, value, record, token);
      }
      return noted(column);
    };
  }

  private static boolean survivesAsFloat(double value) {
    float narrowed = (float) value;
    return narrowed == value || Double.parseDouble(Float.toString(narrowed)) == value;
  }

  private boolean add(VectorBuilder decimals, DecimalType type, Column column) {
    Fit fit = column.fit();
    if (!number.isFinite() || (fit != Fit.ROUNDED && number.fractionDigits() > type.scale())) {
      return false;
    }
    BigDecimal value = number.decimal().setScale(type.scale(), RoundingMode.HALF_UP);
    if (value.precision() > type.precision()) {
      return false;
    }
    decimals.append(value);
    return noted(column);
  }

  private ValueReader times(
      VectorBuilder.Longs longs, Primitive type, Column column, Rewording wording) {
    Fit fit = column.fit();
    boolean plain = plainTimes && (inUtc || type != Primitive.TIMESTAMP);
    return (record, token) -> {
      long value = TimeReader.NONE;
      if (readText(record, token)) {
        value = times.read(type, fit, data, from, to);
        if (value == TimeReader.NONE && times.mayBeLocal(record)) {
          value = readLocalTime(type, column);
        }
      } else if (type == Primitive.TIMESTAMP
          && fit != Fit.INFERRED
          && readNumber(record, token, column, false)
          && number.fitsLong()
          && number.longValue() >= -MAX_EPOCH_SECONDS
          && number.longValue() <= MAX_EPOCH_SECONDS) {
        value = number.longValue() * 1_000_000;
      }
      if (value == TimeReader.NONE) {
        return false;
      }
      longs.add(value);
      if (plain) {
        wording.checkTime(type == Primitive.DATE, record, token);
      } else {
        wording.note();
      }
      return true;
    };
  }

  private long readLocalTime(Primitive type, Column column) {
    if (localDates == null) {
      localDates = new LocalDates();
    }
    int order = column.spelling().order();
    int shown = localDates.read(order, data, from, to);

    if (shown == LocalDates.NO_DATE
        || ((shown & Spelling.ORDERS & ~order) != 0 && order != 0)
        || ((shown & Spelling.EITHER_ORDER) != 0 && order == 0)
        || (type == Primitive.DATE && localDates.hasTime)) {
      return TimeReader.NONE;
    }
    column.note(shown);
    return times.ofClock(type, localDates.micros);
  }

  private boolean readNumber(Tokens record, int token, Column column, boolean mayBeQuoted) {
    byte kind = record.kinds[token];
    signs = 0;
    if (kind == Tokens.NUMBER) {
      return number.read(record.data, record.starts[token], record.ends[token]);
    }
    boolean inferred = column.fit() == Fit.INFERRED;
    if ((kind != Tokens.TEXT && (!mayBeQuoted || inferred)) || !readText(record, token)) {
      return false;
    }
    int mark = column.spelling().mark();
    signs = localNumbers.read(record.dialect, mark, data, from, to);
    if (signs == LocalNumbers.NO_NUMBER || (inferred && number.isPadded())) {
      return false;
    } else if (mark == 0 && (signs & LocalNumbers.AMBIGUOUS) != 0) {
      throw Problems.quoting(Inference.askForLocale(column.name()), record.text(token));
    }
    return mark == 0 || (signs & Spelling.MARKS & ~mark) == 0;
  }

  /** Tells whoever watches the column of the number at hand, which fitted. */
  private boolean noted(Column column) {
    Shape shape = column.watching();
    if (shape != null) {
      column.note(signs & (Spelling.MARKS | Spelling.LOCAL));
      if (shape.fixed == null && !shape.scalars.covers(number)) {
        shape.scalars.add(number);
      }
    }
    return true;
  }

  /** Points at the token's text, and returns whether it is a string of some kind. */
  private boolean readText(Tokens record, int token) {
    byte kind = record.kinds[token];
    if (kind == Tokens.ESCAPED) {
      from = 0;
      to = record.unescape(token);
      data = record.unescaped();
      return true;
    }
    data = record.data;
    from = record.trimmedStart(token);
    to = record.trimmedEnd(token, from);
    return kind == Tokens.STRING || kind == Tokens.TEXT;
  }
}
