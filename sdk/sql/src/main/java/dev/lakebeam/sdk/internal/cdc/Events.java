package dev.lakebeam.sdk.internal.cdc;

import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.LongVector;
import dev.lakebeam.sdk.internal.batch.StructVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * A view of change events as a batch: the row's columns, then the sequence, the kind, and two
 * numbers that give the order of arrival. A delete's columns are NULL but for its key, and a
 * truncate's are all NULL.
 */
public record Events(Batch batch) {
  public static final long UPSERT = 0;
  public static final long DELETE = 1;
  public static final long TRUNCATE = 2;

  /**
   * The part of an edit by hand, which follows every event of its sequence, those still to come
   * included. Its NULLs are values too.
   */
  public static final long BY_HAND = Long.MAX_VALUE - 1;

  /** The same for one that starts an SCD 2 version, even if the version before is equal to it. */
  public static final long STARTED_BY_HAND = Long.MAX_VALUE;

  /** Where a flow's rank starts in an event's part, above the rank of any file or partition. */
  static final int FLOW_SHIFT = 40;

  private static final int TRAILING_COLUMNS = 4;

  static StructType schema(StructType columns, DataType sequenceType) {
    return columns
        .plus("__sequence", sequenceType)
        .plus("__kind", Primitive.TINYINT)
        .plus("__part", Primitive.BIGINT)
        .plus("__position", Primitive.BIGINT);
  }

  /** Events that arrived in the order of (part, position). Content orders those that are level. */
  public static Events of(
      Batch rows, Vector sequences, long[] kinds, long[] parts, long[] positions) {
    int size = rows.size();
    List<Vector> columns = new ArrayList<>(rows.columns());
    columns.add(sequences);
    columns.add(new LongVector(Primitive.TINYINT, size, kinds, null));
    columns.add(new LongVector(Primitive.BIGINT, size, parts, null));
    columns.add(new LongVector(Primitive.BIGINT, size, positions, null));
    return new Events(new Batch(schema(rows.schema(), sequences.type()), columns, size));
  }

  /** One truncate. */
  public static Events truncate(ChangeRules rules, Vector sequence, long part) {
    Batch nulls = Batch.of((StructVector) Vector.constant(rules.columns(), null, 1));
    return of(nulls, sequence, new long[] {TRUNCATE}, new long[] {part}, new long[1]);
  }

  public int size() {
    return batch.size();
  }

  /** How many of the batch's columns are the row's. */
  public int width() {
    return batch.columns().size() - TRAILING_COLUMNS;
  }

  public Vector sequences() {
    return batch.column(width());
  }

  public long[] kinds() {
    return longs(1);
  }

  /** The rank of the flow that brought an event; negative for one of an earlier refresh. */
  public int flow(int event) {
    return (int) (parts()[event] >> FLOW_SHIFT);
  }

  public long[] parts() {
    return longs(2);
  }

  long[] positions() {
    return longs(3);
  }

  private long[] longs(int offset) {
    return ((LongVector) batch.column(width() + offset)).values();
  }

  /** The rows that are truncates, or those that are not. */
  public int[] rowsWhere(boolean truncate) {
    long[] kinds = kinds();
    int[] rows = new int[size()];
    int count = 0;
    for (int row = 0; row < rows.length; row++) {
      rows[count] = row;
      count += (kinds[row] == TRUNCATE) == truncate ? 1 : 0;
    }
    return count == rows.length ? rows : Arrays.copyOf(rows, count);
  }
}
