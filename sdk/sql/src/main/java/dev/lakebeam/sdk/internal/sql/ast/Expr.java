package dev.lakebeam.sdk.internal.sql.ast;

import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.Primitive;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * An expression as written, before names and types are known. Two expressions are equal when they
 * have the same structure, whatever their places and the letter case of their names.
 */
public sealed interface Expr extends Serializable {
  Literal NULL = new Literal(Primitive.VOID, null);
  Literal TRUE = new Literal(Primitive.BOOLEAN, true);
  Literal FALSE = new Literal(Primitive.BOOLEAN, false);

  static Literal string(String value) {
    return new Literal(Primitive.STRING, value);
  }

  /** An INT, or a BIGINT where the value needs one. */
  static Literal integer(long value) {
    return new Literal(value == (int) value ? Primitive.INT : Primitive.BIGINT, value);
  }

  static Name name(String... parts) {
    return new Name(List.of(parts), Place.NOWHERE);
  }

  static Call call(String name, Expr... args) {
    return new Call(name, List.of(args), Place.NOWHERE);
  }

  /** This node with each child replaced. The expressions inside a subquery are not children. */
  default Expr mapChildren(UnaryOperator<Expr> change) {
    return this;
  }

  default List<Expr> children() {
    List<Expr> children = new ArrayList<>();
    mapChildren(
        child -> {
          children.add(child);
          return child;
        });
    return children;
  }

  /** This node with other children, given in the order of {@link #children}. */
  default Expr withChildren(List<Expr> children) {
    Iterator<Expr> next = children.iterator();
    return mapChildren(child -> next.next());
  }

  /** Rewrites every node, children first. */
  default Expr rewrite(UnaryOperator<Expr> change) {
    return change.apply(mapChildren(child -> child.rewrite(change)));
  }

  /** Whether this node or one beneath it passes the test. */
  default boolean contains(Predicate<Expr> test) {
    if (test.test(this)) {
      return true;
    }
    for (Expr child : children()) {
      if (child.contains(test)) {
        return true;
      }
    }
    return false;
  }

  /** The place of this node, or of the first beneath it that has one. */
  default Place place() {
    for (Expr child : children()) {
      Place place = child.place();
      if (!place.equals(Place.NOWHERE)) {
        return place;
      }
    }
    return Place.NOWHERE;
  }

  /** This expression as SQL, for messages. It parses back, unless it holds a subquery. */
  default String sql() {
    return new ExprPrinter(true).print(this);
  }

  /** The name of a result column that has no alias: {@code b} for {@code a.b}, {@code (a + 1)}. */
  default String columnName() {
    return ExprPrinter.columnName(this);
  }

  /** A constant, boxed as in a vector: Long for all integers, dates and timestamps, and so on. */
  record Literal(DataType type, @Nullable Object value) implements Expr {
    @Override
    public boolean equals(Object other) {
      return other instanceof Literal that
          && type.equals(that.type)
          && Objects.deepEquals(value, that.value);
    }

    @Override
    public int hashCode() {
      return Arrays.deepHashCode(new @Nullable Object[] {value});
    }
  }

  /** A column, a member of one or a lambda's parameter, perhaps qualified: {@code t.a.b}. */
  record Name(List<String> parts, Place place) implements Expr {
    public String last() {
      return parts.get(parts.size() - 1);
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof Name that && folded().equals(that.folded());
    }

    @Override
    public int hashCode() {
      return folded().hashCode();
    }

    private String folded() {
      return String.join("\0", parts).toLowerCase(Locale.ROOT);
    }
  }

  /** {@code *} or {@code t.*}, in a select list or among arguments, as in {@code count(*)}. */
  record Star(List<String> qualifier, List<Name> except) implements Expr {
    public static final Star ALL = new Star(List.of(), List.of());
  }

  /**
   * A function or an operator, by its name in lower case.
   *
   * <p>Operators: {@code + - * / % div & | ^ ~ = != < <= > >= <=> and or not negative positive
   * concat isnull isnotnull}; {@code like}, {@code ilike} (an escape is a third argument) and
   * {@code rlike}; {@code in(value, candidates...)}; {@code [](value, subscript)}. BETWEEN, IS
   * TRUE, IS DISTINCT FROM, LIKE ANY and negated forms arrive spelled with these. Special syntax
   * arrives as plain calls: {@code extract('YEAR', x)}, {@code timestampadd('DAY', n, x)}, {@code
   * timestampdiff('DAY', a, b)}, {@code btrim|ltrim|rtrim}, {@code substring}, {@code position},
   * {@code overlay}, {@code current_date()}, and {@code struct(a, b)} for {@code (a, b)}.
   */
  record Call(
      String name,
      List<Expr> args,
      boolean distinct,
      boolean ignoreNulls,
      @Nullable Expr filter,
      @Nullable Window over,
      Place place)
      implements Expr {
    public Call(String name, List<Expr> args, Place place) {
      this(name, args, false, false, null, null, place);
    }

    @Override
    public Call mapChildren(UnaryOperator<Expr> change) {
      return new Call(
          name,
          map(args, change),
          distinct,
          ignoreNulls,
          filter == null ? null : change.apply(filter),
          over == null ? null : over.map(change),
          place);
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof Call that
          && name.equals(that.name)
          && args.equals(that.args)
          && distinct == that.distinct
          && ignoreNulls == that.ignoreNulls
          && Objects.equals(filter, that.filter)
          && Objects.equals(over, that.over);
    }

    @Override
    public int hashCode() {
      return 31 * name.hashCode() + args.hashCode();
    }
  }

  /** An argument with a name: {@code f(name => value)} or {@code struct(value AS name)}. */
  record Named(String name, Expr value) implements Expr {
    @Override
    public Expr mapChildren(UnaryOperator<Expr> change) {
      return new Named(name, change.apply(value));
    }
  }

  /** A member of something that is not a plain name: {@code f(x).name}. */
  record Member(Expr value, String name) implements Expr {
    @Override
    public Expr mapChildren(UnaryOperator<Expr> change) {
      return new Member(change.apply(value), name);
    }
  }

  /** {@code CAST} or {@code ::}; with {@code orNull}, {@code TRY_CAST}. */
  record Cast(Expr value, DataType type, boolean orNull) implements Expr {
    @Override
    public Expr mapChildren(UnaryOperator<Expr> change) {
      return new Cast(change.apply(value), type, orNull);
    }
  }

  /** A searched CASE. {@code CASE x WHEN v} arrives as {@code WHEN x = v}, and no ELSE as NULL. */
  record Case(List<Expr> conditions, List<Expr> results, Expr otherwise) implements Expr {
    @Override
    public Expr mapChildren(UnaryOperator<Expr> change) {
      return new Case(map(conditions, change), map(results, change), change.apply(otherwise));
    }
  }

  /** {@code (x, y) -> body}. */
  record Lambda(List<String> parameters, Expr body) implements Expr {
    @Override
    public Expr mapChildren(UnaryOperator<Expr> change) {
      return new Lambda(parameters, change.apply(body));
    }
  }

  /** A function such as {@code current_date} without brackets. A column of that name hides it. */
  record Keyword(String name, Place place) implements Expr {
    public Call call() {
      return new Call(name, List.of(), place);
    }
  }

  /** {@code value:a.b[0]}. */
  record JsonPath(Expr value, List<Step> steps) implements Expr {
    /** One step of a path. */
    public sealed interface Step extends Serializable {}

    /** A field; {@code ['name']} is matched exactly and {@code .name} in any letter case. */
    public record Key(String name, boolean exactCase) implements Step {}

    /** {@code [n]}, from 0. */
    public record Index(int position) implements Step {}

    /** {@code [*]}. */
    public record Each() implements Step {}

    @Override
    public Expr mapChildren(UnaryOperator<Expr> change) {
      return new JsonPath(change.apply(value), steps);
    }
  }

  /** A query that gives one value. */
  record Subquery(Query query) implements Expr {}

  /** {@code EXISTS (query)}. */
  record Exists(Query query) implements Expr {}

  /** {@code a IN (query)}, or {@code (a, b) IN (query)}. */
  record InSubquery(List<Expr> values, Query query) implements Expr {
    @Override
    public Expr mapChildren(UnaryOperator<Expr> change) {
      return new InSubquery(map(values, change), query);
    }
  }

  private static List<Expr> map(List<Expr> all, UnaryOperator<Expr> change) {
    List<Expr> changed = new ArrayList<>(all.size());
    for (Expr each : all) {
      changed.add(change.apply(each));
    }
    return List.copyOf(changed);
  }
}
