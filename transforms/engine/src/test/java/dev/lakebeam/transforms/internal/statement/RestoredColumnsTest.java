package dev.lakebeam.transforms.internal.statement;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakebeam.transforms.internal.refresh.TestLake;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RestoredColumnsTest {
  @Test
  void aCascadeNamesTheColumnsThatComeBack(@TempDir Path folder) throws IOException {
    TestLake lake = new TestLake(folder);
    String query = "CREATE STREAMING TABLE t AS SELECT c, max(a) %s FROM STREAM b GROUP BY c";
    String rename = "ALTER TABLE t RENAME COLUMN old TO most";
    lake.execute("CREATE TABLE b AS SELECT 'ann' c, 2 a");
    lake.declare(query.formatted("old")).refresh();
    lake.execute("INSERT INTO b VALUES ('ann', 5)");
    lake.refresh();
    lake.execute(rename);

    assertThat(lake.execute("RESTORE TABLE b TO VERSION AS OF 0 CASCADE"))
        .anyMatch(line -> line.contains("renamed or dropped: old."));
    lake.execute(rename + "; INSERT INTO b VALUES ('ann', 1)");
    lake.declare(query.formatted("most")).refresh();
    assertThat(lake.select("SELECT most FROM t")).containsExactly("2");
  }
}
