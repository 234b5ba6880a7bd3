package dev.lakebeam.sdk.internal.sql.ast;

import static java.util.stream.Collectors.joining;

import dev.lakebeam.sdk.internal.types.IntervalType;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Writes a query as SQL in one spelling. Queries that may give different rows get different texts,
 * which is how a changed definition is noticed, so every part of the syntax must show here.
 */
public final class QueryPrinter {
  private QueryPrinter() {}

  public static String print(Query query) {
    if (query instanceof Query.Select select) {
      return select(select);
    } else if (query instanceof Query.SetOperation set) {
      return "("
          + print(set.left())
          + ") "
          + set.kind()
          + (set.all() ? " ALL (" : " (")
          + print(set.right())
          + ")";
    } else if (query instanceof Query.Values values) {
      return "VALUES " + list(values.rows(), row -> "(" + list(row, Expr::sql) + ")");
    } else if (query instanceof Query.With with) {
      return (with.ctes().stream().anyMatch(cte -> cte.levels() > 0) ? "WITH RECURSIVE " : "WITH ")
          + list(with.ctes(), QueryPrinter::cte)
          + " "
          + print(with.body());
    }
    Query.Ordered ordered = (Query.Ordered) query;
    return "("
        + print(ordered.query())
        + ")"
        + (ordered.orderBy().isEmpty()
            ? ""
            : " ORDER BY " + list(ordered.orderBy(), QueryPrinter::key))
        + clause("LIMIT", ordered.limit())
        + clause("OFFSET", ordered.offset());
  }

  public static String print(Relation relation) {
    if (relation instanceof Relation.Table table) {
      return (table.stream() ? "STREAM " : "") + table(table);
    } else if (relation instanceof Relation.TableFunction call) {
      List<String> arguments = new ArrayList<>(call.args().stream().map(Expr::sql).toList());
      new TreeMap<>(call.options())
          .forEach((name, value) -> arguments.add(SqlText.name(name) + " => " + value.sql()));
      return (call.stream() ? "STREAM " : "")
          + call.name()
          + "("
          + String.join(", ", arguments)
          + ")";
    } else if (relation instanceof Relation.Derived derived) {
      return "(" + print(derived.query()) + ")";
    } else if (relation instanceof Relation.Aliased aliased) {
      return print(aliased.relation())
          + " AS "
          + SqlText.name(aliased.alias())
          + columns(aliased.columns());
    } else if (relation instanceof Relation.Watermarked marked) {
      return print(marked.input())
          + clause("WATERMARK", marked.time())
          + (marked.alias() == null ? "" : " AS " + SqlText.name(marked.alias()))
          + clause(
              "DELAY OF",
              new Expr.Literal(
                  IntervalType.Unit.SECOND.alone().struct(),
                  List.of(marked.delay().dividedBy(ChronoUnit.MICROS.getDuration()))));
    } else if (relation instanceof Relation.Lateral lateral) {
      return "LATERAL (" + print(lateral.query()) + ")";
    } else if (relation instanceof Relation.Pivot pivot) {
      return "%s PIVOT (%s FOR (%s) IN (%s))"
          .formatted(
              print(pivot.input()),
              list(pivot.aggregates(), QueryPrinter::item),
              list(pivot.columns(), Expr::sql),
              list(pivot.values(), QueryPrinter::item));
    } else if (relation instanceof Relation.Unpivot unpivot) {
      return "%s UNPIVOT %s NULLS (%s FOR %s IN (%s))"
          .formatted(
              print(unpivot.input()),
              unpivot.keepsNulls() ? "INCLUDE" : "EXCLUDE",
              columns(unpivot.values()),
              SqlText.name(unpivot.name()),
              list(unpivot.groups(), QueryPrinter::item));
    } else if (relation instanceof Relation.Join join) {
      return join(join);
    }
    Relation.LateralView view = (Relation.LateralView) relation;
    return print(view.input())
        + clause(view.outer() ? "LATERAL VIEW OUTER" : "LATERAL VIEW", view.generator())
        + (view.alias() == null ? "" : " " + SqlText.name(view.alias()))
        + (view.columns().isEmpty() ? "" : " AS " + list(view.columns(), SqlText::name));
  }

  /** The keyword and the expression after a space, or nothing if there is no expression. */
  public static String clause(String keyword, @Nullable Expr value) {
    return value == null ? "" : " " + keyword + " " + value.sql();
  }

  /** The names in parentheses after a space, or nothing if there are none. */
  public static String columns(List<String> names) {
    return names.isEmpty() ? "" : " (" + list(names, SqlText::name) + ")";
  }

  /** The keyword and the pairs, by name, after a space, or nothing if there are none. */
  public static String options(String keyword, Map<String, String> pairs) {
    return pairs.isEmpty()
        ? ""
        : " "
            + keyword
            + " ("
            + list(
                new TreeMap<>(pairs).entrySet(),
                pair -> SqlText.name(pair.getKey()) + " = " + SqlText.string(pair.getValue()))
            + ")";
  }

  private static String select(Query.Select select) {
    return (select.distinct() ? "SELECT DISTINCT " : "SELECT ")
        + list(select.items(), QueryPrinter::item)
        + (select.from() == null ? "" : " FROM " + print(select.from()))
        + clause("WHERE", select.where())
        + (select.groupBy() == null ? "" : " GROUP BY " + groups(select.groupBy()))
        + clause("HAVING", select.having())
        + clause("QUALIFY", select.qualify());
  }

  private static String item(Query.Item item) {
    List<String> aliases = item.aliases();
    return item.value().sql()
        + (aliases.isEmpty() ? "" : " AS")
        + (aliases.size() == 1 ? " " + SqlText.name(aliases.get(0)) : columns(aliases));
  }

  private static String groups(Query.GroupBy by) {
    String keys = by.all() ? "ALL" : list(by.keys(), Expr::sql);
    return by.sets().isEmpty()
        ? keys
        : keys
            + " GROUPING SETS ("
            + list(by.sets(), set -> "(" + list(set, key -> by.keys().get(key).sql()) + ")")
            + ")";
  }

  private static String cte(Query.Cte cte) {
    return SqlText.name(cte.name()) + columns(cte.columns()) + " AS (" + print(cte.query()) + ")";
  }

  private static String key(SortKey key) {
    return key.value().sql()
        + (key.descending() ? " DESC" : " ASC")
        + (key.nullsFirst() ? " NULLS FIRST" : " NULLS LAST");
  }

  private static String table(Relation.Table table) {
    String name =
        table.byPath()
            ? "delta." + SqlText.name(table.name())
            : Stream.of(table.name().split("\\.", -1)).map(SqlText::name).collect(joining("."));
    return name
        + clause("VERSION AS OF", table.versionAsOf())
        + clause("TIMESTAMP AS OF", table.timestampAsOf())
        + options("WITH", table.options());
  }

  private static String join(Relation.Join join) {
    String right = print(join.right());
    return print(join.left())
        + (join.natural() ? " NATURAL " : " ")
        + join.kind()
        + " JOIN "
        + (join.right() instanceof Relation.Join || join.right() instanceof Relation.LateralView
            ? "(" + right + ")"
            : right)
        + clause("ON", join.on())
        + (join.using().isEmpty() ? "" : " USING" + columns(join.using()));
  }

  private static <T> String list(Collection<T> all, Function<T, String> text) {
    return all.stream().map(text).collect(joining(", "));
  }
}
