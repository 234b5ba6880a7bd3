package dev.lakebeam.sdk.internal.json;

/**
 * Parses JSON objects and arrays from ranges of bytes into {@link Tokens}. Beyond the standard it
 * takes single quotes, NaN and Infinity, as Spark does.
 *
 * <p>Jackson gives a value's place in the input only by decoding it, and a parser for each record
 * costs as much as a short record does. Values stay bytes here until a column takes them.
 */
public final class JsonScanner {
  public static final int MAX_NESTING = 200;

  /** A record with more values than this is malformed, which bounds the memory of its tokens. */
  public static final int MAX_VALUES = 1 << 21;

  /** What {@link #scan} gives for anything but a JSON object or array. */
  public static final int MALFORMED = -1;

  /** What {@link #scan} gives when the range ended first, so more bytes might complete it. */
  public static final int CUT_SHORT = -2;

  private static final int MAX_NAME_BYTES = 50_000;

  private final Tokens tokens = new Tokens();
  private final FieldNames names = new FieldNames();
  private final int[] open = new int[MAX_NESTING];
  private final Tokens unknownName = new Tokens();

  /** That of the value at hand. */
  private String name = "";

  /** The record last scanned. */
  public Tokens tokens() {
    return tokens;
  }

  /** Whether the range is one object or array and nothing else but white space. */
  public boolean scanWhole(byte[] data, int from, int to) {
    int end = scan(data, from, to);
    return end >= 0 && skipSpace(data, end, to) == to;
  }

  /** Scans the object or array that the range starts with, and returns where it ends. */
  public int scan(byte[] data, int from, int to) {
    int at = skipSpace(data, from, to);
    if (at == to || (data[at] != '{' && data[at] != '[')) {
      return MALFORMED;
    }
    tokens.clear(data);
    name = "";
    int depth = 0;
    while (tokens.size < MAX_VALUES) {
      boolean opens = data[at] == '{' || data[at] == '[';
      if (opens && depth == MAX_NESTING) {
        return MALFORMED;
      } else if (opens) {
        open[depth++] = tokens.add(data[at] == '{' ? Tokens.OBJECT : Tokens.ARRAY, name, at, ++at);
      } else if ((at = JsonScalars.scan(tokens, tokens.add(Tokens.NULL, name, at, at), at, to))
          < 0) {
        return at;
      }
      boolean inObject;
      while (true) {
        int container = open[depth - 1];
        inObject = tokens.kinds[container] == Tokens.OBJECT;
        if ((at = skipSpace(data, at, to)) == to) {
          return CUT_SHORT;
        } else if (data[at] != (inObject ? '}' : ']')) {
          break;
        }
        tokens.ends[container] = ++at;
        tokens.following[container] = tokens.size;
        opens = false;
        if (--depth == 0) {
          return at;
        }
      }
      if (!opens && (at = after(',', data, at, to)) < 0) {
        return at;
      } else if (inObject && (at = name(data, at, to)) < 0) {
        return at;
      }
    }
    return MALFORMED;
  }

  public static boolean isByteOrderMark(byte[] data, int at, int to) {
    return at + 2 < to
        && data[at] == (byte) 0xef
        && data[at + 1] == (byte) 0xbb
        && data[at + 2] == (byte) 0xbf;
  }

  public static int skipSpace(byte[] data, int from, int to) {
    int at = from;
    while (at < to
        && data[at] <= ' '
        && (data[at] == ' ' || data[at] == '\n' || data[at] == '\r' || data[at] == '\t')) {
      at++;
    }
    return at;
  }

  /** Passes a mark, and returns where whatever follows it starts. */
  private static int after(char mark, byte[] data, int at, int to) {
    if (at < to && data[at] != mark) {
      return MALFORMED;
    }
    int next = at == to ? to : skipSpace(data, at + 1, to);
    return next == to ? CUT_SHORT : next;
  }

  /** Reads a name and its colon, and returns where the value starts. */
  private int name(byte[] data, int at, int to) {
    FieldNames.Name expected = names.expectedAt(tokens.size);
    if (expected != null && expected.quoted().opens(data, at, to)) {
      name = expected.text();
      return after(':', data, skipSpace(data, at + expected.quoted().length(), to), to);
    }
    unknownName.clear(data);
    int end =
        data[at] == '"' || data[at] == '\'' ? JsonScalars.scan(unknownName, 0, at, to) : MALFORMED;
    if (end < 0 || end - 1 - at > MAX_NAME_BYTES) {
      return end < 0 ? end : MALFORMED;
    }
    name = names.find(tokens.size, data, at, end);
    return after(':', data, skipSpace(data, end, to), to);
  }
}
