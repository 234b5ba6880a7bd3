package dev.lakebeam.transforms.internal.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakebeam.sdk.TableOutcome;
import dev.lakebeam.sdk.internal.storage.FaultyStorage;
import dev.lakebeam.sdk.internal.storage.FaultyStorage.Fault;
import dev.lakebeam.transforms.internal.faults.Scenario.Step;
import dev.lakebeam.transforms.internal.refresh.TestLake;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Fails each single write of a step in turn, and expects the next runs to end with the tables of a
 * run that met no fault. By default the kinds of fault take turns; -Dlakebeam.thorough=true tries
 * them all.
 */
class CrashTest {
  private static final boolean THOROUGH = Boolean.getBoolean("lakebeam.thorough");

  @TempDir Path folder;

  private final FaultyStorage storage = new FaultyStorage();

  @ParameterizedTest
  @EnumSource
  void theFirstRefresh(Scenario scenario) throws IOException {
    sweep(scenario, 0, TestLake::refresh);
  }

  @ParameterizedTest
  @EnumSource
  void aLaterRefresh(Scenario scenario) throws IOException {
    sweep(scenario, 1, TestLake::refresh);
  }

  @ParameterizedTest
  @EnumSource(names = "CHAIN", mode = EnumSource.Mode.EXCLUDE)
  void aFullRefresh(Scenario scenario) throws IOException {
    sweep(scenario, 1, lake -> lake.rebuild(false).values().forEach(TableOutcome::orThrow));
  }

  @ParameterizedTest
  @EnumSource(names = {"APPEND", "SCD1", "SCD2_REWRITTEN"})
  void upkeep(Scenario scenario) throws IOException {
    sweep(
        scenario,
        2,
        lake -> lake.execute("OPTIMIZE t ZORDER BY (k); REORG TABLE t APPLY (PURGE); VACUUM t"));
  }

  /**
   * The deliveries' times lie 10 seconds apart, so no row is late. The second delivery's watermark
   * closes some of the first's state, and keeps some for the third.
   */
  @Tag("slow")
  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT window.start, k, count(*) AS n FROM $s GROUP BY window(ts, '10 seconds', '5 seconds'), k",
        "SELECT k, session_window.end, count(*) AS n FROM $s GROUP BY k, session_window(ts, if(k = 2, '13 seconds', '4 seconds'))",
        "SELECT DISTINCT k, window(ts, '10 seconds') AS w FROM $s",
        "SELECT k, v FROM $s QUALIFY row_number() OVER (PARTITION BY k ORDER BY ts) = 1",
        "SELECT a.k, a.ts, b.v FROM $s a JOIN $s b ON a.k = b.k AND a.ts < b.ts",
        "SELECT a.k, a.ts, b.v FROM $s a JOIN $s b ON $soon",
        "SELECT a.k, a.ts, b.ts AS later FROM $s a FULL JOIN $s b ON $soon",
        "SELECT a.k, a.ts FROM $s a SEMI JOIN $s b ON $soon"
      })
  void eachKindOfStreamState(String query) throws IOException {
    String stream =
        """
        (SELECT * FROM (
          SELECT k, v, timestamp_seconds(10 * CAST(left(_metadata.file_name, 1) AS INT) + seq) AS ts
          FROM STREAM read_files('@in', format => 'csv'))
        WATERMARK ts DELAY OF INTERVAL 7 SECONDS)""";
    String soon =
        "a.k = b.k AND b.ts BETWEEN a.ts + INTERVAL 1 SECOND AND a.ts + INTERVAL 12 SECONDS";
    String sql =
        "CREATE STREAMING TABLE t AS " + query.replace("$soon", soon).replace("$s", stream);

    assertThat(Scenario.contents(Scenario.after(sql, Scenario.DELIVERIES, folder, storage)))
        .containsOnlyKeys("t")
        .doesNotContainValue(List.of());
    sweep(sql, 0, 0, TestLake::refresh);
    sweep(sql, 1, 1, TestLake::refresh);
    sweep(sql, 2, 2, TestLake::refresh);
    sweep(sql, 3, 1, lake -> lake.rebuild(false).values().forEach(TableOutcome::orThrow));
  }

  private void sweep(Scenario scenario, int refreshedBefore, Step step) throws IOException {
    sweep(scenario.sql, scenario.ordinal(), refreshedBefore, step);
  }

  private void sweep(String sql, int firstFault, int refreshedBefore, Step step)
      throws IOException {
    Map<String, List<String>> expected =
        Scenario.contents(Scenario.after(sql, Scenario.DELIVERIES, folder, storage));
    int tried = 0;
    boolean reached = true;
    for (int write = 0; reached; write++) {
      for (Fault fault :
          THOROUGH
              ? List.of(Fault.values())
              : List.of(Fault.values()[(write + firstFault) % Fault.values().length])) {
        TestLake lake = Scenario.after(sql, refreshedBefore, folder, storage);
        Scenario.deliver(lake, refreshedBefore);
        reached = storage.run(fault, write, () -> step.run(lake));
        // More input arrives first, so that the next run cannot just repeat the broken one.
        for (int delivery = refreshedBefore + 1; delivery < Scenario.DELIVERIES; delivery++) {
          Scenario.deliver(lake, delivery);
        }
        lake.refresh();
        assertThat(Scenario.contents(lake)).as("%s at write %d", fault, write).isEqualTo(expected);
        tried += reached ? 1 : 0;
      }
    }
    assertThat(tried).isPositive();
  }
}
