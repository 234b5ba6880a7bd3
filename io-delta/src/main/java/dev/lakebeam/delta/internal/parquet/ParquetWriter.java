package dev.lakebeam.delta.internal.parquet;

import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.parquet.format.KeyValue;
import org.jspecify.annotations.Nullable;

/**
 * Writes one Parquet file with zstd, statistics, page indexes and checksums. It holds one row
 * group, compressed. Closing it before {@link #finish} deletes a file that it created.
 */
public final class ParquetWriter implements Closeable {
  private static final int GROUP_ROWS = 1 << 20;
  private static final long GROUP_BYTES = 32 << 20;

  /** How much of a batch of wide rows is encoded before the limits are looked at again. */
  private static final long STEP_BYTES = 4 << 20;

  /** parquet-java ignores the statistics of strings unless it can parse a version here. */
  static final String CREATED_BY = "lakebeam version 0.1.0 (build 0)";

  private final FileOutput out;
  private final PageCompressor compressor = new PageCompressor();
  private final WriteSchema layout;
  private int groupRows;

  /** Small pages make the lookup of one key cheap, and match the batches that readers give. */
  private int pageRows = Batch.TARGET_ROWS;

  /**
   * A finished file.
   *
   * @param columns by path, for each leaf that is in no array or map
   */
  public record Written(long size, long rows, Map<List<String>, ColumnSummary> columns) {}

  /**
   * A column's NULLs and bounds: boxed, strings as bytes, and null where there is none to trust.
   */
  public record ColumnSummary(long nulls, @Nullable Object min, @Nullable Object max) {}

  public ParquetWriter(Location location, StructType schema) throws IOException {
    this(location, schema, FieldIds.NONE);
  }

  public ParquetWriter(Location location, StructType schema, FieldIds ids) throws IOException {
    layout = new WriteSchema(schema, ids, compressor);
    out = new FileOutput(location);
  }

  /** A writer that takes over the stream, and closes it. */
  public ParquetWriter(OutputStream out, StructType schema) throws IOException {
    layout = new WriteSchema(schema, FieldIds.NONE, compressor);
    this.out = new FileOutput(out);
  }

  /** Ends pages at this many rows. */
  public ParquetWriter withPageRows(int rows) {
    pageRows = rows;
    return this;
  }

  /** Adds rows, whose columns have the types of the file's and come in their order. */
  public void write(Batch batch) throws IOException {
    long step = Math.max(1, STEP_BYTES * batch.size() / Math.max(1, batch.bytes()));
    for (int from = 0; from < batch.size(); ) {
      int count =
          (int) Math.min(Math.min(step, batch.size() - from), pageRows - groupRows % pageRows);
      Shredder.Entries entries = Shredder.Entries.of(from, from + count);
      for (int i = 0; i < layout.columns.size(); i++) {
        layout.columns.get(i).write(batch.column(i), entries, true, count);
      }
      from += count;
      groupRows += count;
      if (groupRows == GROUP_ROWS || size() - out.position() >= GROUP_BYTES) {
        endRowGroup();
      } else if (groupRows % pageRows == 0) {
        for (LeafWriter leaf : layout.leaves) {
          leaf.endPage();
        }
      }
    }
  }

  public long rows() {
    return out.rows() + groupRows;
  }

  /** Roughly the size of the file if it ended now. */
  public long size() {
    long size = out.position();
    for (LeafWriter leaf : layout.leaves) {
      size += leaf.size();
    }
    return size;
  }

  /** Roughly the memory that this writer holds. */
  public long memory() {
    long memory = 1 << 20;
    for (LeafWriter leaf : layout.leaves) {
      memory += leaf.memory();
    }
    return memory;
  }

  /** Writes out the rows so far, which frees their memory. */
  public void endRowGroup() throws IOException {
    if (groupRows == 0) {
      return;
    }
    for (LeafWriter leaf : layout.leaves) {
      out.add(leaf.endChunk(out.stream(), out.position()));
    }
    out.endGroup(groupRows);
    groupRows = 0;
  }

  /** Whether {@link #copyGroup} can take the file's row groups. */
  public boolean hasSchemaOf(ParquetFile file) {
    return layout.elements.equals(file.footer().schema) && file.hasReusablePages();
  }

  /** Adds the bytes of another file's row group, which {@link Written#columns} leaves out. */
  public void copyGroup(ParquetFile from, int group) throws IOException {
    endRowGroup();
    from.copyGroup(group, compressor, out);
  }

  /** Completes and closes the file. */
  public Written finish() throws IOException {
    endRowGroup();
    // Without this, Spark 3 refuses dates before 1582, not knowing which calendar they are in.
    KeyValue calendar = new KeyValue(JulianDates.SPARK_VERSION).setValue("4.0.0");
    long size = out.finish(layout.elements, CREATED_BY, List.of(calendar));
    compressor.close();
    Map<List<String>, ColumnSummary> columns = new LinkedHashMap<>();
    for (LeafWriter leaf : layout.leaves) {
      ColumnSummary summary = leaf.summary();
      if (summary != null) {
        columns.put(leaf.path, summary);
      }
    }
    return new Written(size, out.rows(), columns);
  }

  @Override
  public void close() throws IOException {
    compressor.close();
    out.close();
  }
}
