package dev.lakebeam.sdk.internal.expr.function;

import static dev.lakebeam.sdk.internal.text.Times.MICROS_PER_DAY;
import static dev.lakebeam.sdk.internal.text.Times.MICROS_PER_HOUR;
import static dev.lakebeam.sdk.internal.text.Times.MICROS_PER_MINUTE;
import static dev.lakebeam.sdk.internal.text.Times.MICROS_PER_SECOND;

import dev.lakebeam.sdk.internal.expr.ValueException;
import dev.lakebeam.sdk.internal.text.Times;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.Locale;

/** The units that timestamps are cut to, moved by and measured in. */
enum TimeUnit {
  MICROSECOND(1, 0),
  MILLISECOND(1000, 0),
  SECOND(MICROS_PER_SECOND, 0),
  MINUTE(MICROS_PER_MINUTE, 0),
  HOUR(MICROS_PER_HOUR, 0),
  DAY(MICROS_PER_DAY, 0),
  WEEK(7 * MICROS_PER_DAY, 0),
  MONTH(0, 1),
  QUARTER(0, 3),
  YEAR(0, 12);

  /** 1970 began on a Thursday, and weeks begin on Mondays. */
  private static final long SINCE_MONDAY = 3 * MICROS_PER_DAY;

  private final long micros;
  private final int months;

  TimeUnit(long micros, int months) {
    this.micros = micros;
    this.months = months;
  }

  static TimeUnit named(String name) {
    String upper = name.toUpperCase(Locale.ROOT);
    return switch (upper) {
      case "YYYY", "YY" -> YEAR;
      case "MM", "MON" -> MONTH;
      case "DD", "DAYOFYEAR" -> DAY;
      default ->
          Arrays.stream(values())
              .filter(unit -> unit.name().equals(upper))
              .findFirst()
              .orElseThrow(
                  () -> new ValueException("the unit must be one of " + Arrays.toString(values())));
    };
  }

  /** Where clocks go back, the start of an hour is the one with the time's own offset. */
  long truncate(long time, ZoneId zone) {
    long start = truncate(Times.clock(time, zone));
    if (Times.isUtc(zone) || compareTo(DAY) > 0) {
      return Times.instant(start, zone);
    }
    ZoneOffset own = Times.zoned(time, zone).getOffset();
    return Times.micros(ZonedDateTime.ofLocal(Times.dateTime(start), zone, own).toInstant());
  }

  long truncate(long time) {
    if (months == 0) {
      return time - Math.floorMod(time + SINCE_MONDAY, micros);
    }
    LocalDate date = LocalDate.ofEpochDay(Times.day(time));
    int month = (date.getMonthValue() - 1) / months * months + 1;
    return Times.midnight(LocalDate.of(date.getYear(), month, 1).toEpochDay());
  }

  long add(long time, long count, ZoneId zone) {
    long length = Math.multiplyExact(count, micros);
    long days = compareTo(DAY) < 0 ? 0 : length / MICROS_PER_DAY;
    return Times.plus(
        time, Math.multiplyExact(count, months), days, length - days * MICROS_PER_DAY, zone);
  }

  /** The whole units from one time to another. */
  long between(long start, long end) {
    return months == 0
        ? Math.subtractExact(end, start) / micros
        : ChronoUnit.MONTHS.between(Times.dateTime(start), Times.dateTime(end)) / months;
  }
}
