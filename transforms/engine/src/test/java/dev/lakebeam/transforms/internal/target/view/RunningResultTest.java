package dev.lakebeam.transforms.internal.target.view;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakebeam.transforms.internal.refresh.TestLake;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RunningResultTest {
  @Test
  void aJoinedTableChangesTheResultWithNoNewInput(@TempDir Path folder) throws IOException {
    TestLake lake = new TestLake(folder);
    lake.execute(
        "CREATE TABLE b AS SELECT 'ann' c, 1 a; CREATE TABLE dim AS SELECT 'ann' c, 'N' r");
    lake.declare(
            "CREATE STREAMING TABLE t AS SELECT g.c, n, r FROM (SELECT c, sum(a) n FROM STREAM b GROUP BY c) g JOIN dim ON g.c = dim.c")
        .refresh();
    lake.execute("UPDATE dim SET r = 'E'");
    lake.refresh();
    assertThat(lake.rows("t")).containsExactly("ann|1|E");

    lake.execute("INSERT INTO dim VALUES ('bob', 'S')");
    lake.refresh();
    long version = lake.snapshot("t").version();
    lake.refresh();
    assertThat(lake.snapshot("t").version()).isEqualTo(version);
  }

  @Test
  void aRefusalSpellsIntervalsOut(@TempDir Path folder) throws IOException {
    TestLake lake = new TestLake(folder);
    lake.execute("CREATE TABLE b AS SELECT TIMESTAMP'2026-01-01 00:10' ts");
    String query =
        "CREATE STREAMING TABLE t AS SELECT count(*) n FROM STREAM b GROUP BY session_window(ts, '%s')";
    lake.declare(query.formatted("1 hour")).refresh();

    assertThatThrownBy(() -> lake.declare(query.formatted("2 hours 5 minutes")).refresh())
        .hasMessageContainingAll("'1 hour'", "'2 hours 5 minutes'");
  }
}
