package dev.lakebeam.sdk.internal.rows;

import static dev.lakebeam.sdk.internal.types.Primitive.VARIANT;

import dev.lakebeam.sdk.internal.types.ArrayType;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.DecimalType;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.MapType;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import org.apache.beam.sdk.schemas.Schema;
import org.apache.beam.sdk.schemas.Schema.FieldType;
import org.apache.beam.sdk.schemas.logicaltypes.FixedPrecisionNumeric;
import org.apache.beam.sdk.schemas.logicaltypes.NanosInstant;
import org.apache.beam.sdk.schemas.logicaltypes.SqlTypes;

/** Beam's schemas to and from ours. */
public final class BeamSchemas {
  private BeamSchemas() {}

  public static StructType toStructType(Schema schema) {
    return new RowConverter(schema).type();
  }

  /**
   * A schema that holds every value of the type exactly. All its fields are nullable, and a VARIANT
   * is its JSON.
   */
  public static Schema toSchema(StructType type) {
    Schema.Builder schema = Schema.builder();
    for (Field field : type.fields()) {
      schema.addNullableField(field.name(), toFieldType(field.type()));
    }
    return schema.build();
  }

  public static FieldType toFieldType(DataType type) {
    if (type instanceof DecimalType decimal) {
      return FieldType.logicalType(FixedPrecisionNumeric.of(decimal.precision(), decimal.scale()));
    } else if (type instanceof StructType struct) {
      return FieldType.row(toSchema(struct));
    } else if (type instanceof ArrayType array) {
      return FieldType.array(toFieldType(array.element()).withNullable(true));
    } else if (type instanceof MapType map) {
      return FieldType.map(toFieldType(map.key()), toFieldType(map.value()).withNullable(true));
    }
    return switch ((Primitive) type) {
      case VOID, BOOLEAN -> FieldType.BOOLEAN;
      case TINYINT -> FieldType.BYTE;
      case SMALLINT -> FieldType.INT16;
      case INT -> FieldType.INT32;
      case BIGINT -> FieldType.INT64;
      case FLOAT -> FieldType.FLOAT;
      case DOUBLE -> FieldType.DOUBLE;
      case STRING, VARIANT -> FieldType.STRING;
      case BINARY -> FieldType.BYTES;
      case DATE -> FieldType.logicalType(SqlTypes.DATE);
      // Beam's type for a class's Instant. Convert would take the micros of any other for nanos.
      case TIMESTAMP -> FieldType.logicalType(new NanosInstant());
      case TIMESTAMP_NTZ -> FieldType.logicalType(SqlTypes.DATETIME);
    };
  }
}
