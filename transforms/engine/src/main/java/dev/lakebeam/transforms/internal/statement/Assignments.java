package dev.lakebeam.transforms.internal.statement;

import dev.lakebeam.delta.internal.data.RowRules;
import dev.lakebeam.delta.internal.log.Identity;
import dev.lakebeam.delta.internal.log.Metadata;
import dev.lakebeam.delta.internal.log.RowDuties;
import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.NearestName;
import dev.lakebeam.sdk.internal.definition.Statement;
import dev.lakebeam.sdk.internal.expr.Casts;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.expr.Expressions;
import dev.lakebeam.sdk.internal.expr.Literal;
import dev.lakebeam.sdk.internal.expr.bind.Binder;
import dev.lakebeam.sdk.internal.sql.ast.Expr;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.StructType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What an UPDATE or an INSERT sets, by the path to each column or field of a struct. */
final class Assignments {
  private final StructType schema;
  private final Map<List<Integer>, Expr> assigned = new HashMap<>();

  /**
   * @param assignments whose columns have no qualifier
   */
  Assignments(StructType schema, String table, List<Statement.Assignment> assignments) {
    this.schema = schema;
    for (Statement.Assignment assignment : assignments) {
      List<Integer> path = pathOf(assignment.column(), table);
      if (touches(path)) {
        throw new DefinitionException(
            assignment.column().place(),
            assignment.column().sql() + " is set twice, itself or with its struct; set it once");
      }
      assigned.put(path, assignment.value());
    }
  }

  /** The columns that a star sets: all but those that the table computes. */
  static List<String> givenColumns(Metadata table, boolean inserts) {
    RowDuties duties = RowDuties.of(table);
    return table.schema().names().stream()
        .filter(name -> !duties.generated().containsKey(name) && isSettable(duties, name, inserts))
        .toList();
  }

  private static boolean isSettable(RowDuties duties, String column, boolean inserts) {
    Identity identity = duties.identities().get(column);
    return identity == null || (inserts && identity.takesValues());
  }

  /** The columns whose old values are needed. */
  List<String> untouched(boolean deletes, boolean changeFeed) {
    return IntStream.range(0, schema.size())
        .filter(column -> changeFeed || !(deletes || assigned.containsKey(List.of(column))))
        .mapToObj(column -> schema.field(column).name())
        .toList();
  }

  /**
   * A value for each of the table's columns, in its type.
   *
   * @param old gives a column's value before an update; null for a new row
   */
  List<Expression> values(
      Location location,
      Metadata table,
      Binder binder,
      @Nullable Function<String, Expression> old,
      Place place) {
    RowDuties duties = RowDuties.of(table);
    Map<Field, Expression> defaults = RowRules.defaults(location, table);
    List<Expression> values = new ArrayList<>();
    for (int i = 0; i < schema.size(); i++) {
      Field field = schema.field(i);
      if (touches(List.of(i)) && !isSettable(duties, field.name(), old == null)) {
        throw new DefinitionException(
            place,
            field.name() + " is an identity column, whose values the table gives. Leave it out.");
      }
      // The table fills in the NULLs of what it computes.
      Supplier<Expression> otherwise =
          () ->
              old == null || duties.generated().containsKey(field.name())
                  ? defaults.getOrDefault(field, new Literal(field.type(), null))
                  : old.apply(field.name());
      values.add(value(otherwise, field, List.of(i), binder, place));
    }
    return values;
  }

  private Expression value(
      Supplier<Expression> old, Field field, List<Integer> path, Binder binder, Place place) {
    Expr value = assigned.get(path);
    if (value != null) {
      return Casts.assign(binder.bind(value), field, binder.settings(), place);
    } else if (!touches(path)) {
      return old.get();
    }
    StructType struct = (StructType) field.type();
    List<Expression> members = new ArrayList<>();
    for (int i = 0; i < struct.size(); i++) {
      int member = i;
      List<Integer> inner = Stream.concat(path.stream(), Stream.of(i)).toList();
      members.add(
          value(() -> Expressions.field(old.get(), member), struct.field(i), inner, binder, place));
    }
    return Expressions.struct(struct.names(), members);
  }

  /** The positions that lead from the table's columns to a column or a field of a struct. */
  private List<Integer> pathOf(Expr.Name name, String table) {
    List<Integer> path = new ArrayList<>();
    DataType type = schema;
    for (String part : name.parts()) {
      StructType struct = type instanceof StructType fields ? fields : StructType.EMPTY;
      if (!struct.has(part)) {
        throw new DefinitionException(
            name.place(),
            table + " has no column " + name.sql() + "." + NearestName.hint(part, struct.names()));
      }
      path.add(struct.indexOf(part));
      type = struct.field(struct.indexOf(part)).type();
    }
    return path;
  }

  /** Whether the path, one within it or one around it is assigned. */
  private boolean touches(List<Integer> path) {
    return assigned.keySet().stream()
        .anyMatch(
            other -> {
              int shared = Math.min(path.size(), other.size());
              return path.subList(0, shared).equals(other.subList(0, shared));
            });
  }
}
