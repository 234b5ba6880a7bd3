package dev.lakebeam.transforms.internal.multiplex;

import dev.lakebeam.delta.internal.storage.Location;
import dev.lakebeam.delta.internal.storage.RandomInput;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.BatchCodec;
import java.io.IOException;
import java.io.Serializable;

/** A batch of one route's rows, in a scratch file. */
record Frame(Location file, long offset, int length, int rows) implements Serializable {
  Batch read() throws IOException {
    try (RandomInput input = file.open()) {
      return BatchCodec.decode(input.read(offset, length));
    }
  }
}
