package dev.lakebeam.sdk.internal.expr.function;

import static dev.lakebeam.sdk.internal.types.Primitive.TIMESTAMP;
import static dev.lakebeam.sdk.internal.types.Primitive.TIMESTAMP_NTZ;

import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.batch.LongVector;
import dev.lakebeam.sdk.internal.batch.StructVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.expr.Call;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.expr.Intervals;
import dev.lakebeam.sdk.internal.expr.Kernel;
import dev.lakebeam.sdk.internal.expr.Literal;
import dev.lakebeam.sdk.internal.expr.ValueException;
import dev.lakebeam.sdk.internal.sql.Sql;
import dev.lakebeam.sdk.internal.text.Times;
import dev.lakebeam.sdk.internal.types.ArrayType;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.IntervalType;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.Serializable;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The spans of time that rows are grouped by: tumbling and sliding windows, and sessions. */
public final class TimeWindows {
  public static final String WINDOW = "window";
  public static final String SESSION = "session_window";
  public static final String TIME = "window_time";

  /** The array of a time's sliding windows, the latest first. */
  public static final String SLIDING = "windows";

  private static final StructType SPAN =
      StructType.of(new Field("start", TIMESTAMP), new Field("end", TIMESTAMP));
  private static final int MOST_DAYS = 100_000;
  private static final int MOST_OVERLAPS = 10_000;

  /** All in microseconds. */
  private record Shape(long length, long slide, long offset) implements Serializable {
    static Shape of(List<Expression> arguments, Place place) {
      long[] given = arguments.stream().skip(1).mapToLong(text -> micros(text, place)).toArray();
      Shape shape =
          new Shape(given[0], given[given.length > 1 ? 1 : 0], given.length > 2 ? given[2] : 0);
      if (shape.slide <= 0
          || shape.slide > shape.length
          || Math.abs(shape.offset) >= shape.slide
          || shape.length / shape.slide > MOST_OVERLAPS) {
        throw new DefinitionException(
            place,
            "window: the length must be positive, and from 1 to %d times the slide; the offset must be less than the slide."
                .formatted(MOST_OVERLAPS));
      }
      return shape;
    }

    long lastStart(long time) {
      return Math.subtractExact(time, Math.floorMod(Math.subtractExact(time, offset), slide));
    }

    List<List<Long>> spans(long time) {
      List<List<Long>> spans = new ArrayList<>();
      for (long start = lastStart(time); Math.addExact(start, length) > time; start -= slide) {
        spans.add(List.of(start, start + length));
      }
      return spans;
    }
  }

  private TimeWindows() {}

  static void declare(Family table) {
    table.custom(
        "window(time ANY, length STRING, [slide STRING], [offset STRING]) STRUCT",
        "The start and end of the time's window, of a length such as '15 minutes'. With a shorter slide, GROUP BY puts a row in each window that holds it. The time may be a window.",
        TimeWindows::window);
    table.custom(
        "session_window(time TIMESTAMP, gap ANY) STRUCT",
        "In GROUP BY, the start and end of a run of rows that lie within the gap of each other. The gap may differ from row to row.",
        TimeWindows::session);
    table.custom(
        "window_time(window ANY) TIMESTAMP",
        "The last microsecond of a window.",
        call -> lastMoment(call, call.argument(0)));
  }

  /** The windows that a call of {@code window} stands for, or null if there is always one. */
  public static @Nullable Expression sliding(Call window) {
    Shape shape = Shape.of(window.arguments(), window.place());
    ArrayType type = new ArrayType(SPAN);
    Kernel kernel =
        (values, size) ->
            Cursor.map(values.subList(0, 1), size, type, true, r -> shape.spans(r.whole(0)));
    return shape.slide == shape.length
        ? null
        : new Call(SLIDING, type, window.arguments(), kernel, Call.Mode.STRICT, window.place());
  }

  private static Expression window(CallSite call) {
    if (call.type(0) == TIMESTAMP_NTZ && !call.settings().isUtc()) {
      throw call.refuse(
          "windows of a TIMESTAMP_NTZ are supported only in the time zone UTC. Cast it to TIMESTAMP");
    }
    CallSite timed =
        call.type(0).equals(SPAN)
            ? call.replacing(0, lastMoment(call, call.argument(0)))
            : call.casting(0, TIMESTAMP);
    Shape shape = Shape.of(call.arguments(), call.place());
    return timed.kernel(
        SPAN,
        (values, size) -> {
          if (shape.slide < shape.length) {
            throw new ValueException(
                "a row is in several sliding windows, so they belong in GROUP BY");
          }
          LongVector times = (LongVector) values.get(0);
          long[] starts = new long[size];
          long[] ends = new long[size];
          for (int row = 0; row < size; row++) {
            starts[row] = times.isNull(row) ? 0 : shape.lastStart(times.values()[row]);
            ends[row] = Math.addExact(starts[row], shape.length);
          }
          List<Vector> bounds =
              Stream.of(starts, ends)
                  .<Vector>map(bound -> new LongVector(TIMESTAMP, size, bound, times.nulls()))
                  .toList();
          return new StructVector(SPAN, size, bounds, times.nulls());
        });
  }

  /** The span of one row, which a grouping joins with its neighbours'. It is NULL if empty. */
  private static Expression session(CallSite call) {
    IntervalType step = IntervalType.of(call.type(1));
    boolean interval = step != null && !step.countsMonths();
    if (!interval && call.type(1) != Primitive.STRING) {
      throw call.refuse("the gap must be text such as '5 minutes', or an interval of days or less");
    }
    Place place = call.place();
    return call.replacing(1, interval ? Intervals.amount(call.argument(1)) : call.argument(1))
        .checking(1, text -> micros(text, place))
        .perRow(
            SPAN,
            r -> {
              long gap = interval ? r.whole(1) : r.compiled(1, text -> micros(text, place));
              return gap <= 0 ? null : List.of(r.whole(0), Math.addExact(r.whole(0), gap));
            });
  }

  private static Expression lastMoment(CallSite call, Expression span) {
    if (!span.type().equals(SPAN)) {
      throw call.refuse(span + " is not a window");
    }
    Kernel kernel =
        (values, size) ->
            Cursor.map(
                List.of(((StructVector) values.get(0)).field(1)),
                size,
                TIMESTAMP,
                true,
                r -> r.whole(0) - 1);
    return new Call(TIME, TIMESTAMP, List.of(span), kernel, Call.Mode.TOTAL, call.place());
  }

  private static long micros(Expression text, Place place) {
    if (text instanceof Literal literal && literal.value() instanceof String value) {
      return micros(value, place);
    }
    throw new DefinitionException(
        place, "window: " + text + " must be a constant, such as '5 minutes'.");
  }

  private static long micros(String text, Place place) {
    boolean negative = text.strip().startsWith("-");
    Duration duration = Sql.duration(negative ? text.strip().substring(1) : text, place);
    if (duration.toDays() > MOST_DAYS) {
      throw new DefinitionException(place, "A window may be at most " + MOST_DAYS + " days long.");
    }
    return (negative ? -1 : 1) * Times.micros(Instant.EPOCH.plus(duration));
  }
}
