package dev.lakebeam.sdk.internal.json;

import static dev.lakebeam.sdk.internal.json.JsonScanner.CUT_SHORT;
import static dev.lakebeam.sdk.internal.json.JsonScanner.MALFORMED;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** Finds the ends of JSON's strings, numbers and words, and checks them on the way. */
final class JsonScalars {
  private static final int MAX_NUMBER_LENGTH = 1000;
  private static final List<byte[]> WORDS =
      Stream.of(
              "true", "false", "null", "NaN", "Infinity", "+Infinity", "-Infinity", "+INF", "-INF")
          .map(word -> word.getBytes(UTF_8))
          .toList();

  private JsonScalars() {}

  /**
   * Makes a token of the scalar at a place in the tokens' bytes. Returns where it ends, or what
   * {@link JsonScanner#scan} gives for a fault.
   */
  static int scan(Tokens into, int token, int at, int to) {
    byte first = into.data[at];
    return first == '"' || first == '\''
        ? string(into, token, at, to)
        : unquoted(into, token, at, to);
  }

  private static int string(Tokens into, int token, int opening, int to) {
    byte[] data = into.data;
    int end = Words.endOfPlainText(data, opening + 1, to);
    into.kinds[token] = Tokens.STRING;
    if (end >= to || data[end] != '"' || data[opening] != '"') {
      boolean escapes = end < to && data[end] == '\\' && data[opening] == '"';
      end = escapes ? endOfEscapedQuotes(data, end, to) : -1;
      if (end < 0) {
        end = endOfAnyString(into, token, opening, to);
      } else {
        into.kinds[token] = Tokens.ESCAPED;
      }
    }
    into.starts[token] = opening + 1;
    into.ends[token] = end;
    return end < 0 ? end : end + 1;
  }

  private static int unquoted(Tokens into, int token, int at, int to) {
    byte[] data = into.data;
    int end = Words.endOfDigits(data, at, to);
    into.kinds[token] = Tokens.NUMBER;
    if (end == at || end == to || data[at] == '0' || (data[end] != ',' && data[end] != '}')) {
      end = endOfUnquoted(into, token, at, to);
    }
    into.starts[token] = at;
    into.ends[token] = end;
    return end - at > MAX_NUMBER_LENGTH ? MALFORMED : end;
  }

  private static int endOfUnquoted(Tokens into, int token, int at, int to) {
    byte[] data = into.data;
    byte first = data[at];
    int digit = first == '-' && at + 1 < to ? at + 1 : at;
    if (data[digit] >= '0' && data[digit] <= '9') {
      return endOfNumber(data, digit, to);
    }
    into.kinds[token] =
        first == 'n' ? Tokens.NULL : first == 't' || first == 'f' ? Tokens.BOOLEAN : Tokens.NUMBER;
    return endOfWord(data, at, to);
  }

  private static int endOfWord(byte[] data, int at, int to) {
    for (int i = 0; i < WORDS.size(); i++) {
      byte[] word = WORDS.get(i);
      int length = Math.min(word.length, to - at);
      if (data[at] == word[0] && Arrays.equals(data, at, at + length, word, 0, length)) {
        return length < word.length ? CUT_SHORT : at + length;
      }
    }
    return MALFORMED;
  }

  private static int endOfNumber(byte[] data, int from, int to) {
    int at = data[from] == '0' ? from + 1 : endOfDigits(data, from, to);
    if (at > 0 && at < to && data[at] == '.') {
      at = endOfDigits(data, at + 1, to);
    }
    if (at > 0 && at < to && (data[at] | 0x20) == 'e') {
      boolean signed = at + 1 < to && (data[at + 1] == '-' || data[at + 1] == '+');
      at = endOfDigits(data, at + (signed ? 2 : 1), to);
    }
    return at;
  }

  /** There must be at least one. */
  private static int endOfDigits(byte[] data, int from, int to) {
    int at = Words.endOfDigits(data, from, to);
    return at == to ? CUT_SHORT : at == from ? MALFORMED : at;
  }

  /**
   * Passes printable ASCII and escaped quotes, as JSON within JSON has, eight bytes at a time.
   * Returns where the closing quote is, or -1 if anything else comes first.
   */
  private static int endOfEscapedQuotes(byte[] data, int backslash, int to) {
    int stop = Math.min(to, data.length - Long.BYTES + 1);
    for (int at = backslash + 1; at < stop; at += Long.BYTES) {
      long word = Words.at(data, at);
      long unpaired = Words.find(word, '"') ^ Words.find(Words.at(data, at - 1), '\\');
      long halts = unpaired | Words.findUnprintable(word);
      if (halts != 0) {
        int end = at + Words.first(halts);
        return end < to && data[end] == '"' ? end : -1;
      }
    }
    return -1;
  }

  private static int endOfAnyString(Tokens into, int token, int opening, int to) {
    byte[] data = into.data;
    int bits = 0;
    for (int at = opening + 1; at < to; at++) {
      byte next = data[at];
      bits |= next;
      if (next == data[opening]) {
        return bits >= 0 || Utf8.isValid(data, opening + 1, at) ? at : MALFORMED;
      } else if (next >= 0 && next < ' ') {
        return MALFORMED;
      } else if (next == '\\' && ++at < to) {
        into.kinds[token] = Tokens.ESCAPED;
        into.escapesOnlyQuotes &= data[at] == '"';
        if ("\"\\/'bfnrtu".indexOf(data[at]) < 0) {
          return MALFORMED;
        }
        for (int left = data[at] == 'u' ? 4 : 0; left > 0 && ++at < to; left--) {
          if (Character.digit(data[at], 16) < 0) {
            return MALFORMED;
          }
        }
      }
    }
    return CUT_SHORT;
  }
}
