package dev.lakebeam.sdk.internal.query.maintain;

import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.internal.expr.ColumnRef;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.expr.Literal;
import dev.lakebeam.sdk.internal.query.plan.Columns;
import dev.lakebeam.sdk.internal.query.plan.Plan;
import dev.lakebeam.sdk.internal.query.plan.StreamRefusals;
import dev.lakebeam.sdk.internal.work.Work;
import java.io.IOException;
import java.io.Serializable;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A join of two streams. Each side keeps its rows for the other's to meet, and an outer, semi or
 * anti side also keeps apart those that have had no match yet. Both go once the watermark rules out
 * a match.
 */
record StreamJoin(Plan.Join join, Algebra algebra, StreamStates states) implements Serializable {
  /**
   * One side, before any row is read.
   *
   * @param limit null if its rows can always be matched
   */
  private record Side(
      String name,
      Streamed.Appended input,
      List<ColumnRef> columns,
      @Nullable MatchLimit limit,
      boolean keepsRows,
      boolean keepsUnmatched)
      implements Serializable {}

  /** One side with its states and its new rows. */
  private record Opened(Side side, KeptRows rows, KeptRows unmatched, Staged arrived)
      implements Serializable {}

  /** What one side's new rows give, and its states after them. */
  private record Met(List<Plan> output, State rows, State unmatched) implements Serializable {}

  Work<Streamed> run(Streamed.Appended leftInput, Streamed.Appended rightInput, BitSet wanted)
      throws IOException {
    Plan.JoinKind kind = join.kind();
    if (join.mark() != null || kind == Plan.JoinKind.SCALAR) {
      throw StreamRefusals.overStream("A subquery in an expression", join.place());
    }
    Side left =
        side("left", leftInput, rightInput, wanted, kind.givesRight(), kind != Plan.JoinKind.INNER);
    Side right = side("right", rightInput, leftInput, wanted, true, kind == Plan.JoinKind.FULL);
    if (kind != Plan.JoinKind.SEMI
        && ((left.keepsUnmatched && left.limit == null)
            || (right.keepsUnmatched && right.limit == null))) {
      throw new DefinitionException(
          join.place(),
          "An outer or anti join of two streams must know when a row can no longer be matched. Give the streams a WATERMARK, and bound their times in ON, as in b.time BETWEEN a.time AND a.time + INTERVAL 1 HOUR.");
    }
    EventTimes both = leftInput.times().and(rightInput.times());
    Effects before = rightInput.effects();
    return open(left, right, before)
        .then(
            l ->
                open(right, left, before.plus(l.rows.state()).plus(l.unmatched.state()))
                    .then(
                        r -> {
                          long watermark = both.after(l.rows.state());
                          return meet(l, r, watermark)
                              .then(
                                  first ->
                                      meet(r, l, watermark)
                                          .map(
                                              second -> {
                                                Effects effects =
                                                    before
                                                        .noting(l.arrived.notes())
                                                        .noting(r.arrived.notes())
                                                        .plus(first.rows)
                                                        .plus(first.unmatched)
                                                        .plus(second.rows)
                                                        .plus(second.unmatched);
                                                Plan rows =
                                                    Algebra.union(
                                                        Columns.concat(first.output, second.output),
                                                        Columns.among(join.output(), wanted));
                                                return new Streamed.Appended(
                                                    rows,
                                                    both.with(
                                                        times(left, right)
                                                            .and(times(right, left))
                                                            .columns()),
                                                    effects);
                                              }));
                        }));
  }

  private Side side(
      String name,
      Streamed.Appended own,
      Streamed.Appended other,
      BitSet wanted,
      boolean keepsRows,
      boolean keepsUnmatched) {
    return new Side(
        name,
        own,
        Columns.among(own.rows().output(), join.needs(wanted)),
        MatchLimit.of(join.condition(), own.rows(), other.times()),
        keepsRows,
        keepsUnmatched);
  }

  private static EventTimes times(Side side, Side other) {
    return side.limit == null
        ? EventTimes.NONE
        : side.limit.delayed(side.input.times(), other.input.times());
  }

  private Work<Opened> open(Side side, Side other, Effects before) throws IOException {
    String purpose =
        side.name
            + " side of the "
            + join.kind()
            + " join on "
            + join.condition().rewrite(Fold::uncast)
            + StreamMaintainer.branchOf(side.name.equals("left") ? join.left() : join.right());
    return states
        .open(before, purpose, side.columns, algebra)
        .then(
            rows ->
                states
                    .open(
                        before.plus(rows.state()),
                        "unmatched rows of the " + purpose,
                        side.columns,
                        algebra)
                    .then(
                        unmatched -> {
                          // A row is late if the other side may have let go of its matches.
                          Plan arrivals =
                              other.limit == null
                                  ? side.input.rows()
                                  : side.input
                                      .times()
                                      .withoutLate(
                                          side.input.rows(),
                                          Columns.ids(side.columns),
                                          other.limit.other(),
                                          rows.state().watermark());
                          return algebra
                              .stage(List.of(arrivals), side.columns)
                              .map(arrived -> new Opened(side, rows, unmatched, arrived));
                        }));
  }

  private Work<Met> meet(Opened own, Opened other, long watermark) throws IOException {
    boolean isLeft = own.side.name.equals("left");
    Expression expired =
        own.side.limit == null
            ? Literal.FALSE
            : own.side.limit.expired(watermark, other.side.input.times());
    List<Plan> live =
        own.arrived.parts().stream()
            .map(rows -> Algebra.filter(rows, Algebra.unless(expired)))
            .toList();
    return candidates(other.rows, own)
        .then(
            earlier -> {
              List<Plan> partners = Columns.concat(earlier.parts(), other.arrived.parts());
              // The pairs of two new rows are the left side's to give.
              List<Plan> pairs =
                  join.kind().givesRight()
                      ? joined(
                          Plan.JoinKind.INNER,
                          own,
                          own.arrived.parts(),
                          other,
                          isLeft ? partners : earlier.parts())
                      : List.of();
              return (own.side.keepsRows && own.side.limit == null
                      ? own.rows.changeByKey(keys(isLeft), own.arrived, List.of())
                      : own.rows.change(
                          own.side.keepsRows ? live : List.of(), own.rows.where(expired)))
                  .then(
                      kept ->
                          unmatched(own, other, partners, expired)
                              .map(
                                  met ->
                                      new Met(
                                          Columns.concat(pairs, met.output),
                                          kept.rows().at(watermark).state(),
                                          met.unmatched)));
            });
  }

  /** The stored rows that the other side's new ones may match: all, if those are no fewer. */
  private Work<Staged> candidates(KeptRows stored, Opened other) throws IOException {
    return stored.state().rows() <= other.arrived.rows()
        ? stored.find(Literal.TRUE)
        : KeySet.across(join, other.side.name.equals("left"), other.arrived.parts(), algebra)
            .then(stored::find);
  }

  /** Follows the rows that have had no match, until they have one or expire. */
  private Work<Met> unmatched(Opened own, Opened other, List<Plan> partners, Expression expired)
      throws IOException {
    KeptRows state = own.unmatched;
    if (!own.side.keepsUnmatched) {
      return Work.done(new Met(List.of(), state.state(), state.state()));
    }
    List<Plan> news = other.arrived.parts();
    return candidates(state, other)
        .then(
            candidates ->
                algebra
                    .stage(
                        joined(Plan.JoinKind.ANTI, own, own.arrived.parts(), other, partners),
                        own.side.columns)
                    .then(
                        alone ->
                            state
                                .find(expired)
                                .then(
                                    old -> {
                                      List<Plan> matched =
                                          candidates.parts().stream()
                                              .map(
                                                  rows ->
                                                      over(Plan.JoinKind.SEMI, rows, other, news))
                                              .toList();
                                      List<Plan> output =
                                          join.kind() == Plan.JoinKind.SEMI
                                              ? Columns.concat(
                                                  matched,
                                                  joined(
                                                      Plan.JoinKind.SEMI,
                                                      own,
                                                      own.arrived.parts(),
                                                      other,
                                                      partners))
                                              : Columns.concat(
                                                      joined(
                                                          Plan.JoinKind.ANTI,
                                                          own,
                                                          old.parts(),
                                                          other,
                                                          news),
                                                      alone.parts().stream()
                                                          .map(
                                                              rows -> Algebra.filter(rows, expired))
                                                          .toList())
                                                  .stream()
                                                  .map(
                                                      rows ->
                                                          JoinChange.padded(
                                                              rows, other.side.columns))
                                                  .toList();
                                      return state
                                          .change(
                                              alone.parts().stream()
                                                  .map(
                                                      rows ->
                                                          Algebra.filter(
                                                              rows, Algebra.unless(expired)))
                                                  .toList(),
                                              Columns.concat(matched, old.parts()))
                                          .map(
                                              written ->
                                                  new Met(
                                                      output,
                                                      state.state(),
                                                      written.rows().state()));
                                    })));
  }

  /** The columns of a side that the condition equates as they are. */
  private List<ColumnRef> keys(boolean isLeft) {
    return join.equalities().stream()
        .map(equal -> isLeft ? equal.left() : equal.right())
        .filter(ColumnRef.class::isInstance)
        .map(ColumnRef.class::cast)
        .distinct()
        .toList();
  }

  private List<Plan> joined(
      Plan.JoinKind kind, Opened own, List<Plan> rows, Opened other, List<Plan> otherRows) {
    return rows.isEmpty() || (otherRows.isEmpty() && kind != Plan.JoinKind.ANTI)
        ? List.of()
        : List.of(over(kind, Algebra.union(rows, own.side.columns), other, otherRows));
  }

  private Plan over(Plan.JoinKind kind, Plan rows, Opened other, List<Plan> otherRows) {
    return new Plan.Join(
        kind, rows, Algebra.union(otherRows, other.side.columns), join.condition(), join.place());
  }
}
