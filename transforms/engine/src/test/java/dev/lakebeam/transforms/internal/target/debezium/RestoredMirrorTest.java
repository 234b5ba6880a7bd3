package dev.lakebeam.transforms.internal.target.debezium;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakebeam.sdk.TableOutcome;
import dev.lakebeam.transforms.internal.refresh.RefreshRequest;
import dev.lakebeam.transforms.internal.refresh.TestLake;
import dev.lakebeam.transforms.internal.source.kafka.TestBroker;
import java.nio.file.Path;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RestoredMirrorTest {
  private static final String SOURCE = "'schema':'public','table':'users','txId':1,'lsn':";

  @Test
  void aMirrorGoesBackWithItsFlowOrNotAtAll(@TempDir Path folder) throws Exception {
    Connector connector = new Connector(folder, 1);
    TestLake lake = connector.lake;
    lake.declare(
        """
        CREATE STREAMING TABLE raw AS SELECT * FROM STREAM read_kafka(bootstrapServers => '%s', subscribe => '%s');
        CREATE STREAMING TABLES `db_{table}` TBLPROPERTIES ('lakebeam.debezium' = 'true') FLOW MULTIPLEX PAYLOAD value SELECT * FROM STREAM raw
        """
            .formatted(TestBroker.shared().servers(), connector.topic));
    connector.change(0, SOURCE + 10, "c", "1,'name':'ann'");
    connector.refresh();
    connector.change(0, SOURCE + 20, "c", "2,'name':'bad'");
    connector.refresh();

    assertThatThrownBy(() -> lake.execute("RESTORE TABLE db_users TO VERSION AS OF 0"))
        .hasMessageContaining("full refresh");
    lake.execute("DELETE FROM db_users; RESTORE TABLE db_users TO VERSION AS OF 1");
    assertThat(lake.rows("db_users")).containsExactly("1|ann", "2|bad");

    lake.execute("RESTORE TABLE raw TO VERSION AS OF 0 CASCADE");
    lake.attempt(RefreshRequest.EVERYTHING.selecting(Set.of("db_{table}")))
        .values()
        .forEach(TableOutcome::orThrow);
    assertThat(lake.rows("db_users")).containsExactly("1|ann");
    lake.refresh();
    assertThat(lake.rows("db_users")).containsExactly("1|ann", "2|bad");
  }
}
