package dev.lakebeam.transforms.internal.target.debezium;

import dev.lakebeam.sdk.internal.json.JsonObject;
import java.io.Serializable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * When a record was sent, which orders those of different partitions.
 *
 * @param sent by the connector's clock, in milliseconds
 * @param stamped the record's timestamp in Kafka
 */
record Moment(long sent, long stamped, long offset) implements Comparable<Moment>, Serializable {
  static final Moment NEVER = new Moment(Long.MIN_VALUE, 0, 0);

  static final Moment FIRST = new Moment(Long.MIN_VALUE + 1, 0, 0);

  static Moment of(JsonObject json, String name) {
    List<Long> values = json.list(name, Long.class);
    return values.isEmpty() ? NEVER : new Moment(values.get(0), values.get(1), values.get(2));
  }

  @Nullable List<Long> toJson() {
    return equals(NEVER) ? null : List.of(sent, stamped, offset);
  }

  boolean isBefore(Moment other) {
    return compareTo(other) < 0;
  }

  Moment orLater(Moment other) {
    return isBefore(other) ? other : this;
  }

  @Override
  public int compareTo(Moment other) {
    return sent != other.sent
        ? Long.compare(sent, other.sent)
        : stamped != other.stamped
            ? Long.compare(stamped, other.stamped)
            : Long.compare(offset, other.offset);
  }
}
