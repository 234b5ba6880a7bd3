package dev.lakebeam.transforms.internal.source.kafka;

import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.expr.Casts;
import dev.lakebeam.sdk.internal.expr.SqlSettings;
import dev.lakebeam.sdk.internal.json.JsonObject;
import dev.lakebeam.sdk.internal.types.Primitive;
import java.io.Serializable;
import java.time.ZoneId;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * An offset for every partition: its earliest, its latest, or one that is listed.
 *
 * @param millis if it is not null, the time by which {@link #located} lists the offsets
 */
record Position(JsonObject listed, long otherwise, @Nullable Long millis) implements Serializable {

  private static final String FORMS =
      "use earliest, latest or JSON such as {\"t\": {\"0\": 23, \"1\": -2}}";

  private static final long FIRST = -2;
  private static final long LAST = -1;

  static final Position EARLIEST = new Position(new JsonObject(), FIRST, null);
  static final Position LATEST = new Position(new JsonObject(), LAST, null);

  static Position parse(String text) {
    if (text.equalsIgnoreCase("earliest") || text.equalsIgnoreCase("latest")) {
      return text.equalsIgnoreCase("earliest") ? EARLIEST : LATEST;
    }
    try {
      JsonObject topics = JsonObject.parse(text);
      for (String topic : topics.members().keySet()) {
        for (String partition : topics.object(topic).members().keySet()) {
          if (!partition.matches("\\d+") || topics.object(topic).number(partition) < FIRST) {
            throw new IllegalArgumentException(FORMS);
          }
        }
      }
      return new Position(topics, FIRST, null);
    } catch (DataException malformed) {
      throw new IllegalArgumentException(FORMS, malformed);
    }
  }

  static Position at(String time, ZoneId zone) {
    Vector text = Vector.constant(Primitive.STRING, time, 1);
    if (time.matches("\\d+")) {
      return new Position(new JsonObject(), LAST, Long.parseLong(time));
    } else if (Casts.tryCast(text, Primitive.TIMESTAMP, new SqlSettings(zone, true)).get(0)
        instanceof Long micros) {
      return new Position(new JsonObject(), LAST, Math.max(0, micros / 1000));
    }
    throw new IllegalArgumentException("use milliseconds since 1970, a date or a timestamp");
  }

  /** With a time turned into offsets. A partition with no record that late is at its end. */
  Position located(Brokers brokers, Set<TopicPartition> partitions) {
    if (millis == null) {
      return this;
    }
    JsonObject topics = new JsonObject();
    brokers
        .offsetsAt(partitions, millis)
        .forEach(
            (at, offset) ->
                topics.put(
                    at.topic(),
                    topics.object(at.topic()).put(String.valueOf(at.partition()), offset)));
    return new Position(topics, LAST, null);
  }

  /** The offset in a partition. One that is not listed is read from its start. */
  long startIn(TopicPartition partition, Brokers.Extent extent) {
    return resolve(partition, extent, otherwise);
  }

  /** The offset in a partition. One that is not listed is read to its end. */
  long endIn(TopicPartition partition, Brokers.Extent extent) {
    return Math.min(
        extent.latest(), resolve(partition, extent, listed.members().isEmpty() ? otherwise : LAST));
  }

  private long resolve(TopicPartition partition, Brokers.Extent extent, long unlisted) {
    long offset =
        listed.object(partition.topic()).number(String.valueOf(partition.partition()), unlisted);
    return offset == FIRST ? extent.earliest() : offset == LAST ? extent.latest() : offset;
  }
}
