package dev.lakebeam.transforms.internal.refresh;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakebeam.delta.internal.managed.Section;
import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.Problem;
import dev.lakebeam.sdk.Remedy;
import dev.lakebeam.sdk.TableOutcome;
import dev.lakebeam.sdk.internal.definition.Owner;
import dev.lakebeam.sdk.internal.json.JsonObject;
import dev.lakebeam.transforms.internal.events.Event;
import dev.lakebeam.transforms.internal.events.EventLog;
import dev.lakebeam.transforms.internal.target.Lake;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each edit to a pipeline carries on rightly, or is refused with what settles it. */
class PipelineEditsTest {
  private static final Owner SHOP = new Owner("shop", true, "");

  private Path folder;
  private TestLake lake;

  @BeforeEach
  void open(@TempDir Path temporary) {
    folder = temporary;
    lake = new TestLake(folder).ownedBy(SHOP);
  }

  private static String stream(String path) {
    return " FROM STREAM read_files('@in/" + path + "', format => 'csv')";
  }

  private static String flow(String name, String query) {
    return "; CREATE FLOW " + name + " AS INSERT INTO t BY NAME " + query;
  }

  private TableOutcome refused(String table) throws IOException {
    TableOutcome outcome = lake.attempt(RefreshRequest.EVERYTHING).get(table);
    assertThat(outcome.status()).isEqualTo(TableOutcome.Status.FAILED);
    assertThat(forecast(table).reason()).isEqualTo(outcome.problem());
    return outcome;
  }

  private Forecast forecast(String table) throws IOException {
    return Preflight.dry(lake.plan(RefreshRequest.EVERYTHING)).forecastOf(table);
  }

  @Test
  void flowsThatStandAtDifferentPlacesAreNotMerged() throws IOException {
    String raw =
        "CREATE STREAMING TABLE raw AS SELECT id, v" + stream("a") + "; CREATE STREAMING TABLE t";
    String odd = flow("odd", "SELECT id FROM STREAM raw WHERE id % 2 = 1");
    String even =
        flow("even", "SELECT id FROM STREAM raw WHERE CASE WHEN id % 2 = 0 THEN @check END");
    lake.declare(raw + odd + even.replace("@check", "1 / v > 0"))
        .write("a/1.csv", "id,v", "1,1", "2,1")
        .refresh();
    lake.write("a/2.csv", "id,v", "3,1", "4,0").attempt(RefreshRequest.EVERYTHING);

    String merged = raw + flow("all", "SELECT id FROM STREAM raw");
    lake.declare(merged);
    assertThat(refused("t").message()).contains("even and odd", "equally far");

    lake.declare(raw + odd + even.replace("@check", "TRUE")).refresh();
    lake.declare(merged).write("a/3.csv", "id,v", "5,1", "6,1").refresh();
    assertThat(lake.rows("t")).containsExactly("1", "2", "3", "4", "5", "6");
  }

  @Test
  void aFlowThatIsBehindKeepsItsPlaceWhenItsOptionsChange() throws IOException {
    String sql =
        "CREATE STREAMING TABLE t"
            + flow("fast", "SELECT id" + stream("a"))
            + flow(
                "slow",
                "SELECT -id AS id FROM STREAM read_files('@in/a', format => 'csv', maxFilesPerTrigger => %d)");
    lake.write("a/1.csv", "id", "1")
        .write("a/2.csv", "id", "2")
        .declare(sql.formatted(1))
        .refresh();
    lake.declare(sql.formatted(5)).refresh();

    assertThat(lake.rows("t")).containsExactly("-1", "-2", "1", "2");
  }

  @Test
  void aSwappedSourceIsRefusedUntilItIsAccepted() throws IOException {
    lake.write("mon/x.csv", "id", "1").write("tue/x.csv", "id", "1").write("tue/y.csv", "id", "2");
    lake.declare("CREATE STREAMING TABLE t AS SELECT id" + stream("mon")).refresh();
    lake.declare("CREATE STREAMING TABLE t AS SELECT id" + stream("tue"));

    assertThat(refused("t").problem().remedies())
        .containsExactly(Remedy.FULL_REFRESH, Remedy.ACCEPT_NEW_SOURCE);
    lake.attempt(Remedy.ACCEPT_NEW_SOURCE, "t").get("t").orThrow();
    lake.refresh();
    assertThat(lake.rows("t")).containsExactly("1", "1", "2");
  }

  @Test
  void aRebuildThatHasToWaitDoesNotSettleASwap() throws IOException {
    lake.write("mon/x.csv", "id", "1")
        .declare("CREATE STREAMING TABLE t AS SELECT id" + stream("mon"))
        .refresh();
    lake.declare("CREATE STREAMING TABLE t AS SELECT id" + stream("tue")).rebuild(false);
    lake.write("tue/y.csv", "id", "1");

    assertThat(refused("t").problem().remedies()).contains(Remedy.FULL_REFRESH);
  }

  @Test
  void aTableThatBecomesPrivateOrAPatternThatChangesIsNotStartedOverUnasked() throws IOException {
    String sql =
        "CREATE %s STREAMING TABLE t AS SELECT id"
            + stream("a")
            + "; CREATE STREAMING TABLES `%s_{id}` FLOW MULTIPLEX PAYLOAD p SELECT id, '{}' AS p"
            + stream("a");
    lake.write("a/1.csv", "id", "1").declare(sql.formatted("", "raw")).refresh();
    lake.declare(sql.formatted("PRIVATE", "bronze"));

    assertThat(refused("t").message()).contains("Move that folder");
    assertThat(refused("bronze_{id}").message()).contains("sources of raw_{id}");
    lake.attempt(Remedy.ACCEPT_NEW_SOURCE).values().forEach(TableOutcome::orThrow);
    lake.refresh();
  }

  @Test
  void twoFoldersThatAreRenamedAtOnceAreNotReadAgain() throws IOException {
    String sql =
        "CREATE STREAMING TABLE t AS SELECT id"
            + stream("%s")
            + " UNION ALL SELECT id"
            + stream("%s");
    lake.write("eu/e.csv", "id", "1")
        .write("us/u.csv", "id", "22")
        .declare(sql.formatted("eu", "us"))
        .refresh();
    Files.move(lake.input("eu"), lake.input("europe"));
    Files.move(lake.input("us"), lake.input("america"));
    lake.write("america/v.csv", "id", "3").declare(sql.formatted("europe", "america")).refresh();

    assertThat(lake.rows("t")).containsExactly("1", "22", "3");
  }

  @Test
  void aBackfillRunsOnceUnderAnyName() throws IOException {
    String sql =
        "CREATE STREAMING TABLE t; CREATE FLOW %s AS INSERT INTO ONCE t BY NAME SELECT id FROM read_files('@in/old', format => 'csv') WHERE id %s";
    lake.write("old/1.csv", "id", "1", "2").declare(sql.formatted("fill", "= 1")).refresh();
    lake.declare(sql.formatted("backfill", "= 1")).refresh();
    assertThat(lake.rows("t")).containsExactly("1");

    lake.declare("CREATE STREAMING TABLE t" + flow("backfill", "SELECT id" + stream("old")));
    assertThat(refused("t").message()).contains("rows may come twice");
    lake.declare(sql.formatted("more", "= 2").replace("/old", "/old/*.csv"));
    assertThat(refused("t").problem().remedies()).contains(Remedy.ACCEPT_NEW_SOURCE);
    lake.attempt(Remedy.ACCEPT_NEW_SOURCE);
    assertThat(lake.rows("t")).containsExactly("1", "2");
  }

  @Test
  void aRenamedTableTakesItsProgressQuarantineAndReadersAlong() throws IOException {
    String sql =
        "CREATE STREAMING TABLE @t (CONSTRAINT ok EXPECT (id > 0) ON VIOLATION QUARANTINE) AS SELECT id"
            + stream("a")
            + "; CREATE STREAMING TABLE copy AS SELECT id FROM STREAM @t";
    lake.declare(sql.replace("@t", "orders")).write("a/1.csv", "id", "1", "-1").refresh();
    lake.declare(sql.replace("@t", "shop.sales")).write("a/2.csv", "id", "2", "-2");

    assertThat(refused("shop.sales").message())
        .contains("ALTER TABLE orders RENAME TO shop.sales", "DROP TABLE orders");
    assertThatThrownBy(() -> lake.execute("ALTER TABLE orders RENAME TO copy"))
        .hasMessageContaining("there is a table copy");
    lake.execute("ALTER TABLE orders RENAME TO shop.sales");
    lake.refresh();

    assertThat(lake.rows("shop.sales")).containsExactly("1", "2");
    assertThat(lake.rows("copy")).containsExactly("1", "2");
    assertThat(lake.select("SELECT id FROM shop.sales_quarantine ORDER BY id"))
        .containsExactly("-2", "-1");
    assertThat(lake.table("orders").list()).isEmpty();
  }

  @Test
  void aTableThatIsDroppedOrDeletedStartsOverWithItsQuarantine() throws IOException {
    lake.declare(
        "CREATE STREAMING TABLE t (CONSTRAINT ok EXPECT (id > 0) ON VIOLATION QUARANTINE) AS SELECT id"
            + stream("a"));
    lake.write("a/1.csv", "id", "1", "-1").refresh();
    lake.table("t").deleteTree();
    lake.refresh();
    assertThat(lake.select("SELECT id FROM t_quarantine")).containsExactly("-1");

    lake.execute("DROP TABLE t; DROP TABLE IF EXISTS t");
    assertThat(lake.execute("SHOW TABLES")).isEmpty();
    assertThatThrownBy(() -> lake.execute("DROP TABLE t")).hasMessageContaining("no table t");
  }

  @Test
  void aTableThatIsNoLongerDeclaredCannotBeReadUntilItHasAnotherOwner() throws IOException {
    String reader = "CREATE MATERIALIZED VIEW b AS SELECT x FROM a";
    lake.declare("CREATE MATERIALIZED VIEW a AS SELECT 1 AS x; " + reader).refresh();

    assertThatThrownBy(lake.declare(reader)::refresh)
        .isInstanceOf(DefinitionException.class)
        .hasMessageContaining("a is no longer declared");
    lake.execute("ALTER TABLE a SET OWNER TO archive");
    lake.refresh();
  }

  @Test
  void theEventLogTellsWhoseTableOfTheFirstFormatIsNoLongerDeclared() throws IOException {
    lake.declare("CREATE MATERIALIZED VIEW a AS SELECT 1 AS x").refresh();
    Lake stored = lake.plan(RefreshRequest.EVERYTHING).lake();
    KeptTable.of(stored, "a", lake.table("a"))
        .edit(
            (sections, folder) ->
                sections.put(Provenance.SECTION, Section.of("{\"kind\":\"MATERIALIZED_VIEW\"}")));
    lake.declare("CREATE MATERIALIZED VIEW b AS SELECT x FROM a").refresh();
    Event done =
        new Event(1, Event.Level.INFO, Event.FLOW_PROGRESS, "a", "a", "", new JsonObject());
    EventLog.of(stored)
        .append(new Event.Update(lake.pipeline().name(), "1"), List.of(done), Map.of());
    assertThatThrownBy(lake::refresh).hasMessageContaining("a is no longer declared");

    // Another pipeline of the same name may be the one in the log.
    NotedRuns.folder(stored)
        .resolve("other.json")
        .put(
            new JsonObject().put("format", NotedRuns.FORMAT).put("tables", List.of("a")).toBytes());
    assertThat(lake.refresh().get("b").status()).isEqualTo(TableOutcome.Status.UP_TO_DATE);
  }

  @Test
  void anotherPipelineOrEnvironmentMustTakeATableOver() throws IOException {
    lake.declare("CREATE MATERIALIZED VIEW v AS SELECT 1 AS x").ownedBy(Owner.NOBODY).refresh();
    lake.ownedBy(SHOP).refresh();
    lake.ownedBy(Owner.NOBODY).refresh();

    assertThatThrownBy(lake.ownedBy(new Owner("other", true, ""))::refresh)
        .isInstanceOf(DefinitionException.class)
        .hasMessageContainingAll(
            "belongs to the pipeline shop", "ALTER TABLE v SET OWNER TO other");
    assertThatThrownBy(lake.ownedBy(new Owner("shop", true, "dev"))::refresh)
        .hasMessageContaining("SET OWNER TO `shop/dev`");
    lake.execute("ALTER TABLE v SET OWNER TO shop");
    lake.refresh();
    assertThatThrownBy(lake.ownedBy(SHOP)::refresh).hasMessageContaining("shop/dev");
    assertThat(lake.execute("DESCRIBE EXTENDED v"))
        .contains("Owner|shop/dev|", "Latest Refresh Status|Succeeded|");
  }

  @Test
  void oneColumnMayLeaveOrComeButNotBothAtOnce() throws IOException {
    String sql = "CREATE STREAMING TABLE t AS SELECT id, %s" + stream("a");
    lake.declare(sql.formatted("amt")).write("a/1.csv", "id,amt", "1,10").refresh();
    lake.declare(sql.formatted("amt AS amount"));
    assertThat(refused("t").message()).contains("RENAME COLUMN amt TO amount", "DROP COLUMN amt");

    lake.declare(sql.formatted("amt, amt AS amount")).refresh();
    lake.declare(sql.formatted("amt AS amount")).refresh();
    lake.declare(sql.formatted("amt AS amount, 0 AS tax"))
        .write("a/2.csv", "id,amt", "2,20")
        .refresh();
    assertThat(lake.rows("t")).containsExactly("1|10|null|null", "2|null|20|0");
  }

  @Test
  void dataLossIsAllowedOnlyInTheTablesThatTheRequestIsAbout() {
    RefreshRequest bare = RefreshRequest.EVERYTHING.with(Remedy.ALLOW_DATA_LOSS, Set.of());
    RefreshRequest rebuilding = bare.with(Remedy.FULL_REFRESH, Set.of("a"));

    assertThat(bare.remediesOf("b")).containsExactly(Remedy.ALLOW_DATA_LOSS);
    assertThat(rebuilding.remediesOf("a")).contains(Remedy.ALLOW_DATA_LOSS);
    assertThat(rebuilding.remediesOf("b")).isEmpty();
    assertThat(rebuilding.withoutRemedies().remediesOf("a")).isEmpty();
  }

  @Test
  void aChangeOfDefinitionIsForeseenAndRecordedWithoutItsStrings() throws IOException {
    String sql = "CREATE MATERIALIZED VIEW v AS SELECT sha2('%s', 256) AS h WHERE 1 IN (SELECT %d)";
    lake.declare(sql.formatted("pepper", 1));
    assertThat(forecast("v").effect()).isEqualTo(Forecast.Effect.CREATE);
    lake.refresh();
    lake.declare("-- laid out anew\n" + sql.formatted("pepper", 1).replace(" AS ", "\n as "));
    assertThat(forecast("v").effect()).isEqualTo(Forecast.Effect.CARRY_ON);

    lake.declare(sql.formatted("pepper", 2));
    assertThat(forecast("v"))
        .isEqualTo(new Forecast(Forecast.Effect.REBUILD, Problem.of("query changed"), List.of()));
    lake.refresh();
    assertThat(lake.rows("v")).isEmpty();
    assertThat(lake.execute("DESCRIBE HISTORY v LIMIT 1").get(0)).contains("query changed");
    assertThat(lake.filesHolding("pepper")).isEmpty();
  }

  @Test
  void aSecretInAQueryIsResolvedAndShownNowhere() throws IOException {
    String sql = "CREATE STREAMING TABLE t AS SELECT %s AS v" + stream("a");
    String salted = "concat(id, '{{secrets/kafka/password}}')";
    lake.declare(sql.formatted("CAST(" + salted + " AS INT)")).write("a/1.csv", "id", "x");
    assertThatThrownBy(lake::refresh)
        .hasMessageContaining("x{{secrets/kafka/password}}")
        .hasMessageNotContaining("test-broker");

    lake.declare(sql.formatted("md5(" + salted + ")")).refresh();
    assertThat(lake.rows("t")).isEqualTo(lake.select("SELECT md5('xtest-broker-password')"));
    assertThat(lake.filesHolding("test-broker")).isEmpty();
  }

  @Test
  void propertiesAreSetOnTheTableAndRetentionOnItsQuarantineToo() throws IOException {
    lake.declare(
        "CREATE STREAMING TABLE t (CONSTRAINT ok EXPECT (id > 0) ON VIOLATION QUARANTINE) AS SELECT id"
            + stream("a"));
    lake.write("a/1.csv", "id", "1", "-1").refresh();
    lake.execute(
        "ALTER TABLE t SET TBLPROPERTIES (delta.deletedFileRetentionDuration = '2 days', team = 'x', tier = '1'); ALTER TABLE t UNSET TBLPROPERTIES (tier)");
    lake.write("a/2.csv", "id", "2").refresh();

    assertThat(lake.snapshot("t").metadata().properties())
        .containsEntry("team", "x")
        .doesNotContainKey("tier");
    assertThat(lake.snapshot("t_quarantine").metadata().fileRetention()).hasDays(2);
    assertThatThrownBy(
            () -> lake.execute("ALTER TABLE t SET TBLPROPERTIES (pipelines.reset.allowed = false)"))
        .hasMessageContaining("only from its definition");
  }

  @Test
  void aTableWithALocationIsFoundRenamedAndDroppedButKeepsItsFiles() throws IOException {
    String sql =
        "CREATE STREAMING TABLE %s LOCATION '"
            + folder.resolve("far")
            + "' AS SELECT id"
            + stream("a");
    lake.declare(sql.formatted("t")).write("a/1.csv", "id", "1").refresh();
    lake.execute("ALTER TABLE t RENAME TO u");
    lake.declare(sql.formatted("u")).write("a/2.csv", "id", "2").refresh();
    lake.execute("DROP TABLE u");

    assertThat(lake.rows("delta.`" + folder.resolve("far") + "`")).containsExactly("1", "2");
    assertThatThrownBy(() -> lake.execute("DROP TABLE u")).hasMessageContaining("no table u");
  }
}
