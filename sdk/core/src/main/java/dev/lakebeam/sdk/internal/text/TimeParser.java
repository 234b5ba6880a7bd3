package dev.lakebeam.sdk.internal.text;

import static dev.lakebeam.sdk.internal.text.Times.MICROS_PER_DAY;
import static dev.lakebeam.sdk.internal.text.Times.MICROS_PER_MINUTE;
import static dev.lakebeam.sdk.internal.text.Times.MICROS_PER_SECOND;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.time.DateTimeException;
import java.time.ZoneId;
import java.util.stream.IntStream;

/** Reads ISO-like dates and timestamps. Holds its position, so it is for one thread. */
final class TimeParser {
  static final long INVALID = Long.MIN_VALUE;

  private static final long MAX_DAY = Long.MAX_VALUE / MICROS_PER_DAY - 2;
  private static final int FULL_LENGTH = "2026-01-31T10:00:00".length();
  private static final int[] DAYS_BEFORE_MONTH = {
    0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365
  };

  /** For each byte its value as a digit, or else one that makes any pair negative. */
  private static final int[] DIGITS =
      IntStream.range(0, 256).map(c -> c >= '0' && c <= '9' ? c - '0' : -100).toArray();

  private static final int[] MICROS_OF_DIGIT = {100_000, 10_000, 1000, 100, 10, 1, 0};

  private final ZoneId usualZone;
  private byte[] text = {};
  private int at;
  private int end;

  TimeParser(ZoneId usualZone) {
    this.usualZone = usualZone;
  }

  /** Reads a date, and stops after the space or T that follows it, if any. */
  long date(byte[] bytes, int from, int to) {
    text = bytes;
    at = TextParser.trimStart(bytes, from, to);
    end = TextParser.trimEnd(bytes, at, to);
    boolean negative = skip('-');
    if (!negative) {
      skip('+');
    }
    int year = digits(4, 7);
    int month = skip('-') ? digits(1, 2) : 1;
    boolean hasDay = skip('-');
    int day = hasDay ? digits(1, 2) : 1;
    boolean ended = at == end || (hasDay && (skip(' ') || skip('T')));
    if (!ended || year < 0) {
      return INVALID;
    }
    long days = epochDay(negative ? -year : year, month, day);
    return days == (int) days ? days : INVALID;
  }

  long timestamp(byte[] bytes, int from, int to, boolean applyZone) {
    long seconds = to - from < FULL_LENGTH ? INVALID : inFull(bytes, from);
    if (seconds == INVALID) {
      return inAnyForm(bytes, from, to, applyZone);
    }
    text = bytes;
    at = from + FULL_LENGTH;
    end = TextParser.trimEnd(bytes, at, to);
    return afterSeconds(seconds, applyZone);
  }

  /** Reads a start such as 2026-01-31T10:00:00, as most are, with no search for its parts. */
  private static long inFull(byte[] bytes, int at) {
    int century = pair(bytes, at);
    int year = pair(bytes, at + 2);
    int month = pair(bytes, at + 5);
    int day = pair(bytes, at + 8);
    boolean marked =
        bytes[at + 4] == '-'
            && bytes[at + 7] == '-'
            && (bytes[at + 10] == 'T' || bytes[at + 10] == ' ')
            && bytes[at + 13] == ':'
            && bytes[at + 16] == ':';
    long days =
        marked && (century | year) >= 0 ? epochDay(100 * century + year, month, day) : INVALID;
    return days == INVALID
        ? INVALID
        : onDay(days, pair(bytes, at + 11), pair(bytes, at + 14), pair(bytes, at + 17));
  }

  /** The value of two digits, or a negative number. */
  private static int pair(byte[] bytes, int at) {
    return 10 * DIGITS[bytes[at] & 0xff] + DIGITS[bytes[at + 1] & 0xff];
  }

  private long inAnyForm(byte[] bytes, int from, int to, boolean applyZone) {
    long day = date(bytes, from, to);
    if (day == INVALID || Math.abs(day) > MAX_DAY) {
      return INVALID;
    } else if (at == end) {
      return text[at - 1] == 'T' ? INVALID : unzoned(day * MICROS_PER_DAY, applyZone);
    }
    int hour = digits(1, 2);
    int minute = skip(':') ? digits(1, 2) : 0;
    boolean hasSecond = skip(':');
    long micros = onDay(day, hour, minute, hasSecond ? digits(1, 2) : 0);
    if (micros == INVALID || (!hasSecond && at < end)) {
      return INVALID;
    }
    return afterSeconds(micros, applyZone);
  }

  private static long onDay(long day, int hour, int minute, int second) {
    return (hour | minute | second) < 0 || hour > 23 || minute > 59 || second > 59
        ? INVALID
        : day * MICROS_PER_DAY + ((hour * 60L + minute) * 60 + second) * MICROS_PER_SECOND;
  }

  /** Reads a fraction and a zone, if there are any. */
  private long afterSeconds(long seconds, boolean applyZone) {
    long micros = seconds;
    if (at < end && text[at] == '.') {
      int first = ++at;
      int next = first;
      for (; next < end && TextParser.isDigit(text[next]); next++) {
        micros += MICROS_OF_DIGIT[Math.min(next - first, 6)] * (text[next] - '0');
      }
      at = next;
    }
    if (at == end) {
      return unzoned(micros, applyZone);
    } else if (at + 1 == end && text[at] == 'Z') {
      return micros;
    }
    long instant = inZone(micros);
    return applyZone || instant == INVALID ? instant : micros;
  }

  private long unzoned(long local, boolean applyZone) {
    return applyZone ? Times.instant(local, usualZone) : local;
  }

  private long inZone(long local) {
    int start = TextParser.trimStart(text, at, end);
    at = start;
    int sign = text[start] == '-' ? -1 : 1;
    if (skip('-') || skip('+')) {
      int hours = digits(1, 2);
      int minutes = skip(':') || at < end ? digits(2, 2) : 0;
      if (at == end && (hours | minutes) >= 0 && minutes < 60 && hours * 60 + minutes <= 18 * 60) {
        return local - sign * (hours * 60L + minutes) * MICROS_PER_MINUTE;
      }
    }
    try {
      ZoneId zone = Times.zone(new String(text, start, end - start, ISO_8859_1));
      return Times.micros(Times.dateTime(local).atZone(zone).toInstant());
    } catch (DateTimeException e) {
      return INVALID;
    }
  }

  private static long epochDay(int year, int month, int day) {
    if (month < 1 || month > 12 || day < 1) {
      return INVALID;
    }
    boolean leap = (year & 3) == 0 && (year % 100 != 0 || year % 400 == 0);
    int length = DAYS_BEFORE_MONTH[month] - DAYS_BEFORE_MONTH[month - 1];
    if (day > length + (leap && month == 2 ? 1 : 0)) {
      return INVALID;
    }
    int past = year - 1;
    long leapDays = (past >> 2) - Math.floorDiv(past, 100) + Math.floorDiv(past, 400);
    int inYear = DAYS_BEFORE_MONTH[month - 1] + (leap && month > 2 ? 1 : 0) + day - 1;
    long daysFromYearOneTo1970 = 719_162;
    return 365L * past + leapDays + inYear - daysFromYearOneTo1970;
  }

  private boolean skip(char c) {
    boolean found = at < end && text[at] == c;
    if (found) {
      at++;
    }
    return found;
  }

  /** Reads a number of up to {@code most} digits; -1 if there are fewer than {@code least}. */
  private int digits(int least, int most) {
    int start = at;
    int limit = Math.min(end, start + most);
    int value = 0;
    while (at < limit && TextParser.isDigit(text[at])) {
      value = value * 10 + text[at++] - '0';
    }
    return at - start < least ? -1 : value;
  }
}
