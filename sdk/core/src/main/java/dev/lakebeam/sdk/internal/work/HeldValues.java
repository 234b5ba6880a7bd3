package dev.lakebeam.sdk.internal.work;

import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The steps that wait for their rounds in a job of one process, and the reports that they wait for.
 * Copying one can cost more than its round. Tasks are always copied, as they run at the same time.
 */
final class HeldValues {
  private static final Map<Long, Held> HELD = new ConcurrentHashMap<>();
  private static final AtomicLong LAST_ID = new AtomicLong();

  private record Held(Object value, HeldValues owner) {}

  /** A value's size is unknown, so none is taken on once the heap begins to fill. */
  static boolean hasRoom() {
    Runtime heap = Runtime.getRuntime();
    return heap.totalMemory() - heap.freeMemory() < heap.maxMemory() / 3;
  }

  /** Keeps the value, and returns a reference to it. */
  byte[] hold(Object value) {
    long id = LAST_ID.incrementAndGet();
    HELD.put(id, new Held(value, this));
    return ByteBuffer.allocate(Long.BYTES).putLong(id).array();
  }

  static Object take(byte[] reference) {
    Held held = HELD.remove(ByteBuffer.wrap(reference).getLong());
    return Objects.requireNonNull(held, "a round's step or report is no longer held").value;
  }

  /** Lets go of the values whose rounds never ended. */
  void discard() {
    HELD.values().removeIf(held -> held.owner.equals(this));
  }
}
