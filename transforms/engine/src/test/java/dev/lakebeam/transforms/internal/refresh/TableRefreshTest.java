package dev.lakebeam.transforms.internal.refresh;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.Remedy;
import dev.lakebeam.sdk.TableOutcome;
import dev.lakebeam.sdk.TableOutcome.Status;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TableRefreshTest {
  private static final String FILES = "STREAM read_files('@in', format => 'json')";

  private TestLake lake;

  @BeforeEach
  void makeLake(@TempDir Path folder) {
    lake = new TestLake(folder);
  }

  @Test
  void eachRecordIsTakenOnceAndNothingNewCommitsNothing() throws IOException {
    String sql =
        "CREATE STREAMING TABLE t AS SELECT id FROM "
            + FILES
            + "; CREATE MATERIALIZED VIEW m AS SELECT sum(id) AS s FROM t";
    lake.declare(sql).write("b.json", "{\"id\": 1}").refresh();
    lake.write("a.json", "{\"id\": 2}").refresh();
    long version = lake.snapshot("m").version();

    Map<String, TableOutcome> outcomes = lake.declare("-- moved\n\n" + sql).refresh();

    assertThat(lake.rows("t")).containsExactly("1", "2");
    assertThat(lake.rows("m")).containsExactly("3");
    assertThat(outcomes.values()).allMatch(outcome -> outcome.status() == Status.UP_TO_DATE);
    assertThat(lake.snapshot("m").version()).isEqualTo(version);
  }

  @Test
  void aViewFollowsItsQueryAndItsFunctions() throws IOException {
    String view = "; CREATE MATERIALIZED VIEW m AS SELECT f(2) AS n";
    lake.declare("CREATE TEMPORARY FUNCTION f(x INT) RETURNS INT RETURN x + 1" + view).refresh();
    lake.declare("CREATE TEMPORARY FUNCTION f(x INT) RETURNS STRING RETURN 'x' || x" + view)
        .refresh();
    assertThat(lake.rows("m")).containsExactly("x2");
  }

  @Test
  void aChangedQueryAppliesToNewRowsAndAChangedTypeNeedsARebuild() throws IOException {
    lake.declare("CREATE STREAMING TABLE t AS SELECT id FROM " + FILES)
        .write("1.json", "{\"id\": 1}")
        .refresh();
    lake.declare("CREATE STREAMING TABLE t AS SELECT id / 2 AS half, id FROM " + FILES)
        .write("2.json", "{\"id\": 7}");
    assertThat(lake.refresh().get("t").newColumns()).containsExactly("half");
    assertThat(lake.rows("t")).containsExactly("1|null", "7|3.5");

    lake.declare("CREATE STREAMING TABLE t AS SELECT 'n' || id AS id FROM " + FILES);
    assertThatThrownBy(lake::refresh)
        .isInstanceOf(DefinitionException.class)
        .hasMessageContainingAll("id", "BIGINT", "refresh");
    lake.rebuild(false);
    assertThat(lake.rows("t")).containsExactly("n1", "n7");
  }

  @Test
  void aColumnOfNullsGetsItsTypeLater() throws IOException {
    lake.declare(
        "CREATE STREAMING TABLE t AS SELECT id, later FROM "
            + FILES
            + "; CREATE STREAMING TABLE u AS SELECT id, later FROM STREAM t");
    lake.write("1.json", "{\"id\": 1, \"later\": null}").refresh();
    lake.write("2.json", "{\"id\": 2, \"later\": 5}").refresh();
    assertThat(lake.select("SELECT id, later + 1 FROM u ORDER BY id"))
        .containsExactly("1|null", "2|6");
  }

  @Test
  void declaredColumnsGiveTypesDefaultsAndGeneratedValues() throws IOException {
    lake.declare(
            "CREATE STREAMING TABLE t (twice BIGINT GENERATED ALWAYS AS (ID * 2), ID INT NOT NULL, state STRING DEFAULT 'new') "
                + "AS SELECT * FROM "
                + FILES)
        .write("1.json", "{\"id\": 4}")
        .refresh();
    assertThat(lake.rows("t")).containsExactly("8|4|new");
    assertThat(lake.snapshot("t").schema())
        .hasToString("STRUCT<twice: BIGINT, ID: INT, state: STRING>");

    lake.write("2.json", "{\"id\": null}");
    assertThatThrownBy(lake::refresh)
        .isInstanceOf(DataException.class)
        .hasMessageContaining("NOT NULL");
  }

  @Test
  void aFailedFlowHoldsBackNeitherItsSiblingNorItsOwnInput() throws IOException {
    lake.declare(
            """
            CREATE STREAMING TABLE t;
            CREATE FLOW a AS INSERT INTO t BY NAME SELECT CAST(n AS BIGINT) AS n FROM STREAM read_files('@in/a', format => 'csv', schema => 'n STRING');
            CREATE FLOW b AS INSERT INTO t BY NAME SELECT n FROM STREAM read_files('@in/b', format => 'csv');
            CREATE FLOW c AS INSERT INTO ONCE t BY NAME SELECT 0 AS n
            """)
        .write("a/1.csv", "n", "one")
        .write("b/1.csv", "n", "2");
    assertThat(lake.attempt(RefreshRequest.EVERYTHING).get("t").status()).isEqualTo(Status.FAILED);
    assertThat(lake.rows("t")).containsExactly("0", "2");

    lake.write("a/1.csv", "n", "1").refresh();
    assertThat(lake.rows("t")).containsExactly("0", "1", "2");
  }

  @Test
  void aMistakeDownstreamIsFoundBeforeAnythingIsWritten() throws IOException {
    lake.declare(
            "CREATE STREAMING TABLE a AS SELECT * FROM "
                + FILES
                + ";\nCREATE STREAMING TABLE b AS SELECT idd FROM STREAM a")
        .write("1.json", "{\"id\": 1}");
    assertThatThrownBy(lake::refresh)
        .isInstanceOf(DefinitionException.class)
        .hasMessageContainingAll(":2", "idd", "id?");
    assertThat(lake.table("a").exists()).isFalse();

    lake.declare(
        "CREATE MATERIALIZED VIEW hen AS SELECT * FROM egg; CREATE MATERIALIZED VIEW egg AS SELECT * FROM hen");
    assertThatThrownBy(lake::refresh).hasMessageContaining("cycle: hen reads egg reads hen");

    lake.declare(
        "CREATE MATERIALIZED VIEW hen AS SELECT 1 AS n; CREATE MATERIALIZED VIEW egg AS SELECT * FROM hem");
    assertThatThrownBy(lake::refresh).hasMessageContainingAll("hem is not declared", "hen?");
  }

  @Test
  void aRebuildRefusesToLoseRows() throws IOException {
    lake.declare("CREATE STREAMING TABLE t AS SELECT id FROM " + FILES)
        .write("1.json", "{\"id\": 1}")
        .write("2.json", "{\"id\": 2}")
        .refresh();
    Files.delete(lake.input("1.json"));

    assertThat(lake.rebuild(false).get("t").message()).contains("1.json", "Allow data loss");
    assertThat(lake.rows("t")).containsExactly("1", "2");
    lake.rebuild(true);
    assertThat(lake.rows("t")).containsExactly("2");
  }

  @Test
  void aProjectThatMovesReadsNothingTwice(@TempDir Path folder) throws IOException {
    String sql =
        "CREATE STREAMING TABLE t (CONSTRAINT odd EXPECT (id % 2 = 1) ON VIOLATION QUARANTINE) AS SELECT id FROM "
            + FILES
            + "; CREATE STREAMING TABLE u AS SELECT * FROM STREAM t";
    new TestLake(folder.resolve("a"))
        .declare(sql)
        .write("1.json", "{\"id\": 1}", "{\"id\": 2}")
        .refresh();
    Files.move(folder.resolve("a"), folder.resolve("b"));

    TestLake moved = new TestLake(folder.resolve("b")).declare(sql);
    moved.write("2.json", "{\"id\": 3}").refresh();
    Files.move(folder.resolve("b"), folder.resolve("a"));
    TestLake back = new TestLake(folder.resolve("a")).declare(sql);
    back.refresh();

    assertThat(back.rows("u")).containsExactly("1", "3");
    assertThat(back.select("SELECT id FROM t_quarantine")).containsExactly("2");
  }

  @Test
  void aRebuildRefusesToForgetAFlowButTakesARenamedOne() throws IOException {
    String live =
        "CREATE STREAMING TABLE t; CREATE FLOW %s AS INSERT INTO t BY NAME SELECT id FROM " + FILES;
    lake.declare(
            live.formatted("live")
                + "; CREATE FLOW old AS INSERT INTO ONCE t BY NAME SELECT 0 AS id")
        .write("1.json", "{\"id\": 1}")
        .refresh();

    lake.declare(live.formatted("live"));
    assertThat(lake.rebuild(false).get("t").message())
        .contains("the flow old is no longer declared");
    lake.rebuild(true);
    lake.declare(live.formatted("renamed"));
    assertThat(lake.rebuild(false).get("t").status()).isEqualTo(Status.REFRESHED);
    assertThat(lake.rows("t")).containsExactly("1");
  }

  @Test
  void aStoredColumnCannotBecomeNotNull() throws IOException {
    lake.declare("CREATE STREAMING TABLE t AS SELECT id FROM " + FILES)
        .write("1.json", "{\"id\": 1}")
        .refresh();
    lake.declare("CREATE STREAMING TABLE t (id BIGINT NOT NULL) AS SELECT id FROM " + FILES);
    assertThatThrownBy(lake::refresh)
        .isInstanceOf(DefinitionException.class)
        .hasMessageContainingAll(":1:", "refresh");
  }

  @Test
  void aViewNeverSilentlyReplacesAStreamingTable() throws IOException {
    lake.declare("CREATE STREAMING TABLE t AS SELECT id FROM " + FILES)
        .write("1.json", "{\"id\": 1}")
        .refresh();
    lake.declare("CREATE MATERIALIZED VIEW t AS SELECT 5 AS id");

    assertThatThrownBy(lake::refresh).hasMessageContaining("refresh");
    assertThat(lake.rebuild(false).get("t").message()).contains("Allow data loss");
    assertThat(lake.rows("t")).containsExactly("1");
  }

  @Test
  void aTableThatAllowsNoResetIsSkippedOrRefused() throws IOException {
    lake.declare(
        "CREATE STREAMING TABLE t TBLPROPERTIES (pipelines.reset.allowed = false) AS SELECT id FROM "
            + FILES);
    lake.write("1.json", "{\"id\": 1}").refresh();
    Files.delete(lake.input("1.json"));

    lake.rebuild(true);
    assertThat(lake.rows("t")).containsExactly("1");
    assertThatThrownBy(() -> lake.attempt(Remedy.FULL_REFRESH, "t"))
        .hasMessageContaining("pipelines.reset.allowed");
  }

  @Test
  void replaceWhereSwapsItsRangeAndNoOtherRows() throws IOException {
    lake.declare(
            "CREATE STREAMING TABLE t FLOW REPLACE WHERE day >= 2 BY NAME "
                + "SELECT day, sum(n) AS n FROM read_files('@in', format => 'csv') GROUP BY day")
        .write("s.csv", "day,n", "1,1", "2,2", "2,3", "3,4")
        .refresh();
    assertThat(lake.rows("t")).containsExactly("2|5", "3|4");

    lake.write("s.csv", "day,n", "1,10", "2,20");
    lake.attempt(RefreshRequest.EVERYTHING.replacingWhere("t", "day < 2"));
    assertThat(lake.rows("t")).containsExactly("1|10", "2|5", "3|4");

    assertThat(lake.refresh().get("t").count("deleted")).isEqualTo(2);
    assertThat(lake.rows("t")).containsExactly("1|10", "2|20");
    assertThat(lake.rebuild(false).get("t").message()).contains("1 of them", "day >= 2", "loss");
  }

  @Test
  void replaceWhereQuarantinesARecordOnceHoweverOftenItIsRead() throws IOException {
    lake.declare(
            "CREATE STREAMING TABLE t (CONSTRAINT positive EXPECT (n > 0) ON VIOLATION QUARANTINE) "
                + "FLOW REPLACE WHERE day >= 2 BY NAME "
                + "SELECT day, n, map('k', n) AS m FROM read_files('@in', format => 'csv')")
        .write("a.csv", "day,n", "1,-1", "2,-2", "2,-2", "3,3", "broken")
        .refresh();
    long version = lake.snapshot("t_quarantine").version();
    assertThat(lake.write("b.csv", "day,n", "4,4").refresh().get("t").count("quarantined"))
        .isZero();
    assertThat(lake.snapshot("t_quarantine").version()).isEqualTo(version);

    lake.write("c.csv", "day,n", "2,-2", "5,-5").refresh();
    assertThat(lake.select("SELECT n FROM t_quarantine WHERE n < 0"))
        .containsExactlyInAnyOrder("-2", "-2", "-2", "-5");
    lake.attempt(RefreshRequest.EVERYTHING.replacingWhere("t", "day >= 1 + 1"));
    assertThat(lake.select("SELECT coalesce(_raw, n::STRING) FROM t_quarantine"))
        .containsExactlyInAnyOrder("-2", "-2", "-2", "-5", "broken");
    assertThat(lake.select("SELECT n FROM t")).containsExactlyInAnyOrder("3", "4");
  }

  @Test
  void aViewThatNothingReadsIsCheckedAndStoresNothing() throws IOException {
    String table = "CREATE MATERIALIZED VIEW a AS SELECT 1 AS id;";
    assertThatThrownBy(
            lake.declare(table + "CREATE TEMPORARY VIEW v AS SELECT idd FROM a")::refresh)
        .isInstanceOf(DefinitionException.class)
        .hasMessageContaining("idd");
    assertThat(lake.snapshot("a")).isNull();

    lake.write("a.csv", "n", "1")
        .declare(table + "CREATE TEMPORARY VIEW v AS SELECT n FROM STREAM read_files('@in')");
    assertThat(lake.refresh()).containsOnlyKeys("a");
    assertThat(lake.table("v").exists()).isFalse();
  }

  @Test
  void aDefaultForAColumnOfNullsKeepsItsTypeWhenValuesCome() throws IOException {
    lake.declare(
            "CREATE STREAMING TABLE t AS SELECT coalesce(n, 0) AS n, if(x > 0, x, 0.0) AS x "
                + "FROM STREAM read_files('@in', format => 'csv')")
        .write("a.csv", "id,n,x", "1,,")
        .refresh();
    lake.write("b.csv", "id,n,x", "2,5000000000,1.25").refresh();
    assertThat(lake.rows("t")).containsExactly("0|0.0", "5000000000|1.25");
  }
}
