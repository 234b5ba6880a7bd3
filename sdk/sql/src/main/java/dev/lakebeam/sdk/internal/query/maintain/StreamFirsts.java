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

/** De-duplication: gives the first row that a stream has for each key, and remembers the key. */
record StreamFirsts(Algebra algebra, StreamStates states, String branch) implements Serializable {
  /**
   * What is de-duplicated.
   *
   * @param time the event time by which rows are late
   * @param expiry an event time among the keys. Only a late row can repeat a key whose time the
   *     watermark has passed. Any other key may come again in time, and so is never forgotten.
   */
  private record Firsts(
      KeptPartitions.Operator first,
      List<ColumnRef> keys,
      List<ColumnRef> read,
      List<ColumnRef> output,
      @Nullable ColumnRef time,
      @Nullable ColumnRef expiry)
      implements Serializable {}

  Work<Streamed> distinct(Plan.Group group, Streamed.Appended input) throws IOException {
    List<ColumnRef> keys = group.keys().stream().distinct().toList();
    ColumnRef time = input.times().among(keys);
    return run(
        "DISTINCT", new Firsts(rows -> group.over(rows), keys, keys, keys, time, time), input);
  }

  /** {@code row_number() = 1}. */
  Work<Streamed> firstRows(Plan.Windowed windowed, Streamed.Appended input, BitSet wanted)
      throws IOException {
    Plan.Ordering ordering = windowed.ordering();
    ColumnRef time =
        input.times().among(ordering.keys().subList(0, Math.min(1, ordering.keys().size())));
    if (windowed.topRanks() != 1) {
      throw StreamRefusals.overStream(
          "A window function, other than row_number() = 1,", windowed.place());
    } else if (time == null || ordering.orders().get(0).descending()) {
      throw new DefinitionException(
          windowed.place(),
          "Over a STREAM, row_number() = 1 keeps each key's first row, so it needs ORDER BY a time that has a WATERMARK, ascending. For each key's latest row, use AUTO CDC or a materialized view.");
    }
    List<ColumnRef> keys = windowed.partition().stream().distinct().toList();
    BitSet needs = windowed.needs(wanted);
    Firsts firsts =
        new Firsts(
            rows -> first(windowed, rows),
            keys,
            Columns.among(input.rows().output(), needs),
            Columns.among(windowed.output(), needs),
            time,
            input.times().among(keys));
    return run("first row by " + keys, firsts, input);
  }

  /** Every row that is left has the number 1, so a window with no functions is enough. */
  private static Plan first(Plan.Windowed windowed, Plan rows) {
    return new Plan.Extend(
        new Plan.Windowed(
            rows,
            windowed.partition(),
            windowed.ordering(),
            List.of(),
            List.of(),
            1,
            windowed.place()),
        windowed.columns(),
        windowed.columns().stream().<Expression>map(rank -> new Literal(rank.type(), 1L)).toList());
  }

  private Work<Streamed> run(String purpose, Firsts firsts, Streamed.Appended input)
      throws IOException {
    EventTimes times = input.times();
    ColumnRef time = firsts.time;
    return states
        .open(input.effects(), purpose + branch, firsts.keys, algebra)
        .then(
            state -> {
              long watermark = times.after(state.state());
              Plan rows =
                  time == null
                      ? input.rows()
                      : times.withoutLate(
                          input.rows(), Columns.ids(firsts.read), time, state.state().watermark());
              return algebra
                  .stage(List.of(firsts.first.over(rows)), firsts.output)
                  .then(
                      arrived ->
                          unseen(arrived, firsts, state)
                              .then(
                                  fresh ->
                                      remember(fresh, firsts, state, times)
                                          .map(
                                              written ->
                                                  new Streamed.Appended(
                                                      fresh.plan(),
                                                      times.only(time),
                                                      input
                                                          .effects()
                                                          .noting(arrived.notes())
                                                          .plus(
                                                              written
                                                                  .rows()
                                                                  .at(watermark)
                                                                  .state())))));
            });
  }

  private Work<Staged> unseen(Staged arrived, Firsts firsts, KeptRows state) throws IOException {
    if (state.state().parts().isEmpty()) {
      return Work.done(arrived);
    }
    return KeySet.ofDistinct(arrived.parts(), firsts.keys, algebra)
        .then(
            keys ->
                KeySet.ofDistinct(
                    keys.isEmpty() ? List.of() : List.of(keys.among(state.rows())),
                    firsts.keys,
                    algebra))
        .then(
            seen ->
                seen.isEmpty()
                    ? Work.done(arrived)
                    : algebra.stage(List.of(seen.outside(arrived.plan())), firsts.output));
  }

  private static Work<KeptRows.Written> remember(
      Staged fresh, Firsts firsts, KeptRows state, EventTimes times) throws IOException {
    if (firsts.expiry == null) {
      return state.changeByKey(firsts.keys, fresh, List.of());
    }
    Expression expired = times.passed(firsts.expiry, times.after(state.state()));
    return state.change(
        fresh.parts().stream().map(part -> Algebra.filter(part, Algebra.unless(expired))).toList(),
        state.where(expired));
  }
}
