package dev.lakebeam.transforms.internal.state;

import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.BatchCodec;
import dev.lakebeam.sdk.internal.cdc.EventReader;
import dev.lakebeam.sdk.internal.cdc.Events;
import dev.lakebeam.sdk.internal.definition.FlowMode;
import dev.lakebeam.sdk.internal.expr.bind.Environment;
import dev.lakebeam.sdk.internal.keys.SortKeys;
import dev.lakebeam.sdk.internal.rows.BadRecords;
import dev.lakebeam.sdk.internal.rows.JobFailures;
import dev.lakebeam.sdk.internal.rows.RowBuffer;
import dev.lakebeam.sdk.internal.rows.RowConverter;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.beam.sdk.options.PipelineOptions;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.errorhandling.BadRecord;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.apache.beam.sdk.transforms.windowing.GlobalWindow;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.Row;
import org.apache.beam.sdk.values.TupleTag;
import org.joda.time.Instant;

/**
 * Sends globally windowed rows, as batches of events, to the shards of their keys, and truncates to
 * every shard. A batch has the latest timestamp of the rows that were gathered with it.
 */
final class ShardFn extends DoFn<Row, KV<Integer, byte[]>> {
  static final TupleTag<KV<Integer, byte[]>> EVENTS = new TupleTag<>("events");

  /** No shard's key. A stream sends the number of shards there, for the state to check. */
  static final int COUNT_KEY = -1;

  private final RowConverter converter;
  private final FlowMode mode;
  private final int shards;
  private final BadRecords badRecords;
  private final boolean hasState;
  private transient boolean sentCount;

  @SuppressWarnings("NullAway.Init")
  private transient RowBuffer buffer;

  private Instant latest = BoundedWindow.TIMESTAMP_MIN_VALUE;

  @SuppressWarnings("NullAway.Init")
  private transient JobFailures failures;

  ShardFn(
      RowConverter converter, FlowMode mode, int shards, BadRecords badRecords, boolean hasState) {
    this.hasState = hasState;
    this.converter = converter;
    this.mode = mode;
    this.shards = shards;
    this.badRecords = badRecords;
  }

  /** Binding fixes the clock, so each batch binds anew. */
  static EventReader bind(FlowMode mode, RowConverter input) {
    return EventReader.bind(mode, input.type(), Environment.current(), Place.NOWHERE);
  }

  @Setup
  public void setUp(PipelineOptions options) {
    failures = JobFailures.of(options);
  }

  @StartBundle
  public void startBundle() {
    buffer = new RowBuffer(converter);
  }

  @ProcessElement
  public void process(@Element Row row, @Timestamp Instant timestamp, MultiOutputReceiver out)
      throws IOException {
    DataException misfit = badRecords.handled() ? converter.misfit(row) : null;
    if (misfit != null) {
      badRecords.misfit(row, misfit, out.get(BadRecords.TAG)::output);
      return;
    }
    latest = buffer.isEmpty() || timestamp.isAfter(latest) ? timestamp : latest;
    failures.watch(() -> buffer.add(row));
    if (buffer.isFull()) {
      send(
          events -> out.get(EVENTS).outputWithTimestamp(events, latest),
          bad -> out.get(BadRecords.TAG).outputWithTimestamp(bad, latest));
    }
  }

  @FinishBundle
  public void finishBundle(FinishBundleContext out) throws IOException {
    if (!buffer.isEmpty()) {
      send(
          events -> out.output(events, latest, GlobalWindow.INSTANCE),
          bad -> out.output(BadRecords.TAG, bad, latest, GlobalWindow.INSTANCE));
    }
  }

  private void send(Consumer<KV<Integer, byte[]>> out, Consumer<BadRecord> bad) throws IOException {
    failures.watch(() -> shard(out, bad));
  }

  private void shard(Consumer<KV<Integer, byte[]>> out, Consumer<BadRecord> bad)
      throws IOException {
    if (hasState && !sentCount) {
      out.accept(KV.of(COUNT_KEY, ByteBuffer.allocate(Integer.BYTES).putInt(shards).array()));
      sentCount = true;
    }
    EventReader reader = bind(mode, converter);
    Events events = reader.read(buffer.take(), badRecords.sink(unused -> {}, bad));

    Batch truncates = events.batch().take(events.rowsWhere(true));
    if (truncates.size() > 0) {
      byte[] encoded = BatchCodec.encode(truncates);
      IntStream.range(0, shards).forEach(shard -> out.accept(KV.of(shard, encoded)));
    }

    Batch keyed = events.batch().take(events.rowsWhere(false));
    int[] shardOfRow = SortKeys.hashPartitions(ShardEvents.keysOf(reader.rules(), keyed), shards);
    Map<Integer, IntStream.Builder> rowsOfShard = new HashMap<>();
    for (int row = 0; row < keyed.size(); row++) {
      rowsOfShard.computeIfAbsent(shardOfRow[row], shard -> IntStream.builder()).add(row);
    }
    rowsOfShard.forEach(
        (shard, rows) ->
            out.accept(KV.of(shard, BatchCodec.encode(keyed.take(rows.build().toArray())))));
  }
}
