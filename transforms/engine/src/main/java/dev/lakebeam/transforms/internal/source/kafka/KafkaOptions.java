package dev.lakebeam.transforms.internal.source.kafka;

import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.json.JsonObject;
import dev.lakebeam.sdk.internal.payload.Registry;
import dev.lakebeam.sdk.internal.sql.Sql;
import dev.lakebeam.sdk.internal.sql.ast.Relation;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.transforms.internal.source.SourceOptions;
import java.io.Serializable;
import java.time.ZoneId;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The options of {@code read_kafka}.
 *
 * @param topics those of {@code subscribe} or {@code assign}; empty with a pattern
 * @param assigned by topic, the partitions of {@code assign}; empty to read them all
 * @param start where a new stream starts
 * @param end where a read that is not a stream ends
 * @param valueSchema the columns to decode values into, if they are not to stay bytes
 */
record KafkaOptions(
    Cluster cluster,
    List<String> topics,
    @Nullable Pattern pattern,
    Map<String, List<Long>> assigned,
    Position start,
    Position end,
    long maxOffsetsPerTrigger,
    boolean failOnDataLoss,
    @Nullable StructType valueSchema,
    @Nullable Registry registry,
    ZoneId zone)
    implements Serializable {
  private static final String CLIENT_PREFIX = "kafka.";
  private static final String VALUE_SCHEMA = "valueSchema";
  private static final String SERVERS = "bootstrapServers";
  private static final List<String> SUBSCRIPTIONS =
      List.of("subscribe", "subscribePattern", "assign");
  private static final List<String> NAMES =
      Stream.of(
              SUBSCRIPTIONS,
              List.of(
                  SERVERS,
                  "startingOffsets",
                  "endingOffsets",
                  "startingTimestamp",
                  "endingTimestamp",
                  "maxOffsetsPerTrigger",
                  "failOnDataLoss",
                  VALUE_SCHEMA),
              Registry.SETTINGS)
          .flatMap(List::stream)
          .toList();

  static KafkaOptions of(Relation.TableFunction call, ZoneId zone) {
    SourceOptions options = new SourceOptions("read_kafka", call.place());
    if (!call.args().isEmpty()) {
      throw mistake(options, "takes named options only, such as subscribe => 'orders'");
    }
    Map<String, String> client = new TreeMap<>();
    call.options()
        .forEach(
            (name, value) -> {
              if (name.toLowerCase(Locale.ROOT).startsWith(CLIENT_PREFIX)) {
                client.put(name.substring(CLIENT_PREFIX.length()), options.literal(name, value));
              } else {
                options.put(options.properName(name, NAMES), options.literal(name, value));
              }
            });
    if (options.has(SERVERS)) {
      client.put(Cluster.SERVERS, options.texts().get(SERVERS));
    }
    if (!client.containsKey(Cluster.SERVERS)
        || SUBSCRIPTIONS.stream().filter(options::has).count() != 1) {
      throw mistake(
          options, "needs " + SERVERS + " and exactly one of " + String.join(", ", SUBSCRIPTIONS));
    }
    for (String idle :
        call.stream()
            ? List.of("endingOffsets", "endingTimestamp")
            : List.of("maxOffsetsPerTrigger")) {
      if (options.has(idle)) {
        throw mistake(
            options, "takes " + idle + " only " + (call.stream() ? "without" : "with") + " STREAM");
      }
    }
    Registry registry = Registry.of(options.texts(), call.place());
    if (registry != null && !options.has(VALUE_SCHEMA)) {
      throw mistake(
          options,
          "takes a schema registry only with "
              + VALUE_SCHEMA
              + ". Or use from_avro or from_protobuf.");
    }
    Map<String, List<Long>> assigned = options.get("assign", Map.of(), KafkaOptions::assignment);
    return new KafkaOptions(
        Cluster.of(client, call.place()),
        options.get("subscribe", List.copyOf(assigned.keySet()), KafkaOptions::topics),
        options.get("subscribePattern", Pattern::compile),
        assigned,
        position(options, "starting", Position.EARLIEST, zone),
        position(options, "ending", Position.LATEST, zone),
        options.countLimit("maxOffsetsPerTrigger"),
        options.flag("failOnDataLoss", true),
        options.get(VALUE_SCHEMA, columns -> struct(columns, call.place())),
        registry,
        zone);
  }

  boolean reads(String topic) {
    return pattern == null ? topics.contains(topic) : pattern.matcher(topic).matches();
  }

  boolean reads(String topic, int partition) {
    return reads(topic)
        && (assigned.isEmpty()
            || assigned.getOrDefault(topic, List.of()).contains((long) partition));
  }

  private static Position position(
      SourceOptions options, String side, Position otherwise, ZoneId zone) {
    if (options.has(side + "Offsets") && options.has(side + "Timestamp")) {
      throw mistake(options, "takes only one of " + side + "Offsets and " + side + "Timestamp");
    }
    return options.get(
        side + "Timestamp",
        options.get(side + "Offsets", otherwise, Position::parse),
        time -> Position.at(time, zone));
  }

  private static StructType struct(String columns, Place place) {
    if (Sql.typeOrColumns(columns, place) instanceof StructType struct) {
      return struct;
    }
    throw new IllegalArgumentException("use columns such as 'id BIGINT, name STRING'");
  }

  private static List<String> topics(String text) {
    List<String> topics = Stream.of(text.split(",", -1)).map(String::strip).distinct().toList();
    if (!topics.stream().allMatch(topic -> topic.matches("[\\w.-]+"))) {
      throw new IllegalArgumentException("use topics with commas between them");
    }
    return topics;
  }

  private static Map<String, List<Long>> assignment(String text) {
    Map<String, List<Long>> partitions = new TreeMap<>();
    try {
      JsonObject json = JsonObject.parse(text);
      json.members().keySet().forEach(topic -> partitions.put(topic, json.list(topic, Long.class)));
    } catch (DataException malformed) {
      throw new IllegalArgumentException("use JSON such as {\"t\": [0, 1]}", malformed);
    }
    return partitions;
  }

  private static DefinitionException mistake(SourceOptions options, String rest) {
    return options.problem("read_kafka " + rest);
  }
}
