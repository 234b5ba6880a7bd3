package dev.lakebeam.sdk.internal.text;

import static dev.lakebeam.sdk.internal.types.Primitive.DATE;
import static dev.lakebeam.sdk.internal.types.Primitive.STRING;
import static dev.lakebeam.sdk.internal.types.Primitive.TIMESTAMP;
import static dev.lakebeam.sdk.internal.types.Primitive.TIMESTAMP_NTZ;
import static dev.lakebeam.sdk.internal.types.Primitive.VARIANT;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import dev.lakebeam.sdk.internal.types.ArrayType;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.MapType;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.sdk.internal.variant.Variant;
import java.util.Base64;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Boxed values as JSON, spelled as Spark spells them, except that microseconds are kept. */
public final class JsonText {
  private final StringBuilder out = new StringBuilder();
  private final boolean keepNulls;

  private JsonText(boolean keepNulls) {
    this.keepNulls = keepNulls;
  }

  /**
   * The value as JSON. A row is a value of its schema.
   *
   * @param keepNulls whether a struct's NULL fields are written
   */
  public static String of(DataType type, @Nullable Object value, boolean keepNulls) {
    JsonText json = new JsonText(keepNulls);
    json.write(type, value);
    return json.out.toString();
  }

  public static String of(Variant value) {
    JsonText json = new JsonText(true);
    json.write(value);
    return json.out.toString();
  }

  private void write(DataType type, @Nullable Object value) {
    if (value instanceof List<?> parts) {
      out.append(type instanceof ArrayType ? '[' : '{');
      int start = out.length();
      for (int i = 0; i < parts.size(); i++) {
        if (keepNulls || parts.get(i) != null || !(type instanceof StructType)) {
          out.append(out.length() > start ? "," : "");
          writePart(type, i, parts.get(i));
        }
      }
      out.append(type instanceof ArrayType ? ']' : '}');
    } else if (type == VARIANT && value instanceof byte[] bytes) {
      write(Variant.of(bytes));
    } else if (value instanceof byte[] bytes) {
      quote(Base64.getEncoder().encodeToString(bytes));
    } else if (value instanceof Long micros && (type == TIMESTAMP || type == TIMESTAMP_NTZ)) {
      String time = ValueText.timestamp(micros, 'T', micros % 1000 == 0 ? 3 : 6);
      quote(type == TIMESTAMP ? time + "Z" : time);
    } else if ((value != null && (type == STRING || type == DATE))
        || (value instanceof Double number && !Double.isFinite(number))) {
      quote(ValueText.of(type, value));
    } else {
      out.append(ValueText.of(type, value));
    }
  }

  private void write(Variant value) {
    if (value.isObject() || value.isArray()) {
      out.append(value.isArray() ? '[' : '{');
      for (int i = 0; i < value.size(); i++) {
        out.append(i > 0 ? "," : "");
        if (value.isObject()) {
          quote(value.key(i));
          out.append(':');
        }
        write(value.get(i));
      }
      out.append(value.isArray() ? ']' : '}');
      return;
    }
    Variant.Scalar scalar = value.scalar();
    if (scalar.type() == TIMESTAMP || scalar.type() == TIMESTAMP_NTZ) {
      String zone = scalar.type() == TIMESTAMP ? "+00:00" : "";
      quote(ValueText.of(TIMESTAMP_NTZ, scalar.value()) + zone);
    } else {
      write(scalar.type(), scalar.value());
    }
  }

  private void writePart(DataType parent, int index, @Nullable Object part) {
    if (parent instanceof StructType struct) {
      writeMember(struct.field(index).name(), struct.field(index).type(), part);
    } else if (parent instanceof MapType map && part instanceof List<?> entry) {
      writeMember(ValueText.of(map.key(), entry.get(0)), map.value(), entry.get(1));
    } else {
      write(((ArrayType) parent).element(), part);
    }
  }

  private void writeMember(String name, DataType type, @Nullable Object value) {
    quote(name);
    out.append(':');
    write(type, value);
  }

  private void quote(String text) {
    JsonStringEncoder.getInstance().quoteAsString(text, out.append('"'));
    out.append('"');
  }
}
