package dev.lakebeam.transforms.internal.target.debezium;

import dev.lakebeam.sdk.internal.json.JsonObject;
import dev.lakebeam.sdk.internal.types.DataType;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * What is known of one of the source's tables, apart from its rows. A refresh adds its stretches.
 */
final class SourceTable implements Serializable {
  private static final long UNSEEN = -1;
  private static final int MOST_OCCUPANTS = 2000;
  private static final int MOST_UNWATCHED = 100;

  final List<String> source;

  /** That of the mirror, once there is one. */
  @Nullable String id;

  /** A truncate that the mirror has not had yet. */
  @Nullable Position truncate;

  final Leftovers leftovers;

  private final Timeline timeline;

  /** By transaction and key, what a row found there, until the delete of one of the two comes. */
  private final Map<String, HeldDeletes.Occupant> occupants = new LinkedHashMap<>();

  /** By partition, a tombstone that would keep a row from coming back whole. */
  private final Map<String, Position> finalTombstones = new TreeMap<>();

  /** The latest transactions whose inserts were too many to note their keys' occupants. */
  private final Set<String> unwatched = new LinkedHashSet<>();

  private Deferral deferral = Deferral.UNSEEN;
  private final Map<String, Doubt> doubts = new TreeMap<>();
  private final Set<String> droppedColumns = new TreeSet<>();
  private List<String> keys = List.of();
  private @Nullable Shape shape;
  private @Nullable Moment firstRow;
  private Moment lastRead = Moment.NEVER;
  private Moment lastHeard = Moment.NEVER;
  private boolean justRead;

  /** The earliest position that a row has had. */
  private @Nullable Position lowest;

  /** Where a snapshot that names no place started, until it is known to have ended. */
  private @Nullable Position openSnapshot;

  /** That of the last snapshot; {@link #UNSEEN} while it may be one whose start was not noted. */
  private long snapshotPlace;

  private SourceTable(List<String> source, Timeline timeline, Leftovers leftovers) {
    this.leftovers = leftovers;
    this.source = source;
    this.timeline = timeline;
  }

  static SourceTable first(List<String> source) {
    return new SourceTable(source, new Timeline(), new Leftovers());
  }

  /** The source's table, in full. */
  String origin() {
    return String.join(".", source);
  }

  /** Takes the highest position of a mirror whose entry is of the first format. */
  void startAt(Position top) {
    timeline.startAt(top);
  }

  Moment lastHeard() {
    return lastHeard;
  }

  /** A stretch with changes, and its events with their positions in the timeline. */
  record Placed(Stretch stretch, Staged events, Staged tombstones) {}

  /** Notes what some stretches say, and gives those with changes in the order of their sending. */
  List<Placed> take(List<Stretch> arrived) {
    List<Stretch> stretches = timeline.withoutEchoes(Stretch.inOrder(arrived));
    List<Timeline.Placement> placements = timeline.place(stretches);
    List<Placed> placed = new ArrayList<>();
    for (int i = 0; i < stretches.size(); i++) {
      Stretch stretch = stretches.get(i);
      take(stretch, placements.get(i));
      if (stretch.changes() > 0) {
        keys = stretch.events().keys();
        placed.add(
            new Placed(
                stretch,
                stretch.events().placed(placements.get(i)),
                stretch.tombstones().placed(placements.get(i))));
      }
    }
    return placed;
  }

  /** This table as the owner of each partition that it has records in. */
  Map<String, Tombstones.Owner> asOwner() {
    Map<String, Tombstones.Owner> owners = new HashMap<>();
    timeline
        .lastSent()
        .forEach(
            (partition, sent) -> owners.put(partition, new Tombstones.Owner(source, keys, sent)));
    return owners;
  }

  private void take(Stretch stretch, Timeline.Placement placement) {
    LogPoint first = stretch.first();
    if (placement.mayHaveGap() && !first.isRead()) {
      doubt(
          new Doubt(
              Doubt.Kind.WHOLE_TABLE,
              "the source's log started anew, and changes may be missing",
              first.moment()));
    }
    if (lowest == null && stretch.startsWithOldRow()) {
      // Any snapshot meets this, even an earlier one in a partition that lags.
      doubt(
          new Doubt(
              Doubt.Kind.SOME_ROWS, "its records start after some rows were made", Moment.FIRST));
    }
    Position tombstone =
        first.role() == LogPoint.Role.TOMBSTONE
            ? null
            : finalTombstones.remove(stretch.partition());
    if (tombstone != null && !first.isRead() && placement.of(first).precedes(tombstone)) {
      doubt(
          new Doubt(
              Doubt.Kind.SOME_ROWS,
              "a tombstone may have been sent again, and compaction has taken its delete",
              first.moment()));
    }
    deferral = deferral.then(stretch.deferral());
    stretch.doubts().forEach(this::doubt);
    stretch.shapes().forEach(this::reshape);
    LogPoint emptied = stretch.emptied();
    if (emptied != null) {
      truncate = Position.later(truncate, placement.of(emptied));
      forgetDoubtsBefore(emptied.moment());
    }
    leftovers.see(placement.of(first), emptied != null || !stretch.lastRead().equals(Moment.NEVER));
    followSnapshots(stretch, placement);
    if (stretch.changes() > 0 && (lowest == null || placement.of(first).precedes(lowest))) {
      lowest = placement.of(first);
    }
    Moment row = stretch.firstRow();
    firstRow = firstRow == null || (row != null && row.isBefore(firstRow)) ? row : firstRow;
    lastRead = lastRead.orLater(stretch.lastRead());
    lastHeard = lastHeard.orLater(stretch.reach().last);
  }

  /**
   * Once a snapshot that may be of the whole table has ended, rows from before it are left over.
   */
  private void followSnapshots(Stretch stretch, Timeline.Placement placement) {
    LogPoint first = stretch.first();
    LogPoint end = stretch.snapshotEnd();
    if (first.role() != LogPoint.Role.SNAPSHOT) {
      snapshotPlace = Math.max(0, snapshotPlace);
      if (!first.isRead() && openSnapshot != null && openSnapshot.precedes(placement.of(first))) {
        endOpenSnapshot();
      } else if (end != null && end.position().isPlaced() && hadRowsTooManyAt(end.moment())) {
        // It is the blocking snapshot that was asked for.
        endSnapshot(placement.of(end), end.moment());
        forgetDoubtsBefore(end.moment());
      }
    } else if (snapshotPlace != UNSEEN || first.startsSnapshot()) {
      snapshotPlace = stretch.last().position().place();
      // Only the snapshot's end settles whether there are rows too many.
      doubts
          .values()
          .removeIf(doubt -> doubt.moment().isBefore(first.moment()) && !isOfWholeTable(doubt));
      if (!first.position().isPlaced()) {
        openSnapshot = placement.opens() ? Position.NOWHERE.inEra(placement.era()) : openSnapshot;
      } else if (end != null) {
        endSnapshot(placement.of(end), end.moment());
      }
    }
  }

  private boolean hadRowsTooManyAt(Moment moment) {
    return doubts.values().stream()
        .anyMatch(doubt -> isOfWholeTable(doubt) && doubt.moment().isBefore(moment));
  }

  private void endOpenSnapshot() {
    if (openSnapshot != null) {
      endSnapshot(openSnapshot, lastRead);
      openSnapshot = null;
    }
  }

  private void endSnapshot(Position position, Moment moment) {
    Position floor = position.justBefore();
    leftovers.endAt(floor, lowest != null && lowest.precedes(floor), hadRowsTooManyAt(moment));
    doubts.values().removeIf(doubt -> isOfWholeTable(doubt) && doubt.moment().isBefore(moment));
  }

  /**
   * Notes that the connector's snapshot of all its tables has ended. MongoDB marks no other end.
   *
   * @return whether it had no row of this table, though the mirror may have
   */
  boolean missedSnapshot(LogPoint end) {
    endOpenSnapshot();
    return id != null
        && end.position().isPlaced()
        && end.position().place() != snapshotPlace
        && snapshotPlace != UNSEEN
        && lastHeard.isBefore(end.moment());
  }

  private void reshape(Shape next) {
    if (shape != null && !shape.moment().isBefore(next.moment())) {
      return;
    } else if (shape != null) {
      next.doubtsAfter(shape, droppedColumns).forEach(this::doubt);
      droppedColumns.addAll(shape.types().keySet());
      droppedColumns.removeAll(next.types().keySet());
    }
    shape = shape != null && shape.types().equals(next.types()) ? shape : next;
  }

  /** The columns as the source has them now, by name in lower case. */
  Map<String, DataType> types() {
    return shape == null ? Map.of() : shape.types();
  }

  /** Whether these stretches change a column's type, or those before them had a snapshot's rows. */
  boolean isRenewedAt(List<Placed> stretches) {
    boolean renewed =
        justRead
            || (shape != null
                && stretches.stream().anyMatch(one -> one.stretch.shapes().contains(shape)));
    justRead = stretches.stream().anyMatch(one -> !one.stretch.lastRead().equals(Moment.NEVER));
    return renewed;
  }

  boolean hasOnePartition() {
    return timeline.lastSent().size() == 1;
  }

  /** Notes a tombstone that is wrong if the partition's next records turn out to be older. */
  void doubtIfSentAgain(String partition, Position tombstone) {
    finalTombstones.merge(partition, tombstone, (a, b) -> a.precedes(b) ? b : a);
  }

  void noteOccupant(String key, HeldDeletes.Occupant occupant, Moment moment) {
    occupants.merge(
        key, occupant, (known, found) -> found == HeldDeletes.Occupant.UNKNOWN ? known : found);
    if (occupants.size() > MOST_OCCUPANTS
        && occupants.remove(occupants.keySet().iterator().next()) != HeldDeletes.Occupant.UNKNOWN) {
      doubt(new Doubt(Doubt.Kind.SOME_ROWS, SharedKeys.DOUBT, moment));
    }
  }

  void noteUnwatched(String transaction) {
    unwatched.add(transaction);
    if (unwatched.size() > MOST_UNWATCHED) {
      unwatched.remove(unwatched.iterator().next());
    }
  }

  boolean isUnwatched(Object transaction) {
    return unwatched.contains(transaction.toString());
  }

  HeldDeletes.@Nullable Occupant takeOccupant(String key) {
    return occupants.remove(key);
  }

  /** Whether a key may still be shared within a transaction. */
  boolean awaitsDeletes(String transaction) {
    return unwatched.contains(transaction)
        || occupants.keySet().stream().anyMatch(key -> key.startsWith(transaction + " "));
  }

  boolean mayShareKeys() {
    return deferral.mayShare();
  }

  /**
   * Notes a delete that lacks its row's values, which those of a table with a deferred key have.
   */
  void noteKeyOnlyDelete() {
    deferral = deferral == Deferral.UNTOLD ? Deferral.NEVER : deferral;
  }

  boolean isInDoubt() {
    return !doubts.isEmpty();
  }

  /** Whether records that are missing before a moment may have taken a row with them. */
  boolean mayLackRowSince(Moment moment) {
    return deferral.mayShare()
        && doubts.containsKey(MissingRecords.DOUBT)
        && lastRead.isBefore(moment);
  }

  void doubt(Doubt doubt) {
    doubt.addTo(doubts);
  }

  private void forgetDoubtsBefore(Moment moment) {
    doubts.values().removeIf(doubt -> doubt.moment().isBefore(moment));
  }

  private boolean hadRowsAt(Moment moment) {
    return firstRow != null && firstRow.isBefore(moment);
  }

  private boolean isOfWholeTable(Doubt doubt) {
    return doubt.kind() == Doubt.Kind.WHOLE_TABLE && hadRowsAt(doubt.moment());
  }

  /** The doubts that concern rows of the mirror, and that no snapshot has met. */
  List<Doubt> standingDoubts(boolean deferredKeys) {
    return doubts.values().stream()
        .filter(doubt -> deferredKeys || !doubt.isOfSharedKeys())
        .filter(doubt -> deferral.mayShare() || !doubt.assumesDeferral())
        .filter(doubt -> isOfWholeTable(doubt) || lastRead.isBefore(doubt.moment()))
        .filter(doubt -> doubt.kind() != Doubt.Kind.EARLIER_ROWS || hadRowsAt(doubt.moment()))
        .filter(doubt -> doubt.kind() != Doubt.Kind.WHOLE_TABLE || id != null)
        .toList();
  }

  /** Reads an entry of either format. The first had only the id and the truncate. */
  static SourceTable of(List<String> source, JsonObject json) {
    boolean unnoted = json.has("id") && !json.has("timeline");
    SourceTable table =
        new SourceTable(
            source, Timeline.of(json.object("timeline")), Leftovers.of(json.object("leftovers")));
    json.object("occupants")
        .asStrings()
        .forEach((key, found) -> table.occupants.put(key, HeldDeletes.Occupant.valueOf(found)));
    JsonObject tombstones = json.object("finalTombstones");
    tombstones
        .members()
        .keySet()
        .forEach(
            name ->
                table.finalTombstones.put(name, Position.of(tombstones.list(name, Long.class))));
    table.unwatched.addAll(json.list("unwatched", String.class));
    table.deferral =
        Deferral.valueOf(Objects.requireNonNullElse(json.stringOrNull("deferral"), "UNSEEN"));
    table.keys = json.list("keys", String.class);
    table.id = json.stringOrNull("id");
    table.truncate = position(json, "truncate");
    table.lowest = unnoted ? Position.NOWHERE : position(json, "lowest");
    json.list("doubts", JsonObject.class).forEach(doubt -> table.doubt(Doubt.of(doubt)));
    table.droppedColumns.addAll(json.list("droppedColumns", String.class));
    table.shape = json.has("shape") ? Shape.of(json.object("shape")) : null;
    table.firstRow = json.has("firstRow") || table.id != null ? Moment.of(json, "firstRow") : null;
    table.lastRead = Moment.of(json, "lastRead");
    table.justRead = json.flag("justRead", false);
    table.lastHeard = Moment.of(json, "lastHeard");
    table.openSnapshot = position(json, "openSnapshot");
    table.snapshotPlace = json.number("snapshotPlace", unnoted ? UNSEEN : 0);
    return table;
  }

  private static @Nullable Position position(JsonObject json, String name) {
    List<Long> values = json.list(name, Long.class);
    return values.isEmpty() ? null : Position.of(values);
  }

  JsonObject toJson() {
    JsonObject found = new JsonObject();
    occupants.forEach((key, occupant) -> found.put(key, occupant.name()));
    JsonObject tombstones = new JsonObject();
    finalTombstones.forEach((partition, position) -> tombstones.put(partition, position.values()));
    return new JsonObject()
        .put("source", source)
        .put("id", id)
        .put("keys", keys)
        .put("truncate", truncate == null ? null : truncate.values())
        .put("timeline", timeline.toJson())
        .put("doubts", doubts.values().stream().map(Doubt::toJson).toList())
        .put("droppedColumns", List.copyOf(droppedColumns))
        .put("shape", shape == null ? null : shape.toJson())
        .put("firstRow", firstRow == null ? null : firstRow.toJson())
        .put("lastRead", lastRead.toJson())
        .put("justRead", justRead ? true : null)
        .put("lastHeard", lastHeard.toJson())
        .put("lowest", lowest == null ? null : lowest.values())
        .put("openSnapshot", openSnapshot == null ? null : openSnapshot.values())
        .put("snapshotPlace", snapshotPlace)
        .put("leftovers", leftovers.toJson())
        .put("deferral", deferral.name())
        .put("unwatched", unwatched.isEmpty() ? null : List.copyOf(unwatched))
        .put("occupants", occupants.isEmpty() ? null : found)
        .put("finalTombstones", finalTombstones.isEmpty() ? null : tombstones);
  }
}
