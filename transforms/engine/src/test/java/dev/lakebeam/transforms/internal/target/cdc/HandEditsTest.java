package dev.lakebeam.transforms.internal.target.cdc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakebeam.transforms.internal.refresh.TestLake;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HandEditsTest {
  private static final String EVENTS = "k INT, a STRING, b STRING, seq INT, op STRING";
  private static final List<String> KINDS =
      List.of(
          "SEQUENCE BY seq COLUMNS k, a, b, seq",
          "SEQUENCE BY seq COLUMNS k, a, b",
          "SEQUENCE BY seq COLUMNS k, a, b STORED AS SCD TYPE 2",
          "SEQUENCE BY seq COLUMNS k, a, b STORED AS SCD TYPE 2 TRACK HISTORY ON a");

  @TempDir Path folder;
  private int loads;

  @Test
  void repeatingEveryEventAfterADeleteChangesNothing() throws IOException {
    for (int seed = 0; seed < 8; seed++) {
      Random random = new Random(seed);
      String nulls = seed / KINDS.size() % 2 == 0 ? "" : "IGNORE NULL UPDATES ";
      TestTable table =
          new TestTable(
              folder.resolve("" + seed),
              "CREATE STREAMING TABLE t FLOW AUTO CDC FROM STREAM s KEYS (k) %sAPPLY AS DELETE WHEN op = 'D' %s"
                  .formatted(nulls, KINDS.get(seed % KINDS.size())));
      table.limits = seed % 3 == 0 ? TestTable.TINY : table.limits;
      String[] events = new String[60];
      Arrays.setAll(
          events,
          seq ->
              "%d,%s,%s,%d,%s"
                  .formatted(
                      random.nextInt(8),
                      value(random),
                      value(random),
                      seq,
                      random.nextInt(7) == 0 ? "D" : "U"));
      table.refresh(TestTable.csv(EVENTS, events));

      for (String where : List.of("a = 'x'", "k = 1 OR b IS NULL")) {
        table.delete(where);
        List<String> left = table.lines();
        table.refresh(TestTable.csv(EVENTS, events));
        assertThat(table.lines()).as("seed %d, %s", seed, where).isEqualTo(left);
      }
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "AUTO CDC FROM @s KEYS (k) APPLY AS DELETE WHEN op = 'D' SEQUENCE BY seq COLUMNS k, a, b, seq",
        "AUTO CDC FROM @s KEYS (k) IGNORE NULL UPDATES APPLY AS DELETE WHEN op = 'D' SEQUENCE BY seq COLUMNS k, a, b",
        "AUTO CDC FROM @s KEYS (k) APPLY AS DELETE WHEN op = 'D' SEQUENCE BY seq COLUMNS k, a, b STORED AS SCD TYPE 2",
        "AUTO CDC FROM @s KEYS (k) IGNORE NULL UPDATES APPLY AS DELETE WHEN op = 'D' SEQUENCE BY seq COLUMNS k, a, b STORED AS SCD TYPE 2",
        "AUTO CDC FROM @s KEYS (k) IGNORE NULL UPDATES APPLY AS DELETE WHEN op = 'D' SEQUENCE BY seq COLUMNS k, a, b STORED AS SCD TYPE 2 TRACK HISTORY ON a"
      })
  void repeatingEveryEventAfterAnyEditChangesNothing(String flow) throws IOException {
    boolean history = flow.contains("TYPE 2");
    for (int seed = 0; seed < Integer.getInteger("lakebeam.seeds", 1); seed++) {
      Random random = new Random(seed);
      TestLake lake = lake(folder.resolve("" + seed), flow);
      String events =
          IntStream.range(0, 80)
              .mapToObj(
                  seq ->
                      "%d,%s,%s,%d,%s"
                          .formatted(
                              random.nextInt(12),
                              value(random),
                              value(random),
                              seq,
                              random.nextInt(4) == 0 ? "D" : "U"))
              .collect(Collectors.joining("\n"));
      load(lake, events);
      List<String> edits =
          List.of(
              "UPDATE t SET b = if(b IS NULL, 'hand', NULL) WHERE a = 'x'",
              "UPDATE t SET a = 'x' WHERE a = 'y'; DELETE FROM t WHERE k < 3",
              history
                  ? "INSERT INTO t SELECT id, 'hand', NULL, 5, NULL FROM range(3); UPDATE t SET __END_AT = NULL WHERE (k, __START_AT) IN (SELECT k, max(__START_AT) FROM t GROUP BY k)"
                  : "INSERT INTO t (k, a) SELECT id, 'hand' FROM range(12) WHERE id = 5 OR id NOT IN (SELECT k FROM t)",
              "UPDATE t SET a = NULL WHERE k % 2 = 0");
      for (String edit : edits) {
        lake.execute(edit);
        List<String> edited = lake.rows("t");
        load(lake, events);
        assertThat(lake.rows("t")).as("seed %d, %s", seed, edit).isEqualTo(edited);
      }
    }
  }

  @Test
  void aNullThatWasSetByHandOutlastsLaterEventsThatLackTheColumn() throws IOException {
    TestLake lake =
        lake(
            folder,
            "AUTO CDC FROM @s KEYS (k) IGNORE NULL UPDATES SEQUENCE BY seq COLUMNS k, a, b, seq");
    load(lake, "1,a,secret,1,U\n2,a,,5,U");
    lake.execute("UPDATE t SET b = NULL WHERE k = 1");
    load(lake, "1,a2,,2,U");
    load(lake, "1,a,secret,1,U\n2,,late,1,U");
    assertThat(lake.rows("t")).containsExactly("1|a2|null|2", "2|a|late|5");
    load(lake, "1,,new,3,U");
    assertThat(lake.rows("t")).contains("1|a2|new|3");
  }

  @Test
  void anInsertedRowFollowsATruncateAndAnUpdateCanLowerItsSequence() throws IOException {
    TestLake lake =
        lake(
            folder,
            "AUTO CDC FROM @s KEYS (k) APPLY AS TRUNCATE WHEN op = 'T' SEQUENCE BY seq COLUMNS k, a, seq");
    String events = "1,a,,1,U\n,,,5,T\n2,a,,999,U";
    load(lake, events);
    lake.execute("INSERT INTO t VALUES (1, 'hand', 2)");
    load(lake, events);
    lake.execute("UPDATE t SET seq = 6 WHERE k = 2");
    load(lake, "2,b,,7,U");
    assertThat(lake.rows("t")).containsExactly("1|hand|2", "2|b|7");
  }

  @Test
  void anEditedGroupIsReplacedOnlyAtAHigherSequence() throws IOException {
    TestLake lake =
        lake(folder, "REPLACE USING (k) SEQUENCE BY seq BY NAME SELECT k, a, seq FROM @s");
    String events = "1,a,,5,U\n1,b,,5,U\n2,a,,5,U\n2,b,,5,U\n3,a,,5,U";
    load(lake, events + "\n4,a,,5,U");
    lake.execute(
        "UPDATE t SET a = 'hand' WHERE k = 1 AND a = 'a'; DELETE FROM t WHERE k = 2 AND a = 'a'; INSERT INTO t (k, a) VALUES (3, 'hand')");
    load(lake, events + "\n4,joins,,5,U");
    assertThat(lake.rows("t"))
        .containsExactly(
            "1|b|5", "1|hand|5", "2|b|5", "3|a|5", "3|hand|null", "4|a|5", "4|joins|5");
    load(lake, "1,c,,6,U\n3,c,,6,U");
    load(lake, "1,joins,,6,U");
    assertThat(lake.select("SELECT a FROM t WHERE k IN (1, 3) ORDER BY k, a"))
        .containsExactly("c", "joins", "c");
  }

  private static TestLake lake(Path folder, String flow) {
    return new TestLake(folder)
        .declare(
            "CREATE STREAMING TABLE t FLOW "
                + flow.replace(
                    "@s", "STREAM read_files('@in', format => 'csv', schema => '" + EVENTS + "')"));
  }

  private void load(TestLake lake, String events) throws IOException {
    lake.write(loads++ + ".csv", "k,a,b,seq,op", events).refresh();
  }

  private static String value(Random random) {
    return List.of("x", "y", "z", "").get(random.nextInt(4));
  }
}
