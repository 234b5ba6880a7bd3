package dev.lakebeam.benchmarks;

import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.transforms.internal.source.kafka.TestBroker;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * Sends events to Kafka at a steady rate while a continuous run de-duplicates them, counts them by
 * window and joins them with each other, under a watermark. Prints the memory and the state's size
 * each minute, and then checks the three tables.
 */
final class StateSoak {
  private static final int EVENTS_PER_SECOND = 10_000;
  private static final int EVENTS_PER_MINUTE = 60 * EVENTS_PER_SECOND;
  private static final Pattern STATE =
      Pattern.compile("\\b(once|counts|pairs)\\b.*state: ([\\d,]+) rows");

  private static final String PIPELINE =
      """
      CREATE STREAMING TABLE events AS
      SELECT e.id, timestamp_millis(e.millis) AS ts FROM (
        SELECT from_json(CAST(value AS STRING), 'id BIGINT, millis BIGINT') AS e
        FROM STREAM read_kafka(bootstrapServers => '%s', subscribe => 'events'));
      CREATE STREAMING TABLE once AS SELECT DISTINCT id, ts FROM STREAM events $mark;
      CREATE STREAMING TABLE counts AS SELECT window.start, id %% 1000 AS page, count(*) AS n
      FROM STREAM once $mark GROUP BY window(ts, '10 seconds'), id %% 1000;
      CREATE STREAMING TABLE pairs AS SELECT a.id FROM STREAM once $mark a JOIN STREAM once $mark b
      ON b.id = a.id + 1 AND b.ts BETWEEN a.ts AND a.ts + INTERVAL 5 SECONDS;
      """
          .replace("$mark", "WATERMARK ts DELAY OF INTERVAL 20 SECONDS");

  private StateSoak() {}

  /** Takes the launcher, the seconds to run for, and more arguments for {@code lakebeam run}. */
  public static void main(String[] args) throws Exception {
    Path folder = Files.createTempDirectory("lakebeam-soak");
    TestBroker broker = TestBroker.shared();
    broker.createTopic("events", 1);
    int events = Integer.parseInt(args[1]) * EVENTS_PER_SECOND;
    String sql = PIPELINE.formatted(broker.servers());
    try (SoakedJob job =
        new SoakedJob(args[0], folder, sql, List.of(args).subList(2, args.length))) {
      send(broker, events, job, folder.resolve("lake"));
      check(events, folder.resolve("lake"));
    }
    Location.of(folder).deleteTree();
    System.exit(0);
  }

  /** Every tenth event is sent twice. */
  private static void send(TestBroker broker, int events, SoakedJob job, Path lake)
      throws Exception {
    System.out.println(
        "| minute | "
            + SoakedJob.HEADINGS
            + " | rows of state | state files of all versions, MB |\n|---|---|---|---|---|---|");
    try (KafkaProducer<String, String> producer =
        broker.producer(Map.of("linger.ms", 200, "batch.size", 65536))) {
      long start = System.currentTimeMillis();
      for (int id = 0; id < events; id++) {
        long due = start + id * 1000L / EVENTS_PER_SECOND;
        if (due > System.currentTimeMillis()) {
          Thread.sleep(20);
        }
        producer.send(event(id, due));
        if (id % 10 == 0) {
          producer.send(event(id, due));
        }
        if ((id + 1) % EVENTS_PER_MINUTE == 0) {
          System.out.printf(
              "| %d | %s | %,d | %.1f |%n",
              (id + 1) / EVENTS_PER_MINUTE, job.figures(), stateRows(job), stateBytes(lake) / 1e6);
        }
      }
      // This one only closes the windows.
      producer.send(event(-2, System.currentTimeMillis() + 3_600_000));
    }
  }

  private static ProducerRecord<String, String> event(int id, long millis) {
    return new ProducerRecord<>("events", "{\"id\":" + id + ",\"millis\":" + millis + "}");
  }

  /** What the summary last said of each table. */
  private static long stateRows(SoakedJob job) throws IOException {
    Map<String, Long> rows = new HashMap<>();
    job.output().stream()
        .map(STATE::matcher)
        .filter(Matcher::find)
        .forEach(found -> rows.put(found.group(1), Long.valueOf(found.group(2).replace(",", ""))));
    return rows.values().stream().mapToLong(Long::longValue).sum();
  }

  /** Includes the files of earlier versions, which stay as long as those can be restored. */
  private static long stateBytes(Path lake) {
    return Stream.of("once", "counts", "pairs")
        .mapToLong(table -> bytes(lake.resolve(table).resolve("_lakebeam/state").toFile()))
        .sum();
  }

  /** A file may go while it is being looked at, and then counts for nothing. */
  private static long bytes(File file) {
    File[] children = file.listFiles();
    return children == null ? file.length() : Stream.of(children).mapToLong(StateSoak::bytes).sum();
  }

  private static void check(int events, Path lake) throws InterruptedException {
    String query =
        "SELECT (SELECT count(*) FROM once WHERE id >= 0), (SELECT sum(n) FROM counts), (SELECT count(*) FROM pairs)";
    String expected = events + "," + events + "," + (events - 1);
    String found = "";
    for (int wait = 0; wait < 12 && !found.equals(expected); wait++) {
      Thread.sleep(10_000);
      String output = Trial.command(List.of("sql", "--storage=" + lake, "--format=csv", query));
      found = output.lines().skip(1).findFirst().orElseThrow();
    }
    if (!found.equals(expected)) {
      throw new IllegalStateException(found + " instead of " + expected + "; see " + lake);
    }
    System.out.printf("%n%,d events, each once in the three tables.%n", events);
  }
}
