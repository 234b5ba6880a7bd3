package dev.lakebeam.sdk.internal.cdc;

import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.keys.KeyIndex;
import dev.lakebeam.sdk.internal.keys.SortKeys;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;

/**
 * The law of change data capture: what a set of events shows, and which of them must be remembered
 * so that adding any later event gives the same result as if none had been forgotten.
 *
 * <p>A key's events apply in the order of sequence, then arrival, then content. To apply new
 * events, resolve them together with the remembered ones. Since resolving loses nothing that
 * matters, it also serves to reduce any part of the input beforehand.
 */
public final class Resolution {
  private final ChangeRules rules;
  private final Events events;
  private final long[] kinds;
  private final long[] parts;
  private final RowOrder bySequence;
  private final RowOrder byContent;
  private final RowOrder inOrder;
  private final Vector[] sparseColumns;
  private final int keyCount;

  /** The latest truncate, or -1. */
  private int mark = -1;

  private long ties;
  private final Ints kept = new Ints();
  private final Ints keptKeys = new Ints();
  private final Ints keptShownBy = new Ints();

  // For each visible row: its key, and the events that start it, end it and give its values.
  private final Ints keys = new Ints();
  private final Ints firsts = new Ints();
  private final Ints ends = new Ints();
  private final Ints lasts = new Ints();
  private final Ints[] suppliers;

  /** For each column that ignores NULLs, the event with its current value, or -1. */
  private final int[] current;

  private final boolean[] supplied;
  private final RowOrder[] columnOrders;
  private final int[] sparseIndexOfColumn;
  private final int[] tracked;

  /**
   * Resolves the events of many keys.
   *
   * @param keyOfEvent each event's key as a number below {@code keyCount}. A truncate's is unused.
   */
  public static Resolution of(ChangeRules rules, Events events, int[] keyOfEvent, int keyCount) {
    Resolution resolution = new Resolution(rules, events, keyCount);
    resolution.resolve(keyOfEvent);
    return resolution;
  }

  /** Resolves events that have one key or are truncates. */
  public static Resolution ofOneKey(ChangeRules rules, Events events) {
    return of(rules, events, new int[events.size()], 1);
  }

  /** Drops events that others of the batch make irrelevant, and counts the ties among them. */
  public static Events reduce(ChangeRules rules, Events events, LongConsumer ties) {
    KeyIndex index = new KeyIndex();
    Batch keys = events.batch().select(rules.keyArray());
    int[] keyOfEvent = index.add(SortKeys.encode(keys.columns(), keys.size()));
    if (index.size() == events.size()) {
      return events;
    }
    Resolution resolution = of(rules, events, keyOfEvent, index.size());
    ties.accept(resolution.droppedTies());
    return resolution.remembered();
  }

  private Resolution(ChangeRules rules, Events events, int keyCount) {
    this.rules = rules;
    this.events = events;
    this.keyCount = keyCount;
    kinds = events.kinds();
    parts = events.parts();
    List<Vector> columns = events.batch().columns().subList(0, events.width());
    bySequence = RowOrder.of(events.sequences(), events.sequences());
    byContent = RowOrder.of(columns, columns);
    inOrder = applicationOrder(events, bySequence, byContent);
    sparseColumns = rules.ignoreNulls().stream().map(columns::get).toArray(Vector[]::new);
    suppliers = new Ints[sparseColumns.length];
    Arrays.setAll(suppliers, i -> new Ints());
    current = new int[sparseColumns.length];
    supplied = new boolean[sparseColumns.length];
    columnOrders = columns.stream().map(c -> RowOrder.of(c, c)).toArray(RowOrder[]::new);
    sparseIndexOfColumn =
        IntStream.range(0, columns.size()).map(rules.ignoreNulls()::indexOf).toArray();
    tracked =
        IntStream.range(0, columns.size())
            .filter(c -> !rules.untracked().contains(c) && !rules.keys().contains(c))
            .toArray();
  }

  private static RowOrder applicationOrder(Events events, RowOrder bySequence, RowOrder byContent) {
    long[] parts = events.parts();
    long[] positions = events.positions();
    long[] kinds = events.kinds();
    return (a, b) -> {
      int order = bySequence.compare(a, b);
      if (order != 0) {
        return order;
      } else if (parts[a] != parts[b]) {
        return Long.compare(parts[a], parts[b]);
      } else if (positions[a] != positions[b]) {
        return Long.compare(positions[a], positions[b]);
      }
      return kinds[a] != kinds[b] ? Long.compare(kinds[a], kinds[b]) : byContent.compare(a, b);
    };
  }

  private void resolve(int[] keyOfEvent) {
    int[] truncates = events.rowsWhere(true);
    int[] keyed = truncates.length == 0 ? keyOfEvent : keyOfEvent.clone();
    for (int truncate : truncates) {
      keyed[truncate] = -1;
      if (mark < 0 || inOrder.compare(truncate, mark) > 0) {
        mark = truncate;
      }
    }
    // Rows of one group do not compete, and RowChanges counts on their staying in order.
    RowOrder order = rules.mode() == ChangeRules.Mode.REPLACE_USING ? bySequence : inOrder;
    KeyGroups groups = KeyGroups.of(keyed, events.size(), keyCount).sortEach(order);
    for (int key = 0; key < keyCount; key++) {
      int from = groups.from(key);
      int to = groups.to(key);
      if (from < to) {
        switch (rules.mode()) {
          case SCD_1 -> resolveLatest(key, groups.rows(), from, to);
          case SCD_2 -> resolveHistory(key, groups.rows(), from, to);
          case REPLACE_USING -> resolveGroup(key, groups.rows(), from, to);
        }
      }
    }
  }

  private void resolveLatest(int key, int[] order, int from, int to) {
    countTies(order, from, to);
    int first = from;
    while (mark >= 0 && first < to && inOrder.compare(order[first], mark) < 0) {
      first++;
    }
    if (first < to) {
      int firstKept = kept.size();
      Arrays.fill(current, -1);
      apply(key, order, first, to);
      if (kinds[order[to - 1]] == Events.UPSERT) {
        show(key, order[to - 1]);
      }
      attribute(firstKept);
    }
  }

  private void resolveHistory(int key, int[] order, int from, int to) {
    countTies(order, from, to);
    Arrays.fill(current, -1);
    boolean open = false;
    for (int first = from, next; first < to; first = next) {
      next = first + 1;
      while (next < to && bySequence.compare(order[first], order[next]) == 0) {
        next++;
      }
      int firstKept = kept.size();
      apply(key, order, first, next);
      int event = order[next - 1];
      int version = lasts.size() - 1;
      boolean upsert = kinds[event] == Events.UPSERT;
      if (open && upsert && parts[event] != Events.STARTED_BY_HAND && continues(version, event)) {
        lasts.set(version, event);
        for (int i = 0; i < current.length; i++) {
          suppliers[i].set(version, current[i]);
        }
      } else {
        if (open) {
          ends.set(version, event);
        }
        if (upsert) {
          show(key, event);
        }
      }
      open = upsert;
      attribute(firstKept);
    }
    // Only a snapshot brings a truncate here, and then no event has a higher sequence.
    if (open && mark >= 0 && inOrder.compare(order[to - 1], mark) < 0) {
      ends.set(ends.size() - 1, mark);
    }
  }

  private void resolveGroup(int key, int[] order, int from, int to) {
    int first = to - 1;
    while (first > from && bySequence.compare(order[first - 1], order[to - 1]) == 0) {
      first--;
    }
    for (int i = first; i < to; i++) {
      keep(key, order[i]);
      show(key, order[i]);
      attribute(kept.size() - 1);
    }
  }

  /**
   * Applies events of which only the combined effect shows. Keeps the last, and before it those
   * that give a column its value, back to the delete or the edit by hand that blocks the rest.
   */
  private void apply(int key, int[] order, int from, int to) {
    int firstKept = kept.size();
    Arrays.fill(supplied, false);
    int missing = supplied.length;
    for (int i = to - 1; i >= from; i--) {
      int event = order[i];
      if (kinds[event] == Events.DELETE || parts[event] >= Events.BY_HAND) {
        keep(key, event);
        for (int column = 0; column < supplied.length; column++) {
          if (!supplied[column]) {
            current[column] =
                kinds[event] == Events.DELETE || sparseColumns[column].isNull(event) ? -1 : event;
          }
        }
        break;
      }
      int missedBefore = missing;
      for (int column = 0; column < supplied.length; column++) {
        if (!supplied[column] && !sparseColumns[column].isNull(event)) {
          supplied[column] = true;
          current[column] = event;
          missing--;
        }
      }
      if (i == to - 1 || missing < missedBefore) {
        keep(key, event);
      }
      if (missing == 0) {
        break;
      }
    }
    kept.reverseFrom(firstKept);
  }

  private boolean continues(int version, int event) {
    for (int column : tracked) {
      int sparse = sparseIndexOfColumn[column];
      int before = sparse < 0 ? lasts.get(version) : suppliers[sparse].get(version);
      int after = sparse < 0 ? event : current[sparse];
      if (before != after
          && (before < 0 || after < 0 || columnOrders[column].compare(before, after) != 0)) {
        return false;
      }
    }
    return true;
  }

  private void keep(int key, int event) {
    kept.add(event);
    keptKeys.add(key);
  }

  private void show(int key, int event) {
    keys.add(key);
    firsts.add(event);
    lasts.add(event);
    ends.add(-1);
    for (int i = 0; i < current.length; i++) {
      suppliers[i].add(current[i]);
    }
  }

  /** Notes that the newly kept upserts are part of the latest row. */
  private void attribute(int firstKept) {
    for (int i = firstKept; i < kept.size(); i++) {
      keptShownBy.add(kinds[kept.get(i)] == Events.UPSERT ? lasts.size() - 1 : -1);
    }
  }

  private void countTies(int[] order, int from, int to) {
    for (int i = from + 1; i < to; i++) {
      if (bySequence.compare(order[i - 1], order[i]) == 0 && conflict(order[i - 1], order[i])) {
        ties++;
      }
    }
  }

  /** The ties that resolving the remembered events would not count again. */
  private long droppedTies() {
    long remaining = 0;
    for (int i = 1; ties > 0 && i < kept.size(); i++) {
      int a = kept.get(i - 1);
      int b = kept.get(i);
      if (keptKeys.get(i - 1) == keptKeys.get(i) && bySequence.compare(a, b) == 0) {
        remaining += conflict(a, b) ? 1 : 0;
      }
    }
    return Math.max(0, ties - remaining);
  }

  private boolean conflict(int a, int b) {
    if (kinds[a] != kinds[b] || sparseColumns.length == 0) {
      return kinds[a] != kinds[b] || byContent.compare(a, b) != 0;
    }
    for (int column = 0; column < columnOrders.length; column++) {
      int sparse = sparseIndexOfColumn[column];
      boolean silent =
          sparse >= 0 && (sparseColumns[sparse].isNull(a) || sparseColumns[sparse].isNull(b));
      if (!silent && columnOrders[column].compare(a, b) != 0) {
        return true;
      }
    }
    return false;
  }

  /** The events that must be remembered, key by key and in order, and then the latest truncate. */
  public Events remembered() {
    int[] rows = Arrays.copyOf(kept.toArray(), kept.size() + (mark < 0 ? 0 : 1));
    if (mark >= 0) {
      rows[kept.size()] = mark;
    }
    return new Events(events.batch().take(rows));
  }

  /** The rows that the keys show, key by key. */
  public VisibleRows visible() {
    int[] lastEvents = lasts.toArray();
    List<Vector> columns = new ArrayList<>();
    for (int column = 0; column < events.width(); column++) {
      int sparse = sparseIndexOfColumn[column];
      int[] rows = sparse < 0 ? lastEvents : suppliers[sparse].toArray();
      columns.add(events.batch().column(column).take(rows, rows.length));
    }
    Vector starts = events.sequences().take(firsts.toArray(), firsts.size());
    if (rules.mode() == ChangeRules.Mode.SCD_2) {
      columns.add(starts);
      columns.add(events.sequences().take(ends.toArray(), ends.size()));
    }
    return new VisibleRows(
        new Batch(rules.rowSchema(), columns, lastEvents.length),
        KeyGroups.of(keys.toArray(), keys.size(), keyCount),
        starts);
  }

  /** How many events differ from the one before them with the same key and sequence. */
  public long ties() {
    return ties;
  }

  /** The events that were resolved. */
  public Events events() {
    return events;
  }

  /** The rows of {@link #events()} that must be remembered, truncates aside, in order. */
  public int[] keptEvents() {
    return kept.toArray();
  }

  /** For each of {@link #keptEvents()}, its key. */
  public int[] keptKeys() {
    return keptKeys.toArray();
  }

  /** For each of {@link #keptEvents()}, the visible row that it is part of; -1 for a delete. */
  public int[] keptShownBy() {
    return keptShownBy.toArray();
  }
}
