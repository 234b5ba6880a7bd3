package dev.lakebeam.transforms.internal.target.cdc;

import dev.lakebeam.delta.internal.keyed.KeyChunk;
import dev.lakebeam.delta.internal.keyed.Keyed;
import dev.lakebeam.delta.internal.keyed.MergeOutput;
import dev.lakebeam.delta.internal.keyed.Replay;
import dev.lakebeam.delta.internal.keyed.Resolver;
import dev.lakebeam.delta.internal.keyed.StoredKeys;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.cdc.ChangeRules;
import dev.lakebeam.sdk.internal.cdc.Events;
import dev.lakebeam.sdk.internal.cdc.Ints;
import dev.lakebeam.sdk.internal.cdc.KeyGroups;
import dev.lakebeam.sdk.internal.cdc.Resolution;
import dev.lakebeam.sdk.internal.cdc.RowChanges;
import dev.lakebeam.sdk.internal.cdc.RowOrder;
import dev.lakebeam.sdk.internal.cdc.VisibleRows;
import dev.lakebeam.sdk.internal.expr.Vectors;
import dev.lakebeam.sdk.internal.source.Counts;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Resolves new change events with the rows and the remembered events of their keys. */
final class ChangeResolver implements Resolver {
  private final MergePlan plan;
  private final ChangeRules rules;

  /** The columns that settle most changes, if there are such: else the rows are read whole. */
  private final @Nullable StructType decidingColumns;

  private final @Nullable Batch truncate;
  private final Memory memoryAfter;

  ChangeResolver(MergePlan plan) {
    this.plan = plan;
    this.rules = plan.rules();
    Memory memory = plan.memory();
    boolean sequenceDecides = !memory.sequenceColumns().isEmpty() && rules.ignoreNulls().isEmpty();
    decidingColumns = sequenceDecides ? memory.orderingColumns() : null;
    Batch newTruncate = plan.truncate();
    Vector mark = memory.mark();
    truncate =
        newTruncate != null || mark == null
            ? newTruncate
            : Events.truncate(rules, mark, Memory.OLD_MARK_PART).batch();
    memoryAfter =
        newTruncate == null ? memory : memory.withMark(new Events(newTruncate).sequences());
  }

  @Override
  public int[] keyColumns() {
    return rules.keyArray();
  }

  @Override
  public void resolve(KeyChunk chunk, MergeOutput output) throws IOException {
    Keyed arrived = chunk.arrivals();
    if (arrived.batch().size() == 0) {
      plan.refuseDoubtfulDeletes(chunk.keys());
      arrived = new Keyed(Batch.concat(rules.eventSchema(), List.of()), arrived.keys());
    }
    if (chunk.isNew() && showAsTheyAre(new Events(arrived.batch()), chunk.size())) {
      output.insert(plan.stored(arrived.batch().select(Vectors.range(0, rules.columns().size()))));
      return;
    }
    plan.refuseRepeats(new Events(arrived.batch()));
    Memory memory = plan.memory();
    Keyed entries = chunk.entries();
    boolean groups = rules.mode() == ChangeRules.Mode.REPLACE_USING;
    boolean guarded =
        entries.batch().size() > 0
            && rules.mode() != ChangeRules.Mode.SCD_2
            && plan.truncate() == null;
    int arrivals = arrived.keys().size();
    arrived = guarded ? afterEdits(arrived, entries, chunk.size()) : arrived;
    entries = groups ? entries.take(new int[0]) : entries;
    StoredKeys.Rows old =
        decidingColumns == null || output.needsWholeRows()
            ? null
            : memory.fitted(chunk.rows(decidingColumns));
    if (old == null || mayBeEqual(arrived, old.keyed(), chunk.size())) {
      old = memory.fitted(chunk.rows(plan.valueColumns()));
    }
    Keyed rows = old.keyed();
    if (arrived.keys().size() < arrivals) {
      KeyGroups left = arrived.groups(chunk.size());
      rows = ofKeysIn(left, rows);
      entries = ofKeysIn(left, entries);
    }
    resolve(chunk.keys(), arrived, old, memory.visible(rows, chunk.size()), entries, output);
  }

  /** Rows of a key that has no event left get none, and so stay as they are, however many. */
  private static Keyed ofKeysIn(KeyGroups events, Keyed stored) {
    int[] keys = stored.keys().toArray();
    Arrays.setAll(keys, i -> events.from(keys[i]) < events.to(keys[i]) ? keys[i] : -1);
    return new Keyed(stored.batch(), Ints.of(keys));
  }

  @Override
  public Batch reduce(Batch arrivals, LongConsumer ties) {
    plan.refuseRepeats(new Events(arrivals));
    return Resolution.reduce(rules, new Events(arrivals), ties).batch();
  }

  @Override
  public boolean takesLongKeys() {
    return rules.mode() != ChangeRules.Mode.SCD_1;
  }

  @Override
  public void resolveLongKey(StoredKeys key, Replay arrivals, MergeOutput output)
      throws IOException {
    if (rules.mode() == ChangeRules.Mode.SCD_2) {
      new LongHistory(plan, key, output).merge(this, arrivals);
    } else {
      Keyed entries = key.entries(0, 1);
      Replay later =
          sink ->
              arrivals.into(
                  events -> sink.accept(afterEdits(Keyed.ofOneKey(events), entries, 1).batch()));
      LongGroup.merge(plan, key, later, output);
    }
  }

  /** A new truncate applies to every key that has a current row. */
  @Override
  public @Nullable Others others() {
    MergePlan.SnapshotFlow snapshot = plan.snapshot();
    boolean history = rules.mode() == ChangeRules.Mode.SCD_2;
    return plan.truncate() == null
        ? null
        : new Others(
            history ? new Field(ChangeRules.END_AT, rules.sequenceType()) : null,
            snapshot != null && snapshot.spares() ? FlowInput.SPARED : -1);
  }

  @Override
  public Batch live(Batch entries) {
    return new Entries(entries, rules.keys().size()).live(plan.memory());
  }

  /** Whether the events of new keys are one upsert each, whose row says all about it. */
  private boolean showAsTheyAre(Events events, int keyCount) {
    boolean lone =
        events.size() == keyCount
            && truncate == null
            && plan.generated().isEmpty()
            && !plan.memory().sequenceColumns().isEmpty();
    long[] kinds = events.kinds();
    for (int event = 0; lone && event < keyCount; event++) {
      lone = kinds[event] == Events.UPSERT;
    }
    return lone;
  }

  /** Without the events that come no later than an edit by hand which is their key's last entry. */
  private Keyed afterEdits(Keyed arrived, Keyed entries, int keyCount) {
    KeyGroups entriesOfKey = entries.groups(keyCount);
    Entries stored = new Entries(entries.batch(), rules.keys().size());
    RowOrder order = RowOrder.of(new Events(arrived.batch()).sequences(), stored.sequences());
    Ints kept = new Ints();
    for (int event = 0; event < arrived.keys().size(); event++) {
      int key = arrived.keys().get(event);
      int entry =
          entriesOfKey.from(key) < entriesOfKey.to(key)
              ? entriesOfKey.row(entriesOfKey.to(key) - 1)
              : -1;
      if (entry < 0
          || !(stored.kind(entry) == Entries.EDITED
              || (stored.kind(entry) == Entries.ERASED
                  && rules.mode() == ChangeRules.Mode.REPLACE_USING))
          || stored.isExpired(entry, plan.memory().expiredBefore())
          || order.compare(event, entry) > 0) {
        kept.add(event);
      }
    }
    return kept.size() == arrived.keys().size() ? arrived : arrived.take(kept.toArray());
  }

  /** Whether the deciding columns leave it open if some event differs from its key's row. */
  private boolean mayBeEqual(Keyed arrived, Keyed rows, int keyCount) {
    if (rules.mode() == ChangeRules.Mode.REPLACE_USING || rows.batch().size() == 0) {
      return false;
    }
    List<Integer> columns = plan.memory().sequenceColumns();
    RowOrder order =
        RowOrder.of(
            columns.stream().map(arrived.batch()::column).toList(),
            columns.stream().map(rows.batch()::column).toList());
    KeyGroups rowsOfKey = rows.groups(keyCount);
    for (int key = 0; key < keyCount; key++) {
      // An UPDATE of keys can leave two rows, and the one that stays may be written again.
      if (rowsOfKey.to(key) - rowsOfKey.from(key) > 1) {
        return true;
      }
    }
    for (int event = 0; event < arrived.keys().size(); event++) {
      int key = arrived.keys().get(event);
      for (int i = rowsOfKey.from(key); i < rowsOfKey.to(key); i++) {
        if (order.compare(event, rowsOfKey.row(i)) == 0) {
          return true;
        }
      }
    }
    return false;
  }

  private void resolve(
      Batch keyColumns,
      Keyed arrived,
      StoredKeys.Rows rows,
      VisibleRows before,
      Keyed storedEntries,
      MergeOutput output)
      throws IOException {
    int keyCount = keyColumns.size();
    Memory memory = plan.memory();

    Entries entries = new Entries(storedEntries.batch(), rules.keys().size());
    KeyGroups entriesOfKey = storedEntries.groups(keyCount);
    Keyed remembered = Recall.events(memory, keyColumns, before, entries, entriesOfKey);

    Resolution resolution = resolveTogether(remembered, arrived, keyCount);
    VisibleRows after = plan.regenerated(resolution.visible());
    output.count(Counts.TIES, resolution.ties());
    output.change(RowChanges.between(rules, before, after), rows, plan.stored(after.rows()));
    if (memory.keepsState()) {
      output.remember(
          EventsToKeep.changedEntries(
              memoryAfter, resolution, after.rows(), keyColumns, entries, entriesOfKey));
    }
  }

  private Resolution resolveTogether(Keyed remembered, Keyed arrived, int keyCount) {
    List<Batch> parts =
        Stream.concat(Stream.of(remembered.batch(), arrived.batch()), Stream.ofNullable(truncate))
            .filter(part -> part.size() > 0)
            .toList();
    Batch all = parts.size() == 1 ? parts.get(0) : Batch.concat(rules.eventSchema(), parts);
    int[] keys = Arrays.copyOf(remembered.keys().toArray(), all.size());
    int[] arrivedKeys = arrived.keys().toArray();
    System.arraycopy(arrivedKeys, 0, keys, remembered.keys().size(), arrivedKeys.length);
    return Resolution.of(rules, new Events(all), keys, keyCount);
  }
}
