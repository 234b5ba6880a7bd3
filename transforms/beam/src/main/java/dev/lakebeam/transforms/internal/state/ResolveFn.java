package dev.lakebeam.transforms.internal.state;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.internal.batch.BatchCodec;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.beam.sdk.coders.ByteArrayCoder;
import org.apache.beam.sdk.coders.InstantCoder;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.apache.beam.sdk.coders.VarLongCoder;
import org.apache.beam.sdk.state.BagState;
import org.apache.beam.sdk.state.StateSpec;
import org.apache.beam.sdk.state.StateSpecs;
import org.apache.beam.sdk.state.TimeDomain;
import org.apache.beam.sdk.state.Timer;
import org.apache.beam.sdk.state.TimerSpec;
import org.apache.beam.sdk.state.TimerSpecs;
import org.apache.beam.sdk.state.ValueState;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.windowing.GlobalWindow;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.Row;
import org.joda.time.Duration;
import org.joda.time.Instant;

/**
 * Folds a shard's events into its state, and gives each change as it happens. Each subclass
 * declares the state again, since Beam lets only the declaring class use it.
 */
abstract class ResolveFn extends DoFn<KV<Integer, byte[]>, Row> {
  private static final String LOG = "log";
  private static final String STAMP = "stamp";
  private static final String TRUNCATE = "truncate";
  private static final String CHANGES = "changes";

  final ChangeRows output;

  private ResolveFn(ChangeRows output) {
    this.output = output;
  }

  void fold(
      KV<Integer, byte[]> element,
      long now,
      BagState<byte[]> log,
      ValueState<String> stamp,
      ValueState<byte[]> truncate,
      ValueState<Long> changes,
      OutputReceiver<Row> out) {
    if (element.getKey() == ShardFn.COUNT_KEY) {
      keepCount(ByteBuffer.wrap(element.getValue()).getInt(), changes);
      return;
    }
    ShardEvents shard = ShardEvents.take(output.rules(), log, stamp);
    new KeyStates(output.rules(), shard, log, truncate)
        .fold(
            BatchCodec.decode(element.getValue()),
            now,
            step -> {
              long count = requireNonNullElse(changes.read(), 0L);
              List<Row> rows =
                  output.between(step.before().visible(), step.after().visible(), count + 1);
              rows.forEach(out::output);
              changes.write(count + rows.size());
            });
    shard.putBack(stamp);
  }

  /** With another number of shards, a key's events would not meet what is remembered of it. */
  private static void keepCount(long shards, ValueState<Long> stored) {
    long before = requireNonNullElse(stored.read(), shards);
    if (before != shards) {
      throw new DataException(
          "The job's state has %d shards, and withShards now asks for %d. Go back to %d, or start anew and read all input again"
              .formatted(before, shards, before));
    }
    stored.write(shards);
  }

  /** Remembers deletes for good. It has no timer, which not every runner offers a stream. */
  static final class Lasting extends ResolveFn {
    @StateId(LOG)
    private final StateSpec<BagState<byte[]>> logSpec = StateSpecs.bag(ByteArrayCoder.of());

    @StateId(STAMP)
    private final StateSpec<ValueState<String>> stampSpec = StateSpecs.value(StringUtf8Coder.of());

    @StateId(TRUNCATE)
    private final StateSpec<ValueState<byte[]>> truncateSpec =
        StateSpecs.value(ByteArrayCoder.of());

    @StateId(CHANGES)
    private final StateSpec<ValueState<Long>> changesSpec = StateSpecs.value(VarLongCoder.of());

    Lasting(ChangeRows output) {
      super(output);
    }

    @ProcessElement
    public void process(
        @Element KV<Integer, byte[]> element,
        @Timestamp Instant timestamp,
        @StateId(LOG) BagState<byte[]> log,
        @StateId(STAMP) ValueState<String> stamp,
        @StateId(TRUNCATE) ValueState<byte[]> truncate,
        @StateId(CHANGES) ValueState<Long> changes,
        OutputReceiver<Row> out) {
      fold(element, timestamp.getMillis(), log, stamp, truncate, changes, out);
    }
  }

  /** Forgets a delete once the watermark has passed it by the retention. */
  static final class Expiring extends ResolveFn {
    private static final Instant END = GlobalWindow.INSTANCE.maxTimestamp();
    private static final String SWEEP_AT = "sweepAt";
    private static final String SWEEP = "sweep";

    @StateId(LOG)
    private final StateSpec<BagState<byte[]>> logSpec = StateSpecs.bag(ByteArrayCoder.of());

    @StateId(STAMP)
    private final StateSpec<ValueState<String>> stampSpec = StateSpecs.value(StringUtf8Coder.of());

    @StateId(TRUNCATE)
    private final StateSpec<ValueState<byte[]>> truncateSpec =
        StateSpecs.value(ByteArrayCoder.of());

    @StateId(CHANGES)
    private final StateSpec<ValueState<Long>> changesSpec = StateSpecs.value(VarLongCoder.of());

    @StateId(SWEEP_AT)
    private final StateSpec<ValueState<Instant>> sweepAtSpec = StateSpecs.value(InstantCoder.of());

    @TimerId(SWEEP)
    private final TimerSpec sweepSpec = TimerSpecs.timer(TimeDomain.EVENT_TIME);

    private final Duration retention;

    Expiring(ChangeRows output, Duration retention) {
      super(output);
      this.retention = retention;
    }

    @ProcessElement
    public void process(
        @Element KV<Integer, byte[]> element,
        @Timestamp Instant timestamp,
        @StateId(LOG) BagState<byte[]> log,
        @StateId(STAMP) ValueState<String> stamp,
        @StateId(TRUNCATE) ValueState<byte[]> truncate,
        @StateId(CHANGES) ValueState<Long> changes,
        @StateId(SWEEP_AT) ValueState<Instant> sweepAt,
        @TimerId(SWEEP) Timer sweep,
        OutputReceiver<Row> out) {
      // A late event starts its key's retention now, and not in the past.
      long now = Math.max(timestamp.getMillis(), sweep.getCurrentRelativeTime().getMillis());
      fold(element, now, log, stamp, truncate, changes, out);
      if (sweepAt.read() == null) {
        schedule(now, sweepAt, sweep);
      }
    }

    @OnTimer(SWEEP)
    public void onSweep(
        @StateId(LOG) BagState<byte[]> log,
        @StateId(STAMP) ValueState<String> stamp,
        @StateId(SWEEP_AT) ValueState<Instant> sweepAt,
        @TimerId(SWEEP) Timer sweep) {
      long limit = requireNonNull(sweepAt.read()).minus(retention).getMillis();
      sweepAt.clear();
      ShardEvents shard = ShardEvents.take(output.rules(), log, stamp);
      long latest = shard.expire(limit, log);
      shard.putBack(stamp);
      // Waiting for the latest one keeps the sweeps few: each delete is looked at twice at most.
      if (latest != ShardEvents.SHOWN) {
        schedule(latest, sweepAt, sweep);
      }
    }

    private void schedule(long deleted, ValueState<Instant> sweepAt, Timer sweep) {
      Instant due = new Instant(deleted).plus(retention);
      if (due.isBefore(END)) {
        sweepAt.write(due);
        sweep.withNoOutputTimestamp().set(due);
      }
    }
  }
}
