package dev.lakebeam.transforms.internal.refresh;

import dev.lakebeam.delta.internal.managed.Section;
import dev.lakebeam.sdk.internal.definition.FlowDefinition;
import dev.lakebeam.sdk.internal.definition.RefreshPolicy;
import dev.lakebeam.sdk.internal.json.JsonObject;
import dev.lakebeam.sdk.internal.query.QueryOutline;
import dev.lakebeam.sdk.internal.query.plan.Columns;
import dev.lakebeam.sdk.internal.source.Counts;
import dev.lakebeam.sdk.internal.source.Scan;
import dev.lakebeam.sdk.internal.source.Slice;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.sdk.internal.work.Work;
import dev.lakebeam.transforms.internal.target.Feed;
import dev.lakebeam.transforms.internal.target.Written;
import dev.lakebeam.transforms.internal.target.view.FlowMemory;
import dev.lakebeam.transforms.internal.target.view.RevisionWriter;
import dev.lakebeam.transforms.internal.target.view.StateFolder;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;

/**
 * Sends each flow's query the way that suits it: as a view, as a stream with state, or as it is.
 */
final class Maintenance {
  /** Finding a change's rows, looking up their state, and writing both. */
  private static final int ROUNDS_TO_REVISE = 4;

  private Maintenance() {}

  /** How many rounds to allow besides those of the query and the target. */
  static int extraRounds(TablePlan plan) {
    boolean view = isView(plan) && plan.definition().refreshPolicy() != RefreshPolicy.FULL;
    return plan.queries()
        .map(QueryPlan::outline)
        .filter(query -> view || query.keepsState())
        .mapToInt(query -> query.rounds() + ROUNDS_TO_REVISE)
        .max()
        .orElse(0);
  }

  private static boolean isView(TablePlan plan) {
    FlowDefinition flow = plan.definition().flows().get(0);
    return plan.queries().noneMatch(query -> query.outline().streaming())
        && (plan.isMaterializedView()
            || (plan.flows().size() == 1 && flow.mode().predicate() != null && !flow.once()));
  }

  /** Throws for what is wrong with the way in which a flow would be maintained. Writes nothing. */
  static void check(OpenedTable opened, OpenedFlow flow) throws IOException {
    if (isView(opened.plan())) {
      ViewRefresh.of(opened, flow).obstacle();
    } else if (isStateful(opened, flow)) {
      new StreamRefresh(opened, flow).check();
    }
  }

  static Work<FlowResult> run(OpenedTable opened, OpenedFlow flow) throws IOException {
    TablePlan plan = opened.plan();
    if (!isView(plan) && !isStateful(opened, flow)) {
      return flow.run(plan, opened.destination())
          .map(feed -> new FlowResult(feed, null, null, null));
    }
    // A mistake in the table's own clauses should not wait for the query's shuffles.
    plan.target().check(opened.destination(), List.of(flow.outline(plan, opened.destination())));
    return isView(plan)
        ? ViewRefresh.of(opened, flow).run()
        : new StreamRefresh(opened, flow).run();
  }

  private static boolean isStateful(OpenedTable opened, OpenedFlow flow) {
    QueryOutline query = flow.queries().get(0).plan().outline();
    return query.keepsState() || (query.streaming() && !memoryOf(opened, flow).states().isEmpty());
  }

  static Work<Written> write(OpenedTable opened, List<Feed> feeds, List<FlowResult> results)
      throws IOException {
    FlowResult first = results.get(0);
    String flow = first.feed().flow().name();
    Work<Written> writing =
        first.revision() == null
            ? opened.plan().target().write(opened.destination(), feeds)
            : new RevisionWriter(opened.destination(), flow, first.revision()).write();
    Planning planning = first.planning();
    if (planning != null) {
      Map<String, Long> earlier =
          planning.isIncremental() && opened.plan().isMaterializedView()
              ? Objects.requireNonNull(first.memory()).rules()
              : Map.of();
      return writing.map(written -> planning.addTo(withTotals(written, flow, earlier), flow));
    }
    List<FlowMemory> memories =
        results.stream().map(FlowResult::memory).filter(Objects::nonNull).toList();
    return memories.isEmpty() ? writing : writing.map(written -> withSize(written, memories));
  }

  /** Tells the summary and the event log how much the table's streams now keep. */
  private static Written withSize(Written written, List<FlowMemory> memories) {
    long rows = memories.stream().mapToLong(FlowMemory::rows).sum();
    long bytes = memories.stream().mapToLong(FlowMemory::bytes).sum();
    String size = String.format(Locale.ROOT, "%,d rows, %,.1f MB", rows, bytes / 1e6);
    return written
        .withHow("state: " + size)
        .plusEvent(
            "stream_state",
            "The state holds " + size + ".",
            new JsonObject().put("num_rows", rows).put("num_bytes", bytes));
  }

  /** A view's rules count all of its rows, as they would if it were recomputed. */
  private static Written withTotals(Written written, String flow, Map<String, Long> earlier) {
    Map<String, Counts> counts = new HashMap<>(written.counts());
    counts.merge(flow, new Counts(earlier), Counts::plus);
    return new Written(
        written.change(),
        written.sections(),
        written.followers(),
        counts,
        written.failures(),
        written.how(),
        written.notices(),
        written.events());
  }

  /** The sections to commit for the flows whose rows were written. */
  static Map<String, Section> sections(
      OpenedTable opened, List<FlowResult> results, Written written) {
    Map<String, Section> sections = new HashMap<>();
    for (FlowResult result : results) {
      String flow = result.feed().flow().name();
      FlowMemory memory = result.memory();
      if (memory != null && !written.failures().containsKey(flow)) {
        Counts rules =
            RevisionWriter.ruleCounts(written.counts().getOrDefault(flow, Counts.NONE), 1);
        sections.put(
            StoredState.queryStateKey(flow),
            (opened.plan().isMaterializedView() ? memory.withRules(rules.totals()) : memory)
                .toSection(folderOf(opened)));
      }
    }
    return sections;
  }

  /** What the flow's query stored with the last commit; nothing on a rebuild. */
  static FlowMemory memoryOf(OpenedTable opened, OpenedFlow flow) {
    return FlowMemory.of(
        opened.plan().rebuild()
            ? null
            : opened.state().sections().get(StoredState.queryStateKey(flow.name())));
  }

  static StateFolder folderOf(OpenedTable opened) {
    return new StateFolder(opened.state().folder());
  }

  /** A query's rows, and after them the rejects and counts of earlier steps. */
  static Source withNotes(Source rows, List<Slice> notes) {
    return notes.isEmpty() ? rows : new Noted(rows, notes);
  }

  private record Noted(Source rows, List<Slice> notes) implements Source {
    @Override
    public StructType schema() {
      return rows.schema();
    }

    @Override
    public List<Slice> slices(Scan scan) throws IOException {
      return Columns.concat(rows.slices(scan), notes);
    }
  }
}
