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

  private final FieldValues root;
  private final boolean leavesOthersOut;
  private final JsonScanner scanner = new JsonScanner();
  private final Point start = new Point();
  private final Map<FieldValues, Field> fields = new HashMap<>();
  private int steps;

  // Where learning stands in the record at hand.
  private Point point = start;
  private int position;

  /** A place between values, and what has followed it. */
  private static final class Point {
    Step[] next = {};
  }

  /**
   * @param inside after the brace that opens its object
   * @param after after any other value of it
   */
  private record Field(Tokens values, Point inside, Point after) {}

  /** The bytes up to a field's value, or if there is no field, to the end of the record. */
  private record Step(Prefix bytes, @Nullable Field field) {}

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
    Point here = start;
    int at = from;
    while (at >= 0) {
      Step step = stepAt(here.next, data, at, to);
      if (step == null) {
        break;
      }
      at += step.bytes.length();
      Field field = step.field;
      if (field == null) {
        return at;
      }
      Tokens values = field.values;
      if (at == to || values.ends[row] != 0) {
        break;
      } else if (data[at] == '{') {
        values.kinds[row] = Tokens.OBJECT;
        values.ends[row] = ++at;
        here = field.inside;
      } else {
        at = JsonScalars.scan(values, row, at, to);
        here = field.after;
      }
    }
    return -1;
  }

  private static @Nullable Step stepAt(Step[] steps, byte[] data, int at, int to) {
    for (Step step : steps) {
      if (step.bytes.opens(data, at, to)) {
        return step;
      }
    }
    return null;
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
    Step[] known = point.next;
    Step same = stepAt(known, data, position, end);
    if (same != null && same.bytes.length() == end - position) {
      return true;
    } else if (known.length == MOST_ALTERNATIVES || end - position > LONGEST_STEP) {
      return false;
    }
    // A step with more spaces before its value must be tried before the one with fewer.
    int place = same == null ? known.length : Arrays.asList(known).indexOf(same);
    point.next = Arrays.copyOf(known, known.length + 1);
    System.arraycopy(known, place, point.next, place + 1, known.length - place);
    point.next[place] = new Step(new Prefix(Arrays.copyOfRange(data, position, end)), field);
    steps++;
    return true;
  }
}
