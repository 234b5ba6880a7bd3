package dev.lakebeam.transforms.internal.target.debezium;

import dev.lakebeam.sdk.internal.source.Rejects;
import dev.lakebeam.sdk.internal.storage.Scratch;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Stages the records of one {@link Stretch}. */
final class StretchWriter implements Closeable {
  /** A connector that sends a commit's changes this close together has not started again. */
  private static final long NO_RESTART_MILLIS = 1000;

  private final List<String> source;
  private final String partition;
  private final LogPoint first;
  private final boolean opensPartition;
  private final EventWriter events;
  private final EventWriter tombstones;
  private final Reach reach = new Reach();
  private final SharedKeys sharedKeys = new SharedKeys();
  private final List<KeyMove> moves = new ArrayList<>();
  private final List<Shape> shapes = new ArrayList<>();
  private final Map<String, Doubt> doubts = new TreeMap<>();
  private LogPoint last;
  private Position lastPosition = Position.NOWHERE;
  private List<Change.Value> key = List.of();
  private List<Change.Value> lastRow = List.of();
  private @Nullable LogPoint emptied;
  private @Nullable LogPoint snapshotEnd;
  private @Nullable Moment firstRow;
  private Moment lastRead = Moment.NEVER;
  private boolean patches;
  private boolean startsWithOldRow;
  private long changes;

  /** Takes whether the task has had no earlier record of the table from that partition. */
  StretchWriter(Event event, String partition, boolean opensPartition, Scratch scratch) {
    this.opensPartition = opensPartition;
    source = event.source();
    this.partition = partition;
    first = event.point();
    last = first;
    events = new EventWriter(scratch);
    tombstones = new EventWriter(scratch);
  }

  /** Whether a record may be of another era. Only the table's whole timeline can tell. */
  boolean mayEndAt(LogPoint point) {
    return (point.position().isPlaced()
            && reach.top.isPlaced()
            && point.position().log() != reach.top.log())
        || (point.role() == LogPoint.Role.SNAPSHOT) != reach.inSnapshot
        || (opensPartition && first.role() == LogPoint.Role.TOMBSTONE)
        || point.startsSnapshot()
        || point.moment().offset() < last.moment().offset()
        || !reach.knows(point.author())
        || reach.isLeftBy(point, true);
  }

  Tombstones.Owner asOwner() {
    return new Tombstones.Owner(source, keyNames(), last.moment().sent());
  }

  private List<String> keyNames() {
    return key.stream().map(Change.Value::column).toList();
  }

  boolean hasOtherKey(Change change) {
    boolean same = key.size() == change.key().size();
    for (int i = 0; same && i < key.size(); i++) {
      same = key.get(i).column().equals(change.key().get(i).column());
    }
    return !same && !key.isEmpty();
  }

  void add(Event event) throws IOException, Unusable {
    LogPoint point = event.point();
    Position position = positionOf(point);
    if (event instanceof Change change) {
      add(change, position);
    } else if (event instanceof Event.Doubted doubted) {
      new Doubt(doubted.kind(), doubted.reason(), point.moment()).addTo(doubts);
    } else if (event instanceof Event.Rejected rejected) {
      Doubt.ofQuarantine(rejected.violation(), point.moment()).addTo(doubts);
    } else if (emptied == null || emptied.position().compareTo(point.position()) < 0) {
      emptied = point;
    }
    snapshotEnd = point.endsSnapshot() ? point : snapshotEnd;
    reach.add(point);
    last = point;
    lastPosition = position;
  }

  /** SQL Server's numbers for a commit's changes are at times not in their order. */
  private Position positionOf(LogPoint point) {
    Position given = point.position();
    boolean goesBack =
        given.live() > 1
            && given.comparePlaces(lastPosition) == 0
            && given.precedes(lastPosition)
            && point.time() > 0
            && point.moment().sent() - last.moment().sent() < NO_RESTART_MILLIS;
    return goesBack
        ? new Position(
            given.log(), given.place(), lastPosition.live(), lastPosition.step(), given.offset())
        : given.orAfter(reach.top);
  }

  private void add(Change change, Position position) throws IOException, Unusable {
    key = change.key();
    boolean repeated = !reach.top.precedes(position);
    if (change.point().role() == LogPoint.Role.TOMBSTONE) {
      tombstones.add(change, position);
    } else if (sharedKeys.passes(change, position, repeated)) {
      events.add(change, position);
    }
    Change.Form form = change.form();
    startsWithOldRow |=
        changes++ == 0
            && change.point().role() != LogPoint.Role.TOMBSTONE
            && !change.point().isRead()
            && form != Change.Form.CREATE
            && form != Change.Form.DOCUMENT;
    reach.tombstoneDue =
        change.form().deletes() && change.point().role() != LogPoint.Role.TOMBSTONE
            ? position.offset() + 1
            : -1;
    Moment moment = change.point().moment();
    lastRead = change.point().isRead() ? moment : lastRead;
    patches |= change.form() == Change.Form.PATCH;
    if (!change.form().deletes()) {
      firstRow = firstRow == null ? moment : firstRow;
    }
    if ((change.form() == Change.Form.CREATE || change.form() == Change.Form.UPDATE)
        && !Shape.alike(change.values(), lastRow)) {
      lastRow = change.values();
      Shape shape = Shape.of(lastRow, moment);
      if (shapes.stream().noneMatch(known -> known.types().equals(shape.types()))) {
        shapes.add(shape);
      }
    }
  }

  /** Notes that the change last added needs values from the key that its row had. */
  void addMove(Change change, List<Change.Value> from, Rejects record) {
    moves.add(
        new KeyMove(
            Change.Value.row(from),
            Change.Value.row(change.key()),
            lastPosition,
            change.point().moment(),
            change.unchanged(),
            record));
  }

  void flush() throws IOException {
    events.flush();
    tombstones.flush();
  }

  Stretch finish() throws IOException {
    SharedKeys.Held held = sharedKeys.finish(doubt -> doubt.addTo(doubts));
    return new Stretch(
        source,
        partition,
        first,
        last,
        reach,
        events.finish(keyNames(), patches, moves, held),
        tombstones.finish(keyNames(), false, List.of(), SharedKeys.Held.NONE),
        emptied,
        snapshotEnd,
        firstRow,
        lastRead,
        shapes,
        List.copyOf(doubts.values()),
        changes,
        startsWithOldRow,
        sharedKeys.deferral());
  }

  @Override
  public void close() throws IOException {
    try (tombstones) {
      events.close();
    }
  }
}
