package dev.lakebeam.delta.internal.parquet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.Batches;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.source.SkipHint;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.types.ArrayType;
import dev.lakebeam.sdk.internal.types.DecimalType;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ParquetRoundTripTest {
  private static final StructType KEYED =
      StructType.of(new Field("id", Primitive.BIGINT), new Field("name", Primitive.STRING));

  @TempDir Path folder;

  @Test
  void anyRowsComeBackWholeAndByPosition() throws IOException {
    for (int seed = 0; seed < 40; seed++) {
      Random random = new Random(seed);
      StructType schema = Batches.randomSchema(random);
      Location location = Location.of(folder.resolve(seed + ".parquet"));
      List<List<Object>> rows = new ArrayList<>();
      try (ParquetWriter writer = new ParquetWriter(location, schema)) {
        for (int i = random.nextInt(5); i > 0; i--) {
          Batch batch = Batches.randomBatch(random, schema, 1 + random.nextInt(200));
          // Long runs of repeated rows make several pages, with dictionaries.
          int longest = random.nextBoolean() ? 300 : 9000;
          batch = batch.take(random.ints(random.nextInt(longest), 0, batch.size()).toArray());
          writer.write(batch);
          rows.addAll(Batches.rows(batch));
          if (random.nextInt(4) == 0) {
            writer.endRowGroup();
          }
        }
        assertThat(writer.finish().size()).isEqualTo(location.describe().size());
      }
      int gap = 1 << random.nextInt(13);
      long[] chosen =
          LongStream.range(0, rows.size()).filter(row -> random.nextInt(gap) == 0).toArray();
      try (ParquetFile file = ParquetFile.open(location)) {
        assertThat(file.schema()).isEqualTo(schema);
        assertThat(read(file, Selection.of(schema)).equals(rows)).as("seed %d", seed).isTrue();
        assertThat(read(file, Selection.of(schema).withPositions(chosen)))
            .as("seed %d", seed)
            .isEqualTo(Arrays.stream(chosen).mapToObj(row -> rows.get((int) row)).toList());
      }
    }
  }

  @Test
  void statisticsLeaveOutPagesButNoWantedRow() throws IOException {
    List<List<Object>> rows =
        LongStream.range(0, 100_000)
            .mapToObj(id -> Batches.row(id, id == 50_000 ? null : "n" + (1_000_000 + id)))
            .toList();
    try (ParquetFile file = ParquetFile.open(write(Batch.of(KEYED, rows)))) {
      Selection all = Selection.of(KEYED);
      assertThat(
              read(
                  file,
                  all.withKeys("id", Vector.of(Primitive.BIGINT, List.of(-1L, 8191L, 99_999L)))))
          .contains(rows.get(8191), rows.get(99_999))
          .hasSize(8192 + 100_000 % 8192);
      SkipHint either =
          new SkipHint.Any(
              List.of(
                  new SkipHint.IsNull("name"), new SkipHint.Range("name", "n1008192", "n1008192")));
      assertThat(read(file, all.withHint(either)))
          .contains(rows.get(8192), rows.get(50_000))
          .hasSize(2 * 8192);
      assertThat(read(file, all.withHint(new SkipHint.Range("id", 100_000L, null)))).isEmpty();
    }
  }

  @Test
  void boundsHoldEveryValue() throws IOException {
    for (int seed = 0; seed < 60; seed++) {
      Random random = new Random(seed);
      StructType schema = Batches.randomSchema(random);
      Batch batch = Batches.randomBatch(random, schema, 1 + random.nextInt(6));
      try (ParquetFile file = ParquetFile.open(write(batch))) {
        for (int column = 0; column < schema.size(); column++) {
          for (int row = 0; row < batch.size(); row++) {
            String name = schema.field(column).name();
            Object value = batch.column(column).get(row);
            SkipHint hint =
                value == null ? new SkipHint.IsNull(name) : new SkipHint.Range(name, value, value);
            assertThat(read(file, Selection.of(schema).withHint(hint)))
                .as("%s", hint)
                .hasSize(batch.size());
          }
        }
      }
    }
  }

  @Test
  void aColumnOutgrowsItsDictionary() throws IOException {
    List<List<Object>> rows =
        LongStream.range(0, 40_000)
            .map(i -> i < 20_000 ? i % 7 : i)
            .mapToObj(id -> Batches.row(id, "name " + id))
            .toList();
    try (ParquetFile file = ParquetFile.open(write(Batch.of(KEYED, rows)))) {
      assertThat(read(file, Selection.of(KEYED)).equals(rows)).isTrue();
      assertThat(read(file, Selection.of(KEYED).withPositions(new long[] {9000, 39_999})))
          .containsExactly(rows.get(9000), rows.get(39_999));
    }
  }

  @Test
  void columnsMatchInAnyCaseWidenOrAreNull() throws IOException {
    StructType inner = StructType.of(new Field("Old", Primitive.INT));
    StructType stored =
        StructType.of(
            new Field("N", Primitive.INT),
            new Field("day", Primitive.DATE),
            new Field("items", new ArrayType(inner)));
    StructType wanted =
        StructType.of(
            new Field("items", new ArrayType(StructType.of(new Field("fresh", Primitive.STRING)))),
            new Field("n", new DecimalType(12, 2)),
            new Field("DAY", Primitive.TIMESTAMP_NTZ),
            new Field("absent", inner));
    Location location =
        write(Batch.of(stored, List.of(Batches.row(7L, 1L, Batches.row(Batches.row(1L), null)))));
    try (ParquetFile file = ParquetFile.open(location)) {
      assertThat(read(file, Selection.of(wanted)))
          .containsExactly(
              Batches.row(
                  Batches.row(Batches.row((Object) null), null),
                  new BigDecimal("7.00"),
                  86_400_000_000L,
                  null));
      assertThatThrownBy(
              () -> read(file, Selection.of(StructType.of(new Field("n", Primitive.BOOLEAN)))))
          .isInstanceOf(DataException.class)
          .hasMessageContainingAll(location.toString(), "column n is stored as INT", "BOOLEAN");
    }
  }

  @Test
  void aDamagedFileIsNamed() throws IOException {
    Random random = new Random(1);
    StructType schema = KEYED.plus("tags", new ArrayType(Primitive.STRING));
    byte[] whole = write(Batches.randomBatch(random, schema, 50)).readAll();
    int refused = 0;
    for (int i = 0; i < whole.length; i += 3) {
      byte[] damaged = i % 30 == 0 ? Arrays.copyOf(whole, i) : whole.clone();
      if (i < damaged.length) {
        damaged[i] ^= (byte) (1 + random.nextInt(255));
      }
      Path path = Files.write(folder.resolve("damaged.parquet"), damaged);
      try {
        ParquetFile.readAll(Location.of(path), schema, batch -> {});
      } catch (DataException problem) {
        assertThat(problem).hasMessageContaining("damaged.parquet");
        refused++;
      }
    }
    assertThat(refused).isGreaterThan(whole.length / 3 / 2);
  }

  @Test
  void anUnfinishedFileIsDeleted() throws IOException {
    Location location = Location.of(folder.resolve("unfinished.parquet"));
    try (ParquetWriter writer = new ParquetWriter(location, KEYED)) {
      writer.write(Batch.of(KEYED, List.of(Batches.row(1L, "a"))));
    }
    assertThat(location.exists()).isFalse();
  }

  private Location write(Batch batch) throws IOException {
    Location location = Location.of(folder.resolve(UUID.randomUUID() + ".parquet"));
    try (ParquetWriter writer = new ParquetWriter(location.createScratch(), batch.schema())) {
      writer.write(batch);
      writer.finish();
    }
    return location;
  }

  static List<List<Object>> read(ParquetFile file, Selection selection) throws IOException {
    List<List<Object>> rows = new ArrayList<>();
    file.read(selection, (batch, positions) -> rows.addAll(Batches.rows(batch)));
    return rows;
  }

  @Test
  void aBrotliFileIsRefusedByItsCompressionAndNotAsDamaged() throws IOException {
    // One row, as PyArrow writes it with compression="brotli".
    String encoded =
        """
        UEFSMRUAFRwVGiwVAhUAFQYVBhwAAAAbDQAAJAECBIKXQIwLFQQZLDUAGAZzY2hlbWEVAgAVBCUCGAFrABYCGRwZ
        HCYAHBUEGSUGABkYAWsVCBYCFkIWQCYISRwVABUAFQIAPCkGGSYAAgAAABZCFgImCBZAACggcGFycXVldC1jcHAt
        YXJyb3cgdmVyc2lvbiAyNS4wLjAZHBwAAAB6AAAAUEFSMQ==
        """;
    Location file = Location.of(folder.resolve("brotli.parquet"));
    file.put(Base64.getMimeDecoder().decode(encoded));

    assertThatThrownBy(
            () ->
                ParquetFile.readAll(
                    file, StructType.EMPTY.plus("k", Primitive.BIGINT), batch -> {}))
        .isInstanceOf(DataException.class)
        .hasMessageEndingWith(
            "brotli.parquet: the compression BROTLI is not supported. Write the file with zstd, snappy, gzip or lz4.");
  }
}
