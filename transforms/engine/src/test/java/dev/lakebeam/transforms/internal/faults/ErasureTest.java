package dev.lakebeam.transforms.internal.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lakebeam.delta.internal.parquet.ParquetFile;
import dev.lakebeam.delta.internal.parquet.Selection;
import dev.lakebeam.sdk.TableOutcome;
import dev.lakebeam.sdk.internal.storage.FaultyStorage;
import dev.lakebeam.sdk.internal.storage.FaultyStorage.Fault;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.transforms.internal.refresh.TestLake;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Erases rows, with a crash at each write in turn. */
class ErasureTest {
  private static final String ERASE =
      "DELETE FROM t WHERE k = 2; REORG TABLE t APPLY (PURGE); VACUUM t";
  private static final String PIPELINE =
      """
      CREATE STREAMING TABLE t
      TBLPROPERTIES (delta.deletedFileRetentionDuration = '0 hours', delta.enableChangeDataFeed = true)
      FLOW AUTO CDC FROM STREAM read_files('@in', format => 'csv') KEYS (k) SEQUENCE BY s STORED AS SCD TYPE
      """;

  private final FaultyStorage storage = new FaultyStorage();
  @TempDir Path folder;

  /** With only w tracked, the second value of v replaces the first, which the state then keeps. */
  @ParameterizedTest
  @ValueSource(strings = {"1", "2 TRACK HISTORY ON w"})
  void theValueLeavesEveryFileEvenIfTheFirstTryCrashes(String type) throws IOException {
    boolean reached = true;
    for (int write = 0; reached; write++) {
      Path own = Files.createTempDirectory(folder, "run");
      TestLake lake =
          new TestLake(own.resolve("in"), storage.at(own.resolve("lake"))).declare(PIPELINE + type);
      lake.write("1.csv", "k,v,w,s", "1,a,x,1", "2,secret1,x,1", "3,a,x,1").refresh();
      lake.write("2.csv", "k,v,w,s", "2,secret3,x,3").refresh();
      assertThat(holders(own.resolve("lake"), "secret")).isNotEmpty();

      reached = storage.run(Fault.CRASH_AFTER, write, () -> lake.execute(ERASE));
      lake.execute(ERASE);
      // Files that a crashed run never committed stay for a day.
      if (!reached) {
        assertThat(holders(own.resolve("lake"), "secret")).isEmpty();
      }

      // Only SCD 1 leaves a tombstone, which keeps a late event from making the row again.
      lake.write("3.csv", "k,v,w,s", type.equals("1") ? "2,late,x,2" : "3,late,x,0").refresh();
      assertThat(lake.select("SELECT k FROM t ORDER BY k"))
          .as("write %d", write)
          .containsExactly("1", "3");
      assertThat(lake.rebuild(false).get("t").message()).contains("Allow data loss");
    }
  }

  @Test
  void theNextRunFinishesTheTotalsOfAnErasureThatWasKilled() throws IOException {
    String pipeline =
        """
        CREATE STREAMING TABLE b AS SELECT * FROM STREAM read_files('@in', format => 'csv');
        CREATE STREAMING TABLE totals AS SELECT shop, sum(a) AS a FROM STREAM b GROUP BY shop;
        CREATE MATERIALIZED VIEW everything AS SELECT sum(a) AS a FROM totals;
        CREATE STREAMING TABLE fixed TBLPROPERTIES (pipelines.reset.allowed = false)
        AS SELECT shop, sum(a) AS a FROM STREAM b GROUP BY shop
        """;
    boolean reached = true;
    int finished = 0;
    for (int write = 0; reached; write++) {
      TestLake lake = Scenario.after(pipeline, 0, folder, storage);
      lake.write("1.csv", "shop,c,a", "n,ann,10", "n,bo,20").refresh();
      reached =
          storage.run(Fault.CRASH_AFTER, write, () -> lake.execute("ERASE FROM b WHERE c = 'bo'"));

      Map<String, TableOutcome> ran = lake.refresh();

      String sum = lake.select("SELECT sum(a) FROM b").get(0);
      assertThat(lake.rows("totals")).as("write %d", write).containsExactly("n|" + sum);
      assertThat(lake.rows("everything")).as("write %d", write).containsExactly(sum);
      assertThat(lake.rows("fixed")).containsExactly("n|30");
      if (!ran.get("totals").notices().isEmpty()) {
        finished++;
        assertThat(ran.get("fixed").notices()).singleElement().asString().contains("still count");
      } else if (!reached) {
        assertThat(sum).isEqualTo("10");
        assertThat(ran.get("fixed").notices()).isEmpty();
      }
      assertThat(lake.refresh().get("totals").status()).isEqualTo(TableOutcome.Status.UP_TO_DATE);
    }
    assertThat(finished).isPositive();
  }

  /** The files, the log's aside, in which the value can be found. */
  private static List<Path> holders(Path lake, String value) throws IOException {
    List<Path> holders = new ArrayList<>();
    try (Stream<Path> all = Files.walk(lake)) {
      for (Path file : all.filter(Files::isRegularFile).toList()) {
        StringBuilder content = new StringBuilder(new String(Files.readAllBytes(file), UTF_8));
        if (content.indexOf("PAR1") == 0) {
          try (ParquetFile parquet = ParquetFile.open(Location.of(file))) {
            parquet.read(
                Selection.of(parquet.schema()),
                (batch, positions) ->
                    IntStream.range(0, batch.size())
                        .forEach(row -> content.append(batch.row(row))));
          }
        }
        if (content.indexOf(value) >= 0 && !file.toString().contains("_delta_log")) {
          holders.add(file);
        }
      }
    }
    return holders;
  }
}
