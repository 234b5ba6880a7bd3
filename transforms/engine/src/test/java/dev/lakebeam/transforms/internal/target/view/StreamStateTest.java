package dev.lakebeam.transforms.internal.target.view;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.LakebeamException;
import dev.lakebeam.sdk.Remedy;
import dev.lakebeam.sdk.TableOutcome;
import dev.lakebeam.sdk.internal.expr.bind.Environment;
import dev.lakebeam.transforms.internal.refresh.TestLake;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StreamStateTest {
  private static final String EVENTS =
      "CREATE STREAMING TABLE events AS SELECT * FROM STREAM read_files('@in', format => 'csv');";
  private static final String MARKED = "STREAM events WATERMARK ts DELAY OF INTERVAL 1 MINUTE";

  @TempDir Path folder;
  private TestLake lake;
  private int deliveries;

  @BeforeEach
  void makeLake() {
    lake = new TestLake(folder);
  }

  @Test
  void aWindowIsAppendedOnceAndItsLateRowsAreQuarantined() throws IOException {
    declare(
        "SELECT minute(window.start) AS m, count(*) AS n FROM "
            + MARKED
            + " GROUP BY window(ts, '10 minutes', '5 minutes')");
    deliver("a,1,10:01", "a,1,10:07");
    assertThat(lake.rows("t")).containsExactly("55|1");
    deliver("a,1,10:02", "a,1,09:58", "a,1,10:16");
    assertThat(lake.rows("t")).containsExactly("0|3", "55|1", "5|1");
    assertThat(lake.select("SELECT _violations, _raw FROM t_quarantine"))
        .singleElement()
        .asString()
        .startsWith("[late_record]")
        .contains("09:58");
  }

  @Test
  void aFlowWithStateCannotBeSplitInTwo() throws IOException {
    String table = EVENTS + "CREATE STREAMING TABLE t;";
    String flow =
        "CREATE FLOW %s AS INSERT INTO t BY NAME SELECT DISTINCT k FROM STREAM events WHERE %s;";
    lake.declare(table + flow.formatted("whole", "true"));
    deliver("a,1,10:00", "b,1,10:00");
    lake.declare(table + flow.formatted("early", "k < 'b'") + flow.formatted("late", "k >= 'b'"));

    assertThatThrownBy(() -> deliver("a,1,10:01", "b,1,10:01")).hasMessageContaining("needs state");
    assertThat(lake.rows("t")).containsExactly("a", "b");
  }

  @Test
  void aKeyWhoseFirstRowWasFilteredOutDoesNotComeLater() throws IOException {
    declare(
        "SELECT k, v FROM "
            + MARKED
            + " QUALIFY row_number() OVER (PARTITION BY k ORDER BY ts) = 1 AND v > 1");
    deliver("a,1,10:00", "b,5,10:30");
    deliver("c,5,10:40");
    deliver("a,9,11:00");
    assertThat(lake.rows("t")).containsExactly("b|5", "c|5");
  }

  @Test
  void aFilterAfterARunningAggregateMayBeEdited() throws IOException {
    declare("SELECT k, sum(v) AS s FROM STREAM events GROUP BY k HAVING k > 'a'");
    deliver("a,100,10:00", "b,200,10:00");
    declare("SELECT k, sum(v) AS s FROM STREAM events GROUP BY k HAVING k < 'b'");
    deliver("a,1,10:00", "b,2,10:00");
    assertThat(lake.rows("t")).containsExactly("a|101");
  }

  /** The clock has passed a key's time by the last refresh, whose input lacks the key. */
  @Test
  void aGroupThatTheClockLetsThroughLaterHasAllItsRows() throws IOException {
    lake.declare(
        "CREATE STREAMING TABLE t AS SELECT due, sum(v) AS s FROM STREAM read_files('@in', format => 'csv') GROUP BY due HAVING due <= unix_micros(now())");
    lake.write("0.csv", "due,v", "1,1").refresh();
    long due = Environment.current().now() + 400_000;
    lake.write("1.csv", "due,v", due + ",5").refresh();
    while (Environment.current().now() <= due) {
      LockSupport.parkNanos(10_000_000);
    }
    lake.write("2.csv", "due,v", "1,1").refresh();
    assertThat(lake.rows("t")).containsExactlyInAnyOrder("1|2", due + "|5");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {"upper(k) AS g, v AS x", "k AS g, v * 100 AS x"})
  void anEditToWhatFeedsAnAggregateIsRefused(String columns) throws IOException {
    String query = "SELECT g, sum(x) AS s FROM (SELECT %s FROM STREAM events) GROUP BY g";
    declare(query.formatted("k AS g, v AS x"));
    deliver("a,1,10:00");
    declare(query.formatted(columns));
    assertThatThrownBy(() -> deliver("a,9,10:00")).hasMessageContaining("needs state");
  }

  @Test
  void aWatermarkBoundsTheState() throws IOException {
    declare("SELECT DISTINCT k, ts FROM " + MARKED);
    assertThat(deliver("a,1,10:00", "b,1,10:00", "c,1,10:00").how()).startsWith("state: 3 rows");
    assertThat(deliver("a,1,10:00", "a,1,11:00").how()).startsWith("state: 1 rows");
    assertThat(lake.rows("t")).hasSize(4);
  }

  @Test
  void aTimeFarAheadOfTheClockMovesNoWatermark() throws IOException {
    declare("SELECT DISTINCT k, ts FROM " + MARKED);
    lake.write("0.csv", "k,v,ts", "x,1,2999-01-01 00:00:00");
    deliver("a,1,10:00");
    deliver("b,1,10:00");
    assertThat(lake.select("SELECT k FROM t")).containsExactlyInAnyOrder("a", "b", "x");
  }

  @Test
  void aKeyComesOnceHoweverLongAgoItCame() throws IOException {
    declare(
        "SELECT k, v FROM "
            + MARKED
            + " QUALIFY row_number() OVER (PARTITION BY k ORDER BY ts) = 1");
    deliver("a,2,10:01", "a,1,10:00");
    deliver("b,1,11:00");
    deliver("a,3,12:00", "c,1,09:00");
    assertThat(lake.rows("t")).containsExactly("a|1", "b|1");
    assertThat(lake.select("SELECT k FROM t_quarantine")).containsExactly("c");
  }

  @Test
  void aWindowAmongTheKeysBoundsTheState() throws IOException {
    declare(
        "SELECT k, v FROM "
            + MARKED
            + " QUALIFY row_number() OVER (PARTITION BY k, window(ts, '1 hour') ORDER BY ts) = 1");
    deliver("a,1,10:00", "b,1,10:10");
    assertThat(deliver("a,2,10:50").how()).startsWith("state: 2 rows");
    assertThat(deliver("a,3,11:30").how()).startsWith("state: 1 rows");
    deliver("a,4,10:59", "a,5,11:40");
    assertThat(lake.rows("t")).containsExactly("a|1", "a|3", "b|1");
    assertThat(lake.select("SELECT v FROM t_quarantine")).containsExactly("4");
  }

  @Test
  void ofRowsWithEqualTimesTheEarliestInTheInputIsFirst() throws IOException {
    declare(
        "SELECT k, v, row_number() OVER (PARTITION BY k ORDER BY ts) AS n FROM "
            + MARKED
            + " QUALIFY n = 1");
    deliver("a,3,10:01", "a,2,10:00", "a,1,10:00", ",5,10:00", ",4,10:00");
    deliver(",6,10:02");
    assertThat(lake.rows("t")).containsExactly("a|2|1", "null|5|1");
  }

  @Tag("slow")
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "SELECT DISTINCT k, 1 AS n FROM STREAM events | 3100002 | 3100002",
        "SELECT k, count(*) AS n FROM STREAM events GROUP BY k | 3100002 | 3100005",
        "SELECT a.k, 1 AS n FROM STREAM events a JOIN STREAM events b ON a.k = b.k | 3100010 | 3100010"
      })
  void aLargeStateIsSortedAndStillKnowsEveryKey(String query, long rows, long total)
      throws IOException {
    lake.execute("CREATE TABLE events AS SELECT id * 1000003 % 3100000 AS k FROM range(3100000)");
    lake.declare("CREATE STREAMING TABLE t AS " + query).refresh();
    assertThat(lake.table("t").resolve("_lakebeam/state").list())
        .anyMatch(file -> file.name().contains(".run-"));

    lake.execute("INSERT INTO events VALUES (0), (1234567), (3099999), (-1), (NULL)");
    lake.refresh();
    assertThat(lake.select("SELECT count(*), sum(n) FROM t")).containsExactly(rows + "|" + total);
  }

  @Test
  void aRunningTotalOutlastsItsInputAndFollowsItsType() throws IOException {
    declare("SELECT k, sum(v) AS total FROM STREAM events GROUP BY k");
    deliver("a,1,10:00", "b,2,10:00");
    Files.delete(lake.input("1.csv"));
    deliver("a,0.5,10:00");
    assertThat(lake.rows("t")).containsExactly("a|1.5", "b|2.0");
  }

  @Test
  void whatFollowsARunningTotalMayBeEdited() throws IOException {
    declare("SELECT k, sum(v) AS total FROM STREAM events GROUP BY k");
    deliver("a,1,10:00", "b,2,10:00");
    declare(
        "SELECT k, sum(v) * 10 AS total, now() AS at FROM STREAM events GROUP BY k HAVING sum(v) > 1");
    deliver("c,3,10:00");
    deliver("c,1,10:00");
    assertThat(lake.select("SELECT k, total FROM t")).containsExactlyInAnyOrder("b|20", "c|40");
  }

  @Test
  void aRunningTotalsQuarantineHoldsTheGroupsThatFailNow() throws IOException {
    lake.declare(
        EVENTS
            + "CREATE STREAMING TABLE t (CONSTRAINT gains EXPECT (total > 0) ON VIOLATION QUARANTINE) AS SELECT k, sum(v) AS total FROM STREAM events GROUP BY k");
    deliver("a,-1,10:00", "b,2,10:00");
    deliver("a,3,10:00", "b,-5,10:00");
    assertThat(lake.rows("t")).containsExactly("a|2");
    assertThat(lake.select("SELECT k, total FROM t_quarantine")).containsExactly("b|-3");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "SELECT k, sum(v) AS n FROM STREAM events GROUP BY k | SELECT k, max(v) AS n FROM STREAM events GROUP BY k",
        "SELECT k, sum(v) AS n FROM STREAM events GROUP BY k | SELECT upper(k) AS k, sum(v) AS n FROM STREAM events GROUP BY 1",
        "SELECT k FROM STREAM events | SELECT DISTINCT k FROM STREAM events",
        "SELECT DISTINCT k FROM STREAM events | SELECT k FROM STREAM events",
        "SELECT count(*) AS n FROM @ GROUP BY window(ts, '1 hour') | SELECT count(*) AS n FROM @ GROUP BY window(ts, '2 hours')"
      })
  void anEditThatTheStateCannotFollowIsRefused(String before, String after) throws IOException {
    declare(before.replace("@", MARKED));
    deliver("a,1,10:00");
    declare(after.replace("@", MARKED));
    assertThatThrownBy(() -> deliver("a,2,10:00"))
        .isInstanceOfSatisfying(
            LakebeamException.class,
            refusal -> assertThat(refusal.problem().remedies()).contains(Remedy.FULL_REFRESH));
    assertThat(lake.rebuild(false).get("t").status()).isEqualTo(TableOutcome.Status.REFRESHED);
  }

  @Test
  void aRenamedFlowKeepsItsState() throws IOException {
    declare("SELECT DISTINCT k FROM STREAM events");
    deliver("a,1,10:00");
    lake.declare(
        EVENTS
            + "CREATE STREAMING TABLE t; CREATE FLOW other AS INSERT INTO t BY NAME SELECT DISTINCT k FROM STREAM events");
    deliver("a,1,10:00", "b,1,10:00");
    assertThat(lake.rows("t")).containsExactly("a", "b");
  }

  @Test
  void distinctRowsFeedAKeyedFlowAndTakeNewColumns() throws IOException {
    lake.declare(
        EVENTS
            + "CREATE STREAMING TABLE t FLOW AUTO CDC FROM (SELECT DISTINCT * FROM STREAM events) KEYS (k) SEQUENCE BY ts COLUMNS * EXCEPT (ts, _rescued_data)");
    deliver("a,1,10:00", "a,1,10:00");
    lake.write("2.csv", "k,v,ts,more", "a,2,2026-01-01 10:05:00,x").refresh();
    assertThat(lake.rows("t")).containsExactly("a|2|x");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "SELECT a.k FROM STREAM events a LEFT JOIN STREAM events b ON a.k = b.k | can no longer be matched",
        "SELECT k FROM STREAM events QUALIFY row_number() OVER (PARTITION BY k ORDER BY ts) = 1 | WATERMARK",
        "SELECT k FROM @ QUALIFY row_number() OVER (PARTITION BY k ORDER BY ts DESC) = 1 | AUTO CDC",
        "SELECT k, row_number() OVER (ORDER BY ts) AS n FROM @ | materialized view",
        "SELECT count(*) AS n FROM @ GROUP BY window(ts, '1 hour') ORDER BY 1 | ORDER BY over a STREAM",
        "SELECT k FROM STREAM events WATERMARK k DELAY OF INTERVAL 1 MINUTE | needs a TIMESTAMP"
      })
  void whatWouldDependOnTheBatchesIsRefused(String query, String words) {
    declare(query.replace("@", MARKED));
    assertThatThrownBy(() -> deliver("a,1,10:00"))
        .isInstanceOf(DefinitionException.class)
        .hasMessageContaining(words);
  }

  private void declare(String query) {
    lake.declare(EVENTS + "CREATE STREAMING TABLE t AS " + query);
  }

  private TableOutcome deliver(String... events) throws IOException {
    lake.write(
        ++deliveries + ".csv",
        "k,v,ts",
        Stream.of(events)
            .map(event -> event.replaceFirst(",(..:..)$", ",2026-01-01 $1:00"))
            .collect(Collectors.joining("\n")));
    return lake.refresh().get("t");
  }

  @Test
  void statesAndWatermarksFollowARenamedInput() throws IOException {
    String streams =
        """
        CREATE OR REFRESH STREAMING TABLE j AS SELECT x.k FROM STREAM @ x JOIN STREAM b y ON x.k = y.k JOIN STREAM @ z ON z.k = y.k;
        CREATE OR REFRESH STREAMING TABLE w AS SELECT count(*) AS n FROM (
          SELECT t FROM STREAM @ WATERMARK t DELAY OF INTERVAL 1 MINUTE
          UNION ALL SELECT t FROM STREAM b WATERMARK t DELAY OF INTERVAL 1 MINUTE) GROUP BY window(t, '1 hour');
        """;
    lake.execute(
        """
        CREATE TABLE a AS SELECT 1 AS k, TIMESTAMP '2026-01-01 05:00' AS t;
        CREATE TABLE b AS SELECT 2 AS k, TIMESTAMP '2026-01-01 00:00' AS t;
        """);
    lake.declare(streams.replace("@", "a")).refresh();
    lake.execute(
        "ALTER TABLE a RENAME TO c; INSERT INTO b VALUES (1, TIMESTAMP '2026-01-01 05:00')");
    lake.declare(streams.replace("@", "c")).refresh();

    assertThat(lake.rows("j")).containsExactly("1");
    assertThat(lake.rows("w")).containsExactly("1");
  }

  @Test
  void aRunningAggregateRefusesEditsThatItsNextRefreshWouldUndo() throws IOException {
    lake.execute("CREATE TABLE b AS SELECT * FROM VALUES ('ann', 1), ('bob', 2) t(c, a)");
    lake.declare("CREATE STREAMING TABLE t AS SELECT c, sum(a) AS a FROM STREAM b GROUP BY c")
        .refresh();

    for (String edit :
        List.of("INSERT INTO t VALUES ('eve', 5)", "UPDATE t SET a = 9", "DELETE FROM t")) {
      assertThatThrownBy(() -> lake.execute(edit)).hasMessageContaining("running aggregate");
    }
    lake.execute("ERASE FROM t WHERE c = 'bob'; INSERT INTO b VALUES ('ann', 10), ('bob', 1)");
    lake.refresh();
    assertThat(lake.rows("t")).containsExactly("ann|11");
  }
}
