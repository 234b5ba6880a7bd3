package dev.lakebeam.sdk.internal.variant;

import static dev.lakebeam.sdk.internal.types.Primitive.BOOLEAN;
import static dev.lakebeam.sdk.internal.types.Primitive.DOUBLE;
import static dev.lakebeam.sdk.internal.types.Primitive.STRING;
import static dev.lakebeam.sdk.internal.types.Primitive.VOID;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import dev.lakebeam.sdk.internal.types.ArrayType;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.DecimalType;
import dev.lakebeam.sdk.internal.types.MapType;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Makes VARIANT values, as a vector holds them. */
public final class VariantWriter {
  private static final JsonFactory STRICT =
      JsonFactory.builder()
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .disable(JsonFactory.Feature.CHARSET_DETECTION)
          .build();
  private static final JsonFactory LENIENT =
      STRICT
          .rebuild()
          .enable(JsonReadFeature.ALLOW_SINGLE_QUOTES, JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
          .build();

  private VariantWriter() {}

  /**
   * The value of JSON text, or null if the text starts with none or an object has a key twice.
   *
   * @param lenient whether single quotes, NaN and Infinity are allowed, as they are in files
   */
  public static byte @Nullable [] parse(byte[] json, int from, int to, boolean lenient) {
    try (JsonParser parser = (lenient ? LENIENT : STRICT).createParser(json, from, to - from)) {
      if (parser.nextToken() == null) {
        return null;
      }
      VariantBuffer out = new VariantBuffer();
      append(out, parser);
      return out.finish();
    } catch (IOException malformed) {
      return null;
    }
  }

  /** A boxed value. A struct or a map with STRING keys becomes an object. */
  public static byte[] of(DataType type, @Nullable Object value) {
    VariantBuffer out = new VariantBuffer();
    append(out, type, value);
    return out.finish();
  }

  /** A part of a value, with only the keys that it uses. */
  public static byte[] of(Variant part) {
    VariantBuffer out = new VariantBuffer();
    append(out, part);
    return out.finish();
  }

  /**
   * Puts together what Parquet stores as a group of {@code metadata}, {@code value} and, where the
   * writer took typed columns out of the value, {@code typed_value}.
   */
  public static byte[] ofStored(StructType group, List<?> stored) {
    byte[] metadata = (byte[]) requireNonNull(member(group, stored, "metadata"));
    if (member(group, stored, "typed_value") == null
        && member(group, stored, "value") instanceof byte[] value) {
      return join(metadata, value);
    }
    VariantBuffer out = new VariantBuffer();
    appendStored(out, metadata, group, stored);
    return out.finish();
  }

  private static void appendStored(
      VariantBuffer out, byte[] metadata, StructType group, List<?> stored) {
    Variant rest =
        member(group, stored, "value") instanceof byte[] value
            ? Variant.of(join(metadata, value))
            : null;
    Object typed = member(group, stored, "typed_value");
    DataType type = typed == null ? VOID : group.field(group.indexOf("typed_value")).type();
    if (typed == null && rest != null) {
      append(out, rest);
    } else if (type instanceof ArrayType array && typed instanceof List<?> elements) {
      VariantBuffer.Container inner = out.open();
      for (Object each : elements) {
        inner.next("");
        appendStored(out, metadata, (StructType) array.element(), (List<?>) each);
      }
      inner.end(false);
    } else if (type instanceof StructType struct && typed instanceof List<?> fields) {
      VariantBuffer.Container inner = out.open();
      for (int i = 0; i < struct.size(); i++) {
        if (fields.get(i) instanceof List<?> field && field.stream().anyMatch(Objects::nonNull)) {
          inner.next(struct.field(i).name());
          appendStored(out, metadata, (StructType) struct.field(i).type(), field);
        }
      }
      if (rest != null) {
        appendMembers(out, inner, rest);
      }
      inner.end(true);
    } else {
      append(out, type, typed);
    }
  }

  private static @Nullable Object member(StructType group, List<?> stored, String name) {
    int index = group.indexOf(name);
    return index < 0 ? null : stored.get(index);
  }

  private static void append(VariantBuffer out, JsonParser parser) throws IOException {
    switch (parser.currentToken()) {
      case START_OBJECT -> {
        VariantBuffer.Container inner = out.open();
        while (parser.nextToken() != JsonToken.END_OBJECT) {
          inner.next(parser.currentName());
          parser.nextToken();
          append(out, parser);
        }
        inner.end(true);
      }
      case START_ARRAY -> {
        VariantBuffer.Container inner = out.open();
        while (parser.nextToken() != JsonToken.END_ARRAY) {
          inner.next("");
          append(out, parser);
        }
        inner.end(false);
      }
      case VALUE_STRING -> append(out, STRING, parser.getText());
      case VALUE_TRUE, VALUE_FALSE -> append(out, BOOLEAN, parser.getBooleanValue());
      case VALUE_NULL -> out.primitive(Variant.NULL, 0, 0);
      default -> appendNumber(out, parser);
    }
  }

  /** A number with no exponent is exact, if a decimal can hold it. */
  private static void appendNumber(VariantBuffer out, JsonParser parser) throws IOException {
    if (parser.currentToken() == JsonToken.VALUE_NUMBER_INT
        && parser.getNumberType() != JsonParser.NumberType.BIG_INTEGER) {
      out.integer(parser.getLongValue());
      return;
    }
    String text = parser.getText();
    BigDecimal exact = text.chars().anyMatch(Character::isLetter) ? null : new BigDecimal(text);
    if (exact != null && Math.max(exact.precision(), exact.scale()) <= DecimalType.MAX_PRECISION) {
      out.decimal(exact);
    } else {
      append(out, DOUBLE, parser.getDoubleValue());
    }
  }

  private static void append(VariantBuffer out, DataType type, @Nullable Object value) {
    if (value == null) {
      out.primitive(Variant.NULL, 0, 0);
    } else if (type instanceof ArrayType array) {
      VariantBuffer.Container inner = out.open();
      for (Object each : (List<?>) value) {
        inner.next("");
        append(out, array.element(), each);
      }
      inner.end(false);
    } else if (value instanceof List<?> parts) {
      VariantBuffer.Container inner = out.open();
      for (int i = 0; i < parts.size(); i++) {
        if (type instanceof StructType struct) {
          inner.next(struct.field(i).name());
          append(out, struct.field(i).type(), parts.get(i));
        } else if (parts.get(i) instanceof List<?> entry) {
          inner.next((String) entry.get(0));
          append(out, ((MapType) type).value(), entry.get(1));
        }
      }
      inner.end(true);
    } else if (value instanceof BigDecimal decimal) {
      out.decimal(decimal);
    } else {
      appendPrimitive(out, (Primitive) type, value);
    }
  }

  private static void appendPrimitive(VariantBuffer out, Primitive type, Object value) {
    switch (type) {
      case BOOLEAN -> out.primitive((Boolean) value ? Variant.TRUE : Variant.FALSE, 0, 0);
      case FLOAT ->
          out.primitive(Variant.FLOAT32, Float.floatToIntBits(((Double) value).floatValue()), 4);
      case DOUBLE -> out.primitive(Variant.FLOAT64, Double.doubleToLongBits((Double) value), 8);
      case STRING -> out.bytes(Variant.LONG_STRING, ((String) value).getBytes(UTF_8));
      case BINARY -> out.bytes(Variant.BYTES, (byte[]) value);
      case DATE -> out.primitive(Variant.DAYS, (Long) value, 4);
      case TIMESTAMP -> out.primitive(Variant.MICROS, (Long) value, 8);
      case TIMESTAMP_NTZ -> out.primitive(Variant.LOCAL_MICROS, (Long) value, 8);
      case VARIANT -> append(out, Variant.of((byte[]) value));
      default -> out.integer((Long) value);
    }
  }

  private static void append(VariantBuffer out, Variant value) {
    if (value.isObject() || value.isArray()) {
      VariantBuffer.Container inner = out.open();
      appendMembers(out, inner, value);
      inner.end(value.isObject());
    } else {
      out.copy(value.data, value.at, value.scalarLength());
    }
  }

  private static void appendMembers(VariantBuffer out, VariantBuffer.Container into, Variant from) {
    for (int i = 0; i < from.size(); i++) {
      into.next(from.isObject() ? from.key(i) : "");
      append(out, from.get(i));
    }
  }

  private static byte[] join(byte[] metadata, byte[] value) {
    int length = Variant.endOfMetadata(metadata, 0);
    return ByteBuffer.allocate(length + value.length).put(metadata, 0, length).put(value).array();
  }
}
