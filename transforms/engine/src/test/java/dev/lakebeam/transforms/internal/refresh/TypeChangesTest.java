package dev.lakebeam.transforms.internal.refresh;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakebeam.delta.internal.log.Protocol;
import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.Remedy;
import dev.lakebeam.sdk.TableOutcome;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TypeChangesTest {
  private static final String CSV = "STREAM read_files('@in', format => 'csv'%s)";
  private static final String JSON = "STREAM read_files('@in', format => 'json'%s)";

  private TestLake lake;

  @BeforeEach
  void start(@TempDir Path folder) {
    lake = new TestLake(folder);
  }

  private static String table(String name, String columns, String from) {
    return "CREATE STREAMING TABLE %s AS SELECT %s FROM %s;".formatted(name, columns, from);
  }

  private String columnsOf(String table) throws IOException {
    return lake.snapshot(table).schema().toString();
  }

  @Test
  void aStreamThatIsBehindReadsOldFilesInTheNewTypes() throws IOException {
    String bronze = table("bronze", "*", JSON.formatted(""));
    String silver = table("silver", "id, n, n * 2 AS twice", "STREAM bronze");
    lake.declare(bronze + silver).write("1.json", "{'id':1,'n':1}").refresh();
    Protocol protocol = lake.snapshot("bronze").protocol();
    lake.declare(bronze).write("2.json", "{'id':2,'n':2}").refresh();
    lake.write("3.json", "{'id':3,'n':0.5}").refresh();
    Map<String, TableOutcome> outcomes =
        lake.declare(bronze + silver).write("4.json", "{'id':4,'n':9007199254740993}").refresh();

    assertThat(outcomes.get("bronze").notices())
        .singleElement()
        .asString()
        .contains("n from DOUBLE to DECIMAL(38,1)");
    assertThat(lake.rows("silver"))
        .containsExactly(
            "1|1.0|2.0", "2|2.0|4.0", "3|0.5|1.0", "4|9007199254740993.0|18014398509481986.0");
    assertThat(lake.snapshot("bronze").protocol()).isEqualTo(protocol);
  }

  @Test
  void numbersBeyondTheSampleDecideWhatAColumnWidensTo() throws IOException {
    String many = "{\"n\":1,\"pad\":\"%s\"}\n".formatted("x".repeat(1000)).repeat(5000);
    lake.declare(table("t", "n", JSON.formatted("")))
        .write("1.json", many + "{'n':9007199254740993}")
        .refresh();
    lake.write("2.json", "{'n':0.25}").refresh();
    assertThat(lake.select("SELECT min(n), max(n) FROM t"))
        .containsExactly("0.25|9007199254740993.00");
  }

  @Test
  void aHintBringsRescuedValuesBackDownstreamToo() throws IOException {
    String rest =
        table("copy", "*", "STREAM bronze")
            + table(
                "named",
                "id, user.age AS years, user.age + 1 AS next, _rescued_data",
                "STREAM bronze");
    lake.declare(table("bronze", "*", JSON.formatted("")) + rest);
    lake.write("1.json", "{'id':1,'user':{'age':30},'tags':[1]}").refresh();
    TableOutcome second =
        lake.write("2.json", "{'id':2,'user':{'age':'31'},'tags':['x']}").refresh().get("bronze");
    assertThat(second.notices())
        .singleElement()
        .asString()
        .contains("user.age", "tags", "schemaHints");

    String hints = ", schemaHints => 'user.age STRING, tags.element STRING'";
    lake.declare(table("bronze", "*", JSON.formatted(hints)) + rest).refresh();
    assertThat(lake.rows("bronze")).containsExactly("1|{30}|[1]|null", "2|{31}|[x]|null");
    assertThat(lake.rows("copy")).isEqualTo(lake.rows("bronze"));
    assertThat(lake.select("SELECT years, next FROM named ORDER BY id"))
        .containsExactly("30|31", "31|null");
  }

  @Test
  void aHintedColumnTakesTheValuesThatWereRescuedForWantOfIt() throws IOException {
    String mode = ", schemaEvolutionMode => 'rescue'";
    lake.declare(table("t", "*", JSON.formatted(mode))).write("1.json", "{'id':1}").refresh();
    lake.write("2.json", "{'id':2,'tip':5,'other':0}").refresh();
    lake.declare(table("t", "*", JSON.formatted(mode + ", schemaHints => 'tip INT'"))).refresh();
    assertThat(lake.rows("t")).containsExactly("1|null|null", "2|{\"other\":0}|5");
  }

  @Test
  void aDeclaredTypeMustHoldEveryStoredValue() throws IOException {
    String sql = "CREATE STREAMING TABLE t (n %s) AS SELECT n FROM " + CSV.formatted("");
    lake.declare(sql.formatted("DOUBLE")).write("1.csv", "n", "1.25", "300").refresh();
    long version = lake.snapshot("t").version();
    assertThatThrownBy(() -> lake.declare(sql.formatted("DECIMAL(5,1)")).refresh())
        .isInstanceOf(DataException.class)
        .hasMessageContainingAll("n cannot go from DOUBLE to DECIMAL(5,1)", "1.25");
    assertThat(lake.snapshot("t").version()).isEqualTo(version);
    lake.declare(sql.formatted("DECIMAL(5,2)")).refresh();
    assertThat(lake.rows("t")).containsExactly("1.25", "300.00");
  }

  @Test
  void aHintDoesNotRespellStoredValues() throws IOException {
    lake.declare(table("t", "*", CSV.formatted("")))
        .write("1.csv", "n,day,iso", "100,31.01.2026,2026-01-31", "2.5,01.02.2026,2026-02-01")
        .refresh();
    for (String column : List.of("n", "day")) {
      lake.declare(table("t", "*", CSV.formatted(", schemaHints => '" + column + " STRING'")));
      assertThatThrownBy(lake::refresh).hasMessageContainingAll(column + " cannot", "full refresh");
    }
    lake.declare(table("t", "*", CSV.formatted(", schemaHints => 'iso STRING'"))).refresh();

    lake.execute("ALTER TABLE t ALTER COLUMN n TYPE STRING");
    lake.declare(table("t", "*", CSV.formatted(", schemaHints => 'n STRING'"))).refresh();
    assertThat(lake.select("SELECT n FROM t")).containsExactlyInAnyOrder("100.0", "2.5");

    lake.declare(table("t", "*", CSV.formatted(", schemaHints => 'n STRING, day STRING'")));
    lake.attempt(Remedy.FULL_REFRESH, "t").get("t").orThrow();
    assertThat(lake.select("SELECT n, day FROM t WHERE n = '100'"))
        .containsExactly("100|31.01.2026");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      ignoreLeadingAndTrailingWhitespace = false,
      value = {
        "BIGINT|-7;0;100|007;+7;-0; 7",
        "DOUBLE|2.5;100.0;-0.001;0.0;9999999.25|100;1.50;1.5e-3;0.0001;12345678.5;.5",
        "DECIMAL(6,2)|1.50;-0.05;0.00|1.5;2;01.50;-0.00",
        "BOOLEAN|true;false|TRUE",
        "DATE|2026-01-31|31.01.2026;2026-1-31",
        "TIMESTAMP|2026-01-31 10:30:00;2026-01-31 10:30:00.25|2026-01-31T10:30:00;2026-01-31 10:30;2026-01-31 10:30:00.250;2026-01-31"
      })
  void aColumnBecomesTextJustIfThatIsTheTextOfItsFiles(String type, String same, String others)
      throws IOException {
    String[] kept = same.split(";");
    String[] lost = others.split(";");
    List<String> names = IntStream.rangeClosed(0, lost.length).mapToObj(i -> "c" + i).toList();
    Function<String, String> sql =
        text ->
            table(
                "t",
                "*",
                CSV.formatted(
                    names.stream()
                        .map(name -> name + " " + (name.equals(text) ? "STRING" : type))
                        .collect(Collectors.joining(", ", ", schema => '", "'"))));
    lake.declare(sql.apply(""))
        .write("1.csv", String.join(",", names), kept[0] + "," + String.join(",", lost))
        .refresh();
    lake.write("2.csv", "c0", String.join("\n", kept)).refresh();

    for (String name : names.subList(1, names.size())) {
      assertThatThrownBy(lake.declare(sql.apply(name))::refresh)
          .hasMessageContainingAll(name + " cannot become text", "full refresh");
    }
    lake.declare(sql.apply("c0")).refresh();
    assertThat(lake.select("SELECT DISTINCT c0 FROM t")).containsExactlyInAnyOrder(kept);
    assertThat(columnsOf("t")).contains("c0: STRING");
  }

  @Test
  void aWideningLosesTheTextButOnlyAColumnThatIsUsedMatters() throws IOException {
    String hinted = table("t", "n, user.age", JSON.formatted(", schemaHints => '%s STRING'"));
    lake.declare(table("t", "n, user.age", JSON.formatted("")));
    lake.write("1.json", "{'n':1,'unused':1.50,'user':{'age':2.5,'score':1.50}}").refresh();
    lake.write("2.json", "{'n':0.5}").refresh();
    assertThatThrownBy(lake.declare(hinted.formatted("n"))::refresh)
        .hasMessageContaining("n cannot become text");
    lake.declare(hinted.formatted("unused STRING, user.age")).refresh();
    assertThat(columnsOf("t")).isEqualTo("STRUCT<n: DOUBLE, age: STRING>");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void alteringAColumnFirstDoesNotLetItsKeysSplit(boolean downstream) throws IOException {
    String keyed = "CREATE STREAMING TABLE t FLOW AUTO CDC FROM %s KEYS (%s) SEQUENCE BY s";
    String sql =
        downstream
            ? table("bronze", "*", CSV)
                + table("silver", "day AS k, s", "STREAM bronze")
                + keyed.formatted("STREAM silver", "k")
            : keyed.formatted(CSV, "day");
    lake.declare(sql.formatted("")).write("1.csv", "day,s", "31/01/2026,1").refresh();
    lake.execute(
        "ALTER TABLE %s ALTER COLUMN day TYPE STRING".formatted(downstream ? "bronze" : "t"));
    lake.write("2.csv", "day,s", "31/01/2026,2");

    assertThatThrownBy(lake.declare(sql.formatted(", schemaHints => 'day STRING'"))::refresh)
        .hasMessageContainingAll("split the keys of t", "full refresh");
    lake.declare(sql.formatted("")).refresh();
    assertThat(lake.rows("t")).singleElement().asString().startsWith("2026-01-31|2");
  }

  @Test
  void aFractionalKeyDoesNotBecomeText() throws IOException {
    lake.declare(
            "CREATE STREAMING TABLE t FLOW AUTO CDC FROM %s KEYS (k) SEQUENCE BY s"
                .formatted(CSV.formatted("")))
        .write("1.csv", "k,s", "100,1", "2.5,1")
        .refresh();
    assertThatThrownBy(() -> lake.execute("ALTER TABLE t ALTER COLUMN k TYPE STRING"))
        .hasMessageContainingAll("key k", "full refresh");
  }

  @Test
  void datesThatStayedTextAreNoSequence() throws IOException {
    String keyed = "CREATE STREAMING TABLE t FLOW AUTO CDC FROM %s KEYS (id) SEQUENCE BY %s";
    String bronze = table("bronze", "*", CSV.formatted(""));
    lake.declare(bronze).write("1.csv", "id,v,at", "1,old,12/01/2026 10:00").refresh();
    lake.write("2.csv", "id,v,at", "1,new,02/02/2026 10:00").refresh();
    lake.write("3.csv", "id,v,at", "2,other,").refresh();
    for (String flow :
        List.of(
            keyed.formatted(CSV.formatted(""), "at"),
            keyed.formatted("STREAM bronze", "STRUCT(at, id)"))) {
      assertThatThrownBy(() -> lake.declare(bronze + flow).refresh())
          .hasMessageContaining("at would order events as text");
    }
    lake.declare(bronze + keyed.formatted("STREAM bronze", "to_timestamp(at, 'dd/MM/yyyy HH:mm')"))
        .refresh();
    assertThat(lake.select("SELECT v FROM t WHERE id = 1")).containsExactly("new");
  }

  @Test
  void norAreTheyUnderAnotherName() throws IOException {
    String keyed = "CREATE STREAMING TABLE t FLOW AUTO CDC FROM STREAM %s KEYS (id) SEQUENCE BY ts";
    String view = "CREATE TEMPORARY VIEW v AS SELECT id, %s AS ts FROM " + CSV.formatted("") + ";";
    String renaming = table("bronze", "id, at AS ts", CSV.formatted(""));
    lake.write("1.csv", "id,at", "1,12/01/2026", "1,02/02/2026").declare(renaming).refresh();
    for (String sql :
        List.of(
            view.formatted("at") + keyed.formatted("v"),
            view.formatted("coalesce(trim(at), '')") + keyed.formatted("v"),
            view.formatted("struct(at, id)") + keyed.formatted("v"),
            renaming + keyed.formatted("bronze"))) {
      assertThatThrownBy(lake.declare(sql)::refresh)
          .hasMessageContaining("ts would order events as text");
    }
    lake.declare(view.formatted("string(to_date(at, 'dd/MM/yyyy'))") + keyed.formatted("v"))
        .refresh();
    assertThat(lake.rows("t")).containsExactly("1|2026-02-02");
  }

  @Test
  void anEditThatChangesATypeIsRefused() throws IOException {
    lake.declare(table("t", "n", CSV.formatted(""))).write("1.csv", "n", "1").refresh();
    for (String edit : List.of("n * 1.5 AS n", "CAST(n AS STRING) AS n", "CAST(n AS INT) AS n")) {
      assertThatThrownBy(() -> lake.declare(table("t", edit, CSV.formatted(""))).refresh())
          .isInstanceOf(DefinitionException.class)
          .hasMessageContaining("ALTER TABLE t ALTER COLUMN n TYPE");
    }
  }

  @Test
  void theQuarantineAndAPartitionColumnFollow() throws IOException {
    lake.declare(
        "CREATE STREAMING TABLE t (CONSTRAINT big EXPECT (n > 1) ON VIOLATION QUARANTINE) PARTITIONED BY (day) AS SELECT n, day FROM "
            + CSV.formatted(""));
    lake.write("1.csv", "n,day", "1,2026-01-01", "2,2026-01-01").refresh();
    lake.write("2.csv", "n,day", "0.5,2026-01-02 10:00", "2.5,2026-01-02 10:00").refresh();
    assertThat(lake.rows("t"))
        .containsExactly("2.0|2026-01-01 00:00:00", "2.5|2026-01-02 10:00:00");
    assertThat(lake.select("SELECT n, _raw FROM t_quarantine ORDER BY n"))
        .containsExactly("0.5|null", "1.0|null");
  }

  @Test
  void aFailedRefreshLeavesATableThatTakesTheOldTypes() throws IOException {
    lake.declare(
        "CREATE STREAMING TABLE t (CONSTRAINT big EXPECT (n >= 1) ON VIOLATION FAIL UPDATE) AS SELECT n FROM "
            + CSV.formatted(""));
    lake.write("1.csv", "n", "1").refresh();
    assertThatThrownBy(lake.write("2.csv", "n", "0.5")::refresh).hasMessageContaining("big");
    Files.delete(lake.input("2.csv"));
    lake.write("3.csv", "n", "3").refresh();
    assertThat(lake.rows("t")).containsExactly("1.0", "3.0");
  }

  @Test
  void aRescuedValueNeverReachesAKeyedTableUnderAnotherName() throws IOException {
    lake.declare(
        table(
                "bronze",
                "code AS account, cents / 100 AS balance, note, seq, op, _rescued_data",
                CSV.formatted(""))
            + "CREATE STREAMING TABLE t FLOW AUTO CDC FROM STREAM bronze KEYS (account) APPLY AS DELETE WHEN op = 'D' SEQUENCE BY seq COLUMNS * EXCEPT (op, note)");
    String header = "code,cents,note,seq,op";
    lake.write("1.csv", header, "1,100,0,1,I", "2,200,0,1,I", "3,300,0,1,I").refresh();
    lake.write("2.csv", header, "A7,1,0,2,I", "1,lots,0,2,U", "2,n/a,0,2,D", "3,350,text,2,U")
        .refresh();
    assertThat(lake.select("SELECT account, balance FROM t ORDER BY 1"))
        .containsExactly("1|1.0", "3|3.5");
    assertThat(lake.select("SELECT _violations FROM t_quarantine"))
        .containsExactly("[type_mismatch]", "[type_mismatch]");
  }

  @Test
  void aFilterDoesNotDropARowForItsRescuedValue() throws IOException {
    lake.declare(table("t", "*", CSV.formatted("") + " WHERE n > 0"))
        .write("1.csv", "n", "1")
        .refresh();
    lake.write("2.csv", "n", "many").refresh();
    assertThat(lake.select("SELECT _raw FROM t_quarantine")).containsExactly("{\"n\":\"many\"}");
  }

  @Test
  void aRefreshThatLetsNothingThroughCommitsAndFails() throws IOException {
    lake.declare(table("t", "n", CSV.formatted(", schema => 'n INT'") + " WHERE n > 0"));
    lake.write("1.csv", "n", "x\n".repeat(10), "0").refresh();
    assertThatThrownBy(lake.write("2.csv", "n", "x\n".repeat(10))::refresh)
        .hasMessageContaining("type_mismatch in n");
    lake.write("3.csv", "n", "1").refresh();
    assertThat(lake.select("SELECT count(*) FROM t_quarantine")).containsExactly("20");
    assertThat(columnsOf("t")).isEqualTo("STRUCT<n: INT>");
  }
}
