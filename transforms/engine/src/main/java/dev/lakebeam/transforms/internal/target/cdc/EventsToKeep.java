package dev.lakebeam.transforms.internal.target.cdc;

import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.batch.VectorBuilder;
import dev.lakebeam.sdk.internal.cdc.ChangeRules;
import dev.lakebeam.sdk.internal.cdc.Events;
import dev.lakebeam.sdk.internal.cdc.Ints;
import dev.lakebeam.sdk.internal.cdc.KeyGroups;
import dev.lakebeam.sdk.internal.cdc.Resolution;
import dev.lakebeam.sdk.internal.cdc.RowOrder;
import dev.lakebeam.sdk.internal.types.Primitive;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Picks the remembered events that {@link Recall} could not rebuild from the rows alone. */
final class EventsToKeep {
  private final Memory memory;
  private final ChangeRules rules;
  private final Events events;
  private final int[] kept;
  private final int[] keys;
  private final int[] shownBy;
  private final RowOrder bySequence;
  private final RowOrder againstStart;

  /** For each column in which an event can differ from its row, the comparison; else null. */
  private final @Nullable RowOrder[] againstRow;

  /** A row whose untracked values later events may yet change, or -1. */
  private final int unfinished;

  private EventsToKeep(Memory memory, Resolution resolution, Batch rows, int unfinished) {
    this.unfinished = unfinished;
    this.memory = memory;
    rules = memory.rules();
    events = resolution.events();
    kept = resolution.keptEvents();
    keys = resolution.keptKeys();
    shownBy = resolution.keptShownBy();
    bySequence = RowOrder.of(events.sequences(), events.sequences());
    againstStart = RowOrder.of(events.sequences(), memory.sequencesOf(rows));
    boolean allAsShown = rules.ignoreNulls().isEmpty() && rules.untracked().isEmpty();
    againstRow = new RowOrder[allAsShown ? 0 : rules.columns().size()];
    for (int column = 0; column < againstRow.length; column++) {
      if (rules.ignoreNulls().contains(column) || rules.untracked().contains(column)) {
        againstRow[column] = RowOrder.of(events.batch().column(column), rows.column(column));
      }
    }
  }

  /**
   * The entries to write: all those of each key whose entries are no longer the stored ones.
   *
   * @param rows what the resolution shows
   */
  static Batch changedEntries(
      Memory memory,
      Resolution resolution,
      Batch rows,
      Batch keyColumns,
      Entries stored,
      KeyGroups storedOfKey) {
    EventsToKeep retention = new EventsToKeep(memory, resolution, rows, -1);
    Ints keys = new Ints();
    Entries wanted = retention.entries(keyColumns, storedOfKey, keys);
    KeyGroups wantedOfKey = KeyGroups.of(keys.toArray(), keys.size(), keyColumns.size());
    RowOrder byContent = RowOrder.of(wanted.content(), stored.content());
    Ints changed = new Ints();
    for (int key = 0; key < keyColumns.size(); key++) {
      int from = wantedOfKey.from(key);
      int count = wantedOfKey.to(key) - from;
      boolean same = count == storedOfKey.to(key) - storedOfKey.from(key);
      for (int i = 0; same && i < count; i++) {
        int entry = storedOfKey.row(storedOfKey.from(key) + i);
        same =
            byContent.compare(from + i, entry) == 0
                && !stored.isExpired(entry, memory.expiredBefore());
      }
      for (int i = 0; !same && i < count; i++) {
        changed.add(from + i);
      }
    }
    return wanted.batch().take(changed.toArray());
  }

  /** All entries for a part of one key's history, whose last row may be unfinished. */
  static Entries entriesOfOneKey(
      Memory memory, Resolution resolution, Batch rows, int unfinished, Batch key) {
    return new EventsToKeep(memory, resolution, rows, unfinished)
        .entries(key, KeyGroups.ofOneKey(0, entry -> false), new Ints());
  }

  private Entries entries(Batch keyColumns, KeyGroups storedOfKey, Ints keyOfEntry) {
    Ints chosen = new Ints();
    for (int key = 0, i = 0; key < keyColumns.size(); key++) {
      int before = chosen.size();
      for (; i < kept.length && keys[i] == key; i++) {
        if (!isImplied(i)) {
          chosen.add(i);
          keyOfEntry.add(key);
        }
      }
      if (chosen.size() == before && storedOfKey.from(key) < storedOfKey.to(key)) {
        chosen.add(-1);
        keyOfEntry.add(key);
      }
    }
    return build(keyColumns.take(keyOfEntry.toArray()), chosen.toArray());
  }

  private boolean isImplied(int i) {
    boolean follows = i > 0 && keys[i - 1] == keys[i];
    boolean precedes = i + 1 < kept.length && keys[i + 1] == keys[i];
    boolean upsert = shownBy[i] >= 0;
    if (isByHand(i)) {
      return false;
    } else if (rules.mode() == ChangeRules.Mode.SCD_1) {
      return upsert && !follows && !precedes && againstStart.compare(kept[i], shownBy[i]) == 0;
    } else if ((follows && bySequence.compare(kept[i - 1], kept[i]) == 0)
        || (precedes && bySequence.compare(kept[i], kept[i + 1]) == 0)) {
      return false;
    } else if (!upsert) {
      return follows && shownBy[i - 1] >= 0;
    }
    boolean implied = againstStart.compare(kept[i], shownBy[i]) == 0;
    for (int column = 0; implied && column < againstRow.length; column++) {
      implied = !differs(i, column);
    }
    return implied;
  }

  private long kindOf(int i) {
    if (shownBy[i] >= 0) {
      return isByHand(i) ? Entries.EDITED : Events.UPSERT;
    }
    return isByHand(i) ? Entries.ERASED : Events.DELETE;
  }

  private boolean isByHand(int i) {
    return events.parts()[kept[i]] >= Events.BY_HAND;
  }

  private boolean differs(int i, int column) {
    RowOrder order = againstRow[column];
    if (i < 0 || shownBy[i] < 0 || order == null) {
      return false;
    }
    return (shownBy[i] == unfinished && rules.untracked().contains(column))
        || order.compare(kept[i], shownBy[i]) != 0;
  }

  /** Entries for positions among the kept events, where -1 stands for "none any more". */
  private Entries build(Batch keyColumns, int[] chosen) {
    int size = chosen.length;
    int[] eventOfEntry = new int[size];
    long[] kinds = new long[size];
    VectorBuilder.Bytes differs = (VectorBuilder.Bytes) VectorBuilder.of(Primitive.BINARY, size);
    byte[] bits = new byte[(againstRow.length + 7) / 8];
    for (int entry = 0; entry < size; entry++) {
      int i = chosen[entry];
      eventOfEntry[entry] = i < 0 ? -1 : kept[i];
      kinds[entry] = i < 0 ? Entries.NONE : kindOf(i);
      Arrays.fill(bits, (byte) 0);
      int length = 0;
      for (int column = 0; column < againstRow.length; column++) {
        if (differs(i, column)) {
          bits[column / 8] |= (byte) (1 << column % 8);
          length = column / 8 + 1;
        }
      }
      differs.add(bits, 0, length);
    }
    List<Vector> values = new ArrayList<>();
    for (int column : rules.untracked()) {
      int[] sources = new int[size];
      Arrays.setAll(sources, entry -> differs(chosen[entry], column) ? eventOfEntry[entry] : -1);
      values.add(events.batch().column(column).take(sources, size));
    }
    Vector sequences = events.sequences().take(eventOfEntry, size);
    return Entries.of(rules, keyColumns, sequences, kinds, memory.now(), differs.build(), values);
  }
}
