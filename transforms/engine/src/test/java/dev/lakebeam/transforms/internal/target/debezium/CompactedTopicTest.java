package dev.lakebeam.transforms.internal.target.debezium;

import static dev.lakebeam.transforms.internal.target.debezium.Connector.binlog;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tombstones whose deletes compaction has taken. */
class CompactedTopicTest {
  private Connector source;

  @BeforeEach
  void start(@TempDir Path folder) throws Exception {
    source = new Connector(folder, 2);
  }

  private List<String> rows(String table) throws IOException {
    return source.lake.rows("db_" + table);
  }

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
