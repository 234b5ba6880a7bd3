package dev.lakebeam.sdk.internal.json;

import static dev.lakebeam.sdk.internal.batch.DecimalVector.LONG_DIGITS;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.fasterxml.jackson.core.io.NumberInput;
import com.fasterxml.jackson.core.io.NumberOutput;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Arrays;
import java.util.List;

/** A number as it was written, and which types hold it exactly. Refilled by {@link #read}. */
final class Numeral {
  private static final int MAX_LENGTH = 1000;
  private static final int MAX_EXPONENT = 9999;

  /** Any decimal of this many digits survives a trip through a double. */
  static final int SAFE_DOUBLE_DIGITS = 15;

  private static final int MAX_DOUBLE_DIGITS = 17;

  // A float holds any integer of so many digits, and the powers of ten up to this one.
  private static final int FLOAT_DIGITS = 7;
  private static final int FLOAT_POWER = 10;

  /** The powers of ten that a double holds exactly. */
  private static final double[] POWERS = {
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16,
    1e17, 1e18, 1e19, 1e20, 1e21, 1e22
  };

  private static final List<String> INFINITY = List.of("Infinity", "Inf", "inf", "INF");

  private byte[] data = {};
  private int from;
  private int to;

  // The value is unscaled / 10^scale. Past LONG_DIGITS, unscaled has overflowed.
  private long unscaled;
  private int scale;
  private int digits;
  private int point;
  private boolean integer;
  private boolean finite;
  private boolean hasExponent;

  /** Reads the range, and returns whether it is a number. */
  boolean read(byte[] bytes, int start, int end) {
    data = bytes;
    from = start;
    to = end;
    if (start == end || end - start > MAX_LENGTH) {
      return false;
    }
    int first = bytes[start] == '-' || bytes[start] == '+' ? start + 1 : start;
    int at = first;
    int mark = -1;
    int count = 0;
    long value = 0;
    for (; at < end; at++) {
      int digit = bytes[at] - '0';
      if (digit >= 0 && digit <= 9) {
        value = value * 10 + digit;
        count += (count | digit) == 0 ? 0 : 1;
      } else if (bytes[at] == '.' && mark < 0) {
        mark = at;
      } else {
        break;
      }
    }
    unscaled = bytes[start] == '-' ? -value : value;
    digits = count;
    point = mark;
    scale = point < 0 ? 0 : at - point - 1;
    integer = point < 0 && at == end;
    hasExponent = at != end;
    finite = at - first > (point < 0 ? 0 : 1);
    if (!finite) {
      integer = false;
      return isNotANumber() || isInfinity(first);
    }
    return at == end || readExponent(at);
  }

  private boolean readExponent(int letter) {
    int at = letter + 1;
    if ((data[letter] | 0x20) != 'e' || at == to) {
      return false;
    }
    boolean negative = data[at] == '-';
    if ((negative || data[at] == '+') && ++at == to) {
      return false;
    }
    int exponent = 0;
    for (; at < to; at++) {
      exponent = exponent * 10 + data[at] - '0';
      if (data[at] < '0' || data[at] > '9' || exponent > MAX_EXPONENT) {
        return false;
      }
    }
    scale += negative ? exponent : -exponent;
    return true;
  }

  private boolean isNotANumber() {
    return to - from == 3 && data[from] == 'N' && data[from + 1] == 'a' && data[from + 2] == 'N';
  }

  private boolean isInfinity(int first) {
    return to - first >= 3
        && to - first <= "Infinity".length()
        && (data[first] | 0x20) == 'i'
        && INFINITY.contains(new String(data, first, to - first, ISO_8859_1));
  }

  /** Whether the number would lose a leading zero or plus sign, as a code or phone number would. */
  boolean isPadded() {
    int first = data[from] == '-' ? from + 1 : from;
    return data[from] == '+'
        || (data[first] == '0' && first + 1 < to && Character.isDigit(data[first + 1]));
  }

  /**
   * The digits after its point if it was read from just these bytes, and they have no exponent and
   * no sign or digit to spare before the point. Otherwise -1.
   */
  int plainScale(byte[] bytes, int start, int end) {
    boolean negative = data[from] == '-';
    boolean plain =
        finite
            && !hasExponent
            && !isPadded()
            && !(negative && digits == 0)
            && (integer || (scale > 0 && point > (negative ? from + 1 : from)))
            && (data == bytes
                ? from == start && to == end
                : Arrays.equals(data, from, to, bytes, start, end));
    return plain ? scale : -1;
  }

  /** Whether it has neither a point nor an exponent. */
  boolean isInteger() {
    return integer;
  }

  boolean hasPoint() {
    return point >= 0;
  }

  /** Whether its point could also mark thousands, as in 1.234. */
  boolean mayBeThousands() {
    int first = data[from] == '-' || data[from] == '+' ? from + 1 : from;
    return scale == 3
        && point == to - 4
        && point > first
        && point - first <= 3
        && data[first] != '0';
  }

  /** Whether it is finite, and written with at most so many digits before and after the point. */
  boolean isWithin(int whole, int fraction) {
    return finite && scale <= fraction && digits - scale <= whole;
  }

  boolean isShort() {
    return digits <= SAFE_DOUBLE_DIGITS;
  }

  boolean isFinite() {
    return finite;
  }

  boolean fitsLong() {
    return integer && (digits <= LONG_DIGITS || decimal().toBigInteger().bitLength() < Long.SIZE);
  }

  /** The value, if it {@link #fitsLong}: overflow on the way cancels out. */
  long longValue() {
    return unscaled;
  }

  /** Whether the nearest double is this integer, or prints as this fraction. */
  boolean fitsDouble() {
    if (!finite || (digits <= SAFE_DOUBLE_DIGITS && Math.abs(scale) < POWERS.length)) {
      return true;
    } else if (integer) {
      return fitsLong() && unscaled != Long.MAX_VALUE && (long) (double) unscaled == unscaled;
    }
    double nearest = doubleValue();
    if (Double.isInfinite(nearest)) {
      return false;
    }
    BigDecimal written = decimal();
    if (new BigDecimal(NumberOutput.toString(nearest, true)).compareTo(written) == 0) {
      return true;
    }
    int precision = Math.max(MAX_DOUBLE_DIGITS, written.stripTrailingZeros().precision());
    return new BigDecimal(nearest).round(new MathContext(precision)).compareTo(written) == 0;
  }

  double doubleValue() {
    if (!finite) {
      return isNotANumber() ? Double.NaN : sign() * Double.POSITIVE_INFINITY;
    } else if (digits == 0) {
      return sign() * 0.0;
    } else if (digits <= SAFE_DOUBLE_DIGITS && Math.abs(scale) < POWERS.length) {
      return scale >= 0 ? unscaled / POWERS[scale] : unscaled * POWERS[-scale];
    }
    return NumberInput.parseDouble(text(), true);
  }

  /** Rounding to a double first can end a step off, but not for what a float can compute. */
  float floatValue() {
    return !finite || (digits <= FLOAT_DIGITS && Math.abs(scale) <= FLOAT_POWER)
        ? (float) doubleValue()
        : NumberInput.parseFloat(text(), true);
  }

  private double sign() {
    return data[from] == '-' ? -1 : 1;
  }

  /** The value, if it {@link #isFinite}. */
  BigDecimal decimal() {
    return digits <= LONG_DIGITS ? BigDecimal.valueOf(unscaled, scale) : new BigDecimal(text());
  }

  /** The digits before the point, less leading zeros. */
  int wholeDigits() {
    return digits == 0 ? 0 : Math.max(0, digits - scale);
  }

  /** The digits after the point, less trailing zeros. */
  int fractionDigits() {
    if (digits > LONG_DIGITS) {
      return Math.max(0, decimal().stripTrailingZeros().scale());
    }
    int needed = digits == 0 ? 0 : scale;
    for (long rest = unscaled; needed > 0 && rest % 10 == 0; rest /= 10) {
      needed--;
    }
    return Math.max(0, needed);
  }

  private String text() {
    return new String(data, from, to - from, ISO_8859_1);
  }
}
