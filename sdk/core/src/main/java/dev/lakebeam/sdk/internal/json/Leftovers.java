package dev.lakebeam.sdk.internal.json;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The tokens of one record that found no place in the columns, in the record's order. */
final class Leftovers {
  private int[] tokens = new int[8];
  private int size;

  /** Whether the record held anything, even a NULL, that the schema does not describe. */
  boolean surprising;

  /** The name of a field that has a value and no column. */
  @Nullable String otherField;

  /** Over all records, how many values did not fit each column. */
  final Map<String, Long> byColumn = new LinkedHashMap<>();

  /** Over all records, the columns whose values fitted and left their spelling behind. */
  final Set<String> reworded = new HashSet<>();

  void clear() {
    otherField = null;
    size = 0;
    surprising = false;
  }

  int size() {
    return size;
  }

  void truncate(int newSize) {
    size = newSize;
  }

  void add(int token) {
    if (size == tokens.length) {
      tokens = Arrays.copyOf(tokens, 2 * size);
    }
    tokens[size++] = token;
    surprising = true;
  }

  /** A JSON object with these tokens, each at the place that it has in the record. */
  String toJson(Tokens record) {
    StringBuilder json = new StringBuilder();
    writeParts(record, 0, 0, json);
    return json.toString();
  }

  private int writeParts(Tokens record, int object, int first, StringBuilder json) {
    int next = first;
    json.append('{');
    for (int at = object + 1; at < record.following[object]; at = record.following[at]) {
      if (next < size && tokens[next] < record.following[at]) {
        json.append(next > first ? "," : "");
        quote(record.names[at], json).append(':');
        if (tokens[next] == at) {
          writeWhole(record, at, json);
          next++;
        } else {
          next = writeParts(record, at, next, json);
        }
      }
    }
    json.append('}');
    return next;
  }

  private static void writeWhole(Tokens record, int token, StringBuilder json) {
    byte kind = record.kinds[token];
    if (kind >= Tokens.OBJECT) {
      json.append(kind == Tokens.OBJECT ? '{' : '[');
      for (int at = token + 1; at < record.following[token]; at = record.following[at]) {
        json.append(at > token + 1 ? "," : "");
        if (kind == Tokens.OBJECT) {
          quote(record.names[at], json).append(':');
        }
        writeWhole(record, at, json);
      }
      json.append(kind == Tokens.OBJECT ? '}' : ']');
    } else if (kind >= Tokens.STRING || isNotFinite(record, token)) {
      String value = record.value(token);
      quote(kind == Tokens.ESCAPED && record.lostHalfAPair() ? record.text(token) : value, json);
    } else {
      json.append(record.text(token));
    }
  }

  private static boolean isNotFinite(Tokens record, int token) {
    return record.kinds[token] == Tokens.NUMBER && record.data[record.ends[token] - 1] > '9';
  }

  private static StringBuilder quote(String text, StringBuilder json) {
    JsonStringEncoder.getInstance().quoteAsString(text, json.append('"'));
    return json.append('"');
  }
}
