package dev.lakebeam.templates.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakebeam.delta.DeltaTable;
import dev.lakebeam.delta.DeltaTables;
import dev.lakebeam.delta.internal.log.KernelTables;
import dev.lakebeam.runners.BeamRunner;
import dev.lakebeam.runners.RunnerProfile;
import dev.lakebeam.sdk.internal.rows.TestRows;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.templates.internal.template.Job;
import dev.lakebeam.transforms.RefreshRun;
import dev.lakebeam.transforms.internal.source.kafka.TestBroker;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.beam.sdk.Pipeline;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@link FlinkClusterTest} runs the template on a cluster. */
class KafkaToDeltaTest {
  private static final String TOPIC = "to-delta";

  @TempDir Path folder;
  private TestBroker broker;

  @BeforeEach
  void connect() throws Exception {
    broker = TestBroker.shared();
  }

  @Test
  void eachStartGoesOnWhereTheTableEnds() throws Exception {
    broker.createTopic(TOPIC, 1);
    broker.send(TOPIC, "{\"id\": 1}", "not json", "{\"id\": 2}");
    TestRows stored =
        TestRows.of(
            "id BIGINT, _key BINARY, _topic STRING, _partition INT, _offset BIGINT, _timestamp TIMESTAMP");
    TestRows poison = TestRows.of("_topic STRING, _partition INT, _offset BIGINT, _raw STRING");
    Pipeline earlier = TestRows.pipeline();
    stored
        .bounded(earlier, stored.row(1, null, TOPIC, 0, 0, 0))
        .apply("Rows", DeltaTables.append(DeltaTable.at(table())));
    poison
        .bounded(earlier, poison.row(TOPIC, 0, 1, "not json"))
        .apply("Poison", DeltaTables.append(DeltaTable.at(table() + "_quarantine")));
    earlier.run();

    runUntilACommit("--adopt=true");
    broker.send(TOPIC, "{\"id\": \"x\"}");
    long nanoseconds = 1_800_000_000_000_000_000L;
    broker.send(List.of(new ProducerRecord<>(TOPIC, 0, nanoseconds, null, "{\"id\": 3}")));
    runUntilACommit();

    assertThat(KernelTables.rows(Location.of(Path.of(table()))))
        .map(row -> row.get(0))
        .containsExactlyInAnyOrder(1L, 2L, 3L);
    assertThat(KernelTables.rows(Location.of(Path.of(table() + "_quarantine"))))
        .map(row -> row.get(3))
        .containsExactlyInAnyOrder("not json", "{\"id\": \"x\"}");
    TemplateChecks.assertPortable(KafkaToDelta.TEMPLATE, with("--schema=id BIGINT"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          --schema=id INTT     | --commitInterval=1 second                     | INTT
          --schema=_offset INT | --commitInterval=1 second                     | _offset
          --schema=id INT      | --commitInterval=soon                         | soon
          --schema=id INT      | --partitionBy=day                             | day
          --schema=id INT      | --startingOffsets=7                           | earliest or latest
          --schema=id INT      | --kafkaSettings={"enable.auto.commit":"true"} | enable.auto.commit
          """)
  @Timeout(60)
  void refusesAWrongCall(String schema, String option, String message) {
    assertThat(TemplateChecks.run(KafkaToDelta.TEMPLATE, with(schema, option)).failed(2))
        .contains(message);
  }

  private void runUntilACommit(String... options) throws IOException {
    List<String> arguments = new ArrayList<>(List.of(with(options)));
    arguments.add("--schema=id BIGINT");
    Job.Tables job = (Job.Tables) KafkaToDelta.TEMPLATE.job(arguments);
    RefreshRun run = job.refresh().prepare(BeamRunner.start(RunnerProfile.DIRECT, List.of()));
    if (!run.refresh().isEmpty()) {
      run.stop();
    }
    run.keepRefreshing(
        outcome -> {
          run.stop();
          outcome.orThrow();
        });
  }

  private String table() {
    return folder.resolve("My-Orders").toString();
  }

  private String[] with(String... more) {
    return Stream.concat(
            Stream.of(
                "--bootstrapServers=" + broker.servers(),
                "--topics=" + TOPIC,
                "--table=" + table()),
            Stream.of(more))
        .toArray(String[]::new);
  }
}
