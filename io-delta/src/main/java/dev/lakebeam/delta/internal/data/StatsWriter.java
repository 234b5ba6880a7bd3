package dev.lakebeam.delta.internal.data;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lakebeam.delta.internal.log.TableSchema;
import dev.lakebeam.delta.internal.parquet.ParquetWriter;
import dev.lakebeam.sdk.internal.json.JsonObject;
import dev.lakebeam.sdk.internal.text.ValueText;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Writes a file's statistics for the log. A bound that some reader would misread is left out. */
final class StatsWriter {
  private static final int DEFAULT_COLUMNS = 32;

  /** The years 1 to 9999, in days. Readers disagree on how to spell the others. */
  private static final long FIRST_DAY = -719_162;

  private static final long LAST_DAY = 2_932_896;

  private final List<Leaf> leaves = new ArrayList<>();

  private record Leaf(String name, List<String> physicalPath, DataType type) {}

  /**
   * @param always top-level columns that get statistics whatever the table's properties say
   */
  StatsWriter(TableLayout layout, Map<String, String> properties, List<String> always) {
    List<Leaf> all = new ArrayList<>();
    for (int column : layout.stored()) {
      if (!layout.rowIdColumns().contains(layout.schema().field(column).name())) {
        collect("", List.of(), layout.schema().field(column), layout.physical().field(column), all);
      }
    }
    List<String> named = new ArrayList<>(always);
    String listed = properties.get("delta.dataSkippingStatsColumns");
    String count = properties.getOrDefault("delta.dataSkippingNumIndexedCols", "");
    int first =
        listed != null
            ? 0
            : count.matches("-1|\\d{1,9}") ? Integer.parseInt(count) : DEFAULT_COLUMNS;
    if (listed != null) {
      Arrays.stream(listed.split(",")).forEach(name -> named.add(name.trim().replace("`", "")));
    }
    for (int i = 0; i < all.size(); i++) {
      String path = all.get(i).name + ".";
      if (first < 0
          || i < first
          || named.stream()
              .anyMatch(name -> path.regionMatches(true, 0, name + ".", 0, name.length() + 1))) {
        leaves.add(all.get(i));
      }
    }
  }

  private static void collect(
      String prefix, List<String> path, Field field, Field physical, List<Leaf> into) {
    List<String> inner = TableSchema.child(path, physical.name());
    if (field.type() instanceof StructType struct) {
      for (int i = 0; i < struct.size(); i++) {
        collect(
            prefix + field.name() + ".",
            inner,
            struct.field(i),
            ((StructType) physical.type()).field(i),
            into);
      }
    } else {
      into.add(new Leaf(prefix + field.name(), inner, field.type()));
    }
  }

  String json(ParquetWriter.Written file) {
    JsonObject mins = new JsonObject();
    JsonObject maxes = new JsonObject();
    JsonObject nulls = new JsonObject();
    boolean lacksBounds = false;
    for (Leaf leaf : leaves) {
      ParquetWriter.ColumnSummary column = file.columns().get(leaf.physicalPath);
      if (column != null) {
        put(nulls, leaf.physicalPath, column.nulls());
        Object min = bound(leaf.type, column.min(), false);
        Object max = bound(leaf.type, column.max(), true);
        if (min != null && max != null) {
          put(mins, leaf.physicalPath, min);
          put(maxes, leaf.physicalPath, max);
        } else {
          lacksBounds |=
              column.nulls() < file.rows()
                  && leaf.type != Primitive.BOOLEAN
                  && leaf.type != Primitive.BINARY;
        }
      }
    }
    // Where only some columns have bounds, delta-rs skips the file under any filter on the others.
    String prefix = lacksBounds ? FileStats.PARTIAL : "";
    return new JsonObject()
        .put("numRecords", file.rows())
        .put(prefix + "minValues", mins)
        .put(prefix + "maxValues", maxes)
        .put("nullCount", nulls)
        .toString();
  }

  private static void put(JsonObject object, List<String> path, Object value) {
    for (String name : path.subList(0, path.size() - 1)) {
      JsonObject inner = object.object(name);
      object.put(name, inner);
      object = inner;
    }
    object.put(path.get(path.size() - 1), value);
  }

  private static @Nullable Object bound(DataType type, @Nullable Object value, boolean upper) {
    if (value == null || !(type instanceof Primitive primitive)) {
      return value;
    }
    return switch (primitive) {
      case VOID, BOOLEAN, BINARY, VARIANT -> null;
      case TINYINT, SMALLINT, INT, BIGINT -> value;
      // Parquet widens a bound of zero to its other sign, which Spark would give as min().
      case FLOAT, DOUBLE ->
          Double.isFinite((Double) value) ? (Object) ((Double) value + 0.0) : null;
      case STRING -> {
        String text = new String((byte[]) value, UTF_8);
        yield Arrays.equals(text.getBytes(UTF_8), (byte[]) value) ? text : null;
      }
      case DATE -> isCommonDay((Long) value) ? ValueText.of(type, value) : null;
      case TIMESTAMP, TIMESTAMP_NTZ -> {
        // Rounded outwards, as only some readers make up for a maximum that was cut.
        long micros = (Long) value;
        long millis = Math.floorDiv(micros, 1000) + (upper && micros % 1000 != 0 ? 1 : 0);
        String zone = type == Primitive.TIMESTAMP ? "Z" : "";
        if (isCommonDay(Math.floorDiv(millis, 86_400_000))) {
          yield ValueText.timestamp(millis * 1000, 'T', 3) + zone;
        }
        // The last millisecond of the year 9999, a common end of validity, cannot be rounded up.
        yield isCommonDay(Math.floorDiv(micros, 86_400_000_000L))
            ? ValueText.timestamp(micros, 'T', 6) + zone
            : null;
      }
    };
  }

  private static boolean isCommonDay(long day) {
    return day >= FIRST_DAY && day <= LAST_DAY;
  }
}
