package dev.lakebeam.sdk.internal.query.maintain;

import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.expr.Aggregate;
import dev.lakebeam.sdk.internal.expr.Call;
import dev.lakebeam.sdk.internal.expr.ColumnRef;
import dev.lakebeam.sdk.internal.expr.Comparison;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.expr.Expressions;
import dev.lakebeam.sdk.internal.expr.Literal;
import dev.lakebeam.sdk.internal.expr.TypeRules;
import dev.lakebeam.sdk.internal.query.plan.Columns;
import dev.lakebeam.sdk.internal.query.plan.Plan;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * A grouping as partial results, which are stored for each group and take in each change. Sums and
 * counts take removed rows out again. For the other aggregates a removal may leave a group stale,
 * and it is then computed again from its rows.
 */
final class Fold implements Serializable {
  /** Which of a change's rows a partial result counts. */
  private enum Counts {
    /** Added rows, less removed ones. */
    BOTH,
    ADDED,
    /** Such a partial result lasts for one refresh. */
    REMOVED
  }

  private record Part(Aggregate function, Expression filter, Counts counts)
      implements Serializable {}

  private static final Set<String> EXTREMES = Set.of("min", "max", "bool_and", "bool_or");

  private final Algebra algebra;
  private final List<ColumnRef> keys;
  private final Map<Part, ColumnRef> parts = new LinkedHashMap<>();
  private final List<ColumnRef> results = new ArrayList<>();
  private final List<Expression> values = new ArrayList<>();
  private final List<Expression> staleWhen = new ArrayList<>();
  private Expression live = Literal.TRUE;

  private Fold(Plan.Group group, Algebra algebra) {
    this.algebra = algebra;
    this.keys = group.keys().stream().distinct().toList();
  }

  /** For rows that are never removed. */
  static Fold ofAppends(Plan.Group group, BitSet wanted, Algebra algebra) {
    Fold fold = new Fold(group, algebra);
    for (Plan.Measure measure : group.measuresIn(wanted)) {
      fold.results.add(measure.column());
      fold.values.add(fold.result(measure.function(), measure.filter(), Counts.ADDED));
    }
    return fold;
  }

  /**
   * For a grouping that {@link #suits} it.
   *
   * @param generation greater than at any earlier refresh
   */
  static Fold ofChanges(Plan.Group group, BitSet wanted, long generation, Algebra algebra) {
    Fold fold = new Fold(group, algebra);
    fold.live = isPositive(fold.result(Algebra.aggregate("count"), Literal.TRUE, Counts.BOTH));
    for (Plan.Measure measure : group.measuresIn(wanted)) {
      fold.results.add(measure.column());
      fold.values.add(fold.retractable(measure.function(), measure.filter(), generation));
    }
    return fold;
  }

  /** Whether the partial results are small, and the same in whichever order the rows come. */
  static boolean suits(Plan.Group group, BitSet wanted) {
    return group.measuresIn(wanted).stream()
        .map(Plan.Measure::function)
        .allMatch(
            function ->
                function.name().equals(Plan.Measure.ONLY)
                    || (isSmall(function.stateType())
                        && !function.name().matches("(first|last|listagg).*")));
  }

  private static boolean isSmall(DataType type) {
    return type instanceof StructType struct
        ? struct.fields().stream().allMatch(field -> isSmall(field.type()))
        : TypeRules.isAtomic(type);
  }

  private Expression retractable(Aggregate function, Expression filter, long generation) {
    String name = function.name();
    if (name.equals("count") || name.equals("count_if")) {
      return result(function, filter, Counts.BOTH);
    } else if (name.equals("sum") || name.equals("avg")) {
      return sum(function, filter);
    } else if (name.equals(Plan.Measure.ONLY)) {
      // The one value is never removed but to be replaced.
      return result(
          Algebra.aggregate("max_by", function.arguments().get(0), Algebra.whole(generation)),
          filter,
          Counts.ADDED);
    }
    Expression value = result(function, filter, Counts.ADDED);
    staleWhen.add(
        EXTREMES.contains(name)
            ? new Comparison(
                Comparison.Operator.EQUAL, result(function, filter, Counts.REMOVED), value)
            : anyRemoved());
    return value;
  }

  private Expression sum(Aggregate function, Expression filter) {
    Expression argument = function.arguments().get(0);
    Expression count = result(Algebra.aggregate("count", argument), filter, Counts.BOTH);
    Expression value;
    if (function.type() == Primitive.DOUBLE) {
      Aggregate precise = PreciseSum.of(argument);
      staleWhen.add(
          Expressions.and(
              List.of(anyRemoved(), PreciseSum.isUnsure(partial(precise, filter, Counts.BOTH)))));
      Expression total = result(precise, filter, Counts.BOTH);
      value = function.name().equals("avg") ? Algebra.call("/", total, count) : total;
    } else {
      value = result(function, filter, Counts.BOTH);
    }
    return Expressions.caseWhen(
        List.of(isPositive(count)), List.of(value, Literal.NULL), Place.NOWHERE);
  }

  private Expression anyRemoved() {
    return isPositive(result(Algebra.aggregate("count"), Literal.TRUE, Counts.REMOVED));
  }

  private static Expression isPositive(Expression count) {
    return new Comparison(Comparison.Operator.GREATER, count, Algebra.whole(0));
  }

  private Expression result(Aggregate function, Expression filter, Counts counts) {
    return Partials.finished(function, partial(function, filter, counts));
  }

  private ColumnRef partial(Aggregate function, Expression filter, Counts counts) {
    return parts.computeIfAbsent(
        new Part(function, filter, counts),
        part ->
            algebra.column(
                Algebra.Series.PARTIAL, parts.size(), label(part), function.stateType()));
  }

  /** A name that outlasts a widening of the arguments' types, and the count of refreshes. */
  private static String label(Part part) {
    List<Expression> arguments =
        part.function.arguments().stream().map(argument -> argument.rewrite(Fold::uncast)).toList();
    boolean numbered = part.function.name().equals("max_by") && arguments.get(1) instanceof Literal;
    return part.function.withArguments(numbered ? arguments.subList(0, 1) : arguments)
        + (part.filter.equals(Literal.TRUE) ? "" : " where " + part.filter.rewrite(Fold::uncast));
  }

  static Expression uncast(Expression value) {
    return value instanceof Call call
            && call.name().equals("CAST")
            && TypeRules.isNumeric(call.type())
            && call.type().equals(TypeRules.common(call.type(), call.arguments().get(0).type()))
        ? call.arguments().get(0)
        : value;
  }

  List<ColumnRef> keys() {
    return keys;
  }

  /** The columns that are stored. */
  List<ColumnRef> stored() {
    return Columns.concat(
        keys,
        parts.entrySet().stream()
            .filter(part -> part.getKey().counts != Counts.REMOVED)
            .map(Map.Entry::getValue)
            .toList());
  }

  /** For each stored column, the key that it is, or the first result that is made of it. */
  List<ColumnRef> storedFor() {
    return stored().stream()
        .map(
            column ->
                IntStream.range(0, values.size())
                    .filter(i -> values.get(i).columns().get(column.index()))
                    .mapToObj(results::get)
                    .findFirst()
                    .orElse(column))
        .toList();
  }

  /** The stored columns, and those that last for one refresh. */
  List<ColumnRef> columns() {
    return Columns.concat(keys, List.copyOf(parts.values()));
  }

  List<ColumnRef> output() {
    return Columns.concat(keys, results);
  }

  /** The columns of the grouping's input that it takes. */
  BitSet needs() {
    return Columns.ids(
        Columns.concat(
            keys,
            parts.keySet().stream()
                .flatMap(
                    part ->
                        Columns.concat(part.function.arguments(), List.of(part.filter)).stream())
                .toList()));
  }

  /** True for a group that still has rows. */
  Expression live() {
    return live;
  }

  /** True for a group whose partial results no longer tell its result. */
  Expression stale() {
    return Expressions.and(List.of(live, Expressions.or(staleWhen)));
  }

  /** The groups of added rows. */
  Plan ofAdded(Plan rows) {
    return groups(rows, Counts.REMOVED, false);
  }

  /** The groups of removed rows. */
  Plan ofRemoved(Plan rows) {
    return groups(rows, Counts.ADDED, true);
  }

  private Plan groups(Plan rows, Counts skipped, boolean negated) {
    List<Plan.Measure> measures = new ArrayList<>();
    List<Expression> partials = new ArrayList<>();
    parts.forEach(
        (part, column) -> {
          ColumnRef own =
              algebra.column(Algebra.Series.MERGED, partials.size(), column.name(), column.type());
          if (part.counts != skipped) {
            measures.add(new Plan.Measure(own, Partials.of(part.function), part.filter));
          }
          partials.add(
              part.counts == skipped
                  ? Partials.empty(part.function)
                  : negated && part.counts == Counts.BOTH ? Partials.negated(own) : own);
        });
    return new Plan.Extend(
        new Plan.Group(rows, keys, measures), List.copyOf(parts.values()), partials);
  }

  /** Stored groups, with the columns that {@link #merge} takes. */
  Plan ofStored(Plan groups) {
    List<Part> passing =
        parts.keySet().stream().filter(part -> part.counts == Counts.REMOVED).toList();
    return new Plan.Extend(
        groups,
        passing.stream().map(parts::get).toList(),
        passing.stream().<Expression>map(part -> Partials.empty(part.function)).toList());
  }

  /** One row for each group. Earlier plans count as earlier rows. */
  Plan merge(List<Plan> groups) {
    List<Plan.Measure> measures = new ArrayList<>();
    parts.forEach(
        (part, column) ->
            measures.add(
                new Plan.Measure(
                    algebra.column(
                        Algebra.Series.MERGED, measures.size(), column.name(), column.type()),
                    Partials.merged(part.function, column),
                    Literal.TRUE)));
    return new Plan.Extend(
        new Plan.Group(Algebra.union(groups, columns()), keys, measures),
        List.copyOf(parts.values()),
        measures.stream().<Expression>map(Plan.Measure::column).toList());
  }

  /**
   * The grouping's result for stored groups. With no keys there is a row even if there are none.
   */
  Plan finish(List<Plan> groups) {
    Plan rows =
        keys.isEmpty()
            ? merge(groups.stream().map(this::ofStored).toList())
            : Algebra.union(groups, stored());
    return Algebra.union(
        List.of(new Plan.Extend(rows, List.copyOf(results), List.copyOf(values))), output());
  }
}
