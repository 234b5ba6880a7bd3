package dev.lakebeam.templates.jobs;

import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.definition.ColumnChoice;
import dev.lakebeam.sdk.internal.definition.FlowDefinition;
import dev.lakebeam.sdk.internal.definition.FlowMode;
import dev.lakebeam.sdk.internal.definition.PipelineBuilder;
import dev.lakebeam.sdk.internal.definition.Rule;
import dev.lakebeam.sdk.internal.definition.TableDefinition;
import dev.lakebeam.sdk.internal.definition.ViewDefinition;
import dev.lakebeam.sdk.internal.sql.Sql;
import dev.lakebeam.sdk.internal.sql.ast.Expr;
import dev.lakebeam.sdk.internal.sql.ast.Query;
import dev.lakebeam.sdk.internal.sql.ast.Relation;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.templates.internal.settings.Node;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One entry of the medallion's configuration. It becomes a view that shapes and checks the bronze
 * rows, and a table that takes them, so that the checks can see more columns than are stored.
 */
final class SilverTable {
  private static final List<String> KEYS =
      List.of(
          "name",
          "source",
          "keys",
          "sequenceBy",
          "deleteWhen",
          "where",
          "columns",
          "rules",
          "partitionBy",
          "zOrderBy",
          "refreshInterval");

  /** The values that could not be cast to their columns' types, or NULL. */
  private static final String UNFIT = "_unfit";

  private static final String SEQUENCE = "_sequence";
  private static final String DELETED = "_deleted";

  private final Node entry;
  private final Place place;
  private final boolean fromKafka;
  private final List<Query.Item> shaped = new ArrayList<>();
  private final List<Expr> misfits = new ArrayList<>();

  SilverTable(Node entry, boolean fromKafka) {
    entry.allowOnly(KEYS);
    this.entry = entry;
    this.place = entry.place();
    this.fromKafka = fromKafka;
  }

  void addTo(PipelineBuilder pipeline) {
    String name = Sql.tableName(entry.get("name").text(), place);
    List<String> columns = entry.get("columns").items().stream().map(this::addColumn).toList();
    if (columns.isEmpty()) {
      throw entry.error(name + " needs at least one column.");
    }
    List<Rule> rules = new ArrayList<>();
    if (!misfits.isEmpty()) {
      misfits.add(0, Expr.string(", "));
      shaped.add(
          new Query.Item(
              Expr.call("nullif", new Expr.Call("concat_ws", misfits, place), Expr.string("")),
              UNFIT));
      rules.add(Clauses.rule("fits_types", UNFIT + " IS NULL", Rule.Action.QUARANTINE, place));
    }
    entry.list("rules").forEach(rule -> rules.add(rule(rule)));
    FlowMode mode = mode(columns);

    String view = name + "_shaped";
    Node source = entry.get("source");
    Relation bronze =
        new Relation.Table(
            Sql.tableName(source.text(), source.place()),
            false,
            true,
            null,
            null,
            Map.of(),
            source.place());
    pipeline.add(
        new ViewDefinition(
            view, Query.select(shaped, bronze, condition("where")), rules, List.of(), place));

    Relation checked = Relation.Table.named(view, true);
    Query query =
        mode instanceof FlowMode.Append
            ? Query.select(
                columns.stream().map(it -> new Query.Item(Expr.name(it))).toList(), checked, null)
            : Query.selectAll(checked);
    pipeline.add(
        TableDefinition.builder(name, TableDefinition.Kind.STREAMING_TABLE)
            .flow(new FlowDefinition(name, query, mode, false, place))
            .partitionBy(names("partitionBy"))
            .properties(properties())
            .place(place)
            .build());
  }

  private String addColumn(Node column) {
    column.allowOnly(List.of("name", "from", "type", "default"));
    String name = column.get("name").text();
    List<Expr> sources =
        new ArrayList<>(column.list("from").stream().map(SilverTable::lenient).toList());
    if (sources.isEmpty()) {
      sources.add(orNull(new Expr.Name(List.of(name), column.place())));
    }
    Node typeName = column.get("type");
    DataType type = Sql.type(typeName.text(), typeName.place());
    List<Expr> candidates = new ArrayList<>();
    for (Expr source : sources) {
      Expr typed = new Expr.Cast(source, type, true);
      List<Expr> reasons = new ArrayList<>(candidates);
      reasons.add(typed);
      Expr shown =
          Expr.call(
              "concat", Expr.string(name + " = "), new Expr.Cast(source, Primitive.STRING, false));
      // It is NULL unless this value was the one wanted, is there, and does not fit.
      misfits.add(
          new Expr.Case(
              List.of(Expr.call("isnull", new Expr.Call("coalesce", reasons, place))),
              List.of(shown),
              Expr.NULL));
      candidates.add(typed);
    }
    Node fallback = column.entries().get("default");
    if (fallback != null && fallback.scalar() != null) {
      candidates.add(new Expr.Cast(Expr.string(fallback.text()), type, false));
    }
    shaped.add(new Query.Item(new Expr.Call("coalesce", candidates, column.place()), name));
    return name;
  }

  private FlowMode mode(List<String> columns) {
    List<String> keys = names("keys");
    Node sequence = entry.entries().get("sequenceBy");
    Expr deleteWhen = condition("deleteWhen");
    if (keys.isEmpty() && sequence == null && deleteWhen == null) {
      return new FlowMode.Append();
    } else if (keys.isEmpty() || (sequence == null && !fromKafka)) {
      throw entry.error(
          "A table that is kept by key needs keys, and for input from files sequenceBy too.");
    }
    Expr order =
        sequence == null
            ? Clauses.sequence("_timestamp, _offset", place)
            : Clauses.sequence(sequence.text(), sequence.place());
    shaped.add(new Query.Item(order, SEQUENCE));
    if (deleteWhen != null) {
      shaped.add(new Query.Item(deleteWhen, DELETED));
    }
    return FlowMode.AutoCdc.of(keys, Expr.name(SEQUENCE))
        .withDeleteWhen(deleteWhen == null ? null : Expr.name(DELETED))
        .withColumns(ColumnChoice.only(columns));
  }

  private static Rule rule(Node rule) {
    rule.allowOnly(List.of("name", "expect", "action"));
    Node action = rule.entries().get("action");
    for (Rule.Action known : Rule.Action.values()) {
      if (known.name().equalsIgnoreCase(action == null ? "quarantine" : action.text())) {
        return Clauses.rule(
            rule.get("name").text(), rule.get("expect").text(), known, rule.place());
      }
    }
    throw rule.error("A rule's action must be warn, drop, quarantine or fail.");
  }

  private Map<String, String> properties() {
    Map<String, String> properties = new LinkedHashMap<>();
    if (!names("zOrderBy").isEmpty()) {
      properties.put("pipelines.autoOptimize.zOrderCols", String.join(",", names("zOrderBy")));
    }
    entry
        .list("refreshInterval")
        .forEach(interval -> properties.put("pipelines.trigger.interval", interval.text()));
    return properties;
  }

  private List<String> names(String key) {
    return entry.list(key).stream().flatMap(names -> Clauses.names(names.text()).stream()).toList();
  }

  private @Nullable Expr condition(String key) {
    Node condition = entry.entries().get(key);
    return condition == null ? null : lenient(condition);
  }

  /** An expression over the bronze table, in which a column that it lacks so far is NULL. */
  private static Expr lenient(Node text) {
    return Sql.expression(text.text(), new Place(text.place().toString(), 0))
        .rewrite(node -> node instanceof Expr.Name name ? orNull(name) : node);
  }

  private static Expr orNull(Expr.Name column) {
    return new Expr.Call("if_exists", List.of(column), column.place());
  }
}
