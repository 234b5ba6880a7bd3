package dev.lakebeam.transforms.internal.refresh;

import dev.lakebeam.delta.internal.managed.Section;
import dev.lakebeam.sdk.LakebeamException;
import dev.lakebeam.sdk.internal.definition.DefinitionText;
import dev.lakebeam.sdk.internal.definition.Rule;
import dev.lakebeam.sdk.internal.definition.RuleSource;
import dev.lakebeam.sdk.internal.definition.TableDefinition;
import dev.lakebeam.sdk.internal.expr.bind.Environment;
import dev.lakebeam.sdk.internal.json.JsonObject;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.storage.Scratch;
import dev.lakebeam.sdk.internal.text.Times;
import dev.lakebeam.transforms.internal.source.SourceContext;
import dev.lakebeam.transforms.internal.target.Destination;
import dev.lakebeam.transforms.internal.target.Stages;
import java.io.IOException;
import java.io.Serializable;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The plan of one refresh: the state that it starts from, its clock, and what each flow reads.
 *
 * @param ownSections those that go with any rows that it commits
 * @param streams with the progress to go on from; none outside a pipeline
 * @param flows all but the ONCE flows that have run, and those that could not be opened
 * @param failures why flows could not be opened, by name
 * @param notices what the user should know of an edit to the definition
 */
record OpenedTable(
    TablePlan plan,
    StoredState state,
    Map<String, Section> ownSections,
    List<StoredStream> streams,
    Destination destination,
    List<OpenedFlow> flows,
    Map<String, LakebeamException> failures,
    List<Erasure> erasures,
    List<String> notices)
    implements Serializable {
  /** Opens a pipeline's table. Throws if its definition cannot go on from what is stored. */
  static OpenedTable declared(TablePlan plan, StoredState stored, Scratch scratch)
      throws IOException {
    return open(plan, Succession.of(plan, stored), scratch);
  }

  static OpenedTable open(TablePlan plan, Succession from, Scratch scratch) throws IOException {
    Section provenance = Provenance.after(plan, Provenance.in(from.state().sections())).toSection();
    return open(plan, from, Map.of(Provenance.SECTION, provenance), scratch);
  }

  /** Opens a table outside any pipeline, and leaves alone what a pipeline has stored there. */
  static OpenedTable open(
      TablePlan plan, StoredState state, Map<String, Section> ownSections, Scratch scratch)
      throws IOException {
    return open(plan, new Succession(state, List.of(), List.of()), ownSections, scratch);
  }

  private static OpenedTable open(
      TablePlan plan, Succession from, Map<String, Section> ownSections, Scratch scratch)
      throws IOException {
    StoredState state = from.state();
    Environment environment =
        Environment.of(Times.micros(Instant.now()), plan.functions())
            .under(plan.definition().sqlSettings());
    TableDefinition table = plan.definition();
    Map<RuleSource, List<Rule>> listed = new HashMap<>();
    for (Map.Entry<RuleSource, QueryPlan> source : plan.ruleQueries().entrySet()) {
      listed.put(
          source.getKey(),
          RuleLists.read(source.getKey(), source.getValue(), environment, scratch));
    }
    Destination destination =
        new Destination(
            table,
            inOrder(table.rules(), table.ruleSources(), listed),
            plan.lake(),
            state.table(),
            plan.rebuild() ? Map.of() : state.targetSections(),
            state.folder(),
            plan.remedies(),
            environment,
            scratch);
    List<Erasure> erasures = Erasure.in(state.sections(), state.folder());
    List<OpenedFlow> flows = new ArrayList<>();
    Map<String, LakebeamException> failures = new LinkedHashMap<>();
    for (TablePlan.Flow flow : plan.flows()) {
      String name = flow.definition().name();
      if (plan.rebuild() || !flow.definition().once() || state.flow(name) == null) {
        try {
          flows.add(open(flow, plan, state, destination, listed, erasures));
        } catch (LakebeamException problem) {
          failures.put(name, problem);
        }
      }
    }
    return new OpenedTable(
        plan,
        state,
        ownSections,
        from.streams(),
        destination,
        flows,
        failures,
        erasures,
        from.notices());
  }

  /** The same flows over the state that a commit of the refresh's own has left. */
  OpenedTable with(StoredState other, Destination changed) {
    return new OpenedTable(
        plan, other, ownSections, streams, changed, flows, failures, erasures, notices);
  }

  /** A flow's result as the table is to take it. */
  Source sifted(String flow, Source rows) {
    return WithoutErased.of(
        Stages.marking(rows, flow, Stages.QUERY),
        erasures,
        plan.definition().flows().get(0).mode().payload());
  }

  OpenedTable plusNotice(String notice) {
    List<String> all = new ArrayList<>(notices);
    all.add(notice);
    return new OpenedTable(
        plan, state, ownSections, streams, destination, flows, failures, erasures, all);
  }

  long startMillis() {
    return destination.environment().now() / 1000;
  }

  /** Whether a pipeline declares the table, as opposed to a transform writing to it. */
  boolean isDeclared() {
    return ownSections.containsKey(Provenance.SECTION);
  }

  /** Null unless a pipeline has refreshed the table before. */
  @Nullable Provenance provenance() {
    return Provenance.in(state.sections());
  }

  /**
   * Whether the table is to be recorded as another's even if no flow has anything to do. One of
   * format 1 gets its owner with its next rows.
   */
  boolean changesOwner() {
    Provenance stored = provenance();
    return isDeclared()
        && stored != null
        && stored.kind() == plan.definition().kind()
        && !stored.definition().members().isEmpty()
        && !Provenance.after(plan, stored).owner().equals(stored.owner());
  }

  /** The parts of the definition that differ from those of the last refresh. */
  List<JsonObject> definitionChanges() {
    Provenance stored = provenance();
    return stored == null || !isDeclared()
        ? List.of()
        : plan.text().changesSince(StoredDefinition.of(stored.definition()));
  }

  /** The flows that have something to do, and can. */
  List<OpenedFlow> due() {
    return flows.stream()
        .filter(
            flow ->
                flow.missing() == null
                    && (plan.rebuild()
                        || plan.target() instanceof RouteRebuild
                        || flow.isDue(state)))
        .toList();
  }

  /** What a flow waits for, or null if none does. */
  @Nullable String awaited() {
    return flows.stream()
        .map(OpenedFlow::missing)
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(null);
  }

  private static OpenedFlow open(
      TablePlan.Flow flow,
      TablePlan plan,
      StoredState state,
      Destination destination,
      Map<RuleSource, List<Rule>> listed,
      List<Erasure> erasures)
      throws IOException {
    String name = flow.definition().name();
    List<OpenedQuery> queries = new ArrayList<>();

    for (QueryPlan query : flow.queries()) {
      int number = queries.size();
      queries.add(
          query.open(
              input ->
                  context(
                      StoredState.sourceKey(name, number, input),
                      state,
                      destination,
                      new AppendedRows(plan, query, destination))));
    }
    FlowState ran = state.flow(name);
    if (!erasures.isEmpty() && ran != null) {
      queries.set(0, queries.get(0).without(erasures, ran.lineage()));
    }
    Map<String, List<Rule>> viewRules = new TreeMap<>();
    flow.views()
        .forEach(
            (key, view) -> viewRules.put(key, inOrder(view.rules(), view.ruleSources(), listed)));
    List<String> texts = flow.texts();
    texts.add(DefinitionText.of(plan.definition()));
    destination.rules().forEach(rule -> texts.add(DefinitionText.of(rule)));
    viewRules.forEach(
        (view, rules) -> rules.forEach(rule -> texts.add(view + " " + DefinitionText.of(rule))));
    TableDefinition alone =
        plan.definition().toBuilder().flows(List.of(flow.definition())).schedule(null).build();
    return new OpenedFlow(
        flow.definition(),
        queries,
        viewRules,
        Fingerprint.of(texts, plan.functions()),
        flow.digest(),
        ran != null
            && ran.query().isEmpty()
            && ran.definition()
                .equals(
                    FirstDigest.of(
                        List.of(alone, destination.rules(), flow.views(), viewRules),
                        plan.functions())));
  }

  SourceContext contextOf(String flow, int query, String input) {
    return context(
        StoredState.sourceKey(flow, query, input), state, destination, SourceContext.Witness.NONE);
  }

  private static SourceContext context(
      String key, StoredState state, Destination destination, SourceContext.Witness witness) {
    return new SourceContext(
        state.sections().get(key),
        state.folder(),
        destination.rebuild(),
        destination.environment().now(),
        StoredStream.alsoRead(state.sections(), key),
        destination.scratch(),
        witness);
  }

  private static List<Rule> inOrder(
      List<Rule> own, List<RuleSource> sources, Map<RuleSource, List<Rule>> listed) {
    List<Rule> all = new ArrayList<>(own);
    for (RuleSource source : sources) {
      all.addAll(
          all.size() - own.size() + source.position(), Objects.requireNonNull(listed.get(source)));
    }
    return all;
  }
}
