package dev.lakebeam.sdk.internal.json;

import static dev.lakebeam.sdk.internal.text.Times.MICROS_PER_DAY;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lakebeam.sdk.internal.text.DatePattern;
import dev.lakebeam.sdk.internal.text.TextParser;
import dev.lakebeam.sdk.internal.text.Times;
import dev.lakebeam.sdk.internal.types.Primitive;

/** Reads dates and timestamps. Unlike CAST, it takes neither 2020 nor a time of day for a date. */
final class TimeReader {
  static final long NONE = DatePattern.INVALID;
  private static final int DATE_LENGTH = "2000-01-01".length();
  private static final int MINUTES_LENGTH = "2000-01-01 00:00".length();

  private final TimeFormats formats;
  private final TextParser parser;

  TimeReader(TimeFormats formats) {
    this.formats = formats;
    parser = new TextParser(formats.zone());
  }

  /** A clock's reading as a value of the type. */
  long ofClock(Primitive type, long micros) {
    return type == Primitive.DATE
        ? Times.day(micros)
        : type == Primitive.TIMESTAMP ? Times.instant(micros, formats.zone()) : micros;
  }

  /** Whether the record's dates may be in other orders than ISO 8601's. */
  boolean mayBeLocal(Tokens record) {
    return record.dialect.isCsv() && formats.date() == null && formats.timestamp() == null;
  }

  /** Days or microseconds, or {@link #NONE}. */
  long read(Primitive type, Fit fit, byte[] data, int from, int to) {
    return type == Primitive.DATE
        ? date(fit, data, from, to)
        : timestamp(type == Primitive.TIMESTAMP, fit, data, from, to);
  }

  private long date(Fit fit, byte[] data, int from, int to) {
    long micros;
    if (formats.date() != null) {
      micros = formats.date().parseLocal(new String(data, from, to - from, UTF_8));
    } else if (fit == Fit.ROUNDED || (to - from == DATE_LENGTH && startsWithDate(data, from, to))) {
      return parser.parseDate(data, from, to) ? parser.longValue() : NONE;
    } else {
      micros = fit == Fit.DECLARED ? iso(false, fit, data, from, to) : NONE;
    }
    boolean fits = micros != NONE && (fit == Fit.ROUNDED || micros % MICROS_PER_DAY == 0);
    return fits ? Math.floorDiv(micros, MICROS_PER_DAY) : NONE;
  }

  private long timestamp(boolean zoned, Fit fit, byte[] data, int from, int to) {
    DatePattern pattern = formats.timestamp();
    long micros;
    if (pattern == null) {
      micros = iso(zoned, fit, data, from, to);
    } else {
      String text = new String(data, from, to - from, UTF_8);
      micros = zoned ? pattern.parse(text, formats.zone()) : pattern.parseLocal(text);
    }
    if (micros != NONE || fit == Fit.ROUNDED) {
      return micros;
    }
    long days = date(Fit.INFERRED, data, from, to);
    return days == NONE
        ? NONE
        : ofClock(zoned ? Primitive.TIMESTAMP : Primitive.TIMESTAMP_NTZ, days * MICROS_PER_DAY);
  }

  private long iso(boolean zoned, Fit fit, byte[] data, int from, int to) {
    boolean shaped =
        switch (fit) {
          case INFERRED -> to - from >= MINUTES_LENGTH && startsWithDate(data, from, to);
          case DECLARED -> to - from >= "2000-1-1".length() && data[from + 4] == '-';
          case ROUNDED -> true;
        };
    if (!shaped) {
      return NONE;
    }
    boolean valid =
        zoned ? parser.parseTimestamp(data, from, to) : parser.parseTimestampNtz(data, from, to);
    return valid ? parser.longValue() : NONE;
  }

  private static boolean startsWithDate(byte[] data, int from, int to) {
    return data[from + 4] == '-'
        && data[from + 7] == '-'
        && Character.isDigit(data[from + 9])
        && (to - from == DATE_LENGTH || data[from + 10] == 'T' || data[from + 10] == ' ');
  }
}
