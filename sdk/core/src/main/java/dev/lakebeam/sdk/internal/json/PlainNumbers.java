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
    return readPlain(record, token, token + 1) > token || others.read(record, token);
  }

  @Override
  public int readAll(Tokens values, int from, int to) {
    int token = readPlain(values, from, to);
    while (token < to && values.kinds[token] != Tokens.NULL && others.read(values, token)) {
      token = readPlain(values, token + 1, to);
    }
    return token;
  }

  /** Returns the first token that it did not append. */
  private int readPlain(Tokens values, int from, int to) {
    byte[] data = values.data;
    int wholes = seen == null ? mostWhole : Math.min(mostWhole, seen.wholeDigits());
    int fractions = seen == null ? mostFraction : Math.min(mostFraction, seen.fractionDigits());
    for (int token = from; token < to; token++) {
      byte kind = values.kinds[token];
      int at = values.starts[token];
      int end = values.ends[token];
      if ((kind != Tokens.NUMBER && kind != Tokens.TEXT) || end > data.length - Long.BYTES) {
        return token;
      }
      boolean negative = data[at] == '-';
      int first = negative ? ++at : at;
      int digits = Math.min(Words.digitsAt(data, at), end - at);
      if (digits <= 0 || (data[at] == '0' && digits > 1)) {
        return token;
      }
      long unscaled = Words.number(data, at, digits);
      int point = end;
      int scale = 0;
      while ((at += digits) < end) {
        // In text, a point may be a thousands mark.
        if (data[at] == '.' && kind == Tokens.NUMBER) {
          point = at++;
          scale = end - at;
        }
        if ((digits = Math.min(Words.digitsAt(data, at), end - at)) == 0) {
          return token;
        }
        unscaled = unscaled * DecimalVector.powerOfTen(digits) + Words.number(data, at, digits);
      }
      int whole = point - first;
      if (whole > wholes
          || scale > fractions
          || whole + scale > mostDigits
          || (negative && unscaled == 0)) {
        return token;
      }
      long signed = negative ? -unscaled : unscaled;
      if (builder instanceof VectorBuilder.Longs longs) {
        longs.add(signed);
      } else {
        addScaled(signed, scale, data[end - 1]);
      }
    }
    return to;
  }

  private void addScaled(long unscaled, int scale, byte lastDigit) {
    if (builder instanceof VectorBuilder.Doubles doubles) {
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
