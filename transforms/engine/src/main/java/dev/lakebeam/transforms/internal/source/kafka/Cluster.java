package dev.lakebeam.transforms.internal.source.kafka;

import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.Secrets;
import dev.lakebeam.sdk.internal.batch.Batch;
import java.io.IOException;
import java.io.Serializable;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.security.JaasContext;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/**
 * How to reach a Kafka cluster.
 *
 * @param settings the client's, in which secrets are still references
 */
public record Cluster(Map<String, String> settings) implements Serializable {
  static final String SERVERS = "bootstrap.servers";

  private static final String TIMEOUT = "default.api.timeout.ms";
  private static final String REQUEST_TIMEOUT = "request.timeout.ms";
  private static final String DEFAULT_TIMEOUT = "20000";

  /** Event Hubs asks its clients for this much. */
  private static final String EVENT_HUBS_TIMEOUT = "60000";

  /** Exactly-once reading rests on these. */
  private static final Map<String, String> FIXED =
      Map.of(
          "enable.auto.commit", "false",
          "auto.offset.reset", "none",
          "isolation.level", "read_committed",
          "allow.auto.create.topics", "false",
          "key.deserializer", ByteArrayDeserializer.class.getName(),
          "value.deserializer", ByteArrayDeserializer.class.getName());

  /** A read has a known end, so it should neither wait for more nor take records in small bites. */
  private static final Map<String, String> TUNED =
      Map.of(
          "fetch.max.wait.ms", "20",
          "fetch.max.bytes", String.valueOf(16 << 20),
          "max.partition.fetch.bytes", String.valueOf(4 << 20),
          "receive.buffer.bytes", "-1",
          "max.poll.records", String.valueOf(Batch.TARGET_ROWS),
          "enable.metrics.push", "false",
          "metric.reporters", "");

  private static final ClientPool<Admin> ADMINS =
      new ClientPool<>(Admin::create, admin -> admin.close(Duration.ZERO));
  private static final ClientPool<Consumer<byte[], byte[]>> CONSUMERS =
      new ClientPool<>(KafkaConsumer::new, consumer -> consumer.close(Duration.ZERO));

  /** Checks a user's client settings. */
  public static Cluster of(Map<String, String> settings, Place place) {
    FIXED.forEach(
        (name, value) -> {
          if (!settings.getOrDefault(name, value).equalsIgnoreCase(value)) {
            throw new DefinitionException(
                place,
                "the Kafka setting "
                    + name
                    + " is always "
                    + value
                    + ", so that each record is read once. Remove it.");
          }
        });
    return new Cluster(new TreeMap<>(settings));
  }

  /** The user's settings as a client takes them. Call it on the worker: it resolves secrets. */
  public Map<String, Object> resolved() {
    return resolved(Secrets::resolve);
  }

  Map<String, Object> resolved(UnaryOperator<String> secrets) {
    Map<String, Object> resolved = new HashMap<>();
    try {
      settings.forEach(
          (name, value) -> resolved.put(name, secrets.apply(value).replace("kafkashaded.", "")));
    } catch (DefinitionException missing) {
      // Only the workers need the secret, so a launcher without it has found no mistake.
      throw new DataException(String.valueOf(missing.getMessage()));
    }
    return resolved;
  }

  <T> T withAdmin(ClientPool.Use<Admin, T, RuntimeException> use) {
    try {
      return ADMINS.lend(withDefaults(), use);
    } catch (KafkaException failure) {
      throw problem(failure);
    }
  }

  /** Lends a consumer that belongs to no group. */
  <T> T withConsumer(ClientPool.Use<Consumer<byte[], byte[]>, T, IOException> use)
      throws IOException {
    return CONSUMERS.lend(forConsumer(), use);
  }

  Consumer<byte[], byte[]> newConsumer() {
    return new KafkaConsumer<>(forConsumer());
  }

  private Map<String, Object> forConsumer() {
    Map<String, Object> all = withDefaults();
    all.putAll(FIXED);
    return all;
  }

  /** How long the cluster may stay silent before a flow fails. */
  Duration patience() {
    return Duration.ofMillis(Long.parseLong(String.valueOf(withDefaults().get(TIMEOUT))));
  }

  /** Says what went wrong, with no secret in it. The cause is left out because it may hold one. */
  DataException problem(KafkaException failure) {
    Throwable root = failure;
    while (root.getCause() != null) {
      root = root.getCause();
    }
    String reason =
        root instanceof TimeoutException
            ? "did not answer within "
                + patience().toMillis()
                + " ms. Check the address, the network and kafka.security.protocol."
            : "cannot be read: " + root.getMessage();
    if (Stream.of(root.getStackTrace())
        .anyMatch(
            frame ->
                frame.getClassName().startsWith(JaasContext.class.getPackageName() + ".Jaas"))) {
      // The parser's messages quote whichever word surprised it, which may be the password.
      reason =
          "cannot be read: kafka.sasl.jaas.config is missing or not of the form LoginModuleClass required name=\"value\" ...;";
    }
    for (Map.Entry<String, String> setting : settings.entrySet()) {
      reason = Secrets.redact(reason, setting.getValue());
      if (setting.getKey().matches(".*(password|secret|\\.key)") && !setting.getValue().isEmpty()) {
        reason = reason.replace(setting.getValue(), "...");
      }
    }
    return new DataException("Kafka at " + settings.get(SERVERS) + " " + reason);
  }

  Map<String, Object> withDefaults() {
    Map<String, Object> all = new HashMap<>(TUNED);
    all.putAll(resolved());
    boolean eventHubs = String.valueOf(all.get(SERVERS)).contains(".servicebus.");
    all.putIfAbsent(
        TIMEOUT,
        all.getOrDefault(REQUEST_TIMEOUT, eventHubs ? EVENT_HUBS_TIMEOUT : DEFAULT_TIMEOUT));
    all.putIfAbsent(REQUEST_TIMEOUT, all.get(TIMEOUT));
    return all;
  }
}
