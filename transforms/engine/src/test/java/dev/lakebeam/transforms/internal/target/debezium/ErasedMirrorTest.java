package dev.lakebeam.transforms.internal.target.debezium;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakebeam.sdk.TableOutcome;
import dev.lakebeam.transforms.internal.refresh.TestLake;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ErasedMirrorTest {
  private static final String ANN = "ann.zq7x@example.com";

  @TempDir Path folder;
  private Connector connector;
  private int lsn;

  private void change(String table, String op, int id, String email) {
    connector.change(0, source(table), op, "%d,'email':'%s'".formatted(id, email));
  }

  private void keyless(String table, int id, String email) {
    connector.send(
        0,
        null,
        "'after':{'id':%d,'email':'%s'},'op':'c','source':{'name':'src','db':'shop',%s}"
            .formatted(id, email, source(table)));
  }

  private String source(String table) {
    return "'schema':'public','table':'%s','lsn':%d,'txId':1".formatted(table, lsn += 10);
  }

  @ParameterizedTest
  @ValueSource(strings = {"id = 1", "email = '" + ANN + "'"})
  void theValueLeavesTheMirrorAndTheQuarantineAndStaysOut(String condition) throws Exception {
    connector = new Connector(folder, 1);
    TestLake lake = connector.lake;
    change("users", "c", 1, ANN);
    change("users", "c", 2, "bob");
    change("orders", "c", 1, "cy");
    keyless("users", 1, ANN);
    keyless("users", 3, "di");
    keyless("orders", 1, "cy");
    connector.refresh();

    assertThat(lake.execute("ERASE FROM db_users WHERE " + condition))
        .contains("db_users|1", "db__quarantine|1");
    change("users", "u", 1, ANN);
    change("users", "u", 2, "bobby");
    keyless("users", 1, ANN);
    connector.refresh();
    for (int rebuilds = 0; rebuilds < 2; rebuilds++) {
      assertThat(lake.rows("db_users")).containsExactly("2|bobby");
      assertThat(lake.rows("db_orders")).containsExactly("1|cy");
      assertThat(lake.rows("db__quarantine")).hasSize(2);
      lake.rebuild(false).values().forEach(TableOutcome::orThrow);
    }
    lake.sweepAfter(Duration.ofDays(31));
    assertThat(lake.filesHolding(ANN)).isEmpty();
  }
}
