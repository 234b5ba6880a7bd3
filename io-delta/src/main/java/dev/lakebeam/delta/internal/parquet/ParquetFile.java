package dev.lakebeam.delta.internal.parquet;

import dev.lakebeam.delta.internal.storage.Location;
import dev.lakebeam.sdk.internal.batch.BatchSink;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;

/** An open Parquet file. */
public final class ParquetFile implements Closeable {
  /** A row group: where it starts, its rows, and roughly the bytes of its batches. */
  public record Group(long firstRow, long rows, long bytes) {}

  public static ParquetFile open(Location location) throws IOException {
    throw new UnsupportedOperationException();
  }

  public static void readAll(Location location, StructType wanted, BatchSink sink)
      throws IOException {
    throw new UnsupportedOperationException();
  }

  public StructType schema() {
    throw new UnsupportedOperationException();
  }

  public long rows() {
    throw new UnsupportedOperationException();
  }

  public List<Group> groups() {
    throw new UnsupportedOperationException();
  }

  public ParquetReader reader(Selection selection) {
    throw new UnsupportedOperationException();
  }

  public void read(Selection selection, PositionedSink sink) throws IOException {
    throw new UnsupportedOperationException();
  }

  @Override
  public void close() throws IOException {}
}
