package dev.lakebeam.transforms.internal.refresh;

import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.Remedy;
import dev.lakebeam.sdk.internal.NearestName;
import dev.lakebeam.sdk.internal.definition.FlowDefinition;
import dev.lakebeam.sdk.internal.definition.FlowMode;
import dev.lakebeam.sdk.internal.definition.PipelineDefinition;
import dev.lakebeam.sdk.internal.definition.TableDefinition;
import dev.lakebeam.sdk.internal.definition.TableNames;
import dev.lakebeam.sdk.internal.definition.ViewDefinition;
import dev.lakebeam.sdk.internal.sql.Sql;
import dev.lakebeam.sdk.internal.sql.ast.Query;
import dev.lakebeam.sdk.internal.sql.ast.Relation;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.transforms.internal.target.Lake;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The tables of one run and the order that their references impose, from syntax alone.
 *
 * @param tables each after all that it reads
 * @param upstream for each table, those of the run that it reads
 */
public record RefreshPlan(
    PipelineDefinition pipeline,
    Lake lake,
    List<TablePlan> tables,
    Map<String, Set<String>> upstream)
    implements Serializable {
  private static final String RESET_ALLOWED = "pipelines.reset.allowed";

  /** Plans a run. Throws for a cycle, a request that names the wrong table, or a wrong flow. */
  public static RefreshPlan of(
      PipelineDefinition pipeline, Location storage, RefreshRequest given) {
    RefreshRequest request = RouteRebuild.forFlows(given, pipeline);
    Lake lake = Lake.of(storage, pipeline);
    Stream.concat(
            Stream.of(request.selected(), request.replaceWhere().keySet()),
            request.named().values().stream())
        .flatMap(Set::stream)
        .filter(name -> !lake.declared().contains(name))
        .findFirst()
        .ifPresent(
            name -> {
              throw new DefinitionException(
                  "the pipeline has no table "
                      + name
                      + "."
                      + NearestName.hint(name, lake.declared()));
            });
    Sources sources = new Sources(lake, pipeline.settings());
    Map<String, TablePlan> plans = new LinkedHashMap<>();
    for (TableDefinition table : pipeline.tables()) {
      TableDefinition asked = withPredicate(table, request.replaceWhere().get(table.name()));
      TablePlan plan =
          TablePlan.of(asked, pipeline, lake, sources.of(table), remediesOf(table, request));
      plans.put(table.name(), RouteRebuild.asked(plan, given, pipeline));
    }
    Map<String, Set<String>> upstream = new LinkedHashMap<>();
    for (String name : plans.keySet()) {
      visit(name, plans, pipeline, upstream, new ArrayList<>());
    }
    List<TablePlan> ordered =
        upstream.keySet().stream().map(name -> Objects.requireNonNull(plans.get(name))).toList();
    RefreshPlan all = new RefreshPlan(pipeline, lake, ordered, upstream);
    return request.selected().isEmpty()
        ? all
        : all.only(request.withoutRemedies().selected()::contains);
  }

  /** The same run with fewer tables. */
  public RefreshPlan only(Predicate<String> kept) {
    Map<String, Set<String>> reads = new LinkedHashMap<>();
    List<TablePlan> some = tables.stream().filter(table -> kept.test(table.name())).toList();
    some.forEach(
        table ->
            reads.put(
                table.name(),
                upstreamOf(table.name()).stream().filter(kept).collect(Collectors.toSet())));
    return new RefreshPlan(pipeline, lake, some, reads);
  }

  public Set<String> upstreamOf(String table) {
    return upstream.getOrDefault(table, Set.of());
  }

  /**
   * For each view that no table reads, the plan of a table that would, so that it can be checked. A
   * run of selected tables has none.
   */
  List<TablePlan> unreadViews() {
    if (tables.size() < pipeline.tables().size()) {
      return List.of();
    }
    Set<String> read =
        tables.stream()
            .flatMap(TablePlan::queries)
            .flatMap(query -> query.outline().views().keySet().stream())
            .collect(Collectors.toSet());
    Sources sources = new Sources(lake, pipeline.settings());
    return pipeline.views().stream()
        .filter(view -> !read.contains(view.name()))
        .map(view -> readerOf(view).under(view.settings()))
        .map(reader -> TablePlan.of(reader, pipeline, lake, sources.of(reader), Set.of()))
        .toList();
  }

  private static TableDefinition readerOf(ViewDefinition view) {
    Query query = Query.selectAll(Relation.Table.named(view.name(), false));
    return TableDefinition.builder(Lake.OWN_FOLDER + ".view", TableDefinition.Kind.STREAMING_TABLE)
        .flow(new FlowDefinition(view.name(), query, new FlowMode.Append()))
        .place(view.place())
        .build();
  }

  /** The tables in groups, each of which reads only from earlier groups. */
  public List<List<TablePlan>> levels() {
    Map<String, Integer> depths = new HashMap<>();
    List<List<TablePlan>> levels = new ArrayList<>();
    for (TablePlan table : tables) {
      int depth =
          upstreamOf(table.name()).stream()
              .mapToInt(name -> depths.getOrDefault(name, 0) + 1)
              .max()
              .orElse(0);
      depths.put(table.name(), depth);
      if (depth == levels.size()) {
        levels.add(new ArrayList<>());
      }
      levels.get(depth).add(table);
    }
    return levels;
  }

  /** The declared table whose refresh writes what is read: it, its quarantine, or a route. */
  public static Optional<String> writerOf(Relation.Read read, PipelineDefinition pipeline) {
    if (!(read instanceof Relation.Table table) || table.byPath()) {
      return Optional.empty();
    }
    return pipeline
        .table(table.name())
        .or(
            () ->
                pipeline.tables().stream()
                    .filter(any -> Lake.quarantineOf(any.name()).equals(table.name()))
                    .findFirst())
        .or(
            () ->
                pipeline.tables().stream()
                    .filter(
                        any -> any.isMultiplexed() && TableNames.matches(any.name(), table.name()))
                    .findFirst())
        .map(TableDefinition::name);
  }

  /** Adds a table to {@code upstream} after all that it reads. */
  private static void visit(
      String name,
      Map<String, TablePlan> plans,
      PipelineDefinition pipeline,
      Map<String, Set<String>> upstream,
      List<String> path) {
    TablePlan table = Objects.requireNonNull(plans.get(name));
    if (path.contains(name)) {
      String cycle = String.join(" reads ", path.subList(path.indexOf(name), path.size()));
      throw new DefinitionException(
          table.definition().place(), "the tables form a cycle: " + cycle + " reads " + name);
    }
    if (!upstream.containsKey(name)) {
      Set<String> writers = new LinkedHashSet<>();
      table.reads().forEach(read -> writerOf(read, pipeline).ifPresent(writers::add));
      path.add(name);
      writers.forEach(writer -> visit(writer, plans, pipeline, upstream, path));
      path.remove(path.size() - 1);
      upstream.put(name, writers);
    }
  }

  static boolean allowsReset(TableDefinition table) {
    return !"false".equalsIgnoreCase(table.properties().get(RESET_ALLOWED));
  }

  private static Set<Remedy> remediesOf(TableDefinition table, RefreshRequest request) {
    Set<Remedy> remedies = new HashSet<>(request.remediesOf(table.name()));
    if (!allowsReset(table)) {
      if (request.namedFor(Remedy.FULL_REFRESH).contains(table.name())) {
        throw new DefinitionException(
            table.place(),
            table.name() + " has " + RESET_ALLOWED + " = false, so it takes no full refresh");
      }
      remedies.remove(Remedy.FULL_REFRESH);
    }
    return remedies;
  }

  private static TableDefinition withPredicate(TableDefinition table, @Nullable String predicate) {
    if (predicate == null) {
      return table;
    }
    List<FlowDefinition> flows = new ArrayList<>(table.flows());
    if (flows.stream().filter(flow -> flow.mode().predicate() != null).count() != 1) {
      throw new DefinitionException(
          table.place(),
          "a predicate for one run needs a table with one REPLACE WHERE flow, and "
              + table.name()
              + " is not one");
    }
    FlowMode mode =
        new FlowMode.ReplaceWhere(
            Sql.expression(predicate, new Place("the predicate for " + table.name(), 0)),
            predicate);
    flows.replaceAll(
        flow ->
            flow.mode().predicate() != null
                ? new FlowDefinition(flow.name(), flow.query(), mode, false, flow.place())
                : flow);
    return table.toBuilder().flows(flows).build();
  }
}
