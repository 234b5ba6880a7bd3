package dev.lakebeam.sdk.internal.batch;

import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.DecimalType;
import dev.lakebeam.sdk.internal.types.Primitive;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Decimals, each with exactly the scale of the type. A value is held as its unscaled digits
 * wherever those fit a long, whatever the type's precision, so loops over longs serve nearly all
 * real data.
 */
public final class DecimalVector extends Vector {
  /** A long holds every number with this many digits. */
  public static final int LONG_DIGITS = 18;

  private static final long[] POWERS_OF_TEN =
      LongStream.iterate(1, power -> 10 * power).limit(LONG_DIGITS + 1).toArray();

  private final long[] unscaled;
  private final @Nullable BigDecimal @Nullable [] wide;

  public DecimalVector(DataType type, int size, long[] unscaled, boolean @Nullable [] nulls) {
    this(type, size, unscaled, null, nulls);
  }

  /**
   * @param wide the values that do not fit a long, and null at the other rows
   */
  DecimalVector(
      DataType type,
      int size,
      long[] unscaled,
      @Nullable BigDecimal @Nullable [] wide,
      boolean @Nullable [] nulls) {
    super(type, size, nulls);
    this.unscaled = unscaled;
    this.wide = wide;
  }

  /** For an exponent of at most {@link #LONG_DIGITS}. */
  public static long powerOfTen(int exponent) {
    return POWERS_OF_TEN[exponent];
  }

  /** Integers as decimals of the greatest precision. */
  public static DecimalVector of(LongVector integers) {
    return new DecimalVector(
        new DecimalType(DecimalType.MAX_PRECISION, 0),
        integers.size,
        integers.values(),
        integers.nulls);
  }

  /** Whether {@link #unscaled} holds every value. */
  public boolean isNarrow() {
    return wide == null;
  }

  /** Whether {@link #unscaled} holds this row's value. */
  public boolean isNarrow(int row) {
    return wide == null || wide[row] == null;
  }

  public long[] unscaled() {
    return unscaled;
  }

  public int scale() {
    return ((DecimalType) type).scale();
  }

  public BigDecimal decimal(int row) {
    BigDecimal value = wide == null ? null : wide[row];
    return value != null ? value : BigDecimal.valueOf(unscaled[row], scale());
  }

  /** Compares with a row of the same scale. */
  public int compare(int row, DecimalVector other, int otherRow) {
    return isNarrow(row) && other.isNarrow(otherRow)
        ? Long.compare(unscaled[row], other.unscaled[otherRow])
        : decimal(row).compareTo(other.decimal(otherRow));
  }

  /** The values rounded half up to another type, or null unless all fit both it and a long. */
  public @Nullable DecimalVector rescaled(DecimalType to) {
    int shift = to.scale() - scale();
    if (wide != null || Math.abs(shift) > LONG_DIGITS) {
      return null;
    }
    long factor = POWERS_OF_TEN[Math.abs(shift)];
    long largest =
        to.precision() > LONG_DIGITS ? Long.MAX_VALUE : POWERS_OF_TEN[to.precision()] - 1;
    if (shift >= 0 && !within(unscaled, largest / factor)) {
      return null;
    }
    long[] out = shift == 0 ? unscaled : shift > 0 ? times(factor) : over(factor);
    return shift >= 0 || within(out, largest) ? new DecimalVector(to, size, out, nulls) : null;
  }

  /** The values without their fractions, or null unless longs hold all. */
  public @Nullable LongVector truncated() {
    if (wide != null || scale() > LONG_DIGITS) {
      return null;
    }
    long[] whole = new long[size];
    Arrays.setAll(whole, row -> unscaled[row] / POWERS_OF_TEN[scale()]);
    return new LongVector(Primitive.BIGINT, size, whole, nulls);
  }

  private long[] times(long factor) {
    long[] out = new long[size];
    for (int i = 0; i < out.length; i++) {
      out[i] = unscaled[i] * factor;
    }
    return out;
  }

  private long[] over(long divisor) {
    long[] out = new long[size];
    for (int i = 0; i < out.length; i++) {
      out[i] = quotient(unscaled[i], divisor);
    }
    return out;
  }

  /** Rounds half away from zero. Neither number may be the least long. */
  private static long quotient(long dividend, long divisor) {
    long whole = dividend / divisor;
    long rest = Math.abs(dividend - whole * divisor);
    return rest < Math.abs(divisor) - rest
        ? whole
        : whole + ((dividend ^ divisor) >> Long.SIZE - 1 | 1);
  }

  /**
   * The quotients rounded half up, or null unless every step fits longs and no divisor is zero.
   *
   * @param absent the rows that are NULL in the result
   */
  public @Nullable DecimalVector divided(
      DecimalVector divisors, DecimalType to, boolean @Nullable [] absent) {
    int scale = to.scale() + divisors.scale();
    DecimalVector dividends =
        scale < scale() || scale > DecimalType.MAX_PRECISION
            ? null
            : rescaled(new DecimalType(DecimalType.MAX_PRECISION, scale));
    long[] out =
        dividends == null || !divisors.isNarrow()
            ? null
            : quotients(dividends.unscaled, divisors.unscaled, absent);
    return out == null ? null : new DecimalVector(to, size, out, absent).rescaled(to);
  }

  private long @Nullable [] quotients(
      long[] dividends, long[] divisors, boolean @Nullable [] absent) {
    long[] out = new long[size];
    for (int i = 0; i < out.length; i++) {
      if (absent == null || !absent[i]) {
        if (divisors[i] == 0 || divisors[i] == Long.MIN_VALUE) {
          return null;
        }
        out[i] = quotient(dividends[i], divisors[i]);
      }
    }
    return out;
  }

  private boolean within(long[] values, long largest) {
    for (int i = 0; i < size; i++) {
      if ((values[i] > largest || values[i] < -largest) && !isNull(i)) {
        return false;
      }
    }
    return true;
  }

  /** Whether the value's unscaled digits fit a long. */
  static boolean fitsLong(BigDecimal value) {
    return value.precision() <= LONG_DIGITS || value.unscaledValue().bitLength() < Long.SIZE;
  }

  @Override
  Object box(int row) {
    return decimal(row);
  }

  @Override
  public DecimalVector take(int[] rows, int count) {
    @Nullable BigDecimal[] takenWide = null;
    for (int i = 0; wide != null && i < count; i++) {
      if (rows[i] >= 0 && wide[rows[i]] != null) {
        takenWide = takenWide == null ? new BigDecimal[count] : takenWide;
        takenWide[i] = wide[rows[i]];
      }
    }
    boolean[] takenNulls = takeNulls(rows, count);
    return new DecimalVector(
        type,
        count,
        LongVector.take(unscaled, rows, count, takenNulls != null),
        takenWide,
        takenNulls);
  }

  @Override
  public DecimalVector first(int count) {
    return new DecimalVector(type, count, unscaled, wide, nulls);
  }

  @Override
  public long bytes() {
    return (wide == null ? 8L : 100L) * size;
  }
}
