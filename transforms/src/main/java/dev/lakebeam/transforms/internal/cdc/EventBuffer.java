package dev.lakebeam.transforms.internal.cdc;

import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.BytesVector;
import dev.lakebeam.sdk.internal.cdc.ChangeRules;
import dev.lakebeam.sdk.internal.cdc.Events;
import dev.lakebeam.sdk.internal.cdc.Resolution;
import dev.lakebeam.sdk.internal.keys.SortKeys;
import java.util.ArrayList;
import java.util.List;

/**
 * Holds the events of as long a first part of a key range as memory allows. The split into ranges
 * rests on estimates, so a task that got too much goes over its input again for the rest.
 */
final class EventBuffer {
  /** The most that the events of one key may take, where none supersedes another. */
  private static final long KEY_BYTES = 256L << 20;

  private final ChangeRules rules;
  private final boolean reduces;
  private long limit;
  private KeyRange range;
  private boolean takesAll;
  private List<Batch> batches = new ArrayList<>();
  private long bytes;
  private long ties;

  /** Starts on a range, which is {@code whole} if no event that comes lies outside it. */
  EventBuffer(MergePlan plan, KeyRange range, boolean whole) {
    rules = plan.rules();
    reduces = plan.snapshot() == null;
    limit = 2 * plan.limits().taskBytes();
    this.range = range;
    takesAll = whole;
  }

  void add(Batch events) {
    Batch wanted = takesAll ? events : inRange(events, keysOf(events));
    batches.add(wanted);
    bytes += wanted.bytes();
    if (bytes > limit) {
      shrink();
    }
  }

  private void shrink() {
    Events all = take();
    Batch events = (reduces ? Resolution.reduce(rules, all, n -> ties += n) : all).batch();
    if (events.bytes() > limit * 3 / 4) {
      BytesVector keys = keysOf(events);
      int[] order = SortKeys.sort(keys);
      int cut = order.length / 2;
      while (cut < order.length && keys.compare(order[0], keys, order[cut]) == 0) {
        cut++;
      }
      if (cut < order.length) {
        range = new KeyRange(range.from(), keys.copy(order[cut]));
        takesAll = false;
        events = inRange(events, keys);
      } else if (events.bytes() > KEY_BYTES) {
        throw new DataException(
            "One key has more than %d MB of rows to keep from this refresh, which is the limit."
                    .formatted(KEY_BYTES >> 20)
                + " Add columns to the key, or filter that key out.");
      } else {
        limit = Math.min(2 * limit, KEY_BYTES + KEY_BYTES / 8);
      }
    }
    batches.add(Batch.concat(events.schema(), List.of(events)));
    bytes = events.bytes();
  }

  private BytesVector keysOf(Batch events) {
    return SortKeys.encode(events.select(rules.keyArray()).columns(), events.size());
  }

  private Batch inRange(Batch events, BytesVector keys) {
    return Batch.concat(events.schema(), List.of(events.take(range.rowsOf(keys))));
  }

  /** The part of the range whose events are all held. */
  KeyRange range() {
    return range;
  }

  /** The ties among events that were dropped. One that a later pass meets again counts again. */
  long ties() {
    return ties;
  }

  /** Hands over the events. */
  Events take() {
    Batch all = batches.size() == 1 ? batches.get(0) : Batch.concat(rules.eventSchema(), batches);
    batches = new ArrayList<>();
    return new Events(all);
  }
}
