package dev.lakebeam.delta.internal.data;

import dev.lakebeam.delta.internal.log.AddFile;
import dev.lakebeam.delta.internal.parquet.FieldIds;
import dev.lakebeam.delta.internal.parquet.ParquetWriter;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Names, creates and lists the files that one writer adds to a table. */
final class NewFiles {
  /** Deletion vectors hold positions as ints. */
  private static final long MAX_ROWS = 1 << 30;

  private final Location table;
  private final String folder;
  private final StructType schema;
  private final FieldIds ids;
  private final String id = UUID.randomUUID().toString();
  private final List<AddFile> finished = new ArrayList<>();
  private int created;
  long targetSize;
  String prefix = "";
  int pageRows = Batch.TARGET_ROWS;
  @Nullable StatsWriter stats;

  /** A file that is being written. */
  record OpenFile(String path, Map<String, @Nullable String> partition, ParquetWriter writer) {}

  /**
   * @param folder below the table, with a closing slash, or empty
   */
  NewFiles(Location table, String folder, StructType schema, FieldIds ids) {
    this.table = table;
    this.folder = folder;
    this.schema = schema;
    this.ids = ids;
  }

  OpenFile create(Map<String, @Nullable String> partition) throws IOException {
    String digits = Integer.toString(created++);
    String number = "0".repeat(Math.max(0, 5 - digits.length())) + digits;
    String path =
        folder
            + PartitionValues.folder(partition)
            + prefix
            + "part-"
            + number
            + "-"
            + id
            + ".zstd.parquet";
    return new OpenFile(
        path,
        partition,
        new ParquetWriter(table.resolve(path), schema, ids).withPageRows(pageRows));
  }

  boolean isFull(OpenFile file) {
    return file.writer.size() >= targetSize || file.writer.rows() >= MAX_ROWS;
  }

  void finish(OpenFile file) throws IOException {
    ParquetWriter.Written written = file.writer.finish();
    finished.add(
        AddFile.of(
            file.path, file.partition, written.size(), stats == null ? null : stats.json(written)));
  }

  List<AddFile> finished() {
    return List.copyOf(finished);
  }

  void deleteFinished() throws IOException {
    for (AddFile file : finished) {
      file.location(table).delete();
    }
    finished.clear();
  }
}
