package dev.lakebeam.sdk.internal.query.maintain;

import dev.lakebeam.sdk.internal.expr.ColumnRef;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.query.plan.Columns;
import dev.lakebeam.sdk.internal.query.plan.Plan;
import dev.lakebeam.sdk.internal.work.Work;
import java.io.IOException;
import java.io.Serializable;
import java.util.BitSet;
import java.util.List;

/**
 * Aggregates and sessions over a stream. A group that has an event time among its keys is given
 * once, when the watermark passes it. Any other keeps running.
 *
 * @param branch tells the operator's state from that of its twin in another branch of the query
 */
record StreamGroups(Algebra algebra, StreamStates states, String branch) implements Serializable {
  Work<Streamed> aggregate(Plan.Group group, Streamed.Appended input, BitSet wanted)
      throws IOException {
    Fold fold = Fold.ofAppends(group, wanted, algebra);
    ColumnRef time = input.times().among(fold.keys());
    String purpose =
        (time == null ? "running aggregate" : "aggregate") + " by " + fold.keys() + branch;
    return states
        .open(input.effects(), purpose, fold.stored(), algebra)
        .map(state -> state.standingFor(fold.storedFor()))
        .then(
            state -> {
              Plan rows =
                  time == null
                      ? input.rows()
                      : input
                          .times()
                          .withoutLate(input.rows(), fold.needs(), time, state.state().watermark());
              // A grouping with no keys gives a row even for none.
              return algebra
                  .stage(
                      List.of(fold.keys().isEmpty() ? rows : fold.ofAdded(rows)),
                      fold.keys().isEmpty()
                          ? Columns.among(rows.output(), fold.needs())
                          : fold.stored())
                  .then(
                      arrived -> {
                        List<Plan> partials =
                            fold.keys().isEmpty()
                                ? arrived.parts().stream().map(fold::ofAdded).toList()
                                : arrived.parts();
                        Effects effects = input.effects().noting(arrived.notes());
                        return KeySet.of(arrived.parts(), fold.keys(), algebra)
                            .then(
                                touched ->
                                    state
                                        .find(touched)
                                        .then(
                                            old ->
                                                algebra
                                                    .stage(
                                                        old.isEmpty()
                                                            ? partials
                                                            : List.of(
                                                                fold.merge(
                                                                    Columns.concat(
                                                                        old.parts(), partials))),
                                                        fold.stored())
                                                    .then(
                                                        groups ->
                                                            time == null
                                                                ? running(
                                                                    fold, state, old, groups,
                                                                    effects)
                                                                : closing(
                                                                    fold,
                                                                    new Closing(
                                                                        state,
                                                                        time,
                                                                        input.times(),
                                                                        effects),
                                                                    touched,
                                                                    old,
                                                                    groups))));
                      });
            });
  }

  private static Work<Streamed> running(
      Fold fold, KeptRows state, Staged old, Staged groups, Effects effects) throws IOException {
    Change change =
        fold.keys().isEmpty()
            ? null
            : new Change(groups.parts(), old.parts()).map(rows -> fold.finish(List.of(rows)));
    return state
        .changeByKey(fold.keys(), groups, old.parts())
        .map(
            written ->
                new Streamed.Running(
                    fold.finish(List.of(written.rows().rows())), change, effects.plus(written)));
  }

  /** A state whose rows go when the watermark passes a column. */
  private record Closing(KeptRows state, ColumnRef time, EventTimes times, Effects effects)
      implements Serializable {
    long watermark() {
      return times.after(state.state());
    }

    Expression closed() {
      return times.passed(time, watermark());
    }

    Streamed gives(Plan rows, KeptRows.Written written) {
      return new Streamed.Appended(
          rows, times.only(time), effects.plus(written.rows().at(watermark()).state()));
    }
  }

  private static Work<Streamed> closing(
      Fold fold, Closing closing, KeySet touched, Staged old, Staged groups) throws IOException {
    Expression closed = closing.closed();
    return closing
        .state
        .find(closed)
        .then(
            passed -> {
              List<Plan> open =
                  groups.parts().stream()
                      .map(rows -> Algebra.filter(rows, Algebra.unless(closed)))
                      .toList();
              List<Plan> ended =
                  Columns.concat(
                      passed.parts().stream().map(touched::outside).toList(),
                      groups.parts().stream().map(rows -> Algebra.filter(rows, closed)).toList());
              return closing
                  .state
                  .change(open, Columns.concat(old.parts(), passed.parts()))
                  .map(written -> closing.gives(fold.finish(ended), written));
            });
  }

  /** Keeps the rows of open sessions, and gives those of a session when it closes. */
  Work<Streamed> sessions(Plan.Sessions sessions, Streamed.Appended input, BitSet wanted)
      throws IOException {
    BitSet needs = sessions.needs(wanted);
    List<ColumnRef> columns = Columns.among(input.rows().output(), needs);
    EventTimes times = input.times();
    ColumnRef span = times.among(List.of(sessions.span()));
    String purpose =
        (span == null ? "running " : "") + sessions.span() + " by " + sessions.keys() + branch;
    return states
        .open(input.effects(), purpose, columns, algebra)
        .then(
            state ->
                algebra
                    .stage(
                        List.of(
                            span == null
                                ? input.rows()
                                : times.withoutLate(
                                    input.rows(), needs, span, state.state().watermark())),
                        columns)
                    .then(
                        arrived -> {
                          Effects effects = input.effects().noting(arrived.notes());
                          if (span == null) {
                            return state
                                .change(arrived.parts(), List.of())
                                .map(
                                    written ->
                                        new Streamed.Running(
                                            sessions.over(written.rows().rows()),
                                            null,
                                            effects.plus(written)));
                          }
                          Closing closing =
                              new Closing(
                                  state,
                                  sessions.session(),
                                  times.plus(sessions.session(), times.time(span)),
                                  effects);
                          List<Plan> all =
                              state.state().parts().isEmpty()
                                  ? arrived.parts()
                                  : Columns.concat(List.of(state.rows()), arrived.parts());
                          return algebra
                              .stage(
                                  all.isEmpty()
                                      ? all
                                      : List.of(sessions.over(Algebra.union(all, columns))),
                                  Columns.concat(columns, List.of(sessions.session())))
                              .then(
                                  rows ->
                                      state
                                          .emptied()
                                          .change(
                                              rows.parts().stream()
                                                  .map(
                                                      part ->
                                                          Algebra.filter(
                                                              part,
                                                              Algebra.unless(closing.closed())))
                                                  .toList(),
                                              List.of())
                                          .map(
                                              written ->
                                                  closing.gives(
                                                      Algebra.filter(rows.plan(), closing.closed()),
                                                      written)));
                        }));
  }
}
