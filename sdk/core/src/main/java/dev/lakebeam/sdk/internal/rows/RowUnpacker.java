package dev.lakebeam.sdk.internal.rows;

import static java.util.Objects.requireNonNull;

import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.StructVector;
import dev.lakebeam.sdk.internal.text.ValueText;
import dev.lakebeam.sdk.internal.types.ArrayType;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.DecimalType;
import dev.lakebeam.sdk.internal.types.MapType;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.apache.beam.sdk.schemas.Schema;
import org.apache.beam.sdk.schemas.Schema.FieldType;
import org.apache.beam.sdk.values.Row;
import org.jspecify.annotations.Nullable;

/**
 * Turns batches into Beam rows of a schema that is not made from theirs, such as a class's. Fields
 * go by name, and a field takes any column whose values it can hold.
 */
public final class RowUnpacker implements Serializable {
  private static final List<DataType> INTEGERS =
      List.of(Primitive.TINYINT, Primitive.SMALLINT, Primitive.INT, Primitive.BIGINT);

  private final StructType stored;
  private final Schema schema;
  private final transient Conversion.Reader reader;

  private RowUnpacker(StructType stored, Schema schema) {
    this.stored = stored;
    this.schema = schema;
    reader = rows(schema, stored, "");
  }

  /** Throws unless the columns suit the schema. With none, the rows get the columns' own. */
  public static RowUnpacker of(StructType columns, @Nullable Schema wanted) {
    return new RowUnpacker(columns, wanted == null ? BeamSchemas.toSchema(columns) : wanted);
  }

  public Schema schema() {
    return schema;
  }

  public void unpack(Batch batch, Consumer<Row> out) {
    StructVector columns = batch.asStruct();
    for (int row = 0; row < batch.size(); row++) {
      out.accept((Row) reader.read(columns, row));
    }
  }

  private static Conversion.Reader rows(Schema schema, StructType stored, String prefix) {
    int[] columns = schema.getFieldNames().stream().mapToInt(stored::indexOf).toArray();
    Conversion[] fields = new Conversion[columns.length];
    for (int i = 0; i < columns.length; i++) {
      String path = prefix + schema.nameOf(i);
      if (columns[i] < 0) {
        throw new DefinitionException("There is no column for the field '" + path + "'");
      }
      fields[i] = of(schema.getField(i).getType(), stored.field(columns[i]).type(), path);
    }
    return (column, row) -> {
      List<@Nullable Object> values = new ArrayList<>(fields.length);
      for (int i = 0; i < fields.length; i++) {
        Object value = fields[i].get(((StructVector) column).field(columns[i]), row);
        if (value == null && !schema.getField(i).getType().getNullable()) {
          throw new DataException(
              "The column '%s%s' holds a NULL. Make its field @Nullable, or filter such rows out"
                  .formatted(prefix, schema.nameOf(i)));
        }
        values.add(value);
      }
      return Row.withSchema(schema).attachValues(values);
    };
  }

  private static Conversion of(FieldType wanted, DataType stored, String path) {
    FieldType element = wanted.getCollectionElementType();
    if (wanted.getRowSchema() != null && stored instanceof StructType struct) {
      return new Conversion(
          stored, (value, column) -> {}, rows(wanted.getRowSchema(), struct, path + "."));
    } else if (element != null && stored instanceof ArrayType array) {
      return Conversions.arrays(of(element, array.element(), path));
    } else if (wanted.getMapKeyType() != null && stored instanceof MapType map) {
      return Conversions.maps(
          of(wanted.getMapKeyType(), map.key(), path),
          of(requireNonNull(wanted.getMapValueType()), map.value(), path),
          path);
    }
    Conversion own = Conversions.of(wanted, path, false);
    DataType type = own.type();
    if (type == Primitive.STRING && stored == Primitive.VARIANT) {
      return new Conversion(
          stored, (value, column) -> {}, (column, row) -> ValueText.of(stored, column.get(row)));
    } else if (type.equals(stored)
        || stored == Primitive.VOID
        || (type instanceof DecimalType && stored instanceof DecimalType)
        || (type == Primitive.DOUBLE && stored == Primitive.FLOAT)
        || (INTEGERS.contains(stored) && INTEGERS.indexOf(type) > INTEGERS.indexOf(stored))) {
      return own;
    }
    throw new DefinitionException(
        "The field '%s' is for %s, and cannot hold its column's %s".formatted(path, type, stored));
  }

  private Object readResolve() {
    return new RowUnpacker(stored, schema);
  }
}
