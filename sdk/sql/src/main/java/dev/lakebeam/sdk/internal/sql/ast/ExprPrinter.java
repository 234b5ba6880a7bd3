package dev.lakebeam.sdk.internal.sql.ast;

import dev.lakebeam.sdk.internal.text.ValueText;
import dev.lakebeam.sdk.internal.types.Primitive;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Collectors;

/** Writes an expression as SQL, or without quotes as Spark does for a column's default name. */
final class ExprPrinter {
  private static final Set<String> INFIX =
      Set.of(
          "+", "-", "*", "/", "%", "div", "&", "|", "^", "=", "!=", "<", "<=", ">", ">=", "<=>",
          "and", "or");

  private final boolean quoted;

  ExprPrinter(boolean quoted) {
    this.quoted = quoted;
  }

  static String columnName(Expr expr) {
    if (expr instanceof Expr.Name name) {
      return name.last();
    } else if (expr instanceof Expr.Named named) {
      return named.name();
    } else if (expr instanceof Expr.Call call && call.name().equals("window")) {
      return call.name();
    } else if (expr instanceof Expr.Cast cast && keepsName(cast.value())) {
      return columnName(cast.value());
    } else if (expr instanceof Expr.JsonPath path) {
      for (int i = path.steps().size() - 1; i >= 0; i--) {
        if (path.steps().get(i) instanceof Expr.JsonPath.Key key) {
          return key.name();
        }
      }
    }
    return new ExprPrinter(false).print(expr);
  }

  private static boolean keepsName(Expr expr) {
    return expr instanceof Expr.Name
        || expr instanceof Expr.JsonPath
        || (expr instanceof Expr.Cast cast && keepsName(cast.value()));
  }

  String print(Expr expr) {
    if (expr instanceof Expr.Literal literal) {
      return literal(literal);
    } else if (expr instanceof Expr.Name name) {
      return quoted ? names(name.parts(), ".") : name.last();
    } else if (expr instanceof Expr.Star star) {
      return (star.qualifier().isEmpty() ? "*" : names(star.qualifier(), ".") + ".*")
          + (star.except().isEmpty() ? "" : " EXCEPT (" + list(star.except()) + ")");
    } else if (expr instanceof Expr.Call call) {
      return call(call);
    } else if (expr instanceof Expr.Keyword keyword) {
      return call(keyword.call());
    } else if (expr instanceof Expr.Named named) {
      return name(named.name()) + " => " + print(named.value());
    } else if (expr instanceof Expr.Member member) {
      return print(member.value()) + "." + name(member.name());
    } else if (expr instanceof Expr.Cast cast && isDatedText(cast)) {
      return cast.type() + " " + new ExprPrinter(true).print(cast.value());
    } else if (expr instanceof Expr.Cast cast) {
      return (cast.orNull() ? "TRY_CAST(" : "CAST(")
          + print(cast.value())
          + " AS "
          + cast.type()
          + ")";
    } else if (expr instanceof Expr.Case choice) {
      return choice(choice);
    } else if (expr instanceof Expr.Lambda lambda) {
      return "(" + names(lambda.parameters(), ", ") + ") -> " + print(lambda.body());
    } else if (expr instanceof Expr.JsonPath path) {
      return path(path);
    } else if (expr instanceof Expr.InSubquery in) {
      return "("
          + list(in.values())
          + " IN ("
          + (quoted ? QueryPrinter.print(in.query()) : "SELECT ...")
          + "))";
    } else if (expr instanceof Expr.Exists exists) {
      return quoted ? "EXISTS (" + QueryPrinter.print(exists.query()) + ")" : "exists()";
    }
    return quoted
        ? "(" + QueryPrinter.print(((Expr.Subquery) expr).query()) + ")"
        : "scalarsubquery()";
  }

  private static boolean isDatedText(Expr.Cast cast) {
    return !cast.orNull()
        && cast.value() instanceof Expr.Literal text
        && text.value() instanceof String
        && Set.of(Primitive.DATE, Primitive.TIMESTAMP, Primitive.TIMESTAMP_NTZ)
            .contains(cast.type());
  }

  private String literal(Expr.Literal literal) {
    Object value = literal.value();
    if (value == null) {
      return literal.type() == Primitive.VOID ? "NULL" : "CAST(NULL AS " + literal.type() + ")";
    } else if (value instanceof BigDecimal decimal) {
      return decimal.toPlainString() + (quoted && decimal.scale() == 0 ? "BD" : "");
    } else if (literal.type() instanceof Primitive type) {
      return switch (type) {
        case STRING -> quoted ? SqlText.string((String) value) : (String) value;
        case BINARY -> "X'" + HexFormat.of().withUpperCase().formatHex((byte[]) value) + "'";
        case DATE -> "DATE '" + LocalDate.ofEpochDay((Long) value) + "'";
        case TIMESTAMP, TIMESTAMP_NTZ -> type + " '" + timestamp((Long) value) + "'";
        case TINYINT -> value + (quoted ? "Y" : "");
        case SMALLINT -> value + (quoted ? "S" : "");
        case BIGINT -> value + (quoted ? "L" : "");
        case FLOAT -> ((Double) value).floatValue() + (quoted ? "F" : "");
        case DOUBLE -> value + (quoted ? "D" : "");
        default -> value.toString();
      };
    }
    return ValueText.of(literal.type(), value);
  }

  private static String timestamp(long micros) {
    String iso = Instant.EPOCH.plus(micros, ChronoUnit.MICROS).toString();
    return iso.replace('T', ' ').replace("Z", "");
  }

  private String call(Expr.Call call) {
    List<Expr> args = call.args();
    String upper = call.name().toUpperCase(Locale.ROOT);
    if (args.size() == 2 && INFIX.contains(call.name())) {
      String operator = call.name().equals("div") ? "div" : upper;
      return "(" + print(args.get(0)) + " " + operator + " " + print(args.get(1)) + ")";
    } else if (args.size() == 2 && call.name().equals("[]")) {
      return print(args.get(0)) + "[" + print(args.get(1)) + "]";
    } else if (args.size() > 1 && call.name().equals("in")) {
      return "(" + print(args.get(0)) + " IN (" + list(args.subList(1, args.size())) + "))";
    } else if (call.name().matches("timestamp(add|diff)")
        && args.size() == 3
        && args.get(0) instanceof Expr.Literal unit) {
      return call.name() + "(" + unit.value() + ", " + list(args.subList(1, 3)) + ")";
    } else if (args.size() != 1 || call.over() != null) {
      return function(call);
    }
    return switch (call.name()) {
      case "not", "~" -> "(" + upper + " " + print(args.get(0)) + ")";
      case "negative" -> "(- " + print(args.get(0)) + ")";
      case "isnull" -> "(" + print(args.get(0)) + " IS NULL)";
      case "isnotnull" -> "(" + print(args.get(0)) + " IS NOT NULL)";
      default -> function(call);
    };
  }

  private String function(Expr.Call call) {
    boolean countsRows = call.name().equals("count") && call.args().equals(List.of(Expr.Star.ALL));
    return call.name()
        + (call.distinct() ? "(DISTINCT " : "(")
        + (countsRows && !quoted ? "1" : list(call.args()))
        + ")"
        + (call.filter() == null ? "" : " FILTER (WHERE " + print(call.filter()) + ")")
        + (call.ignoreNulls() ? " IGNORE NULLS" : "")
        + (call.over() == null ? "" : " OVER " + window(call.over()));
  }

  private String window(Window window) {
    StringJoiner text = new StringJoiner(" ", "(", ")");
    if (!window.partitionBy().isEmpty()) {
      text.add("PARTITION BY " + list(window.partitionBy()));
    }
    if (!window.orderBy().isEmpty()) {
      text.add("ORDER BY " + String.join(", ", window.orderBy().stream().map(this::key).toList()));
    }
    Window.Frame frame = window.frame();
    if (frame != null) {
      text.add(frame.rows() ? "ROWS" : "RANGE");
      text.add("BETWEEN " + bound(frame.start()) + " AND " + bound(frame.end()));
    }
    return text.toString();
  }

  private String key(SortKey key) {
    return print(key.value())
        + (key.descending() ? " DESC" : " ASC")
        + (key.nullsFirst() ? " NULLS FIRST" : " NULLS LAST");
  }

  private String bound(Window.Bound bound) {
    return (bound.offset() == null ? "" : print(bound.offset()) + " ")
        + bound.edge().name().replace('_', ' ');
  }

  private String choice(Expr.Case choice) {
    StringBuilder text = new StringBuilder("CASE");
    for (int i = 0; i < choice.conditions().size(); i++) {
      text.append(" WHEN ").append(print(choice.conditions().get(i)));
      text.append(" THEN ").append(print(choice.results().get(i)));
    }
    if (!choice.otherwise().equals(Expr.NULL)) {
      text.append(" ELSE ").append(print(choice.otherwise()));
    }
    return text.append(" END").toString();
  }

  private String path(Expr.JsonPath path) {
    StringBuilder text = new StringBuilder(print(path.value())).append(':');
    int start = text.length();
    for (Expr.JsonPath.Step step : path.steps()) {
      if (step instanceof Expr.JsonPath.Key key && key.exactCase()) {
        text.append('[').append(SqlText.string(key.name())).append(']');
      } else if (step instanceof Expr.JsonPath.Key key) {
        text.append(text.length() == start ? "" : ".").append(name(key.name()));
      } else {
        text.append(
            step instanceof Expr.JsonPath.Index index ? "[" + index.position() + "]" : "[*]");
      }
    }
    return text.toString();
  }

  private String list(List<? extends Expr> exprs) {
    return exprs.stream().map(this::print).collect(Collectors.joining(", "));
  }

  private String names(List<String> names, String separator) {
    return names.stream().map(this::name).collect(Collectors.joining(separator));
  }

  private String name(String name) {
    return quoted ? SqlText.name(name) : name;
  }
}
