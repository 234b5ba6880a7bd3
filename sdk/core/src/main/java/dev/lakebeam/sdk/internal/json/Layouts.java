package dev.lakebeam.sdk.internal.json;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The bytes that have stood between the values of some records. Producers write the same names,
 * marks and spaces again and again, so comparing those bytes does all the parsing but the values'.
 *
 * <p>Each field knows what has followed it. A field's path fixes which objects are open, so any
 * walk from one field to the next is well formed, in whichever records its steps were seen.
 */
final class Layouts {
  /** Each is tried in turn, so more would cost what they save. */
  private static final int MOST_ALTERNATIVES = 8;

  private static final int MOST_STEPS = 1024;
  private static final int LONGEST_STEP = 256;

  /** Words are read up to so many bytes past a record, so one at an array's end has no match. */
  private static final int READ_AHEAD = 32;

  private final FieldValues root;
  private final boolean leavesOthersOut;
  private final JsonScanner scanner = new JsonScanner();
  private final Point start = new Point();
  private final Map<FieldValues, Field> fields = new HashMap<>();
  private int steps;

  // Where learning stands in the record at hand.
  private Point point = start;
  private int position;

  /** The field before whose value {@link #walk} has stopped. */
  private @Nullable Field halted;

  /** A place between values. */
  private static final class Point {
    @Nullable Step first;
    int alternatives;
  }

  /**
   * @param inside after the brace that opens its object
   * @param after after any other value of it
   */
  private record Field(Tokens values, Point inside, Point after) {}

  /**
   * The bytes from a point up to a field's value, or if there is no field, to the record's end.
   *
   * @param otherwise what else has followed the point
   */
  private record Step(Prefix bytes, @Nullable Field field, Point otherwise) {}

  /**
   * @param leavesOthersOut whether a field with no column is passed over
   */
  Layouts(FieldValues root, boolean leavesOthersOut) {
    this.root = root;
    this.leavesOthersOut = leavesOthersOut;
  }

  /**
   * Gives the fields their values in one row from the record that starts a range. Returns where it
   * ends, or -1 if it has no known layout, has a field twice, or is malformed.
   */
  int match(byte[] data, int from, int to, int row) {
    int stop = Math.min(to, data.length - READ_AHEAD);
    int at = walk(start, data, from, stop, row);
    for (Field field = halted; field != null; field = halted) {
      halted = null;
      at = at < to ? JsonScalars.scan(field.values, row, at, to) : -1;
      at = at < 0 ? -1 : walk(field.after, data, at, stop, row);
    }
    return at;
  }

  /**
   * Takes steps for as long as their values are objects, plain strings and plain numbers. This is
   * one loop that calls only what is small enough to inline, as calls would double its time.
   */
  private int walk(Point here, byte[] data, int from, int stop, int row) {
    int at = from;
    Step step = here.first;
    while (step != null) {
      Prefix bytes = step.bytes;
      int length = bytes.length();
      boolean same =
          length <= stop - at && bytes.opens(Words.at(data, at), Words.at(data, at + Long.BYTES));
      for (int i = Prefix.SHORT; same && i < length; i += Long.BYTES) {
        same = bytes.goesOn(data, at, Math.min(i, length - Long.BYTES));
      }
      if (!same) {
        step = step.otherwise.first;
        continue;
      }
      at += length;
      Field field = step.field;
      if (field == null) {
        return at;
      }
      Tokens values = field.values;
      if (values.ends[row] != 0) {
        return -1;
      }
      int first = data[at];
      byte kind;
      int begin;
      int end;
      boolean plain;
      if (first == '"') {
        kind = Tokens.STRING;
        begin = at + 1;
        end = begin;
        long halts;
        while ((halts = Words.findUnplain(Words.at(data, end))) == 0 && end < stop) {
          end += Long.BYTES;
        }
        end += Words.first(halts);
        plain = data[end] == '"';
        at = end + 1;
      } else if (first == '{') {
        values.kinds[row] = Tokens.OBJECT;
        values.ends[row] = ++at;
        step = field.inside.first;
        continue;
      } else {
        kind = Tokens.NUMBER;
        begin = at;
        if (first == '-') {
          first = data[++at];
        }
        end = at + Words.digitsAt(data, at);
        if (end == at + Long.BYTES) {
          end += Words.digitsAt(data, end);
        }
        plain = first == '0' ? end == at + 1 : end > at;
        if (data[end] == '.' && plain) {
          at = end + 1;
          end = at + Words.digitsAt(data, at);
          plain = end > at;
        }
        plain = plain && (data[end] == ',' || data[end] == '}');
        at = end;
      }
      if (!plain) {
        halted = field;
        return kind == Tokens.STRING ? begin - 1 : begin;
      }
      values.kinds[row] = kind;
      values.starts[row] = begin;
      values.ends[row] = end;
      step = field.after.first;
    }
    return -1;
  }

  /** Learns what it can from the record that starts a range. Returns whether anything was new. */
  boolean learn(byte[] data, int from, int to, UnaryOperator<String> columnOf) {
    int end = steps < MOST_STEPS ? scanner.scan(data, from, to) : -1;
    int before = steps;
    point = start;
    position = from;
    return end >= 0 && learn(root, 0, columnOf) && step(end, null) && steps > before;
  }

  private boolean learn(FieldValues values, int token, UnaryOperator<String> columnOf) {
    Tokens record = scanner.tokens();
    byte kind = record.kinds[token];
    int quote = kind == Tokens.STRING || kind == Tokens.ESCAPED ? 1 : 0;
    Field field =
        fields.computeIfAbsent(values, own -> new Field(own.tokens, new Point(), new Point()));
    if (kind == Tokens.ARRAY
        || (kind == Tokens.OBJECT && !values.takesObjects())
        || !step(record.starts[token] - quote, field)) {
      return false;
    }
    point = kind == Tokens.OBJECT ? field.inside : field.after;
    position = kind == Tokens.OBJECT ? record.starts[token] + 1 : record.ends[token] + quote;
    for (int at = token + 1; at < record.following[token]; at = record.following[at]) {
      FieldValues member =
          fields.size() < MOST_STEPS
              ? values.member(columnOf.apply(record.names[at]), leavesOthersOut)
              : null;
      if (member == null || !learn(member, at, UnaryOperator.identity())) {
        return false;
      }
    }
    return true;
  }

  /** Makes sure of a step over the bytes from the position up to {@code end}. */
  private boolean step(int end, @Nullable Field field) {
    byte[] data = scanner.tokens().data;
    // A step with more spaces before its value must be tried before the one with fewer.
    Point place = point;
    while (place.first != null && !place.first.bytes.opens(data, position, end)) {
      place = place.first.otherwise;
    }
    if (place.first != null && place.first.bytes.length() == end - position) {
      return true;
    } else if (point.alternatives == MOST_ALTERNATIVES || end - position > LONGEST_STEP) {
      return false;
    }
    Point otherwise = new Point();
    otherwise.first = place.first;
    place.first = new Step(new Prefix(Arrays.copyOfRange(data, position, end)), field, otherwise);
    point.alternatives++;
    steps++;
    return true;
  }
}
