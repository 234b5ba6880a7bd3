package dev.lakebeam.sdk.internal.json;

import dev.lakebeam.sdk.internal.types.StructType;
import java.util.Set;

/**
 * Notes the columns in which some value is written otherwise than a cast to STRING writes it, as
 * 007, 1.50 and 31/01/2026 are. Where that is hard to tell, it says that one is.
 */
final class Rewording {
  /** Outside this range a double is written with an exponent. */
  private static final double LEAST_PLAIN = 1e-3;

  private static final double MOST_PLAIN = 1e7;

  private static final String TIME = "0000-00-00 00:00:00.000000";
  private static final int DATE_LENGTH = TIME.indexOf(' ');
  private static final int SECONDS_LENGTH = TIME.indexOf('.');

  private final Set<String> columns;
  private final String column;
  private boolean found;

  Rewording(Set<String> columns, String column) {
    this.columns = columns;
    this.column = column;
  }

  /** For an integer or a decimal, which is written with this many digits after the point. */
  void checkExact(Numeral number, int scale, Tokens record, int token) {
    if (!found
        && number.plainScale(record.data, record.starts[token], record.ends[token]) != scale) {
      note();
    }
  }

  void checkDouble(Numeral number, double value, Tokens record, int token) {
    if (!found) {
      int scale = number.plainScale(record.data, record.starts[token], record.ends[token]);
      checkDouble(value, number.isShort() ? scale : -1, record.data[record.ends[token] - 1]);
    }
  }

  /** For a short number with no digit or sign to spare before its point. */
  void checkDouble(double value, int scale, byte lastDigit) {
    if (!found) {
      double size = Math.abs(value);
      boolean same =
          (scale == 1 || (scale > 1 && lastDigit != '0'))
              && (size == 0 || (size >= LEAST_PLAIN && size < MOST_PLAIN));
      if (!same) {
        note();
      }
    }
  }

  void checkBoolean(Tokens record, int token) {
    for (int at = record.starts[token]; !found && at < record.ends[token]; at++) {
      if (record.data[at] < 'a') {
        note();
      }
    }
  }

  /** For a value that was read with no pattern and in UTC. */
  void checkTime(boolean isDate, Tokens record, int token) {
    if (!found && !isPlainTime(isDate, record.data, record.starts[token], record.ends[token])) {
      note();
    }
  }

  private static boolean isPlainTime(boolean isDate, byte[] data, int from, int to) {
    int length = to - from;
    boolean plain =
        isDate
            ? length == DATE_LENGTH
            : length == SECONDS_LENGTH
                || (length > SECONDS_LENGTH + 1 && length <= TIME.length() && data[to - 1] != '0');
    for (int i = 0; plain && i < length; i++) {
      byte next = data[from + i];
      plain = TIME.charAt(i) == '0' ? next >= '0' && next <= '9' : next == TIME.charAt(i);
    }
    return plain;
  }

  void note() {
    if (!found) {
      found = true;
      columns.add(StructType.fold(column));
    }
  }
}
