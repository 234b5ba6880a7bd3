package dev.lakebeam.transforms.internal.refresh;

import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.Remedy;
import dev.lakebeam.sdk.internal.Problems;
import dev.lakebeam.sdk.internal.definition.ColumnDefinition;
import dev.lakebeam.sdk.internal.definition.FlowMode;
import dev.lakebeam.sdk.internal.expr.ColumnRef;
import dev.lakebeam.sdk.internal.json.JsonObject;
import dev.lakebeam.sdk.internal.query.AnalyzedQuery;
import dev.lakebeam.sdk.internal.query.ColumnFormulas;
import dev.lakebeam.sdk.internal.query.ColumnFormulas.Formula;
import dev.lakebeam.sdk.internal.query.plan.Optimizer;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.sql.ast.Expr;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.transforms.internal.source.OpenedSource;
import dev.lakebeam.transforms.internal.target.multiplex.RoutePattern;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiPredicate;
import java.util.stream.IntStream;

/**
 * How a stream's query computes what identifies rows, which must not change under those stored: a
 * keyed flow's keys and sequence, the columns that route, the keys and arguments of its state, and
 * any text or hash of a number or a time.
 */
final class KeyFormulas {
  private static final String KEYS = "keys";
  private static final String SPELLINGS = "spellings";
  private static final String TYPES = "types";

  /**
   * A column that identifies rows.
   *
   * @param step which of the query's steps with state takes it, from 1; 0 for the table
   */
  private record Key(int step, String name, List<Formula> formulas) {
    /** Names and shapes are stored as digests, as either may hold the value of a setting. */
    String label() {
      return Fingerprint.digest(step + " " + name);
    }
  }

  private final OpenedFlow flow;
  private final boolean routes;
  private final ColumnFormulas formulas;
  private final List<Key> keys = new ArrayList<>();
  private final Map<String, Set<String>> spellings;

  /** The types of the result's numbers and times, which its table may come to hold as text. */
  private final Map<String, String> types = new TreeMap<>();

  private KeyFormulas(OpenedFlow flow, OpenedTable opened) {
    TablePlan table = opened.plan();
    this.flow = flow;
    routes = table.definition().isMultiplexed();
    OpenedQuery own = flow.queries().get(0);
    List<Source> sources = own.inputs().stream().map(OpenedSource::source).toList();
    // The clock is folded into expressions, so it stands still here.
    AnalyzedQuery query =
        AnalyzedQuery.of(
            own.plan().outline(),
            sources,
            opened.destination().environment().at(0),
            (view, schema) -> null);
    formulas = new ColumnFormulas(query.plan());
    Set<String> names = identifying(flow.definition().mode(), table);
    BitSet payload = new BitSet();
    for (ColumnRef column : query.columns()) {
      ColumnFormulas.forEachLeaf(
          StructType.fold(column.name()),
          column.type(),
          (path, type) -> {
            if (ColumnFormulas.isSpelled(type)) {
              types.put(path, ColumnFormulas.spelledAs(type));
            }
          });
      if (names.contains(column.name())) {
        keys.add(new Key(0, StructType.fold(column.name()), formulas.of(column)));
      } else if (column.name().equalsIgnoreCase(flow.definition().mode().payload())) {
        payload.set(column.index());
      }
    }
    spellings = formulas.spellings(payload);
    if (own.plan().outline().keepsState()) {
      List<Map<String, List<Formula>>> steps =
          new ColumnFormulas(Optimizer.simplify(query.plan(), false)).behindState();
      for (int i = 0; i < steps.size(); i++) {
        int step = i + 1;
        steps.get(i).forEach((name, ways) -> keys.add(new Key(step, name, ways)));
      }
    }
  }

  /** As they are stored with the flow. */
  static JsonObject of(OpenedFlow flow, OpenedTable opened) {
    if (!flow.queries().get(0).plan().outline().streaming()) {
      return new JsonObject();
    }
    KeyFormulas now = new KeyFormulas(flow, opened);
    JsonObject keys = new JsonObject();
    now.keys.forEach(
        key -> keys.put(key.label(), key.formulas.stream().map(KeyFormulas::stored).toList()));
    JsonObject spellings = new JsonObject();
    now.spellings.forEach((columns, types) -> spellings.put(columns, List.copyOf(types)));
    return new JsonObject()
        .put(TYPES, now.types.isEmpty() ? null : JsonObject.of(now.types))
        .put(KEYS, keys.members().isEmpty() ? null : keys)
        .put(SPELLINGS, spellings.members().isEmpty() ? null : spellings);
  }

  private static JsonObject stored(Formula formula) {
    return new JsonObject()
        .put("shape", Fingerprint.digest(formula.shape()))
        .put("inputs", formula.inputs());
  }

  /** Refuses an edit that changes a key, and a type that changes a spelling. */
  static void requireSame(OpenedFlow flow, OpenedTable opened) {
    FlowState stored = opened.state().flow(flow.name());
    if (stored == null
        || opened.plan().rebuild()
        || !flow.queries().get(0).plan().outline().streaming()) {
      return;
    }
    boolean edited = !flow.isUnchanged(opened.state()) && !flow.ranInFirstFormat();
    boolean retyped = flow.sources().anyMatch(OpenedSource::retyped);
    if (!edited && !retyped) {
      return;
    }
    KeyFormulas now = new KeyFormulas(flow, opened);
    boolean accepted = opened.plan().remedies().contains(Remedy.ACCEPT_NEW_SOURCE);
    if (stored.query().isEmpty()) {
      if (!accepted && opened.isDeclared()) {
        now.requireNoDoubt(edited && !stored.isOutdated(), retyped);
      }
      return;
    }
    for (Key key : edited ? now.keys : List.<Key>of()) {
      now.requireSame(
          key, stored.formulas().object(KEYS).list(key.label(), JsonObject.class), accepted);
    }
    if (retyped || !accepted) {
      now.requireSameText(opened, stored.formulas().object(TYPES).asStrings(), retyped);
    }
    if (retyped) {
      now.spellings.forEach(
          (name, is) ->
              now.requireSpelling(
                  name, stored.formulas().object(SPELLINGS).list(name, String.class), is));
    }
  }

  private void requireSame(Key key, List<JsonObject> was, boolean accepted) {
    boolean reshaped = differ(was, key.formulas, KeyFormulas::hasShape);
    String why =
        key.step > 0
            ? "so it needs state that its earlier rows are not in"
            : routes
                ? "so rows would go to other tables than earlier ones did"
                : "but the table's rows are found or ordered by it";
    if (reshaped && !(routes && key.step == 0)) {
      throw Problems.needsRebuild(
          flow.definition().place(),
          "The query now computes %s in another way, %s.".formatted(key.name, why));
    } else if (!accepted && differ(was, key.formulas, this::isSame)) {
      throw doubt(
          "The query now %s, %s."
              .formatted(
                  (reshaped ? "computes %s in another way" : "takes %s from another column")
                      .formatted(key.name),
                  why),
          "stored rows can stay as they are");
    }
  }

  /** Branches of a union may come or go, but none may take the place of another. */
  private static boolean differ(
      List<JsonObject> was, List<Formula> is, BiPredicate<JsonObject, Formula> same) {
    List<Formula> others = new ArrayList<>(is);
    for (JsonObject old : was) {
      others.stream()
          .filter(formula -> same.test(old, formula))
          .findFirst()
          .ifPresent(others::remove);
    }
    return !others.isEmpty() && is.size() - others.size() < was.size();
  }

  private static boolean hasShape(JsonObject old, Formula formula) {
    return old.string("shape").equals(Fingerprint.digest(formula.shape()));
  }

  /** A column that no input has any more was renamed. */
  private boolean isSame(JsonObject old, Formula formula) {
    List<String> names = old.list("inputs", String.class);
    return hasShape(old, formula)
        && IntStream.range(0, names.size())
            .allMatch(
                i ->
                    names.get(i).equals(formula.inputs().get(i))
                        || !formulas.isInput(names.get(i)));
  }

  private void requireSpelling(String name, List<String> was, Set<String> is) {
    if (!is.containsAll(was) && !was.containsAll(is)) {
      throw Problems.needsRebuild(
          flow.definition().place(),
          "The query makes text or a hash of %1$s, which was %2$s and is now %3$s, so equal values would give other results than before. To keep those, give it the type %2$s with schemaHints or a cast."
              .formatted(name, String.join(" or ", was), String.join(" or ", is)));
    }
  }

  /**
   * A STRING column, and the name of a routed table, spell a value by the type that it comes in.
   */
  private void requireSameText(OpenedTable opened, Map<String, String> earlier, boolean retyped) {
    Set<String> text = heldAsText(opened);
    types.forEach(
        (path, is) -> {
          String was = earlier.get(path);
          boolean isKey = keys.stream().anyMatch(key -> key.step == 0 && key.name.equals(path));
          boolean names = routes && isKey;
          if (was != null
              && !was.equals(is)
              && (names || (text.contains(path) && (isKey || retyped)))) {
            throw Problems.needsRebuild(
                flow.definition().place(),
                "%1$s was %2$s and is now %3$s, so equal values would %4$s than before. To keep those, give it the type %5$s with schemaHints, or cast it to %2$s."
                    .formatted(
                        path,
                        was,
                        is,
                        names ? "go to other tables" : "be stored as other texts",
                        names ? was : "STRING or " + was));
          }
        });
  }

  private static Set<String> heldAsText(OpenedTable opened) {
    Map<String, DataType> held = new HashMap<>();
    Snapshot current = opened.destination().current();
    if (current != null) {
      current
          .schema()
          .fields()
          .forEach(field -> held.put(StructType.fold(field.name()), field.type()));
    }
    for (ColumnDefinition column : opened.plan().definition().columns()) {
      DataType declared = column.type();
      if (declared != null) {
        held.put(StructType.fold(column.name()), declared);
      }
    }
    Set<String> paths = new HashSet<>();
    held.forEach(
        (name, whole) ->
            ColumnFormulas.forEachLeaf(
                name,
                whole,
                (path, type) -> {
                  if (type == Primitive.STRING) {
                    paths.add(path);
                  }
                }));
    return paths;
  }

  /** The first release stored no formulas, so any that may have changed needs the user's word. */
  private void requireNoDoubt(boolean edited, boolean retyped) {
    for (Key key : keys) {
      // Rows that are routed otherwise show in the summary, where a split key does not.
      if (edited && !routes && !key.formulas.stream().allMatch(Formula::isPlain)) {
        throw doubt(
            "The definition has changed since version 0.1 ran it, which did not store how it computed %s."
                .formatted(key.name),
            "that is computed as before");
      }
    }
    spellings.forEach(
        (name, types) -> {
          if (retyped
              && types.stream().anyMatch(type -> type.matches("DOUBLE|DECIMAL.*|TIMESTAMP"))) {
            throw doubt(
                "An input has a wider type now, and the query makes text or a hash of %s, whose type version 0.1 did not store. If that has widened, give it its earlier type with schemaHints or a cast."
                    .formatted(name),
                "it has not");
          }
        });
  }

  private DefinitionException doubt(String sentences, String harmlessIf) {
    return Problems.unsuited(
        flow.definition().place(),
        "%s Rebuild the table with a full refresh or, if %s, accept the new source."
            .formatted(sentences, harmlessIf),
        Remedy.FULL_REFRESH,
        Remedy.ACCEPT_NEW_SOURCE);
  }

  private static Set<String> identifying(FlowMode mode, TablePlan table) {
    Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    names.addAll(
        table.definition().isMultiplexed() ? RoutePattern.of(table.name()).columns() : mode.keys());
    Expr sequence = mode.sequence();
    if (sequence != null) {
      sequence.rewrite(
          node -> {
            if (node instanceof Expr.Name name) {
              names.addAll(name.parts());
            }
            return node;
          });
    }
    return names;
  }
}
