package dev.lakebeam.delta.internal.upkeep;

import dev.lakebeam.delta.internal.data.DataFile;
import dev.lakebeam.delta.internal.data.TableFiles;
import dev.lakebeam.delta.internal.log.AddFile;
import dev.lakebeam.delta.internal.parquet.Selection;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.BatchBuilder;
import dev.lakebeam.sdk.internal.batch.Origins;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.LongStream;

/** Looks at a few rows of some files. */
final class Samples {
  private static final int FILES_TO_MEASURE = 8;

  private Samples() {}

  /** About {@code count} rows, the same each time, with the origins that a scan would give them. */
  static Batch of(TableFiles table, List<AddFile> files, List<String> columns, int count)
      throws IOException {
    StructType schema =
        table.schema().select(columns.stream().mapToInt(table.schema()::indexOf).toArray());
    BatchBuilder sample = new BatchBuilder(schema, count);
    double rate = count == 0 ? 0 : (double) count / Math.max(1, liveRows(table, files));
    SplittableRandom random = new SplittableRandom(0);
    for (int rank = 0; rank < files.size() && count > 0; rank++) {
      long rows = physicalRows(table, files.get(rank));
      long[] chosen =
          rate >= 1
              ? LongStream.range(0, rows).toArray()
              : random
                  .longs((long) (rate * rows + random.nextDouble()), 0, Math.max(1, rows))
                  .sorted()
                  .distinct()
                  .toArray();
      long part = rank;
      if (chosen.length > 0) {
        table.read(
            files.get(rank),
            Selection.of(schema).withPositions(chosen),
            (batch, positions) ->
                sample.append(batch.withOrigins(Origins.of("", part, positions, batch.size()))));
      }
    }
    return sample.build();
  }

  /** What a row occupies in a batch, going by the first rows of a few of the files. */
  static long rowBytes(TableFiles table, List<AddFile> files) throws IOException {
    long[] bytesAndRows = {0, 0};
    Selection first =
        Selection.of(table.schema()).withPositions(LongStream.range(0, 256).toArray());
    for (int i = 0; i < files.size(); i += 1 + files.size() / FILES_TO_MEASURE) {
      AddFile file = files.get(i);
      AddFile undeleted =
          new AddFile(
              file.path(), file.partitionValues(), file.size(), 0, true, null, null, Map.of());
      table.read(
          undeleted,
          first,
          (batch, positions) -> {
            bytesAndRows[0] += batch.bytes();
            bytesAndRows[1] += batch.size();
          });
    }
    return 1 + bytesAndRows[0] / Math.max(1, bytesAndRows[1]);
  }

  static long liveRows(TableFiles table, List<AddFile> files) throws IOException {
    long rows = 0;
    for (AddFile file : files) {
      rows += physicalRows(table, file) - file.deletedRows();
    }
    return rows;
  }

  private static long physicalRows(TableFiles table, AddFile file) throws IOException {
    long rows = table.stats(file).rows();
    if (rows >= 0) {
      return rows;
    }
    try (DataFile open = table.open(file)) {
      return open.physicalRows();
    }
  }
}
