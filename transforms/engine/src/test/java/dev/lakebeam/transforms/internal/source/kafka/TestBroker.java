package dev.lakebeam.transforms.internal.source.kafka;

import dev.lakebeam.sdk.internal.storage.Location;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.metadata.storage.Formatter;
import org.awaitility.Awaitility;

/** A real Kafka broker on loopback, started once for all the tests of a JVM. */
public final class TestBroker {
  /** The build gives the tests this as the secret kafka/password. */
  public static final String PASSWORD = "test-broker-password";

  /** A new partition that takes a producer's second batch first refuses the first for good. */
  private static final String IN_FLIGHT = "max.in.flight.requests.per.connection";

  private static TestBroker shared;

  private final String plain = "127.0.0.1:" + freePort();
  private final String sasl = "127.0.0.1:" + freePort();
  private final Admin admin;
  private final KafkaProducer<String, String> producer;
  private final Properties settings = new Properties();
  private final Path logs = Files.createTempDirectory("lakebeam-kafka");
  private KafkaRaftServer server;

  /** A broker of its own, for a test that crashes it. */
  TestBroker() throws Exception {
    String controller = "127.0.0.1:" + freePort();
    settings.load(
        new StringReader(
            """
            process.roles=broker,controller
            node.id=1
            controller.listener.names=CONTROLLER
            inter.broker.listener.name=PLAINTEXT
            listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT
            sasl.enabled.mechanisms=PLAIN
            auto.create.topics.enable=false
            authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
            allow.everyone.if.no.acl.found=true
            super.users=User:ANONYMOUS
            offsets.topic.replication.factor=1
            offsets.topic.num.partitions=1
            transaction.state.log.replication.factor=1
            transaction.state.log.min.isr=1
            transaction.state.log.num.partitions=1
            group.initial.rebalance.delay.ms=0
            log.cleaner.backoff.ms=100
            log.cleaner.dedupe.buffer.size=2097152
            log.index.size.max.bytes=65536
            """));
    settings.put("log.dirs", logs.toString());
    settings.put("controller.quorum.voters", "1@" + controller);
    settings.put(
        "listeners", "PLAINTEXT://" + plain + ",SASL://" + sasl + ",CONTROLLER://" + controller);
    settings.put(
        "listener.name.sasl.plain.sasl.jaas.config",
        "org.apache.kafka.common.security.plain.PlainLoginModule required user_reader=\""
            + PASSWORD
            + "\";");
    new Formatter()
        .setPrintStream(new PrintStream(OutputStream.nullOutputStream()))
        .setClusterId(Uuid.randomUuid().toString())
        .setNodeId(1)
        .setControllerListenerName("CONTROLLER")
        .setMetadataLogDirectory(logs.toString())
        .addDirectory(logs.toString())
        .run();
    start();
    admin = Admin.create(Map.of("bootstrap.servers", plain));
    producer = producer(Map.of());
    Runtime.getRuntime().addShutdownHook(new Thread(this::stop));
  }

  private void start() {
    server = new KafkaRaftServer(KafkaConfig.fromProps(settings, false), Time.SYSTEM);
    server.startup();
  }

  /** The file of a topic's first partition. */
  Path segment(String topic) {
    return logs.resolve(topic + "-0").resolve("0".repeat(20) + ".log");
  }

  /** Starts again as after a crash in which all but the first bytes of a topic were lost. */
  void crash(String topic, long keptBytes) throws IOException {
    server.shutdown();
    try (FileChannel file = FileChannel.open(segment(topic), StandardOpenOption.WRITE)) {
      file.truncate(keptBytes);
    }
    Files.delete(logs.resolve(".kafka_cleanshutdown"));
    start();
  }

  public static synchronized TestBroker shared() throws Exception {
    if (shared == null) {
      shared = new TestBroker();
    }
    return shared;
  }

  /** A loopback port that nothing listens on. */
  public static int freePort() throws IOException {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }

  /** The address of the listener that asks for no password. */
  public String servers() {
    return plain;
  }

  /** The address of the listener that takes the user "reader" with {@link #PASSWORD}. */
  public String saslServers() {
    return sasl;
  }

  public Admin admin() {
    return admin;
  }

  public void createTopic(String name, int partitions) throws Exception {
    createTopic(new NewTopic(name, partitions, (short) 1));
  }

  /** Creates a topic and waits until it can be read. */
  public void createTopic(NewTopic topic) throws Exception {
    admin.createTopics(List.of(topic)).all().get();
    Map<TopicPartition, OffsetSpec> last =
        Map.of(new TopicPartition(topic.name(), topic.numPartitions() - 1), OffsetSpec.latest());
    Awaitility.await()
        .pollDelay(Duration.ZERO)
        .ignoreExceptions()
        .until(() -> admin.listOffsets(last).all().get() != null);
  }

  /** Sends values with no key to the topic's first partition. */
  public void send(String topic, String... values) {
    send(
        Stream.of(values)
            .map(value -> new ProducerRecord<String, String>(topic, 0, null, value))
            .toList());
  }

  /** Sends records and waits until the broker has them. */
  public void send(List<ProducerRecord<String, String>> records) {
    sendAll(producer, records);
  }

  private static <T> void sendAll(
      KafkaProducer<T, T> producer, List<ProducerRecord<T, T>> records) {
    AtomicReference<Exception> refusal = new AtomicReference<>();
    records.forEach(
        record -> producer.send(record, (stored, failure) -> refusal.compareAndSet(null, failure)));
    producer.flush();
    if (refusal.get() != null) {
      throw new IllegalStateException("the broker did not take a record", refusal.get());
    }
  }

  /** Sends bytes, and waits until the broker has them. */
  public void sendBytes(List<ProducerRecord<byte[], byte[]>> records) {
    try (KafkaProducer<byte[], byte[]> bytes =
        new KafkaProducer<>(
            Map.of("bootstrap.servers", plain, "enable.idempotence", false, IN_FLIGHT, 1),
            new ByteArraySerializer(),
            new ByteArraySerializer())) {
      sendAll(bytes, records);
    }
  }

  public KafkaProducer<String, String> producer(Map<String, Object> given) {
    Map<String, Object> all = new HashMap<>(given);
    all.put("bootstrap.servers", plain);
    all.put(IN_FLIGHT, 1);
    return new KafkaProducer<>(all, new StringSerializer(), new StringSerializer());
  }

  void stop() {
    server.shutdown();
    try {
      Location.of(logs).deleteTree();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
