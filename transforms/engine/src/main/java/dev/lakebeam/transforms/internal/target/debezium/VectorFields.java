package dev.lakebeam.transforms.internal.target.debezium;

import dev.lakebeam.sdk.internal.batch.StructVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.json.Fields;
import dev.lakebeam.sdk.internal.json.JsonObject;
import dev.lakebeam.sdk.internal.text.ValueText;
import dev.lakebeam.sdk.internal.types.ArrayType;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.MapType;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One struct of a vector, with its values as Kafka Connect's JSON converter would give them. */
record VectorFields(StructVector structs, int row) implements Fields {
  static @Nullable Fields of(Vector values, int row) {
    return values instanceof StructVector structs && !structs.isNull(row)
        ? new VectorFields(structs, row)
        : null;
  }

  @Override
  public int first() {
    return next(-1);
  }

  @Override
  public int next(int place) {
    return place + 1 < structs.fields().size() ? place + 1 : -1;
  }

  @Override
  public String name(int place) {
    return ((StructType) structs.type()).field(place).name();
  }

  @Override
  public @Nullable Fields object(int place) {
    return of(structs.field(place), row);
  }

  @Override
  public @Nullable Object value(int place) {
    Vector values = structs.field(place);
    return json(values.type(), values.get(row));
  }

  private static @Nullable Object json(DataType type, @Nullable Object value) {
    if (type == Primitive.VARIANT && value != null) {
      return JsonObject.parse("{\"value\":" + ValueText.of(type, value) + "}").get("value");
    }
    if (!(value instanceof List<?> parts)) {
      return value instanceof byte[] bytes ? Base64.getEncoder().encodeToString(bytes) : value;
    } else if (type instanceof ArrayType array) {
      return parts.stream().map(part -> json(array.element(), part)).toList();
    }
    Map<String, @Nullable Object> members = new LinkedHashMap<>();
    for (int i = 0; i < parts.size(); i++) {
      if (type instanceof StructType struct) {
        members.put(struct.field(i).name(), json(struct.field(i).type(), parts.get(i)));
      } else if (type instanceof MapType map && parts.get(i) instanceof List<?> entry) {
        members.put(String.valueOf(entry.get(0)), json(map.value(), entry.get(1)));
      }
    }
    return JsonObject.of(members);
  }
}
