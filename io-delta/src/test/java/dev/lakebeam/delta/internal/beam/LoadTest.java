package dev.lakebeam.delta.internal.beam;

import static dev.lakebeam.sdk.internal.batch.Batches.row;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakebeam.delta.internal.log.ConflictException;
import dev.lakebeam.delta.internal.log.KernelTables;
import dev.lakebeam.delta.internal.log.TableShape;
import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.rows.TestRows;
import dev.lakebeam.sdk.internal.sql.Sql;
import dev.lakebeam.sdk.internal.storage.FaultyStorage;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.sdk.internal.work.RunWork;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.testing.TestStream;
import org.apache.beam.sdk.transforms.Create;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.util.CoderUtils;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollectionTuple;
import org.apache.beam.sdk.values.TupleTagList;
import org.joda.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class LoadTest {
  private static final TableShape SHAPE = TableShape.of(Sql.columns("id BIGINT, tag STRING"));
  private static final Duration INTERVAL = Duration.standardSeconds(1);

  @TempDir Path folder;

  @Test
  void aReplayAddsEachPartOnceHoweverItGroupsThem() throws IOException {
    DataFiles table = table(false);
    List<Part> parts = List.of(part(table, 1), part(table, 2), part(table, 3));

    for (int[] range : new int[][] {{0, 1}, {0, 2}, {0, 1}, {1, 3}, {0, 3}}) {
      commit(Load.of(parts.subList(range[0], range[1])), table);
    }

    assertThat(stored()).containsExactlyInAnyOrder(tagged(1), tagged(2), tagged(3));
  }

  @Test
  void anAttemptThatAnotherOvertookCommitsNothing() throws IOException {
    DataFiles table = table(false);
    Part first = part(table, 1);
    Part second = part(table, 2);
    commit(Load.of(List.of(first)), table);

    assertThatThrownBy(
            () -> table.commit(List.of(first.content(), second.content()), 2, 0, second.ticket()))
        .isInstanceOf(ConflictException.class);
  }

  @ParameterizedTest
  @EnumSource
  void aRetryAfterAnyFaultLeavesTheRowOnce(FaultyStorage.Fault fault) throws IOException {
    FaultyStorage storage = new FaultyStorage();
    boolean reached = true;
    for (int write = 0; reached; write++) {
      Path path = folder.resolve("t" + write);
      DataFiles table = new DataFiles(storage.at(path), SHAPE, false);
      Load load = Load.of(List.of(part(table, 1)));

      reached = storage.run(fault, write, () -> commit(load, table));
      commit(load, table);

      assertThat(KernelTables.rows(Location.of(path))).containsExactly(tagged(1));
    }
  }

  @Test
  void aTableThatLostEarlierCommitsIsRefused() {
    DataFiles table = table(false);

    assertThatThrownBy(() -> commit(Load.of(List.of(part(table, 2))), table))
        .isInstanceOf(DataException.class)
        .hasMessageContaining("deleted or replaced");
  }

  @Test
  void filesOfAnotherPartitioningAreRefused() throws IOException {
    DataFiles plain = table(false);
    DataFiles rival =
        new DataFiles(plain.home(), SHAPE.withPartitionColumns(List.of("tag")), false);
    Load slow = Load.of(List.of(part(plain, 1)));
    commit(Load.of(List.of(part(rival, 2).with(new Ticket("rival", 1)))), rival);

    assertThatThrownBy(() -> commit(slow, plain)).hasMessageContaining("partitioning");
    assertThat(stored()).containsExactly(tagged(2));
  }

  @Test
  void rowsFromACheckpointFollowTheInputsColumnsByName() throws IOException {
    StructType later = Sql.columns("note STRING, tag STRING, id BIGINT");
    DataFiles restored = new DataFiles(table(false).home(), TableShape.of(later), false);
    Batch held = Batch.of(SHAPE.schema(), List.of(List.of(7L, "a")));

    assertThat(restored.current(held).row(0)).containsExactly(null, "a", 7L);
    assertThatThrownBy(() -> table(false).current(restored.current(held)))
        .hasMessageContaining("column note STRING");
    commit(Load.of(List.of(part(table(false), 1))), restored);
    assertThat(stored()).containsExactly(Arrays.asList(null, tagged(1).get(1), tagged(1).get(0)));
  }

  @Test
  void filesThatWereCleanedUpAreNotCommitted() throws IOException {
    DataFiles table = table(false);
    Load load = Load.of(List.of(part(table, 1)));
    table.home().deleteTree();

    assertThatThrownBy(() -> commit(load, table)).hasMessageContaining("VACUUM");
  }

  @ParameterizedTest
  @CsvSource({"true, 2", "true, 0", "false, 2", "false, 0"})
  void rowsThatARunnerLosesOrDoublesStopTheCommit(boolean bounded, int entered) throws IOException {
    DataFiles table = table(true);
    KV<Integer, Part> count = Part.entered(new Extent(entered, 0, List.of())).keyed();
    KV<Integer, Part> written = part(table, 1).keyed();
    Pipeline pipeline = TestRows.pipeline();
    if (bounded) {
      pipeline.apply(Create.of(count, written).withCoder(Part.KEYED)).apply(new CommitOnce(table));
    } else {
      pipeline
          .apply(
              TestStream.create(Part.KEYED)
                  .addElements(count, written)
                  .advanceWatermarkToInfinity())
          .apply(new CommitInOrder(table, INTERVAL));
    }

    assertThatThrownBy(pipeline::run).hasMessageContaining(entered + " rows entered the write");
    assertThat(table.version()).isNull();
  }

  @Test
  void rowsThatNeverArriveStopAStreamThatGoesOn() {
    Pipeline pipeline = TestRows.pipeline();
    pipeline
        .apply(
            TestStream.create(Part.KEYED)
                .addElements(Part.entered(new Extent(5, 0, List.of())).keyed())
                .advanceProcessingTime(Duration.standardHours(1))
                .advanceProcessingTime(Duration.standardHours(1))
                .addElements(Part.entered(new Extent(-5, 0, List.of())).keyed())
                .advanceWatermarkToInfinity())
        .apply(new CommitInOrder(table(false), INTERVAL));

    assertThatThrownBy(pipeline::run).hasMessageContaining("5 rows entered the write");
  }

  @Test
  void aPartWaitsForItsTurnAndUntilItIsDurable() throws IOException {
    DataFiles table = table(true);
    Duration pause = Duration.standardHours(1);
    Pipeline pipeline = TestRows.pipeline();
    PCollectionTuple planned =
        pipeline
            .apply(
                TestStream.create(Part.KEYED)
                    .addElements(part(table, 3).keyed(), part(table, 2).keyed())
                    .addElements(Part.durable(new Ticket("job", 2)).keyed())
                    .advanceProcessingTime(pause)
                    .addElements(part(table, 1).keyed())
                    .advanceProcessingTime(pause)
                    .addElements(Part.durable(new Ticket("job", 3)).keyed())
                    .advanceWatermarkToInfinity())
            .apply(
                ParDo.of(new LoadFn(table, INTERVAL))
                    .withOutputTags(LoadFn.WORK, TupleTagList.of(LoadFn.REST)));
    planned.get(LoadFn.WORK).setCoder(RunWork.coder());
    List<KV<Integer, Part>> rest = TestRows.collect(planned.get(LoadFn.REST).setCoder(Part.KEYED));
    pipeline.run();

    assertThat(stored()).containsExactlyInAnyOrder(tagged(1), tagged(2));
    assertThat(rest).map(part -> part.getValue().ticket().number()).contains(3L);
  }

  @Test
  void aPartFromASavepointOfFormatOneIsRead() throws IOException {
    byte[] saved = HexFormat.of().parseHex("0102036a6f620702e80700000001cf0f027b7d");

    assertThat(CoderUtils.decodeFromByteArray(Part.CODER, saved))
        .isEqualTo(
            new Part(
                Part.Kind.WRITTEN,
                new Ticket("job", 7),
                new Extent(2, 1000, List.of(1999L)),
                "{}".getBytes(UTF_8)));
    saved[0]++;
    assertThatThrownBy(() -> CoderUtils.decodeFromByteArray(Part.CODER, saved))
        .hasMessageContaining("newer");
  }

  private DataFiles table(boolean overwrite) {
    return new DataFiles(Location.of(folder), SHAPE, overwrite);
  }

  private List<List<Object>> stored() throws IOException {
    return KernelTables.rows(Location.of(folder));
  }

  private static List<Object> tagged(long id) {
    return row(id, "x");
  }

  private static Part part(DataFiles table, long number) throws IOException {
    try (PartDestination.Writer writer = table.newWriter()) {
      writer.accept(Batch.of(SHAPE.schema(), List.of(tagged(number))));
      Extent extent = new Extent(1, 0, List.of());
      return new Part(Part.Kind.WRITTEN, new Ticket("job", number), extent, writer.finish());
    }
  }

  private static void commit(Load load, DataFiles table) throws IOException {
    load.persist(table, null);
  }
}
