package dev.lakebeam.sdk.internal.query;

import dev.lakebeam.sdk.internal.expr.Call;
import dev.lakebeam.sdk.internal.expr.Coalesce;
import dev.lakebeam.sdk.internal.expr.ColumnRef;
import dev.lakebeam.sdk.internal.expr.Comparison;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.expr.Expressions;
import dev.lakebeam.sdk.internal.expr.TypeRules;
import dev.lakebeam.sdk.internal.query.plan.Plan;
import dev.lakebeam.sdk.internal.query.plan.WindowFunction;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.DecimalType;
import dev.lakebeam.sdk.internal.types.Primitive;
import java.io.Serializable;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Follows the columns of a query's inputs to its result. */
public final class ColumnTrace {
  /** The functions that give one of the values of their first argument. */
  public static final Set<String> PICKING =
      Set.of(
          "min",
          "max",
          "first",
          "last",
          "first_value",
          "last_value",
          "any_value",
          "min_by",
          "max_by",
          "mode");

  /**
   * What becomes of one column.
   *
   * @param copies the result's columns that hold its values, or are joined on being equal to them
   * @param derived the result's other columns that are computed from it
   * @param aliases the names that its values have on the way
   */
  public record Fate(Set<String> copies, Set<String> derived, Set<String> aliases) {}

  /**
   * A column of an input whose values reach another column.
   *
   * @param isCopy whether they do so as they are
   */
  public record Origin(String input, String column, boolean isCopy) implements Serializable {}

  private final List<Plan.Read> reads = new ArrayList<>();
  private final Map<Integer, List<Integer>> copiedTo = new HashMap<>();
  private final Map<Integer, List<Integer>> usedBy = new HashMap<>();
  private final Map<Integer, List<String>> results = new HashMap<>();
  private final Map<Integer, List<String>> names = new HashMap<>();

  public ColumnTrace(AnalyzedQuery query) {
    query.columns().forEach(column -> add(results, column.index(), column.name()));
    visit(query.plan());
  }

  /** By name, what becomes of the columns of one of the sources that the query was bound to. */
  public Map<String, Fate> of(Source input) {
    Map<String, List<Integer>> columns = new LinkedHashMap<>();
    reads.stream()
        .filter(read -> read.source().equals(input))
        .forEach(
            read -> read.output().forEach(column -> add(columns, column.name(), column.index())));
    Map<String, Fate> fates = new LinkedHashMap<>();
    columns.forEach(
        (name, ids) -> {
          Set<Integer> same = reach(ids, List.of(copiedTo));
          Set<String> derived = lookUp(results, reach(ids, List.of(copiedTo, usedBy)));
          derived.removeAll(lookUp(results, same));
          fates.put(name, new Fate(lookUp(results, same), derived, lookUp(names, same)));
        });
    return fates;
  }

  /**
   * By the id of each of the plan's columns, where its values come from.
   *
   * @param inputs names a source, or gives null for one that is no input
   */
  public Map<Integer, Set<Origin>> origins(Function<Source, @Nullable String> inputs) {
    Map<Integer, Set<Origin>> origins = new HashMap<>();
    for (Plan.Read read : reads) {
      String input = inputs.apply(read.source());
      for (ColumnRef column : read.output()) {
        Set<Integer> same = reach(List.of(column.index()), List.of(copiedTo));
        for (int id : reach(List.of(column.index()), List.of(copiedTo, usedBy))) {
          if (input != null) {
            origins
                .computeIfAbsent(id, first -> new LinkedHashSet<>())
                .add(new Origin(input, column.name(), same.contains(id)));
          }
        }
      }
    }
    return origins;
  }

  private void visit(Plan plan) {
    plan.inputs().forEach(this::visit);
    if (plan instanceof Plan.Read read) {
      reads.add(read);
    } else if (plan instanceof Plan.Checked checked) {
      checked.output().forEach(column -> add(names, column.index(), column.name()));
    } else if (plan instanceof Plan.Extend extend) {
      link(extend.values(), extend.columns());
    } else if (plan instanceof Plan.Expand expand) {
      expand.variants().forEach(values -> link(values, expand.columns()));
    } else if (plan instanceof Plan.Union union) {
      union.columns().forEach(values -> link(values, union.output()));
    } else if (plan instanceof Plan.Explode explode) {
      use(explode.collection(), explode.element());
    } else if (plan instanceof Plan.Group group) {
      group.measures().forEach(this::link);
    } else if (plan instanceof Plan.Windowed windowed) {
      for (int i = 0; i < windowed.columns().size(); i++) {
        ColumnRef column = windowed.columns().get(i);
        link(windowed.functions().get(i), column);
      }
    } else if (plan instanceof Plan.Join join
        && join.kind() != Plan.JoinKind.ANTI
        && join.mark() == null) {
      Expressions.conjuncts(join.condition()).forEach(this::linkEquals);
    }
  }

  private void link(List<? extends Expression> values, List<ColumnRef> columns) {
    for (int i = 0; i < values.size(); i++) {
      link(values.get(i), columns.get(i));
    }
  }

  private void link(Expression value, ColumnRef column) {
    copied(value).forEach(from -> add(copiedTo, from.index(), column.index()));
    use(value, column);
  }

  private void link(Plan.Measure measure) {
    List<Expression> arguments = measure.function().arguments();
    if (PICKING.contains(measure.function().name())) {
      link(arguments.get(0), measure.column());
    } else if (!measure.function().name().equals("count")) {
      arguments.forEach(value -> use(value, measure.column()));
    }
  }

  private void link(WindowFunction function, ColumnRef column) {
    function.reads().forEach(value -> use(value, column));
    if (function instanceof WindowFunction.Shift shift) {
      link(shift.value(), column);
      link(shift.otherwise(), column);
    } else if (function instanceof WindowFunction.Nth nth) {
      link(nth.value(), column);
    } else if (function instanceof WindowFunction.Framed framed
        && PICKING.contains(framed.function().name())) {
      link(framed.function().arguments().get(0), column);
    }
  }

  private void linkEquals(Expression condition) {
    if (condition instanceof Comparison test && test.op() == Comparison.Operator.EQUAL) {
      for (ColumnRef left : copied(test.left())) {
        for (ColumnRef right : copied(test.right())) {
          add(copiedTo, left.index(), right.index());
          add(copiedTo, right.index(), left.index());
        }
      }
    }
  }

  private void use(Expression value, ColumnRef column) {
    value.columns().stream().forEach(from -> add(usedBy, from, column.index()));
  }

  /** The columns whose values the expression gives as they are, but for their type. */
  private static List<ColumnRef> copied(Expression value) {
    if (value instanceof ColumnRef column) {
      return List.of(column);
    }
    boolean passes =
        value instanceof Coalesce
            || (value instanceof Call call
                && call.name().matches("(?i)(try_)?cast")
                && keepsValues(call.arguments().get(0).type(), call.type()));
    return passes
        ? value.children().stream().flatMap(child -> copied(child).stream()).toList()
        : List.of();
  }

  /** Whether values stay apart. Text is read as any type, and only its values tell how well. */
  private static boolean keepsValues(DataType from, DataType to) {
    if (from == Primitive.STRING || to == Primitive.STRING) {
      return TypeRules.isAtomic(from) && TypeRules.isAtomic(to);
    } else if (TypeRules.isFloatingPoint(to)) {
      return TypeRules.isNumeric(from) && (to == Primitive.DOUBLE || from == to);
    } else if (to instanceof DecimalType decimal) {
      return TypeRules.isIntegral(from)
          || (from instanceof DecimalType own && own.scale() <= decimal.scale());
    }
    return (TypeRules.isIntegral(from) && TypeRules.isIntegral(to))
        || (from == Primitive.DATE && to == Primitive.TIMESTAMP_NTZ);
  }

  private static Set<Integer> reach(List<Integer> start, List<Map<Integer, List<Integer>>> links) {
    Set<Integer> reached = new HashSet<>(start);
    Deque<Integer> open = new ArrayDeque<>(start);
    while (!open.isEmpty()) {
      Integer from = open.remove();
      links.stream()
          .flatMap(link -> link.getOrDefault(from, List.of()).stream())
          .filter(reached::add)
          .forEach(open::add);
    }
    return reached;
  }

  private static Set<String> lookUp(Map<Integer, List<String>> named, Set<Integer> ids) {
    return ids.stream()
        .flatMap(id -> named.getOrDefault(id, List.of()).stream())
        .collect(Collectors.toCollection(TreeSet::new));
  }

  private static <K, V> void add(Map<K, List<V>> lists, K key, V value) {
    lists.computeIfAbsent(key, unused -> new ArrayList<>()).add(value);
  }
}
