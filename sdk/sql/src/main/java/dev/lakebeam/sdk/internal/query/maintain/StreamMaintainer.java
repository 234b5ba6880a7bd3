package dev.lakebeam.sdk.internal.query.maintain;

import dev.lakebeam.sdk.internal.batch.LongVector;
import dev.lakebeam.sdk.internal.expr.ColumnRef;
import dev.lakebeam.sdk.internal.expr.Literal;
import dev.lakebeam.sdk.internal.query.exec.PlanRunner;
import dev.lakebeam.sdk.internal.query.plan.Columns;
import dev.lakebeam.sdk.internal.query.plan.Plan;
import dev.lakebeam.sdk.internal.query.plan.StreamRefusals;
import dev.lakebeam.sdk.internal.work.Work;
import java.io.IOException;
import java.io.Serializable;
import java.time.Duration;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Takes one refresh's new rows through a streaming query that keeps state. The operators are those
 * of a view, except that the inputs cannot be read again: all that later rows need must be stored.
 *
 * @param now the clock, in microseconds
 */
public record StreamMaintainer(Algebra algebra, StreamStates states, long now)
    implements Serializable {
  /** An event time further ahead of the clock is taken for a mistake, and moves no watermark. */
  private static final long MOST_AHEAD = Duration.ofDays(1).toNanos() / 1000;

  private static final String OF = " of ";

  private static boolean isRowByRow(Plan plan) {
    return plan instanceof Plan.Unary
        && !(plan instanceof Plan.Group
            || plan instanceof Plan.Windowed
            || plan instanceof Plan.Sessions
            || plan instanceof Plan.Sort
            || plan instanceof Plan.Limit);
  }

  /** Names the streams that a plan reads. */
  static String branchOf(Plan plan) {
    return plan.operators()
        .filter(operator -> operator instanceof Plan.Read read && read.streams())
        .map(read -> ((Plan.Read) read).source() instanceof Input input ? input.name() : "")
        .distinct()
        .sorted()
        .collect(Collectors.joining(", ", OF, ""));
  }

  /** A label that may end in a {@link #branchOf branch}, with new names for some streams. */
  public static String renaming(String label, Map<String, String> streams) {
    int at = label.lastIndexOf(OF);
    return at < 0
        ? label
        : Arrays.stream(label.substring(at + OF.length()).split(", ", -1))
            .map(
                name -> {
                  // Primes tell the readings of one table apart.
                  String table = name.replaceFirst("'+$", "");
                  return streams.getOrDefault(table, table) + name.substring(table.length());
                })
            .sorted()
            .collect(Collectors.joining(", ", label.substring(0, at) + OF, ""));
  }

  /**
   * What is asked of an operator.
   *
   * @param branched whether other streams have operators of their own beside it
   */
  private record Wanted(BitSet columns, boolean branched) implements Serializable {}

  public Work<Streamed> advance(Plan plan, List<ColumnRef> columns) throws IOException {
    return pass(plan, new Wanted(Columns.ids(columns), false), Effects.NONE)
        .map(
            result -> {
              states.requireAllUsed(result.effects());
              return result;
            });
  }

  private Work<Streamed> pass(Plan plan, Wanted wanted, Effects effects) throws IOException {
    if (!plan.streams()) {
      return Work.done(new Streamed.Running(plan, null, effects));
    } else if (plan instanceof Plan.Read) {
      return Work.done(new Streamed.Appended(plan, EventTimes.NONE, effects));
    }

    Wanted below =
        new Wanted(
            plan.needs(wanted.columns),
            wanted.branched || plan.inputs().stream().filter(Plan::streams).count() > 1);
    return inputs(plan, below, effects, List.of())
        .then(inputs -> combine(plan, inputs, wanted, effects));
  }

  private Work<List<Streamed>> inputs(
      Plan plan, Wanted wanted, Effects effects, List<Streamed> done) throws IOException {
    return done.size() == plan.inputs().size()
        ? Work.done(done)
        : pass(plan.inputs().get(done.size()), wanted, effects)
            .then(
                next -> inputs(plan, wanted, next.effects(), Columns.concat(done, List.of(next))));
  }

  private Work<Streamed> combine(Plan plan, List<Streamed> inputs, Wanted wanted, Effects before)
      throws IOException {
    Streamed last = inputs.get(inputs.size() - 1);
    Effects effects =
        plan instanceof Plan.Again ? last.effects().withNotes(before.notes()) : last.effects();
    if (inputs.stream().allMatch(Streamed.Running.class::isInstance)) {
      Iterator<Streamed> each = inputs.iterator();
      Change change =
          isRowByRow(plan) && !(plan instanceof Plan.Checked)
              ? ((Streamed.Running) last).change()
              : null;
      return Work.done(
          new Streamed.Running(
              plan.mapInputs(input -> ((Streamed.Running) each.next()).now()),
              change == null ? null : change.map(((Plan.Unary) plan)::over),
              effects));
    } else if (plan instanceof Plan.Union union) {
      return Work.done(union(union, inputs, effects));
    } else if (plan instanceof Plan.Join join) {
      return join(join, inputs.get(0), last, wanted);
    }
    Streamed.Appended input = (Streamed.Appended) last;
    String branch = wanted.branched ? branchOf(plan) : "";
    if (plan instanceof Plan.Watermarked marked) {
      return watermarked(marked, input, wanted);
    } else if (plan instanceof Plan.Group group) {
      return group.measures().isEmpty() && !group.keys().isEmpty()
          ? new StreamFirsts(algebra, states, branch).distinct(group, input)
          : new StreamGroups(algebra, states, branch).aggregate(group, input, wanted.columns);
    } else if (plan instanceof Plan.Sessions sessions) {
      return new StreamGroups(algebra, states, branch).sessions(sessions, input, wanted.columns);
    } else if (plan instanceof Plan.Windowed windowed) {
      return new StreamFirsts(algebra, states, branch).firstRows(windowed, input, wanted.columns);
    } else if (!isRowByRow(plan)) {
      throw StreamRefusals.overStream(
          plan instanceof Plan.Sort ? "ORDER BY" : "LIMIT or OFFSET", states.place());
    }
    Plan.Unary operator = (Plan.Unary) plan;
    return Work.done(
        new Streamed.Appended(
            operator.over(input.rows()), input.times().through(operator), effects));
  }

  private Work<Streamed> join(Plan.Join join, Streamed left, Streamed right, Wanted wanted)
      throws IOException {
    if (left instanceof Streamed.Appended rows && right instanceof Streamed.Appended others) {
      return new StreamJoin(join, algebra, states).run(rows, others, wanted.columns);
    } else if (left instanceof Streamed.Appended rows
        && !join.right().streams()
        && join.kind() != Plan.JoinKind.FULL) {
      return Work.done(
          new Streamed.Appended(
              join.over(rows.rows(), join.right()), rows.times(), right.effects()));
    }
    throw StreamRefusals.overStream(
        join.left().streams() && join.right().streams()
            ? "A join with a running aggregate"
            : "This side of a " + join.kind() + " JOIN",
        join.place());
  }

  private Streamed union(Plan.Union union, List<Streamed> inputs, Effects effects) {
    if (!inputs.stream().allMatch(Streamed.Appended.class::isInstance)) {
      throw StreamRefusals.union(states.place());
    }
    List<Streamed.Appended> branches = inputs.stream().map(Streamed.Appended.class::cast).toList();
    Plan rows =
        new Plan.Union(
            branches.stream().map(Streamed.Appended::rows).toList(),
            union.columns(),
            union.output());
    return new Streamed.Appended(
        rows,
        EventTimes.of(union, branches.stream().map(Streamed.Appended::times).toList()),
        effects);
  }

  /** Stages a stream's rows, and learns from them how far its watermark has come. */
  private Work<Streamed> watermarked(
      Plan.Watermarked marked, Streamed.Appended input, Wanted wanted) throws IOException {
    List<ColumnRef> columns = Columns.among(input.rows().output(), marked.needs(wanted.columns));
    int time = columns.indexOf(marked.time());
    long limit = now + MOST_AHEAD;
    PlanRunner.Consumer<Long> noting =
        (rows, sink) -> {
          long[] greatest = {Long.MIN_VALUE};
          rows.into(
              batch -> {
                LongVector times = (LongVector) batch.column(time);
                for (int row = 0; row < batch.size(); row++) {
                  if (!times.isNull(row) && times.values()[row] <= limit) {
                    greatest[0] = Math.max(greatest[0], times.values()[row]);
                  }
                }
                sink.accept(batch);
              });
          return greatest[0];
        };
    String name = marked.time() + branchOf(marked);
    return algebra
        .runner()
        .run(input.rows(), columns, noting)
        .map(
            ran -> {
              long watermark = states.watermarks().getOrDefault(name, State.NO_WATERMARK);
              for (long greatest : ran.reports()) {
                watermark =
                    greatest == Long.MIN_VALUE
                        ? watermark
                        : Math.max(watermark, greatest - marked.delay());
              }
              EventTimes times =
                  new EventTimes(
                      Map.of(marked.time(), new EventTimes.Time(0, Literal.TRUE)),
                      watermark,
                      columns);
              return new Streamed.Appended(
                  Staged.of(columns, ran.rows(), 0, List.of()).plan(),
                  times,
                  input.effects().noting(ran.notes()).marking(name, watermark));
            });
  }
}
