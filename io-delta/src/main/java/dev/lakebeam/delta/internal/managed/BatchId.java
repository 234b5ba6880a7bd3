package dev.lakebeam.delta.internal.managed;

import dev.lakebeam.delta.internal.log.Snapshot;
import java.io.Serializable;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Names a manifest.
 *
 * @param attempt random, so that rivals for one batch number never share a file
 */
record BatchId(long batch, long attempt) implements Serializable {
  static final String BATCH_MARK = "lakebeam.batch";
  static final String ATTEMPT_MARK = "lakebeam.attempt";

  static BatchId attemptAt(long batch) {
    return new BatchId(batch, UUID.randomUUID().getLeastSignificantBits() & Long.MAX_VALUE);
  }

  /** The last batch committed to a table, if any was. */
  static @Nullable BatchId of(@Nullable Snapshot snapshot) {
    return snapshot == null || snapshot.mark(BATCH_MARK) == Snapshot.NO_MARK
        ? null
        : new BatchId(snapshot.mark(BATCH_MARK), snapshot.mark(ATTEMPT_MARK));
  }

  /** The batch that a file is named for, or null for any other file. */
  static @Nullable BatchId ofFile(String name) {
    if (!name.matches("\\d{1,18}-[0-9a-f]{1,16}\\.json")) {
      return null;
    }
    String[] parts = name.split("[-.]", -1);
    return new BatchId(Long.parseLong(parts[0]), Long.parseUnsignedLong(parts[1], 16));
  }

  String fileName() {
    return batch + "-" + Long.toHexString(attempt) + ".json";
  }
}
