package dev.lakebeam.transforms.internal.target.cdc;

import dev.lakebeam.delta.internal.keyed.Keyed;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.batch.VectorBuilder;
import dev.lakebeam.sdk.internal.cdc.ChangeRules;
import dev.lakebeam.sdk.internal.cdc.Events;
import dev.lakebeam.sdk.internal.cdc.Ints;
import dev.lakebeam.sdk.internal.cdc.KeyGroups;
import dev.lakebeam.sdk.internal.cdc.RowOrder;
import dev.lakebeam.sdk.internal.cdc.VisibleRows;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/**
 * Rebuilds the remembered events of some keys from their rows and their state entries. It undoes
 * {@link EventsToKeep}, and takes the rows as the truth where a DELETE or UPDATE has changed them.
 */
final class Recall {
  private final Memory memory;
  private final ChangeRules rules;
  private final VisibleRows visible;
  private final Entries entries;
  private final KeyGroups entriesOfKey;

  /** The entries' sequences, then the rows' starts, then for SCD 2 their ends. */
  private final Vector sequences;

  private final RowOrder bySequence;
  private final int firstStart;
  private final int firstEnd;

  // For each event: its key, its sequence above, its entry or -1, and its row or -1 for a delete.
  private final Ints keys = new Ints();
  private final Ints sequenceOf = new Ints();
  private final Ints entryOf = new Ints();
  private final Ints rowOf = new Ints();

  /** The events that start a version with no other right before it, and so inherit nothing. */
  private final BitSet opening = new BitSet();

  private final BitSet erased = new BitSet();

  private Recall(Memory memory, VisibleRows visible, Entries entries, KeyGroups entriesOfKey) {
    this.memory = memory;
    this.rules = memory.rules();
    this.visible = visible;
    this.entries = entries;
    this.entriesOfKey = entriesOfKey;
    List<Vector> parts = new ArrayList<>(List.of(entries.sequences(), visible.starts()));
    if (rules.mode() == ChangeRules.Mode.SCD_2) {
      parts.add(visible.rows().column(rules.columns().size() + 1));
    }
    sequences = concat(parts);
    bySequence = RowOrder.of(sequences, sequences);
    firstStart = entries.batch().size();
    firstEnd = firstStart + visible.rows().size();
  }

  /** The events, as a batch of {@link Events}. */
  static Keyed events(
      Memory memory, Batch keyColumns, VisibleRows rows, Entries entries, KeyGroups entriesOfKey) {
    Recall recall = new Recall(memory, rows, entries, entriesOfKey);
    for (int key = 0; key < keyColumns.size(); key++) {
      if (memory.rules().mode() == ChangeRules.Mode.SCD_2) {
        recall.addHistory(key);
      } else {
        recall.addLatest(key);
      }
    }
    return new Keyed(recall.build(keyColumns).batch(), recall.keys);
  }

  private void addLatest(int key) {
    KeyGroups rows = visible.groups();
    int next = rows.from(key);
    int row = next < rows.to(key) ? rows.row(next) : -1;
    int last = entriesOfKey.to(key) - 1;
    // A row whose key was last deleted has been put there by hand.
    boolean stale =
        row >= 0 && last >= entriesOfKey.from(key) && !entries.isUpsert(entriesOfKey.row(last));
    for (int i = entriesOfKey.from(key); i <= last && !stale; i++) {
      if (addEntry(key, entriesOfKey.row(i), row)) {
        next = rows.to(key);
      }
    }
    for (; next < rows.to(key); next++) {
      add(key, firstStart + rows.row(next), -1, rows.row(next));
    }
  }

  private void addHistory(int key) {
    KeyGroups rows = visible.groups();
    int next = entriesOfKey.from(key);
    int last = entriesOfKey.to(key);
    boolean adjoins = false;
    for (int i = rows.from(key); i < rows.to(key); i++) {
      int row = rows.row(i);
      int start = firstStart + row;
      int end = firstEnd + row;
      while (next < last && bySequence.compare(entriesOfKey.row(next), start) < 0) {
        addEntry(key, entriesOfKey.row(next++), -1);
      }
      // A version that was put back by hand outranks its erasure.
      while (next < last
          && entries.kind(entriesOfKey.row(next)) == Entries.ERASED
          && bySequence.compare(entriesOfKey.row(next), start) == 0) {
        next++;
      }
      opening.set(keys.size(), !adjoins);
      if (next == last || bySequence.compare(entriesOfKey.row(next), start) > 0) {
        add(key, start, -1, row);
      }
      boolean open = sequences.isNull(end);
      while (next < last && (open || bySequence.compare(entriesOfKey.row(next), end) < 0)) {
        addEntry(key, entriesOfKey.row(next++), row);
      }
      adjoins = i + 1 < rows.to(key) && bySequence.compare(end, firstStart + rows.row(i + 1)) == 0;
      if (!open && !adjoins) {
        add(key, end, -1, -1);
      }
    }
    while (next < last) {
      addEntry(key, entriesOfKey.row(next++), -1);
    }
  }

  /** Returns whether it added an upsert. One whose row was deleted by hand counts as erased. */
  private boolean addEntry(int key, int entry, int row) {
    long kind = entries.kind(entry);
    if (kind == Entries.NONE
        || (kind == Entries.ERASED && row >= 0)
        || entries.isExpired(entry, memory.expiredBefore())) {
      return false;
    }
    boolean upsert = entries.isUpsert(entry) && row >= 0;
    erased.set(keys.size(), !upsert && kind != Events.DELETE);
    add(key, entry, upsert ? entry : -1, upsert ? row : -1);
    return upsert;
  }

  private void add(int key, int sequence, int entry, int row) {
    keys.add(key);
    sequenceOf.add(sequence);
    entryOf.add(entry);
    rowOf.add(row);
  }

  private Events build(Batch keyColumns) {
    int size = keys.size();
    int[] keyOfEvent = keys.toArray();
    int[] rows = rowOf.toArray();
    boolean allAsShown = rules.ignoreNulls().isEmpty() && rules.untracked().isEmpty();
    List<Vector> columns = new ArrayList<>();
    for (int column = 0; column < rules.columns().size(); column++) {
      int key = rules.keys().indexOf(column);
      if (key >= 0) {
        columns.add(keyColumns.column(key).take(keyOfEvent, size));
      } else {
        columns.add(allAsShown ? visible.rows().column(column).take(rows, size) : valuesOf(column));
      }
    }
    long[] kinds = new long[size];
    long[] parts = new long[size];
    long[] positions = new long[size];
    for (int event = 0; event < size; event++) {
      kinds[event] = rows[event] < 0 ? Events.DELETE : Events.UPSERT;
      int entry = entryOf.get(event);
      boolean byHand = erased.get(event) || (entry >= 0 && entries.kind(entry) == Entries.EDITED);
      parts[event] =
          !byHand
              ? Memory.REMEMBERED_PART
              : startsRow(event) ? Events.STARTED_BY_HAND : Events.BY_HAND;
      positions[event] = event;
    }
    Batch values = new Batch(rules.columns(), columns, size);
    return Events.of(values, sequences.take(sequenceOf.toArray(), size), kinds, parts, positions);
  }

  private boolean startsRow(int event) {
    int row = rowOf.get(event);
    return row >= 0 && bySequence.compare(sequenceOf.get(event), firstStart + row) == 0;
  }

  private Vector valuesOf(int column) {
    Vector shown = visible.rows().column(column);
    int hidden = rules.untracked().indexOf(column);
    int[] sources = rowOf.toArray();
    for (int event = 0; event < sources.length; event++) {
      int entry = entryOf.get(event);
      if (entry >= 0
          && entries.differs(entry, column)
          && (hidden >= 0 ? !inheritedFromErased(event, column, hidden) : !opening.get(event))) {
        sources[event] = hidden >= 0 ? shown.size() + entry : -1;
      }
    }
    Vector all = hidden >= 0 ? concat(List.of(shown, entries.values(hidden))) : shown;
    return all.take(sources, sources.length);
  }

  /** Whether a version's untracked value came from the one before, which was deleted by hand. */
  private boolean inheritedFromErased(int event, int column, int hidden) {
    boolean inherited =
        opening.get(event)
            && event > 0
            && erased.get(event - 1)
            && keys.get(event - 1) == keys.get(event);
    for (int i = event; inherited && i < keys.size() && rowOf.get(i) == rowOf.get(event); i++) {
      int entry = entryOf.get(i);
      inherited =
          entry >= 0 && entries.differs(entry, column) && entries.values(hidden).isNull(entry);
    }
    return inherited;
  }

  static Vector concat(List<Vector> parts) {
    VectorBuilder all =
        VectorBuilder.of(parts.get(0).type(), parts.stream().mapToInt(Vector::size).sum());
    parts.forEach(part -> all.appendRange(part, 0, part.size()));
    return all.build();
  }
}
