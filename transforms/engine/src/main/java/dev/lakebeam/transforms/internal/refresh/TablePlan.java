package dev.lakebeam.transforms.internal.refresh;

import dev.lakebeam.sdk.Remedy;
import dev.lakebeam.sdk.internal.definition.DefinitionText;
import dev.lakebeam.sdk.internal.definition.FlowDefinition;
import dev.lakebeam.sdk.internal.definition.FunctionDefinition;
import dev.lakebeam.sdk.internal.definition.Owner;
import dev.lakebeam.sdk.internal.definition.PipelineDefinition;
import dev.lakebeam.sdk.internal.definition.RuleSource;
import dev.lakebeam.sdk.internal.definition.TableDefinition;
import dev.lakebeam.sdk.internal.definition.ViewDefinition;
import dev.lakebeam.sdk.internal.sql.ast.QueryPrinter;
import dev.lakebeam.sdk.internal.sql.ast.Relation;
import dev.lakebeam.sdk.internal.sql.ast.SqlText;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.transforms.internal.source.SourceSpec;
import dev.lakebeam.transforms.internal.target.FollowsTypes;
import dev.lakebeam.transforms.internal.target.Lake;
import dev.lakebeam.transforms.internal.target.TableColumns;
import dev.lakebeam.transforms.internal.target.TableConversion;
import dev.lakebeam.transforms.internal.target.Target;
import dev.lakebeam.transforms.internal.target.cdc.Adoption;
import dev.lakebeam.transforms.internal.target.cdc.KeyedTarget;
import dev.lakebeam.transforms.internal.target.debezium.DebeziumTarget;
import dev.lakebeam.transforms.internal.target.insert.InsertTarget;
import dev.lakebeam.transforms.internal.target.multiplex.MultiplexTarget;
import java.io.Serializable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/**
 * All that syntax tells about one table's refresh, which is all that the Beam graph depends on.
 *
 * @param ruleQueries the queries behind the rule sources of the table and of the views that it
 *     reads
 * @param remedies those asked for this table
 * @param hidesValues whether messages must leave out values, which a mask or filter may guard
 */
public record TablePlan(
    TableDefinition definition,
    Target target,
    List<Flow> flows,
    Map<RuleSource, QueryPlan> ruleQueries,
    List<FunctionDefinition> functions,
    Lake lake,
    String pipeline,
    Owner owner,
    StoredDefinition text,
    Set<Remedy> remedies,
    Duration statementTimeout,
    boolean hidesValues)
    implements Serializable {

  /** A flow with its query, followed by a snapshot's version query if it has one. */
  public record Flow(FlowDefinition definition, List<QueryPlan> queries) implements Serializable {
    /** The views that it reads, by name. */
    Map<String, ViewDefinition> views() {
      Map<String, ViewDefinition> views = new TreeMap<>();
      queries.forEach(query -> views.putAll(query.outline().views()));
      return views;
    }

    /** Its own clauses and its views' queries, without its name. */
    List<String> texts() {
      List<String> texts = new ArrayList<>(List.of(DefinitionText.of(definition)));
      views()
          .forEach(
              (name, view) ->
                  texts.add(SqlText.name(name) + " AS " + QueryPrinter.print(view.query())));
      return texts;
    }

    String digest() {
      return Fingerprint.digest(String.join(";\n", texts()));
    }
  }

  /** Plans a table of a pipeline. Throws for whatever is wrong that needs no types. */
  static TablePlan of(
      TableDefinition table,
      PipelineDefinition pipeline,
      Lake lake,
      QueryPlan.Resolver resolver,
      Set<Remedy> remedies) {
    List<Flow> flows = new ArrayList<>();
    Map<String, ViewDefinition> views = new TreeMap<>();
    List<RuleSource> ruleSources = new ArrayList<>(table.ruleSources());
    for (FlowDefinition flow : table.flows()) {
      List<QueryPlan> queries =
          flow.queries().stream()
              .map(
                  query ->
                      QueryPlan.of(query, pipeline, resolver)
                          .readBy(table.name(), table.sqlSettings()))
              .toList();
      Flow planned = new Flow(flow, queries);
      views.putAll(planned.views());
      flows.add(planned);
    }
    views.values().forEach(view -> ruleSources.addAll(view.ruleSources()));
    Map<RuleSource, QueryPlan> ruleQueries = new HashMap<>();
    ruleSources.forEach(
        source -> ruleQueries.put(source, QueryPlan.of(source.query(), pipeline, resolver)));
    boolean guarded =
        pipeline.tables().stream()
            .anyMatch(
                any ->
                    any.rowFilter() != null
                        || any.columns().stream().anyMatch(column -> column.mask() != null));
    return new TablePlan(
        table,
        targetOf(table),
        flows,
        ruleQueries,
        pipeline.functions(),
        lake,
        pipeline.name(),
        pipeline.owner(),
        StoredDefinition.of(table, views.values(), pipeline),
        remedies,
        pipeline.statementTimeout(),
        guarded);
  }

  public String name() {
    return definition.name();
  }

  public boolean rebuild() {
    return remedies.contains(Remedy.FULL_REFRESH);
  }

  /** The table's folder, or that of a multiplexed flow's record. */
  public Location folder() {
    return definition.isMultiplexed() ? lake.flowRecord(name()) : lake.table(name());
  }

  /** All that the table's queries and rules read. */
  public List<Relation.Read> reads() {
    return Stream.concat(queries(), ruleQueries.values().stream())
        .flatMap(query -> query.outline().inputs().stream())
        .toList();
  }

  /** The most rounds that a refresh takes. */
  public int rounds() {
    int queryRounds = queries().mapToInt(query -> query.outline().rounds()).max().orElse(0);
    int attempt = queryRounds + Maintenance.extraRounds(this) + target.rounds();
    int converting =
        target instanceof FollowsTypes && !isMaterializedView() ? TableConversion.ROUNDS : 0;
    converting += remedies.contains(Remedy.ADOPT) ? Adoption.ROUNDS : 0;
    if (queries().noneMatch(QueryPlan::mayGuess)) {
      return converting + attempt;
    }
    return (triesGuesses() ? attempt : 0) + 1 + converting + attempt;
  }

  /** Whether a schema guessed from a sample is tried before all of the input is looked at. */
  boolean triesGuesses() {
    return target.takesGuesses() && queries().allMatch(query -> query.outline().rounds() == 0);
  }

  /** Those columns of a flow's result that have a place in the table. */
  StructType keptColumns(FlowDefinition flow, StructType result) {
    return new StructType(
        result.fields().stream()
            .filter(field -> target.keptColumns(flow).includes(field.name()))
            .filter(
                field -> definition.isMultiplexed() || TableColumns.takes(definition, field.name()))
            .toList());
  }

  /** Whether a record that is read a second time is in the table twice. */
  boolean appends() {
    return !isMaterializedView()
        && !(target instanceof DebeziumTarget)
        && flows.stream().allMatch(flow -> flow.definition().mode().appends());
  }

  /** The same table, with some of its inputs read from elsewhere. */
  TablePlan reading(BiFunction<Relation.Read, SourceSpec, SourceSpec> change) {
    List<Flow> others =
        flows.stream()
            .map(
                flow ->
                    new Flow(
                        flow.definition(),
                        flow.queries().stream().map(query -> query.reading(change)).toList()))
            .toList();
    return withFlows(others);
  }

  TablePlan withFlows(List<Flow> others) {
    return new TablePlan(
        definition,
        target,
        others,
        ruleQueries,
        functions,
        lake,
        pipeline,
        owner,
        text,
        remedies,
        statementTimeout,
        hidesValues);
  }

  TablePlan with(Target other, Set<Remedy> asked) {
    return new TablePlan(
        definition,
        other,
        flows,
        ruleQueries,
        functions,
        lake,
        pipeline,
        owner,
        text,
        asked,
        statementTimeout,
        hidesValues);
  }

  boolean isMaterializedView() {
    return definition.kind() == TableDefinition.Kind.MATERIALIZED_VIEW;
  }

  Stream<QueryPlan> queries() {
    return flows.stream().flatMap(flow -> flow.queries().stream());
  }

  private static Target targetOf(TableDefinition table) {
    if (table.isMultiplexed()) {
      return DebeziumTarget.takes(table) ? new DebeziumTarget(table) : new MultiplexTarget(table);
    }
    boolean keyed = table.flows().stream().anyMatch(flow -> flow.mode().isKeyed());
    return keyed ? new KeyedTarget(table) : new InsertTarget(table);
  }
}
