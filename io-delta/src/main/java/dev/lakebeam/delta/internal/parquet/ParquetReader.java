package dev.lakebeam.delta.internal.parquet;

import dev.lakebeam.sdk.internal.batch.Batch;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Gives the selected rows of a file, in order. */
public final class ParquetReader {
  public @Nullable Batch next() throws IOException {
    throw new UnsupportedOperationException();
  }

  public long[] positions() {
    throw new UnsupportedOperationException();
  }
}
