package dev.lakebeam.transforms.internal.target.cdc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakebeam.transforms.internal.refresh.TestLake;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ErasedKeysTest {
  private static final String ANN = "ann@example.com";

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void anErasureWritesNoFileWithTheKey(int type, @TempDir Path folder) throws IOException {
    TestLake lake = new TestLake(folder);
    lake.declare(
            "CREATE STREAMING TABLE t FLOW AUTO CDC FROM STREAM read_files('@in', format => 'csv') KEYS (email) SEQUENCE BY seq STORED AS SCD TYPE "
                + type)
        .write("1.csv", "email,seq", ANN + ",1", "bob@example.com,1")
        .refresh();
    List<?> before = lake.filesHolding(ANN);

    lake.execute("ERASE FROM t WHERE email = '" + ANN + "'");
    assertThat(lake.select("SELECT email FROM t")).containsExactly("bob@example.com");
    assertThat(lake.filesHolding(ANN))
        .filteredOn(file -> file.toString().contains("state"))
        .allMatch(before::contains);
  }

  @Test
  void anErasureBySeveralColumnsOrByAnotherLeavesNoNewFileWithTheKey(@TempDir Path folder)
      throws IOException {
    TestLake lake = new TestLake(folder);
    lake.declare(
        """
        CREATE STREAMING TABLE raw AS SELECT * FROM STREAM read_files('@in', format => 'csv');
        CREATE TEMPORARY VIEW twice AS SELECT email AS address, email, seq FROM STREAM raw;
        CREATE STREAMING TABLE t FLOW AUTO CDC FROM STREAM twice KEYS (email) SEQUENCE BY seq COLUMNS address, email;
        CREATE STREAMING TABLE u FLOW AUTO CDC FROM STREAM raw KEYS (email) SEQUENCE BY seq COLUMNS id, email
        """);
    // Enough generations of state for the erasure's own merge to fold them.
    for (int seq = 0; seq < 4; seq++) {
      lake.write(seq + ".csv", "id,email,seq", "1," + ANN + "," + seq).refresh();
    }
    List<?> before = lake.filesHolding(ANN);

    lake.execute("ERASE FROM u WHERE id = 1; ERASE FROM raw WHERE email = '" + ANN + "'");
    assertThat(lake.rows("t")).isEmpty();
    assertThat(lake.filesHolding(ANN)).allMatch(before::contains);
  }
}
