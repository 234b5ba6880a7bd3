package dev.lakebeam.sdk.internal.query.maintain;

import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.internal.expr.ColumnRef;
import dev.lakebeam.sdk.internal.expr.function.PayloadCall;
import dev.lakebeam.sdk.internal.query.plan.Columns;
import dev.lakebeam.sdk.internal.query.plan.Plan;
import dev.lakebeam.sdk.internal.query.plan.PlanText;
import dev.lakebeam.sdk.internal.source.Changes;
import dev.lakebeam.sdk.internal.work.Work;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Iterator;
import java.util.List;

/**
 * Follows the changes of a query's inputs up its plan, an operator at a time. Groupings, windows
 * and limits store their results; everything else is computed from the inputs where it is needed. A
 * change stays a plan until an operator needs it netted, by when filters have made it smaller.
 *
 * @param stored the operators' states, in the order in which the last refresh left them
 * @param generation greater than at any earlier refresh
 */
public record ViewMaintainer(Algebra algebra, StateStore store, List<State> stored, long generation)
    implements Serializable {

  /** The plan, with how each operator follows a change. */
  public static String explain(Plan plan, List<ColumnRef> columns, Algebra algebra) {
    return PlanText.of(
        plan,
        columns,
        (operator, wanted) -> {
          KeptOperator kept = KeptOperator.of(operator, wanted, 0, algebra);
          if (kept != null) {
            return " <- " + kept.method();
          } else if (Threshold.of(operator, wanted) != null) {
            return " <- threshold: finds the rows that cross a changed aggregate";
          }
          return operator instanceof Plan.Join ? " <- looks up the rows that the change meets" : "";
        });
  }

  /** Computes every operator's state from its whole input. Nothing counts as changed. */
  public Work<Maintained> build(Plan plan, List<ColumnRef> columns) throws IOException {
    return pass(plan, new Wanted(Columns.ids(columns), true, false), 0);
  }

  /** Brings the states up to date, and gives the change of the result. */
  public Work<Maintained> advance(Plan plan, List<ColumnRef> columns) throws IOException {
    return pass(plan, new Wanted(Columns.ids(columns), false, false), 0)
        .then(result -> netted(result, columns.stream().distinct().toList()));
  }

  private Work<Maintained> netted(Maintained input, List<ColumnRef> columns) throws IOException {
    return algebra
        .net(input.change(), columns)
        .map(change -> new Maintained(input.now(), change, input.effects()));
  }

  /**
   * What is asked of an operator.
   *
   * @param again whether its rejects and counts come with another use of the same rows
   */
  private record Wanted(BitSet columns, boolean building, boolean again) implements Serializable {
    Wanted of(BitSet others) {
      return new Wanted(others, building, again);
    }
  }

  /**
   * An operator's inputs go side by side.
   *
   * @param first the number of the first state within the plan
   */
  private Work<Maintained> pass(Plan plan, Wanted wanted, int first) throws IOException {
    KeptOperator kept = KeptOperator.of(plan, wanted.columns, generation, algebra);
    if (kept != null) {
      return pass(kept.input(), wanted.of(kept.needs()), first)
          .then(input -> timed(plan, wanted, same -> keep(kept, input, same, first)));
    } else if (plan instanceof Plan.Read read) {
      return timed(plan, wanted, same -> read(read, same));
    }
    Threshold threshold = wanted.building ? null : Threshold.of(plan, wanted.columns);
    if (threshold != null) {
      return inputs(threshold.join(), wanted.of(threshold.needed()), first)
          .then(sides -> timed(plan, wanted, same -> cross(threshold, sides)));
    }
    Wanted below =
        new Wanted(
            plan.needs(wanted.columns),
            wanted.building,
            wanted.again || plan instanceof Plan.Again);
    return inputs(plan, below, first)
        .then(inputs -> timed(plan, wanted, same -> combine(plan, inputs, same)));
  }

  private Work<List<Maintained>> inputs(Plan plan, Wanted wanted, int first) throws IOException {
    List<Work<Maintained>> inputs = new ArrayList<>();
    int next = first;
    for (Plan input : plan.inputs()) {
      inputs.add(pass(input, wanted, next));
      next += inputs.size() < plan.inputs().size() ? statesIn(input, wanted.columns) : 0;
    }
    return Work.all(inputs);
  }

  private Work<List<Maintained>> netted(Plan.Join join, List<Maintained> sides, BitSet needed)
      throws IOException {
    return Work.both(
        netted(sides.get(0), Columns.among(join.left().output(), needed)),
        netted(sides.get(1), Columns.among(join.right().output(), needed)),
        List::of);
  }

  private Work<Maintained> cross(Threshold threshold, List<Maintained> sides) throws IOException {
    Plan now = threshold.over(threshold.join().over(sides.get(0).now(), sides.get(1).now()));
    Effects effects = sides.get(0).effects().plus(sides.get(1).effects());
    return netted(threshold.join(), sides, threshold.needed())
        .then(net -> threshold.change(net.get(0), net.get(1), algebra))
        .map(change -> new Maintained(now, change, effects));
  }

  private int statesIn(Plan plan, BitSet wanted) {
    KeptOperator kept = KeptOperator.of(plan, wanted, generation, algebra);
    return kept != null
        ? 1 + statesIn(kept.input(), kept.needs())
        : plan.inputs().stream().mapToInt(input -> statesIn(input, plan.needs(wanted))).sum();
  }

  private static Work<Maintained> timed(
      Plan plan, Wanted wanted, Work.Step<Wanted, Maintained> step) throws IOException {
    long start = System.currentTimeMillis();
    Work<Maintained> work = step.apply(wanted);
    String line = PlanText.line(plan, wanted.columns);
    return work instanceof Work.Round
        ? work.map(
            done -> new Maintained(done.now(), done.change(), done.effects().timing(line, start)))
        : work;
  }

  private Work<Maintained> read(Plan.Read read, Wanted wanted) throws IOException {
    if (wanted.building
        || !(read.source() instanceof Input input
            && input.changes() instanceof Changes.Known known)) {
      return Work.done(new Maintained(read, Change.NONE, Effects.NONE));
    }
    List<ColumnRef> columns = Columns.among(read.output(), wanted.columns);
    Change change =
        new Change(
            List.of(new Plan.Read(known.added(), read.output(), false)),
            known.removedShare() == 0
                ? List.of()
                : List.of(new Plan.Read(known.removed(), read.output(), false)));
    Maintained given = new Maintained(read, change, Effects.NONE);
    if (known.overlapping()) {
      return netted(given, columns);
    }
    return known.added().hasNotes() && !wanted.again ? noted(given, columns) : Work.done(given);
  }

  private Work<Maintained> combine(Plan plan, List<Maintained> inputs, Wanted wanted)
      throws IOException {
    Iterator<Maintained> each = inputs.iterator();
    Plan now = plan.mapInputs(input -> each.next().now());
    Maintained first = inputs.get(0);
    Effects effects = inputs.stream().map(Maintained::effects).reduce(Effects.NONE, Effects::plus);
    if (plan instanceof Plan.Filter filter
        && filter.condition() instanceof MovingCondition moving) {
      return moved(moving, first, wanted)
          .map(
              change -> new Maintained(Algebra.filter(first.now(), moving.now()), change, effects));
    } else if (inputs.stream().allMatch(input -> input.change().isEmpty())) {
      return Work.done(new Maintained(now, Change.NONE, effects));
    } else if (plan instanceof Plan.Join join) {
      return netted(join, inputs, join.needs(wanted.columns))
          .then(sides -> JoinChange.of(join, sides.get(0), sides.get(1), wanted.columns, algebra))
          .map(change -> new Maintained(now, change, effects));
    } else if (plan instanceof Plan.Union union) {
      Change change = Change.NONE;
      for (int i = 0; i < inputs.size(); i++) {
        List<List<ColumnRef>> own = List.of(union.columns().get(i));
        change =
            change.plus(
                inputs
                    .get(i)
                    .change()
                    .map(rows -> new Plan.Union(List.of(rows), own, union.output())));
      }
      return Work.done(new Maintained(now, change, effects));
    }
    Plan.Unary operator = (Plan.Unary) plan;
    boolean rejects =
        plan instanceof Plan.Checked || plan.expressions().stream().anyMatch(PayloadCall::isIn);
    if (!rejects || wanted.again) {
      Change change =
          plan instanceof Plan.Sort ? first.change() : first.change().map(operator::over);
      return Work.done(new Maintained(now, change, effects));
    }
    return netted(first, Columns.among(operator.input().output(), plan.needs(wanted.columns)))
        .then(
            input ->
                noted(
                    new Maintained(now, input.change().map(operator::over), effects),
                    Columns.among(plan.output(), wanted.columns)));
  }

  /** Stages a change that has just met some rules, to learn what they rejected on either side. */
  private Work<Maintained> noted(Maintained checked, List<ColumnRef> columns) throws IOException {
    return Work.both(
        algebra.stage(checked.change().added(), columns),
        algebra.stage(checked.change().removed(), columns),
        (added, removed) ->
            new Maintained(
                checked.now(),
                new Change(added.parts(), removed.parts()),
                checked.effects().noting(added.notes()).retracting(removed.notes())));
  }

  /** The input's change under the old condition, and then the move of the condition. */
  private Work<Change> moved(MovingCondition moving, Maintained input, Wanted wanted)
      throws IOException {
    Change crossing =
        new Change(
            List.of(Algebra.filter(input.now(), moving.entering())),
            List.of(Algebra.filter(input.now(), moving.leaving())));
    return algebra.net(
        input.change().map(rows -> Algebra.filter(rows, moving.before())).plus(crossing),
        Columns.among(input.now().output(), wanted.columns));
  }

  private Work<Maintained> keep(KeptOperator operator, Maintained input, Wanted wanted, int first)
      throws IOException {
    Effects effects = input.effects();
    KeptRows empty = KeptRows.empty(operator.method(), operator.stored(), store, algebra);
    if (wanted.building) {
      Plan rows = operator.build(wanted.again ? new Plan.Again(input.now()) : input.now());
      return empty
          .change(List.of(rows), List.of())
          .map(
              written ->
                  new Maintained(
                      operator.result(written.rows()), Change.NONE, effects.plus(written)));
    }
    int number = first + effects.states().size();
    if (number >= stored.size() || !stored.get(number).columns().equals(empty.state().columns())) {
      throw new DataException("its state is that of another plan");
    }
    KeptRows state = new KeptRows(stored.get(number), operator.stored(), store, algebra);
    List<ColumnRef> read = Columns.among(operator.input().output(), operator.needs());
    Change given = input.change();
    return (operator.needsNetting(!given.removed().isEmpty())
            ? algebra.net(given, read)
            : Work.done(given))
        .then(
            change ->
                change.isEmpty()
                    ? Work.done(new KeptOperator.Step(state, Change.NONE))
                    : operator.advance(state, input.now(), change))
        .map(
            step ->
                new Maintained(
                    operator.result(step.rows()),
                    step.change(),
                    effects.plus(step.rows().state())));
  }
}
