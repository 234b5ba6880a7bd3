package dev.lakebeam.sdk.internal.json;

import static dev.lakebeam.sdk.internal.json.RecordDecoder.RESCUED_DATA;

import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.BytesVector;
import dev.lakebeam.sdk.internal.batch.StructVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.batch.VectorBuilder;
import dev.lakebeam.sdk.internal.types.ArrayType;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.MapType;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.sdk.internal.variant.VariantWriter;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Keeps a table's rescued JSON in step with its columns, as they change. */
public final class RescuedValues {
  /** The member that lists the columns which a query computed from a rescued value. */
  public static final String UNKNOWN = "_unknown";

  /** Before a column's name, counts the values that did not fit it. */
  public static final String MISFIT_PREFIX = "misfit:";

  private final JsonScanner scanner = new JsonScanner();
  private final Tokens record = scanner.tokens();
  private final Leftovers staying = new Leftovers();

  private final ZoneId zone;

  private RescuedValues(ZoneId zone) {
    this.zone = zone;
  }

  /** Moves the values that fit into the columns which are new, or have another type than before. */
  public static Batch moveBack(Batch rows, StructType before, ZoneId zone) {
    int at = rows.schema().indexOf(RESCUED_DATA);
    if (at < 0 || rows.column(at).type() != Primitive.STRING) {
      return rows;
    }
    BytesVector texts = (BytesVector) rows.column(at);
    int[] changed =
        IntStream.range(0, rows.schema().size())
            .filter(i -> i != at && differs(before, rows.schema().field(i)))
            .toArray();
    if (changed.length == 0 || IntStream.range(0, rows.size()).allMatch(texts::isNull)) {
      return rows;
    }
    Batch old = rows.select(changed);
    VectorBuilder values = VectorBuilder.of(old.schema(), rows.size());
    VectorBuilder rest = VectorBuilder.of(Primitive.STRING, rows.size());
    StructVector unmoved = old.asStruct();
    RescuedValues mover = new RescuedValues(zone);
    for (int row = 0; row < rows.size(); row++) {
      List<@Nullable Object> filled = mover.parse(texts, row) ? old.row(row) : null;
      if (filled != null && mover.fill(0, filled, before, old.schema(), mover.unknown())) {
        values.append(filled);
        rest.append(mover.rest());
      } else {
        values.appendFrom(unmoved, row);
        rest.appendFrom(texts, row);
      }
    }
    List<Vector> columns = new ArrayList<>(rows.columns());
    StructVector built = (StructVector) values.build();
    for (int i = 0; i < changed.length; i++) {
      columns.set(changed[i], built.field(i));
    }
    columns.set(at, rest.build());
    return rows.withColumns(rows.schema(), columns);
  }

  /** The texts with the member at a path under another name, or without it if the name is null. */
  public static Vector renamed(BytesVector texts, List<String> path, @Nullable String name) {
    VectorBuilder edited = VectorBuilder.of(Primitive.STRING, texts.size());
    RescuedValues editor = new RescuedValues(ZoneOffset.UTC);
    for (int row = 0; row < texts.size(); row++) {
      if (editor.parse(texts, row) && editor.rename(0, path, name)) {
        edited.append(editor.rest());
      } else {
        edited.appendFrom(texts, row);
      }
    }
    return edited.build();
  }

  private static boolean differs(StructType before, Field field) {
    int at = before.indexOf(field.name());
    return at < 0 || !before.field(at).type().equals(field.type());
  }

  private boolean parse(BytesVector texts, int row) {
    staying.clear();
    return !texts.isNull(row)
        && scanner.scanWhole(texts.data(), texts.starts()[row], texts.ends()[row])
        && record.isObject();
  }

  private @Nullable String rest() {
    return staying.size() == 0 ? null : staying.toJson(record);
  }

  private List<String> unknown() {
    List<String> names = new ArrayList<>();
    for (int at = 1; at < record.following[0]; at = record.following[at]) {
      if (record.names[at].equals(UNKNOWN) && record.kinds[at] == Tokens.ARRAY) {
        IntStream.range(at + 1, record.following[at]).mapToObj(record::value).forEach(names::add);
      }
    }
    return names;
  }

  /** Returns whether any member of the object moved into the values. */
  private boolean fill(
      int object,
      List<@Nullable Object> values,
      StructType before,
      StructType after,
      List<String> unknown) {
    boolean moved = false;
    for (int at = object + 1; at < record.following[object]; at = record.following[at]) {
      String name = record.names[at];
      int index = after.indexOf(name);
      if (index < 0
          || !differs(before, after.field(index))
          || unknown.stream().anyMatch(name::equalsIgnoreCase)) {
        staying.add(at);
        continue;
      }
      DataType type = after.field(index).type();
      DataType was = before.has(name) ? before.field(before.indexOf(name)).type() : Primitive.VOID;
      Object present = values.get(index);
      if (present instanceof List<?> members
          && type instanceof StructType struct
          && was instanceof StructType wasStruct
          && record.kinds[at] == Tokens.OBJECT) {
        List<@Nullable Object> inner = new ArrayList<>(members);
        moved |= fill(at, inner, wasStruct, struct, List.of());
        values.set(index, inner);
        continue;
      }
      // A collection is rescued whole, and may be in its column in part.
      boolean open = present == null || was instanceof ArrayType || was instanceof MapType;
      Object value = open ? read(at, type) : null;
      if (value == null) {
        staying.add(at);
      } else {
        values.set(index, value);
        moved = true;
      }
    }
    return moved;
  }

  private @Nullable Object read(int token, DataType type) {
    BytesVector text = (BytesVector) Vector.constant(Primitive.STRING, record.value(token), 1);
    if (type != Primitive.VARIANT) {
      return TextValues.read(text, type, zone).get(0);
    }
    boolean string = record.kinds[token] == Tokens.STRING || record.kinds[token] == Tokens.ESCAPED;
    if (!string) {
      return TextValues.variants(text).get(0);
    }
    VectorBuilder.Bytes variant = (VectorBuilder.Bytes) VectorBuilder.of(type, 1);
    variant.add(VariantWriter.of(Primitive.STRING, record.value(token)));
    return variant.build().get(0);
  }

  /** Returns whether the object has a member at the path. */
  private boolean rename(int object, List<String> path, @Nullable String name) {
    boolean found = false;
    for (int at = object + 1; at < record.following[object]; at = record.following[at]) {
      boolean onPath = record.names[at].equalsIgnoreCase(path.get(0));
      if (onPath && path.size() == 1) {
        found = true;
        if (name != null) {
          record.names[at] = name;
          staying.add(at);
        }
      } else if (onPath && record.kinds[at] == Tokens.OBJECT) {
        found |= rename(at, path.subList(1, path.size()), name);
      } else {
        staying.add(at);
      }
    }
    return found;
  }
}
