package dev.lakebeam.transforms.internal.target.debezium;

import static dev.lakebeam.transforms.internal.target.debezium.Connector.wal;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.clients.admin.NewTopic;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Deletes that may hide a row. A filter stands for the cleaner, whose timing is its own. */
class MissingRecordsTest {
  @TempDir private Path folder;
  private Connector source;

  @BeforeEach
  void start() throws Exception {
    NewTopic topic = new NewTopic("dbz-" + UUID.randomUUID(), 2, (short) 1);
    source = new Connector(folder, topic.configs(Map.of("cleanup.policy", "compact")));
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4, 100})
  void aDeleteWhoseTransactionLacksRecordsIsQuarantinedWhereverRefreshesEnd(int limit)
      throws Exception {
    read(limit, "offset <> 2");
    source.change(0, wal("t", "false", 5, 6), "c", "1,'v':7");
    source.change(0, wal("t", "false", 5, 7), "c", "2,'v':7");
    source.change(0, wal("t", "false", 20, 21), "c", "1,'v':8");
    source.change(0, wal("t", "false", 20, 22), "c", "3,'v':8");
    source.change(0, wal("t", "false", 20, 23), "d", "1,'v':7");
    source.tombstone(0, 1);
    source.change(0, wal("t", "false", 30, 31), "d", "2,'v':7");

    assertThat(source.refresh()).singleElement().asString().contains("db_t", "compaction");
    assertThat(quarantined()).containsExactly("4|[missing_records]");
    assertThat(source.lake.rows("db_t")).containsExactly("3|8");
  }

  @Test
  void soIsOneThatIsTheFirstOfItsTableInATask() throws Exception {
    read(100, "offset <> 2");
    source.change(0, wal("t", "false", 5, 6), "c", "1,'v':0");
    source.refresh();
    source.change(0, wal("other", "false", 10, 11), "c", "9,'v':7");
    source.change(0, wal("t", "false", 20, 21), "c", "1,'v':8");
    source.change(0, wal("t", "false", 20, 22), "d", "1,'v':0");

    assertThat(source.refresh()).singleElement().asString().startsWith("db_t may differ");
    assertThat(quarantined()).containsExactly("3|[missing_records]");
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 100})
  void aTombstoneBeforeAnyOtherRecordIsReported(int limit) throws Exception {
    read(limit, "true");
    source.tombstone(0, 1);
    source.change(0, wal("t", "false", 30, 31), "c", "2,'v':7");

    assertThat(source.refresh()).singleElement().asString().contains("db_t", "compaction");
  }

  @Test
  void soIsOneAloneInItsPartition() throws Exception {
    source.tombstone(1, 1);
    source.change(0, wal("t", "false", 30, 31), "c", "2,'v':7");

    assertThat(source.refresh()).singleElement().asString().contains("db_t", "compaction");
    assertThat(quarantined()).containsExactly("0|[missing_records]");
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 100})
  void aGapOutsideTheTransactionHidesNothing(int limit) throws Exception {
    read(limit, "offset <> 1");
    for (int id = 1; id <= 3; id++) {
      source.change(0, wal("t", "false", 5, 5 + id), "c", id + ",'v':7");
    }
    source.change(0, wal("t", "false", 20, 21), "d", "1,'v':7");
    source.tombstone(0, 1);

    assertThat(source.refresh()).isEmpty();
    assertThat(source.lake.rows("db_t")).containsExactly("3|7");
  }

  @Test
  void norDoesOneInATableWhoseDeletesHaveOnlyKeys() throws Exception {
    source.change(0, wal("t", "false", 5, 6), "c", "1,'v':7");
    source.change(0, wal("t", "false", 5, 7), "c", "2,'v':7");
    source.change(0, wal("t", "false", 5, 8), "c", "3,'v':7");
    source.refresh();
    source.change(0, wal("t", "false", 20, 21), "d", "1,'v':0");
    source.refresh();
    source.tombstone(0, 1);
    source.tombstone(0, 2);

    assertThat(source.refresh()).isEmpty();
    assertThat(source.lake.rows("db_t")).containsExactly("3|7");
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 100})
  void norDoTheMarkersOfATopicThatIsNotCompacted(int limit) throws Exception {
    source = new Connector(folder, 1);
    read(limit, "true");
    source.change(0, wal("t", "false", 5, 6), "c", "1,'v':7");
    source.change(0, wal("t", "false", 5, 7), "c", "2,'v':7");
    source.change(0, wal("t", "false", 20, 21), "d", "2,'v':7");
    source.tombstone(0, 2);
    source.change(0, wal("t", "false", 30, 31), "c", "1,'v':8");
    source.change(0, wal("t", "false", 30, 32), "d", "1,'v':7");
    source.tombstone(0, 1);
    source.sendExactlyOnce();

    assertThat(source.refresh()).isEmpty();
    assertThat(source.lake.rows("db_t")).containsExactly("1|8");
  }

  private void read(int limit, String condition) throws Exception {
    source.lake.declare(
        source.pipeline("", ", maxOffsetsPerTrigger => " + limit) + " WHERE " + condition);
  }

  private List<String> quarantined() throws Exception {
    return source.lake.select("SELECT `offset`, _violations FROM db__quarantine");
  }
}
