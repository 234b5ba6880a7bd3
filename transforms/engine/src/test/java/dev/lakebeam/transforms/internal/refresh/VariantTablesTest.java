package dev.lakebeam.transforms.internal.refresh;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class VariantTablesTest {
  private static final String RAW =
      "CREATE STREAMING TABLE raw AS SELECT * FROM STREAM read_files('@in', format => 'json', singleVariantColumn => 'v');";

  private TestLake lake;

  @BeforeEach
  void start(@TempDir Path folder) {
    lake = new TestLake(folder);
  }

  @Test
  void recordsFlowThroughKeyedTablesAndViews() throws IOException {
    lake.declare(
        RAW
            + """
            CREATE STREAMING TABLE latest FLOW AUTO CDC
              FROM (SELECT v:id::INT AS id, v:at::INT AS at, v:body AS body FROM STREAM raw)
              KEYS (id) SEQUENCE BY at;
            CREATE MATERIALIZED VIEW members REFRESH POLICY INCREMENTAL STRICT AS
              SELECT id, key, value FROM latest, LATERAL variant_explode(body);
            CREATE MATERIALIZED VIEW newest REFRESH POLICY INCREMENTAL STRICT AS
              SELECT max_by(body, at) AS body FROM latest""");
    lake.write(
            "1.json",
            "{\"id\": 1, \"at\": 1, \"body\": {\"é\": [1.50, null], \"a\": \"x\"}}",
            "{\"id\": 2, \"at\": 2, \"body\": [true]}",
            "{\"id\": 3, \"at\": 3, \"body\": null}")
        .refresh();
    assertThat(lake.rows("members")).containsExactly("1|a|\"x\"", "1|é|[1.5,null]", "2|null|true");

    lake.write("2.json", "{\"id\": 1, \"at\": 4, \"body\": {\"b\": {}}}").refresh();

    assertThat(lake.rows("members")).containsExactly("1|b|{}", "2|null|true");
    assertThat(lake.rows("newest")).containsExactly("{\"b\":{}}");
    assertThat(lake.select("SELECT id FROM latest WHERE is_variant_null(body)"))
        .containsExactly("3");
    assertThat(lake.snapshot("latest").protocol().readerFeatures()).containsExactly("variantType");
  }

  @Test
  void whatIsNoVariantIsQuarantinedWhole() throws IOException {
    lake.declare(RAW).write("1.json", "{\"a\": 1}", "{\"a\": 1, \"a\": 2}", "{\"a\"").refresh();

    assertThat(lake.rows("raw")).containsExactly("{\"a\":1}");
    assertThat(lake.select("SELECT _raw FROM raw_quarantine"))
        .containsExactlyInAnyOrder("{\"a\": 1, \"a\": 2}", "{\"a\"");
  }

  @Test
  void aHintMakesOneColumnAVariant() throws IOException {
    lake.declare(
            "CREATE STREAMING TABLE t AS SELECT k, v FROM STREAM read_files('@in', format => 'json', schemaHints => 'v VARIANT')")
        .write("1.json", "{\"k\": 1, \"v\": {\"a\": 1}}", "{\"k\": 2, \"v\": \"x\\n\"}")
        .refresh();
    lake.write("2.json", "{\"k\": 3, \"v\": 2.5}").refresh();

    assertThat(lake.rows("t")).containsExactly("1|{\"a\":1}", "2|\"x\\n\"", "3|2.5");
  }

  @Test
  void largeValuesSurviveEdits() throws IOException {
    String large =
        "to_json(map_from_entries(transform(sequence(100, 999), i -> (concat('k', i), array(string(i), repeat('x', i))))))";
    lake.execute(
        "CREATE TABLE t AS SELECT id, parse_json("
            + large
            + ") AS v FROM range(3);"
            + "DELETE FROM t WHERE id = 0; UPDATE t SET v = v:k101[0] WHERE id = 1");

    assertThat(lake.select("SELECT v::INT FROM t WHERE id = 1")).containsExactly("101");
    assertThat(
            lake.select("SELECT to_json(v) = " + large + ", length(v:k999[1]) FROM t WHERE id = 2"))
        .containsExactly("true|999");
  }

  @Test
  void aVariantIsNoKey() throws IOException {
    lake.declare(RAW).write("1.json", "{\"a\": 1}").refresh();

    for (String query :
        List.of(
            "SELECT count(*) FROM raw GROUP BY v:a",
            "SELECT DISTINCT v FROM raw",
            "SELECT * FROM raw ORDER BY v",
            "SELECT * FROM raw a JOIN raw b USING (v)",
            "SELECT v FROM raw UNION SELECT v FROM raw",
            "SELECT count(*) OVER (PARTITION BY v) FROM raw")) {
      assertThatThrownBy(() -> lake.select(query)).hasMessageContaining("a VARIANT has no order");
    }
    for (String table :
        List.of(
            "CREATE STREAMING TABLE t PARTITIONED BY (v) AS SELECT 1 AS k, v FROM STREAM raw",
            "CREATE STREAMING TABLE t CLUSTER BY (v) AS SELECT 1 AS k, v FROM STREAM raw",
            "CREATE STREAMING TABLE t FLOW AUTO CDC FROM (SELECT 1 AS k, v FROM STREAM raw) KEYS (k) SEQUENCE BY v",
            "CREATE STREAMING TABLE t FLOW AUTO CDC FROM (SELECT 1 AS k, v FROM STREAM raw) KEYS (v) SEQUENCE BY k")) {
      assertThatThrownBy(() -> lake.declare(RAW + table).refresh())
          .as(table)
          .hasMessageContaining("VARIANT");
    }
  }
}
