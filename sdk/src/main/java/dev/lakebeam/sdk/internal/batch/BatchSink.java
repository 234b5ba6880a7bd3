package dev.lakebeam.sdk.internal.batch;

import java.io.IOException;

/** Takes batches as they are produced. */
@FunctionalInterface
public interface BatchSink {
  void accept(Batch batch) throws IOException;
}
