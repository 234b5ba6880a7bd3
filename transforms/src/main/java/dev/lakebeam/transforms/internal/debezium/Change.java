package dev.lakebeam.transforms.internal.debezium;

import dev.lakebeam.sdk.internal.types.ArrayType;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.transforms.internal.cdc.MirrorTable;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One change to one table, as boxed values.
 *
 * @param source the connector's name, the database, the schema and the table
 * @param kind one of those of {@link Events}
 * @param keys the names of the key's columns; none for a truncate
 * @param position a value of {@link #POSITION}
 * @param unchanged the columns whose values the change does not carry
 */
record Change(
    List<String> source,
    long kind,
    List<String> keys,
    List<Long> position,
    List<Value> values,
    List<String> unchanged) {

  /** A snapshot row is not live, so a change at the same place in the log beats it. */
  static final StructType POSITION =
      new StructType(
          Stream.of("log", "position", "live", "row", "offset")
              .map(name -> new Field(name, Primitive.BIGINT))
              .toList());

  /** The value of one column. */
  record Value(String column, DataType type, @Nullable Object value) {}

  /** The columns that every event has. */
  List<Value> eventValues() {
    return List.of(
        new Value(MirrorTable.SEQUENCE, POSITION, position),
        new Value(MirrorTable.KIND, Primitive.TINYINT, kind),
        new Value(MirrorTable.UNCHANGED, new ArrayType(Primitive.STRING), unchanged));
  }
}
