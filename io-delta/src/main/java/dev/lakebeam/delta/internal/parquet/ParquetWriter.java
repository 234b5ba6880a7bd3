package dev.lakebeam.delta.internal.parquet;

import dev.lakebeam.delta.internal.storage.Location;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;

/** Writes one Parquet file. */
public final class ParquetWriter implements Closeable {
  /** A finished file. */
  public record Written(long size, long rows) {}

  public ParquetWriter(Location location, StructType schema) throws IOException {}

  public ParquetWriter(OutputStream out, StructType schema) throws IOException {}

  public void write(Batch batch) throws IOException {
    throw new UnsupportedOperationException();
  }

  public long size() {
    throw new UnsupportedOperationException();
  }

  public Written finish() throws IOException {
    throw new UnsupportedOperationException();
  }

  @Override
  public void close() throws IOException {}
}
