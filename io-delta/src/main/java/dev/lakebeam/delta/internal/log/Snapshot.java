package dev.lakebeam.delta.internal.log;

import dev.lakebeam.delta.internal.storage.Location;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import java.util.Map;

/**
 * One version of a table. It serializes without its list of files, which is read again on demand.
 *
 * @param timestamp of the version's commit, in milliseconds
 */
public record Snapshot(
    Location table,
    long version,
    long timestamp,
    Protocol protocol,
    Metadata metadata,
    Map<String, Long> marks,
    int fileCount,
    long sizeInBytes)
    implements Serializable {
  public static final long NO_MARK = -1;

  public StructType schema() {
    return metadata.schema();
  }

  /** The value of a {@code txn} mark, or {@link #NO_MARK}. */
  public long mark(String name) {
    return marks.getOrDefault(name, NO_MARK);
  }

  /** The data files, in the order in which they were added as far as the log tells. */
  public List<AddFile> files() throws IOException {
    throw new UnsupportedOperationException();
  }

  public DeltaLog log() {
    return new DeltaLog(table);
  }
}
