package dev.lakebeam.delta.internal.parquet;

import dev.lakebeam.sdk.internal.batch.Batch;
import java.io.IOException;

/** Takes batches along with where their rows are in a file. */
@FunctionalInterface
public interface PositionedSink {
  /** The first {@code batch.size()} positions count, from 0. The sink may keep the array. */
  void accept(Batch batch, long[] positions) throws IOException;
}
