package dev.lakebeam.sdk.internal.text;

import static dev.lakebeam.sdk.internal.types.Primitive.BOOLEAN;
import static dev.lakebeam.sdk.internal.types.Primitive.FLOAT;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.fasterxml.jackson.core.io.NumberInput;
import dev.lakebeam.sdk.internal.batch.VectorBuilder;
import dev.lakebeam.sdk.internal.types.DecimalType;
import dev.lakebeam.sdk.internal.types.Primitive;
import java.math.BigDecimal;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Reads values from UTF-8 bytes by the rules of CAST, ignoring white space around them. Each method
 * says whether the text is valid and leaves the value in this object, so that neither good nor bad
 * text allocates. For one thread.
 */
public final class TextParser {
  private static final double[] POWERS_OF_TEN = {
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15
  };
  private static final int MAX_DECIMAL_LENGTH = 1000;

  private final TimeParser times;
  private long longValue;
  private double doubleValue;

  public TextParser() {
    this(ZoneOffset.UTC);
  }

  /** A parser for which timestamps that name no zone are in this one. */
  public TextParser(ZoneId zone) {
    times = new TimeParser(zone);
  }

  /** The integer, the days or the microseconds last parsed. */
  public long longValue() {
    return longValue;
  }

  public double doubleValue() {
    return doubleValue;
  }

  public boolean booleanValue() {
    return longValue != 0;
  }

  /** Appends the text as the builder's type, or appends nothing and returns false. */
  public boolean append(VectorBuilder out, byte[] text, int from, int to) {
    if (out instanceof VectorBuilder.Bytes bytes) {
      bytes.add(text, from, to - from);
    } else if (out instanceof VectorBuilder.Longs longs
        && parseAs((Primitive) out.type(), text, from, to)) {
      longs.add(longValue);
    } else if (out instanceof VectorBuilder.Doubles doubles && parseDouble(text, from, to)) {
      doubles.add(out.type() == FLOAT ? asFloat(text, from, to) : doubleValue);
    } else if (out.type() == BOOLEAN && parseBoolean(text, from, to)) {
      ((VectorBuilder.Booleans) out).add(booleanValue());
    } else if (out.type() instanceof DecimalType type) {
      BigDecimal parsed = parseDecimal(text, from, to);
      BigDecimal fitted = parsed == null ? null : Numbers.fit(parsed, type);
      if (fitted == null) {
        return false;
      }
      ((VectorBuilder.Decimals) out).add(fitted);
    } else {
      return false;
    }
    return true;
  }

  private boolean parseAs(Primitive type, byte[] text, int from, int to) {
    return switch (type) {
      case DATE -> parseDate(text, from, to);
      case TIMESTAMP -> parseTimestamp(text, from, to);
      case TIMESTAMP_NTZ -> parseTimestampNtz(text, from, to);
      default -> parseLong(text, from, to) && Numbers.fits(longValue, type);
    };
  }

  /** Rounding twice, through a double, could miss the nearest float. */
  private float asFloat(byte[] text, int from, int to) {
    return Double.isFinite(doubleValue)
        ? NumberInput.parseFloat(ascii(text, from, to), true)
        : (float) doubleValue;
  }

  public boolean parseLong(byte[] text, int from, int to) {
    int at = trimStart(text, from, to);
    int end = trimEnd(text, at, to);
    boolean negative = at < end && text[at] == '-';
    at = skipSign(text, at, end);
    if (at == end) {
      return false;
    }
    // Summed below zero, where there is room for Long.MIN_VALUE.
    long value = 0;
    for (; at < end; at++) {
      int digit = text[at] - '0';
      if (digit < 0 || digit > 9 || value < Long.MIN_VALUE / 10) {
        return false;
      }
      value = value * 10 - digit;
      if (value > 0) {
        return false;
      }
    }
    longValue = negative ? value : -value;
    return negative || value != Long.MIN_VALUE;
  }

  /** Accepts decimal and scientific notation, NaN and Infinity. */
  public boolean parseDouble(byte[] text, int from, int to) {
    int start = trimStart(text, from, to);
    int end = trimEnd(text, start, to);
    long mantissa = 0;
    int digits = 0;
    int point = -1;
    int at = skipSign(text, start, end);
    for (; at < end; at++) {
      if (isDigit(text[at])) {
        mantissa = mantissa * 10 + text[at] - '0';
        digits++;
      } else if (text[at] == '.' && point < 0) {
        point = digits;
      } else {
        break;
      }
    }
    if (digits == 0) {
      return end - start <= "+infinity".length() && parseNonFinite(ascii(text, start, end));
    } else if (at == end && digits < POWERS_OF_TEN.length) {
      // Both operands are exact, so the quotient is correctly rounded.
      double value = mantissa / POWERS_OF_TEN[point < 0 ? 0 : digits - point];
      doubleValue = text[start] == '-' ? -value : value;
      return true;
    } else if (at < end && !isExponent(text, at, end)) {
      return false;
    }
    doubleValue = NumberInput.parseDouble(ascii(text, start, end), true);
    return true;
  }

  private boolean parseNonFinite(String word) {
    switch (word.toLowerCase(Locale.ROOT)) {
      case "nan" -> doubleValue = Double.NaN;
      case "inf", "+inf", "infinity", "+infinity" -> doubleValue = Double.POSITIVE_INFINITY;
      case "-inf", "-infinity" -> doubleValue = Double.NEGATIVE_INFINITY;
      default -> {
        return false;
      }
    }
    return true;
  }

  /** The number with the scale that it was written with, or null. */
  public static @Nullable BigDecimal parseDecimal(byte[] text, int from, int to) {
    int start = trimStart(text, from, to);
    int end = trimEnd(text, start, to);
    long unscaled = 0;
    int digits = 0;
    int point = -1;
    int at = skipSign(text, start, end);
    for (; at < end && (isDigit(text[at]) || (text[at] == '.' && point < 0)); at++) {
      if (text[at] == '.') {
        point = digits;
      } else {
        unscaled = unscaled * 10 + text[at] - '0';
        digits++;
      }
    }
    if (digits == 0 || end - start > MAX_DECIMAL_LENGTH) {
      return null;
    } else if (at == end && digits <= 18) {
      return BigDecimal.valueOf(
          text[start] == '-' ? -unscaled : unscaled, point < 0 ? 0 : digits - point);
    }
    boolean valid = at == end || (end - at <= "e+1234567".length() && isExponent(text, at, end));
    return valid ? new BigDecimal(ascii(text, start, end)) : null;
  }

  /** Accepts true, t, yes, y and 1, and their opposites, in any letter case. */
  public boolean parseBoolean(byte[] text, int from, int to) {
    int start = trimStart(text, from, to);
    int end = trimEnd(text, start, to);
    if (end - start == 1) {
      longValue = "1tTyY".indexOf(text[start]) >= 0 ? 1 : 0;
      return longValue == 1 || "0fFnN".indexOf(text[start]) >= 0;
    }
    longValue = isWord("true", text, start, end) || isWord("yes", text, start, end) ? 1 : 0;
    return longValue == 1 || isWord("false", text, start, end) || isWord("no", text, start, end);
  }

  /** Accepts yyyy[-m[-d]], and ignores what follows a whole date after a space or a T. */
  public boolean parseDate(byte[] text, int from, int to) {
    return keep(times.date(text, from, to));
  }

  /** Accepts a date, then optionally a time and a zone. */
  public boolean parseTimestamp(byte[] text, int from, int to) {
    return keep(times.timestamp(text, from, to, true));
  }

  /** Like {@link #parseTimestamp}, but a zone does not move the clock. */
  public boolean parseTimestampNtz(byte[] text, int from, int to) {
    return keep(times.timestamp(text, from, to, false));
  }

  private boolean keep(long time) {
    longValue = time;
    return time != TimeParser.INVALID;
  }

  /** Whether the text is this lower-case word, in any letter case. */
  public static boolean isWord(String word, byte[] text, int from, int to) {
    boolean same = to - from == word.length();
    for (int i = 0; same && i < word.length(); i++) {
      same = (text[from + i] | 0x20) == word.charAt(i);
    }
    return same;
  }

  private static boolean isExponent(byte[] text, int from, int to) {
    int first = skipSign(text, from + 1, to);
    int at = first;
    while (at < to && isDigit(text[at])) {
      at++;
    }
    return (text[from] | 0x20) == 'e' && at > first && at == to;
  }

  private static String ascii(byte[] text, int from, int to) {
    return new String(text, from, to - from, ISO_8859_1).trim();
  }

  private static int skipSign(byte[] text, int at, int end) {
    return at < end && (text[at] == '-' || text[at] == '+') ? at + 1 : at;
  }

  static boolean isDigit(byte c) {
    return c >= '0' && c <= '9';
  }

  public static int trimStart(byte[] text, int from, int to) {
    int at = from;
    while (at < to && (text[at] & 0xff) <= ' ') {
      at++;
    }
    return at;
  }

  public static int trimEnd(byte[] text, int from, int to) {
    int at = to;
    while (at > from && (text[at - 1] & 0xff) <= ' ') {
      at--;
    }
    return at;
  }
}
