package dev.lakebeam.transforms.internal.target.debezium;

import dev.lakebeam.sdk.internal.json.JsonObject;
import java.io.Serializable;
import java.util.Map;
import java.util.TreeMap;

/** How far some records of one partition have come. It only grows. */
final class Reach implements Serializable {
  Position top = Position.NOWHERE;
  Moment last = Moment.NEVER;

  /** Whether the last records were a snapshot's. */
  boolean inSnapshot;

  /** The offset at which the last delete's own tombstone belongs. */
  long tombstoneDue = -1;

  private boolean snapshotEnded;
  private long time;

  /** By author, the highest number met. */
  private final Map<String, Long> numbers = new TreeMap<>();

  void add(LogPoint point) {
    top = point.position().isPlaced() && top.precedes(point.position()) ? point.position() : top;
    last = last.orLater(point.moment());
    inSnapshot = point.role() == LogPoint.Role.SNAPSHOT;
    snapshotEnded = point.endsSnapshot();
    time = Math.max(time, point.time());
    if (!point.author().isEmpty()) {
      numbers.merge(point.author(), point.number(), Math::max);
    }
  }

  /** Takes in what the partition had before, whose positions count only within one era. */
  void follow(Reach earlier, boolean sameEra) {
    top = sameEra && top.precedes(earlier.top) ? earlier.top : top;
    last = last.orLater(earlier.last);
    time = Math.max(time, earlier.time);
    earlier.numbers.forEach((author, number) -> numbers.merge(author, number, Math::max));
  }

  boolean knows(String author) {
    return author.isEmpty() || numbers.containsKey(author);
  }

  /**
   * Whether a later record belongs after these whatever its position, as the first of another log
   * does, or of a snapshot that names no place. A record that is only sent again goes back too, but
   * is not new.
   *
   * @param own whether it is from the same partition, which has had all that its keys have had
   */
  boolean isLeftBy(LogPoint point, boolean own) {
    boolean placed = point.position().isPlaced();
    int order = point.position().comparePlaces(top);
    if (!Moment.NEVER.isBefore(last)) {
      // With no times to go by, an earlier file of a binlog is more likely new than sent again.
      return placed && point.position().log() < top.log();
    }
    return switch (point.role()) {
      case SNAPSHOT ->
          !placed ? !inSnapshot || (own && snapshotEnded) : order < 0 && isNew(point, own);
      case FIRST_CHANGE -> order < 0 && (inSnapshot || isNew(point, own));
      case CHANGE -> placed && order < 0 && (isNew(point, own) || wrapsAround(point.position()));
      case REREAD, TOMBSTONE -> false;
    };
  }

  /** Whether records that were sent after these, and that started an era, may be of their era. */
  boolean goesOnIn(Reach later) {
    int order = later.top.comparePlaces(top);
    return later.inSnapshot ? inSnapshot && order == 0 : top.isPlaced() && order >= 0;
  }

  /** A binlog's positions have 32 bits, and one transaction can outgrow them. */
  private boolean wrapsAround(Position next) {
    return next.step() == SourceBlock.ANY_ROW
        && next.log() == top.log()
        && top.place() - next.place() > Integer.MAX_VALUE;
  }

  private boolean isNew(LogPoint point, boolean own) {
    return (time > 0 && point.time() > time)
        || (own
            && !point.author().isEmpty()
            && point.number() > numbers.getOrDefault(point.author(), -1L));
  }

  static Reach of(JsonObject json) {
    Reach reach = new Reach();
    reach.top = Position.of(json.list("top", Long.class));
    reach.last = Moment.of(json, "last");
    reach.inSnapshot = json.flag("inSnapshot", false);
    reach.snapshotEnded = json.flag("snapshotEnded", false);
    reach.tombstoneDue = json.number("tombstoneDue", -1);
    reach.time = json.number("time");
    JsonObject numbers = json.object("numbers");
    numbers.members().keySet().forEach(author -> reach.numbers.put(author, numbers.number(author)));
    return reach;
  }

  JsonObject toJson() {
    return new JsonObject()
        .put("top", top.values())
        .put("last", last.toJson())
        .put("inSnapshot", inSnapshot ? true : null)
        .put("snapshotEnded", snapshotEnded ? true : null)
        .put("tombstoneDue", tombstoneDue < 0 ? null : tombstoneDue)
        .put("time", time)
        .put("numbers", numbers.isEmpty() ? null : JsonObject.of(numbers));
  }
}
