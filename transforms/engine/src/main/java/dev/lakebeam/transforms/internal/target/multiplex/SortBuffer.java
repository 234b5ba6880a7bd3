package dev.lakebeam.transforms.internal.target.multiplex;

import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.BatchBuilder;
import dev.lakebeam.sdk.internal.types.StructType;
import java.lang.ref.WeakReference;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The rows that a task has not yet written out. They outlive collections of the nursery, so fresh
 * arrays for them would be copied and then fill the old heap. The same arrays are therefore filled
 * again and again, also by the thread's next task.
 */
final class SortBuffer {
  private static final long ORIGIN_BYTES = 20;
  private static final ThreadLocal<WeakReference<SortBuffer>> SPARE = new ThreadLocal<>();

  private final StructType schema;
  private long expectedBytes;
  private @Nullable BatchBuilder rows;
  private long bytes;

  private SortBuffer(StructType schema) {
    this.schema = schema;
  }

  /** For about so many bytes at a time. */
  static SortBuffer of(StructType schema, long expectedBytes) {
    WeakReference<SortBuffer> reference = SPARE.get();
    SPARE.remove();
    SortBuffer spare = reference == null ? null : reference.get();
    SortBuffer held = spare != null && spare.schema.equals(schema) ? spare : new SortBuffer(schema);
    held.expectedBytes = expectedBytes;
    return held;
  }

  int size() {
    return rows == null ? 0 : rows.size();
  }

  long bytes() {
    return bytes;
  }

  void append(Batch batch) {
    bytes += batch.bytes() + ORIGIN_BYTES * batch.size();
    if (rows == null) {
      rows = new BatchBuilder(schema, (int) (batch.size() * (expectedBytes / bytes + 2)));
    }
    rows.append(batch);
  }

  /** Good until {@link #clear}. */
  Batch all() {
    return rows == null ? Batch.of(schema, List.of()) : rows.build();
  }

  void clear() {
    if (rows != null) {
      rows.clear();
    }
    bytes = 0;
  }

  /** Leaves the arrays to another task. */
  void release() {
    clear();
    SPARE.set(new WeakReference<>(this));
  }
}
