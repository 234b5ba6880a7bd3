package dev.lakebeam.transforms.internal.statement;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakebeam.delta.internal.log.Protocol;
import dev.lakebeam.sdk.Remedy;
import dev.lakebeam.sdk.TableOutcome;
import dev.lakebeam.transforms.internal.refresh.RefreshRequest;
import dev.lakebeam.transforms.internal.refresh.TestLake;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ColumnStatementsTest {
  private static final String FILES = "STREAM read_files('@in', format => 'json')";
  private static final String ROUTED =
      "CREATE STREAMING TABLES `b_{k}` (CONSTRAINT small EXPECT (id < 9) ON VIOLATION QUARANTINE) COMMENT 'All of {k}' FLOW MULTIPLEX PAYLOAD p SELECT k, p FROM STREAM read_files('@in', format => 'json', schemaHints => 'p STRING')";

  private TestLake lake;

  @BeforeEach
  void start(@TempDir Path folder) {
    lake = new TestLake(folder);
  }

  @Test
  void aRenameTakesTheQuarantineAndRescuedValuesAlongAndStreamsGoOn() throws IOException {
    String bronze =
        "CREATE STREAMING TABLE t (CONSTRAINT c EXPECT (id > 0) ON VIOLATION QUARANTINE) PARTITIONED BY (%1$s) AS SELECT id, amt AS %1$s, _rescued_data FROM "
            + FILES
            + ";";
    String copy = "CREATE STREAMING TABLE copy AS SELECT id, %1$s AS n FROM STREAM t;";
    lake.declare((bronze + copy).formatted("amt"))
        .write("1.json", "{'id':1,'amt':10}", "{'id':0,'amt':5}")
        .refresh();
    lake.declare(bronze.formatted("amt"))
        .write("2.json", "{'id':2,'amt':20}", "{'id':3,'amt':'x'}")
        .refresh();
    Protocol protocol = lake.snapshot("t").protocol();

    lake.execute("ALTER TABLE t RENAME COLUMN amt TO amount");
    lake.declare((bronze + copy).formatted("amount"))
        .write("3.json", "{'id':4,'amt':40}")
        .refresh();
    assertThat(lake.rows("t"))
        .containsExactly("1|10|null", "2|20|null", "3|null|{\"amount\":\"x\"}", "4|40|null");
    assertThat(lake.rows("copy")).containsExactly("1|10", "2|20", "4|40");
    assertThat(lake.select("SELECT amount FROM t_quarantine")).containsExactly("5");
    assertThat(lake.snapshot("t").protocol()).isEqualTo(protocol);
  }

  @Test
  void aDropTakesTheRescuedValuesToo() throws IOException {
    lake.declare(
        "CREATE STREAMING TABLE t TBLPROPERTIES (delta.columnMapping.mode = 'name') AS SELECT * FROM "
            + FILES);
    lake.write("1.json", "{'id':1,'pin':7,'user':{'a':1,'b':2}}").refresh();
    lake.write("2.json", "{'id':2,'pin':'x','user':{'a':'y','b':'z'}}").refresh();
    assertThatThrownBy(() -> lake.execute("ALTER TABLE t DROP COLUMNS (pin, nope)"))
        .hasMessageContaining("no column nope");
    assertThatThrownBy(() -> lake.execute("ALTER TABLE t DROP COLUMNS (user.a, user.b)"))
        .hasMessageContaining("nothing left");
    long version = lake.snapshot("t").version();
    lake.execute("ALTER TABLE t DROP COLUMNS IF EXISTS (pin, user.b, nope)");
    assertThat(lake.snapshot("t").version()).isEqualTo(version + 1);
    lake.execute("ALTER TABLE t RENAME COLUMN user.a TO age");
    assertThat(lake.select("SELECT id, user.age, _rescued_data FROM t ORDER BY id"))
        .containsExactly("1|1|null", "2|null|{\"user\":{\"age\":\"y\"}}");
  }

  @Test
  void aDropTakesTheValueOutOfTheQuarantinesTextsAndAReplayDoesNotBringItBack() throws IOException {
    String sql =
        "CREATE STREAMING TABLE t AS SELECT id, pin AS secret, code, code + 1 AS next FROM STREAM read_files('@in', format => 'json', schema => 'id %s, pin STRING, code INT')";
    lake.declare(sql.formatted("INT"))
        .write(
            "1.json",
            "{'id':1,'pin':'zq7x','code':1}",
            "{'id':'b','pin':'zq7x','code':5}",
            "{'id':3,'pin':'cut off")
        .refresh();

    assertThat(
            lake.execute(
                "ALTER TABLE t DROP COLUMNS (secret, code); ALTER TABLE t ALTER COLUMN id TYPE STRING"))
        .anyMatch(
            line ->
                line.startsWith("1 of the records in t_quarantine")
                    && line.contains("DELETE FROM"));
    assertThat(lake.rows("t_quarantine")).hasSize(2).noneMatch(row -> row.contains("zq7x"));
    lake.declare(sql.formatted("STRING").replace(" code, code", " code"))
        .execute("REPLAY QUARANTINE OF t");
    assertThat(lake.select("SELECT id, secret, next FROM t ORDER BY id"))
        .containsExactly("1|null|2", "b|null|6");
  }

  @Test
  void aDropFromARoutedTableLeavesItsSiblingsRecordsWhole() throws IOException {
    lake.declare(ROUTED)
        .write(
            "1.json",
            "{'k':'a','p':{'id':1,'pin':'x'}}",
            "{'k':'a','p':{'id':9,'pin':'zq7x'}}",
            "{'k':'b','p':{'id':9,'pin':'kept'}}")
        .refresh();
    lake.execute("ALTER TABLE b_a DROP COLUMN pin");
    assertThat(lake.rows("b__quarantine"))
        .hasSize(2)
        .noneMatch(row -> row.contains("zq7x"))
        .anyMatch(row -> row.contains("kept"));
  }

  @Test
  void aTypeThatIsSetByHandStaysAndTakesRescuedValues() throws IOException {
    lake.declare("CREATE STREAMING TABLE t AS SELECT * FROM " + FILES)
        .write("1.json", "{'n':1}")
        .refresh();
    lake.write("2.json", "{'n':'A7'}").refresh();
    lake.execute("ALTER TABLE t ALTER COLUMN n TYPE STRING");
    lake.write("3.json", "{'n':2}", "{'n':'B8'}").refresh();
    assertThat(lake.rows("t")).containsExactly("1|null", "2|null", "A7|null", "B8|null");
    assertThatThrownBy(() -> lake.execute("ALTER TABLE t ALTER COLUMN n TYPE INT"))
        .hasMessageContaining("A7");
  }

  @Test
  void aViewAndAKeyAreRefused() throws IOException {
    lake.declare(
        "CREATE MATERIALIZED VIEW v AS SELECT 1 AS a, 2 AS b; CREATE STREAMING TABLE t FLOW AUTO CDC FROM "
            + FILES
            + " KEYS (id) SEQUENCE BY seq");
    lake.write("1.json", "{'id':1,'seq':1,'n':1}").refresh();
    assertThatThrownBy(() -> lake.execute("ALTER TABLE v DROP COLUMN a"))
        .hasMessageContaining("Change the query");
    assertThatThrownBy(() -> lake.execute("ALTER TABLE t DROP COLUMNS (n, id)"))
        .hasMessageContaining("id cannot be dropped");
  }

  @Test
  void aRoutedTableIsConvertedApartFromTheOthers() throws IOException {
    lake.declare(ROUTED)
        .write("1.json", "{'k':'a','p':{'id':1,'n':1}}", "{'k':'b','p':{'id':1,'n':1}}")
        .refresh();
    lake.execute("ALTER TABLE b_a ALTER COLUMN n TYPE DECIMAL(5,1)");
    lake.write(
            "2.json",
            "{'k':'a','p':{'id':2,'n':0.5}}",
            "{'k':'a','p':{'id':3,'n':0.25}}",
            "{'k':'b','p':{'id':2,'n':0.25}}")
        .refresh();
    assertThat(lake.select("SELECT n FROM b_a ORDER BY id")).containsExactly("1.0", "0.5", "null");
    assertThat(lake.select("SELECT n FROM b_b ORDER BY id")).containsExactly("1.0", "0.25");
    assertThat(lake.snapshot("b_a").metadata().comment()).isEqualTo("All of a");
  }

  @Test
  void aFullRefreshMayNameOneRoutedTable() throws IOException {
    lake.declare(ROUTED)
        .write(
            "1.json",
            "{'k':'a','p':{'id':1,'n':1}}",
            "{'k':'a','p':{'id':9}}",
            "{'k':'b','p':{'id':1}}",
            "{'p':{}}")
        .refresh();
    lake.write("2.json", "{'k':'a','p':{'id':2,'n':'x'}}").refresh();
    lake.execute("DELETE FROM b_b");
    lake.write(
        "3.json",
        "{'k':'a','p':{'id':3,'n':3}}",
        "{'k':'a','p':{'id':10}}",
        "{'k':'b','p':{'id':2}}");
    lake.attempt(RefreshRequest.EVERYTHING.with(Remedy.FULL_REFRESH, List.of("b_a")))
        .values()
        .forEach(TableOutcome::orThrow);
    lake.refresh();
    assertThat(lake.rows("b_a")).containsExactly("a|1|1|null", "a|2|x|null", "a|3|3|null");
    assertThat(lake.rows("b_b")).containsExactly("b|2|null");
    assertThat(lake.select("SELECT _violations FROM b__quarantine ORDER BY 1"))
        .containsExactly("[null_route]", "[small]", "[small]");
  }
}
