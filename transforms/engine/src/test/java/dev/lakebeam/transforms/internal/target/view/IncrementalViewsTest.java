package dev.lakebeam.transforms.internal.target.view;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.Remedy;
import dev.lakebeam.sdk.TableOutcome;
import dev.lakebeam.transforms.internal.refresh.Forecast;
import dev.lakebeam.transforms.internal.refresh.Preflight;
import dev.lakebeam.transforms.internal.refresh.RefreshRequest;
import dev.lakebeam.transforms.internal.refresh.TestLake;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class IncrementalViewsTest {
  private static final String ORDERS =
      """
      CREATE STREAMING TABLE orders FLOW AUTO CDC FROM STREAM read_files('@in/orders', format => 'csv', schema => 'id INT, shop STRING, amount DOUBLE, op STRING, seq INT')
      KEYS (id) APPLY AS DELETE WHEN op = 'D' SEQUENCE BY seq COLUMNS * EXCEPT (op, seq);
      """;

  private static final String TOTALS =
      "SELECT shop, sum(amount) AS total FROM orders GROUP BY shop";

  @TempDir Path folder;
  private TestLake lake;
  private int deliveries;

  @BeforeEach
  void makeLake() {
    lake = new TestLake(folder);
  }

  @Test
  void aRebuiltInputWithAChangeFeedIsNotCountedTwice() throws IOException {
    lake.write("k.json", "{\"id\": 1, \"seq\": 1}")
        .declare(
            """
            CREATE STREAMING TABLE t TBLPROPERTIES (delta.enableChangeDataFeed = true)
            FLOW AUTO CDC FROM STREAM read_files('@in/k.json') KEYS (id) SEQUENCE BY seq;
            CREATE MATERIALIZED VIEW n AS SELECT count(*) AS n FROM t
            """)
        .refresh();

    lake.attempt(Remedy.FULL_REFRESH, "t");

    assertThat(lake.rows("n")).containsExactly("1");
  }

  @Test
  void anEmptyPartitionValueIsFoundAsTheNullThatWasStored() throws IOException {
    view(
        "PARTITIONED BY (s) REFRESH POLICY INCREMENTAL STRICT",
        "SELECT id, replace(shop, 'a', '') AS s FROM orders");
    deliver("1,a,1,U", "2,b,2,U", "3,a,3,U");

    assertThat(deliver("1,,,D").how()).isEqualTo("incremental");
    assertThat(lake.select("SELECT id, s IS NULL FROM v ORDER BY id"))
        .containsExactly("2|false", "3|true");
  }

  @Test
  void aStrictViewOutlastsTheWideningOfAColumnThatItDoesNotRead() throws IOException {
    view("REFRESH POLICY INCREMENTAL STRICT", TOTALS);
    deliver("1,a,1,U");
    lake.declare(
        ORDERS.replace("id INT", "id BIGINT")
            + "CREATE MATERIALIZED VIEW v REFRESH POLICY INCREMENTAL STRICT AS "
            + TOTALS);

    assertThat(deliver("2,a,2,U").how()).isEqualTo("recomputed: the columns of orders changed");
    assertThat(lake.rows("v")).containsExactly("a|3.0");
  }

  @Test
  void aKeyOfZeroHasNoSignThatItsRowsHaveLost() throws IOException {
    view("", "SELECT amount, count(*) AS n FROM orders GROUP BY amount");
    deliver("1,a,-0.0,U");
    deliver("1,a,0.0,U");

    assertThat(lake.rows("v")).containsExactly("0.0|1");
  }

  @Test
  void noStringOfTheQueryIsStoredWithItsPlan() throws IOException {
    view(
        "",
        "SELECT coalesce(sum(id) FILTER (WHERE shop = 'hunter2'), 0) + rank() OVER (ORDER BY max(shop = 'hunter2')) AS n, NOT EXISTS (SELECT 1 FROM orders WHERE shop = 'hunter2') AS none FROM orders");
    deliver("1,a,1,U");
    deliver("2,b,2,U");

    try (Stream<Path> files = Files.walk(Path.of(lake.table("v").path()).getParent())) {
      assertThat(files.filter(file -> file.toString().endsWith(".json")))
          .isNotEmpty()
          .allSatisfy(file -> assertThat(file).content().doesNotContain("hunter2"));
    }
  }

  @Test
  void commitsOnlyTheRowsThatDiffer() throws IOException {
    view("TBLPROPERTIES (delta.enableChangeDataFeed = true)", TOTALS);
    assertThat(deliver("1,a,1,U", "2,b,2,U", "3,c,3,U").how()).isEqualTo("recomputed: first build");
    assertThat(deliver("4,a,10,U", "2,,,D", "3,c,3,U").how()).isEqualTo("incremental");
    assertThat(
            lake.select("SELECT _change_type, shop, total FROM table_changes('v', 1) ORDER BY ALL"))
        .containsExactly("delete|a|1.0", "delete|b|2.0", "insert|a|11.0");
  }

  @Test
  void aRecomputationCommitsOnlyTheRowsThatDifferToo() throws IOException {
    view("TBLPROPERTIES (delta.enableChangeDataFeed = true) REFRESH POLICY FULL", TOTALS);
    deliver("1,a,1,U", "2,b,2,U");
    assertThat(deliver("3,a,4,U").how()).isEqualTo("recomputed: its REFRESH POLICY is FULL");
    assertThat(
            lake.select("SELECT _change_type, shop, total FROM table_changes('v', 1) ORDER BY ALL"))
        .containsExactly("delete|a|1.0", "insert|a|5.0");
  }

  @ParameterizedTest
  @ValueSource(strings = {"0.2", "1e300", "Infinity", "NaN"})
  void aSumOfDoublesDoesNotDrift(String passing) throws IOException {
    view("REFRESH POLICY INCREMENTAL STRICT", TOTALS);
    deliver("1,a,0.1,U");
    deliver("2,a," + passing + ",U", "3,a,1e200,U", "4,a,-3e100,U");
    deliver("2,,,D", "3,,,D", "4,,,D");
    assertThat(lake.rows("v")).containsExactly("a|0.1");
  }

  @Test
  void rulesAndQuarantineAreThoseOfARecomputation() throws IOException {
    lake.declare(
        ORDERS
            + """
        CREATE TEMPORARY VIEW sane (CONSTRAINT small EXPECT (amount < 100) ON VIOLATION QUARANTINE) AS SELECT shop, amount AS total, amount FROM orders;
        CREATE MATERIALIZED VIEW v (CONSTRAINT gains EXPECT (total > 0) ON VIOLATION QUARANTINE, CONSTRAINT named EXPECT (shop <> 'x') ON VIOLATION DROP ROW)
        REFRESH POLICY INCREMENTAL STRICT AS SELECT shop, sum(amount) AS total FROM sane GROUP BY shop
        """);
    deliver("1,a,5,U", "2,b,-5,U", "3,c,-1,U", "4,x,1,U", "5,a,500,U", "6,a,500,U");
    TableOutcome outcome = deliver("7,a,-9,U", "8,b,8,U", "4,,,D", "5,,,D");
    assertThat(lake.rows("v")).containsExactly("b|3.0");
    assertThat(lake.select("SELECT shop, total, _violations FROM v_quarantine ORDER BY ALL"))
        .containsExactly("a|-4.0|[gains]", "a|500.0|[small]", "c|-1.0|[gains]");
    assertThat(outcome.counts().get("v"))
        .containsEntry("failed:gains", 2L)
        .containsEntry("passed:gains", 1L)
        .containsEntry("failed:named", 0L)
        .containsEntry("failed:small", 1L);
  }

  @Test
  void badPayloadsBelowAGroupingComeAndGoInTheQuarantine() throws IOException {
    view(
        "REFRESH POLICY INCREMENTAL STRICT",
        """
        SELECT sum(p.n) AS total FROM (SELECT from_avro(unhex(shop),
          '{"type": "record", "name": "r", "fields": [{"name": "n", "type": "int"}]}') AS p FROM orders)
        """);
    deliver("1,02,1,U", "2,FF,1,U");
    deliver("2,,,D", "3,FE,1,U", "4,04,1,U");
    assertThat(lake.rows("v")).containsExactly("3");
    assertThat(lake.select("SELECT _raw FROM v_quarantine"))
        .singleElement()
        .asString()
        .contains("/g==");
  }

  @Test
  void aRowThatCameAndWentMeetsNoExpression() throws IOException {
    view("REFRESH POLICY INCREMENTAL STRICT", "SELECT sum(12 DIV id) AS total FROM orders");
    deliver("1,a,1,U");
    lake.execute("INSERT INTO orders (id) VALUES (0), (2); DELETE FROM orders WHERE id = 0");
    assertThat(lake.refresh().get("v").how()).isEqualTo("incremental");
    assertThat(lake.rows("v")).containsExactly("18");
  }

  @Test
  void aQuarantineThatWasEmptiedByHandIsFilledAgain() throws IOException {
    view("(CONSTRAINT gains EXPECT (total > 0) ON VIOLATION QUARANTINE)", TOTALS);
    deliver("1,a,5,U", "2,b,-5,U");
    lake.execute("DELETE FROM v_quarantine");
    assertThat(deliver("3,a,1,U").how()).startsWith("recomputed: its quarantine was changed");
    assertThat(deliver("4,a,1,U").how()).isEqualTo("incremental");
    assertThat(lake.select("SELECT shop FROM v_quarantine")).containsExactly("b");
  }

  @Test
  void replaceWhereQuarantinesANewRecordThatEqualsAnOldOne() throws IOException {
    lake.declare(
        ORDERS
            + """
        CREATE STREAMING TABLE v (CONSTRAINT gains EXPECT (amount > 0) ON VIOLATION QUARANTINE)
        FLOW REPLACE WHERE shop >= 'b' BY NAME SELECT shop, amount FROM orders
        """);
    deliver("1,b,-1,U", "2,b,2,U");
    assertThat(deliver("3,b,-1,U").how()).isEqualTo("incremental");
    deliver("3,,,D", "4,b,-1,U", "5,c,-2,U");
    deliver("5,,,D");
    assertThat(lake.select("SELECT shop, amount FROM v_quarantine ORDER BY ALL"))
        .containsExactly("b|-1.0", "b|-1.0", "c|-2.0");
  }

  @Test
  void anotherWritersChangeFeedIsNotBelievedOverItsFiles() throws IOException {
    lake.execute(
        """
        CREATE TABLE s TBLPROPERTIES (delta.enableChangeDataFeed = true) AS SELECT * FROM VALUES (1), (2), (4) t(n);
        DELETE FROM s WHERE n = 1
        """);
    lake.declare("CREATE MATERIALIZED VIEW v AS SELECT sum(n) AS total FROM s").refresh();
    lake.execute("DELETE FROM s WHERE n = 2");
    long last = lake.snapshot("s").version();
    Path commit = folder.resolve("lake/s/_delta_log/%020d.json".formatted(last));
    Files.writeString(
        commit,
        Files.readString(commit)
            .replace(changeFileOf("s", last), changeFileOf("s", last - 1))
            .replace("\"Lakebeam", "\"Other"));

    assertThat(lake.refresh().get("v").how()).isEqualTo("incremental");
    assertThat(lake.rows("v")).containsExactly("4");
  }

  private String changeFileOf(String table, long version) throws IOException {
    return lake.snapshot(table).log().commit(version).changeFiles().get(0).path();
  }

  @Test
  void followsNestedValuesAndDuplicates() throws IOException {
    String query =
        "SELECT map(shop, array(amount)) AS m, struct(shop, NULL AS nothing) AS s, CAST(amount AS STRING) AS text FROM orders";
    view("REFRESH POLICY INCREMENTAL STRICT", query);
    deliver("1,a,0.0,U", "2,a,0.0,U", "3,a,0.0,U");
    deliver("1,,,D", "2,a,-0.0,U");
    assertThat(lake.select("SELECT text FROM v")).containsExactlyInAnyOrder("0.0", "-0.0");
  }

  @Test
  void aFilterFollowsTheClock() throws IOException {
    long now = System.currentTimeMillis();
    view(
        "REFRESH POLICY INCREMENTAL STRICT",
        "SELECT count(*) AS n, min(id) AS id FROM orders WHERE amount BETWEEN unix_millis(now()) - 60000 AND unix_millis(now())");
    long moment = now + 1500;
    deliver("1,a," + (moment - 60000) + ",U", "2,a," + moment + ",U", "3,a," + (now - 1000) + ",U");
    await().until(() -> System.currentTimeMillis() > moment + 1);
    assertThat(lake.refresh().get("v").how()).isEqualTo("incremental");
    assertThat(lake.rows("v")).containsExactly("2|2");
  }

  @Test
  void replaceWhereFollowsTheChangeWithinItsRange() throws IOException {
    lake.declare(
        ORDERS + "CREATE STREAMING TABLE v FLOW REPLACE WHERE shop >= 'b' BY NAME " + TOTALS);
    deliver("1,a,1,U", "2,b,2,U", "3,c,3,U");
    assertThat(deliver("4,a,1,U", "5,b,5,U", "3,,,D").how()).isEqualTo("incremental");
    assertThat(lake.rows("v")).containsExactly("b|7.0");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "SELECT id, rand() AS r FROM orders | rand()",
        "SELECT id, current_date() AS d FROM orders | clock outside a filter"
      })
  void strictNamesWhatCannotBeMaintained(String query, String obstacle) throws IOException {
    view("REFRESH POLICY INCREMENTAL STRICT", query);
    assertThatThrownBy(() -> deliver("1,a,1,U"))
        .isInstanceOf(DefinitionException.class)
        .hasMessageContaining(obstacle);
  }

  @Test
  void anEditByHandIsUndoneOrUnderStrictRefused() throws IOException {
    view("", TOTALS);
    deliver("1,a,1,U", "2,b,2,U");
    lake.execute("DELETE FROM v WHERE shop = 'b'");
    assertThat(deliver("3,a,1,U").how()).startsWith("recomputed: its rows were changed");
    assertThat(lake.rows("v")).containsExactly("a|2.0", "b|2.0");
    view("REFRESH POLICY INCREMENTAL STRICT", TOTALS);
    deliver("4,c,1,U");
    lake.execute("DELETE FROM v WHERE shop = 'b'");
    assertThat(lake.attempt(RefreshRequest.EVERYTHING).get("v").problem().remedies())
        .containsExactly(Remedy.FULL_REFRESH);
  }

  @Test
  void recomputesWhereTheInputsHistoryIsGone() throws IOException {
    lake.declare(
        ORDERS.replace(
                "orders FLOW",
                "orders TBLPROPERTIES (delta.deletedFileRetentionDuration = '0 hours') FLOW")
            + "CREATE MATERIALIZED VIEW v AS "
            + TOTALS);
    deliver("1,a,1,U", "2,b,2,U");
    lake.execute("DELETE FROM orders WHERE id = 1; VACUUM orders");
    assertThat(lake.refresh().get("v").how())
        .isEqualTo("recomputed: old files of orders were vacuumed");
    assertThat(deliver("3,c,1,U").how()).isEqualTo("incremental");
    assertThat(lake.rows("v")).containsExactly("b|2.0", "c|1.0");
  }

  @Test
  void autoRecomputesALargeChangeAndFollowsASmallOne() throws IOException {
    lake.execute("CREATE TABLE big AS SELECT id, id % 7 AS k FROM range(2500000)");
    lake.declare("CREATE MATERIALIZED VIEW v AS SELECT k, sum(id) AS s FROM big GROUP BY k")
        .refresh();
    lake.execute(
        "DELETE FROM big WHERE id >= 2400000 OR id < 1000000; INSERT INTO big SELECT id, 0 FROM range(1000000)");
    assertThat(lake.refresh().get("v").how())
        .isEqualTo("recomputed: the change is too large a part of the input");
    lake.execute("INSERT INTO big VALUES (5, 9)");
    assertThat(lake.refresh().get("v").how()).isEqualTo("incremental");
    assertThat(lake.select("SELECT sum(s) FROM v")).containsExactly("2879998800005");
  }

  @Test
  void explainsHowAViewWouldBeMaintained() throws IOException {
    view("", TOTALS);
    deliver("1,a,1,U");
    assertThat(
            lake.execute(
                "EXPLAIN CREATE MATERIALIZED VIEW w AS SELECT shop, count(*) FROM orders WHERE id > 1 GROUP BY shop"))
        .containsExactly(
            "It can be refreshed incrementally.",
            "Group by [shop] [count()] <- folds the change into stored totals",
            "  Filter (id > 1)",
            "    Read orders [id INT, shop STRING]");
    assertThat(lake.execute("EXPLAIN CREATE MATERIALIZED VIEW w AS SELECT uuid() FROM orders"))
        .startsWith("It would be recomputed: uuid() may answer differently each time.");
  }

  @Test
  void explainNamesAThresholdOnlyWhereOneIsUsed() throws IOException {
    view("", "SELECT id FROM orders");
    deliver("1,n,10,U");
    String explain =
        "EXPLAIN CREATE MATERIALIZED VIEW w AS SELECT %s FROM (SELECT id, amount, (SELECT avg(amount) FROM orders i WHERE i.shop = o.shop) AS mean FROM orders o) WHERE amount > mean";

    assertThat(lake.execute(explain.formatted("id")))
        .filteredOn(line -> line.contains("<- threshold"))
        .singleElement()
        .asString()
        .contains("Filter");
    assertThat(lake.execute(explain.formatted("mean")))
        .noneMatch(line -> line.contains("threshold"));
  }

  @Test
  void validateTellsWhenAViewWillBeRecomputed() throws IOException {
    lake.declare(
        """
        CREATE STREAMING TABLE t AS SELECT * FROM STREAM read_files('@in', format => 'csv');
        CREATE MATERIALIZED VIEW kept AS SELECT count(*) AS n FROM t;
        CREATE MATERIALIZED VIEW whole REFRESH POLICY FULL AS SELECT count(*) AS n FROM t;
        CREATE MATERIALIZED VIEW random AS SELECT uuid() AS u FROM t;
        CREATE MATERIALIZED VIEW edited AS SELECT id FROM t;
        CREATE MATERIALIZED VIEW files AS SELECT id FROM read_files('@in', format => 'csv')
        """);
    lake.write("1.csv", "id", "1").write("2.csv", "id", "2").refresh();
    assertThat(Preflight.survey(lake.plan(RefreshRequest.EVERYTHING)).forecastOf("whole").effect())
        .isEqualTo(Forecast.Effect.CARRY_ON);
    lake.execute("DELETE FROM edited WHERE id = 1");
    Files.delete(lake.write("3.csv", "id", "3", "4").input("1.csv"));

    Preflight foreseen = Preflight.survey(lake.plan(RefreshRequest.EVERYTHING));
    Map<String, TableOutcome> ran = lake.refresh();

    assertThat(foreseen.forecastOf("kept").effect()).isEqualTo(Forecast.Effect.CARRY_ON);
    assertThat(ran.get("kept").how()).startsWith("incremental");
    for (String view : List.of("whole", "random", "edited", "files")) {
      Forecast forecast = foreseen.forecastOf(view);
      assertThat(forecast.effect()).as(view).isEqualTo(Forecast.Effect.REBUILD);
      assertThat(ran.get(view).how()).isEqualTo("recomputed: " + forecast.reason().message());
    }
  }

  private void view(String clauses, String query) {
    lake.declare(ORDERS + "CREATE MATERIALIZED VIEW v " + clauses + " AS " + query);
  }

  private TableOutcome deliver(String... events) throws IOException {
    deliveries++;
    lake.write(
        "orders/" + deliveries + ".csv",
        "id,shop,amount,op,seq",
        Stream.of(events).map(event -> event + "," + deliveries).collect(Collectors.joining("\n")));
    return lake.refresh().get("v");
  }
}
