package dev.lakebeam.transforms.internal.source.delta;

import static dev.lakebeam.sdk.internal.batch.Batches.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakebeam.delta.internal.data.ChangeWriter;
import dev.lakebeam.delta.internal.data.DataTables;
import dev.lakebeam.delta.internal.data.WriteBudget;
import dev.lakebeam.delta.internal.log.AddFile;
import dev.lakebeam.delta.internal.log.DeltaLog;
import dev.lakebeam.delta.internal.log.FileChanges;
import dev.lakebeam.delta.internal.log.KernelTables;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.delta.internal.log.TableChange;
import dev.lakebeam.delta.internal.log.TableProperties;
import dev.lakebeam.delta.internal.log.TableShape;
import dev.lakebeam.delta.internal.log.TestTables;
import dev.lakebeam.delta.internal.managed.Section;
import dev.lakebeam.delta.internal.upkeep.Optimize;
import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.Batches;
import dev.lakebeam.sdk.internal.sql.Sql;
import dev.lakebeam.sdk.internal.sql.ast.Reads;
import dev.lakebeam.sdk.internal.sql.ast.Relation;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.work.LocalRounds;
import dev.lakebeam.transforms.internal.refresh.TestLake;
import dev.lakebeam.transforms.internal.source.OpenedSource;
import dev.lakebeam.transforms.internal.source.SourceContext;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DeltaSourcesTest {
  private static final TableShape SHAPE = TestTables.VECTORS;
  private static final TableShape WITH_FEED =
      SHAPE.withProperty(TableProperties.CHANGE_FEED, "true");
  private static final String FEED = "STREAM t WITH (readChangeFeed = true)";

  @TempDir Path folder;
  private Section progress;

  @Test
  void aStreamTakesEachRowOnceAndPassesOverCompaction() throws IOException {
    assertThat(open("STREAM t", false).source()).isNull();
    append(SHAPE, 1, 2);
    DataTables.delete(append(SHAPE, 3), 0, 0);
    assertThat(refresh("STREAM t")).containsExactlyInAnyOrder(row(2L), row(3L));

    LocalRounds.run(Optimize.run(latest(), List.of(), null, Place.NOWHERE));
    OpenedSource idle = open("STREAM t", false);
    assertThat(idle.hasNews()).isFalse();
    assertThat(idle.save()).isEqualTo(progress);

    append(SHAPE, 5);
    append(SHAPE, 4);
    LocalRounds.run(Optimize.run(latest(), List.of(), null, Place.NOWHERE));
    assertThat(refresh("STREAM t")).containsExactly(row(5L), row(4L));
    assertThat(Batches.rows(open("STREAM t", true).source())).hasSize(4);
  }

  @Test
  void aDeleteStopsAStreamUnlessItIsSkipped() throws IOException {
    append(SHAPE, 1, 2);
    refresh("STREAM t");
    DataTables.delete(latest(), 0, 0);
    append(SHAPE, 3);
    assertThatThrownBy(() -> refresh("STREAM t"))
        .isInstanceOf(DataException.class)
        .hasMessageContainingAll("version 1", "rows of t", "skipChangeCommits", "readChangeFeed");
    assertThatThrownBy(() -> refresh(FEED)).hasMessageContaining("delta.enableChangeDataFeed");
    assertThat(refresh("STREAM t WITH (skipChangeCommits = true)")).containsExactly(row(3L));
  }

  @Test
  void aReplacedTableOrAGapInTheLogStopsAStream() throws IOException {
    append(SHAPE, 1);
    refresh("STREAM t");
    append(SHAPE, 2);
    append(SHAPE, 3);
    KernelTables.checkpoint(table(), 2);
    TestTables.commitFile(table(), 0).delete();
    TestTables.commitFile(table(), 1).delete();
    TestTables.forget(table());
    assertThatThrownBy(() -> refresh("STREAM t"))
        .hasMessageContainingAll("no longer holds version 1", "full refresh");

    table().deleteTree();
    append(SHAPE, 1);
    assertThatThrownBy(() -> refresh("STREAM t"))
        .hasMessageContainingAll("made anew", "full refresh");
  }

  @Test
  void theChangeFeedComesFromChangeFilesOrFromWhatACommitAddedAndRemoved() throws IOException {
    append(WITH_FEED, 1, 2, 3);
    assertThat(changes()).containsExactly("1 insert 0", "2 insert 0", "3 insert 0");

    new TestLake(folder.resolve("in"), table().parent())
        .execute("UPDATE t SET id = 20 WHERE id = 2");
    AddFile first =
        latest().files().stream().filter(file -> file.deletedRows() == 1).findFirst().orElseThrow();
    DataTables.delete(latest(), latest().files().indexOf(first), 2);
    Batch replacement = Batch.of(TestTables.SCHEMA, List.of(row(1L)));
    DataTables.written(TestTables.change(table()).withShape(WITH_FEED).overwriting(), replacement)
        .commit();

    List<String> changes = changes();
    assertThat(changes)
        .startsWith("2 update_preimage 1", "20 update_postimage 1", "3 delete 2")
        .endsWith("1 insert 3");
    assertThat(changes.subList(3, changes.size() - 1))
        .containsExactlyInAnyOrder("1 delete 3", "20 delete 3");
  }

  @Test
  void withinACommitOldRowsComeBeforeNewOnes() throws IOException {
    Snapshot snapshot = append(WITH_FEED, 1);
    refresh(FEED);
    Batch row = Batch.of(TestTables.SCHEMA, List.of(row(1L)));
    try (ChangeWriter feed = new ChangeWriter(table(), snapshot.metadata(), new WriteBudget())) {
      feed.write(row, ChangeWriter.INSERT);
      feed.write(row, ChangeWriter.DELETE);
      FileChanges replaced =
          FileChanges.replacing(snapshot.files(), List.of())
              .plus(FileChanges.feeding(feed.finish()));
      DataTables.written(TableChange.to(snapshot).with(replaced), row).commit();
    }
    assertThat(changes()).containsExactly("1 delete 1", "1 insert 1");
  }

  @Test
  void changesFromBeforeTheFeedWasOnAreNotGuessed() throws IOException {
    append(SHAPE, 1, 2);
    refresh("STREAM t");
    DataTables.delete(latest(), 0, 0);
    append(WITH_FEED, 3);
    assertThatThrownBy(() -> refresh(FEED)).hasMessageContainingAll("version 1", "was off");
  }

  @Test
  void aStreamStartsAtAVersionAndAgainThereOnAFullRefresh() throws IOException {
    append(SHAPE, 1);
    String stream = "STREAM t WITH (startingVersion = 'latest')";
    assertThat(refresh(stream)).isEmpty();
    append(SHAPE, 2);
    assertThat(refresh(stream)).containsExactly(row(2L));
    assertThat(Batches.rows(open(stream, true).source())).containsExactly(row(2L));
  }

  @Test
  void limitsCutTheFirstReadAndLaterCommitsAndLoseNothing() throws IOException {
    append(SHAPE, 1);
    append(SHAPE, 2);
    append(SHAPE, 3);
    String stream = "STREAM t WITH (maxFilesPerTrigger = 2)";
    assertThat(open(stream, false).backlog()).isEqualTo(1);
    List<Object> all = new ArrayList<>(refresh(stream));
    LocalRounds.run(Optimize.run(latest(), List.of(), null, Place.NOWHERE));
    TableChange twoFiles = TestTables.change(table());
    for (long id = 4; id <= 5; id++) {
      twoFiles = DataTables.written(twoFiles, Batch.of(TestTables.SCHEMA, List.of(row(id))));
    }
    twoFiles.commit();
    append(SHAPE, 6);
    all.addAll(refresh(stream));
    assertThat(all).hasSize(4);
    all.addAll(refresh("STREAM t WITH (maxBytesPerTrigger = '1b')"));
    assertThat(all).hasSize(5);
    all.addAll(refresh("STREAM t WITH (maxBytesPerTrigger = '1g')"));
    assertThat(all).containsExactlyInAnyOrder(row(1L), row(2L), row(3L), row(4L), row(5L), row(6L));
    assertThat(open(stream, false).hasNews()).isFalse();
    assertThat(Batches.rows(open(stream, true).source())).hasSize(6);
  }

  @Test
  void deletesCanBeIgnoredAndSkippedRowsAreCountedOnce() throws IOException {
    append(SHAPE, 1, 2);
    String stream = "STREAM t WITH (ignoreDeletes = true)";
    refresh(stream);
    DataTables.delete(latest(), 0, 0);
    append(SHAPE, 3);
    assertThat(refresh(stream)).containsExactly(row(3L));

    Batch others = Batch.of(TestTables.SCHEMA, List.of(row(7L), row(8L)));
    DataTables.written(TestTables.change(table()).overwriting(), others).commit();
    assertThatThrownBy(() -> refresh(stream)).hasMessageContaining("skipChangeCommits");
    String skipping = "STREAM t WITH (skipChangeCommits = true)";
    assertThat(open(skipping, false).notices())
        .singleElement()
        .asString()
        .contains("2 new rows of t");
    assertThat(refresh(skipping)).isEmpty();
    assertThat(open(skipping, false).notices()).isEmpty();
  }

  @Test
  void streamsAndChangesStartAtATime() throws IOException {
    for (int version = 0; version < 3; version++) {
      append(WITH_FEED, version);
      assertThat(
              Path.of(TestTables.commitFile(table(), version).path())
                  .toFile()
                  .setLastModified(86_400_000L * (version + 1)))
          .isTrue();
    }
    TestTables.forget(table());
    assertThat(
            Batches.rows(open("STREAM t WITH (startingTimestamp = '1970-01-03')", false).source()))
        .containsExactly(row(1L), row(2L));
    assertThat(
            Batches.rows(open("STREAM t WITH (startingTimestamp = '1969-01-01')", false).source()))
        .hasSize(3);
    assertThat(
            Batches.rows(open("STREAM t WITH (startingTimestamp = '2000-01-01')", false).source()))
        .isEmpty();
    assertThatThrownBy(() -> open("STREAM t WITH (startingTimestamp = '9000-01-01')", false))
        .hasMessageContaining("future");

    DataTables.delete(latest(), 0, 0);
    assertThat(refresh("table_changes('t', 2)"))
        .extracting(row -> row.get(1))
        .containsExactly("insert", "delete");
    assertThat(open("table_changes('t', 2)", false).hasNews()).isFalse();
    assertThat(refresh("table_changes('t', '1970-01-02 12:00', '1970-01-03 12:00')"))
        .extracting(row -> row.get(0))
        .containsExactly(1L);
  }

  @Test
  void aWholeTableIsNewsOnlyWhenItsRowsChanged() throws IOException {
    append(SHAPE, 1);
    append(SHAPE, 2);
    assertThat(refresh("t")).hasSize(2);
    LocalRounds.run(Optimize.run(latest(), List.of(), null, Place.NOWHERE));
    assertThat(open("t", false).hasNews()).isFalse();
    DataTables.delete(latest(), 0, 0);
    assertThat(open("t", false).hasNews()).isTrue();
    assertThat(refresh("t")).containsExactly(row(2L));
  }

  @Test
  void anEarlierVersionIsReadByNumberOrTime() throws IOException {
    append(SHAPE, 1);
    append(SHAPE, 2);
    assertThat(
            Path.of(TestTables.commitFile(table(), 0).path()).toFile().setLastModified(86_400_000))
        .isTrue();
    assertThat(refresh("t VERSION AS OF 0")).containsExactly(row(1L));
    assertThat(open("t VERSION AS OF 0", false).hasNews()).isFalse();
    assertThat(refresh("t TIMESTAMP AS OF '1970-01-03'")).containsExactly(row(1L));
    assertThatThrownBy(() -> refresh("t TIMESTAMP AS OF 'soon'"))
        .isInstanceOf(DefinitionException.class)
        .hasMessageContaining("'soon'");
    assertThatThrownBy(() -> refresh("t VERSION AS OF 9")).isInstanceOf(DataException.class);
  }

  @Test
  void optionsThatAreNotBuiltAreRefusedByName() {
    Map.of(
            "STREAM t WITH (ignoreChanges = true)", "ignorechanges",
            "STREAM t WITH (readChangeFeed = 'yes')", "true, false",
            "STREAM t WITH (readChangeFeed = true, skipChangeCommits = true)", "keep one",
            "t WITH (skipChangeCommits = true)", "only to a stream",
            "delta.`/nowhere`", "no Delta table")
        .forEach(
            (from, says) ->
                assertThatThrownBy(() -> open(from, false))
                    .isInstanceOf(DefinitionException.class)
                    .hasMessageContaining(says));
  }

  private OpenedSource open(String from, boolean fromStart) throws IOException {
    Relation.Table reference = (Relation.Table) Reads.of(Sql.query("SELECT * FROM " + from)).get(0);
    SourceContext context =
        new SourceContext(
            progress, Location.of(folder), fromStart, System.currentTimeMillis() * 1000);
    return DeltaSources.spec(reference, table()).open(context);
  }

  private List<List<Object>> refresh(String from) throws IOException {
    OpenedSource opened = open(from, false);
    progress = opened.save();
    return Batches.rows(opened.source());
  }

  private List<String> changes() throws IOException {
    return refresh(FEED).stream()
        .map(row -> row.get(0) + " " + row.get(1) + " " + row.get(2))
        .toList();
  }

  private Snapshot append(TableShape shape, long... ids) throws IOException {
    return DataTables.append(table(), shape, Arrays.stream(ids).mapToObj(id -> row(id)).toList());
  }

  private Location table() {
    return Location.of(folder.resolve("t"));
  }

  private Snapshot latest() throws IOException {
    return new DeltaLog(table()).latest();
  }

  @Test
  void aRemovalMayLeaveOutItsNullPartitionValuesAsSparksDo() throws IOException {
    TestLake lake = new TestLake(folder.resolve("in"), table().parent());
    lake.execute(
        "CREATE TABLE t (id INT, p INT) PARTITIONED BY (p) TBLPROPERTIES (delta.enableChangeDataFeed = true);"
            + " INSERT INTO t VALUES (1, NULL)");
    AddFile file = latest().files().get(0);
    TestTables.commitRaw(
        table(),
        "{'remove':{'path':'%s','dataChange':true,'extendedFileMetadata':true,'partitionValues':{},'size':%d}}"
            .formatted(file.path(), file.size()));

    assertThat(lake.select("SELECT id, p, _change_type FROM table_changes('t', 2)"))
        .containsExactly("1|null|delete");
  }
}
