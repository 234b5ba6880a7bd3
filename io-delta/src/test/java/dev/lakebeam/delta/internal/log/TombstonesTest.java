package dev.lakebeam.delta.internal.log;

import static dev.lakebeam.delta.internal.log.TestTables.SHAPE;
import static dev.lakebeam.delta.internal.log.TestTables.append;
import static dev.lakebeam.delta.internal.log.TestTables.change;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lakebeam.sdk.internal.storage.Location;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Removed files stay in checkpoints, where other engines' VACUUM looks, and out of memory. */
class TombstonesTest {
  private static final int MANY = 33_000;

  @TempDir Path folder;
  private Location table;

  @BeforeEach
  void create() throws IOException {
    table = Location.of(folder);
    change(table).withShape(SHAPE.withProperties(Map.of("delta.checkpointInterval", "1"))).commit();
  }

  private void remove(String prefix, int count, long time) throws IOException {
    TestTables.commitRaw(
        table,
        IntStream.range(0, count)
            .mapToObj(
                i -> "{'remove':{'path':'" + prefix + i + "','deletionTimestamp':" + time + "}}")
            .toArray(String[]::new));
  }

  private static List<String> tombstones(Snapshot snapshot) throws IOException {
    List<String> paths = new ArrayList<>();
    snapshot.visitTombstones(file -> paths.add(file.path()));
    return paths;
  }

  @Test
  void theyPassFromCheckpointToCheckpointUntilTheyExpireOrComeBack() throws IOException {
    long now = System.currentTimeMillis();
    remove("expired", 5, now - Duration.ofDays(8).toMillis());
    remove("old", MANY, now - Duration.ofDays(6).toMillis());
    append(table, 1).commit();
    remove("new", 3, now);
    Snapshot copied = append(table, 2).commit();
    assertThat(new HashSet<>(tombstones(copied))).hasSize(MANY + 3);

    LogState state = new LogReader(table).afresh(copied.version());
    assertThat(state.checkpoint().tombstones()).as("skipped unread").isEqualTo(MANY + 3);
    assertThat(state.heapBytes()).isLessThan(2000);
    assertThat(TestTables.idsByKernel(table)).containsExactly(1L, 2L);

    TestTables.commitRaw(table, "{'add':{'path':'old7','size':1}}");
    Snapshot revived = append(table, 3).commit();
    assertThat(revived.fileCount()).isEqualTo(4);
    assertThat(new LogReader(table).afresh(revived.version()).checkpoint().tombstones())
        .isEqualTo(MANY + 2);

    TestTables.commitRaw(table, "{'commitInfo':{}}");
    LogState later = new LogReader(table).latest();
    CheckpointWriter.write(later, now + Duration.ofDays(2).toMillis());
    assertThat(tombstones(later.snapshot())).containsExactlyInAnyOrder("new0", "new1", "new2");
  }

  /** delta-rs cannot write a checkpoint after one whose tombstones have such an entry. */
  @Test
  void aCheckpointLeavesOutTheirNullPartitionValues() throws IOException {
    TestTables.commitRaw(
        table,
        "{'remove':{'path':'x','deletionTimestamp':%d,'extendedFileMetadata':true,'size':1,'partitionValues':{'p':null,'q':'a'}}}"
            .formatted(System.currentTimeMillis()));
    List<RemoveFile> stored = new ArrayList<>();

    append(table, 1).commit().visitTombstones(stored::add);

    assertThat(stored).extracting(RemoveFile::partitionValues).containsExactly(Map.of("q", "a"));
  }
}
