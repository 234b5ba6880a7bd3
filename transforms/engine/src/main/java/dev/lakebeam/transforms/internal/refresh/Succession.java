package dev.lakebeam.transforms.internal.refresh;

import dev.lakebeam.delta.internal.managed.Section;
import dev.lakebeam.sdk.Remedy;
import dev.lakebeam.sdk.internal.Problems;
import dev.lakebeam.sdk.internal.query.QueryOutline;
import dev.lakebeam.transforms.internal.target.view.FlowMemory;
import dev.lakebeam.transforms.internal.target.view.StateFolder;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A table's stored state as it would be had the table always been defined as it is now. It is
 * worked out again at each refresh, and stored by the first that commits.
 *
 * @param notices what the user should know of the edit
 */
record Succession(StoredState state, List<StoredStream> streams, List<String> notices) {
  /** Throws if the edit could double or drop rows. */
  static Succession of(TablePlan plan, StoredState state) throws IOException {
    Neighbours.checkOwner(plan, Provenance.in(state.sections()));
    if (state.snapshot() == null && Provenance.in(state.sections()) == null) {
      Neighbours.checkNotRenamed(plan);
    }
    requireSameZone(plan, Provenance.in(state.sections()));
    StreamSuccession streams = new StreamSuccession(plan, state);
    Map<String, Section> sections = new TreeMap<>(state.sections());
    StoredTables.checkNotLeaving(plan, sections);
    StoredStream.store(streams.streams(), sections);
    Map<String, FlowState> ran = FlowState.in(sections);
    Map<String, FlowState> gone = new TreeMap<>(ran);
    plan.flows().forEach(flow -> gone.remove(flow.definition().name()));
    for (TablePlan.Flow flow : plan.flows()) {
      String old = ran.containsKey(flow.definition().name()) ? null : formerName(flow, gone);
      if (old != null) {
        gone.remove(old);
        rename(old, flow.definition().name(), sections);
      }
    }
    for (TablePlan.Flow flow : plan.flows()) {
      String name = flow.definition().name();
      if (!sections.containsKey(FlowState.key(name))) {
        gone.keySet().forEach(old -> refuseSecondReading(plan, flow, old, state));
      } else if (!flow.definition().once() && state.sections().containsKey(FlowState.key(name))) {
        refuseSecondReading(plan, flow, name, state);
      }
    }
    for (String old : gone.keySet()) {
      String heir = streams.heirs().get(old);
      if (heir != null) {
        boolean once =
            plan.flows().stream()
                .anyMatch(
                    flow -> flow.definition().once() && flow.definition().name().equals(heir));
        rename(old, once ? null : heir, sections);
      }
    }
    followRenamedTables(state, sections);
    return new Succession(state.with(sections), streams.streams(), streams.notices());
  }

  /** A query's states and watermarks are known by the names of its streams. */
  private static void followRenamedTables(StoredState state, Map<String, Section> sections) {
    Map<String, String> names = new HashMap<>();
    Map<String, String> now = streamedTables(sections);
    streamedTables(state.sections())
        .forEach((id, old) -> names.put(old, now.getOrDefault(id, old)));
    names.entrySet().removeIf(name -> name.getKey().equals(name.getValue()));
    if (!names.isEmpty()) {
      StateFolder folder = new StateFolder(state.folder());
      for (String flow : FlowState.in(sections).keySet()) {
        sections.computeIfPresent(
            StoredState.queryStateKey(flow),
            (key, memory) -> FlowMemory.of(memory).renaming(names).toSection(folder));
      }
    }
  }

  /** By their ids, what queries call the tables that they stream. */
  private static Map<String, String> streamedTables(Map<String, Section> sections) {
    Map<String, String> names = new HashMap<>();
    for (TableInput input : TableInput.in(sections)) {
      if (input.isStream() && !input.flow().isEmpty() && !input.position().tableId().isEmpty()) {
        names.put(input.position().tableId(), QueryOutline.lastPart(input.name()));
      }
    }
    return names;
  }

  /** Rows that stay were computed in the old zone, and the new ones would not fit in with them. */
  private static void requireSameZone(TablePlan plan, @Nullable Provenance stored) {
    if (stored == null || plan.rebuild() || plan.isMaterializedView()) {
      return;
    }
    String before = StoredDefinition.of(stored.definition()).zone();
    if (!before.equals(plan.text().zone())) {
      throw Problems.needsRebuild(
          plan.definition().place(),
          "The table's rows were computed in the time zone %1$s, and new ones would be in %2$s. To go on as before, put SET TIME ZONE '%1$s' before its statement."
              .formatted(before, plan.text().zone()));
    }
  }

  /** The flow that has gone and is this one under another name, if any is. */
  private static @Nullable String formerName(TablePlan.Flow flow, Map<String, FlowState> gone) {
    for (Map.Entry<String, FlowState> old : gone.entrySet()) {
      if (old.getValue().query().equals(flow.digest())) {
        return old.getKey();
      }
    }
    return null;
  }

  /** A flow that read its input whole has no progress to hand on to one that takes its place. */
  private static void refuseSecondReading(
      TablePlan plan, TablePlan.Flow flow, String old, StoredState state) {
    String whole = StoredState.sourceKey(old, 0, "whole ");
    List<String> read =
        state.sections().keySet().stream()
            .filter(key -> key.startsWith(whole))
            .map(key -> extent(key.substring(whole.length())))
            .toList();
    QueryPlan query = flow.queries().get(0);
    boolean again =
        IntStream.range(0, query.inputs().size())
            .filter(i -> query.isStream(i) || !query.outline().streaming())
            .mapToObj(i -> extent(query.inputs().get(i).identity()))
            .anyMatch(
                next ->
                    read.stream()
                        .anyMatch(earlier -> earlier.startsWith(next) || next.startsWith(earlier)));
    boolean streamed =
        StoredStream.in(state.sections()).stream().anyMatch(stream -> stream.flow().equals(old));
    if (again
        && !streamed
        && plan.appends()
        && !plan.rebuild()
        && !plan.remedies().contains(Remedy.ACCEPT_NEW_SOURCE)) {
      throw Problems.refused(
          "the flow %s reads what %s did, so rows may come twice. If it is that flow, give it its name and query back; otherwise rebuild the table with a full refresh or, if its rows are new, accept the new source."
              .formatted(flow.definition().name(), old),
          Remedy.FULL_REFRESH,
          Remedy.ACCEPT_NEW_SOURCE);
    }
  }

  /**
   * The table or the folder in a source's identity, without options or a glob, and then a slash.
   */
  private static String extent(String identity) {
    return identity
        .replaceFirst("^(all files|files|stream|table) ", "")
        .replaceFirst("(?s)( \\{| version \\d| #\\d+$|/[^/]*[*?\\[{]).*", "")
        .replaceFirst("/?$", "/");
  }

  /** Moves what a flow has stored to another, as far as that has none of its own. */
  private static void rename(String old, @Nullable String heir, Map<String, Section> sections) {
    for (String key : List.copyOf(sections.keySet())) {
      int start = key.indexOf('/') + 1;
      if (key.equals(FlowState.key(old)) || key.startsWith(StoredState.sourcesOf(old))) {
        Section moved = sections.remove(key);
        if (heir != null) {
          sections.putIfAbsent(
              key.substring(0, start) + heir + key.substring(start + old.length()), moved);
        }
      }
    }
  }
}
