package dev.lakebeam.sdk.internal.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lakebeam.sdk.internal.text.TextParser;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * One well-formed record as a flat list of values, each a range of the record's bytes. Token 0 is
 * the record, and a container's values follow it. Inference and decoding both walk this list, so a
 * record is parsed once and a malformed one reaches neither. It is refilled for each record.
 */
public final class Tokens {
  static final byte NULL = 0;
  static final byte BOOLEAN = 1;
  static final byte NUMBER = 2;

  /** A JSON string with no escapes. Its range leaves out the quotes. */
  static final byte STRING = 3;

  /** A JSON string whose range still holds its escapes. */
  static final byte ESCAPED = 4;

  /** Text with no type of its own, such as a CSV field. */
  static final byte TEXT = 5;

  static final byte OBJECT = 6;
  static final byte ARRAY = 7;

  /** The field that takes the text of an XML element which also has attributes or elements. */
  public static final String MARKUP_TEXT = "_VALUE";

  byte[] data = {};
  byte[] kinds;
  String[] names;
  int[] starts;
  int[] ends;

  /** For each token, the token after it and all that it holds. */
  int[] following;

  int size;

  /** Whether every backslash in the strings of the record stands before a quote. */
  boolean escapesOnlyQuotes;

  Dialect dialect = Dialect.PLAIN;

  private byte[] unescaped = {};
  private boolean lostHalfAPair;

  public Tokens() {
    this(32, 32);
  }

  private Tokens(int capacity, int named) {
    kinds = new byte[capacity];
    starts = new int[capacity];
    ends = new int[capacity];
    names = new String[named];
    following = new int[named];
  }

  /** Room for the values that one field has in some records, which hold no others. */
  static Tokens column(int records) {
    return new Tokens(records, 0);
  }

  /** Starts a record of untyped fields, which are ranges of {@code bytes}. */
  public void startFields(byte[] bytes) {
    clear(bytes);
    add(OBJECT, "", 0, 0);
  }

  /** Says how the untyped fields of this and later records are spelled. */
  public void spelledIn(Dialect spelling) {
    dialect = spelling;
  }

  public void addText(String name, int from, int to) {
    add(TEXT, name, from, to);
    following[0] = size;
  }

  public void addNull(String name) {
    add(NULL, name, 0, 0);
    following[0] = size;
  }

  /** Makes a record of JSON the one field of a new record. Only its text is kept. */
  public void wrapIn(String name) {
    size = 1;
    add(kinds[0], name, starts[0], ends[0]);
    following[0] = size;
  }

  /** The names of the record's own fields. */
  public List<String> fieldNames() {
    List<String> fields = new ArrayList<>();
    for (int at = 1; at < following[0]; at = following[at]) {
      fields.add(names[at]);
    }
    return fields;
  }

  /** Makes its strings text with no type of its own. */
  public void untype() {
    for (int at = 0; at < size; at++) {
      kinds[at] = kinds[at] == STRING ? TEXT : kinds[at];
    }
  }

  /** The value of a well-formed JSON string. */
  static String valueOf(byte[] quoted) {
    Tokens string = new Tokens();
    string.clear(quoted);
    string.escapesOnlyQuotes = false;
    return string.value(string.add(ESCAPED, "", 1, quoted.length - 1));
  }

  public boolean isObject() {
    return kinds[0] == OBJECT;
  }

  void clear(byte[] bytes) {
    data = bytes;
    size = 0;
    escapesOnlyQuotes = true;
  }

  int add(byte kind, String name, int start, int end) {
    int token = size;
    if (token == kinds.length) {
      grow();
    }
    kinds[token] = kind;
    names[token] = name;
    starts[token] = start;
    ends[token] = end;
    following[token] = token + 1;
    size = token + 1;
    return token;
  }

  private void grow() {
    int capacity = 2 * size;
    kinds = Arrays.copyOf(kinds, capacity);
    names = Arrays.copyOf(names, capacity);
    starts = Arrays.copyOf(starts, capacity);
    ends = Arrays.copyOf(ends, capacity);
    following = Arrays.copyOf(following, capacity);
  }

  /** The token as it was written, less a string's quotes. */
  String text(int token) {
    return new String(data, starts[token], ends[token] - starts[token], UTF_8);
  }

  /** A string's value, or any other token as it was written. */
  String value(int token) {
    if (kinds[token] != ESCAPED) {
      return text(token);
    }
    int length = unescape(token);
    return new String(unescaped, 0, length, UTF_8);
  }

  /** Whether the token is NULL, or a container that holds only such tokens. */
  boolean holdsNoValue(int token) {
    for (int at = token; at < following[token]; at++) {
      boolean blank = kinds[at] == TEXT && trimmedStart(at) == ends[at];
      if (kinds[at] != NULL && kinds[at] < OBJECT && !blank) {
        return false;
      }
    }
    return true;
  }

  int trimmedStart(int token) {
    return TextParser.trimStart(data, starts[token], ends[token]);
  }

  int trimmedEnd(int token, int trimmedStart) {
    return TextParser.trimEnd(data, trimmedStart, ends[token]);
  }

  /** Holds what {@link #unescape} last gave. */
  byte[] unescaped() {
    return unescaped;
  }

  /** Whether that has a question mark for half a surrogate pair, which UTF-8 cannot spell. */
  boolean lostHalfAPair() {
    return lostHalfAPair;
  }

  /** Resolves the escapes of a string that the parser has checked, and returns its length. */
  int unescape(int token) {
    int at = starts[token];
    int end = ends[token];
    if (unescaped.length < end - at) {
      unescaped = new byte[2 * (end - at)];
    }
    byte[] in = data;
    byte[] out = unescaped;
    lostHalfAPair = false;
    if (escapesOnlyQuotes) {
      return Words.dropBackslashes(in, at, end, out);
    }
    int length = 0;
    while (at < end) {
      byte next = in[at++];
      if (next == '\\') {
        next = in[at++];
        if (next == 'u') {
          int point = hex(at);
          at += 4;
          if (Character.isHighSurrogate((char) point) && isLowSurrogate(at, end)) {
            point = Character.toCodePoint((char) point, (char) hex(at + 2));
            at += 6;
          }
          lostHalfAPair |= Character.getType(point) == Character.SURROGATE;
          byte[] encoded = Character.toString(point).getBytes(UTF_8);
          System.arraycopy(encoded, 0, out, length, encoded.length);
          length += encoded.length;
          continue;
        } else if (next != '"') {
          next = control(next);
        }
      }
      out[length++] = next;
    }
    return length;
  }

  private static byte control(byte letter) {
    return switch (letter) {
      case 'n' -> '\n';
      case 'r' -> '\r';
      case 't' -> '\t';
      case 'b' -> '\b';
      case 'f' -> '\f';
      default -> letter;
    };
  }

  private boolean isLowSurrogate(int at, int end) {
    return at + 6 <= end
        && data[at] == '\\'
        && data[at + 1] == 'u'
        && Character.isLowSurrogate((char) hex(at + 2));
  }

  private int hex(int at) {
    int value = 0;
    for (int i = at; i < at + 4; i++) {
      value = value << 4 | Character.digit(data[i], 16);
    }
    return value;
  }
}
