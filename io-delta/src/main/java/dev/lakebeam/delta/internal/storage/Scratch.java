package dev.lakebeam.delta.internal.storage;

import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.source.Slice;
import dev.lakebeam.sdk.internal.source.SliceList;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;

/**
 * A folder for rows on their way to a table: a query's result, or a PCollection. Whatever a {@link
 * ScratchWriter} is given comes back, in order, from its slices. Tiny slices hold their bytes
 * themselves and touch no file. The owner of the folder deletes it once the rows have been used.
 *
 * @param durable whether the rows must outlive a crash, because nothing else will hold them
 */
public record Scratch(Location folder, boolean durable) implements Serializable {
  public Scratch(Location folder) {
    this(folder, false);
  }

  public ScratchWriter writer() {
    return new ScratchWriter(this);
  }

  /** A source over slices whose {@link Batch}es all have this schema. */
  public static Source source(StructType schema, List<Slice> slices) {
    return new SliceList(schema, slices);
  }

  public void delete() throws IOException {
    folder.deleteTree();
  }
}
