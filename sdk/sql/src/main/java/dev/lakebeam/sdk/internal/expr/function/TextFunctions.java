package dev.lakebeam.sdk.internal.expr.function;

import static dev.lakebeam.sdk.internal.types.Primitive.BINARY;
import static dev.lakebeam.sdk.internal.types.Primitive.INT;
import static dev.lakebeam.sdk.internal.types.Primitive.STRING;

import dev.lakebeam.sdk.internal.batch.BytesVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.expr.Call;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.expr.Literal;
import dev.lakebeam.sdk.internal.expr.ValueException;
import dev.lakebeam.sdk.internal.expr.Vectors;
import dev.lakebeam.sdk.internal.types.ArrayType;
import dev.lakebeam.sdk.internal.types.DataType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.StringJoiner;
import org.apache.commons.codec.language.Soundex;
import org.jspecify.annotations.Nullable;

/** Functions of text. Positions and lengths count characters, from 1. */
final class TextFunctions {
  private TextFunctions() {}

  static void declare(Family table) {
    wholes(table);
    parts(table);
    searches(table);
    edits(table);
    BinaryFunctions.declare(table);
  }

  private static void wholes(Family table) {
    table.total(
        "lower lcase(text STRING) STRING",
        "The text in lower case.",
        (in, size) -> Utf8Loops.changeCase(bytes(in), false));
    table.total(
        "upper ucase(text STRING) STRING",
        "The text in upper case.",
        (in, size) -> Utf8Loops.changeCase(bytes(in), true));
    table.scalar(
        "initcap(text STRING) STRING",
        "Each word with a capital, and the rest in lower case.",
        r -> initcap(r.string(0)));
    table.total(
        "length len char_length character_length(text STRING) INT",
        "The number of characters.",
        (in, size) -> Utf8Loops.length(bytes(in)));
    table.total(
        "length len char_length character_length(bytes BINARY) INT",
        "The number of bytes.",
        (in, size) -> Utf8Loops.length(bytes(in)));
    table.scalar("octet_length(bytes BINARY) INT", "The number of bytes.", r -> r.bytes(0).length);
    table.scalar(
        "bit_length(bytes BINARY) INT", "The number of bits.", r -> 8L * r.bytes(0).length);
    table.custom(
        "concat([value ANY...]) ANY",
        "Joins text, binary values or arrays; also written ||. NULL if any is.",
        TextFunctions::concat);
    table.custom(
        "concat_ws(separator STRING, [value ANY...]) STRING",
        "Joins text and arrays of text, skipping NULLs.",
        TextFunctions::concatWithSeparator);
    table.scalar(
        "repeat(text STRING, times INT) STRING",
        "The text repeated.",
        r -> repeat(r.string(0), r.integer(1)));
    table.scalar("space(count INT) STRING", "So many spaces.", r -> repeat(" ", r.integer(0)));
    table.scalar(
        "reverse(text STRING) STRING",
        "The characters in reverse.",
        r -> new StringBuilder(r.string(0)).reverse().toString());
    table.custom(
        "reverse(array ARRAY) ARRAY",
        "The elements in reverse.",
        call -> call.perRow(call.type(0), r -> reversed(r.list(0))));
    table.scalar(
        "ascii(text STRING) INT",
        "The code point of the first character.",
        r -> r.string(0).codePoints().findFirst().orElse(0));
    table.scalar(
        "chr char(code BIGINT) STRING",
        "The character with this code, modulo 256.",
        r -> r.whole(0) < 0 ? "" : Character.toString(r.integer(0) & 0xff));
    table.custom(
        "elt(position INT, text STRING...) STRING",
        "The text at a position among the arguments.",
        call -> call.perRowWithNulls(STRING, TextFunctions::elt));
  }

  private static void parts(Family table) {
    table.total(
        "substring substr(text STRING, position INT, [length INT]) STRING",
        "Part of the text. A negative position counts from the end.",
        Utf8Loops::substring);
    table.total(
        "substring substr(bytes BINARY, position INT, [length INT]) BINARY",
        "Part of the bytes.",
        Utf8Loops::substring);
    table.custom(
        "left(text STRING, length INT) STRING",
        "The first characters.",
        call -> call.invoke("substring", call.argument(0), new Literal(INT, 1L), call.argument(1)));
    table.scalar(
        "right(text STRING, length INT) STRING",
        "The last characters.",
        r -> slice(r.string(0), length(r.string(0)) - r.whole(1), Integer.MAX_VALUE));
    table.custom(
        "trim(text STRING) STRING", "Drops spaces from both ends.", call -> trim(call, true, true));
    table.custom(
        "trim(characters STRING, text STRING) STRING",
        "Drops these characters from both ends.",
        call -> trim(call, true, true));
    table.custom(
        "btrim(text STRING, [characters STRING]) STRING",
        "Drops spaces, or these characters, from both ends.",
        call -> trim(call.with(reversed(call.arguments())), true, true));
    table.custom(
        "ltrim([characters STRING], text STRING) STRING",
        "Drops spaces, or these characters, from the start.",
        call -> trim(call, true, false));
    table.custom(
        "rtrim([characters STRING], text STRING) STRING",
        "Drops spaces, or these characters, from the end.",
        call -> trim(call, false, true));
    table.scalar(
        "substring_index(text STRING, delimiter STRING, count INT) STRING",
        "What precedes the count-th delimiter; for a negative count, what follows it, from the end.",
        r -> substringIndex(r.string(0), r.string(1), r.integer(2)));
    table.scalar(
        "split_part(text STRING, delimiter STRING, position INT) STRING",
        "One part between delimiters, or ''. A negative position counts from the end.",
        r -> splitPart(r.string(0), r.string(1), r.integer(2)));
  }

  private static void searches(Family table) {
    table.total(
        "contains(text STRING, part STRING) BOOLEAN",
        "Whether the part occurs in the text.",
        (in, size) -> Utf8Loops.contains(in, size, false, false));
    table.total(
        "startswith(text STRING, part STRING) BOOLEAN",
        "Whether the text starts with the part.",
        (in, size) -> Utf8Loops.contains(in, size, true, false));
    table.total(
        "endswith(text STRING, part STRING) BOOLEAN",
        "Whether the text ends with the part.",
        (in, size) -> Utf8Loops.contains(in, size, false, true));
    table.scalar(
        "instr(text STRING, part STRING) INT",
        "The position of the part, or 0.",
        r -> locate(r.string(1), r.string(0), 1));
    table.scalar(
        "locate position charindex(part STRING, text STRING, [start INT]) INT",
        "The position of the part, from a start, or 0.",
        r -> locate(r.string(0), r.string(1), r.integer(2, 1)));
    table.scalar(
        "find_in_set(text STRING, list STRING) INT",
        "The position of the text in a comma-separated list, or 0.",
        r -> List.of(r.string(1).split(",", -1)).indexOf(r.string(0)) + 1);
    table.scalar(
        "soundex(text STRING) STRING",
        "The Soundex code; text that starts with no letter is kept.",
        r ->
            r.string(0).matches("(?s)[A-Za-z].*")
                ? Soundex.US_ENGLISH.soundex(r.string(0).replaceAll("[^A-Za-z]", ""))
                : r.string(0));
    table.scalar(
        "levenshtein(a STRING, b STRING) INT",
        "The edit distance.",
        r -> levenshtein(r.string(0).codePoints().toArray(), r.string(1).codePoints().toArray()));
  }

  private static void edits(Family table) {
    table.scalar(
        "replace(text STRING, search STRING, [replacement STRING]) STRING",
        "Replaces or removes every occurrence.",
        r ->
            r.string(1).isEmpty()
                ? r.string(0)
                : r.string(0).replace(r.string(1), r.string(2, "")));
    table.scalar(
        "translate(text STRING, from STRING, to STRING) STRING",
        "Replaces each character of from by its counterpart in to, or removes it.",
        r -> translate(r.string(0), r.string(1), r.string(2)));
    table.scalar(
        "overlay(text STRING, replacement STRING, position INT, [length INT]) STRING",
        "Puts the replacement in place of some characters.",
        TextFunctions::overlay);
    table.scalar(
        "lpad(text STRING, length INT, [pad STRING]) STRING",
        "Pads on the left, or cuts, to a length.",
        r -> padding(r) + slice(r.string(0), 0, r.integer(1)));
    table.scalar(
        "rpad(text STRING, length INT, [pad STRING]) STRING",
        "Pads on the right, or cuts, to a length.",
        r -> slice(r.string(0), 0, r.integer(1)) + padding(r));
    table.custom(
        "mask(text STRING, [upper STRING], [lower STRING], [digit STRING], [other STRING]) STRING",
        "Replaces letters by X and x and digits by n, or by these characters; NULL keeps a kind.",
        TextFunctions::mask);
  }

  private static BytesVector bytes(List<Vector> arguments) {
    return (BytesVector) arguments.get(0);
  }

  private static <T extends @Nullable Object> List<T> reversed(List<T> values) {
    List<T> copy = new ArrayList<>(values);
    Collections.reverse(copy);
    return copy;
  }

  private static Expression concat(CallSite call) {
    if (call.arguments().stream().anyMatch(part -> part.type() instanceof ArrayType)) {
      CallSite arrays = call.unified();
      return arrays.perRow(arrays.type(0), Cursor::concatenated);
    }
    boolean binary =
        call.count() > 0 && call.arguments().stream().allMatch(part -> part.type() == BINARY);
    DataType type = binary ? BINARY : STRING;
    CallSite cast = call;
    for (int i = 0; i < call.count(); i++) {
      cast = cast.assigning(i, type);
    }
    return cast.in(Call.Mode.TOTAL)
        .kernel(type, (parts, size) -> Utf8Loops.concat(parts, size, type));
  }

  private static Expression concatWithSeparator(CallSite call) {
    CallSite cast = call;
    for (int i = 1; i < call.count(); i++) {
      cast = cast.assigning(i, call.type(i) instanceof ArrayType ? new ArrayType(STRING) : STRING);
    }
    return cast.in(Call.Mode.TOTAL)
        .perRowWithNulls(
            STRING,
            r -> {
              StringJoiner joined = new StringJoiner(r.string(0));
              for (int i = 1; i < r.count(); i++) {
                Object value = r.get(i);
                if (value instanceof List<?> parts) {
                  parts.stream()
                      .filter(Objects::nonNull)
                      .forEach(part -> joined.add((String) part));
                } else if (value != null) {
                  joined.add((String) value);
                }
              }
              return r.isNull(0) ? null : joined.toString();
            });
  }

  private static Expression trim(CallSite call, boolean left, boolean right) {
    if (call.count() == 1) {
      return call.in(Call.Mode.TOTAL)
          .kernel(STRING, (in, size) -> Utf8Loops.trim(bytes(in), left, right));
    }
    return call.perRow(
        STRING,
        r -> {
          String dropped = r.string(0);
          int[] text = r.string(1).codePoints().toArray();
          int from = 0;
          int to = text.length;
          while (left && from < to && dropped.indexOf(text[from]) >= 0) {
            from++;
          }
          while (right && from < to && dropped.indexOf(text[to - 1]) >= 0) {
            to--;
          }
          return new String(text, from, to - from);
        });
  }

  private static int length(String text) {
    return text.codePointCount(0, text.length());
  }

  /** The characters from {@code from} up to {@code to}, counted from 0 and kept within the text. */
  private static String slice(String text, long from, long to) {
    int end = (int) Math.max(0, Math.min(to, length(text)));
    int start = (int) Math.max(0, Math.min(from, end));
    return text.substring(text.offsetByCodePoints(0, start), text.offsetByCodePoints(0, end));
  }

  private static String repeat(String text, int times) {
    return Limits.length((long) text.length() * times) == 0 ? "" : text.repeat(times);
  }

  private static String padding(Cursor r) {
    String pad = r.string(2, " ");
    int missing = Limits.length(r.whole(1) - length(r.string(0)));
    return pad.isEmpty() ? "" : slice(pad.repeat(missing / length(pad) + 1), 0, missing);
  }

  private static String initcap(String text) {
    int[] codes = text.toLowerCase(Locale.ROOT).codePoints().toArray();
    for (int i = 0; i < codes.length; i++) {
      codes[i] = i == 0 || codes[i - 1] == ' ' ? Character.toTitleCase(codes[i]) : codes[i];
    }
    return new String(codes, 0, codes.length);
  }

  private static @Nullable Object elt(Cursor r) {
    if (!r.isNull(0) && (r.integer(0) < 1 || r.integer(0) >= r.count())) {
      throw new ValueException("there is no argument at that position");
    }
    return r.isNull(0) ? null : r.get(r.integer(0));
  }

  private static String substringIndex(String text, String delimiter, int count) {
    if (delimiter.isEmpty() || count == 0) {
      return "";
    }
    int at = count > 0 ? -1 : text.length();
    for (long seen = 0; seen < Math.abs((long) count); seen++) {
      at = count > 0 ? text.indexOf(delimiter, at + 1) : text.lastIndexOf(delimiter, at - 1);
      if (at < 0) {
        return text;
      }
    }
    return count > 0 ? text.substring(0, at) : text.substring(at + delimiter.length());
  }

  private static String splitPart(String text, String delimiter, int position) {
    if (position == 0) {
      throw new ValueException("positions start at 1");
    }
    List<String> parts = new ArrayList<>();
    int from = 0;
    for (int at = text.indexOf(delimiter);
        at >= 0 && !delimiter.isEmpty();
        at = text.indexOf(delimiter, from)) {
      parts.add(text.substring(from, at));
      from = at + delimiter.length();
    }
    parts.add(text.substring(from));
    int index = position > 0 ? position - 1 : parts.size() + position;
    return index >= 0 && index < parts.size() ? parts.get(index) : "";
  }

  private static int locate(String part, String text, int start) {
    if (start < 1 || part.isEmpty()) {
      return start < 1 ? 0 : 1;
    }
    int at = text.indexOf(part, slice(text, 0, start - 1L).length());
    return at < 0 ? 0 : text.codePointCount(0, at) + 1;
  }

  private static int levenshtein(int[] a, int[] b) {
    int[] costs = Vectors.range(0, b.length + 1);
    for (int letter : a) {
      int diagonal = costs[0]++;
      for (int j = 1; j <= b.length; j++) {
        int replace = diagonal + (letter == b[j - 1] ? 0 : 1);
        diagonal = costs[j];
        costs[j] = Math.min(replace, Math.min(costs[j], costs[j - 1]) + 1);
      }
    }
    return costs[b.length];
  }

  private static String translate(String text, String from, String to) {
    int[] targets = to.codePoints().toArray();
    StringBuilder result = new StringBuilder();
    for (int code : text.codePoints().toArray()) {
      int at = from.indexOf(code);
      int position = at < 0 ? -1 : from.codePointCount(0, at);
      if (position < targets.length) {
        result.appendCodePoint(at < 0 ? code : targets[position]);
      }
    }
    return result.toString();
  }

  private static String overlay(Cursor r) {
    long start = r.whole(2) - 1;
    int replaced = r.integer(3, -1) < 0 ? length(r.string(1)) : r.integer(3);
    return slice(r.string(0), 0, start)
        + r.string(1)
        + slice(r.string(0), start + replaced, Integer.MAX_VALUE);
  }

  private static Expression mask(CallSite call) {
    for (Expression mask : call.arguments().subList(1, call.count())) {
      if (!(mask instanceof Literal constant)
          || (constant.value() instanceof String text
              && text.codePointCount(0, text.length()) != 1)) {
        throw call.refuse(mask + " must be a constant of one character, or NULL");
      }
    }
    return call.perRowWithNulls(STRING, r -> r.isNull(0) ? null : masked(r));
  }

  private static String masked(Cursor r) {
    @Nullable Object[] masks = {"X", "x", "n", null};
    for (int i = 1; i < r.count(); i++) {
      masks[i - 1] = r.get(i);
    }
    StringBuilder result = new StringBuilder();
    for (int code : r.string(0).codePoints().toArray()) {
      Object mask =
          masks[
              Character.isUpperCase(code)
                  ? 0
                  : Character.isLowerCase(code) ? 1 : Character.isDigit(code) ? 2 : 3];
      result.append(mask == null ? Character.toString(code) : mask);
    }
    return result.toString();
  }
}
