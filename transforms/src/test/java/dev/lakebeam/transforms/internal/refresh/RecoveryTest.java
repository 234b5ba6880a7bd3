package dev.lakebeam.transforms.internal.refresh;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.delta.internal.storage.FaultyStorage;
import dev.lakebeam.delta.internal.storage.FaultyStorage.Fault;
import dev.lakebeam.delta.internal.storage.FaultyStorage.Step;
import dev.lakebeam.delta.internal.storage.Location;
import dev.lakebeam.delta.internal.storage.Storage;
import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.TableOutcome;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Takes each kind of flow through loads and a full refresh, with a crash or a rival run at each
 * write in turn. The tables must then be those of a run that nothing disturbed.
 */
class RecoveryTest {
  private static final String RULE =
      "(CONSTRAINT good EXPECT (v <> 'bad') ON VIOLATION QUARANTINE)";
  private static final String FILES = "read_files('@in', format => 'json')";
  private static final String[][] INPUT = {
    {
      "{'k':1,'v':'a','s':5}",
      "{'k':2,'v':'a','s':5}",
      "{'k':3,'v':'bad','s':5}",
      "{'k':4,'v':'a','s':1}"
    },
    {"{'k':1,'v':'b','s':7}", "{'k':2,'v':'gone','s':7}", "{'k':5,'v':'bad','s':7}"},
    {"{'k':1,'v':'c','s':6}", "{'k':2,'v':'c','s':6}", "{'k':6,'v':'bad','s':6}"}
  };

  @TempDir Path folder;

  enum Flow {
    APPEND("STREAMING TABLE t " + RULE + " PARTITIONED BY (v) AS SELECT * FROM STREAM " + FILES),
    VIEW(
        "MATERIALIZED VIEW t "
            + RULE
            + " AS SELECT v, count(*) AS n FROM "
            + FILES
            + " GROUP BY v"),
    CDC(
        "STREAMING TABLE t "
            + RULE
            + " FLOW AUTO CDC FROM STREAM "
            + FILES
            + " KEYS (k) APPLY AS DELETE WHEN v = 'gone' SEQUENCE BY s STORED AS SCD TYPE 2"),
    REPLACE_USING(
        "STREAMING TABLE t "
            + RULE
            + " TBLPROPERTIES ('delta.enableDeletionVectors' = 'false')"
            + " FLOW REPLACE USING (k) SEQUENCE BY s BY NAME SELECT * FROM STREAM "
            + FILES),
    REPLACE_WHERE("STREAMING TABLE t FLOW REPLACE WHERE s > 1 BY NAME SELECT * FROM " + FILES),
    MULTIPLEX(
        "STREAMING TABLES `t_{v}` FLOW MULTIPLEX PAYLOAD p SELECT nullif(v, 'bad') AS v, struct(k, s) AS p FROM STREAM "
            + FILES);

    private final String definition;

    Flow(String definition) {
      this.definition = definition;
    }
  }

  /** What is done about a step of the story: it is run, with or without trouble. */
  private interface Runner {
    void run(Step step, Step rival) throws IOException;
  }

  /** Gives the rows of every table after each step. */
  private List<Map<String, List<String>>> story(
      Flow flow, Location storage, int troubled, Runner trouble) throws IOException {
    Path own = Path.of(storage.path());
    String sql = "CREATE OR REFRESH " + flow.definition;
    TestLake lake = new TestLake(own.resolve("_in"), storage).declare(sql);
    TestLake other = new TestLake(own.resolve("_in"), new FaultyStorage().at(own)).declare(sql);
    List<Map<String, List<String>>> seen = new ArrayList<>();
    // One more load shows damage to state that the tables do not.
    for (int number = 0; number < troubled + 2; number++) {
      Step step = step(number, lake);
      if (number < INPUT.length) {
        lake.write(number + ".json", String.join("\n", INPUT[number]).replace('\'', '"'));
      }
      if (number == troubled) {
        trouble.run(step, step(number, other));
      }
      step.run();
      seen.add(contents(other, Location.of(own)));
    }
    return seen;
  }

  private static Step step(int number, TestLake lake) {
    if (number == INPUT.length) {
      return () -> lake.rebuild(false).values().forEach(TableOutcome::orThrow);
    }
    return lake::refresh;
  }

  private static Map<String, List<String>> contents(TestLake lake, Location storage)
      throws IOException {
    Map<String, List<String>> contents = new TreeMap<>();
    for (Storage.Entry entry : storage.list()) {
      Snapshot table = lake.snapshot(entry.name());
      if (table != null) {
        String columns =
            table.schema().has("_source") ? "* EXCEPT (_source, _quarantined_at)" : "*";
        contents.put(
            entry.name(),
            lake.select("SELECT " + columns + " FROM " + entry.name()).stream().sorted().toList());
      }
    }
    return contents;
  }

  private interface Trouble {
    boolean at(FaultyStorage storage, int write, Step step, Step rival) throws IOException;
  }

  private int sweep(Flow flow, String name, Trouble trouble) throws IOException {
    List<Map<String, List<String>>> expected =
        story(
            flow, Location.of(folder.resolve(name + "/clean")), INPUT.length, (step, rival) -> {});
    assertThat(expected.get(2).values()).isNotEmpty().noneMatch(List::isEmpty);
    int points = 0;
    for (int troubled : new int[] {0, 1, INPUT.length}) {
      boolean[] reached = {true};
      for (int write = 0; reached[0]; write++, points++) {
        int at = write;
        FaultyStorage storage = new FaultyStorage();
        List<Map<String, List<String>>> seen =
            story(
                flow,
                storage.at(folder.resolve(name + "/" + points)),
                troubled,
                (step, rival) -> reached[0] = trouble.at(storage, at, step, rival));
        assertThat(seen)
            .as("%s at write %d of step %d", name, write, troubled)
            .isEqualTo(expected.subList(0, seen.size()));
      }
    }

    return points;
  }

  @ParameterizedTest
  @EnumSource
  void theRunAfterACrashGivesTheRightTables(Flow flow) throws IOException {
    int points =
        sweep(
            flow,
            "crash",
            (storage, write, step, rival) -> storage.run(Fault.CRASH_AFTER, write, step));

    assertThat(points).isGreaterThan(12);
  }

  @ParameterizedTest
  @EnumSource(names = {"APPEND", "CDC", "MULTIPLEX"})
  void aRivalRunLosesAndDoublesNothing(Flow flow) throws IOException {
    List<String> losses = new ArrayList<>();
    sweep(
        flow,
        "rival",
        (storage, write, step, rival) -> {
          try {
            return storage.race(write, step, rival);
          } catch (DataException lost) {
            return losses.add(lost.getMessage());
          }
        });

    assertThat(losses).isNotEmpty().allMatch(message -> message.contains("another writer"));
  }
}
