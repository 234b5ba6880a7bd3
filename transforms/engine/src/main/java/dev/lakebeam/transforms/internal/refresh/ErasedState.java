package dev.lakebeam.transforms.internal.refresh;

import dev.lakebeam.delta.internal.managed.Section;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.expr.Expressions;
import dev.lakebeam.sdk.internal.query.maintain.State;
import dev.lakebeam.sdk.internal.source.RowSink;
import dev.lakebeam.sdk.internal.source.Scan;
import dev.lakebeam.sdk.internal.source.Slice;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.sdk.internal.work.Task;
import dev.lakebeam.sdk.internal.work.Work;
import dev.lakebeam.transforms.internal.target.view.FlowMemory;
import dev.lakebeam.transforms.internal.target.view.StateFolder;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** Takes erased values out of what a stream's query keeps between refreshes. */
public final class ErasedState {
  private ErasedState() {}

  /**
   * The columns of a stream's state that are computed from the values, where no other tells their
   * rows.
   */
  public static List<String> outOfReach(KeptTable table, Erasure order) {
    return FlowState.in(table.sections()).keySet().stream()
        .flatMap(
            flow ->
                FlowMemory.of(table.sections().get(StoredState.queryStateKey(flow)))
                    .states()
                    .stream())
        .filter(state -> reached(state, order, true).isEmpty())
        .flatMap(state -> reached(state, order, false).stream())
        .distinct()
        .toList();
  }

  /** Changes the sections, and writes the files that they then name. */
  public static void erase(
      Erasure order, Map<String, Section> sections, Location stateFolder, WorkRunner runner)
      throws IOException {
    StateFolder folder = new StateFolder(stateFolder);
    for (String flow : FlowState.in(sections).keySet()) {
      String key = StoredState.queryStateKey(flow);
      FlowMemory memory = FlowMemory.of(sections.get(key));
      if (!memory.states().isEmpty()) {
        List<Work<State>> states = new ArrayList<>();
        for (State state : memory.states()) {
          Set<String> copies = reached(state, order, true);
          states.add(
              copies.isEmpty() ? Work.done(state) : without(order.onlyIn(copies), state, folder));
        }
        FlowMemory left =
            new FlowMemory(
                runner.finish(Work.all(states), 1),
                memory.watermarks(),
                memory.plan(),
                memory.clock(),
                memory.generation(),
                memory.outrun(),
                memory.rules());
        sections.put(key, left.toSection(folder));
      }
    }
  }

  /** The state's columns that hold the values, or else those that are computed from them. */
  private static Set<String> reached(State state, Erasure order, boolean copies) {
    Set<String> columns = new TreeSet<>();
    state
        .origins()
        .forEach(
            (name, origins) -> {
              if (origins.stream()
                  .anyMatch(
                      origin ->
                          origin.isCopy() == copies
                              && order.originsIn(origin.input()).stream()
                                  .anyMatch(origin.column()::equalsIgnoreCase))) {
                columns.add(name);
              }
            });
    return columns;
  }

  /** Every part is written anew, as one may also hide such rows behind a deletion vector. */
  private static Work<State> without(Erasure order, State state, StateFolder folder)
      throws IOException {
    StructType columns = state.columns();
    Expression stays = Expressions.not(order.over(columns));
    List<Task<List<State.Part>>> tasks = new ArrayList<>();
    for (State.Part part : state.parts()) {
      tasks.add(
          shuffle ->
              folder.write(
                  columns,
                  sink -> {
                    Source rows = folder.read(columns, List.of(part));
                    for (Slice slice : rows.slices(Scan.all(rows))) {
                      slice.read(
                          RowSink.rowsOnly(
                              batch -> sink.accept(batch.filter(Expressions.test(stays, batch)))));
                    }
                  }));
    }
    return Work.parallel(tasks)
        .map(parts -> state.with(parts.stream().flatMap(List::stream).toList()));
  }
}
