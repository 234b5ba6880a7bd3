package dev.lakebeam.sdk.internal.query;

import dev.lakebeam.sdk.internal.expr.function.Functions;
import dev.lakebeam.sdk.internal.sql.ast.Expr;
import dev.lakebeam.sdk.internal.sql.ast.Query;
import dev.lakebeam.sdk.internal.sql.ast.Relation;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Recognizes, by syntax, the calls that are more than a function of one row. */
final class CallKinds {
  private static final Set<String> GENERATORS =
      Set.of(
          "explode",
          "explode_outer",
          "posexplode",
          "posexplode_outer",
          "inline",
          "inline_outer",
          "variant_explode",
          "variant_explode_outer",
          "stack",
          "json_tuple");

  private CallKinds() {}

  static boolean isGenerator(String name) {
    return GENERATORS.contains(name);
  }

  /** Whether the table function makes its rows from its arguments, and so reads nothing. */
  static boolean makesRows(String name) {
    return name.equals("range") || isGenerator(name);
  }

  /** The generator that a join applies to each left row, as in {@code t, explode(t.tags)}. */
  static Relation.@Nullable TableFunction lateralGenerator(Relation.Join join) {
    Relation right = join.right() instanceof Relation.Aliased as ? as.relation() : join.right();
    boolean inner =
        join.kind() == Relation.JoinKind.INNER || join.kind() == Relation.JoinKind.CROSS;
    boolean always = join.on() == null || join.on().equals(Expr.TRUE);
    return right instanceof Relation.TableFunction call
            && isGenerator(call.name())
            && (inner || (join.kind() == Relation.JoinKind.LEFT && always))
            && !join.natural()
            && join.using().isEmpty()
        ? call
        : null;
  }

  static boolean isAggregate(Expr expr) {
    return expr instanceof Expr.Call call
        && call.over() == null
        && Functions.isAggregate(call.name());
  }

  /** Whether the SELECT makes one row of several. */
  static boolean groups(Query.Select select) {
    return select.groupBy() != null
        || select.having() != null
        || (select.qualify() != null && select.qualify().contains(CallKinds::isAggregate))
        || select.items().stream().anyMatch(item -> item.value().contains(CallKinds::isAggregate));
  }

  static boolean calls(List<Expr> exprs, String function) {
    return nodes(exprs).stream()
        .anyMatch(e -> e instanceof Expr.Call call && call.name().equals(function));
  }

  static boolean anyDistinct(List<Expr> exprs) {
    return nodes(exprs).stream().anyMatch(e -> e instanceof Expr.Call call && call.distinct());
  }

  static @Nullable Query subquery(Expr expr) {
    if (expr instanceof Expr.Subquery scalar) {
      return scalar.query();
    } else if (expr instanceof Expr.Exists exists) {
      return exists.query();
    }
    return expr instanceof Expr.InSubquery in ? in.query() : null;
  }

  /** The expressions and all their parts, outside subqueries. */
  static List<Expr> nodes(List<Expr> exprs) {
    List<Expr> all = new ArrayList<>(exprs);
    for (int i = 0; i < all.size(); i++) {
      all.addAll(all.get(i).children());
    }
    return all;
  }
}
