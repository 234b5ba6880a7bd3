package dev.lakebeam.transforms.internal.refresh;

import dev.lakebeam.delta.internal.managed.ForeignChange;
import dev.lakebeam.delta.internal.managed.ManagedTable;
import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.internal.expr.ColumnRef;
import dev.lakebeam.sdk.internal.expr.Literal;
import dev.lakebeam.sdk.internal.query.AnalyzedQuery;
import dev.lakebeam.sdk.internal.query.ColumnTrace;
import dev.lakebeam.sdk.internal.query.exec.BoundQuery;
import dev.lakebeam.sdk.internal.query.maintain.Algebra;
import dev.lakebeam.sdk.internal.query.maintain.Effects;
import dev.lakebeam.sdk.internal.query.maintain.Input;
import dev.lakebeam.sdk.internal.query.maintain.State;
import dev.lakebeam.sdk.internal.query.maintain.StreamMaintainer;
import dev.lakebeam.sdk.internal.query.maintain.StreamStates;
import dev.lakebeam.sdk.internal.query.maintain.Streamed;
import dev.lakebeam.sdk.internal.query.plan.Plan;
import dev.lakebeam.sdk.internal.source.Changes;
import dev.lakebeam.sdk.internal.source.SliceList;
import dev.lakebeam.sdk.internal.work.LocalRounds;
import dev.lakebeam.sdk.internal.work.Work;
import dev.lakebeam.transforms.internal.target.Feed;
import dev.lakebeam.transforms.internal.target.view.FlowMemory;
import dev.lakebeam.transforms.internal.target.view.Reviser;
import dev.lakebeam.transforms.internal.target.view.Revision;
import java.io.IOException;
import java.io.Serializable;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** One refresh of a flow whose query keeps state over a stream. */
record StreamRefresh(OpenedTable opened, OpenedFlow flow) implements Serializable {
  /** Tries the query on no rows, which shows whether its stored state suits it. */
  void check() throws IOException {
    BoundQuery query = bind();
    Plan empty = withoutRows(query.plan());
    Streamed result =
        LocalRounds.run(
            maintainer(empty, Maintenance.memoryOf(opened, flow).outlines())
                .advance(empty, query.columns()));
    requireOwnTable(result);
  }

  private static Plan withoutRows(Plan plan) {
    if (plan instanceof Plan.Read read && read.source() instanceof Input input) {
      return new Plan.Read(
          new Input(input.name(), new SliceList(input.schema(), List.of()), input.changes()),
          read.output(),
          read.streams());
    }
    return plan.mapInputs(StreamRefresh::withoutRows);
  }

  Work<FlowResult> run() throws IOException {
    BoundQuery query = bind();
    Plan plan = query.plan();
    StreamMaintainer maintainer = maintainer(plan, Maintenance.memoryOf(opened, flow).states());
    List<ColumnRef> columns = query.columns();
    Algebra algebra = maintainer.algebra();
    Map<Integer, Set<ColumnTrace.Origin>> origins = originsIn(plan);
    return maintainer
        .advance(plan, columns)
        .then(
            result -> {
              requireOwnTable(result);
              Effects effects = result.effects();
              FlowMemory memory =
                  new FlowMemory(
                      effects.states().stream().map(state -> state.traced(origins)).toList(),
                      effects.watermarks(),
                      "",
                      0,
                      0,
                      false,
                      Map.of());
              if (result instanceof Streamed.Appended appended) {
                return algebra
                    .runner()
                    .result(appended.rows(), columns)
                    .map(
                        rows ->
                            new FlowResult(
                                new Feed(
                                    flow.definition(),
                                    Maintenance.withNotes(rows, effects.notes()),
                                    null),
                                null,
                                memory,
                                null));
              }
              Feed none = flow.outline(opened.plan(), opened.destination());
              return revise(
                      (Streamed.Running) result,
                      new Reviser(opened.destination(), columns, algebra))
                  .map(
                      revision ->
                          new FlowResult(
                              none,
                              revision.with(revision.rejected().plus(effects)),
                              memory,
                              null));
            });
  }

  /**
   * The rows that differ: from the change where that is sure to tell, else by comparing them all.
   */
  private Work<Revision> revise(Streamed.Running result, Reviser reviser) throws IOException {
    Work.Step<Plan, Revision> compare =
        now ->
            reviser
                .ofResult(now)
                .map(revision -> revision.with(revision.rejected().accumulating()));
    ManagedTable table = opened.state().table();
    boolean tampered = table != null && table.foreignChange() != ForeignChange.NONE;
    if (result.change() == null
        || tampered
        || !flow.isUnchanged(opened.state())
        || flow.fingerprint().isVolatile()
        || !reviser.fitsTable()) {
      return compare.apply(result.now());
    }
    return reviser
        .ofChange(result.change(), Literal.TRUE, Literal.FALSE)
        .recover(
            problem ->
                problem instanceof Reviser.Mismatch
                    ? compare.apply(result.now())
                    : new Work.Failed<>(problem));
  }

  private void requireOwnTable(Streamed result) {
    TablePlan plan = opened.plan();
    if (result instanceof Streamed.Running
        && (plan.flows().size() > 1
            || plan.definition().isMultiplexed()
            || !flow.definition().mode().appends())) {
      throw new DefinitionException(
          flow.definition().place(),
          "The flow %s aggregates a stream with no window that a WATERMARK closes, so it revises its rows. Give it a streaming table of its own, or group by a window of a watermarked time."
              .formatted(flow.name()));
    }
  }

  private BoundQuery bind() {
    return flow.bind(
        opened.plan(),
        opened.destination().environment(),
        Collections.nCopies(flow.queries().get(0).inputs().size(), new Changes.None()));
  }

  /** A new flow that takes over progress may be half of a split one, whose state it would lack. */
  private boolean continuesAnother() {
    StoredState state = opened.state();
    return state.sections().keySet().stream()
            .anyMatch(key -> key.startsWith(StoredState.sourcesOf(flow.name())))
        && state.committed().entrySet().stream()
            .anyMatch(
                section ->
                    section.getKey().matches(StoredState.queryStateKey(".+"))
                        && !FlowMemory.of(section.getValue()).states().isEmpty());
  }

  private StreamMaintainer maintainer(Plan plan, List<State> stored) {
    boolean resumed =
        !opened.plan().rebuild()
            && (opened.state().flow(flow.name()) != null || continuesAnother());
    StreamStates states =
        new StreamStates(
            Maintenance.folderOf(opened),
            resumed ? stored : null,
            Maintenance.memoryOf(opened, flow).watermarks(),
            !flow.isUnchanged(opened.state()),
            flow.definition().place());
    return new StreamMaintainer(
        Algebra.of(plan, opened.destination().scratch(), Long.MAX_VALUE),
        states,
        opened.destination().environment().now());
  }

  /** State is stored with these, so that an erasure finds its values there. */
  private Map<Integer, Set<ColumnTrace.Origin>> originsIn(Plan plan) {
    QueryPlan query = flow.queries().get(0).plan();
    List<String> names = query.outline().inputNames();
    return new ColumnTrace(new AnalyzedQuery(plan, List.of()))
        .origins(
            source ->
                source instanceof Input input ? query.key(names.indexOf(input.name())) : null);
  }
}
