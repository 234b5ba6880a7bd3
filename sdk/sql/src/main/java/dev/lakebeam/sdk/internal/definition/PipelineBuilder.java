package dev.lakebeam.sdk.internal.definition;

import static java.util.Objects.requireNonNull;

import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.NearestName;
import dev.lakebeam.sdk.internal.expr.SqlSettings;
import dev.lakebeam.sdk.internal.sql.ast.Expr;
import dev.lakebeam.sdk.internal.sql.ast.Query;
import dev.lakebeam.sdk.internal.sql.ast.Reads;
import dev.lakebeam.sdk.internal.sql.ast.Relation;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Collects declarations, in any order, into a checked {@link PipelineDefinition}. */
public final class PipelineBuilder {
  private static final int MOST_TABLES = 10_000;

  private final String name;
  private final Map<String, Place> declared = new HashMap<>();
  private final Map<String, TableDefinition> tables = new LinkedHashMap<>();
  private final Map<String, ViewDefinition> views = new LinkedHashMap<>();
  private final Map<String, FunctionDefinition> functions = new LinkedHashMap<>();
  private final Map<String, List<FlowDefinition>> flows = new LinkedHashMap<>();
  private final Map<FlowDefinition, SqlSettings> flowSettings = new HashMap<>();
  private final List<Grant> grants = new ArrayList<>();
  private final List<Grant> revoked = new ArrayList<>();
  private final Map<String, String> catalogs = new HashMap<>();
  private final Map<String, List<String>> groups = new LinkedHashMap<>();
  private final PipelineSettings settings = new PipelineSettings();
  private @Nullable String target;
  private Owner owner = Owner.NOBODY;

  public PipelineBuilder(String name) {
    this.name = name;
  }

  /** Says whose the tables are, which is stored with them. */
  public void owner(Owner value) {
    owner = value;
  }

  /** Puts a dotted name in front of every declared table's. */
  public void target(String prefix, Place place) {
    target = TableNames.of(List.of(prefix.split("\\.", -1)), place);
  }

  /** Makes names that start with the prefix mean tables under the absolute folder. */
  public void catalog(String prefix, String folder) {
    catalogs.put(prefix.toLowerCase(Locale.ROOT), folder);
  }

  public void group(String group, List<String> members) {
    groups.put(group, List.copyOf(members));
  }

  public void setting(String key, String value, Place place) {
    settings.set(key, value, place);
  }

  /** Sets them for the declarations that follow. */
  public void setting(SqlSettings sql) {
    setting(SqlSettings.ZONE, sql.zoneName(), Place.NOWHERE);
    setting(SqlSettings.ANSI, String.valueOf(sql.ansi()), Place.NOWHERE);
  }

  /** Makes one file's declarations. What it sets of the {@link SqlSettings} ends with it. */
  public <T> T inFile(Supplier<T> declarations) {
    Map<String, String> before = settings.values();
    T result = declarations.get();
    settings.restoreSql(before);
    return result;
  }

  /** Notes that something was given which only means something on Databricks' service. */
  public void ignored(String setting) {
    settings.ignore(setting);
  }

  public void add(TableDefinition table) {
    claim(table.name(), table.place());
    tables.put(table.name(), table.under(settings.sql()));
  }

  public void add(ViewDefinition view) {
    claim(view.name(), view.place());
    views.put(
        view.name(),
        view.settings().equals(SqlSettings.DEFAULT) ? view.under(settings.sql()) : view);
  }

  public void add(String table, FlowDefinition flow) {
    flows.computeIfAbsent(table, unused -> new ArrayList<>()).add(flow);
    flowSettings.put(flow, settings.sql());
  }

  public void add(FunctionDefinition function) {
    FunctionDefinition earlier = functions.put(function.name(), function);
    if (earlier != null) {
      throw twice("The function " + function.name(), function.place(), earlier.place());
    }
  }

  public void add(Grant grant) {
    grants.add(grant);
  }

  /** Cancels a grant, wherever in the pipeline it is made. */
  public void revoke(Grant grant) {
    revoked.add(grant);
  }

  /** A query from outside the pipeline, with the target and the catalogs applied. */
  public Query resolve(Query query) {
    return Reads.map(query, new Namespace(target, catalogs, tables.keySet(), Set.of())::resolve);
  }

  /** The same for one table. */
  public Relation.Table resolve(Relation.Table table) {
    return namespace().resolveTable(table);
  }

  /** The same for the subqueries of an expression. */
  public Expr resolve(Expr expression) {
    return Reads.map(expression, namespace()::resolve);
  }

  /** The name under which a table declared with this one is stored. */
  public String storedName(String table) {
    return namespace().stored(table);
  }

  public PipelineDefinition build() {
    return build(true);
  }

  /** The same while loops have yet to declare their part: less what needs that part. */
  public PipelineDefinition buildSoFar() {
    return build(false);
  }

  private PipelineDefinition build(boolean whole) {
    Namespace names = namespace();
    Resolver resolver = new Resolver(names::resolve);
    Map<String, TableDefinition.Builder> resolved = new LinkedHashMap<>();
    for (TableDefinition table : tables.values()) {
      resolved.put(
          names.stored(table.name()), resolver.table(table).name(names.stored(table.name())));
    }
    flows.forEach(
        (table, added) -> {
          TableDefinition.Builder into = resolved.get(names.table(table));
          if (into != null) {
            TableDefinition fed = into.build();
            for (FlowDefinition flow : added) {
              requireNonNull(flowSettings.get(flow))
                  .requireSame(
                      "The flow " + flow.name(), fed.name(), fed.sqlSettings(), flow.place());
              into.flow(resolver.flow(flow));
            }
          } else if (whole) {
            throw noTarget(table, added.get(0));
          }
        });
    List<TableDefinition> all =
        resolved.values().stream()
            .map(it -> settings.applyTo(it.build()))
            .filter(it -> whole || !it.flows().isEmpty())
            .toList();
    PipelineDefinition pipeline =
        new PipelineDefinition(
            name,
            owner,
            all,
            views.values().stream().map(resolver::view).toList(),
            functions.values().stream().map(resolver::function).toList(),
            standingGrants(names).stream()
                .filter(
                    grant ->
                        whole
                            || all.stream()
                                .anyMatch(
                                    it ->
                                        it.name().equals(grant.table())
                                            || (it.isMultiplexed()
                                                && TableNames.matches(it.name(), grant.table()))))
                .toList(),
            settings.values(),
            Collections.unmodifiableMap(new LinkedHashMap<>(groups)),
            settings.notices());
    new PipelineChecks(pipeline).run();
    return pipeline;
  }

  private Namespace namespace() {
    return new Namespace(target, catalogs, tables.keySet(), views.keySet());
  }

  private List<Grant> standingGrants(Namespace names) {
    Map<List<String>, Grant> standing = new LinkedHashMap<>();
    for (Grant grant : grants) {
      String table = names.table(grant.table());
      standing.putIfAbsent(
          List.of(table, grant.principal()), new Grant(table, grant.principal(), grant.place()));
    }
    for (Grant grant : revoked) {
      String table = names.table(grant.table());
      standing
          .keySet()
          .removeIf(
              key -> key.get(0).equals(table) && key.get(1).equalsIgnoreCase(grant.principal()));
    }
    return List.copyOf(standing.values());
  }

  private DefinitionException noTarget(String table, FlowDefinition flow) {
    return new DefinitionException(
        flow.place(),
        "The flow %s writes to %s, which is not a declared table. Add CREATE OR REFRESH STREAMING TABLE %s;%s"
            .formatted(flow.name(), table, table, NearestName.hint(table, tables.keySet())));
  }

  private void claim(String dataset, Place place) {
    Place earlier = declared.put(dataset, place);
    if (earlier != null) {
      throw twice("The name " + dataset, place, earlier);
    } else if (declared.size() > MOST_TABLES) {
      throw new DefinitionException(
          place, "A pipeline may declare at most " + MOST_TABLES + " tables and views.");
    }
  }

  static DefinitionException twice(String what, Place place, Place earlier) {
    String where = earlier.equals(Place.NOWHERE) ? "" : ", first at " + earlier;
    return new DefinitionException(place, what + " is declared twice" + where + ". Rename one.");
  }
}
