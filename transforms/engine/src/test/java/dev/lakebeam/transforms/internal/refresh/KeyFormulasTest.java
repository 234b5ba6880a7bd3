package dev.lakebeam.transforms.internal.refresh;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakebeam.delta.internal.managed.Section;
import dev.lakebeam.sdk.Remedy;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KeyFormulasTest {
  private static final String KEYED =
      """
      CREATE TEMPORARY VIEW v AS SELECT %s FROM STREAM read_files('@in', format => 'csv');
      CREATE STREAMING TABLE t FLOW AUTO CDC FROM STREAM v KEYS (k) SEQUENCE BY s;
      """;

  private TestLake lake;

  @BeforeEach
  void start(@TempDir Path folder) throws IOException {
    lake = new TestLake(folder);
    lake.declare(KEYED.formatted("r AS k, seq * 1000 AS s, n"))
        .write("1.csv", "r,seq,n", "eu,1,1")
        .refresh();
  }

  @Test
  void anotherKeyOrSequenceTakesAFullRefresh() throws IOException {
    lake.write("2.csv", "r,seq,n", "eu,2,2");
    for (String edit :
        List.of(
            "r AS k, seq AS s, n",
            "r AS k, seq * 10 AS s, n",
            "r AS k, seq + 1000 AS s, n",
            "upper(r) AS k, seq * 1000 AS s, n")) {
      assertThatThrownBy(() -> lake.declare(KEYED.formatted(edit)).refresh())
          .hasMessageContainingAll("in another way", "full refresh");
    }
    lake.attempt(Remedy.FULL_REFRESH, "t").get("t").orThrow();
    assertThat(lake.rows("t")).containsExactly("EU|2000|2");
  }

  @Test
  void aWiderTypeDoesNotRespellComputedText() throws IOException {
    String files = "STREAM read_files('@in', format => 'csv'%s)";
    String labels = "CREATE STREAMING TABLE %s AS SELECT concat('C-', %s) AS label FROM %s;";
    String bronze = "CREATE STREAMING TABLE b AS SELECT * FROM " + files.formatted("") + ";";
    String direct = labels.formatted("direct", "n", files);
    String later = bronze + labels.formatted("later", "%s", "STREAM b");
    lake.execute("DROP TABLE t");
    lake.declare(direct.formatted("") + later.formatted("n")).refresh();
    lake.write("2.csv", "r,seq,n", "eu,2,1", "us,2,1.5");

    for (String sql : List.of(direct.formatted(""), later.formatted("n"))) {
      assertThatThrownBy(() -> lake.declare(sql).refresh())
          .hasMessageContaining("n, which was BIGINT and is now DOUBLE");
    }
    lake.declare(
            direct.formatted(", schemaHints => 'n BIGINT'") + later.formatted("CAST(n AS BIGINT)"))
        .refresh();
    assertThat(lake.rows("direct")).containsExactly("C-1", "C-1");
    assertThat(lake.rows("later")).containsExactly("C-1", "C-1", "C-1");
  }

  @Test
  void otherEditsAndWiderTypesPass() throws IOException {
    lake.write("2.csv", "r,seq,n", "eu,2.5,2").refresh();
    lake.declare(KEYED.formatted("CAST(r AS STRING) AS k, (seq * 1000) AS s, n + 1 AS n"))
        .write("3.csv", "r,seq,n", "eu,3,3")
        .refresh();
    assertThat(lake.rows("t")).containsExactly("eu|3000.0|4");
  }

  @Test
  void soDoesAnotherColumnUnlessItIsAccepted() throws IOException {
    lake.write("2.csv", "r,seq,n,region", ",2,2,eu")
        .declare(KEYED.formatted("region AS k, seq * 1000 AS s, n"));
    assertThatThrownBy(lake::refresh)
        .hasMessageContainingAll("k from another column", "full refresh");
    lake.attempt(Remedy.ACCEPT_NEW_SOURCE, "t").get("t").orThrow();
    assertThat(lake.rows("t")).containsExactly("eu|2000|2");
  }

  @Test
  void neitherTheClockNorAFunctionHidesAnEdit() throws IOException {
    String sql =
        "CREATE FUNCTION f(x STRING) RETURNS STRING RETURN %s;"
            + KEYED.formatted("f(r) AS k, seq AS s, current_timestamp() AS seen, %s AS n");
    lake.execute("DROP TABLE t");
    lake.declare(sql.formatted("concat(x, 'pepper')", "n")).refresh();
    lake.declare(sql.formatted("concat(x, 'pepper')", "n + 1")).refresh();
    assertThatThrownBy(lake.declare(sql.formatted("concat(x, 'salt')", "n + 1"))::refresh)
        .hasMessageContaining("k in another way");
    assertThat(lake.filesHolding("pepper"))
        .allMatch(
            file -> file.toString().endsWith(".parquet") || file.toString().contains("_delta_log"));
  }

  @Test
  void jsonOfAWiderTypeIsAnotherKey() throws IOException {
    lake.execute("DROP TABLE t");
    lake.declare(KEYED.formatted("md5(to_json(struct(r, n))) AS k, seq AS s")).refresh();
    assertThatThrownBy(lake.write("2.csv", "r,seq,n", "eu,2,1", "us,2,1.5")::refresh)
        .hasMessageContaining("n, which was BIGINT and is now DOUBLE");
  }

  @Test
  void routedTablesAreCheckedToo() throws IOException {
    String sql =
        "CREATE STREAMING TABLES `u_{g}` FLOW MULTIPLEX PAYLOAD body SELECT %s AS g, concat('C-', n) AS label, to_json(struct(seq)) AS body FROM STREAM read_files('@in', format => 'csv')";
    lake.declare(sql.formatted("r")).refresh();
    assertThatThrownBy(lake.declare(sql.formatted("left(r, 1)"))::refresh)
        .hasMessageContainingAll("g in another way", "other tables");
    lake.declare(sql.formatted("r")).write("2.csv", "r,seq,n", "eu,2.5,1").refresh();
    assertThat(lake.select("SELECT label, seq FROM u_eu ORDER BY seq"))
        .containsExactly("C-1|1.0", "C-1|2.5");
    assertThatThrownBy(lake.write("3.csv", "r,seq,n", "eu,3,1.5")::refresh)
        .hasMessageContaining("n, which was BIGINT");
  }

  @ParameterizedTest
  @CsvSource({"upper(r), trim(r)", "trim(r), upper(r)"})
  void anEditBehindTheKeyOfAJoinOfStreamsIsRefused(String left, String right) throws IOException {
    String sql =
        """
        CREATE STREAMING TABLE e AS SELECT * FROM STREAM read_files('@in', format => 'csv');
        CREATE STREAMING TABLE j AS SELECT a.k, a.n FROM (SELECT %s AS k, %s AS n FROM STREAM e) a
        JOIN (SELECT %s AS k FROM STREAM e) b ON a.k = b.k""";
    lake.declare(sql.formatted("trim(r)", "n + 1", "trim(r)")).refresh();
    lake.declare(sql.formatted("trim(r)", "n + 2", "trim(r)")).refresh();
    lake.declare(sql.formatted(left, "n + 2", right));
    assertThatThrownBy(lake::refresh).hasMessageContainingAll("k in another way", "full refresh");
  }

  @Test
  void aFlowOfTheFirstFormatIsGivenNoBenefitOfTheDoubt() throws IOException {
    KeptTable.of(lake.plan(RefreshRequest.EVERYTHING).lake(), "t", lake.table("t"))
        .edit(
            (sections, folder) ->
                sections.put(FlowState.key("t"), Section.of("{\"definition\":\"other\"}")));
    assertThatThrownBy(lake.write("2.csv", "r,seq,n", "eu,2,2")::refresh)
        .hasMessageContainingAll("0.1", "computed s");
    lake.attempt(Remedy.ACCEPT_NEW_SOURCE, "t").get("t").orThrow();
    assertThat(lake.rows("t")).containsExactly("eu|2000|2");
  }

  @Test
  void aBranchMayJoinAnAggregateButNotChangeUnderIt() throws IOException {
    String sql =
        """
        CREATE STREAMING TABLE e AS SELECT * FROM STREAM read_files('@in/1.csv');
        CREATE STREAMING TABLE f AS SELECT * FROM STREAM read_files('@in/1.csv');
        CREATE STREAMING TABLE g AS SELECT k, sum(n) AS n FROM (SELECT %s AS k, n FROM STREAM e %s) GROUP BY k""";
    String branch = "UNION ALL SELECT lower(r), n FROM STREAM f";
    lake.execute("DROP TABLE t");
    lake.declare(sql.formatted("trim(r)", "")).refresh();
    lake.declare(sql.formatted("trim(r)", branch)).refresh();
    assertThat(lake.rows("g")).containsExactly("eu|2");
    assertThatThrownBy(lake.declare(sql.formatted("upper(r)", branch))::refresh)
        .hasMessageContaining("k in another way");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "SELECT DISTINCT k FROM @|r|upper(r)",
        "SELECT k, count(*) AS c FROM @ GROUP BY k|CAST(n / 2 AS INT)|n / 2",
        "SELECT k, count(*) AS c FROM @ GROUP BY k|n|seq",
        "SELECT count(*) AS c FROM @ WATERMARK k DELAY OF INTERVAL 1 HOUR GROUP BY window(k, '1 hour')|timestamp_seconds(n)|timestamp_millis(n)",
        "SELECT count(*) AS c FROM @ WATERMARK k DELAY OF INTERVAL 1 HOUR GROUP BY session_window(k, '1 hour')|timestamp_seconds(n)|timestamp_millis(n)"
      })
  void everyKindOfStateIsChecked(String query, String before, String after) throws IOException {
    String sql =
        "CREATE TEMPORARY VIEW v AS SELECT %s AS k FROM STREAM read_files('@in'); CREATE STREAMING TABLE g AS "
            + query.replace("@", "STREAM v");
    lake.declare(sql.formatted(before)).refresh();
    assertThatThrownBy(lake.declare(sql.formatted(after))::refresh)
        .hasMessageContainingAll("needs state", "full refresh");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {"(n STRING, seq BIGINT)|", "|ALTER TABLE u ALTER COLUMN n TYPE STRING"})
  void aKeyThatIsHeldAsTextDoesNotSplitWhenItsSourceWidens(String columns, String statement)
      throws IOException {
    String sql =
        "CREATE STREAMING TABLE u "
            + (columns == null ? "" : columns)
            + " FLOW AUTO CDC FROM STREAM read_files('@in'%s) KEYS (n) SEQUENCE BY seq COLUMNS n, seq";
    lake.execute("DROP TABLE t");
    lake.declare(sql.formatted("")).refresh();
    if (statement != null) {
      lake.execute(statement);
    }
    assertThatThrownBy(lake.write("2.csv", "r,seq,n", "eu,2,1", "us,2,1.5")::refresh)
        .hasMessageContainingAll("n was BIGINT and is now DOUBLE", "schemaHints");
    lake.declare(sql.formatted(", schemaHints => 'n STRING'")).refresh();
    assertThat(lake.select("SELECT n, seq FROM u")).containsExactlyInAnyOrder("1|2", "1.5|2");
  }

  @Test
  void aRouteDoesNotSplitWhenItsColumnWidens() throws IOException {
    String sql =
        "CREATE STREAMING TABLES `u_{n}` FLOW MULTIPLEX PAYLOAD body SELECT n, struct(seq) AS body FROM STREAM read_files('@in'%s)";
    lake.declare(sql.formatted("")).refresh();
    assertThatThrownBy(lake.write("2.csv", "r,seq,n", "eu,2,1", "us,3,1.5")::refresh)
        .hasMessageContainingAll("n was BIGINT and is now DOUBLE", "other tables");
    lake.declare(sql.formatted(", schemaHints => 'n BIGINT'")).refresh();
    assertThat(lake.select("SELECT seq FROM u_1 ORDER BY seq")).containsExactly("1", "2");
    lake.declare(sql.formatted(", schemaHints => 'n STRING'"));
    lake.attempt(Remedy.FULL_REFRESH, "u_{n}").get("u_{n}").orThrow();
    assertThat(lake.select("SELECT seq FROM u_1_5")).containsExactly("3");
  }
}
