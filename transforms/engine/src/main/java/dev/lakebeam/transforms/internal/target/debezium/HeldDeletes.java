package dev.lakebeam.transforms.internal.target.debezium;

import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.cdc.Events;
import dev.lakebeam.sdk.internal.cdc.RowOrder;
import dev.lakebeam.sdk.internal.expr.Casts;
import dev.lakebeam.sdk.internal.storage.Scratch;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.transforms.internal.target.cdc.MirrorTable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Decides the deletes that {@link SharedKeys} held back, by what their keys had before. */
final class HeldDeletes implements KeyHistory.Watcher {
  private static final int CHANGES_AT_ONCE = 5000;

  private final SharedKeys.HeldChange change;
  private KeyHistory.@Nullable Sighting before;

  /** The table's last event for the key, if that is no earlier in the log than the change. */
  private KeyHistory.@Nullable Sighting since;

  /** The key's last event before the change's transaction. */
  private KeyHistory.@Nullable Sighting beforeTransaction;

  /** Whether the table has had events of the transaction, and so no longer shows that one. */
  private boolean transactionApplied;

  /** Whether the delete's blanks have turned out to be no row's values. */
  private boolean lacksValues;

  /** What a row found at the key that it came to. */
  enum Occupant {
    EQUAL_ROW,
    OTHER_ROW,
    /** The table had the row already, and so no longer shows. */
    UNKNOWN
  }

  private HeldDeletes(SharedKeys.HeldChange change) {
    this.change = change;
  }

  /** The events, and those of the held deletes that are of the rows which their keys show. */
  static Staged decide(Staged arrived, MirrorTable table, Scratch scratch, SourceTable source)
      throws IOException {
    List<SharedKeys.HeldChange> all =
        arrived.held().changes().stream()
            .sorted(Comparator.comparing(SharedKeys.HeldChange::position))
            .toList();
    arrived.held().unwatched().forEach(source::noteUnwatched);
    Staged events = arrived;
    boolean keyOnly = false;
    for (int from = 0; from < all.size(); from += CHANGES_AT_ONCE) {
      List<HeldDeletes> some = new ArrayList<>();
      List<Batch> decided = new ArrayList<>();
      for (SharedKeys.HeldChange held :
          all.subList(from, Math.min(from + CHANGES_AT_ONCE, all.size()))) {
        if (!keyOnly || !held.blank()) {
          some.add(new HeldDeletes(held));
        } else if (!held.arrives()) {
          decided.add(ChangeBatch.event(held.key(), held.position(), Events.DELETE, List.of()));
        }
      }
      if (!some.isEmpty()) {
        lookUp(some, events, table, source, decided);
        keyOnly |= !source.mayShareKeys() && some.stream().anyMatch(one -> one.lacksValues);
      }
      events = events.plus(decided, scratch);
    }
    for (Map.Entry<String, Moment> unchecked : arrived.held().unchecked().entrySet()) {
      if (source.awaitsDeletes(unchecked.getKey())) {
        source.doubt(new Doubt(Doubt.Kind.SOME_ROWS, SharedKeys.UNCHECKED, unchecked.getValue()));
      }
    }
    return events;
  }

  private static void lookUp(
      List<HeldDeletes> some,
      Staged events,
      MirrorTable table,
      SourceTable source,
      List<Batch> decided)
      throws IOException {
    KeyHistory history = new KeyHistory(events);
    some.forEach(one -> history.watch(one.change.key(), one));
    history.read(table);
    Map<String, KeyHistory.@Nullable Sighting> found = new HashMap<>();
    for (HeldDeletes one : some) {
      String id = one.change.transaction().id() + " " + history.digest(one.change.key());
      if (one.change.arrives()) {
        one.noteOccupant(id, source);
        found.put(id, one.before);
        continue;
      }
      Batch event = one.event(source.takeOccupant(id), found.remove(id), events, source);
      if (event != null) {
        decided.add(event);
        history.show(event, true);
      }
    }
  }

  @Override
  public void see(KeyHistory.Sighting event, boolean remembered) {
    Position position = event.position();
    boolean earlierInLog = position.precedes(change.position());
    if (remembered
        && !earlierInLog
        && (since == null || since.position().compareTo(position) < 0)) {
      since = event.kept();
    }
    if (isOfTransaction(position)) {
      transactionApplied |= remembered;
    } else if (earlierInLog
        && (beforeTransaction == null || beforeTransaction.position().compareTo(position) < 0)) {
      beforeTransaction = event.kept();
    }
    // An upsert at an arrival's own place may be its earlier sending.
    boolean earlier =
        change.arrives() && !event.deletes()
            ? earlierInLog
            : position.compareTo(change.position()) < 0;
    if (earlier && (before == null || before.position().compareTo(position) < 0)) {
      before = event.kept();
    }
  }

  /** A truncate is not yet among the events. */
  private static boolean isRow(KeyHistory.@Nullable Sighting event, SourceTable source) {
    return event != null
        && !event.deletes()
        && (source.truncate == null || source.truncate.compareTo(event.position()) < 0);
  }

  private void noteOccupant(String id, SourceTable source) {
    if (before != null && isRow(before, source)) {
      source.noteOccupant(
          id, differs(before) ? Occupant.OTHER_ROW : Occupant.EQUAL_ROW, change.moment());
    } else if (before == null && since != null && !since.deletes() && !isPast()) {
      source.noteOccupant(id, Occupant.UNKNOWN, change.moment());
    }
  }

  /**
   * The delete, if it stands. One that spares the row leaves an event that changes nothing, by
   * which it is known when it is sent again.
   *
   * @param found the occupant, if the row that found it came in this refresh
   */
  private @Nullable Batch event(
      @Nullable Occupant occupant,
      KeyHistory.@Nullable Sighting found,
      Staged events,
      SourceTable source) {
    List<String> values =
        events.schema().names().stream()
            .filter(
                name -> !change.key().schema().has(name) && !ChangeBatch.OWN_COLUMNS.contains(name))
            .toList();
    if (isPast() || hasSpared(values)) {
      return null;
    }
    boolean whole = events.held().images().whole();
    boolean spares = false;
    KeyHistory.Sighting shown = before;
    boolean mayLackValues = change.blank() && !whole;
    if (shown != null && !shown.deletes() && !isOfTransaction(shown.position())) {
      lacksValues = mayLackValues && !source.isInDoubt() && differs(shown);
    } else if (shown != null && !shown.deletes()) {
      boolean differs = differs(shown);
      boolean shared = occupant == Occupant.EQUAL_ROW || occupant == Occupant.OTHER_ROW;
      // A delete that is of neither row shows that the occupant was only left over in the mirror.
      boolean leftOver = shared && mayLackValues && differs && found != null && differs(found);
      spares = (whole && differs) || (shared && !leftOver);
      boolean newcomerLeaves =
          occupant == Occupant.OTHER_ROW
              && !differs
              && (whole || change.transaction().imagesHaveNulls());
      boolean unknown =
          occupant == Occupant.UNKNOWN
              || (source.isUnwatched(change.transaction().id())
                  && (transactionApplied || isRow(beforeTransaction, source)));
      lacksValues = mayLackValues && differs && !spares && !unknown;
      if (newcomerLeaves || (unknown && !spares && (!mayLackValues || source.mayShareKeys()))) {
        source.doubt(new Doubt(Doubt.Kind.SOME_ROWS, SharedKeys.DOUBT, change.moment()));
      }
    }
    if (lacksValues) {
      source.noteKeyOnlyDelete();
    }
    return ChangeBatch.event(
        change.key(),
        change.position(),
        spares ? Events.UPSERT : Events.DELETE,
        spares ? values : List.of());
  }

  /** Whether the table has had this delete, and kept the row. */
  private boolean hasSpared(List<String> values) {
    KeyHistory.Sighting known = since;
    // In Oracle, the insert of a row that is all key may have the delete's place, and look the
    // same.
    return known != null
        && !known.deletes()
        && values.stream().noneMatch(known::decides)
        && (!values.isEmpty() || change.transaction().imagesHaveNulls());
  }

  /** Whether the table has had later changes of the key, and so this one too. */
  private boolean isPast() {
    return since != null && change.position().precedes(since.position());
  }

  private boolean isOfTransaction(Position position) {
    return position.live() > 0
        && position.log() == change.position().log()
        && position.place() >= change.transaction().start();
  }

  private boolean differs(KeyHistory.Sighting shown) {
    Batch row = change.row();
    for (int column = 0; column < row.schema().size(); column++) {
      String name = row.schema().field(column).name();
      Vector value = row.column(column);
      if (shown.decides(name) && (!value.isNull(0) || change.transaction().imagesHaveNulls())) {
        Vector other = shown.column(name);
        DataType type = MirrorTypes.holdingBoth(other.type(), value.type());
        if (RowOrder.of(Casts.tryCast(value, type), Casts.tryCast(other, type)).compare(0, 0)
            != 0) {
          return true;
        }
      }
    }
    return false;
  }
}
