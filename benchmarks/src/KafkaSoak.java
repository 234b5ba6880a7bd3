package dev.lakebeam.benchmarks;

import dev.lakebeam.delta.internal.log.AddFile;
import dev.lakebeam.delta.internal.log.DeltaLog;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.delta.internal.parquet.ParquetFile;
import dev.lakebeam.sdk.internal.batch.LongVector;
import dev.lakebeam.sdk.internal.sql.Sql;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.transforms.internal.source.kafka.TestBroker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * Sends events to many topics at a steady rate while {@code lakebeam run --continuous} routes them
 * to a table each. Then checks that each event is in its table once, and reports how long events
 * took from being sent to being committed, and the memory in use.
 */
final class KafkaSoak {
  private static final int TOPICS = 100;
  private static final int EVENTS_PER_SECOND = 20_000;
  private static final StructType TIMED = Sql.columns("id BIGINT, sent BIGINT");

  private final Path folder;
  private final int events;
  private final BitSet seen = new BitSet();
  private final int[] delays;
  private final long[] versionsRead = new long[TOPICS];

  private KafkaSoak(Path folder, int seconds) {
    this.folder = folder;
    events = seconds * EVENTS_PER_SECOND;
    delays = new int[events];
  }

  /** Takes the launcher, the seconds to run for, and more arguments for {@code lakebeam run}. */
  public static void main(String[] args) throws Exception {
    Path folder = Files.createTempDirectory("lakebeam-soak");
    TestBroker broker = TestBroker.shared();
    for (int topic = 0; topic < TOPICS; topic++) {
      broker.admin().createTopics(List.of(new NewTopic("t" + topic, 1, (short) 1))).all().get();
    }
    KafkaSoak soak = new KafkaSoak(folder, Integer.parseInt(args[1]));
    String sql =
        """
        CREATE STREAMING TABLES `bronze_{topic}` FLOW MULTIPLEX PAYLOAD value
        SELECT topic, value FROM STREAM read_kafka(bootstrapServers => '%s', subscribePattern => 't.*')
        """
            .formatted(broker.servers());
    try (SoakedJob job =
        new SoakedJob(args[0], folder, sql, List.of(args).subList(2, args.length))) {
      soak.send(broker, job);
      soak.check();
    }
    Location.of(folder).deleteTree();
    System.exit(0);
  }

  private void send(TestBroker broker, SoakedJob job) throws Exception {
    Random random = new Random(1);
    System.out.println("| minute | " + SoakedJob.HEADINGS + " |\n|---|---|---|---|");
    try (KafkaProducer<String, String> producer =
        broker.producer(Map.of("linger.ms", 200, "batch.size", 65536))) {
      long start = System.currentTimeMillis();
      for (int id = 0; id < events; id++) {
        // An event counts as sent when it was due, so that a producer which lags hides nothing.
        long due = start + id * 1000L / EVENTS_PER_SECOND;
        if (due > System.currentTimeMillis()) {
          Thread.sleep(20);
        }
        int topic = random.nextInt(TOPICS);
        producer.send(new ProducerRecord<>("t" + topic, event(id, due, topic, random)));
        if ((id + 1) % (60 * EVENTS_PER_SECOND) == 0) {
          System.out.printf("| %d | %s |%n", (id + 1) / (60 * EVENTS_PER_SECOND), job.figures());
        }
      }
    }
  }

  private static String event(int id, long sent, int topic, Random random) {
    return "{\"id\":"
        + id
        + ",\"sent\":"
        + sent
        + ",\"email\":\"user"
        + random.nextInt(5_000_000)
        + "@example.com\",\"amount\":"
        + random.nextInt(100_000) / 100.0
        + ",\"count_"
        + topic
        + "\":"
        + random.nextInt(1000)
        + ",\"device\":{\"level\":"
        + random.nextInt(100)
        + "}}";
  }

  private void check() throws Exception {
    for (int wait = 0; wait < 12 && seen.cardinality() < events; wait++) {
      Thread.sleep(10_000);
      for (int topic = 0; topic < TOPICS; topic++) {
        readNewCommits(topic);
      }
    }
    if (seen.cardinality() != events) {
      throw new IllegalStateException(
          seen.cardinality() + " of " + events + " events arrived; see " + folder);
    }
    Arrays.sort(delays);
    System.out.printf(
        "%n%,d events, each once. Readable after %.1f s at the median, %.1f s at 95%%, %.1f s at most.%n",
        events,
        delays[events / 2] / 1e3,
        delays[(int) (events * 0.95)] / 1e3,
        delays[events - 1] / 1e3);
  }

  private void readNewCommits(int topic) throws IOException {
    Location table = Location.of(folder.resolve("lake/bronze_t" + topic));
    DeltaLog log = new DeltaLog(table);
    Snapshot latest = log.latest();
    for (; latest != null && versionsRead[topic] <= latest.version(); versionsRead[topic]++) {
      long committed =
          table
              .resolve("_delta_log/%020d.json".formatted(versionsRead[topic]))
              .describe()
              .modifiedMillis();
      for (AddFile file : log.commit(versionsRead[topic]).adds()) {
        if (file.dataChange()) {
          ParquetFile.readAll(
              file.location(table),
              TIMED,
              batch -> {
                for (int row = 0; row < batch.size(); row++) {
                  arrived(
                      (int) ((LongVector) batch.column(0)).values()[row],
                      committed - ((LongVector) batch.column(1)).values()[row]);
                }
              });
        }
      }
    }
  }

  private void arrived(int id, long delay) {
    if (seen.get(id)) {
      throw new IllegalStateException("event " + id + " was written twice; see " + folder);
    }
    seen.set(id);
    delays[id] = (int) delay;
  }
}
