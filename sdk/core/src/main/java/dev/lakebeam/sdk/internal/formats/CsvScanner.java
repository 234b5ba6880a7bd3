package dev.lakebeam.sdk.internal.formats;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;

/**
 * Finds the fields of one CSV record as ranges of bytes. It is ours because the quarantine needs a
 * broken record's text and the next good line, and splitting needs byte offsets, none of which CSV
 * libraries give.
 */
public final class CsvScanner {
  /**
   * What {@link #scan} gives for a quote that is never closed or has text after it, and for too
   * many fields.
   */
  public static final int BROKEN = -1;

  /** What it gives when more bytes might complete the record. */
  public static final int CUT_SHORT = -2;

  private static final int MAX_FIELDS = 1 << 16;

  /** The record's fields are ranges of this array. */
  public byte[] data = {};

  public int[] starts = new int[16];
  public int[] ends = new int[16];
  private boolean[] quoted = new boolean[16];
  public int size;

  /** The line breaks within the record's quotes. */
  public int innerLines;

  private final byte[] separator;
  private final CsvOptions options;
  private final int quote;
  private final byte[] nullValue;
  private boolean breaksLines = true;
  private boolean escaped;
  private byte[] unescaped = {};

  public CsvScanner(String separator, CsvOptions options) {
    this.separator = separator.getBytes(UTF_8);
    this.options = options;
    quote = options.quote();
    nullValue = options.nullValue().getBytes(UTF_8);
  }

  public String text(int field) {
    return new String(data, starts[field], ends[field] - starts[field], UTF_8);
  }

  /**
   * Whether the record, of this length, is separators alone, as a spreadsheet saves a blank row.
   */
  public boolean isBare(int length) {
    return length == (size - 1) * separator.length;
  }

  /** Whether the field is empty with no quotes, or is the text that stands for NULL. */
  public boolean isNull(int field) {
    int from = starts[field];
    int to = ends[field];
    return (from == to && !quoted[field])
        || (to - from == nullValue.length
            && Arrays.equals(data, from, to, nullValue, 0, nullValue.length));
  }

  /** Scans a range that is one record, whatever line breaks it holds. Says if it is unbroken. */
  public boolean scanWhole(byte[] in, int from, int to) {
    breaksLines = false;
    boolean whole = scan(in, from, to, true) >= 0;
    breaksLines = true;
    return whole;
  }

  /**
   * Scans a record, and returns where its line break is, or a negative number.
   *
   * @param ended whether the text ends at the limit
   */
  public int scan(byte[] in, int from, int limit, boolean ended) {
    int escape = options.escape() == CsvOptions.NONE ? quote : options.escape();
    int end = scan(in, from, limit, ended, escape);
    if (end == BROKEN && options.escape() == CsvOptions.NONE) {
      escape = '\\';
      end = scan(in, from, limit, ended, escape);
    }
    if ((end >= 0 || !breaksLines) && escaped) {
      unescape((end >= 0 ? end : limit) - from, escape);
    }
    return end;
  }

  private int scan(byte[] in, int from, int limit, boolean ended, int escape) {
    data = in;
    size = 0;
    innerLines = 0;
    escaped = false;
    for (int at = from; ; at += separator.length) {
      int opening = skipSpaces(at, limit);
      if (opening < limit && in[opening] == quote) {
        int closing = closingQuote(opening + 1, limit, escape);
        if (closing < 0) {
          return ended ? BROKEN : closing;
        }
        add(opening + 1, closing, true);
        at = skipSpaces(closing + 1, limit);
      } else {
        int start = at;
        at = endOfPlain(at, limit);
        add(start, at, false);
      }
      if (!ended && at + separator.length >= limit) {
        return CUT_SHORT;
      } else if (at == limit || isBreak(in[at])) {
        return at;
      } else if (!isSeparator(at, limit) || size == MAX_FIELDS) {
        return BROKEN;
      }
    }
  }

  private int skipSpaces(int from, int limit) {
    int at = from;
    while (at < limit && data[at] == ' ' && !isSeparator(at, limit)) {
      at++;
    }
    return at;
  }

  private int endOfPlain(int from, int limit) {
    byte[] in = data;
    byte first = separator[0];
    for (int at = from; at < limit; at++) {
      byte next = in[at];
      if (isBreak(next) || (next == first && isSeparator(at, limit))) {
        return at;
      }
    }
    return limit;
  }

  private boolean isBreak(byte next) {
    return (next == '\n' || next == '\r') && breaksLines;
  }

  private boolean isSeparator(int at, int limit) {
    int length = separator.length;
    return length == 1
        ? data[at] == separator[0]
        : at + length <= limit && Arrays.equals(data, at, at + length, separator, 0, length);
  }

  private int closingQuote(int from, int limit, int escape) {
    byte[] in = data;
    for (int at = from; at < limit; at++) {
      byte next = in[at];
      if (at + 1 < limit && isEscape(in, at, escape)) {
        escaped = true;
        at++;
      } else if (next == quote) {
        return at;
      } else if (next == '\n' || next == '\r') {
        if (!options.multiLine()) {
          return BROKEN;
        }
        innerLines += next == '\n' && in[at - 1] == '\r' ? 0 : 1;
      }
    }
    return CUT_SHORT;
  }

  private boolean isEscape(byte[] in, int at, int escape) {
    return in[at] == escape
        ? in[at + 1] == quote || in[at + 1] == escape
        : in[at] == quote && in[at + 1] == quote;
  }

  private void add(int start, int end, boolean inQuotes) {
    if (size == starts.length) {
      starts = Arrays.copyOf(starts, 2 * size);
      ends = Arrays.copyOf(ends, 2 * size);
      quoted = Arrays.copyOf(quoted, 2 * size);
    }
    starts[size] = start;
    ends[size] = end;
    quoted[size++] = inQuotes;
  }

  /** Copies the fields, which leaves the record's text as it was. */
  private void unescape(int recordLength, int escape) {
    if (unescaped.length < recordLength) {
      unescaped = new byte[2 * recordLength];
    }
    int length = 0;
    for (int field = 0; field < size; field++) {
      int start = length;
      for (int at = starts[field]; at < ends[field]; at++) {
        at += quoted[field] && at + 1 < ends[field] && isEscape(data, at, escape) ? 1 : 0;
        unescaped[length++] = data[at];
      }
      starts[field] = start;
      ends[field] = length;
    }
    data = unescaped;
  }
}
