package dev.lakebeam.transforms.internal.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakebeam.delta.internal.log.TestTables;
import dev.lakebeam.sdk.Remedy;
import dev.lakebeam.sdk.internal.storage.FaultyStorage;
import dev.lakebeam.transforms.internal.refresh.TestLake;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Spark reads our tables, and changes them between our runs. It runs with {@code -Pslow}. */
@Tag("slow")
class SparkTest {
  /** For each type, two values that statistics or folder names have been known to get wrong. */
  private static final List<List<String>> VALUES =
      List.of(
          List.of("true", "false"),
          List.of("CAST(-128 AS TINYINT)", "CAST(127 AS TINYINT)"),
          List.of("CAST(-32768 AS SMALLINT)", "CAST(32767 AS SMALLINT)"),
          List.of("0", "2147483647"),
          List.of("-9007199254740993", "9223372036854775807"),
          List.of("CAST('0.1' AS FLOAT)", "CAST('-Infinity' AS FLOAT)"),
          List.of("CAST('NaN' AS DOUBLE)", "CAST('1e-300' AS DOUBLE)"),
          List.of(
              "CAST('12345678901234567890.123456789012345678' AS DECIMAL(38,18))",
              "CAST('-1e-18' AS DECIMAL(38,18))"),
          List.of("'a:b/c% d=+'", "'" + "z".repeat(31) + "\uD83D\uDE00".repeat(12) + "'"),
          List.of("DATE '1500-03-01'", "DATE '9999-12-31'"),
          List.of(
              "TIMESTAMP '1969-12-31 23:59:59.999999'", "TIMESTAMP '2026-03-29 01:30:00.000001'"),
          List.of(
              "CAST('1969-12-31 23:59:59.999999' AS TIMESTAMP_NTZ)",
              "CAST('2026-01-01 00:00:00.000001' AS TIMESTAMP_NTZ)"));

  @TempDir static Path folder;
  private static Spark spark;
  private final FaultyStorage storage = new FaultyStorage();

  @BeforeAll
  static void start() throws Exception {
    spark = new Spark(folder);
  }

  @AfterAll
  static void stop() throws InterruptedException {
    spark.close();
  }

  private TestLake newLake() throws IOException {
    return new TestLake(Files.createTempDirectory(folder, "run"));
  }

  private static void assertAgree(TestLake lake, String table) throws IOException {
    assertThat(spark.sql(lake, "SELECT * FROM @" + table))
        .as(table)
        .isNotEmpty()
        .isEqualTo(lake.rows(table));
  }

  @ParameterizedTest
  @EnumSource(
      names = {"TWO_FLOWS", "CHAIN"},
      mode = EnumSource.Mode.EXCLUDE)
  void itReadsEveryKindOfTable(Scenario scenario) throws IOException {
    TestLake lake = scenario.after(Scenario.DELIVERIES, folder, storage);

    assertAgree(lake, scenario == Scenario.MULTIPLEX ? "t_u" : "t");
    if (scenario == Scenario.APPEND) {
      assertAgree(lake, "t_quarantine");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void itsFiltersFindEveryTypeInStatisticsAndInPartitionsFromACheckpointAlone(boolean partitioned)
      throws IOException {
    List<String> names = new ArrayList<>();
    List<String> columns = new ArrayList<>();
    List<String> filters = new ArrayList<>();
    for (List<String> pair : VALUES) {
      String name = "`c " + names.size() + ".x`";
      names.add(name);
      columns.add(
          "CASE id WHEN 0 THEN %s WHEN 1 THEN %s END AS %s"
              .formatted(pair.get(0), pair.get(1), name));
      for (int id = 0; id < 2; id++) {
        filters.add(
            "SELECT '%s', id = %d FROM @t WHERE %s = %s".formatted(name, id, name, pair.get(id)));
      }
    }
    TestLake lake =
        newLake()
            .declare(
                """
                CREATE STREAMING TABLE t %s TBLPROPERTIES (delta.checkpointInterval = 2) AS
                SELECT id, %s, named_struct('a', array(id), 'm', map('k', id)) AS nested, CAST('b' AS BINARY) AS bytes
                FROM STREAM read_files('@in', format => 'csv')
                """
                    .formatted(
                        partitioned ? "PARTITIONED BY (" + String.join(", ", names) + ")" : "",
                        String.join(", ", columns)));
    for (int id = 0; id < 3; id++) {
      lake.write(id + ".csv", "id", "" + id).refresh();
    }
    TestTables.commitFile(lake.table("t"), 0).delete();
    TestTables.commitFile(lake.table("t"), 1).delete();

    assertAgree(lake, "t");
    assertThat(spark.sql(lake, String.join(" UNION ALL ", filters)))
        .containsExactlyInAnyOrderElementsOf(
            names.stream().flatMap(name -> Stream.of(name + "|true", name + "|true")).toList());
  }

  @Test
  void itsChangeFeedAddsUpToTheTable() throws IOException {
    TestLake lake =
        newLake()
            .declare(
                """
                CREATE STREAMING TABLE t
                TBLPROPERTIES (delta.enableChangeDataFeed = true, delta.columnMapping.mode = 'name')
                FLOW AUTO CDC FROM STREAM read_files('@in', format => 'csv')
                KEYS (k) APPLY AS DELETE WHEN op = 'D' SEQUENCE BY seq COLUMNS k, v
                """);
    for (int delivery = 0; delivery < Scenario.DELIVERIES; delivery++) {
      Scenario.deliver(lake, delivery);
      lake.refresh();
    }
    lake.execute("UPDATE t SET v = 'x' WHERE k = 1; OPTIMIZE t; DELETE FROM t WHERE k = 4");

    assertThat(
            spark.sql(
                lake,
                """
                SELECT k, v FROM table_changes('@t', 0) GROUP BY k, v
                HAVING sum(if(_change_type IN ('insert', 'update_postimage'), 1, -1)) <> 0
                """))
        .contains("1|x")
        .isEqualTo(lake.rows("t"));
  }

  @Test
  void aMergeGoesOnAfterItsOptimizeAndVacuumButNotAfterItsDelete() throws IOException {
    TestLake lake = Scenario.SCD1.after(2, folder, storage);
    spark.sql(lake, "OPTIMIZE @t");
    spark.sql(lake, "VACUUM @t RETAIN 0 HOURS");
    Scenario.deliver(lake, 2);
    lake.refresh();
    assertThat(spark.sql(lake, "SELECT * FROM @t")).containsExactly("1|a2", "3|c2", "6|f");

    spark.sql(lake, "DELETE FROM @t WHERE k = 6");
    lake.write("more.csv", "k,v,seq,op", "6,late,1,U");

    assertThatThrownBy(lake::refresh).hasMessageContaining("full refresh");
  }

  @Test
  void aStreamGoesOnAfterItsAppendAndDeleteButNotAfterItsRestore() throws IOException {
    TestLake lake = Scenario.TWO_FLOWS.after(1, folder, storage);
    spark.sql(
        lake,
        "ALTER TABLE @t SET TBLPROPERTIES (delta.checkpointPolicy = 'v2', delta.checkpointInterval = 2, delta.checkpoint.writeStatsAsStruct = true, delta.enableInCommitTimestamps = true)");
    spark.sql(lake, "INSERT INTO @t VALUES (100, 'spark')");
    spark.sql(lake, "DELETE FROM @t WHERE k = 3");
    Scenario.deliver(lake, 1);
    lake.refresh();
    assertThat(lake.rows("t")).contains("100|spark", "6|f").doesNotContain("3|c");
    assertAgree(lake, "t");
    assertThat(lake.rebuild(false).get("t").message()).contains("Allow data loss");

    spark.sql(lake, "RESTORE TABLE @t TO VERSION AS OF 2");
    Scenario.deliver(lake, 2);

    assertThatThrownBy(lake::refresh).hasMessageContainingAll("RESTORE", "full refresh");
    lake.rebuild(true).get("t").orThrow();
    assertThat(Scenario.contents(lake))
        .isEqualTo(
            Scenario.contents(Scenario.TWO_FLOWS.after(Scenario.DELIVERIES, folder, storage)));
  }

  private static final String MIRROR =
      """
      CREATE STREAMING TABLE t FLOW AUTO CDC FROM STREAM read_files('@in', format => 'csv', schemaHints => 'k BIGINT, s BIGINT')
      KEYS (k) APPLY AS DELETE WHEN v = 'gone' SEQUENCE BY s COLUMNS k, v, s
      """;

  @Test
  void itsTableWithRowTrackingAndLiquidClusteringIsWrittenInTurns() throws IOException {
    TestLake lake = newLake().declare(MIRROR);
    spark.sql(
        lake,
        "CREATE TABLE @t (k BIGINT, v STRING, s BIGINT) USING delta CLUSTER BY (k) TBLPROPERTIES (delta.enableRowTracking = true, delta.enableDeletionVectors = true, delta.checkpointInterval = 2)");
    spark.sql(lake, "INSERT INTO @t VALUES (1, 'a', 1), (2, 'b', 1), (3, 'c', 1)");
    String tracked = "SELECT k, _metadata.row_id, _metadata.row_commit_version FROM @t";
    String untouched = spark.sql(lake, tracked + " WHERE k = 3").get(0);

    lake.write("1.csv", "k,v,s", "1,a2,2", "2,gone,2", "4,d,2")
        .attempt(Remedy.ADOPT)
        .get("t")
        .orThrow();
    lake.write("2.csv", "k,v,s", "5,e,3").refresh();
    List<String> before = spark.sql(lake, tracked);
    lake.execute("OPTIMIZE t");
    assertThat(lake.snapshot("t").fileCount()).isEqualTo(1);
    assertThat(spark.sql(lake, tracked)).contains(untouched).isEqualTo(before);

    lake.write("3.csv", "k,v,s", "6,f,4").refresh();
    spark.sql(lake, "OPTIMIZE @t");
    lake.write("4.csv", "k,v,s", "5,gone,5").refresh();
    spark.sql(lake, "INSERT INTO @t VALUES (7, 'g', 1)");
    assertAgree(lake, "t");
    assertThat(spark.sql(lake, tracked)).contains(untouched).hasSize(5);
    assertThat(spark.sql(lake, "SELECT count(DISTINCT _metadata.row_id) FROM @t"))
        .containsExactly("5");
  }

  @Test
  void itsHistoryIsAdoptedAndItReadsThePagesThatAreKept() throws IOException {
    TestLake lake = newLake().declare(MIRROR.replace("k, v, s", "k, v STORED AS SCD TYPE 2"));
    spark.sql(
        lake,
        """
        CREATE TABLE @t USING delta AS SELECT id AS k, if(id = 7, 'rare', 'v' || id % 3) AS v, 1L AS __START_AT,
          CAST(NULL AS BIGINT) AS __END_AT FROM range(0, 50000, 1, 1)
        """);
    lake.write("1.csv", "k,v,s", "7,new,5", "8,gone,5").attempt(Remedy.ADOPT).get("t").orThrow();

    assertThat(spark.sql(lake, "SELECT * FROM @t WHERE k BETWEEN 7 AND 9"))
        .containsExactly("7|new|5|null", "7|rare|1|5", "8|v2|1|5", "9|v0|1|null");
    assertThat(spark.sql(lake, "SELECT count(*), count(DISTINCT v) FROM @t"))
        .containsExactly("50001|5");

    spark.sql(lake, "OPTIMIZE @t");
    spark.sql(lake, "INSERT INTO @t VALUES (-1, 'spark', 1, NULL)");
    lake.write("2.csv", "k,v,s", "7,late,3", "-1,ours,2").attempt(Remedy.ADOPT).get("t").orThrow();
    assertThat(spark.sql(lake, "SELECT * FROM @t WHERE k IN (-1, 7)"))
        .containsExactly(
            "-1|ours|2|null", "-1|spark|1|2", "7|late|3|5", "7|new|5|null", "7|rare|1|3");
  }

  @Test
  void itsPartitionedTableKeepsItsRules() throws IOException {
    TestLake lake = newLake().declare(MIRROR);
    spark.sql(
        lake,
        """
        CREATE TABLE @t (id BIGINT GENERATED ALWAYS AS IDENTITY, k BIGINT, v VARCHAR(4), s BIGINT, origin STRING DEFAULT 'feed',
          part BIGINT GENERATED ALWAYS AS (k % 2)) USING delta PARTITIONED BY (part)
        TBLPROPERTIES (delta.feature.allowColumnDefaults = 'supported')
        """);
    spark.sql(lake, "ALTER TABLE @t ADD CONSTRAINT small CHECK (k < 100)");
    spark.sql(lake, "INSERT INTO @t (k, v, s) VALUES (1, 'a', 1)");

    lake.write("1.csv", "k,v,s", "1,a2,2", "2,b,2").attempt(Remedy.ADOPT).get("t").orThrow();
    assertThatThrownBy(() -> lake.execute("UPDATE t SET v = 'too long'"))
        .hasMessageContaining("varchar(4)");
    assertThatThrownBy(() -> lake.execute("UPDATE t SET k = 100")).hasMessageContaining("small");
    spark.sql(lake, "INSERT INTO @t (k, v, s) VALUES (3, 'c', 1)");
    spark.sql(lake, "OPTIMIZE @t");

    assertThat(spark.sql(lake, "SELECT id, k, v, origin, part FROM @t"))
        .containsExactly("1|1|a2|feed|1", "2|2|b|feed|0", "3|3|c|feed|1");
    assertAgree(lake, "t");
  }

  @Test
  void itWritesOnAfterEitherOfUsDropsDeletionVectorsAndBesideIceberg() throws IOException {
    TestLake lake = newLake();
    for (String table : List.of("ours", "its")) {
      spark.sql(
          lake,
          "CREATE TABLE @"
              + table
              + " USING delta TBLPROPERTIES (delta.enableDeletionVectors = true) AS SELECT id FROM range(0, 4, 1, 1)");
      lake.execute("DELETE FROM " + table + " WHERE id = 0");
    }
    lake.execute(
        "ALTER TABLE ours DROP FEATURE deletionVectors; ALTER TABLE ours SET TBLPROPERTIES (delta.universalFormat.enabledFormats = 'iceberg')");
    spark.sql(lake, "ALTER TABLE @its DROP FEATURE deletionVectors");
    assertThat(lake.snapshot("its").protocol().writerFeatures()).contains("checkpointProtection");

    for (String table : List.of("ours", "its")) {
      lake.execute("UPDATE " + table + " SET id = 9 WHERE id = 1");
      spark.sql(lake, "DELETE FROM @" + table + " WHERE id = 2");
      assertThat(spark.sql(lake, "SELECT * FROM @" + table))
          .containsExactly("3", "9")
          .isEqualTo(lake.rows(table));
    }
  }

  @Test
  void itsStreamsGiveOurRowsAfterEachBatch() throws IOException {
    new StreamsBesideSpark(spark, newLake()).compare();
  }

  @Test
  void aVariantColumnThatItDroppedIsNoObstacle() throws IOException {
    TestLake lake = newLake();
    spark.sql(
        lake,
        "CREATE TABLE @t USING delta TBLPROPERTIES (delta.columnMapping.mode = 'name') AS SELECT 1 AS k, parse_json('{}') AS v");
    spark.sql(lake, "ALTER TABLE @t DROP COLUMN v");

    assertAgree(lake, "t");
  }

  @Test
  void variantsCrossBothWaysShreddedOrNot() throws IOException {
    TestLake lake = newLake();
    String rows =
        "SELECT id, parse_json(j) AS v FROM VALUES (1, '{\"n\": 1, \"l\": [1.5, null], \"o\": {\"p\": \"x\"}}'), (2, '{\"n\": \"two\", \"l\": []}'), (3, 'null'), (4, NULL) t(id, j)";
    lake.execute("CREATE TABLE ours AS " + rows);
    spark.sql(lake, "SET spark.sql.variant.writeShredding.enabled = true");
    spark.sql(
        lake,
        "SET spark.sql.variant.forceShreddingSchemaForTest = n BIGINT, l ARRAY<DECIMAL(9,1)>");
    spark.sql(
        lake,
        "CREATE TABLE @shredded USING delta TBLPROPERTIES (delta.enableVariantShredding = true) AS "
            + rows);
    spark.sql(lake, "RESET spark.sql.variant.forceShreddingSchemaForTest");
    spark.sql(lake, "CREATE TABLE @its USING delta AS " + rows);

    String select = "SELECT concat(id, coalesce(to_json(v), '-')) AS text FROM %s ORDER BY id";
    for (String table : List.of("ours", "its", "shredded")) {
      assertThat(spark.sql(lake, select.formatted("@" + table)))
          .hasSize(4)
          .isEqualTo(lake.select(select.formatted(table)))
          .isEqualTo(lake.select(select.formatted("ours")));
    }
  }
}
