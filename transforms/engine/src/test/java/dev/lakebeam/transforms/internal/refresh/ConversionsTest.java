package dev.lakebeam.transforms.internal.refresh;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakebeam.sdk.TableOutcome;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a conversion makes of stored values, and what is said of it. */
class ConversionsTest {
  private static final String CSV = "STREAM read_files('@in', format => 'csv'%s)";
  private static final String JSON = "STREAM read_files('@in', format => 'json'%s)";
  private static final String TABLE = "CREATE STREAMING TABLE t AS SELECT * FROM ";

  private TestLake lake;

  @BeforeEach
  void start(@TempDir Path folder) {
    lake = new TestLake(folder);
  }

  private static String hint(String columns) {
    return ", schemaHints => '" + columns + "'";
  }

  private Forecast forecast() throws IOException {
    return Preflight.dry(lake.plan(RefreshRequest.EVERYTHING)).forecastOf("t");
  }

  @Test
  void aCheckpointKeepsOldPartitionValuesFromReaders() throws IOException {
    lake.declare(
        "CREATE STREAMING TABLE t PARTITIONED BY (day) AS SELECT * FROM " + CSV.formatted(""));
    lake.write("1.csv", "day,v", "2026-01-31,1").refresh();
    lake.write("2.csv", "day,v", "2026-02-01 10:00,2").refresh();
    String converted = "%020d.checkpoint.parquet".formatted(lake.snapshot("t").version() - 1);
    assertThat(lake.table("t").resolve("_delta_log").resolve(converted).exists()).isTrue();
  }

  @Test
  void aSequenceThatWouldChangeItsOrderIsRefusedBeforehand() throws IOException {
    String sql =
        "CREATE STREAMING TABLE t FLOW AUTO CDC FROM " + JSON + " KEYS (id) SEQUENCE BY at";
    lake.declare(sql.formatted(""))
        .write("1.json", "{'id':1,'at':'2026-01-31T09:00:00Z'}")
        .refresh();
    lake.declare(sql.formatted(hint("at TIMESTAMP")));
    assertThat(forecast().effect()).isEqualTo(Forecast.Effect.REFUSED);
  }

  @Test
  void onlyAConversionThatCannotFailIsPromised() throws IOException {
    lake.declare(TABLE + CSV.formatted("")).write("1.csv", "n,v", "1,01/02/2026").refresh();
    lake.declare(TABLE + CSV.formatted(hint("n DOUBLE")));
    assertThat(forecast().effect()).isEqualTo(Forecast.Effect.WIDEN);
    lake.declare(TABLE + CSV.formatted(hint("v DATE") + ", dateFormat => 'dd/MM/yyyy'"));
    assertThat(forecast().effect()).isEqualTo(Forecast.Effect.UNCHECKED);
  }

  @Test
  void aValueThatAnAlteredColumnTakesIsNoMisfit() throws IOException {
    lake.declare(TABLE + CSV.formatted("")).write("1.csv", "v", "1").refresh();
    lake.execute("ALTER TABLE t ALTER COLUMN v TYPE STRING");
    assertThat(lake.write("2.csv", "v", "n/a").refresh().get("t").notices()).isEmpty();
    assertThat(lake.rows("t")).containsExactly("1|null", "n/a|null");
  }

  @Test
  void theAdviceForAMisfitInAPayloadWorks() throws IOException {
    String sql =
        "CREATE STREAMING TABLES `r_{k}` %s FLOW MULTIPLEX PAYLOAD p SELECT k, p FROM "
            + JSON.formatted(hint("p STRING"));
    lake.declare(sql.formatted("")).write("1.json", "{'k':'a','p':{'amt':1}}").refresh();
    assertThat(lake.write("2.json", "{'k':'a','p':{'amt':'n/a'}}").refresh().values())
        .flatMap(TableOutcome::notices)
        .anyMatch(notice -> notice.contains("on the tables, as in (amt STRING)"));
    lake.declare(sql.formatted("(amt STRING)"))
        .write("3.json", "{'k':'a','p':{'amt':2}}")
        .refresh();
    assertThat(lake.select("SELECT amt FROM r_a")).containsExactlyInAnyOrder("1", "n/a", "2");
  }
}
