package dev.lakebeam.transforms.internal.source.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.TableOutcome;
import dev.lakebeam.transforms.internal.refresh.RefreshRequest;
import dev.lakebeam.transforms.internal.refresh.TestLake;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.beam.sdk.util.SerializableUtils;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReadKafkaTest {
  private TestBroker broker;
  private TestLake lake;

  @BeforeEach
  void start(@TempDir Path folder) throws Exception {
    broker = TestBroker.shared();
    lake = new TestLake(folder);
  }

  private void declareValuesOf(String options) {
    lake.declare(
        "CREATE STREAMING TABLE t AS SELECT CAST(value AS STRING) AS v FROM " + stream(options));
  }

  private String stream(String options) {
    return "STREAM read_kafka(bootstrapServers => '" + broker.servers() + "', " + options + ")";
  }

  private String failure() throws IOException {
    TableOutcome outcome = lake.attempt(RefreshRequest.EVERYTHING).get("t");
    assertThat(outcome.status()).isEqualTo(TableOutcome.Status.FAILED);
    return outcome.message();
  }

  @Test
  void aRecordComesWithAllItsParts() throws Exception {
    broker.createTopic("parts", 2);
    long millis = System.currentTimeMillis();
    broker.send(
        List.of(
            new ProducerRecord<>(
                "parts",
                1,
                millis,
                "k",
                null,
                List.of(new RecordHeader("h", "x".getBytes(UTF_8))))));

    lake.declare("CREATE STREAMING TABLE t AS SELECT * FROM " + stream("subscribe => 'parts'"))
        .refresh();

    assertThat(
            lake.select(
                "SELECT string(key), value, topic, partition, offset, unix_millis(timestamp), timestampType, headers[0].key FROM t"))
        .containsExactly("k|null|parts|1|0|" + millis + "|0|h");
  }

  @Test
  void newTopicsAndPartitionsAreReadFromTheirStart() throws Exception {
    broker.createTopic("grow.a", 1);
    broker.send("grow.a", "old");
    declareValuesOf("subscribePattern => 'grow[.].*', startingOffsets => 'latest'");
    lake.refresh();
    long version = lake.snapshot("t").version();
    lake.refresh();
    assertThat(lake.snapshot("t").version()).isEqualTo(version);

    broker.admin().createPartitions(Map.of("grow.a", NewPartitions.increaseTo(2))).all().get();
    broker.createTopic("grow.b", 1);
    broker.send("grow.b", "topic");
    try (KafkaProducer<String, String> fresh = broker.producer(Map.of())) {
      fresh.send(new ProducerRecord<>("grow.a", 1, null, "partition")).get();
    }
    lake.refresh();
    assertThat(lake.rows("t")).containsExactly("partition", "topic");

    lake.rebuild(false);
    assertThat(lake.rows("t")).containsExactly("partition", "topic");
  }

  @Test
  void aStreamThatStartsAtTheEndOfAnEmptyTopicKeepsOffsetZero() throws Exception {
    broker.createTopic("zero", 1);
    declareValuesOf("subscribe => 'zero', startingOffsets => 'latest'");
    lake.refresh();

    broker.send("zero", "first");
    lake.refresh();

    assertThat(lake.rows("t")).containsExactly("first");
  }

  @Test
  void onlyCommittedRecordsAreRead() throws Exception {
    broker.createTopic("txn", 1);
    declareValuesOf("subscribe => 'txn'");
    try (KafkaProducer<String, String> producer =
        broker.producer(Map.of("transactional.id", "txn"))) {
      producer.initTransactions();
      producer.beginTransaction();
      producer.send(new ProducerRecord<>("txn", "aborted")).get();
      producer.abortTransaction();
      producer.beginTransaction();
      producer.send(new ProducerRecord<>("txn", "committed")).get();
      lake.refresh();
      assertThat(lake.rows("t")).isEmpty();
      producer.commitTransaction();
    }
    await().until(() -> lake.refresh().get("t").count("written") > 0);
    assertThat(lake.rows("t")).containsExactly("committed");
  }

  @Test
  void holesLeftByCompactionAreNormal() throws Exception {
    broker.createTopic(
        new NewTopic("compact", 1, (short) 1)
            .configs(
                Map.of(
                    "cleanup.policy",
                    "compact",
                    "segment.ms",
                    "1",
                    "min.cleanable.dirty.ratio",
                    "0")));
    long start = System.currentTimeMillis() - 60_000;
    List<String> records = List.of("b1", "a1", "a2", "a3", "c1");
    for (int i = 0; i < records.size(); i++) {
      broker.send(
          List.of(
              new ProducerRecord<>(
                  "compact", 0, start + 1000 * i, records.get(i).substring(0, 1), records.get(i))));
    }
    String count = "SELECT count(*) FROM " + stream("subscribe => 'compact'").replace("STREAM", "");
    await().atMost(Duration.ofSeconds(60)).until(() -> lake.select(count).equals(List.of("3")));

    declareValuesOf("subscribe => 'compact'");
    lake.refresh();
    assertThat(lake.rows("t")).containsExactly("a3", "b1", "c1");
    assertThat(lake.rebuild(false).get("t").message())
        .contains("topic compact is compacted", "Allow data loss");
  }

  @Test
  void aLimitLeavesABacklog() throws Exception {
    broker.createTopic("limit", 1);
    broker.send("limit", "1", "2", "3");
    declareValuesOf("assign => '{\"limit\": [0]}', maxOffsetsPerTrigger => 2");

    assertThat(lake.refresh().get("t").backlog()).isEqualTo(1);
    assertThat(lake.rows("t")).containsExactly("1", "2");
    assertThat(lake.refresh().get("t").backlog()).isZero();
    assertThat(lake.rows("t")).containsExactly("1", "2", "3");
  }

  @Test
  void expiredOffsetsFailWithTheRangeLost() throws Exception {
    broker.createTopic("expire", 1);
    broker.send("expire", "0");
    declareValuesOf("subscribe => 'expire'");
    lake.refresh();
    broker.send("expire", "1", "2", "3");
    broker
        .admin()
        .deleteRecords(Map.of(new TopicPartition("expire", 0), RecordsToDelete.beforeOffset(3)))
        .all()
        .get();

    assertThat(failure()).contains("topic expire, partition 0, offset 1 to 2", "failOnDataLoss");
    assertThat(lake.rebuild(false).get("t").message()).contains("offset 0 to 2", "Allow data loss");

    declareValuesOf("subscribe => 'expire', failOnDataLoss => false");
    assertThat(lake.refresh().get("t").notices())
        .singleElement()
        .asString()
        .contains("offset 1 to 2");
    assertThat(lake.rows("t")).containsExactly("0", "3");
  }

  @Test
  void aRecreatedTopicIsNoticedEvenWhenItIsLonger() throws Exception {
    broker.createTopic("again", 1);
    broker.send("again", "old");
    declareValuesOf("subscribe => 'again'");
    lake.refresh();
    broker.admin().deleteTopics(List.of("again")).all().get();
    await().until(() -> !broker.admin().listTopics().names().get().contains("again"));
    broker.createTopic("again", 1);
    try (KafkaProducer<String, String> fresh = broker.producer(Map.of())) {
      List.of("new 0", "new 1").forEach(value -> fresh.send(new ProducerRecord<>("again", value)));
    }

    assertThat(failure()).contains("topic again, partition 0, offset 1 onwards", "recreated");
  }

  @Test
  void aPoisonRecordIsQuarantinedWithItsOffset() throws Exception {
    broker.createTopic("poison", 1);
    broker.send("poison", "{\"id\": 1}", "{oops", "{\"id\": 2}");

    lake.declare(
            "CREATE STREAMING TABLES `bronze_{topic}` FLOW MULTIPLEX PAYLOAD value SELECT topic, value FROM "
                + stream("subscribe => 'poison'"))
        .refresh();

    assertThat(lake.select("SELECT id FROM bronze_poison ORDER BY id")).containsExactly("1", "2");
    assertThat(lake.select("SELECT _raw, _source FROM bronze__quarantine"))
        .containsExactly("{oops|topic poison, partition 0, offset 1");
  }

  @Test
  void aPasswordComesFromASecretAndIsStoredNowhere() throws Exception {
    broker.createTopic("guarded", 1);
    broker.send("guarded", "secret row");
    String sql =
        """
        CREATE STREAMING TABLE t AS SELECT string(value) AS v FROM STREAM read_kafka(
          bootstrapServers => '%s', subscribe => 'guarded',
          `kafka.security.protocol` => 'SASL_PLAINTEXT', `kafka.sasl.mechanism` => 'PLAIN',
          `kafka.sasl.jaas.config` => 'kafkashaded.org.apache.kafka.common.security.plain.PlainLoginModule required username="reader" password=%s;')
        """;
    lake.declare(sql.formatted(broker.saslServers(), "\"{{secrets/kafka/password}}\"")).refresh();

    assertThat(lake.rows("t")).containsExactly("secret row");
    assertThat(SerializableUtils.serializeToByteArray(lake.plan(RefreshRequest.EVERYTHING)))
        .asString(UTF_8)
        .doesNotContain(TestBroker.PASSWORD);
    try (Stream<Path> files = Files.walk(Path.of(lake.table("t").path()))) {
      assertThat(files.filter(Files::isRegularFile))
          .allSatisfy(
              file ->
                  assertThat(Files.readAllBytes(file))
                      .asString(UTF_8)
                      .doesNotContain(TestBroker.PASSWORD));
    }
    lake.declare(sql.formatted(broker.saslServers(), "\"x\" {{secrets/kafka/password}}"));
    assertThat(failure()).contains(broker.saslServers()).doesNotContain(TestBroker.PASSWORD);
  }

  @Test
  void aLostRightIsNotTakenForAQuietTopic() throws Exception {
    broker.createTopic("acl.a", 1);
    broker.send("acl.a", "row");
    String sql =
        """
        CREATE STREAMING TABLE t AS SELECT * FROM STREAM read_kafka(
          bootstrapServers => '%s', subscribePattern => 'acl[.].*',
          `kafka.security.protocol` => 'SASL_PLAINTEXT', `kafka.sasl.mechanism` => 'PLAIN',
          `kafka.sasl.jaas.config` => 'org.apache.kafka.common.security.plain.PlainLoginModule required username="reader" %s;')
        """;
    lake.declare(sql.formatted(broker.saslServers(), "password=\"" + TestBroker.PASSWORD + "\""))
        .refresh();
    broker
        .admin()
        .createAcls(
            List.of(
                new AclBinding(
                    new ResourcePattern(ResourceType.TOPIC, "acl.a", PatternType.LITERAL),
                    new AccessControlEntry(
                        "User:reader", "*", AclOperation.ALL, AclPermissionType.DENY))))
        .all()
        .get();
    await().untilAsserted(() -> assertThat(failure()).contains("does not let", "acl.a"));

    lake.declare(sql.formatted(broker.saslServers(), "password=open sesame"));
    assertThat(failure()).contains("kafka.sasl.jaas.config").doesNotContain("sesame");
  }

  @Test
  void aStreamStartsAtATimeAndSurvivesOneInNanoseconds() throws Exception {
    broker.createTopic(new NewTopic("timed", 2, (short) 1).configs(Map.of("retention.ms", "-1")));
    broker.send(
        List.of(
            new ProducerRecord<>("timed", 0, 86_399_999L, null, "early"),
            new ProducerRecord<>("timed", 1, 5L, null, "early too"),
            new ProducerRecord<>("timed", 0, 86_400_000L, null, "on time"),
            new ProducerRecord<>("timed", 0, 1_800_000_000_000_000_000L, null, "nanos")));
    lake.declare(
            "CREATE STREAMING TABLE t AS SELECT string(value), timestamp FROM "
                + stream("subscribe => 'timed', startingTimestamp => '1970-01-02'"))
        .refresh();
    assertThat(lake.rows("t")).containsExactly("nanos|null", "on time|1970-01-02 00:00:00");
    assertThat(
            lake.select(
                "SELECT string(value) FROM "
                    + stream(
                            "subscribe => 'timed', startingTimestamp => 6, endingTimestamp => 86400000")
                        .replace("STREAM", "")))
        .containsExactly("early");
  }

  @Test
  void aTopicThatGainsAnIdIsTheSameTopic() {
    StoredOffsets.Span old = new StoredOffsets.Span(Uuid.ZERO_UUID.toString(), 0, 5, -1);
    assertThat(old.isOf(Uuid.randomUuid().toString())).isTrue();
  }

  @Test
  void passesShareTheirClients() throws Exception {
    broker.createTopic("pooled", 1);
    declareValuesOf("subscribe => 'pooled', `kafka.client.id` => 'pooled'");
    List<Object> connections = new ArrayList<>();
    for (int pass = 0; pass < 3; pass++) {
      broker.send("pooled", "row");
      lake.refresh();
      connections.add(
          Cluster.of(
                  Map.of(Cluster.SERVERS, broker.servers(), "client.id", "pooled"), Place.NOWHERE)
              .withConsumer(Consumer::metrics)
              .entrySet()
              .stream()
              .filter(metric -> metric.getKey().name().equals("connection-creation-total"))
              .map(metric -> metric.getValue().metricValue())
              .findFirst()
              .orElseThrow());
    }
    assertThat(connections).containsOnly(connections.get(0)).doesNotContain(0.0);
  }

  @Test
  void aSecretMayNameDatabricksShadedClasses() {
    Cluster cluster = new Cluster(Map.of("sasl.jaas.config", "{{secrets/kafka/jaas}}"));
    assertThat(cluster.resolved(reference -> "kafkashaded.org.Module required;"))
        .containsEntry("sasl.jaas.config", "org.Module required;");
  }

  @Test
  void eventHubsGetsTheTimeoutThatItAsksFor() {
    assertThat(new Cluster(Map.of(Cluster.SERVERS, "hub.servicebus.invalid:9093")).withDefaults())
        .containsEntry("request.timeout.ms", "60000")
        .containsEntry("default.api.timeout.ms", "60000");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  @Tag("slow")
  void aPartitionThatWasCutIsReadOnFromTheCut(boolean grownAgain) throws Exception {
    broker = new TestBroker();
    broker.createTopic("cut", 1);
    broker.send("cut", "0");
    long kept = Files.size(broker.segment("cut"));
    broker.send("cut", "1", "2");
    declareValuesOf("subscribe => 'cut'");
    lake.refresh();

    broker.crash("cut", kept);
    if (!grownAgain) {
      assertThat(failure()).contains("cut short");
      declareValuesOf("subscribe => 'cut', failOnDataLoss => false");
      lake.refresh();
      assertThat(lake.rows("t")).containsExactly("0", "1", "2");
    }
    try (KafkaProducer<String, String> fresh = broker.producer(Map.of())) {
      List.of("3", "4", "5").forEach(value -> fresh.send(new ProducerRecord<>("cut", value)));
    }
    if (grownAgain) {
      assertThat(failure()).contains("offset 1 to 2", "cut short");
    }
    declareValuesOf("subscribe => 'cut', failOnDataLoss => false");
    lake.refresh();
    assertThat(lake.rows("t")).containsExactly("0", "1", "2", "3", "4", "5");
    broker.stop();
  }

  @Test
  void anUnreachableBrokerIsNamed() throws IOException {
    String nowhere = "127.0.0.1:" + TestBroker.freePort();
    lake.declare(
        "CREATE STREAMING TABLE t AS SELECT * FROM STREAM read_kafka(bootstrapServers => '"
            + nowhere
            + "', subscribe => 't', `kafka.default.api.timeout.ms` => 200)");
    assertThat(failure()).contains(nowhere, "did not answer");
  }

  @Test
  void wrongOptionsAreRefusedByName() {
    Map.of(
            "subscrbe => 't'", "Did you mean subscribe?",
            "subscribe => 't', assign => '{}'", "exactly one of",
            "subscribe => 't', startingOffsets => 'oldest'", "cannot be 'oldest'",
            "subscribe => 't', `kafka.isolation.level` => 'read_uncommitted'", "isolation.level")
        .forEach(
            (options, message) -> {
              declareValuesOf(options);
              assertThatThrownBy(lake::refresh)
                  .isInstanceOf(DefinitionException.class)
                  .hasMessageContaining(message);
            });
  }
}
