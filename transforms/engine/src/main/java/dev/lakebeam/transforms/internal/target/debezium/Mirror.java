package dev.lakebeam.transforms.internal.target.debezium;

import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.delta.internal.managed.FlowRecord;
import dev.lakebeam.delta.internal.managed.ManagedTable;
import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.internal.Problems;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.payload.Registry;
import dev.lakebeam.sdk.internal.source.Counts;
import dev.lakebeam.sdk.internal.source.RowSink;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.sdk.internal.work.Work;
import dev.lakebeam.transforms.internal.target.Destination;
import dev.lakebeam.transforms.internal.target.KeptOut;
import dev.lakebeam.transforms.internal.target.cdc.MirrorTable;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Brings one table up to date with the stretches of its source. */
final class Mirror {
  /** The table property that names the source's table. */
  static final String ORIGIN = DebeziumTarget.PROPERTY + ".source";

  private final Destination destination;
  private final SourceTable source;
  private final Leftovers.Snapshots snapshots;
  private final List<SourceTable.Placed> stretches;

  /** What became of a table. */
  record Outcome(SourceTable source, Counts counts) implements Serializable {}

  Mirror(Destination destination, SourceTable source, List<Stretch> arrived) {
    this.destination = destination;
    this.source = source;
    snapshots = DebeziumTarget.snapshots(destination.definition());
    stretches = source.take(arrived);
  }

  SourceTable source() {
    return source;
  }

  /**
   * A truncate waits for its table to exist, since older rows may yet come from another partition.
   */
  boolean hasWork() {
    return !stretches.isEmpty()
        || (source.id != null && (source.truncate != null || source.leftovers.isDue(snapshots)));
  }

  /** Merges, and quarantines the records that turn out to lack values. */
  Work<Outcome> refresh(String name, KeptOut erased, RowSink quarantine) throws IOException {
    MirrorTable stored = open(name);
    source.truncate = Position.later(source.truncate, source.leftovers.takeIf(snapshots));
    List<String> storedKeys =
        stored.keys().isEmpty() ? stretches.get(0).events().keys() : stored.keys();
    // A new key takes a snapshot, because the rows that are stored may not even have its columns.
    List<String> newestKeys =
        stretches.isEmpty() ? storedKeys : stretches.get(stretches.size() - 1).events().keys();
    boolean rekeyed =
        !Staged.sameKeys(storedKeys, newestKeys)
            && stretches.stream()
                .anyMatch(
                    one ->
                        one.events().hasKeys(newestKeys)
                            && !one.stretch().lastRead().equals(Moment.NEVER));
    List<String> keys = rekeyed ? newestKeys : storedKeys;
    MirrorTable table = rekeyed ? stored.anew() : stored;

    List<SourceTable.Placed> taken = new ArrayList<>();
    long dropped = 0;
    for (SourceTable.Placed one : stretches) {
      if (one.events().hasKeys(keys)) {
        taken.add(one);
      } else {
        dropped += one.stretch().changes();
        if (!rekeyed && one.events().hasKeys(newestKeys)) {
          source.doubt(
              new Doubt(
                  Doubt.Kind.SOME_ROWS,
                  "its key went from "
                      + keys
                      + " to "
                      + newestKeys
                      + ", and its changes are passed over",
                  one.stretch().reach().last));
        }
      }
    }
    Counts passedOver = dropped == 0 ? Counts.NONE : Counts.NONE.plus(Counts.DROPPED, dropped);
    Staged events = completed(keys, taken, table, quarantine);
    SourceTable after = source;
    Position floor = source.leftovers.toSearch(snapshots);
    if (events.parts().isEmpty()) {
      searchLeftovers(after, table, floor);
      return Work.done(new Outcome(after, passedOver));
    }
    return table
        .apply(keys, events, erased, properties())
        .map(
            applied -> {
              SourceTable noted = SourceTable.of(after.source, after.toJson());
              Snapshot mirror = applied.table();
              noted.id = mirror == null ? null : mirror.metadata().id();
              noted.truncate = null;
              searchLeftovers(noted, table, floor);
              return new Outcome(noted, applied.counts().plus(passedOver));
            });
  }

  private static void searchLeftovers(
      SourceTable source, MirrorTable table, @Nullable Position floor) throws IOException {
    if (floor != null) {
      source.leftovers.found(table.hasRowBefore(Vector.constant(Position.TYPE, floor.values(), 1)));
    }
  }

  private Staged completed(
      List<String> keys, List<SourceTable.Placed> taken, MirrorTable table, RowSink quarantine)
      throws IOException {
    Snapshot current = table.current();
    List<Staged> parts = new ArrayList<>();
    parts.add(Staged.nothing(keys).as(current == null ? StructType.EMPTY : current.schema()));
    for (SourceTable.Placed one : taken) {
      parts.add(one.events());
      parts.add(one.tombstones().withoutEvents());
    }
    Staged events = Staged.concat(keys, parts);
    for (SharedKeys.HeldChange held : events.held().changes()) {
      events =
          events.plus(
              ChangeBatch.event(held.key(), held.position(), 0, List.of()).schema(), List.of());
    }
    events =
        events.as(
            MirrorTypes.forValues(events, current, source.types(), source.isRenewedAt(taken)));
    events = BareTombstone.decide(events, taken, table, destination.scratch(), source);
    events = HeldDeletes.decide(events, table, destination.scratch(), source);
    List<KeyMove> incomplete = new ArrayList<>();
    events = MovedValues.complete(events, table, destination.scratch(), incomplete);
    for (KeyMove move : incomplete) {
      quarantine.reject(move.record());
      source.doubt(Doubt.ofQuarantine(KeyMove.UNAVAILABLE, move.moment()));
    }
    return source.truncate == null ? events : events.truncatedAt(source.truncate);
  }

  private MirrorTable open(String name) throws IOException {
    Location location = destination.lake().table(name);
    String flow = destination.definition().name();
    if (destination.lake().declared().contains(name)
        || !(flow.equals(FlowRecord.ownerOf(location)) || FlowRecord.claim(location, flow))) {
      throw new DataException(
          "The table %s, where %s belongs, is not this flow's. Move it, or name the tables otherwise."
              .formatted(name, source.origin()));
    }
    MirrorTable table = new MirrorTable(destination, name);
    Snapshot current = table.current();
    if (source.id != null && (current == null || !current.metadata().id().equals(source.id))) {
      throw Problems.needsRebuild(name + " was deleted or replaced.");
    } else if (current != null
        && !source.origin().equals(current.metadata().properties().get(ORIGIN))) {
      throw shared(source.origin(), current.metadata().properties().getOrDefault(ORIGIN, ""), name);
    }
    return table;
  }

  /** Takes the rows and the state of a table for which a full refresh has no record. */
  static void empty(Destination destination, String name) throws IOException {
    // Opening it refuses to undo an edit.
    new MirrorTable(destination, name);
    ManagedTable table = ManagedTable.openToRebuild(destination.lake().table(name));
    if (table.snapshot() != null) {
      table.commit(table.change().overwriting(), MirrorTable.lasting(table), List.of());
    }
  }

  static DataException shared(String origin, String other, String table) {
    return new DataException(
        "%s and %s would share the table %s. Add {server}, {db} or {schema} to the tables' name."
            .formatted(origin, other, table));
  }

  private Map<String, String> properties() {
    Map<String, String> properties = new TreeMap<>(destination.definition().properties());
    properties
        .keySet()
        .removeIf(
            key -> key.startsWith(DebeziumTarget.PROPERTY) || Registry.SETTINGS.contains(key));
    properties.put(ORIGIN, source.origin());
    return properties;
  }
}
