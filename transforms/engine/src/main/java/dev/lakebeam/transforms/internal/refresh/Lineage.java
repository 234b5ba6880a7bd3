package dev.lakebeam.transforms.internal.refresh;

import static java.util.Objects.requireNonNull;

import dev.lakebeam.sdk.internal.expr.bind.Environment;
import dev.lakebeam.sdk.internal.json.JsonObject;
import dev.lakebeam.sdk.internal.query.AnalyzedQuery;
import dev.lakebeam.sdk.internal.query.ColumnTrace;
import dev.lakebeam.sdk.internal.query.QueryOutline;
import dev.lakebeam.sdk.internal.query.ViewRules;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.sql.ast.Relation;
import dev.lakebeam.sdk.internal.storage.Scratch;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What a flow makes of the columns of its inputs. It is stored with the table, so that a column can
 * be followed through a lake without any pipeline's files.
 *
 * @param json by the key of an input, then by its column; empty if an earlier release ran the flow
 */
public record Lineage(JsonObject json) implements Serializable {
  static Lineage of(OpenedQuery query, Environment environment) {
    List<Source> sources =
        query.inputs().stream().map(input -> requireNonNull(input.source())).toList();
    QueryOutline outline = query.plan().outline();
    // A view's columns have names of their own only where it has rules to check.
    ViewRules named = (view, schema) -> (rows, exempt, sink) -> sink.accept(rows);
    ColumnTrace trace = new ColumnTrace(AnalyzedQuery.of(outline, sources, environment, named));
    JsonObject json = new JsonObject();
    for (int i = 0; i < sources.size(); i++) {
      boolean table = outline.inputs().get(i) instanceof Relation.Table;
      JsonObject columns = new JsonObject();
      trace
          .of(sources.get(i))
          .forEach(
              (name, fate) -> {
                Set<String> aliases = new TreeSet<>(fate.aliases());
                aliases.remove(name);
                // Of files and topics, a column that only keeps its name goes without saying.
                if (table
                    || !aliases.isEmpty()
                    || !fate.derived().isEmpty()
                    || !fate.copies().equals(Set.of(name))) {
                  columns.put(
                      name.toLowerCase(Locale.ROOT),
                      new JsonObject()
                          .put("as", some(fate.copies()))
                          .put("in", some(fate.derived()))
                          .put("via", some(aliases)));
                }
              });
      json.put(query.plan().key(i), columns);
    }
    return new Lineage(json);
  }

  /** By flow, from a table's definition, as far as its sources have columns. Writes nothing. */
  public static Map<String, Lineage> declared(TablePlan plan, Scratch scratch) throws IOException {
    OpenedTable opened = OpenedTable.open(plan, StoredState.inspect(plan), Map.of(), scratch);
    Map<String, Lineage> flows = new TreeMap<>();
    for (OpenedFlow flow : opened.flows()) {
      if (flow.missing() == null) {
        flows.put(flow.name(), of(flow.queries().get(0), opened.destination().environment()));
      }
    }
    return flows;
  }

  public boolean isKnown() {
    return !json.members().isEmpty();
  }

  /** What becomes of a column of an input, or null if the flow has not met it. */
  public ColumnTrace.@Nullable Fate of(String input, String column) {
    return json.object(input).get(column.toLowerCase(Locale.ROOT)) instanceof JsonObject fate
        ? fate(fate)
        : null;
  }

  /** By the key of each input, its columns whose values reach one of the flow's own. */
  public Map<String, Set<String>> originsOf(String column) {
    return json.members().keySet().stream()
        .collect(Collectors.toMap(input -> input, input -> originsOf(input, Set.of(column))));
  }

  /**
   * The names, before a table, of the values that its flows take to no other columns than these.
   */
  public static Set<String> namesOnlyOf(Set<String> columns, List<Lineage> flows) {
    Set<String> own = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    own.addAll(columns);
    Set<String> names = new TreeSet<>(columns);
    flows.forEach(flow -> columns.forEach(column -> names.addAll(flow.earlierNames(column))));
    flows.forEach(flow -> names.removeIf(name -> flow.reachesOthers(name, own)));
    return names;
  }

  private boolean reachesOthers(String name, Set<String> columns) {
    return json.members().keySet().stream()
        .map(input -> of(input, name))
        .anyMatch(
            fate ->
                fate != null
                    && !(columns.containsAll(fate.copies())
                        && columns.containsAll(fate.derived())));
  }

  /** The columns of an input whose values reach one of these columns of the flow's own. */
  Set<String> originsOf(String input, Set<String> columns) {
    Set<String> origins = new TreeSet<>();
    JsonObject known = json.object(input);
    // Of files and topics, a column that keeps its name is not listed.
    columns.stream().filter(column -> of(input, column) == null).forEach(origins::add);
    for (String name : known.members().keySet()) {
      if (fate(known.object(name)).copies().stream()
          .anyMatch(copy -> columns.stream().anyMatch(copy::equalsIgnoreCase))) {
        origins.add(name);
      }
    }
    return origins;
  }

  /** The names that the values of one of the flow's own columns had before. */
  public Set<String> earlierNames(String column) {
    Set<String> names = new TreeSet<>();
    for (String input : json.members().keySet()) {
      for (String name : json.object(input).members().keySet()) {
        ColumnTrace.Fate fate = fate(json.object(input).object(name));
        if (fate.copies().stream().anyMatch(column::equalsIgnoreCase)) {
          names.add(name);
          names.addAll(fate.aliases());
        }
      }
    }
    return names;
  }

  private static ColumnTrace.Fate fate(JsonObject json) {
    return new ColumnTrace.Fate(
        new TreeSet<>(json.list("as", String.class)),
        new TreeSet<>(json.list("in", String.class)),
        new TreeSet<>(json.list("via", String.class)));
  }

  private static @Nullable List<String> some(Set<String> names) {
    return names.isEmpty() ? null : List.copyOf(names);
  }
}
