package dev.lakebeam.delta.internal.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.internal.Problems;
import dev.lakebeam.sdk.internal.expr.TypeRules;
import dev.lakebeam.sdk.internal.json.JsonObject;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.types.ArrayType;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.MapType;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;

/** Lays a {@link TableShape} over a table's metadata. The same inputs give the same result. */
final class MetadataEvolution {

  private static final List<String> CHANGE_FEED_COLUMNS =
      List.of("_change_type", "_commit_version", "_commit_timestamp");

  private final Location table;
  private final Metadata before;
  private final TableShape shape;
  private final boolean fromScratch;
  private final Map<String, String> properties;
  private final Set<List<String>> required = new HashSet<>();
  private final Map<List<String>, JsonObject> annotations = new HashMap<>();

  private MetadataEvolution(
      Location table, Metadata before, TableShape shape, boolean fromScratch) {
    this.table = table;
    this.before = before;
    this.shape = shape;
    this.fromScratch = fromScratch;
    this.properties = new TreeMap<>(before.properties());
  }

  /**
   * The metadata after the change.
   *
   * @param replace whether the table's rows are gone, so that its columns may go too
   */
  static Metadata evolve(Location table, Metadata before, TableShape shape, boolean replace) {
    boolean fromScratch = shape.schema().size() > 0 && (replace || before.schema().size() == 0);
    return new MetadataEvolution(table, before, shape, fromScratch).result();
  }

  /** Whether files written as {@code part} can be read as {@code whole}. */
  static boolean covers(DataType whole, DataType part) {
    if (whole instanceof StructType all && part instanceof StructType some) {
      return some.fields().stream()
          .allMatch(
              field ->
                  all.has(field.name())
                      && covers(all.field(all.indexOf(field.name())).type(), field.type()));
    } else if (whole instanceof ArrayType all && part instanceof ArrayType some) {
      return covers(all.element(), some.element());
    } else if (whole instanceof MapType all && part instanceof MapType some) {
      return covers(all.entry(), some.entry());
    }
    return whole.equals(part);
  }

  private Metadata result() {
    setProperties();
    if (!fromScratch) {
      required.addAll(before.columns().required());
      annotations.putAll(before.columns().annotations());
    }
    StructType schema =
        mergeStruct(fromScratch ? StructType.EMPTY : before.schema(), shape.schema(), List.of());
    for (String column : shape.notNull()) {
      if (required.add(pathOf(schema, column)) && !fromScratch) {
        throw rebuild("column " + column + " cannot become NOT NULL");
      }
    }
    shape
        .columnComments()
        .forEach((column, text) -> annotate(pathOf(schema, column), TableSchema.COMMENT, text));
    Metadata after =
        new Metadata(
            before.id(),
            before.name(),
            shape.comment() == null ? before.comment() : shape.comment(),
            new TableSchema(schema, Set.copyOf(required), Map.copyOf(annotations)),
            partitionColumns(schema),
            properties,
            before.createdMillis());
    if (!fromScratch && after.columnMapping() != before.columnMapping()) {
      throw rebuild(TableProperties.COLUMN_MAPPING + " cannot change");
    }
    if (after.hasChangeFeed() && CHANGE_FEED_COLUMNS.stream().anyMatch(schema::has)) {
      throw refusal(
          "its change feed needs the names " + CHANGE_FEED_COLUMNS + "; rename the column");
    }
    return after;
  }

  private void setProperties() {
    shape
        .properties()
        .forEach(
            (name, value) -> {
              if (!TableProperties.onlyRaisesProtocol(name)) {
                properties.put(name, value);
              }
            });
  }

  private List<String> partitionColumns(StructType schema) {
    List<String> wanted = new ArrayList<>();
    shape.partitionColumns().forEach(column -> wanted.addAll(pathOf(schema, column)));
    if (!fromScratch) {
      List<String> kept = before.partitionColumns();
      if (!wanted.isEmpty() && !wanted.equals(kept)) {
        throw rebuild("it is partitioned by " + kept + ", not by " + wanted);
      }
      return kept;
    }
    for (String column : wanted) {
      DataType type = schema.field(schema.indexOf(column)).type();
      if (!TypeRules.isAtomic(type)) {
        throw refusal("it cannot be partitioned by " + column + ", whose type is " + type);
      }
    }
    if (Set.copyOf(wanted).size() < wanted.size() || wanted.size() == schema.size()) {
      throw refusal(
          "it cannot be partitioned by " + wanted + "; name each column once, and not all of them");
    }
    return wanted;
  }

  private StructType mergeStruct(StructType old, StructType wanted, List<String> path) {
    Map<String, Field> fields = new LinkedHashMap<>();
    old.fields().forEach(field -> fields.put(field.name().toLowerCase(Locale.ROOT), field));
    Set<String> seen = new HashSet<>();
    for (Field field : wanted.fields()) {
      String key = field.name().toLowerCase(Locale.ROOT);
      Field known = fields.get(key);
      String name = known == null ? field.name() : known.name();
      List<String> inner = TableSchema.child(path, name);
      if (!seen.add(key)) {
        throw refusal("two columns are named " + String.join(".", inner) + "; rename one");
      } else if (known == null) {
        mapNewField(inner);
      }
      DataType oldType = known == null ? Primitive.VOID : known.type();
      fields.put(key, new Field(name, merge(oldType, field.type(), inner)));
    }
    return new StructType(List.copyOf(fields.values()));
  }

  /** VOID, on either side, stands for a type that is not known yet. */
  private DataType merge(DataType old, DataType wanted, List<String> path) {
    boolean isNew = old == Primitive.VOID;
    if (wanted == Primitive.VOID) {
      return isNew ? Primitive.STRING : old;
    } else if (wanted instanceof StructType struct && (isNew || old instanceof StructType)) {
      return mergeStruct(isNew ? StructType.EMPTY : (StructType) old, struct, path);
    } else if (wanted instanceof ArrayType array && (isNew || old instanceof ArrayType)) {
      DataType element = isNew ? old : ((ArrayType) old).element();
      return new ArrayType(merge(element, array.element(), TableSchema.child(path, "element")));
    } else if (wanted instanceof MapType map && (isNew || old instanceof MapType)) {
      MapType known = isNew ? new MapType(old, old) : (MapType) old;
      return new MapType(
          merge(known.key(), map.key(), TableSchema.child(path, "key")),
          merge(known.value(), map.value(), TableSchema.child(path, "value")));
    } else if (isNew || old.equals(wanted)) {
      return wanted;
    }
    throw rebuild(
        "column %s is %s, but the new rows have %s; cast it"
            .formatted(String.join(".", path), old, wanted));
  }

  /** Names come from the id, not from chance, because each worker works them out for itself. */
  private void mapNewField(List<String> path) {
    if (properties.getOrDefault(TableProperties.COLUMN_MAPPING, "none").equalsIgnoreCase("none")) {
      return;
    }
    long id = before.columns().fieldId(path);
    String physical = before.columns().annotationsOf(path).stringOrNull(TableSchema.PHYSICAL_NAME);
    if (id < 0 || physical == null) {
      id = Long.parseLong(properties.getOrDefault(TableProperties.MAX_FIELD_ID, "0")) + 1;
      physical = "col-" + UUID.nameUUIDFromBytes((id + ":" + path).getBytes(UTF_8));
      properties.put(TableProperties.MAX_FIELD_ID, Long.toString(id));
    }
    annotate(path, TableSchema.FIELD_ID, id);
    annotate(path, TableSchema.PHYSICAL_NAME, physical);
  }

  private void annotate(List<String> path, String name, Object value) {
    JsonObject old = annotations.getOrDefault(path, new JsonObject());
    annotations.put(path, JsonObject.of(old.members()).put(name, value));
  }

  private List<String> pathOf(StructType schema, String column) {
    if (!schema.has(column)) {
      throw refusal("it has no column " + column + ", only " + schema.names());
    }
    return List.of(schema.field(schema.indexOf(column)).name());
  }

  private DataException refusal(String problem) {
    return new DataException("cannot write " + table + ": " + problem);
  }

  private DataException rebuild(String problem) {
    return Problems.needsRebuild("cannot write " + table + ": " + problem + ".");
  }
}
