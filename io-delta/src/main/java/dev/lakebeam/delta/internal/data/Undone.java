package dev.lakebeam.delta.internal.data;

import dev.lakebeam.delta.internal.log.Commit;
import dev.lakebeam.delta.internal.log.DeltaLog;
import dev.lakebeam.delta.internal.log.Snapshot;
import java.io.IOException;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.LongPredicate;

/**
 * Tells which of a table's commits a RESTORE has undone. To a stream that had not come that far,
 * neither they nor the RESTORE ever happened.
 */
public final class Undone {
  /** Among a RESTORE's parameters, the last version that has the restored rows. */
  public static final String KEEPS = "keepsUpToVersion";

  /** The version against which the last RESTORE was planned, so that most streams need not look. */
  public static final String MARK = "lakebeam.restored";

  /**
   * The operation that takes rows out of a table and of those fed from it, which streams pass over.
   */
  public static final String ERASE = "ERASE";

  /**
   * In a table that keeps no order to erase rows again, the last version that may hold erased ones.
   */
  public static final String ERASED_MARK = "lakebeam.erased";

  private Undone() {}

  /** The versions after one that a stream which stands there passes over. */
  public static LongPredicate after(long version, Snapshot latest) throws IOException {
    NavigableMap<Long, Long> ranges = new TreeMap<>();
    for (long at = latest.mark(MARK) < Math.max(0, version) ? version : latest.version();
        at > version; ) {
      long before = previous(latest.log(), at);
      if (before >= version && before < at - 1) {
        ranges.put(at, before);
      }
      at = before >= version ? before : at - 1;
    }
    return at -> ranges.ceilingKey(at) != null && ranges.ceilingEntry(at).getValue() < at;
  }

  /** Whether the rows of the table at {@code head} do not come from those of a version. */
  public static boolean covers(long version, DeltaLog log, long head) throws IOException {
    return lastKept(version, log, head) < version;
  }

  /** The last version, up to this one, that the rows of the table at {@code head} come from. */
  public static long lastKept(long version, DeltaLog log, long head) throws IOException {
    long at = head;
    while (at > version) {
      at = previous(log, at);
    }
    return at;
  }

  /** The version that one was made from: the one before it, unless it put back another. */
  public static long previous(DeltaLog log, long version) throws IOException {
    Commit commit = log.commit(version);
    String kept = commit == null ? null : commit.info().parameters().get(KEEPS);
    return kept == null ? version - 1 : Long.parseLong(kept);
  }
}
