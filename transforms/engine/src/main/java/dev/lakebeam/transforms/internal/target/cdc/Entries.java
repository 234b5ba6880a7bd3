package dev.lakebeam.transforms.internal.target.cdc;

import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.BytesVector;
import dev.lakebeam.sdk.internal.batch.LongVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.batch.VectorBuilder;
import dev.lakebeam.sdk.internal.cdc.ChangeRules;
import dev.lakebeam.sdk.internal.cdc.Events;
import dev.lakebeam.sdk.internal.cdc.Ints;
import dev.lakebeam.sdk.internal.cdc.RowOrder;
import dev.lakebeam.sdk.internal.expr.Vectors;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;

/**
 * A view of the rows of a state file: the events that a table's rows do not imply, in order of key
 * and sequence. The newest generation of files that has a key has all of that key's entries.
 *
 * <p>An upsert takes its values from the row that it is part of. Where one differs, a bit of {@code
 * differs} is set, and the value is NULL or, for a column that SCD 2 does not track, in the entry.
 */
record Entries(Batch batch, int keyWidth) {
  /** The kind of an entry which says that its key no longer has any. */
  static final long NONE = 3;

  /** The kind of a delete by hand, which also blocks the events of its own sequence. */
  static final long ERASED = 4;

  /** The kind of an upsert whose row was written by hand, which blocks them too. */
  static final long EDITED = 5;

  private static final int SEQUENCE = 0;
  private static final int KIND = 1;
  private static final int WRITTEN_AT = 2;
  private static final int DIFFERS = 3;
  private static final int VALUES = 4;

  static StructType schema(ChangeRules rules) {
    StructType schema =
        keySchema(rules)
            .plus(StructType.of(sequenceField(rules)))
            .plus("kind", Primitive.TINYINT)
            .plus("written_at", Primitive.BIGINT)
            .plus("differs", Primitive.BINARY);
    for (int column : rules.untracked()) {
      schema = schema.plus("value_" + column, rules.columns().field(column).type());
    }
    return schema;
  }

  static Field sequenceField(ChangeRules rules) {
    return new Field("sequence", rules.sequenceType());
  }

  /** The entry which says that one key has none. */
  static Entries none(ChangeRules rules, Batch key, long now) {
    List<Vector> values =
        rules.untracked().stream()
            .map(column -> Vector.constant(rules.columns().field(column).type(), null, 1))
            .toList();
    Vector sequence = Vector.constant(rules.sequenceType(), null, 1);
    return of(
        rules,
        key,
        sequence,
        new long[] {NONE},
        now,
        Vector.constant(Primitive.BINARY, new byte[0], 1),
        values);
  }

  static StructType keySchema(ChangeRules rules) {
    StructType schema = StructType.EMPTY;
    for (int column : rules.keys()) {
      schema = schema.plus("key_" + schema.size(), rules.columns().field(column).type());
    }
    return schema;
  }

  static Entries of(
      ChangeRules rules,
      Batch keys,
      Vector sequences,
      long[] kinds,
      long now,
      Vector differs,
      List<Vector> values) {
    List<Vector> columns = new ArrayList<>(keys.columns());
    columns.add(sequences);
    columns.add(new LongVector(Primitive.TINYINT, keys.size(), kinds, null));
    columns.add(Vector.constant(Primitive.BIGINT, now, keys.size()));
    columns.add(differs);
    columns.addAll(values);
    return new Entries(new Batch(schema(rules), columns, keys.size()), rules.keys().size());
  }

  Batch keys() {
    return batch.select(Vectors.range(0, keyWidth));
  }

  Vector sequences() {
    return batch.column(keyWidth + SEQUENCE);
  }

  long kind(int entry) {
    return ((LongVector) batch.column(keyWidth + KIND)).values()[entry];
  }

  boolean isUpsert(int entry) {
    return kind(entry) == Events.UPSERT || kind(entry) == EDITED;
  }

  boolean isExpired(int entry, long expiredBefore) {
    return (kind(entry) == Events.DELETE || kind(entry) == ERASED)
        && writtenAt(entry) < expiredBefore;
  }

  boolean differs(int entry, int column) {
    BytesVector bits = (BytesVector) batch.column(keyWidth + DIFFERS);
    return !bits.isNull(entry)
        && column / 8 < bits.length(entry)
        && (bits.data()[bits.starts()[entry] + column / 8] >> column % 8 & 1) != 0;
  }

  /** The values of the untracked column with this rank. */
  Vector values(int rank) {
    return batch.column(keyWidth + VALUES + rank);
  }

  /** The columns that tell one entry of a key from another. */
  List<Vector> content() {
    List<Vector> content =
        new ArrayList<>(batch.columns().subList(keyWidth, batch.schema().size()));
    content.remove(WRITTEN_AT);
    return content;
  }

  /** Without the entries whose only use is to hide those of older generations. */
  Batch live(Memory memory) {
    RowOrder againstMark =
        memory.mark() == null ? (a, b) -> 1 : RowOrder.of(sequences(), memory.mark());
    Ints live = new Ints();
    for (int entry = 0; entry < batch.size(); entry++) {
      if (kind(entry) != NONE
          && !isExpired(entry, memory.expiredBefore())
          && againstMark.compare(entry, 0) >= 0) {
        live.add(entry);
      }
    }
    return batch.take(live.toArray());
  }

  /** The same entries with other values of the untracked column that has this rank. */
  Batch withValues(int rank, Vector values) {
    List<Vector> columns = new ArrayList<>(batch.columns());
    columns.set(keyWidth + VALUES + rank, values);
    return batch.withColumns(batch.schema(), columns);
  }

  /**
   * Other entries, some of which are among these.
   *
   * @param own for each, its number among these, or -1 for a new one that has no values
   */
  Batch changed(Batch keys, Vector sequences, int[] kinds, int[] own, long now) {
    List<Vector> columns = new ArrayList<>(batch.take(own).columns());
    long[] writtenAt = new long[own.length];
    Arrays.setAll(writtenAt, i -> own[i] < 0 ? now : writtenAt(own[i]));
    for (int key = 0; key < keyWidth; key++) {
      columns.set(key, keys.column(key));
    }
    long[] wideKinds = Arrays.stream(kinds).asLongStream().toArray();
    columns.set(keyWidth + SEQUENCE, sequences);
    columns.set(keyWidth + KIND, new LongVector(Primitive.TINYINT, own.length, wideKinds, null));
    columns.set(
        keyWidth + WRITTEN_AT, new LongVector(Primitive.BIGINT, own.length, writtenAt, null));
    return new Batch(batch.schema(), columns, own.length);
  }

  /**
   * The same entries for a table whose columns have changed.
   *
   * @param was for each column, its position before, or -1
   */
  Batch converted(
      ChangeRules rules, List<Vector> keys, Vector sequences, int[] was, List<Vector> values) {
    VectorBuilder.Bytes differs =
        (VectorBuilder.Bytes) VectorBuilder.of(Primitive.BINARY, batch.size());
    for (int entry = 0; entry < batch.size(); entry++) {
      BitSet bits = new BitSet();
      for (int column = 0; column < was.length; column++) {
        bits.set(column, was[column] >= 0 && differs(entry, was[column]));
      }
      differs.add(bits.toByteArray());
    }
    List<Vector> columns = new ArrayList<>(keys);
    columns.addAll(
        List.of(
            sequences,
            batch.column(keyWidth + KIND),
            batch.column(keyWidth + WRITTEN_AT),
            differs.build()));
    columns.addAll(values);
    return new Batch(schema(rules), columns, batch.size());
  }

  private long writtenAt(int entry) {
    return ((LongVector) batch.column(keyWidth + WRITTEN_AT)).values()[entry];
  }
}
