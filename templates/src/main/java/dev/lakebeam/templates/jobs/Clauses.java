package dev.lakebeam.templates.jobs;

import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.definition.FlowDefinition;
import dev.lakebeam.sdk.internal.definition.FlowMode;
import dev.lakebeam.sdk.internal.definition.Rule;
import dev.lakebeam.sdk.internal.definition.TableDefinition;
import dev.lakebeam.sdk.internal.sql.Sql;
import dev.lakebeam.sdk.internal.sql.ast.Expr;
import dev.lakebeam.sdk.internal.sql.ast.Query;
import dev.lakebeam.sdk.internal.sql.ast.Relation;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes the parts of a definition from the short texts that options and configurations hold. */
final class Clauses {
  private Clauses() {}

  /** {@code STREAM read_files(path, ...)}. The path is absolute. */
  static Relation streamOfFiles(String path, Map<String, String> options, Place place) {
    return function("read_files", List.of(Expr.string(path)), options, true, place);
  }

  static Relation function(
      String name, List<Expr> args, Map<String, String> options, boolean stream, Place place) {
    Map<String, Expr> named = new LinkedHashMap<>();
    options.forEach((key, value) -> named.put(key, Expr.string(value)));
    return new Relation.TableFunction(name, args, named, stream, place);
  }

  /** The names in a list with commas or semicolons between them. */
  static List<String> names(@Nullable String list) {
    return list == null
        ? List.of()
        : Stream.of(list.split("[,;]")).map(String::strip).filter(name -> !name.isEmpty()).toList();
  }

  /** A sequence of one expression, or of several that are compared in turn. */
  static Expr sequence(String expressions, Place place) {
    List<Expr> parts = Sql.selectList(expressions, place).stream().map(Query.Item::value).toList();
    return parts.size() == 1 ? parts.get(0) : new Expr.Call("struct", parts, place);
  }

  static Rule rule(String name, String condition, Rule.Action action, Place place) {
    return new Rule(name, Sql.expression(condition, place), condition, action, place);
  }

  /**
   * A table that takes a stream of rows.
   *
   * @param partitionBy columns, or {@code expression AS name} for one that is added to the rows
   */
  static TableDefinition.Builder streamingTable(
      String name, Relation source, FlowMode mode, @Nullable String partitionBy, Place place) {
    List<Query.Item> items = new ArrayList<>(List.of(new Query.Item(Expr.Star.ALL)));
    List<String> partitions = new ArrayList<>();
    for (Query.Item item :
        partitionBy == null ? List.<Query.Item>of() : Sql.selectList(partitionBy, place)) {
      if (item.aliases().size() == 1) {
        items.add(item);
        partitions.add(item.aliases().get(0));
      } else if (item.value() instanceof Expr.Name column && column.parts().size() == 1) {
        partitions.add(column.last());
      } else {
        throw new DefinitionException(
            place,
            "The partition expression %s needs a name: write %<s AS name."
                .formatted(item.value().sql()));
      }
    }
    return TableDefinition.builder(name, TableDefinition.Kind.STREAMING_TABLE)
        .partitionBy(partitions)
        .flow(new FlowDefinition(name, Query.select(items, source, null), mode, false, place))
        .place(place);
  }
}
