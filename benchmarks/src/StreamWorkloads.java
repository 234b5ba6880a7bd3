package dev.lakebeam.benchmarks;

import dev.lakebeam.delta.internal.parquet.ParquetWriter;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.sql.Sql;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.function.LongUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * The comparison's jobs on streams with state. Events are a millisecond apart, and come up to half
 * a minute out of order, so none is late.
 */
final class StreamWorkloads {
  private static final int EVENTS = 20_000_000;
  private static final int REFRESHES = 20;
  private static final int FILES_PER_REFRESH = 4;
  private static final int FEW_EVENTS = 10_000;
  private static final long START_MILLIS = 1_767_225_600_000L;
  private static final long MINUTE = 60_000;

  private static final String COLUMNS = "n BIGINT, id STRING, page BIGINT, ts TIMESTAMP";
  private static final StructType EVENT = Sql.columns(COLUMNS);

  private static final String FIRST_ROWS =
      "SELECT n, id, page, ts FROM %s QUALIFY row_number() OVER (PARTITION BY %s ORDER BY ts) = 1";

  private StreamWorkloads() {}

  static List<Workload> all() {
    return List.of(
        windows(),
        firstRows("dedup", "id, ts"),
        firstRows("dedup-forever", "id"),
        join(),
        keys("keys5m", 5_000_000),
        keys("keys50m", 50_000_000));
  }

  private static Workload windows() {
    return backlog(
        "windows",
        "SELECT window.start, page, count(*) AS events, sum(n) AS total FROM %s GROUP BY window(ts, '1 minute'), page"
            .formatted(stream("a", FILES_PER_REFRESH)),
        (trial, round) -> deliverBacklog(trial, "a", trial.rows, event -> event, 0),
        (trial, round) -> {
          long watermark =
              LongStream.range(0, trial.rows).map(StreamWorkloads::millis).max().orElseThrow()
                  - MINUTE;
          long closed = watermark / MINUTE * MINUTE;
          expectEvents(
              trial,
              "SELECT coalesce(sum(events), 0), coalesce(sum(total), 0) FROM t",
              LongStream.range(0, trial.rows).filter(event -> millis(event) < closed));
        });
  }

  /** Every tenth event repeats one that came shortly before. */
  private static Workload firstRows(String name, String keys) {
    LongUnaryOperator event = at -> at % 10 == 9 ? Math.max(0, at - 5_001) : at;
    return backlog(
        name,
        FIRST_ROWS.formatted(stream("a", FILES_PER_REFRESH), keys),
        (trial, round) -> deliverBacklog(trial, "a", trial.rows, event, 0),
        (trial, round) ->
            expectEvents(
                trial,
                "SELECT count(*), sum(n) FROM t",
                LongStream.range(0, trial.rows).filter(at -> at % 10 != 9)));
  }

  /** Each stream has half of the events. The second repeats the first's, 20 seconds later. */
  private static Workload join() {
    return backlog(
        "join",
        """
        SELECT a.n, a.id, b.page, b.ts FROM %s a JOIN %s b
        ON a.id = b.id AND b.ts BETWEEN a.ts AND a.ts + INTERVAL 1 MINUTE
        """
            .formatted(stream("a", FILES_PER_REFRESH), stream("b", FILES_PER_REFRESH)),
        (trial, round) -> {
          deliverBacklog(trial, "a", trial.rows / 2, at -> at, 0);
          deliverBacklog(trial, "b", trial.rows / 2, at -> at - 10_000, 20_000);
        },
        (trial, round) ->
            expectEvents(
                trial,
                "SELECT count(*), sum(n) FROM t",
                LongStream.range(0, trial.rows / 2 - 10_000)));
  }

  /** After the load, half of each refresh's events are new, and half repeat scattered old keys. */
  private static Workload keys(String name, int keys) {
    return new Workload(
        name,
        name,
        keys,
        true,
        "CREATE STREAMING TABLE t AS " + FIRST_ROWS.formatted(stream("a", Integer.MAX_VALUE), "id"),
        (trial, round) -> {
          long first = trial.rows + (round - 1L) * FEW_EVENTS;
          for (int file = 0; round == 0 && file < REFRESHES; file++) {
            long from = (long) trial.rows * file / REFRESHES;
            long to = (long) trial.rows * (file + 1) / REFRESHES;
            write(trial, "a", file, from, to, at -> at, StreamWorkloads::millis);
          }
          if (round > 0) {
            LongUnaryOperator event = at -> at % 2 == 0 ? at : at * 1_000_003 % trial.rows;
            long to = first + FEW_EVENTS;
            write(trial, "a", REFRESHES + round, first, to, event, StreamWorkloads::millis);
          }
        },
        (trial, last) ->
            expectEvents(
                trial,
                "SELECT count(*), sum(n) FROM t",
                LongStream.range(0, trial.rows + (long) last * FEW_EVENTS)
                    .filter(at -> at < trial.rows || at % 2 == 0)));
  }

  private static Workload backlog(
      String name, String query, Workload.Step deliver, Workload.Step check) {
    return new Workload(
        name, name, EVENTS, false, "CREATE STREAMING TABLE t AS " + query, deliver, check);
  }

  private static String stream(String folder, int files) {
    return """
        STREAM read_files('${in}/%s', format => 'parquet', schema => '%s', maxFilesPerTrigger => %d)
        WATERMARK ts DELAY OF INTERVAL 1 MINUTE"""
        .formatted(folder, COLUMNS, files);
  }

  private static void expectEvents(Trial trial, String query, LongStream events) {
    LongSummaryStatistics expected = events.summaryStatistics();
    trial.expect(query, expected.getCount(), expected.getSum());
  }

  private static long millis(long event) {
    return START_MILLIS + event - Math.floorMod(event * 7919, 30_000);
  }

  /**
   * @param event which event comes at each place in the stream
   * @param later milliseconds to add to its time
   */
  private static void deliverBacklog(
      Trial trial, String folder, long events, LongUnaryOperator event, long later)
      throws IOException {
    int files = REFRESHES * FILES_PER_REFRESH;
    for (int file = 0; file < files; file++) {
      long from = events * file / files;
      long to = events * (file + 1) / files;
      write(trial, folder, file, from, to, event, at -> millis(event.applyAsLong(at)) + later);
    }
  }

  /** Both engines take the oldest files first. */
  private static void write(
      Trial trial,
      String folder,
      int number,
      long from,
      long to,
      LongUnaryOperator event,
      LongUnaryOperator millis)
      throws IOException {
    Path file = trial.landing().resolve(folder).resolve("%03d.parquet".formatted(number));
    try (ParquetWriter out = new ParquetWriter(Location.of(file), EVENT)) {
      for (long at = from; at < to; at += Batch.TARGET_ROWS) {
        long[] places = LongStream.range(at, Math.min(to, at + Batch.TARGET_ROWS)).toArray();
        List<Long> events = LongStream.of(places).map(event).boxed().toList();
        List<List<?>> values =
            List.of(
                events,
                events.stream().map(StreamWorkloads::id).toList(),
                events.stream().map(n -> Math.floorMod(n * 613, 10_000L)).toList(),
                LongStream.of(places)
                    .map(place -> millis.applyAsLong(place) * 1000)
                    .boxed()
                    .toList());
        List<Vector> columns =
            IntStream.range(0, values.size())
                .mapToObj(i -> Vector.of(EVENT.field(i).type(), values.get(i)))
                .toList();
        out.write(new Batch(EVENT, columns, places.length));
      }
      out.finish();
    }
    Files.setLastModifiedTime(file, FileTime.fromMillis(START_MILLIS + number * 1000L));
  }

  private static String id(long event) {
    SplittableRandom random = new SplittableRandom(event);
    return new UUID(random.nextLong(), random.nextLong()).toString();
  }
}
