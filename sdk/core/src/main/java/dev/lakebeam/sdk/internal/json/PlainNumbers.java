package dev.lakebeam.sdk.internal.json;

import dev.lakebeam.sdk.internal.batch.DecimalVector;
import dev.lakebeam.sdk.internal.batch.VectorBuilder;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.DecimalType;
import dev.lakebeam.sdk.internal.types.Primitive;
import org.jspecify.annotations.Nullable;

/**
 * Reads the numbers that raise no question: digits with at most a minus sign and a point, too few
 * to overflow the column's type or to tell inference anything new. Another reader judges the rest.
 */
final class PlainNumbers implements ValueReader {
  private static final int INT_DIGITS = 9;

  private final ValueReader others;
  private final VectorBuilder builder;
  private final Rewording wording;
  private final @Nullable Scalars seen;
  private final int mostWhole;
  private final int mostFraction;
  private final int mostDigits;

  private PlainNumbers(
      ValueReader others,
      VectorBuilder builder,
      Column column,
      Rewording wording,
      int mostWhole,
      int mostFraction) {
    this.others = others;
    this.builder = builder;
    this.wording = wording;
    this.mostWhole = mostWhole;
    this.mostFraction = mostFraction;
    Shape shape = column.watching();
    seen = shape == null || shape.fixed != null ? null : shape.scalars;
    boolean anyLong = seen == null && builder.type() != Primitive.DOUBLE;
    mostDigits = anyLong ? DecimalVector.LONG_DIGITS : Numeral.SAFE_DOUBLE_DIGITS;
  }

  /** Puts one before the reader of a column, if its type has plain numbers. */
  static ValueReader before(
      ValueReader others, VectorBuilder builder, Column column, Rewording wording) {
    DataType type = builder.type();
    int most = DecimalVector.LONG_DIGITS;
    if (type instanceof DecimalType decimal) {
      int whole = Math.min(most, decimal.precision()) - decimal.scale();
      return new PlainNumbers(others, builder, column, wording, whole, decimal.scale());
    } else if (type == Primitive.DOUBLE) {
      return new PlainNumbers(others, builder, column, wording, most, most);
    } else if (type == Primitive.BIGINT || type == Primitive.INT) {
      int whole = type == Primitive.INT ? INT_DIGITS : most;
      return new PlainNumbers(others, builder, column, wording, whole, 0);
    }
    return others;
  }

  @Override
  public boolean read(Tokens record, int token) {
    return readPlain(record, token) || others.read(record, token);
  }

  @Override
  public int readAll(Tokens values, int from, int to) {
    int token = from;
    while (token < to && values.kinds[token] != Tokens.NULL && read(values, token)) {
      token++;
    }
    return token;
  }

  private boolean readPlain(Tokens record, int token) {
    byte kind = record.kinds[token];
    byte[] data = record.data;
    int start = record.starts[token];
    int end = record.ends[token];
    if ((kind != Tokens.NUMBER && kind != Tokens.TEXT) || start == end) {
      return false;
    }
    int first = data[start] == '-' ? start + 1 : start;
    int point = Words.endOfDigits(data, first, end);
    int whole = point - first;
    int scale = point == end ? 0 : end - point - 1;
    // In text, a point may be a thousands mark.
    if ((point < end && (kind != Tokens.NUMBER || !isFraction(data, point, end)))
        || whole == 0
        || (data[first] == '0' && whole > 1)
        || !raisesNoQuestion(whole, scale)) {
      return false;
    }
    long unscaled = Words.number(data, first, point);
    if (scale > 0) {
      unscaled = unscaled * DecimalVector.powerOfTen(scale) + Words.number(data, point + 1, end);
    }
    if (first > start && unscaled == 0) {
      return false;
    }
    add(first > start ? -unscaled : unscaled, scale, data[end - 1]);
    return true;
  }

  private static boolean isFraction(byte[] data, int point, int end) {
    return data[point] == '.' && point + 1 < end && Words.endOfDigits(data, point + 1, end) == end;
  }

  private boolean raisesNoQuestion(int whole, int scale) {
    return whole <= mostWhole
        && scale <= mostFraction
        && whole + scale <= mostDigits
        && (seen == null || (whole <= seen.wholeDigits() && scale <= seen.fractionDigits()));
  }

  private void add(long unscaled, int scale, byte lastDigit) {
    if (builder instanceof VectorBuilder.Longs longs) {
      longs.add(unscaled);
    } else if (builder instanceof VectorBuilder.Doubles doubles) {
      double value = unscaled / (double) DecimalVector.powerOfTen(scale);
      doubles.add(value);
      wording.checkDouble(value, scale, lastDigit);
    } else {
      ((VectorBuilder.Decimals) builder)
          .addUnscaled(unscaled * DecimalVector.powerOfTen(mostFraction - scale));
      if (scale != mostFraction) {
        wording.note();
      }
    }
  }
}
