package dev.lakebeam.delta.internal.copy;

import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.expr.Casts;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.expr.Expressions;
import dev.lakebeam.sdk.internal.expr.RowFailure;
import dev.lakebeam.sdk.internal.types.ArrayType;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.MapType;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What a published copy shows of a table's rows. Its expressions are bound to the table's schema,
 * and all see the true values.
 *
 * @param masks by the position of the column, each of that column's type
 */
public record CopyView(
    StructType source, @Nullable Expression filter, Map<Integer, Expression> masks)
    implements Serializable {
  private static final Pattern NEEDS_COLUMN_MAPPING = Pattern.compile("[ ,;{}()\\n\\t=]");

  /** The table's columns, as far as the first protocol version can name and type them. */
  public StructType schema() {
    return (StructType) plain(source);
  }

  private static DataType plain(DataType type) {
    if (type instanceof StructType struct) {
      Map<String, Field> fields = new LinkedHashMap<>();
      for (Field field : struct.fields()) {
        String name = NEEDS_COLUMN_MAPPING.matcher(field.name()).replaceAll("_");
        if (fields.put(name.toLowerCase(Locale.ROOT), new Field(name, plain(field.type())))
            != null) {
          throw new DefinitionException(
              "two columns would both be %s in a published copy, whose names cannot hold spaces or any of ,;{}()=. Rename one."
                  .formatted(name));
        }
      }
      return new StructType(List.copyOf(fields.values()));
    } else if (type instanceof ArrayType array) {
      return new ArrayType(plain(array.element()));
    } else if (type instanceof MapType map) {
      return new MapType(plain(map.key()), plain(map.value()));
    }
    if (type == Primitive.VARIANT) {
      return Primitive.STRING;
    }
    return type == Primitive.TIMESTAMP_NTZ ? Primitive.TIMESTAMP : type;
  }

  /** Whether files that were written with an earlier schema still show the right rows. */
  boolean extendsSchema(StructType earlier) {
    List<Field> fields = schema().fields();
    return earlier.size() <= fields.size()
        && fields.subList(0, earlier.size()).equals(earlier.fields())
        && masks.keySet().stream().allMatch(column -> column < earlier.size());
  }

  Batch apply(Batch rows, StructType schema) {
    try {
      Batch shown = filter == null ? rows : rows.filter(Expressions.test(filter, rows));
      List<Vector> columns = new ArrayList<>();
      for (int i = 0; i < schema.size(); i++) {
        Expression mask = masks.get(i);
        Vector column = mask == null ? shown.column(i) : mask.evaluate(shown);
        DataType type = schema.field(i).type();
        columns.add(column.type().equals(type) ? column : Casts.cast(column, type));
      }
      return shown.withColumns(schema, columns);
    } catch (RowFailure failure) {
      throw failure.withoutValues();
    } catch (DataException failure) {
      // Its message, and its cause's, may quote the value that was to be hidden.
      throw new DataException(
          "a mask or row filter failed on a row. Try its function in a query to see why.");
    }
  }
}
