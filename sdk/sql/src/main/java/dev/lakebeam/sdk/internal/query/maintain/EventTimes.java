package dev.lakebeam.sdk.internal.query.maintain;

import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.definition.ViewDefinition;
import dev.lakebeam.sdk.internal.expr.Call;
import dev.lakebeam.sdk.internal.expr.ColumnRef;
import dev.lakebeam.sdk.internal.expr.Comparison;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.expr.Expressions;
import dev.lakebeam.sdk.internal.expr.FieldAccess;
import dev.lakebeam.sdk.internal.expr.Literal;
import dev.lakebeam.sdk.internal.expr.function.TimeWindows;
import dev.lakebeam.sdk.internal.query.plan.Columns;
import dev.lakebeam.sdk.internal.query.plan.Plan;
import dev.lakebeam.sdk.internal.query.plan.RowCheck;
import dev.lakebeam.sdk.internal.sql.ast.Query;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.Serializable;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What the watermarks promise about the rows that a relation has yet to give.
 *
 * @param columns those whose future values lie after the watermark, less their lag
 * @param watermark the least of those of the streams beneath
 * @param record the columns of the streams' own records, which are what a late row shows
 */
record EventTimes(Map<ColumnRef, Time> columns, long watermark, List<ColumnRef> record)
    implements Serializable {
  /** Rows beneath which there is no WATERMARK. */
  static final EventTimes NONE = new EventTimes(Map.of(), Long.MAX_VALUE, List.of());

  /**
   * A timestamp, or a window, which counts by its end.
   *
   * @param lag in microseconds
   * @param reported for a row that is in several windows, true in just the one that closes last
   */
  record Time(long lag, Expression reported) implements Serializable {
    Time later(long more) {
      return new Time(Math.max(0, lag + more), reported);
    }
  }

  /** A time or a window's end. */
  static Expression moment(ColumnRef column) {
    return column.type() instanceof StructType ? Expressions.field(column, 1) : column;
  }

  /** True where a time is at or before a watermark that lies {@code behind} microseconds back. */
  static Expression passed(Expression time, long watermark, long behind) {
    return watermark == State.NO_WATERMARK
        ? Literal.FALSE
        : new Comparison(
            Comparison.Operator.LESS_OR_EQUAL, time, new Literal(time.type(), watermark - behind));
  }

  /** True for the rows whose value in the column a watermark has passed. */
  Expression passed(ColumnRef column, long mark) {
    return passed(moment(column), mark, time(column).lag);
  }

  Time time(ColumnRef column) {
    return Objects.requireNonNull(columns.get(column));
  }

  /** The first of the columns that is an event time. */
  @Nullable ColumnRef among(List<ColumnRef> candidates) {
    return candidates.stream().filter(columns::containsKey).findFirst().orElse(null);
  }

  /** Where an operator's watermark stands after this refresh. It never moves back. */
  long after(State state) {
    return watermark == Long.MAX_VALUE ? state.watermark() : Math.max(state.watermark(), watermark);
  }

  EventTimes with(Map<ColumnRef, Time> others) {
    return new EventTimes(others, watermark, record);
  }

  EventTimes plus(ColumnRef column, Time time) {
    Map<ColumnRef, Time> all = new HashMap<>(columns);
    all.put(column, time);
    return with(all);
  }

  /** After an operator that holds rows back by one column alone. */
  EventTimes only(@Nullable ColumnRef column) {
    return with(
        column == null ? Map.of() : Map.of(column, new Time(time(column).lag, Literal.TRUE)));
  }

  /** Those of the columns of both relations. */
  EventTimes and(EventTimes other) {
    Map<ColumnRef, Time> all = new HashMap<>(columns);
    all.putAll(other.columns);
    return new EventTimes(
        all, Math.min(watermark, other.watermark), Columns.concat(record, other.record));
  }

  /** The columns of a union that are event times in each of its branches. */
  static EventTimes of(Plan.Union union, List<EventTimes> branches) {
    Map<ColumnRef, Time> columns = new HashMap<>();
    for (int column = 0; column < union.output().size(); column++) {
      int at = column;
      List<Time> each =
          IntStream.range(0, branches.size())
              .mapToObj(i -> branches.get(i).columns.get(union.columns().get(i).get(at)))
              .filter(Objects::nonNull)
              .toList();
      if (each.size() == branches.size()) {
        columns.put(
            union.output().get(column),
            new Time(each.stream().mapToLong(Time::lag).max().orElseThrow(), Literal.TRUE));
      }
    }
    EventTimes all = branches.stream().reduce(EventTimes::and).orElseThrow();
    return new EventTimes(columns, all.watermark, union.output());
  }

  /** After an operator that treats each row by itself. */
  EventTimes through(Plan.Unary operator) {
    EventTimes times = this;
    if (operator instanceof Plan.Extend extend) {
      for (int i = 0; i < extend.columns().size(); i++) {
        Time time = times.of(extend.values().get(i));
        times = time == null ? times : times.plus(extend.columns().get(i), time);
      }
    } else if (operator instanceof Plan.Explode explode
        && columns.containsKey(explode.collection())) {
      Expression latest =
          new Comparison(
              Comparison.Operator.EQUAL, explode.position(), new Literal(Primitive.INT, 0L));
      Map<ColumnRef, Time> all = new HashMap<>(columns);
      all.put(
          explode.element(),
          new Time(Objects.requireNonNull(all.remove(explode.collection())).lag, latest));
      times = with(all);
    }
    return times;
  }

  private @Nullable Time of(Expression value) {
    Time inner = value.children().isEmpty() ? null : of(value.children().get(0));
    if (inner == null) {
      return value instanceof ColumnRef column ? columns.get(column) : null;
    } else if (value instanceof Call call) {
      return switch (call.name()) {
        // A window ends at least a microsecond after its times, and window_time is that much
        // before.
        case TimeWindows.WINDOW, TimeWindows.SLIDING, TimeWindows.SESSION -> inner.later(-1);
        case TimeWindows.TIME -> inner.later(1);
        case "CAST" -> isTime(call.type()) ? inner : null;
        default -> null;
      };
    }
    return value instanceof FieldAccess field && field.index() == 1 ? inner : null;
  }

  static boolean isTime(DataType type) {
    return type == Primitive.TIMESTAMP || type == Primitive.TIMESTAMP_NTZ;
  }

  /** The rows that are not late by a column. The others go to the quarantine. */
  Plan withoutLate(Plan rows, BitSet wanted, ColumnRef column, long mark) {
    if (mark == State.NO_WATERMARK) {
      return rows;
    } else if (rows instanceof Plan.Expand expand) {
      return expand.over(withoutLate(expand.input(), expand.needs(wanted), column, mark));
    }
    Expression late = passed(column, mark);
    Expression reported =
        Columns.cover(Columns.ids(rows.output()), time(column).reported)
            ? time(column).reported
            : Literal.TRUE;
    List<ColumnRef> times = columns.keySet().stream().filter(record::contains).toList();
    List<ColumnRef> kept =
        Columns.among(
            rows.output(), Columns.union(wanted, Columns.concat(times, List.of(late, reported))));
    int[] shown =
        IntStream.range(0, kept.size()).filter(i -> record.contains(kept.get(i))).toArray();
    RowCheck check =
        new LateRows(Columns.localize(late, kept), Columns.localize(reported, kept), shown);
    return new Plan.Checked(
        rows,
        new ViewDefinition(
            "the watermark",
            Query.select(List.of(), null, null),
            List.of(),
            List.of(),
            Place.NOWHERE),
        kept,
        List.of(),
        check,
        Literal.FALSE);
  }
}
