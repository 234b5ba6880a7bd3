package dev.lakebeam.transforms.internal.state;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.BatchCodec;
import dev.lakebeam.sdk.internal.batch.BytesVector;
import dev.lakebeam.sdk.internal.batch.LongVector;
import dev.lakebeam.sdk.internal.cdc.ChangeRules;
import dev.lakebeam.sdk.internal.keys.SortKeys;
import dev.lakebeam.sdk.internal.types.Primitive;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.beam.sdk.state.BagState;
import org.apache.beam.sdk.state.ValueState;

/**
 * The events that one shard remembers, by key. Its state is a log, since a bag is the one
 * collection that every runner has: each entry is a batch of all the events of some keys, which
 * supersede those in earlier entries. A last column says since when a key has shown no row.
 */
final class ShardEvents {
  /** Stands for a key that shows a row. */
  static final long SHOWN = Long.MIN_VALUE;

  private static final String DELETED_AT = "deletedAt";
  private static final int KEYS_AT_ONCE = 8192;

  /**
   * Spares reading the log again. Each change gives the state a new stamp, and a shard is taken out
   * while it changes, so an attempt that fails leaves nothing here that a retry could find.
   */
  private static final Map<String, ShardEvents> BY_STAMP =
      org.apache.beam.vendor.guava.v32_1_2_jre.com.google.common.cache.CacheBuilder.newBuilder()
          .softValues()
          .expireAfterWrite(1, TimeUnit.HOURS)
          .<String, ShardEvents>build()
          .asMap();

  /** A key's events, which are some rows of an entry. */
  private record Run(Batch entry, int from, int size, long deletedAt) {}

  private final ChangeRules rules;
  private final Map<String, Run> runs = new HashMap<>();
  private long liveRows;

  /** What the log costs to hold and to read, in rows. */
  private long logged;

  private ShardEvents(ChangeRules rules) {
    this.rules = rules;
  }

  /** The shard as its state has it, until {@link #putBack}. */
  static ShardEvents take(ChangeRules rules, BagState<byte[]> log, ValueState<String> stamp) {
    String current = stamp.read();
    ShardEvents shard = current == null ? null : BY_STAMP.remove(current);
    if (shard == null || !shard.rules.eventSchema().equals(rules.eventSchema())) {
      shard = new ShardEvents(rules);
      // A bag has no order, so each entry starts with its place.
      SortedMap<Long, byte[]> entries = new TreeMap<>();
      log.read().forEach(entry -> entries.put(ByteBuffer.wrap(entry).getLong(), entry));
      entries.values().forEach(shard::index);
    }
    return shard;
  }

  void putBack(ValueState<String> stamp) {
    String next = UUID.randomUUID().toString();
    stamp.write(next);
    BY_STAMP.put(next, this);
  }

  static BytesVector keysOf(ChangeRules rules, Batch events) {
    return SortKeys.encode(events.select(rules.keyArray()).columns(), events.size());
  }

  static String key(BytesVector keys, int row) {
    return new String(keys.data(), keys.starts()[row], keys.length(row), ISO_8859_1);
  }

  /** Throws unless events from the state are of the kind that the input gives. */
  static Batch checked(ChangeRules rules, Batch events) {
    if (!events.schema().equals(rules.eventSchema())) {
      throw new DataException(
          "The job's state holds events of %s, and its input now gives %s. Start it without state"
              .formatted(events.schema(), rules.eventSchema()));
    }
    return events;
  }

  /** Adds the key's events to the list, and returns how many they are. */
  int addTo(List<Batch> batches, String key) {
    Run run = runs.get(key);
    if (run == null) {
      return 0;
    }
    batches.add(run.entry.slice(run.from, run.from + run.size));
    return run.size;
  }

  /** All keys, in groups whose events fit in memory together. */
  List<List<String>> allKeys() {
    List<String> keys = List.copyOf(runs.keySet());
    return IntStream.iterate(0, from -> from < keys.size(), from -> from + KEYS_AT_ONCE)
        .mapToObj(from -> keys.subList(from, Math.min(keys.size(), from + KEYS_AT_ONCE)))
        .toList();
  }

  /**
   * Replaces the events of the keys that the batch has.
   *
   * @param events with those of a key together
   * @param deletedAt for each event, since when its key has shown no row, or {@link #SHOWN}
   */
  void put(Batch events, long[] deletedAt, BagState<byte[]> log) {
    if (events.size() > 0) {
      append(events, deletedAt, log);
    }
    if (logged > 3 * liveRows + KEYS_AT_ONCE) {
      rewrite(log);
    }
  }

  /** Forgets a key. Its events stay in the log until a {@link #rewrite}. */
  void remove(String key) {
    Run run = runs.remove(key);
    liveRows -= run == null ? 0 : run.size;
  }

  /**
   * Forgets the keys that have shown no row since the limit or longer.
   *
   * @return since when the latest of the others has shown none, or {@link #SHOWN}
   */
  long expire(long limit, BagState<byte[]> log) {
    if (runs.values().removeIf(run -> run.deletedAt != SHOWN && run.deletedAt <= limit)) {
      rewrite(log);
    }
    return runs.values().stream().mapToLong(Run::deletedAt).max().orElse(SHOWN);
  }

  /** Leaves only the events that count in the log. */
  void rewrite(BagState<byte[]> log) {
    log.clear();
    logged = 0;
    liveRows = runs.values().stream().mapToLong(Run::size).sum();
    for (List<String> keys : allKeys()) {
      List<Batch> events = new ArrayList<>();
      LongStream.Builder deletedAt = LongStream.builder();
      for (String key : keys) {
        for (int size = addTo(events, key); size > 0; size--) {
          deletedAt.add(requireNonNull(runs.get(key)).deletedAt);
        }
      }
      append(Batch.concat(rules.eventSchema(), events), deletedAt.build().toArray(), log);
    }
  }

  private void append(Batch events, long[] deletedAt, BagState<byte[]> log) {
    LongVector times = new LongVector(Primitive.BIGINT, events.size(), deletedAt, null);
    byte[] batch = BatchCodec.encode(events.plus(DELETED_AT, times));
    byte[] entry =
        ByteBuffer.allocate(Long.BYTES + batch.length).putLong(logged).put(batch).array();
    log.add(entry);
    index(entry);
  }

  private void index(byte[] entry) {
    Batch stored = BatchCodec.decode(Arrays.copyOfRange(entry, Long.BYTES, entry.length));
    int last = stored.schema().size() - 1;
    Batch events = checked(rules, stored.select(IntStream.range(0, last).toArray()));
    long[] deletedAt = ((LongVector) stored.column(last)).values();
    BytesVector keys = keysOf(rules, events);
    for (int from = 0, to = 1; from < events.size(); from = to++) {
      String key = key(keys, from);
      while (to < events.size() && key(keys, to).equals(key)) {
        to++;
      }
      remove(key);
      runs.put(key, new Run(events, from, to - from, deletedAt[from]));
      liveRows += to - from;
    }
    // An entry of its own costs about as much as this many rows.
    logged += events.size() + 16;
  }
}
