package dev.lakebeam.sdk.internal.text;

import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;

/** Conversions between java.time and the days and microseconds that vectors hold. */
public final class Times {
  public static final long MICROS_PER_SECOND = 1_000_000;
  public static final long MICROS_PER_MINUTE = 60 * MICROS_PER_SECOND;
  public static final long MICROS_PER_HOUR = 60 * MICROS_PER_MINUTE;
  public static final long MICROS_PER_DAY = 24 * MICROS_PER_HOUR;

  private Times() {}

  public static long day(long micros) {
    return Math.floorDiv(micros, MICROS_PER_DAY);
  }

  public static long midnight(long day) {
    return Math.multiplyExact(day, MICROS_PER_DAY);
  }

  public static LocalDateTime dateTime(long micros) {
    int nanos = (int) Math.floorMod(micros, MICROS_PER_SECOND) * 1000;
    return LocalDateTime.ofEpochSecond(
        Math.floorDiv(micros, MICROS_PER_SECOND), nanos, ZoneOffset.UTC);
  }

  public static long micros(LocalDateTime time) {
    return micros(time.toInstant(ZoneOffset.UTC));
  }

  public static long micros(Instant instant) {
    // The second before Long.MIN_VALUE's would overflow.
    int borrowed = instant.getEpochSecond() < 0 ? 1 : 0;
    return Math.addExact(
        Math.multiplyExact(instant.getEpochSecond() + borrowed, MICROS_PER_SECOND),
        instant.getNano() / 1000 - borrowed * MICROS_PER_SECOND);
  }

  public static boolean isUtc(ZoneId zone) {
    return zone.equals(ZoneOffset.UTC);
  }

  public static ZonedDateTime zoned(long instant, ZoneId zone) {
    return ZonedDateTime.ofInstant(dateTime(instant), ZoneOffset.UTC, zone);
  }

  /** What a clock in the zone shows at an instant. */
  public static long clock(long instant, ZoneId zone) {
    if (isUtc(zone)) {
      return instant;
    }
    Instant second = Instant.ofEpochSecond(Math.floorDiv(instant, MICROS_PER_SECOND));
    return Math.addExact(
        instant, zone.getRules().getOffset(second).getTotalSeconds() * MICROS_PER_SECOND);
  }

  /**
   * When a clock in the zone shows this: the earlier of two times, and for a reading that the clock
   * skips, later by the length of the gap.
   */
  public static long instant(long clock, ZoneId zone) {
    return isUtc(zone) ? clock : micros(dateTime(clock).atZone(zone).toInstant());
  }

  /** Adds months and then days on the zone's calendar, and then time as it passes. */
  public static long plus(long instant, long months, long days, long micros, ZoneId zone) {
    if (months == 0 && (days == 0 || isUtc(zone))) {
      return Math.addExact(Math.addExact(instant, midnight(days)), micros);
    }
    long moved =
        isUtc(zone)
            ? micros(dateTime(instant).plusMonths(months).plusDays(days))
            : micros(zoned(instant, zone).plusMonths(months).plusDays(days).toInstant());
    return Math.addExact(moved, micros);
  }

  /** A region, an abbreviation such as PST, or an offset, whose hour may have one digit. */
  public static ZoneId zone(String name) {
    String padded = name.indexOf(':') < 0 ? name : name.replaceFirst("([+-])(\\d):", "$10$2:");
    return ZoneId.of(padded, ZoneId.SHORT_IDS);
  }
}
