package dev.lakebeam.transforms.internal.target.debezium;

import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Finds the tombstones that stand for deletes. Each follows its delete, unless compaction has taken
 * that. It names no table, so it counts only in a partition that has one. For one task.
 */
final class Tombstones {
  private final Map<String, Owner> stored;
  private final Map<String, Set<ByteBuffer>> deleted = new HashMap<>();

  /**
   * The one table of a partition.
   *
   * @param sent when the partition's last record was
   */
  record Owner(List<String> source, List<String> keys, long sent) implements Serializable {}

  /** Takes the owners as earlier refreshes found them, by partition. */
  Tombstones(Map<String, Owner> stored) {
    this.stored = stored;
  }

  /** Whether an offset is that of a tombstone which is due, with at most a commit marker before. */
  static boolean mayFollow(long due, long offset) {
    return due >= 0 && (offset == due || offset == due + 1);
  }

  /** Notes a delete, which its tombstone is to follow. */
  void expect(String partition, Records records, int row) {
    deleted
        .computeIfAbsent(partition, name -> new HashSet<>())
        .add(ByteBuffer.wrap(records.keys().copy(row)));
  }

  /** Whether a tombstone is that of a delete which the task has had. */
  boolean isExpected(String partition, Records records, int row) {
    Set<ByteBuffer> keys = deleted.get(partition);
    return keys != null && keys.remove(ByteBuffer.wrap(records.keys().copy(row)));
  }

  /** The table of a partition for which the task has these writers, if it has just one. */
  @Nullable Owner ownerOf(String partition, Collection<StretchWriter> writers) {
    Owner known = stored.get(partition);
    if (writers.size() != 1) {
      return writers.isEmpty() ? known : null;
    }
    Owner met = writers.iterator().next().asOwner();
    return known == null || known.source.equals(met.source) ? met : null;
  }
}
