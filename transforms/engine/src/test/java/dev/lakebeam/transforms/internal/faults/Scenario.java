package dev.lakebeam.transforms.internal.faults;

import static java.util.stream.Collectors.joining;

import dev.lakebeam.sdk.internal.storage.FaultyStorage;
import dev.lakebeam.sdk.internal.storage.Storage;
import dev.lakebeam.transforms.internal.refresh.TestLake;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * A pipeline for each kind of flow, over three deliveries that hold late, repeated and bad records.
 */
enum Scenario {
  APPEND(
      "CREATE STREAMING TABLE t (@rule) PARTITIONED BY (op) TBLPROPERTIES (delta.checkpointInterval = 1) AS SELECT * FROM STREAM @files"),
  TWO_FLOWS(
      """
      CREATE STREAMING TABLE t (@rule);
      CREATE FLOW live AS INSERT INTO t BY NAME SELECT k, v FROM STREAM @files;
      CREATE FLOW old AS INSERT INTO ONCE t BY NAME SELECT 0 AS k, 'old' AS v
      """),
  VIEW("CREATE MATERIALIZED VIEW t (@rule) AS SELECT k, max(v) AS v FROM @files GROUP BY k"),
  CHAIN(
      """
      CREATE STREAMING TABLE raw AS SELECT * FROM STREAM @files;
      CREATE STREAMING TABLE t (@rule) AS SELECT k, v FROM STREAM raw
      """),
  /** It keeps no removed file, so that a VACUUM that frees one too soon shows. */
  SCD1(
      "CREATE STREAMING TABLE t (@rule) TBLPROPERTIES (delta.deletedFileRetentionDuration = '0 hours') FLOW AUTO CDC FROM STREAM @files KEYS (k) APPLY AS DELETE WHEN op = 'D' SEQUENCE BY seq COLUMNS k, v"),
  SCD2_REWRITTEN(
      """
      CREATE STREAMING TABLE t (@rule)
      TBLPROPERTIES (delta.enableDeletionVectors = false, delta.enableChangeDataFeed = true)
      FLOW AUTO CDC FROM STREAM @files KEYS (k) APPLY AS DELETE WHEN op = 'D' SEQUENCE BY seq
      COLUMNS k, v STORED AS SCD TYPE 2
      """),
  DISTINCT("CREATE STREAMING TABLE t AS SELECT DISTINCT k, v FROM STREAM @files"),
  RUNNING(
      "CREATE STREAMING TABLE t (@rule) AS SELECT k, max(v) AS v FROM STREAM @files GROUP BY k"),
  SNAPSHOTS(
      "CREATE STREAMING TABLE t FLOW AUTO CDC FROM SNAPSHOT (SELECT k, max_by(v, seq) AS v FROM @files GROUP BY k) KEYS (k)"),
  REPLACE_USING(
      "CREATE STREAMING TABLE t (@rule) FLOW REPLACE USING (k) SEQUENCE BY seq BY NAME SELECT * FROM STREAM @files"),
  REPLACE_WHERE(
      "CREATE STREAMING TABLE t FLOW REPLACE WHERE k > 0 BY NAME SELECT k, count(*) AS n FROM @files GROUP BY k"),
  MULTIPLEX(
      "CREATE STREAMING TABLES `t_{op}` FLOW MULTIPLEX PAYLOAD body SELECT nullif(op, 'D') AS op, to_json(struct(k, v)) AS body FROM STREAM @files");

  static final int DELIVERIES = 3;

  private static final List<List<String>> LINES =
      List.of(
          List.of("1,a,5,I", "2,b,5,I", "3,c,5,I", "4,zbad,5,I"),
          List.of("1,a2,7,U", "2,,7,D", "3,late,1,U", "5,zbad,5,I", "6,f,5,I"),
          List.of("1,a2,7,U", "2,late,6,U", "3,c2,9,U", "7,zbad,5,I"));

  private static final Set<String> CIRCUMSTANCES =
      Set.of("_source", "_quarantined_at", "_flow", "_stage", "_record_id", "_row");

  final String sql;

  /** Something that is done to a lake. */
  interface Step {
    void run(TestLake lake) throws IOException;
  }

  Scenario(String sql) {
    this.sql =
        sql.replace(
                "@rule",
                "CONSTRAINT good EXPECT (v IS DISTINCT FROM 'zbad') ON VIOLATION QUARANTINE")
            .replace("@files", "read_files('@in', format => 'csv')");
  }

  /** A lake in a new folder, after this many deliveries have each been refreshed. */
  TestLake after(int deliveries, Path folder, FaultyStorage storage) throws IOException {
    return after(sql, deliveries, folder, storage);
  }

  /** The same for any pipeline over these deliveries. */
  static TestLake after(String sql, int deliveries, Path folder, FaultyStorage storage)
      throws IOException {
    Path own = Files.createTempDirectory(folder, "run");
    TestLake lake = new TestLake(own.resolve("in"), storage.at(own.resolve("lake"))).declare(sql);
    for (int delivery = 0; delivery < deliveries; delivery++) {
      deliver(lake, delivery);
      lake.refresh();
    }
    return lake;
  }

  static void deliver(TestLake lake, int delivery) throws IOException {
    lake.write(delivery + ".csv", "k,v,seq,op", String.join("\n", LINES.get(delivery)));
  }

  /** The rows of every table, less the columns that tell when and where it ran. */
  static Map<String, List<String>> contents(TestLake lake) throws IOException {
    Map<String, List<String>> tables = new TreeMap<>();
    for (Storage.Entry folder : lake.table("t").parent().list()) {
      String name = folder.name();
      if (lake.snapshot(name) != null) {
        String own =
            lake.snapshot(name).schema().names().stream()
                .filter(CIRCUMSTANCES::contains)
                .collect(joining(", "));
        String columns = own.isEmpty() ? "*" : "* EXCEPT (" + own + ")";
        tables.put(
            name, lake.select("SELECT " + columns + " FROM " + name).stream().sorted().toList());
      }
    }
    return tables;
  }
}
