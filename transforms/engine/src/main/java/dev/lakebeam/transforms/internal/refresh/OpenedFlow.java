package dev.lakebeam.transforms.internal.refresh;

import dev.lakebeam.delta.internal.managed.ForeignChange;
import dev.lakebeam.delta.internal.managed.Section;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.definition.FlowDefinition;
import dev.lakebeam.sdk.internal.definition.Rule;
import dev.lakebeam.sdk.internal.expect.Expectations;
import dev.lakebeam.sdk.internal.expr.bind.Environment;
import dev.lakebeam.sdk.internal.json.InferredSource;
import dev.lakebeam.sdk.internal.query.ViewRules;
import dev.lakebeam.sdk.internal.query.exec.BoundQuery;
import dev.lakebeam.sdk.internal.query.maintain.State;
import dev.lakebeam.sdk.internal.query.plan.RowCheck;
import dev.lakebeam.sdk.internal.source.Changes;
import dev.lakebeam.sdk.internal.source.SliceList;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.sql.ast.Expr;
import dev.lakebeam.sdk.internal.work.Work;
import dev.lakebeam.transforms.internal.source.OpenedSource;
import dev.lakebeam.transforms.internal.target.Destination;
import dev.lakebeam.transforms.internal.target.Feed;
import dev.lakebeam.transforms.internal.target.Stages;
import dev.lakebeam.transforms.internal.target.Target;
import dev.lakebeam.transforms.internal.target.view.FlowMemory;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A flow whose inputs, rules and clock are fixed for one refresh.
 *
 * @param query the digest of its own clauses
 * @param ranInFirstFormat whether format 1 stored this very definition
 */
record OpenedFlow(
    FlowDefinition definition,
    List<OpenedQuery> queries,
    Map<String, List<Rule>> viewRules,
    Fingerprint fingerprint,
    String query,
    boolean ranInFirstFormat)
    implements Serializable {

  String name() {
    return definition.name();
  }

  /** An input whose columns are not known yet, or null if there is none. */
  @Nullable String missing() {
    return queries.stream()
        .map(OpenedQuery::missing)
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(null);
  }

  /** Whether running it could change the table. */
  boolean isDue(StoredState state) {
    boolean streaming = queries.get(0).plan().outline().streaming();
    boolean tampered = state.table() != null && state.table().foreignChange() != ForeignChange.NONE;
    return hasNews()
        || !(isUnchanged(state) || ranInFirstFormat)
        || (!streaming && (fingerprint.isVolatile() || tampered))
        || (sources().anyMatch(OpenedSource::hasNews) && isRunning(state));
  }

  /** Such a flow revises its rows, so a table that it joins changes them with no new input. */
  private boolean isRunning(StoredState state) {
    return FlowMemory.of(state.sections().get(StoredState.queryStateKey(name()))).states().stream()
        .anyMatch(State::isRunning);
  }

  /** Whether it last ran with the same definition. */
  boolean isUnchanged(StoredState state) {
    FlowState stored = state.flow(name());
    return stored != null && stored.definition().equals(fingerprint.digest());
  }

  boolean hasNews() {
    return queries.stream().anyMatch(OpenedQuery::hasNews);
  }

  long backlog() {
    return sources().mapToLong(OpenedSource::backlog).sum();
  }

  /** What to store once it has run and filled these columns. */
  FlowState state(List<String> columns, OpenedTable opened) {
    FlowState stored = opened.state().flow(name());
    Lineage lineage =
        stored != null
                && isUnchanged(opened.state())
                && columns.equals(stored.columns())
                && stored.lineage().isKnown()
            ? stored.lineage()
            : Lineage.of(queries.get(0), opened.destination().environment());
    return new FlowState(
        fingerprint.digest(), query, columns, lineage, KeyFormulas.of(this, opened));
  }

  boolean isSettled() {
    return queries.stream().allMatch(OpenedQuery::isSettled);
  }

  Work<OpenedFlow> settle() throws IOException {
    List<Work<OpenedQuery>> settling = new ArrayList<>();
    for (OpenedQuery query : queries) {
      settling.add(query.settle());
    }
    return Work.all(settling)
        .map(
            settled ->
                new OpenedFlow(
                    definition, settled, viewRules, fingerprint, query, ranInFirstFormat));
  }

  /** A feed of the flow's columns and no rows. */
  Feed outline(TablePlan plan, Destination destination) {
    return feed(
        bind(plan, destination).stream()
            .<Source>map(query -> new SliceList(query.schema(), List.of()))
            .toList());
  }

  Work<Feed> run(TablePlan plan, Destination destination) throws IOException {
    List<BoundQuery> bound = bind(plan, destination);
    // A mistake in the table's own clauses should not wait for the query's shuffles.
    plan.target().check(destination, List.of(outline(plan, destination)));
    List<Work<Source>> results = new ArrayList<>();
    for (BoundQuery query : bound) {
      results.add(query.run(destination.scratch()));
    }
    return Work.all(results).map(this::feed);
  }

  /**
   * For each name that some flows read or give, whether it is one of the {@link RespelledColumns}.
   */
  static Map<String, Boolean> respelled(List<OpenedFlow> flows, Environment environment) {
    Map<String, Boolean> names = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    for (OpenedFlow flow : flows) {
      flow.rows()
          .forEach(rows -> rows.schema().names().forEach(name -> names.putIfAbsent(name, false)));
      if (flow.missing() == null && flow.hasRespelled()) {
        BoundQuery query =
            flow.queries().get(0).bind(flow.name(), environment, (view, schema) -> null);
        query.schema().names().forEach(name -> names.putIfAbsent(name, false));
        query.respelled().forEach(name -> names.put(name, true));
      }
    }
    return names;
  }

  private boolean hasRespelled() {
    return rows().anyMatch(rows -> !InferredSource.respelledIn(rows).isEmpty());
  }

  private Stream<Source> rows() {
    return sources().map(OpenedSource::source).filter(Objects::nonNull);
  }

  Stream<OpenedSource> sources() {
    return queries.stream().flatMap(query -> query.inputs().stream());
  }

  /**
   * The progress to commit.
   *
   * @param ran whether its rows are in the commit
   * @param quarantined whether its {@link MalformedInput} is
   */
  Map<String, Section> save(boolean ran, boolean quarantined) throws IOException {
    Map<String, Section> sections = new HashMap<>();
    for (int i = 0; i < queries.size(); i++) {
      for (Map.Entry<String, Section> input : queries.get(i).save(ran, quarantined).entrySet()) {
        sections.put(StoredState.sourceKey(name(), i, input.getKey()), input.getValue());
      }
    }
    return sections;
  }

  private Feed feed(List<Source> results) {
    return new Feed(definition, results.get(0), results.size() > 1 ? results.get(1) : null);
  }

  private List<BoundQuery> bind(TablePlan plan, Destination destination) {
    Environment environment = destination.environment();
    List<BoundQuery> bound =
        new ArrayList<>(
            queries.stream()
                .map(query -> query.bind(name(), environment, rules(environment)))
                .toList());
    bound.set(0, fitted(bound.get(0), plan));
    return bound;
  }

  /** Its own query at some time, with how each input has changed. */
  BoundQuery bind(TablePlan plan, Environment environment, List<Changes> changes) {
    return fitted(queries.get(0).bind(name(), environment, rules(environment), changes), plan);
  }

  private ViewRules rules(Environment environment) {
    return (view, schema) -> {
      List<Rule> declared = viewRules.getOrDefault(view.name(), List.of());
      return declared.isEmpty()
          ? null
          : check(
              Expectations.bind(declared, schema, environment), name(), Stages.view(view.name()));
    };
  }

  /** Tells the query what the target does with its result. */
  private BoundQuery fitted(BoundQuery query, TablePlan plan) {
    Target target = plan.target();
    Expr sequence = definition.mode().sequence();
    if (sequence != null && hasRespelled()) {
      query.checkSequence(sequence, definition.place());
    }
    Set<String> kept = Set.copyOf(plan.keptColumns(definition, query.schema()).names());
    BoundQuery fitted = query.keeping(kept, target.usedExpressions(definition));
    Expr exemption = target.exemption(definition);
    Expr filter = target.filter(definition, query.schema());
    fitted = exemption == null ? fitted : fitted.exempting(exemption);
    return filter == null ? fitted : fitted.where(filter);
  }

  private static RowCheck check(Expectations expectations, String flow, String stage) {
    return (rows, exempt, sink) -> {
      Batch kept = expectations.apply(rows, exempt, Stages.marking(sink, flow, stage));
      if (kept.size() > 0) {
        sink.accept(kept);
      }
    };
  }
}
