package dev.lakebeam.delta.internal.data;

import dev.lakebeam.delta.internal.log.AddFile;
import dev.lakebeam.delta.internal.parquet.Bounds;
import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.internal.json.JsonObject;
import dev.lakebeam.sdk.internal.source.SkipHint;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.Primitive;
import java.math.BigDecimal;
import java.math.RoundingMode;
import org.jspecify.annotations.Nullable;

/**
 * What the log says of the values in one file. Writers cut timestamps and strings and round
 * numbers, so the bounds given here are widened by as much as they may have lost.
 */
public final class FileStats {
  /** Starts the names of bounds that are kept from other readers, because a column has none. */
  static final String PARTIAL = "lakebeam.";

  /** Spark cuts longer strings, and may end a maximum with a character meant to sort last. */
  private static final int CUT_LENGTH = 32;

  private static final String AFTER_ALL =
      Character.toString(Character.MAX_CODE_POINT).repeat(CUT_LENGTH);
  private static final int DIGITS_OF_A_DOUBLE = 15;

  private final TableLayout layout;
  private final AddFile file;
  private @Nullable JsonObject parsed;

  FileStats(TableLayout layout, AddFile file) {
    this.layout = layout;
    this.file = file;
  }

  /** Whether a row of the file may satisfy the hint. */
  public boolean mayMatch(SkipHint hint) {
    return Bounds.mayMatch(hint, this::bounds);
  }

  /** The rows in the file, deleted ones included, or -1. */
  public long rows() {
    return json().get("numRecords") instanceof Long rows ? rows : -1;
  }

  /** The bounds of a top-level column, which may be a partition column. */
  public Bounds bounds(String column) {
    int index = layout.schema().indexOf(column);
    if (index < 0) {
      return Bounds.UNKNOWN;
    }
    Field field = layout.physical().field(index);
    if (layout.partitions().contains(index)) {
      return Bounds.only(PartitionValues.of(file, field));
    }
    long nulls = stat("nullCount", field) instanceof Long count ? count : -1;
    Object min = value(field.type(), stat("minValues", field));
    Object max = value(field.type(), stat("maxValues", field));
    boolean allNull = nulls >= 0 && nulls == rows() && min == null && max == null;
    return new Bounds(
        min == null ? null : lower(min),
        max == null ? null : raise(field.type(), max),
        nulls != 0,
        !allNull);
  }

  private @Nullable Object stat(String kind, Field field) {
    return json().get(json().has(kind) ? kind : PARTIAL + kind) instanceof JsonObject values
        ? values.get(field.name())
        : null;
  }

  private JsonObject json() {
    if (parsed == null) {
      try {
        parsed = file.stats() == null ? new JsonObject() : JsonObject.parse(file.stats());
      } catch (DataException malformed) {
        // Statistics are optional, and some writers have put a bare NaN in them.
        parsed = new JsonObject();
      }
    }
    return parsed;
  }

  private static @Nullable Object value(DataType type, @Nullable Object json) {
    if (json == null
        || type == Primitive.BINARY
        || type == Primitive.VARIANT
        || !TableLayout.members(type).isEmpty()) {
      return null;
    } else if (json instanceof Long
        && type instanceof Primitive primitive
        && primitive.isIntegral()) {
      return json;
    } else if (type == Primitive.STRING) {
      return json instanceof String ? json : null;
    }
    return PartitionValues.parse(type, json.toString());
  }

  private static Object lower(Object min) {
    if (min instanceof String text) {
      boolean halfCharacter =
          !text.isEmpty() && (Character.isHighSurrogate(last(text)) || last(text) == '\ufffd');
      return halfCharacter ? text.substring(0, text.length() - 1) : text;
    }
    return widen(min, -1);
  }

  private static Object raise(DataType type, Object max) {
    if (max instanceof String text) {
      int end = text.length();
      while (end > 0 && isFiller(text.charAt(end - 1))) {
        end--;
      }
      return end == text.length() && end < CUT_LENGTH ? text : text.substring(0, end) + AFTER_ALL;
    } else if (type == Primitive.TIMESTAMP || type == Primitive.TIMESTAMP_NTZ) {
      return Math.min((Long) max, Long.MAX_VALUE - 999) + 999;
    }
    return widen(max, 1);
  }

  private static boolean isFiller(char c) {
    return c == '\ufffd' || c == 0x7f || Character.isSurrogate(c);
  }

  private static char last(String text) {
    return text.charAt(text.length() - 1);
  }

  /** A double may once have been a float, and a decimal may have passed through a double. */
  private static Object widen(Object bound, int direction) {
    if (bound instanceof Double number && Float.isFinite(number.floatValue())) {
      return number + direction * (double) Math.ulp(number.floatValue());
    } else if (bound instanceof BigDecimal number && number.precision() > DIGITS_OF_A_DOUBLE) {
      BigDecimal error = number.abs().movePointLeft(DIGITS_OF_A_DOUBLE - 1);
      return number.add(
          error.multiply(BigDecimal.valueOf(direction)).setScale(number.scale(), RoundingMode.UP));
    }
    return bound;
  }
}
