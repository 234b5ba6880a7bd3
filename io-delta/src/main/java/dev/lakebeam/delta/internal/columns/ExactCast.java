package dev.lakebeam.delta.internal.columns;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.NumberOutput;
import dev.lakebeam.sdk.internal.Problems;
import dev.lakebeam.sdk.internal.batch.ArrayVector;
import dev.lakebeam.sdk.internal.batch.BytesVector;
import dev.lakebeam.sdk.internal.batch.LongVector;
import dev.lakebeam.sdk.internal.batch.StructVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.batch.VectorBuilder;
import dev.lakebeam.sdk.internal.expr.Casts;
import dev.lakebeam.sdk.internal.expr.SqlSettings;
import dev.lakebeam.sdk.internal.expr.TypeRules;
import dev.lakebeam.sdk.internal.expr.Vectors;
import dev.lakebeam.sdk.internal.json.TextValues;
import dev.lakebeam.sdk.internal.json.Utf8;
import dev.lakebeam.sdk.internal.text.JsonText;
import dev.lakebeam.sdk.internal.text.Times;
import dev.lakebeam.sdk.internal.text.ValueText;
import dev.lakebeam.sdk.internal.types.ArrayType;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.DecimalType;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.MapType;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import java.math.BigDecimal;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Gives values another type, and fails where one would not come through as it is.
 *
 * @param zone in which dates, clocks and texts become timestamps, and back
 * @param mixedText whether a STRING may stand for a number, an object or the like in its source
 */
public record ExactCast(ZoneId zone, boolean mixedText) {
  public static final ExactCast IN_UTC = new ExactCast(ZoneOffset.UTC, false);

  private static final long EXACT_IN_A_DOUBLE = 1L << 53;

  /**
   * The values in the type. Struct members match by name: those that the type lacks are left out,
   * and those that the values lack are NULL. A nested value becomes a STRING as JSON.
   *
   * @param column for the message
   * @throws DataException for a value that the type does not hold
   */
  public Vector convert(Vector values, DataType type, String column) {
    DataType from = values.type();
    if (from.equals(type)) {
      return values;
    } else if (from == Primitive.VOID) {
      return Vector.constant(type, null, values.size());
    } else if (values instanceof StructVector struct && type instanceof StructType wanted) {
      List<Vector> fields = new ArrayList<>(wanted.size());
      for (Field field : wanted.fields()) {
        int at = ((StructType) from).indexOf(field.name());
        String member = column.isEmpty() ? field.name() : column + "." + field.name();
        fields.add(
            at < 0
                ? Vector.constant(field.type(), null, values.size())
                : convert(struct.field(at), field.type(), member));
      }
      return new StructVector(wanted, values.size(), fields, values.nulls());
    } else if (values instanceof ArrayVector list && from.getClass() == type.getClass()) {
      DataType element = type instanceof MapType map ? map.entry() : ((ArrayType) type).element();
      return Vectors.withElements(list, type, convert(Vectors.elements(list), element, column));
    } else if (from == Primitive.STRING && type == Primitive.VARIANT) {
      return variantsOf((BytesVector) values, column);
    }
    Vector converted;
    if (castIsExact(values, type)) {
      converted = cast(values, type);
    } else if (type == Primitive.VARIANT
        && !(from instanceof Primitive || from instanceof DecimalType)) {
      converted = TextValues.variants(texts(values, type));
    } else {
      converted = TextValues.read(texts(values, type), type, zone);
    }
    // Where clocks change, two instants share a reading, and some readings have no instant.
    boolean byClock =
        !Times.isUtc(zone)
            && ((from == Primitive.TIMESTAMP
                    && (type == Primitive.TIMESTAMP_NTZ || type == Primitive.STRING))
                || (from == Primitive.TIMESTAMP_NTZ && type == Primitive.TIMESTAMP));
    Vector back = byClock ? cast(converted, from) : null;
    for (int row = 0; row < values.size(); row++) {
      if (!values.isNull(row)
          && (converted.isNull(row)
              || (back != null && !Objects.equals(back.get(row), values.get(row))))) {
        throw Problems.quoting(
            "%s cannot go from %s to %s, which does not hold all of its values. Declare a type that does, with schemaHints or on the table, or run a full refresh.%s"
                .formatted(
                    column,
                    from,
                    type,
                    from == Primitive.STRING && TypeRules.isDateOrTime(type)
                        ? " Only a full refresh applies dateFormat or timestampFormat to stored text."
                        : ""),
            ValueText.literal(from, values.get(row)));
      }
    }
    return converted;
  }

  private Vector cast(Vector values, DataType type) {
    return Casts.tryCast(values, type, new SqlSettings(zone, true));
  }

  private Vector variantsOf(BytesVector texts, String column) {
    Vector json = mixedText ? TextValues.variants(texts) : null;
    for (int row = 0; json != null && row < texts.size(); row++) {
      if (!json.isNull(row)) {
        throw Problems.quoting(
            "%s cannot go from STRING to VARIANT, as a stored text does not show whether it was a string or other JSON. Run a full refresh, or keep all as strings with ALTER COLUMN TYPE VARIANT."
                .formatted(column),
            ValueText.literal(Primitive.STRING, texts.get(row)));
      }
    }
    return cast(texts, Primitive.VARIANT);
  }

  private static boolean castIsExact(Vector values, DataType type) {
    DataType from = values.type();
    if (values instanceof LongVector longs && TypeRules.isIntegral(from)) {
      long[] all = longs.values();
      return type == Primitive.STRING
          || type == Primitive.BIGINT
          || (type == Primitive.DOUBLE
              && IntStream.range(0, longs.size())
                  .allMatch(i -> all[i] >= -EXACT_IN_A_DOUBLE && all[i] <= EXACT_IN_A_DOUBLE));
    }
    return (type == Primitive.STRING && TypeRules.isAtomic(from) && from != Primitive.BINARY)
        || (from == Primitive.FLOAT && type == Primitive.DOUBLE)
        || (TypeRules.isDateOrTime(from) && TypeRules.isDateOrTime(type) && type != Primitive.DATE);
  }

  private BytesVector texts(Vector values, DataType type) {
    VectorBuilder texts = VectorBuilder.of(Primitive.STRING, values.size());
    for (int row = 0; row < values.size(); row++) {
      Object value = values.get(row);
      texts.append(value == null ? null : text(values.type(), value, type));
    }
    return (BytesVector) texts.build();
  }

  private @Nullable String text(DataType from, Object value, DataType type) {
    if (value instanceof List<?>) {
      return JsonText.of(from, value, false, zone);
    } else if (value instanceof byte[] bytes) {
      return Utf8.isValid(bytes, 0, bytes.length) ? new String(bytes, UTF_8) : null;
    } else if (value instanceof BigDecimal decimal) {
      return decimal.stripTrailingZeros().toPlainString();
    } else if (value instanceof Double number && Double.isFinite(number)) {
      return written(number, from).stripTrailingZeros().toPlainString();
    }
    String text = ValueText.of(from, value, zone);
    return type == Primitive.DATE ? text.replace(" 00:00:00", "") : text;
  }

  /** The number that was read as this one: an integer in full, else its shortest spelling. */
  private static BigDecimal written(double number, DataType type) {
    if (number == (long) number && Math.abs(number) < Long.MAX_VALUE) {
      return BigDecimal.valueOf((long) number);
    }
    return new BigDecimal(
        type == Primitive.FLOAT
            ? NumberOutput.toString((float) number, true)
            : NumberOutput.toString(number, true));
  }
}
