package dev.lakebeam.transforms.internal.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakebeam.delta.internal.log.ConflictException;
import dev.lakebeam.delta.internal.log.Metadata;
import dev.lakebeam.sdk.internal.definition.Owner;
import dev.lakebeam.sdk.internal.json.JsonObject;
import dev.lakebeam.sdk.internal.storage.FaultyStorage;
import dev.lakebeam.sdk.internal.storage.FaultyStorage.Fault;
import dev.lakebeam.transforms.internal.refresh.RefreshRequest;
import dev.lakebeam.transforms.internal.refresh.TestLake;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The statements that change several tables, with a fault or a rival refresh at each single write
 * in turn. After the next run the lake is as if the statement had run whole, or not at all.
 */
@Tag("slow")
class StatementFaultsTest {
  private static final String PIPELINE =
      """
      CREATE STREAMING TABLE @raw (CONSTRAINT good EXPECT (v @rule) ON VIOLATION QUARANTINE)
      AS SELECT k, v, seq FROM STREAM read_files('@in', format => 'csv');
      CREATE STREAMING TABLE t FLOW AUTO CDC FROM STREAM @raw KEYS (k) SEQUENCE BY seq;
      CREATE STREAMING TABLE copy AS SELECT k, v FROM STREAM @raw;
      CREATE MATERIALIZED VIEW total AS SELECT k, count(*) AS n FROM copy GROUP BY k
      """;

  /** Only the first delivery fills the column note, so the pipeline suits any name that it gets. */
  private static final String NOTED =
      """
      CREATE STREAMING TABLE t (@rule) FLOW AUTO CDC FROM STREAM noted KEYS (k) SEQUENCE BY seq;
      CREATE STREAMING TABLES `r_{part}` (@rule) FLOW MULTIPLEX PAYLOAD body SELECT 'a' AS part, to_json(struct(*)) AS body FROM STREAM noted;
      CREATE TEMPORARY VIEW noted AS SELECT k, v, seq @note FROM STREAM read_files('@in', format => 'csv')
      """
          .replace(
              "@rule",
              "CONSTRAINT good EXPECT (v IS DISTINCT FROM 'zbad') ON VIOLATION QUARANTINE");

  private static final String MIRROR =
      """
      CREATE STREAMING TABLE raw AS SELECT 'src' AS topic, 0 AS `partition`, `offset`, CAST(key AS BINARY) AS key, CAST(value AS BINARY) AS value,
        CAST(NULL AS ARRAY<STRUCT<key: STRING, value: BINARY>>) AS headers, timestamp_seconds(`offset`) AS `timestamp`
      FROM STREAM read_files('@in', format => 'json', schema => '`offset` BIGINT, key STRING, value STRING');
      CREATE STREAMING TABLES `db_{table}` TBLPROPERTIES ('lakebeam.debezium' = 'true')
      FLOW MULTIPLEX PAYLOAD value SELECT * FROM STREAM raw
      """;

  @TempDir Path folder;
  private final FaultyStorage storage = new FaultyStorage();

  private enum Operation {
    RESTORE("RESTORE TABLE raw TO VERSION AS OF 0 CASCADE"),
    REPLAY("REPLAY QUARANTINE OF raw"),
    ERASE("ERASE FROM raw WHERE k IN (1, 4)"),
    RENAME("ALTER TABLE raw RENAME TO bronze"),
    DROP("DROP TABLE copy"),
    RENAME_COLUMN("ALTER TABLE t RENAME COLUMN note TO remark"),
    DROP_COLUMN("ALTER TABLE t DROP COLUMN note"),
    DROP_ROUTED_COLUMN("ALTER TABLE r_a DROP COLUMN note"),
    RETYPE_COLUMN("ALTER TABLE t ALTER COLUMN note TYPE DOUBLE"),
    SET_RETENTION("ALTER TABLE t SET TBLPROPERTIES (delta.logRetentionDuration = '40 days')");

    private final String sql;

    Operation(String sql) {
      this.sql = sql;
    }
  }

  @ParameterizedTest
  @EnumSource
  void aCrashLeavesAllOrNothing(Operation operation) throws IOException {
    TestLake whole = before(operation);
    whole.execute(operation.sql);
    List<Map<String, List<String>>> allowed = List.of(after(whole), after(before(operation)));
    boolean reached = true;
    for (int write = 0; reached; write++) {
      Fault fault = Fault.values()[write % Fault.values().length];
      TestLake lake = before(operation);
      reached = storage.run(fault, write, () -> lake.execute(operation.sql));
      assertThat(after(lake)).as("%s at write %d", fault, write).isIn(allowed);
    }
  }

  @ParameterizedTest
  @EnumSource
  void aRefreshAtTheSameTimeLosesAndDoublesNothing(Operation operation) throws IOException {
    TestLake calm = before(operation);
    calm.execute(operation.sql);
    Map<String, List<String>> expected = after(calm);
    for (boolean statementFirst : List.of(true, false)) {
      boolean reached = true;
      for (int write = 0; reached; write++) {
        TestLake lake = before(operation);
        Scenario.deliver(lake, 2);
        boolean[] done = {false};
        Scenario.Step statement = it -> done[0] = tries(it, operation.sql);
        Scenario.Step refresh = StatementFaultsTest::tryToRefresh;
        reached =
            storage.race(
                write,
                () -> (statementFirst ? statement : refresh).run(lake),
                () -> (statementFirst ? refresh : statement).run(lake));
        if (!done[0]) {
          lake.execute(operation.sql);
        }
        assertThat(after(lake))
            .as("statement first: %s, write %d", statementFirst, write)
            .isEqualTo(expected);
      }
    }
  }

  @Test
  void aDeletedRowHasItsTombstoneWhereverTheStatementIsKilled() throws IOException {
    boolean reached = true;
    for (int write = 0; reached; write++) {
      TestLake lake = Scenario.SCD1.after(2, folder, storage);
      reached =
          storage.run(Fault.CRASH_AFTER, write, () -> lake.execute("DELETE FROM t WHERE k = 1"));
      List<String> left = lake.select("SELECT v FROM t WHERE k = 1");
      assertThat(reached || left.isEmpty()).isTrue();

      // It repeats the row's last event.
      Scenario.deliver(lake, 2);
      lake.refresh();

      assertThat(lake.select("SELECT v FROM t WHERE k = 1")).as("write %d", write).isEqualTo(left);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "RESTORE TABLE raw TO VERSION AS OF 0 CASCADE",
        "ERASE FROM db_users WHERE id = 1"
      })
  void aCrashLeavesAMirrorWithAllOrNothing(String statement) throws IOException {
    TestLake whole = mirrored();
    whole.execute(statement);
    List<List<String>> allowed = List.of(mirrorAfterMore(whole), mirrorAfterMore(mirrored()));
    assertThat(allowed).doesNotHaveDuplicates();
    boolean reached = true;
    for (int write = 0; reached; write++) {
      Fault fault = Fault.values()[write % Fault.values().length];
      TestLake lake = mirrored();
      reached = storage.run(fault, write, () -> lake.execute(statement));
      assertThat(mirrorAfterMore(lake)).as("%s at write %d", fault, write).isIn(allowed);
    }
  }

  /** A mirror of two users, the second of whom came in a file that is gone. */
  private TestLake mirrored() throws IOException {
    TestLake lake = Scenario.after(MIRROR, 0, folder, storage);
    lake.write("0.json", change(0, "c", 1, "ann")).refresh();
    lake.write("1.json", change(1, "c", 2, "bad")).refresh();
    Files.delete(lake.input("1.json"));
    return lake;
  }

  private static List<String> mirrorAfterMore(TestLake lake) throws IOException {
    lake.write("2.json", change(2, "u", 1, "anne"), change(3, "c", 3, "cy")).execute("SHOW TABLES");
    lake.refresh();
    return lake.rows("db_users");
  }

  private static String change(int offset, String op, int id, String name) {
    String source = "'name':'src','db':'shop','schema':'public','table':'users','txId':1";
    return new JsonObject()
        .put("offset", offset)
        .put("key", "{\"id\":" + id + "}")
        .put(
            "value",
            "{'after':{'id':%d,'name':'%s'},'op':'%s','source':{%s,'lsn':%d},'ts_ms':%5$d}"
                .formatted(id, name, op, source, 1000 * (offset + 1))
                .replace('\'', '"'))
        .toString();
  }

  private static boolean tries(TestLake lake, String statement) throws IOException {
    try {
      lake.execute(statement);
      return true;
    } catch (ConflictException lost) {
      return false;
    }
  }

  private static void tryToRefresh(TestLake lake) throws IOException {
    lake.attempt(RefreshRequest.EVERYTHING);
  }

  private TestLake before(Operation operation) throws IOException {
    Path own = Files.createTempDirectory(folder, "run");
    TestLake lake =
        new TestLake(own.resolve("in"), storage.at(own.resolve("lake")))
            .ownedBy(new Owner("shop", true, ""));
    if (operation.compareTo(Operation.RENAME_COLUMN) >= 0) {
      Scenario.deliver(lake.declare(NOTED.replace("@note", ", 7 AS note")), 0);
      lake.refresh();
      return lake.declare(NOTED.replace("@note", ""));
    }
    lake.declare(PIPELINE.replace("@raw", "raw").replace("@rule", "IS DISTINCT FROM 'zbad'"));
    for (int delivery = 0; delivery < 2; delivery++) {
      Scenario.deliver(lake, delivery);
      lake.refresh();
    }
    return operation == Operation.REPLAY
        ? lake.declare(
            PIPELINE.replace("@raw", "raw").replace("@rule", "IS DISTINCT FROM 'zbad' OR k <> 5"))
        : lake;
  }

  /** The tables after more input, and a run under whichever name the first table has. */
  private static Map<String, List<String>> after(TestLake lake) throws IOException {
    if (Files.notExists(lake.input("2.csv"))) {
      Scenario.deliver(lake, 2);
    }
    lake.execute("SHOW TABLES");
    if (lake.snapshot("bronze") != null) {
      lake.declare(PIPELINE.replace("@raw", "bronze").replace("@rule", "IS DISTINCT FROM 'zbad'"));
    }
    lake.refresh();
    Map<String, List<String>> tables = Scenario.contents(lake);
    for (String name : List.copyOf(tables.keySet())) {
      Metadata metadata = lake.snapshot(name).metadata();
      tables.put(
          name + " is",
          List.of(
              metadata.schema().toString(),
              "" + metadata.properties().get("delta.logRetentionDuration")));
    }
    return tables;
  }
}
