package dev.lakebeam.delta.internal.parquet;

import java.time.LocalDate;
import java.util.Calendar;
import java.util.GregorianCalendar;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TimeZone;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.KeyValue;

/**
 * Which of a file's columns count days before 1582 by the Julian calendar, as Spark 2 does, and
 * later versions in their LEGACY mode.
 */
record JulianDates(boolean inInt96, boolean inOthers) {
  static final JulianDates NONE = new JulianDates(false, false);
  static final String SPARK_VERSION = "org.apache.spark.version";

  /** 1582-10-15, from which the calendars agree. */
  private static final long FIRST_GREGORIAN_DAY = -141_427;

  private static final long MILLIS_PER_DAY = 86_400_000;

  static JulianDates of(FileMetaData footer) {
    Map<String, String> marks = new HashMap<>();
    for (KeyValue mark :
        Objects.requireNonNullElse(footer.key_value_metadata, List.<KeyValue>of())) {
      marks.put(mark.key, String.valueOf(mark.value));
    }
    String version = marks.getOrDefault(SPARK_VERSION, "");
    boolean old = version.startsWith("2.");
    return new JulianDates(
        old || version.startsWith("3.0.") || marks.containsKey("org.apache.spark.legacyINT96"),
        old || marks.containsKey("org.apache.spark.legacyDateTime"));
  }

  /** Moves early values, in days or a finer unit, so that they keep the date that they show. */
  static void toGregorian(long[] values, int size, long perDay) {
    for (int i = 0; i < size; i++) {
      if (values[i] < FIRST_GREGORIAN_DAY * perDay) {
        long day = Math.floorDiv(values[i], perDay);
        values[i] += (gregorianDay(day) - day) * perDay;
      }
    }
  }

  private static long gregorianDay(long day) {
    Calendar julian = new GregorianCalendar(TimeZone.getTimeZone("UTC"));
    julian.setTimeInMillis(day * MILLIS_PER_DAY);
    int year =
        julian.get(Calendar.ERA) == GregorianCalendar.BC
            ? 1 - julian.get(Calendar.YEAR)
            : julian.get(Calendar.YEAR);
    // Some Julian leap days are no Gregorian date.
    return LocalDate.of(year, julian.get(Calendar.MONTH) + 1, 1).toEpochDay()
        + julian.get(Calendar.DAY_OF_MONTH)
        - 1;
  }
}
