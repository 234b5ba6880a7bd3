package dev.lakebeam.sdk.internal.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.LocalDateTime;
import java.time.Month;
import java.time.YearMonth;
import java.time.ZoneOffset;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads dates as spreadsheets write them, such as 31.01.2026, 1/31/26 2:30 PM and 31-Jan-26. */
final class LocalDates {
  /** What {@link #read} gives for text that is no such date. */
  static final int NO_DATE = -1;

  private static final String TIME =
      "(?:,? (\\d{1,2}):([0-5]\\d)(?::([0-5]\\d)(?:[.,](\\d{1,6}))?)?(?:[ \u202f]?([AaPp])[Mm])?)?";

  // In each form, groups 1, 3 and 4 are the date, and the time starts at 5.
  private static final Pattern NUMBERS =
      Pattern.compile("(\\d{1,2}|\\d{4})([-./])(\\d{1,2})\\2(\\d{1,2}|\\d{4})" + TIME);
  private static final Pattern DAY_AND_NAME =
      Pattern.compile("(\\d{1,2})\\.?([ /-])([A-Za-z]{3,9})\\.?,?\\2(\\d{4}|\\d{2})" + TIME);
  private static final Pattern NAME_AND_DAY =
      Pattern.compile("([A-Za-z]{3,9})\\.?([ /-])(\\d{1,2})(?:, |[ /-])(\\d{4}|\\d{2})" + TIME);

  /** Excel takes 30 to 68 for the last century and POSIX for this one. They agree on the rest. */
  private static final int FIRST_UNCLEAR_YEAR = 30;

  private static final int LAST_UNCLEAR_YEAR = 68;

  private static final int MAX_LENGTH = 48;

  private final Matcher parts = NUMBERS.matcher("");

  /** The value last read, unless it could be in either order and none was given. */
  long micros;

  boolean hasTime;

  /**
   * Returns what the text shows of the {@link Spelling}.
   *
   * @param order for a date that could be in either
   */
  int read(int order, byte[] data, int from, int to) {
    if (to - from > MAX_LENGTH || to == from) {
      return NO_DATE;
    }
    parts.reset(new String(data, from, to - from, UTF_8));
    int shown = NO_DATE;
    if (parts.usePattern(NUMBERS).matches()) {
      shown = readNumbers(order);
    } else if (parts.usePattern(DAY_AND_NAME).matches()) {
      shown = setWithYearLast(month(parts.group(3)), part(1), 0);
    } else if (parts.usePattern(NAME_AND_DAY).matches()) {
      shown = setWithYearLast(month(parts.group(1)), part(3), 0);
    }
    return order != 0 && (shown & Spelling.UNCLEAR) != 0 ? NO_DATE : shown;
  }

  private int readNumbers(int order) {
    int first = part(1);
    int second = part(3);
    String mark = parts.group(2);
    int yearDigits = parts.group(4).length();
    if (parts.group(1).length() == 4) {
      // 2026.1.2 is as likely a version.
      return yearDigits < 4 && !mark.equals(".") && set(first, second, part(4))
          ? Spelling.LOCAL
          : NO_DATE;
    }
    boolean padded = parts.end(3) == "00.00".length();
    if (yearDigits == 1 || (yearDigits == 2 && !padded && !mark.equals("/"))) {
      return NO_DATE;
    }
    int shown =
        first > 12
            ? Spelling.DAY_FIRST
            : second > 12 ? Spelling.MONTH_FIRST : Spelling.EITHER_ORDER;
    boolean dayFirst = (shown == Spelling.EITHER_ORDER ? order : shown) == Spelling.DAY_FIRST;
    if (yearDigits == 2 && mark.equals(".")) {
      // 14.10.25 may also be a time or a version, so it settles nothing.
      shown = Spelling.EITHER_ORDER;
      dayFirst = order == 0 ? dayFirst : order == Spelling.DAY_FIRST;
    } else if (yearDigits == 4
        || parts.end(1) == 1
        || second > 12
        || part(4) == 0
        || part(4) > 31) {
      shown |= Spelling.YEAR_LAST;
    } else if (dayFirst && first > 12) {
      shown = Spelling.EITHER_ORDER | Spelling.DAY_OR_YEAR_FIRST;
      dayFirst = order != Spelling.MONTH_FIRST;
    }
    return setWithYearLast(dayFirst ? second : first, dayFirst ? first : second, shown);
  }

  private int setWithYearLast(int month, int day, int shown) {
    int year = part(4);
    boolean unclear = false;
    if (parts.group(4).length() == 2) {
      unclear = year >= FIRST_UNCLEAR_YEAR && year <= LAST_UNCLEAR_YEAR;
      year += year > LAST_UNCLEAR_YEAR ? 1900 : 2000;
    }
    return set(year, month, day)
        ? Spelling.LOCAL | (unclear ? Spelling.EITHER_ORDER | Spelling.UNCLEAR : shown)
        : NO_DATE;
  }

  /** The month with this English name, whole or shortened; else 0. */
  private static int month(String name) {
    for (Month month : Month.values()) {
      if (month.name().regionMatches(true, 0, name, 0, name.length())) {
        return month.getValue();
      }
    }
    return 0;
  }

  private boolean set(int year, int month, int day) {
    hasTime = parts.group(5) != null;
    int hour = part(5);
    String half = parts.group(9);
    if (month < 1
        || month > 12
        || !YearMonth.of(year, month).isValidDay(day)
        || hour > (half == null ? 23 : 12)) {
      return false;
    } else if (half != null) {
      hour = hour % 12 + (half.equalsIgnoreCase("p") ? 12 : 0);
    }
    long seconds =
        LocalDateTime.of(year, month, day, hour, part(6), part(7)).toEpochSecond(ZoneOffset.UTC);
    String fraction = Objects.requireNonNullElse(parts.group(8), "") + "000000";
    micros = seconds * 1_000_000 + Integer.parseInt(fraction.substring(0, 6));
    return true;
  }

  private int part(int group) {
    return parts.group(group) == null ? 0 : Integer.parseInt(parts.group(group));
  }
}
