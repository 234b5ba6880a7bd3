package dev.lakebeam.transforms.internal.target.debezium;

import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.batch.VectorBuilder;
import dev.lakebeam.sdk.internal.cdc.Events;
import dev.lakebeam.sdk.internal.source.Rejects;
import dev.lakebeam.sdk.internal.types.ArrayType;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.transforms.internal.target.cdc.MirrorTable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/** Gathers changes to one table as the events of a merge, while their columns' types agree. */
final class ChangeBatch {
  /** Starts a list of the columns that an event gives, in place of those that it does not. */
  static final String ALL_BUT = "\0";

  /** A column for when each record was sent, which no merge sees. */
  static final String SENT = "__event_sent";

  /** The columns that each event has beside its row's. */
  static final List<String> OWN_COLUMNS =
      List.of(MirrorTable.SEQUENCE, MirrorTable.KIND, MirrorTable.UNCHANGED);

  private static final ArrayType NAMES = new ArrayType(Primitive.STRING);

  private final Map<String, Column> byName = new HashMap<>();
  private final List<Column> columns = new ArrayList<>();
  private final int capacity;
  private final VectorBuilder.Structs positions;
  private final VectorBuilder.Longs kinds;
  private final VectorBuilder.Longs sent;
  private final VectorBuilder unchanged;

  private static final class Column {
    final String name;
    VectorBuilder values = VectorBuilder.of(Primitive.VOID, 0);

    Column(String name) {
      this.name = name;
    }

    boolean takes(DataType type) {
      return type == values.type()
          || type == Primitive.VOID
          || values.type() == Primitive.VOID
          || type.equals(values.type());
    }

    void padTo(int size) {
      while (values.size() < size) {
        values.appendNull();
      }
    }
  }

  ChangeBatch(int capacity) {
    this.capacity = capacity;
    positions = (VectorBuilder.Structs) VectorBuilder.of(Position.TYPE, capacity);
    kinds = (VectorBuilder.Longs) VectorBuilder.of(Primitive.TINYINT, capacity);
    sent = (VectorBuilder.Longs) VectorBuilder.of(Primitive.BIGINT, capacity);
    unchanged = VectorBuilder.of(NAMES, capacity);
  }

  /** One event, whose values are a row. */
  static Batch event(Batch row, Position position, long kind, List<String> unchanged) {
    return row.plus(MirrorTable.SEQUENCE, Vector.constant(Position.TYPE, position.values(), 1))
        .plus(MirrorTable.KIND, Vector.constant(Primitive.TINYINT, kind, 1))
        .plus(MirrorTable.UNCHANGED, Vector.constant(NAMES, unchanged, 1));
  }

  int size() {
    return kinds.size();
  }

  /**
   * Adds a change, unless a type differs.
   *
   * @throws Unusable if two of its columns would be one in Delta, where case does not count
   */
  boolean add(Change change, Position position) throws Unusable {
    List<Change.Value> values = change.form().deletes() ? change.key() : change.values();
    for (int i = 0; i < values.size(); i++) {
      if (!column(values.get(i).column(), i).takes(values.get(i).type().type())) {
        return false;
      }
    }
    int row = size();
    for (int i = 0; i < values.size(); i++) {
      Change.Value value = values.get(i);
      Column column = column(value.column(), i);
      if (column.values.size() > row) {
        columns.forEach(each -> each.values.truncate(Math.min(row, each.values.size())));
        throw new Unusable(Rejects.MALFORMED_RECORD);
      } else if (column.values.type() == Primitive.VOID && value.type().type() != Primitive.VOID) {
        column.values = VectorBuilder.of(value.type().type(), capacity);
      }
      column.padTo(row);
      column.values.append(value.boxed());
    }
    append(position);
    sent.add(change.point().moment().sent());
    kinds.add(change.form().deletes() ? Events.DELETE : Events.UPSERT);
    unchanged.append(
        change.form() == Change.Form.PATCH
            ? Stream.concat(Stream.of(ALL_BUT), values.stream().map(Change.Value::column)).toList()
            : change.unchanged());
    return true;
  }

  private void append(Position position) {
    ((VectorBuilder.Longs) positions.field(0)).add(position.log());
    ((VectorBuilder.Longs) positions.field(1)).add(position.place());
    ((VectorBuilder.Longs) positions.field(2)).add(position.live());
    ((VectorBuilder.Longs) positions.field(3)).add(position.step());
    ((VectorBuilder.Longs) positions.field(4)).add(position.offset());
    positions.endRow();
  }

  /** Rows mostly have their columns in one order. */
  private Column column(String name, int guess) {
    if (guess < columns.size() && columns.get(guess).name.equals(name)) {
      return columns.get(guess);
    }
    return byName.computeIfAbsent(
        name.toLowerCase(Locale.ROOT),
        key -> {
          columns.add(new Column(name));
          return columns.get(columns.size() - 1);
        });
  }

  Batch build() {
    List<Field> fields = new ArrayList<>();
    List<Vector> vectors = new ArrayList<>();
    for (Column column : columns) {
      column.padTo(size());
      fields.add(new Field(column.name, column.values.type()));
      vectors.add(column.values.build());
    }
    return new Batch(new StructType(fields), vectors, size())
        .plus(MirrorTable.SEQUENCE, positions.build())
        .plus(MirrorTable.KIND, kinds.build())
        .plus(MirrorTable.UNCHANGED, unchanged.build())
        .plus(SENT, sent.build());
  }
}
