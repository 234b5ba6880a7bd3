package dev.lakebeam.sdk.internal.query;

import dev.lakebeam.sdk.internal.expr.Call;
import dev.lakebeam.sdk.internal.expr.ColumnRef;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.expr.Literal;
import dev.lakebeam.sdk.internal.expr.TypeRules;
import dev.lakebeam.sdk.internal.query.plan.Columns;
import dev.lakebeam.sdk.internal.query.plan.Plan;
import dev.lakebeam.sdk.internal.types.ArrayType;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.MapType;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * Tells how a query computes its columns from those of its inputs, through views and subqueries.
 */
public final class ColumnFormulas {
  /** The shape of a column that is read as it is. */
  private static final String INPUT = "?";

  /** An expression over several columns of a union has a formula for each choice of branches. */
  private static final int MOST_BRANCHES = 1000;

  /**
   * One way in which a column is computed.
   *
   * @param shape the expression, with a question mark for each column of an input
   * @param inputs the names of those columns, which may change while their values do not
   */
  public record Formula(String shape, List<String> inputs) {
    /** Whether it only picks a column, or a member of one. */
    public boolean isPlain() {
      return shape.matches("\\?(\\.\\w+)*");
    }
  }

  private final Plan plan;
  private final Map<Integer, List<Expression>> definitions = new HashMap<>();
  private final Map<Integer, String> inputs = new HashMap<>();

  public ColumnFormulas(Plan plan) {
    this.plan = plan;
    plan.operators().forEach(this::note);
  }

  public boolean isInput(String name) {
    return inputs.containsValue(name);
  }

  /** One for each branch of a union. Casts are left out, as they come and go with inputs' types. */
  public List<Formula> of(Expression column) {
    return of(column, cast -> true);
  }

  private List<Formula> of(Expression value, Predicate<Call> leftOut) {
    if (value instanceof ColumnRef column) {
      List<Expression> branches = definitions.get(column.index());
      return branches == null
          ? List.of(
              new Formula(
                  INPUT,
                  List.of(inputs.getOrDefault(column.index(), StructType.fold(column.name())))))
          : branches.stream().flatMap(branch -> of(branch, leftOut).stream()).toList();
    } else if (value instanceof Call call && isCast(call) && leftOut.test(call)) {
      return of(call.arguments().get(0), leftOut);
    } else if (value.children().isEmpty()) {
      return List.of(new Formula(text(value), List.of()));
    }
    List<List<Formula>> choices = List.of(List.of());
    for (Expression child : value.children()) {
      List<Formula> branches = of(child, leftOut);
      choices =
          choices.stream()
              .flatMap(
                  chosen -> branches.stream().map(next -> Columns.concat(chosen, List.of(next))))
              .limit(MOST_BRANCHES)
              .toList();
    }
    return choices.stream().map(parts -> over(value, parts)).toList();
  }

  private static Formula over(Expression value, List<Formula> parts) {
    List<Expression> shapes =
        IntStream.range(0, parts.size())
            .<Expression>mapToObj(
                i -> new ColumnRef(i, parts.get(i).shape, value.children().get(i).type()))
            .toList();
    return new Formula(
        value.withChildren(shapes).toString(),
        parts.stream().flatMap(part -> part.inputs.stream()).toList());
  }

  /**
   * The formulas of the keys and arguments of each step that keeps state over a stream, in the
   * order of the steps and their inputs, and by the columns' names.
   */
  public List<Map<String, List<Formula>>> behindState() {
    List<Map<String, List<Formula>>> steps = new ArrayList<>();
    addSteps(plan, steps);
    return steps;
  }

  private void addSteps(Plan step, List<Map<String, List<Formula>>> steps) {
    step.inputs().forEach(input -> addSteps(input, steps));
    if (!step.inputs().stream().allMatch(ColumnFormulas::appends)) {
      return;
    }
    // The step has its own names for its columns, which an edit below it leaves alone.
    List<Expression> used = new ArrayList<>();
    if (step instanceof Plan.Windowed windowed) {
      used.addAll(windowed.partition());
    } else if (step instanceof Plan.Group group) {
      used.addAll(group.keys());
      used.addAll(group.expressions());
    } else if (step instanceof Plan.Sessions sessions) {
      used.addAll(sessions.keys());
      used.add(sessions.span());
    } else if (step instanceof Plan.Join join) {
      used.add(join.condition());
    } else {
      return;
    }
    Set<ColumnRef> named = new LinkedHashSet<>();
    used.forEach(
        value ->
            value.visit(
                node -> {
                  if (node instanceof ColumnRef column) {
                    named.add(column);
                  }
                }));
    // State may widen, so a cast that takes something away must count.
    Predicate<Call> widens =
        cast -> cast.type().equals(TypeRules.common(cast.type(), cast.arguments().get(0).type()));
    for (Plan input : step.inputs()) {
      Map<String, List<Formula>> columns = new TreeMap<>();
      named.stream()
          .filter(input.output()::contains)
          .forEach(
              column ->
                  columns.merge(
                      StructType.fold(column.name()), of(column, widens), Columns::concat));
      steps.add(columns);
    }
  }

  /** What follows a running aggregate is computed anew from that one's state. */
  private static boolean appends(Plan plan) {
    return plan.streams()
        && plan.operators()
            .noneMatch(
                step ->
                    step instanceof Plan.Group group
                        && group.streams()
                        && !group.measures().isEmpty()
                        && group.operators().noneMatch(Plan.Watermarked.class::isInstance));
  }

  /**
   * The types of the numbers and times that become text or a hash, by their columns.
   *
   * @param parsedAgain columns whose text does not last
   */
  public Map<String, Set<String>> spellings(BitSet parsedAgain) {
    Map<String, Set<String>> spellings = new TreeMap<>();
    definitions.forEach(
        (column, values) -> {
          if (!parsedAgain.get(column)) {
            values.forEach(value -> value.visit(node -> noteSpellings(node, spellings)));
          }
        });
    return spellings;
  }

  private static void noteSpellings(Expression node, Map<String, Set<String>> spellings) {
    if (!(node instanceof Call call)) {
      return;
    }
    boolean hashes = call.name().matches("(?i)hash|xxhash64");
    boolean text =
        call.type() == Primitive.STRING || call.type().equals(new ArrayType(Primitive.STRING));
    if (!hashes
        && !(text
            && (isCast(call) || call.name().matches("(?i)to_(json|csv)|format_string|printf")))) {
      return;
    }
    for (Expression value : call.arguments()) {
      Set<String> names = new TreeSet<>();
      value.visit(
          part -> {
            if (part instanceof ColumnRef column) {
              names.add(StructType.fold(column.name()));
            }
          });
      if (!names.isEmpty()) {
        // A struct that is built here may gain columns, so its members go by their own names.
        boolean built = value instanceof Call && value.type() instanceof StructType;
        forEachLeaf(
            built ? "" : String.join(", ", names),
            value.type(),
            (path, type) -> {
              if (isSpelled(type)) {
                spellings
                    .computeIfAbsent(path, none -> new TreeSet<>())
                    .add(hashes ? type.toString() : spelledAs(type));
              }
            });
      }
    }
  }

  /** Visits the simple types within a type, each with the names down to it. */
  public static void forEachLeaf(String path, DataType type, BiConsumer<String, DataType> action) {
    if (type instanceof StructType struct) {
      for (Field field : struct.fields()) {
        String member = (path.isEmpty() ? "" : path + ".") + StructType.fold(field.name());
        forEachLeaf(member, field.type(), action);
      }
    } else if (type instanceof ArrayType array) {
      forEachLeaf(path, array.element(), action);
    } else if (type instanceof MapType map) {
      forEachLeaf(path, map.entry(), action);
    } else {
      action.accept(path, type);
    }
  }

  /** Whether a value's text changes as the type widens. */
  public static boolean isSpelled(DataType type) {
    return TypeRules.isNumeric(type) || TypeRules.isDateOrTime(type);
  }

  /** One name for the types whose values have the same text. */
  public static String spelledAs(DataType type) {
    return (TypeRules.isIntegral(type) ? Primitive.BIGINT : type).toString();
  }

  private static boolean isCast(Call call) {
    return call.name().matches("(?i)(try_)?cast");
  }

  /** Numbers are spelled alike in every type, which may widen. */
  private static String text(Expression leaf) {
    return leaf instanceof Literal literal
            && TypeRules.isNumeric(literal.type())
            && literal.value() instanceof Number number
            && Double.isFinite(number.doubleValue())
        ? new BigDecimal(number.toString()).stripTrailingZeros().toPlainString()
        : leaf.toString();
  }

  private void note(Plan step) {
    if (step instanceof Plan.Read read) {
      read.output().forEach(column -> inputs.put(column.index(), StructType.fold(column.name())));
    } else if (step instanceof Plan.Extend extend) {
      define(extend.columns(), extend.values());
    } else if (step instanceof Plan.Union union) {
      union.columns().forEach(values -> define(union.output(), values));
    } else if (step instanceof Plan.Explode explode) {
      define(List.of(explode.element()), List.of(explode.collection()));
    }
  }

  private void define(List<ColumnRef> columns, List<? extends Expression> values) {
    for (int i = 0; i < columns.size(); i++) {
      definitions
          .computeIfAbsent(columns.get(i).index(), none -> new ArrayList<>())
          .add(values.get(i));
    }
  }
}
