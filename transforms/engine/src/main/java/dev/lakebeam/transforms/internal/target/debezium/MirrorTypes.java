package dev.lakebeam.transforms.internal.target.debezium;

import static java.util.Objects.requireNonNull;

import dev.lakebeam.delta.internal.data.TableScan;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.sdk.internal.expr.TypeRules;
import dev.lakebeam.sdk.internal.json.Utf8;
import dev.lakebeam.sdk.internal.source.RowSink;
import dev.lakebeam.sdk.internal.source.Scan;
import dev.lakebeam.sdk.internal.source.SkipHint;
import dev.lakebeam.sdk.internal.source.Slice;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.DecimalType;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.transforms.internal.target.Fitting;
import dev.lakebeam.transforms.internal.target.TableColumns;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds a column the type that holds, unchanged, all the values that it has had. */
final class MirrorTypes {
  private MirrorTypes() {}

  static StructType union(StructType known, StructType added) {
    List<Field> fields = new ArrayList<>(known.fields());
    for (Field field : added.fields()) {
      int at = known.indexOf(field.name());
      if (at < 0) {
        fields.add(field);
      } else {
        Field old = fields.get(at);
        fields.set(at, new Field(old.name(), holdingBoth(old.type(), field.type())));
      }
    }
    return new StructType(fields);
  }

  /** By the types alone. {@link #forValues} has the last word on a DOUBLE and on BINARY. */
  static DataType holdingBoth(DataType a, DataType b) {
    return requireNonNull(
        Fitting.union(a, b, TypeRules.isAtomic(a) ? MirrorTypes::ofColumn : MirrorTypes::ofMember));
  }

  /** Text holds what nothing else does, except bytes. */
  private static DataType ofColumn(DataType a, DataType b) {
    DataType common = TableColumns.wider(a, b);
    if (a == Primitive.BINARY || b == Primitive.BINARY) {
      return Primitive.BINARY;
    } else if (common == null && TypeRules.isDateOrTime(a) && TypeRules.isDateOrTime(b)) {
      return a;
    } else if (common instanceof DecimalType decimal
        && Stream.of(a, b)
            .anyMatch(type -> type instanceof DecimalType own && own.scale() > decimal.scale())) {
      return Primitive.STRING;
    }
    return common == null ? Primitive.STRING : common;
  }

  /** No statistics tell of the numbers within an array or a struct. */
  private static DataType ofMember(DataType a, DataType b) {
    DataType common = ofColumn(a, b);
    return common == Primitive.DOUBLE && (LongNumbers.mayBeOf(a) || LongNumbers.mayBeOf(b))
        ? Primitive.STRING
        : common;
  }

  /**
   * The events' columns, with STRING for a DOUBLE that would round a number, and for BINARY where
   * the source no longer has bytes and all that are left are text.
   *
   * @param source the columns as the source has them now
   * @param rereads whether the table's bytes are worth a look, as they are after a snapshot
   */
  static StructType forValues(
      Staged events, @Nullable Snapshot table, Map<String, DataType> source, boolean rereads)
      throws IOException {
    List<Field> fields = new ArrayList<>();
    for (Field field : events.schema().fields()) {
      String name = field.name();
      boolean text = false;
      if (field.type() == Primitive.DOUBLE) {
        text =
            events.beyondDouble().contains(StructType.fold(name))
                || (table != null && LongNumbers.mayBeIn(table, name));
      } else if (field.type() == Primitive.BINARY) {
        DataType now = source.getOrDefault(name.toLowerCase(Locale.ROOT), Primitive.VOID);
        // The state also holds the keys of deleted rows.
        text =
            now != Primitive.VOID
                && now != Primitive.BINARY
                && events.keys().stream().noneMatch(name::equalsIgnoreCase)
                && (table == null
                    || !hasBytes(table.schema(), name)
                    || (rereads && isText(TableScan.of(table), name)))
                && isText(events, name);
      }
      fields.add(text ? new Field(name, Primitive.STRING) : field);
    }
    return new StructType(fields);
  }

  private static boolean hasBytes(StructType schema, String column) {
    return schema.has(column) && schema.field(schema.indexOf(column)).type() == Primitive.BINARY;
  }

  private static boolean isText(Source rows, String column) throws IOException {
    boolean[] text = {true};
    for (Slice slice :
        rows.slices(new Scan(List.of(rows.schema().indexOf(column)), SkipHint.NONE))) {
      slice.read(
          RowSink.rowsOnly(
              batch -> {
                for (int row = 0; text[0] && row < batch.size(); row++) {
                  text[0] =
                      !(batch.column(0).get(row) instanceof byte[] bytes)
                          || Utf8.isValid(bytes, 0, bytes.length);
                }
              }));
      if (!text[0]) {
        return false;
      }
    }
    return true;
  }
}
