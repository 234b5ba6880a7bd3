package dev.lakebeam.transforms.internal.target.debezium;

import static dev.lakebeam.transforms.internal.target.debezium.Connector.binlog;
import static dev.lakebeam.transforms.internal.target.debezium.Connector.wal;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tombstones whose deletes compaction has taken. */
class CompactedTopicTest extends WithConnector {
  @Test
  void aTombstoneDeletesOnlyWhereCompactionHasTakenItsDelete() throws Exception {
    for (int id = 1; id <= 4; id++) {
      source.change(0, binlog("t", 10 + id, 0), "c", id + ",'v':1");
    }
    source.change(0, binlog("t", 20, 0), "d", "1");
    source.change(0, binlog("t", 21, 0), "c", "1,'v':2");
    source.change(0, binlog("t", 20, 0), "d", "1");
    source.refresh();
    source.tombstone(0, 1);
    source.tombstone(0, 2);
    source.change(0, binlog("t", 30, 0), "c", "5,'v':1");
    source.tombstone(0, 3);
    source.change(0, binlog("t", 40, 0), "c", "3,'v':2");
    source.refresh();
    source.tombstone(0, 4);
    source.refresh();
    assertThat(rows("t")).containsExactly("1|2", "3|2", "5|1");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", ", maxOffsetsPerTrigger => 1"})
  void aTombstoneThatIsSentAgainGivesWayToTheRecordsAfterIt(String options) throws Exception {
    source.change(0, binlog("t", 21, 0), "c", "1,'v':2");
    source.change(0, binlog("t", 30, 0), "c", "9,'v':1");
    source.refresh();
    source.declare("", options);
    source.tombstone(0, 1);
    source.change(0, binlog("t", 21, 0), "c", "1,'v':2");
    // Compaction has also taken the first sending of this row.
    source.tombstone(0, 2);
    source.change(0, binlog("t", 25, 0), "c", "2,'v':2");
    assertThat(source.refresh()).isEmpty();
    assertThat(rows("t")).containsExactly("1|2", "2|2", "9|1");
  }

  @Test
  void aKeyMayBeDeletedAgainAndFilledWithinOneBinlogPosition() throws Exception {
    source.change(0, binlog("t", 10, 0), "c", "1,'v':1");
    source.change(0, binlog("t", 11, 0), "d", "1");
    source.tombstone(0, 1);
    source.change(0, binlog("t", 12, 0), "c", "1,'v':2");
    source.tombstone(0, 1);
    source.tombstone(0, 2);
    source.change(0, binlog("t", 12, 0), "c", "2,'v':2");
    source.refresh();
    assertThat(rows("t")).containsExactly("2|2");
  }

  @Test
  void aRowThatComesBackWithoutItsLargeValueIsReported() throws Exception {
    String update = "1,'v':2,'body':'__debezium_unavailable_value'";
    source.change(0, binlog("t", 21, 0), "c", "1,'v':1,'body':'large'");
    source.change(0, binlog("t", 22, 0), "u", update);
    source.refresh();
    source.tombstone(0, 1);
    assertThat(source.refresh()).isEmpty();
    source.change(0, binlog("t", 22, 0), "u", update);
    assertThat(source.refresh())
        .singleElement()
        .asString()
        .contains("db_t", "tombstone", "snapshot");
  }

  @Test
  void aKeyThatMayHaveBeenSharedAsksForASnapshot() throws Exception {
    source.change(0, wal("t", "false", 5, 6), "c", "1,'v':7");
    source.change(0, wal("t", "false", 5, 7), "c", "2,'v':7");
    source.refresh();
    // All that is left of an insert under the key 1, and the delete of the row that had it.
    source.tombstone(0, 1);
    assertThat(source.refresh())
        .singleElement()
        .asString()
        .contains("db_t", "compaction", "snapshot", "deferredKeys");

    source.change(0, wal("t", "incremental", 30, 31), "r", "1,'v':8");
    assertThat(source.refresh()).isEmpty();
    assertThat(rows("t")).containsExactly("1|8", "2|7");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void unlessTheUserOrAnUpdateShowsThatKeysAreNotDeferred(boolean user) throws Exception {
    source.tombstone(0, 1);
    source.tombstone(0, 2);
    source.change(0, wal("t", "false", 5, 7), "c", "3,'v':7");
    assertThat(source.refresh()).singleElement().asString().contains("compaction");

    source.declare(user ? ", 'lakebeam.debezium.deferredKeys' = 'false'" : "", "");
    source.change(0, wal("t", "false", 20, 21), user ? "c" : "u", (user ? 4 : 3) + ",'v':8");
    assertThat(source.refresh()).isEmpty();
  }

  @Test
  void aTombstoneReachesARowThatAnotherPartitionBrought() throws Exception {
    source.change(0, binlog("t", 9, 0), "c", "2,'v':1");
    source.change(0, binlog("t", 10, 0), "c", "4,'v':1");
    source.change(0, binlog("t", 11, 0), "c", "1,'v':1");
    source.change(1, binlog("t", 12, 0), "c", "3,'v':1");
    source.tombstone(1, 1);
    assertThat(source.refresh()).isEmpty();
    assertThat(rows("t")).containsExactly("2|1", "3|1", "4|1");
  }
}
