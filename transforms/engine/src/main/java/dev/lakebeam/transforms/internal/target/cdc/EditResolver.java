package dev.lakebeam.transforms.internal.target.cdc;

import static java.util.Objects.requireNonNullElse;

import dev.lakebeam.delta.internal.data.ChangeFeed;
import dev.lakebeam.delta.internal.data.ChangeWriter;
import dev.lakebeam.delta.internal.data.TableFiles;
import dev.lakebeam.delta.internal.data.TableScan;
import dev.lakebeam.delta.internal.keyed.KeyChunk;
import dev.lakebeam.delta.internal.keyed.Keyed;
import dev.lakebeam.delta.internal.keyed.MergeOutput;
import dev.lakebeam.delta.internal.keyed.Merged;
import dev.lakebeam.delta.internal.keyed.Resolver;
import dev.lakebeam.delta.internal.keyed.StateFile;
import dev.lakebeam.delta.internal.log.FileChanges;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.BytesVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.cdc.ChangeRules;
import dev.lakebeam.sdk.internal.cdc.Events;
import dev.lakebeam.sdk.internal.cdc.Ints;
import dev.lakebeam.sdk.internal.cdc.KeyGroups;
import dev.lakebeam.sdk.internal.cdc.RowOrder;
import dev.lakebeam.sdk.internal.expr.Vectors;
import dev.lakebeam.sdk.internal.source.Scan;
import dev.lakebeam.sdk.internal.source.SkipHint;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.sdk.internal.work.Work;
import dev.lakebeam.transforms.internal.target.Fitting;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Notes in a keyed table's state the rows that an edit by hand takes away, updates or adds. Its
 * arrivals are the keys and sequences of the rows that go and come, and last the kind of change.
 *
 * @param forgetting given if a key that loses its last row is to leave no trace. It applies here
 *     too, as a file that no commit names outlasts the retention.
 */
record EditResolver(Memory memory, StructType arriving, @Nullable Forgetting forgetting)
    implements Resolver {

  /** All state files once the edit, which is not yet committed, is noted. */
  static Work<List<StateFile>> add(
      StoredTable table, FileChanges edit, @Nullable Forgetting forgetting) throws IOException {
    if (table.state().sequences().values().stream().allMatch(Sequences::isOfSnapshot)) {
      return Work.done(table.state().files());
    }
    ChangeRules rules = table.rules();
    Memory memory = table.memory(rules);
    Source changes =
        TableScan.of(
            TableFiles.of(table.snapshot()),
            StructType.of(ChangeWriter.CHANGE_TYPE),
            ChangeFeed.of(table.snapshot().table(), edit));
    List<Integer> columns =
        Stream.of(rules.keySchema(), memory.orderingColumns())
            .flatMap(part -> part.names().stream())
            .map(changes.schema()::indexOf)
            .collect(Collectors.toCollection(ArrayList::new));
    columns.add(changes.schema().size() - 1);
    Scan scan = new Scan(columns, SkipHint.NONE);
    return table
        .store()
        .merge(
            "edit " + table.snapshot().table(),
            changes,
            scan,
            new EditResolver(memory, changes.schema().select(scan.columnArray()), forgetting))
        .map(Merged::state);
  }

  @Override
  public int[] keyColumns() {
    return Vectors.range(0, memory.rules().keys().size());
  }

  @Override
  public Batch live(Batch entries) {
    return new Entries(entries, memory.rules().keys().size()).live(memory);
  }

  @Override
  public void resolve(KeyChunk chunk, MergeOutput output) throws IOException {
    Batch entries = new Chunk(chunk).entries();
    output.remember(forgetting == null ? entries : forgetting.apply(entries));
  }

  /** Works out the new entries of some keys. Sequences are numbered through one vector. */
  private final class Chunk {
    private final ChangeRules rules = memory.rules();
    private final Batch keys;
    private final BytesVector changeTypes;
    private final KeyGroups changesOfKey;
    private final KeyGroups rowsOfKey;
    private final KeyGroups entriesOfKey;
    private final Entries stored;

    /**
     * The entries' sequences, the changed rows' starts and ends, the stored rows' starts, and the
     * mark.
     */
    private final Vector sequences;

    private final RowOrder order;
    private final int firstStart;
    private final int firstEnd;
    private final int firstRow;

    // For each new entry: its key, its sequence, its kind, and the stored entry that it is, or -1.
    private final Ints keyOf = new Ints();
    private final Ints sequenceOf = new Ints();
    private final Ints kindOf = new Ints();
    private final Ints entryOf = new Ints();

    Chunk(KeyChunk chunk) throws IOException {
      keys = chunk.keys();
      Batch arrived = chunk.arrivals().batch();
      changeTypes = (BytesVector) arrived.column(arriving.size() - 1);
      changesOfKey = chunk.arrivals().groups(chunk.size());
      Keyed rows = memory.fitted(chunk.rows(memory.orderingColumns())).keyed();
      rowsOfKey = rows.groups(chunk.size());
      Keyed entries = chunk.entries();
      entriesOfKey = entries.groups(chunk.size());
      stored = new Entries(entries.batch(), rules.keys().size());
      Batch changed = Fitting.fit(arrived, rules.rowSchema());
      Vector starts = memory.sequencesOf(changed);
      Vector ends = isHistory() ? changed.column(changed.schema().size() - 1) : starts;
      sequences =
          Recall.concat(
              List.of(
                  stored.sequences(),
                  starts,
                  ends,
                  memory.sequencesOf(rows.batch()),
                  requireNonNullElse(
                      memory.mark(), Vector.constant(rules.sequenceType(), null, 1))));
      order = RowOrder.of(sequences, sequences);
      firstStart = entries.batch().size();
      firstEnd = firstStart + changed.size();
      firstRow = firstEnd + changed.size();
    }

    private boolean isHistory() {
      return rules.mode() == ChangeRules.Mode.SCD_2;
    }

    Batch entries() {
      for (int key = 0; key < keys.size(); key++) {
        int left = rowsOfKey.to(key) - rowsOfKey.from(key);
        for (int change : changesOfKey.of(key)) {
          left += goes(change) ? -1 : 1;
        }
        if (left == 0 && forgetting != null) {
          add(key, -1, Entries.NONE, -1);
        } else if (isHistory()) {
          addVersions(key);
        } else if (left == 0) {
          addLatest(key, Entries.ERASED);
        } else if (forgetting == null) {
          addEdited(key, left);
        }
      }
      return stored.changed(
          keys.take(keyOf.toArray()),
          sequences.take(sequenceOf.toArray(), sequenceOf.size()),
          kindOf.toArray(),
          entryOf.toArray(),
          memory.now());
    }

    /**
     * An update of all of a key's rows to another sequence is taken at its word, so that it can
     * lower it.
     */
    private void addEdited(int key, int left) {
      int before = -1;
      int after = -1;
      int coming = 0;
      for (int change : changesOfKey.of(key)) {
        if (goes(change)) {
          before = higher(before, firstStart + change);
        } else {
          after = higher(after, firstStart + change);
          coming++;
        }
      }
      if (coming == left
          && before >= 0
          && !sequences.isNull(after)
          && order.compare(before, after) != 0) {
        add(key, higher(after, mark()), Entries.EDITED, -1);
      } else {
        addLatest(key, Entries.EDITED);
      }
    }

    /** Gives a key one entry, at the highest sequence that it has seen. */
    private void addLatest(int key, long kind) {
      int highest = mark();
      for (int change : changesOfKey.of(key)) {
        highest = higher(highest, firstStart + change);
      }
      for (int entry : entriesOfKey.of(key)) {
        highest = higher(highest, entry);
      }
      for (int row : rowsOfKey.of(key)) {
        highest = higher(highest, firstRow + row);
      }
      if (!sequences.isNull(highest)) {
        add(key, highest, kind, -1);
      }
    }

    private int mark() {
      return sequences.size() - 1;
    }

    /**
     * The events within a version that comes become edited ones, and so does the start of the next,
     * which is neither to join it nor to inherit from it. The others of a version that goes become
     * erased ones, and its end stays an event.
     */
    private void addVersions(int key) {
      TreeMap<Integer, Integer> gone = new TreeMap<>(order::compare);
      TreeMap<Integer, Integer> come = new TreeMap<>(order::compare);
      for (int change : changesOfKey.of(key)) {
        (goes(change) ? gone : come).put(firstStart + change, firstEnd + change);
      }
      Set<Integer> staying = new TreeSet<>(order::compare);
      Arrays.stream(rowsOfKey.of(key)).forEach(row -> staying.add(firstRow + row));
      gone.keySet().forEach(staying::remove);
      Set<Integer> following = new TreeSet<>(order::compare);
      come.values().stream().filter(staying::contains).forEach(following::add);

      // By sequence, the stored entries; none where only rows have told of an event.
      TreeMap<Integer, List<Integer>> events = new TreeMap<>(order::compare);
      Stream.of(gone.keySet(), gone.values(), come.keySet(), following)
          .flatMap(Collection::stream)
          .filter(sequence -> !sequences.isNull(sequence))
          .forEach(sequence -> events.put(sequence, new ArrayList<>()));
      for (int entry : entriesOfKey.of(key)) {
        if (stored.kind(entry) != Entries.NONE) {
          events.computeIfAbsent(entry, first -> new ArrayList<>()).add(entry);
        }
      }
      events.forEach(
          (sequence, entries) -> {
            if (isWithin(come, sequence) || following.contains(sequence)) {
              int last = entries.isEmpty() ? -1 : entries.get(entries.size() - 1);
              // An event's NULL stood for a value of the version, which the row has.
              boolean ownValues =
                  last >= 0 && stored.isUpsert(last) && rules.ignoreNulls().isEmpty();
              add(key, sequence, Entries.EDITED, ownValues ? last : -1);
            } else if (isWithin(gone, sequence)) {
              add(key, sequence, Entries.ERASED, -1);
            } else if (entries.isEmpty() && !staying.contains(sequence)) {
              add(key, sequence, Events.DELETE, -1);
            } else {
              entries.forEach(entry -> add(key, entry, stored.kind(entry), entry));
            }
          });
    }

    private boolean isWithin(TreeMap<Integer, Integer> endsByStart, int sequence) {
      Map.Entry<Integer, Integer> version = endsByStart.floorEntry(sequence);
      return version != null
          && (sequences.isNull(version.getValue())
              || order.compare(sequence, version.getValue()) < 0);
    }

    private boolean goes(int change) {
      return changeTypes.string(change).equals(ChangeWriter.DELETE);
    }

    private int higher(int known, int sequence) {
      return known < 0 || order.compare(sequence, known) > 0 ? sequence : known;
    }

    private void add(int key, int sequence, long kind, int entry) {
      keyOf.add(key);
      sequenceOf.add(sequence);
      kindOf.add((int) kind);
      entryOf.add(entry);
    }
  }
}
