package dev.lakebeam.delta.internal.data;

import static dev.lakebeam.sdk.internal.batch.Batches.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakebeam.delta.internal.log.KernelTables;
import dev.lakebeam.delta.internal.log.Metadata;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.delta.internal.log.TableChange;
import dev.lakebeam.delta.internal.log.TableProperties;
import dev.lakebeam.delta.internal.log.TableShape;
import dev.lakebeam.delta.internal.log.TestTables;
import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.Batches;
import dev.lakebeam.sdk.internal.batch.LongVector;
import dev.lakebeam.sdk.internal.batch.Origins;
import dev.lakebeam.sdk.internal.json.JsonObject;
import dev.lakebeam.sdk.internal.source.SkipHint;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.DecimalType;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DataWriterTest {
  private static final StructType SCHEMA =
      StructType.of(new Field("id", Primitive.BIGINT), new Field("part", Primitive.STRING));
  private static final TableShape PARTITIONED =
      TableShape.of(SCHEMA).withPartitionColumns(List.of("part"));

  @TempDir Path folder;

  @Test
  void kernelAndWeReadAnyRowsAndNoStatisticHidesOne() throws IOException {
    for (int seed = 0, readByKernel = 0; readByKernel < 25; seed++) {
      Random random = new Random(seed);
      StructType schema = Batches.randomSchema(random);
      Batch batch = Batches.randomBatch(random, schema, seed % 2 == 0 ? 3 : 40);
      Location table = Location.of(folder.resolve("t" + seed));
      TableShape shape =
          TableShape.of(schema)
              .withProperties(
                  Map.of(
                      TableProperties.COLUMN_MAPPING, List.of("none", "name", "id").get(seed % 3)));
      Snapshot snapshot = DataTables.append(table, shape, batch);

      assertThat(Batches.rows(TableScan.of(snapshot)))
          .as("seed %d", seed)
          .isEqualTo(Batches.rows(batch));
      // Kernel's own engine reads no VARIANT, so that is left to the tests with Spark.
      if (!schema.toString().contains("VARIANT")) {
        readByKernel++;
        assertThat(Batches.rows(Batch.of(schema, KernelTables.rows(table))))
            .as("seed %d", seed)
            .isEqualTo(Batches.rows(batch));
      }
      FileStats stats = TableFiles.of(snapshot).stats(snapshot.files().get(0));
      for (int column = 0; column < schema.size(); column++) {
        String name = schema.field(column).name();
        for (int row = 0; row < batch.size(); row++) {
          Object value = batch.column(column).get(row);
          assertThat(
                  stats.mayMatch(
                      value == null
                          ? new SkipHint.IsNull(name)
                          : new SkipHint.Range(name, value, value)))
              .as("seed %d, %s = %s", seed, name, value)
              .isTrue();
        }
      }
    }
  }

  @Test
  void statisticsAreRoundedOutwardsOrLeftOut() throws IOException {
    StructType schema =
        StructType.of(
            new Field("at", Primitive.TIMESTAMP),
            new Field("a.b", Primitive.STRING),
            new Field("x", Primitive.DOUBLE),
            new Field("money", new DecimalType(38, 2)));
    BigDecimal money = new BigDecimal("123456789012345678901234567890.01");
    String cut = "a".repeat(62);
    Snapshot snapshot =
        DataTables.append(
            table(),
            TableShape.of(schema),
            List.of(row(-1L, "a", 1.0, money), row(1001L, cut + "\ud83d\ude00", Double.NaN, null)));
    JsonObject stats = JsonObject.parse(snapshot.files().get(0).stats());
    assertThat(stats.object("lakebeam.minValues").members())
        .isEqualTo(Map.of("at", "1969-12-31T23:59:59.999Z", "a.b", "a", "money", money));
    assertThat(stats.object("lakebeam.maxValues").members())
        .isEqualTo(
            Map.of("at", "1970-01-01T00:00:00.002Z", "a.b", "a".repeat(61) + "b", "money", money));
    assertThat(stats.object("nullCount").number("money")).isEqualTo(1);
  }

  @Test
  void partitionValuesAreEscapedAndComeBack() throws IOException {
    List<List<Object>> rows =
        List.of(
            row(1L, "a:b/c %20"),
            row(2L, "../x"),
            row(3L, null),
            row(4L, "S\u00e3o"),
            row(5L, "\u00e9".repeat(300)),
            row(6L, "__HIVE_DEFAULT_PARTITION__"));
    Snapshot snapshot = DataTables.append(table(), PARTITIONED, rows);
    assertThat(Batches.rows(TableScan.of(snapshot))).containsExactlyInAnyOrderElementsOf(rows);
    assertThat(KernelTables.rows(table())).containsExactlyInAnyOrderElementsOf(rows);
    assertThat(folder.resolve("t").toFile().list())
        .contains(
            "part=a%3Ab%2Fc%20%2520",
            "part=..%2Fx", "part=__HIVE_DEFAULT_PARTITION__", "part=S%C3%A3o");
    assertThat(DataTables.scan(snapshot, new SkipHint.Range("part", "../x", "../x")))
        .containsExactly(rows.get(1));
  }

  @Test
  void everyTypeOfPartitionValueComesBack() throws IOException {
    List<DataType> types =
        List.of(
            Primitive.TIMESTAMP,
            Primitive.TIMESTAMP_NTZ,
            Primitive.DATE,
            Primitive.BOOLEAN,
            Primitive.FLOAT,
            Primitive.TINYINT,
            new DecimalType(20, 9));
    StructType parts =
        new StructType(
            types.stream().map(type -> new Field("p" + types.indexOf(type), type)).toList());
    List<List<Object>> rows =
        List.of(
            row(
                -1_000_001L,
                1_500_000L,
                -1L,
                true,
                (double) 1.1f,
                -3L,
                new BigDecimal("0.000000001"),
                7L));
    Snapshot snapshot =
        DataTables.append(
            table(),
            TableShape.of(parts.plus("id", Primitive.BIGINT)).withPartitionColumns(parts.names()),
            rows);
    assertThat(Batches.rows(TableScan.of(snapshot))).isEqualTo(rows);
    assertThat(KernelTables.rows(table())).isEqualTo(rows);
  }

  @Test
  void aSmallBudgetWritesRowsOutEarlyAndKeepsTheirOrder() throws IOException {
    TableChange change = TestTables.change(table()).withShape(PARTITIONED);
    try (DataWriter writer = new DataWriter(table(), change.metadata(), new WriteBudget(100_000))) {
      for (long from = 0; from < 20_000; from += 1000) {
        writer.write(
            Batch.of(
                SCHEMA,
                LongStream.range(from, from + 1000)
                    .mapToObj(id -> row(id, "p" + id % 20))
                    .toList()));
      }
      assertThat(parquetFiles()).isGreaterThan(10);
      Snapshot snapshot = change.adding(writer.finish()).commit();
      assertThat(DataTables.scan(snapshot, new SkipHint.Range("part", "p3", "p3")))
          .isEqualTo(LongStream.range(0, 1000).mapToObj(i -> row(20 * i + 3, "p3")).toList());
    }
  }

  @Test
  void filesEndAtTheTargetSizeAndAFailedWriterLeavesNone() throws IOException {
    Metadata metadata =
        TestTables.change(table())
            .withShape(TestTables.SHAPE.withProperties(Map.of("delta.targetFileSize", "100kb")))
            .metadata();
    try (DataWriter writer = new DataWriter(table(), metadata, new WriteBudget())) {
      Random random = new Random(1);
      for (int i = 0; i < 9; i++) {
        writer.write(
            new Batch(
                TestTables.SCHEMA,
                List.of(new LongVector(Primitive.BIGINT, 8192, random.longs(8192).toArray(), null)),
                8192));
      }
      writer.endFiles();
      assertThat(parquetFiles()).isEqualTo(5);
    }
    assertThat(parquetFiles()).isZero();
  }

  @Test
  void aNullInANotNullColumnNamesItsRow() {
    TableShape shape = PARTITIONED.withNotNull(Set.of("id", "part"));
    Origins origins = Origins.of("in.csv:", 0, new long[] {4, 5}, 2);
    assertThatThrownBy(
            () ->
                DataTables.append(
                    table(),
                    shape,
                    Batch.of(SCHEMA, List.of(row(1L, "a"), row(null, "a"))).withOrigins(origins)))
        .isInstanceOf(DataException.class)
        .hasMessageContainingAll("column id", "NOT NULL", "in.csv:5");
    assertThatThrownBy(() -> DataTables.append(table(), shape, List.of(row(1L, ""))))
        .hasMessageContainingAll("column part", "empty partition value");
  }

  private Location table() {
    return Location.of(folder.resolve("t"));
  }

  private long parquetFiles() throws IOException {
    try (Stream<Path> all = Files.walk(folder)) {
      return all.filter(path -> path.toString().endsWith(".parquet")).count();
    }
  }
}
