package dev.lakebeam.transforms.internal.target.debezium;

import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.expr.TypeRules;
import dev.lakebeam.sdk.internal.json.JsonObject;
import dev.lakebeam.sdk.internal.sql.Sql;
import dev.lakebeam.sdk.internal.types.ArrayType;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The columns of a source's table, as its records showed them.
 *
 * @param types by name in lower case; VOID where no schema says
 * @param filled those that the source gives a value in every row, as far as can be told
 */
record Shape(Map<String, DataType> types, Set<String> filled, Moment moment)
    implements Serializable {
  static Shape of(List<Change.Value> row, Moment moment) {
    Shape shape = new Shape(new LinkedHashMap<>(), new HashSet<>(), moment);
    for (Change.Value value : row) {
      String name = value.column().toLowerCase(Locale.ROOT);
      ConnectType type = value.type();
      shape.types.put(name, type.isDeclared() ? type.type() : Primitive.VOID);
      if (type.isDeclared()
          ? type.absence() == ConnectType.Absence.DEFAULT
          : value.json() != null) {
        shape.filled.add(name);
      }
    }
    return shape;
  }

  static Shape of(JsonObject json) {
    Map<String, DataType> types = new LinkedHashMap<>();
    json.object("types")
        .asStrings()
        .forEach(
            (name, type) ->
                types.put(
                    name,
                    type.isEmpty() ? Primitive.VOID : Sql.typeOrColumns(type, Place.NOWHERE)));
    return new Shape(types, Set.of(), Moment.of(json, "moment"));
  }

  JsonObject toJson() {
    JsonObject names = new JsonObject();
    types.forEach((name, type) -> names.put(name, type == Primitive.VOID ? "" : sql(type)));
    return new JsonObject().put("types", names).put("moment", moment.toJson());
  }

  private static String sql(DataType type) {
    if (type instanceof StructType struct) {
      return struct.fields().stream()
          .map(field -> "`" + field.name().replace("`", "``") + "`: " + sql(field.type()))
          .collect(Collectors.joining(", ", "STRUCT< ", " >"));
    }
    return type instanceof ArrayType array
        ? "ARRAY<" + sql(array.element()) + " >"
        : type.toString();
  }

  /** Whether two rows have one shape. */
  static boolean alike(List<Change.Value> a, List<Change.Value> b) {
    boolean alike = a.size() == b.size();
    for (int i = 0; alike && i < a.size(); i++) {
      ConnectType type = a.get(i).type();
      alike =
          a.get(i).column().equals(b.get(i).column())
              && (!type.isDeclared() || type.type().equals(b.get(i).type().type()));
    }
    return alike;
  }

  /**
   * What may have happened to the rows that were sent in an earlier shape.
   *
   * @param dropped the columns that the table once had
   */
  List<Doubt> doubtsAfter(Shape earlier, Set<String> dropped) {
    List<String> reasons = new ArrayList<>();
    types.forEach(
        (name, type) -> {
          DataType was = earlier.types.get(name);
          if (was == null && !types.keySet().containsAll(earlier.types.keySet())) {
            reasons.add(Doubt.RENAMED_COLUMN);
          } else if (was == null && (filled.contains(name) || dropped.contains(name))) {
            reasons.add(Doubt.FILLED_COLUMN);
          } else if (was != null && !keepsValues(was, type)) {
            reasons.add("the column " + name + " went from " + was + " to " + type);
          }
        });
    return reasons.stream()
        .map(reason -> new Doubt(Doubt.Kind.EARLIER_ROWS, reason, moment))
        .toList();
  }

  /** Each database has its own way to round a number, or to spell any but an integer. */
  private static boolean keepsValues(DataType was, DataType type) {
    return was == Primitive.VOID
        || type == Primitive.VOID
        || was.equals(type)
        || (type == Primitive.STRING
            ? TypeRules.isIntegral(was)
            : type != Primitive.TIMESTAMP
                && type != Primitive.BINARY
                && type.equals(MirrorTypes.holdingBoth(was, type)));
  }
}
