package dev.lakebeam.delta.internal.log;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A file that left the table, and stays in storage for readers of older versions.
 *
 * @param size -1 if its writer left out the size and the partition values
 */
public record RemoveFile(
    String path,
    Map<String, @Nullable String> partitionValues,
    long size,
    long deletionTimestamp,
    boolean dataChange,
    @Nullable DeletionVector deletionVector,
    @Nullable RowIds rowIds)
    implements FileAction {
  /** As a checkpoint holds it. delta-rs cannot copy a NULL partition value into its next one. */
  RemoveFile asTombstone() {
    return new RemoveFile(
        path, presentPartitionValues(), size, deletionTimestamp, false, deletionVector, rowIds);
  }
}
