package dev.lakebeam.delta.internal.columns;

import static dev.lakebeam.sdk.internal.json.RecordDecoder.RESCUED_DATA;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.lakebeam.delta.internal.log.Commit;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.BytesVector;
import dev.lakebeam.sdk.internal.batch.StructVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.expr.Casts;
import dev.lakebeam.sdk.internal.json.JsonObject;
import dev.lakebeam.sdk.internal.json.RescuedValues;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.Serializable;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * How a table's columns change. Columns and struct members match by name, but for those that are
 * renamed or dropped. Rescued values go along, and move into a column that has come to hold them.
 *
 * @param paths of the column that is renamed or of those dropped, spelled as in {@code before}
 * @param newName null for a drop
 * @param byHand whether a statement asked for the new types, which then stay whatever flows give
 * @param zone in which dates, clocks and texts become timestamps, and back
 */
public record ColumnChange(
    StructType before,
    StructType after,
    List<List<String>> paths,
    @Nullable String newName,
    boolean byHand,
    ZoneId zone)
    implements Serializable {
  private static final String PARAMETER = "lakebeam.columnChange";

  private ColumnChange(
      StructType before,
      StructType after,
      List<List<String>> paths,
      @Nullable String newName,
      boolean byHand) {
    this(before, after, paths, newName, byHand, ZoneOffset.UTC);
  }

  /** The same change, with times converted in this zone rather than UTC. */
  public ColumnChange in(ZoneId other) {
    return new ColumnChange(before, after, paths, newName, byHand, other);
  }

  /** New types, and perhaps more columns. */
  public static ColumnChange retyping(StructType before, StructType after) {
    return new ColumnChange(before, after, List.of(), null, false);
  }

  /** The change that ALTER COLUMN TYPE makes to the column or member at a path. */
  public static ColumnChange altering(StructType before, List<String> path, DataType type) {
    StructType after = ColumnPaths.edit(before, path, old -> new Field(old.name(), type));
    return altering(before, after);
  }

  /** New types that statements have asked for. */
  public static ColumnChange altering(StructType before, StructType after) {
    return new ColumnChange(before, after, List.of(), null, true);
  }

  /** A new name for the column or member at a path, or with null, its removal. */
  public static ColumnChange renaming(StructType before, List<String> path, @Nullable String name) {
    StructType after =
        ColumnPaths.edit(before, path, old -> name == null ? null : new Field(name, old.type()));
    return new ColumnChange(before, after, List.of(ColumnPaths.spelled(before, path)), name, false);
  }

  /**
   * The removal of the columns and members at these paths, passing over those that are not there.
   */
  public static ColumnChange dropping(StructType before, List<List<String>> paths) {
    StructType after = before;
    List<List<String>> dropped = new ArrayList<>();
    for (List<String> path : paths) {
      if (ColumnPaths.find(after, path) != null) {
        dropped.add(ColumnPaths.spelled(before, path));
        after = ColumnPaths.edit(after, path, old -> null);
      }
    }
    return new ColumnChange(before, after, dropped, null, false);
  }

  /** The first of the paths; empty if only types change. */
  public List<String> path() {
    return paths.isEmpty() ? List.of() : paths.get(0);
  }

  /** The change that a commit made to these columns. */
  static ColumnChange of(Commit commit, StructType before) {
    JsonObject json = notesIn(commit);
    return new ColumnChange(
        before,
        requireNonNull(commit.metadata()).schema(),
        json.list("paths", Object.class).stream()
            .map(path -> ((List<?>) path).stream().map(String::valueOf).toList())
            .toList(),
        json.stringOrNull("name"),
        json.flag("byHand", false),
        zoneOf(commit));
  }

  static ZoneId zoneOf(Commit commit) {
    return ZoneId.of(requireNonNullElse(notesIn(commit).stringOrNull("zone"), "Z"));
  }

  private static JsonObject notesIn(Commit commit) {
    return JsonObject.parse(commit.info().parameters().getOrDefault(PARAMETER, "{}"));
  }

  static boolean isIn(Commit commit) {
    return commit.metadata() != null && commit.info().parameters().containsKey(PARAMETER);
  }

  /** What a commit says of the change, beside its new metadata. */
  Map<String, String> parameters() {
    String json =
        new JsonObject()
            .put("paths", paths)
            .put("name", newName)
            .put("byHand", byHand)
            .put("zone", zone.getId())
            .toString();
    return Map.of(PARAMETER, json, "columns", describe());
  }

  /** Delta's name for the commit. */
  String operation() {
    return paths.isEmpty() ? "CHANGE COLUMN" : newName == null ? "DROP COLUMNS" : "RENAME COLUMN";
  }

  /** A top-level column's name after the change, or null if it is dropped. */
  public @Nullable String nameAfter(String column) {
    return paths.stream().anyMatch(path -> path.size() == 1 && path.get(0).equalsIgnoreCase(column))
        ? newName
        : column;
  }

  /** For messages, such as "amount from BIGINT to DOUBLE". */
  public String describe() {
    if (!paths.isEmpty()) {
      return paths.stream().map(path -> String.join(".", path)).collect(Collectors.joining(", "))
          + (newName == null ? " dropped" : " renamed to " + newName);
    }
    List<String> changes = new ArrayList<>();
    describe("", before, after, changes);
    return String.join(", ", changes);
  }

  private static void describe(String prefix, StructType was, StructType is, List<String> changes) {
    for (Field field : is.fields()) {
      String name = prefix + field.name();
      int at = was.indexOf(field.name());
      DataType old = at < 0 ? Primitive.VOID : was.field(at).type();
      if (old instanceof StructType a && field.type() instanceof StructType b) {
        describe(name + ".", a, b, changes);
      } else if (!old.equals(field.type())) {
        changes.add(name + (at < 0 ? " added as " : " from " + old + " to ") + field.type());
      }
    }
  }

  /**
   * Rows that start with the old columns, with the new ones in their place.
   *
   * @throws DataException for a value that its new type does not hold
   */
  public Batch apply(Batch rows) {
    List<Vector> all = rows.columns();
    Vector old = new StructVector(before, rows.size(), all.subList(0, before.size()), null);
    StructVector converted = (StructVector) cast(old, after, "");
    Batch changed = withRescued(rows.withColumns(after, converted.fields()));
    for (int i = before.size(); i < all.size(); i++) {
      changed = changed.plus(rows.schema().field(i).name(), all.get(i));
    }
    return changed;
  }

  /**
   * Values in the type that the change gives them. For a new name, the members of structs match by
   * position.
   *
   * @param column for messages
   */
  public Vector cast(Vector values, DataType type, String column) {
    return newName == null
        ? new ExactCast(zone, !byHand).convert(values, type, column)
        : Casts.cast(values, type);
  }

  private Batch withRescued(Batch rows) {
    int at = after.indexOf(RESCUED_DATA);
    if (paths.isEmpty()) {
      return RescuedValues.moveBack(rows, before, zone);
    }
    if (at < 0 || rows.column(at).type() != Primitive.STRING) {
      return rows;
    }
    List<Vector> columns = new ArrayList<>(rows.columns());
    for (List<String> path : paths) {
      columns.set(at, RescuedValues.renamed((BytesVector) columns.get(at), path, newName));
    }
    return rows.withColumns(after, columns);
  }
}
