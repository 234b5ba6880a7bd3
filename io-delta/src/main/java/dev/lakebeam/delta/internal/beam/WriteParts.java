package dev.lakebeam.delta.internal.beam;

import static java.util.Objects.requireNonNullElse;

import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.BatchCodec;
import dev.lakebeam.sdk.internal.rows.BeamRows;
import dev.lakebeam.sdk.internal.rows.RowConverter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.beam.sdk.coders.KvCoder;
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
import org.apache.beam.sdk.transforms.Flatten;
import org.apache.beam.sdk.transforms.GroupByKey;
import org.apache.beam.sdk.transforms.PTransform;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionList;
import org.apache.beam.sdk.values.PCollectionTuple;
import org.apache.beam.sdk.values.TupleTagList;
import org.joda.time.Duration;
import org.joda.time.Instant;

/**
 * Writes rows as parts. Beside them, by a way of their own, it gives the counts of the rows that
 * entered. The output is in the global window, so that no row is ever late.
 */
final class WriteParts extends PTransform<PCollection<?>, PCollection<KV<Integer, Part>>> {
  private final RowConverter converter;
  private final PartDestination destination;
  private final Duration longestWait;

  WriteParts(RowConverter converter, PartDestination destination, Duration longestWait) {
    this.converter = converter;
    this.destination = destination;
    this.longestWait = longestWait;
  }

  @Override
  public PCollection<KV<Integer, Part>> expand(PCollection<?> rows) {
    PCollectionTuple packed = pack(rows);
    PCollection<KV<Integer, Part>> own =
        packed
            .get(PackFn.PARTS)
            .setCoder(Part.KEYED)
            .apply("UnwindowParts", BeamRows.intoGlobalWindow());
    PCollection<KV<String, Part>> small =
        packed
            .get(PackFn.SMALL)
            .setCoder(KvCoder.of(StringUtf8Coder.of(), Part.CODER))
            .apply("UnwindowBatches", BeamRows.intoGlobalWindow());
    PCollection<KV<Integer, Part>> pooled =
        rows.isBounded() == PCollection.IsBounded.BOUNDED
            ? small
                .apply("PoolSmallBundles", GroupByKey.create())
                .apply("WritePools", ParDo.of(new WritePoolFn(destination)))
            : small.apply(
                "PoolAndWriteSmallBundles", ParDo.of(new PoolFn(destination, longestWait)));
    return PCollectionList.of(own)
        .and(pooled.setCoder(Part.KEYED))
        .apply("CollectParts", Flatten.pCollections());
  }

  private <T> PCollectionTuple pack(PCollection<T> rows) {
    return rows.apply(
        "CountAndPackRows",
        ParDo.of(new PackFn<>(rows, converter, destination))
            .withOutputTags(PackFn.PARTS, TupleTagList.of(PackFn.SMALL)));
  }

  /** Gives a pool's batches to one writer, joined to a size that suits it. */
  private static Part write(Iterable<Part> pool, PartDestination destination) throws IOException {
    try (PartDestination.Writer writer = destination.newWriter()) {
      List<Part> counts = new ArrayList<>();
      List<Batch> small = new ArrayList<>();
      int rows = 0;
      for (Part part : pool) {
        if (rows >= Batch.TARGET_ROWS) {
          writer.accept(Batch.concat(small.get(0).schema(), small));
          small.clear();
          rows = 0;
        }
        Batch batch = destination.current(BatchCodec.decode(part.content()));
        counts.add(Part.entered(part.extent()));
        small.add(batch);
        rows += batch.size();
      }
      writer.accept(Batch.concat(small.get(0).schema(), small));
      return Part.of(Part.Kind.WRITTEN, Extent.of(counts), writer.finish());
    }
  }

  static final class WritePoolFn extends DoFn<KV<String, Iterable<Part>>, KV<Integer, Part>> {
    private final PartDestination destination;

    WritePoolFn(PartDestination destination) {
      this.destination = destination;
    }

    @ProcessElement
    public void process(
        @Element KV<String, Iterable<Part>> pool, OutputReceiver<KV<Integer, Part>> out)
        throws IOException {
      out.output(write(pool.getValue(), destination).keyed());
    }
  }

  /** Writes a pool when it is full, when its first rows have waited enough, and at the end. */
  static final class PoolFn extends DoFn<KV<String, Part>, KV<Integer, Part>> {
    private static final String POOL = "pool";
    private static final String BYTES = "bytes";
    private static final String SETTING = "alarm";
    private static final String WAITED = "waited";
    private static final String ENDED = "ended";

    @StateId(POOL)
    private final StateSpec<BagState<Part>> poolSpec = StateSpecs.bag(Part.CODER);

    @StateId(BYTES)
    private final StateSpec<ValueState<Long>> bytesSpec = StateSpecs.value(VarLongCoder.of());

    @StateId(SETTING)
    private final StateSpec<ValueState<KV<Instant, Instant>>> settingSpec = Alarm.spec();

    @TimerId(WAITED)
    private final TimerSpec waitedSpec = TimerSpecs.timer(TimeDomain.PROCESSING_TIME);

    @TimerId(ENDED)
    private final TimerSpec endedSpec = TimerSpecs.timer(TimeDomain.EVENT_TIME);

    private final PartDestination destination;
    private final Duration longestWait;

    PoolFn(PartDestination destination, Duration longestWait) {
      this.destination = destination;
      this.longestWait = longestWait;
    }

    @Override
    @SuppressWarnings("deprecation") // Beam has no other way.
    public Duration getAllowedTimestampSkew() {
      return Alarm.ANY_SKEW;
    }

    @ProcessElement
    public void process(
        @Element KV<String, Part> batch,
        @StateId(POOL) BagState<Part> pool,
        @StateId(BYTES) ValueState<Long> bytes,
        @StateId(SETTING) ValueState<KV<Instant, Instant>> setting,
        @TimerId(WAITED) Timer waited,
        @TimerId(ENDED) Timer ended,
        OutputReceiver<KV<Integer, Part>> out)
        throws IOException {
      pool.add(batch.getValue());
      long total = requireNonNullElse(bytes.read(), 0L) + batch.getValue().content().length;
      bytes.write(total);
      new Alarm(waited, ended, setting).ringIn(longestWait, batch.getValue().extent().earliest());
      if (total >= PackFn.POOL_BYTES) {
        flush(pool, bytes, out);
      }
    }

    @OnTimer(WAITED)
    public void onWaited(
        @StateId(POOL) BagState<Part> pool,
        @StateId(BYTES) ValueState<Long> bytes,
        @StateId(SETTING) ValueState<KV<Instant, Instant>> setting,
        @TimerId(WAITED) Timer waited,
        @TimerId(ENDED) Timer ended,
        OutputReceiver<KV<Integer, Part>> out)
        throws IOException {
      flush(pool, bytes, out);
      new Alarm(waited, ended, setting).release();
    }

    @OnTimer(ENDED)
    public void onEnded(
        @StateId(POOL) BagState<Part> pool,
        @StateId(BYTES) ValueState<Long> bytes,
        @StateId(SETTING) ValueState<KV<Instant, Instant>> setting,
        @TimerId(WAITED) Timer waited,
        OutputReceiver<KV<Integer, Part>> out)
        throws IOException {
      flush(pool, bytes, out);
      setting.clear();
      waited.clear();
    }

    private void flush(
        BagState<Part> pool, ValueState<Long> bytes, OutputReceiver<KV<Integer, Part>> out)
        throws IOException {
      if (bytes.read() != null) {
        Part part = write(pool.read(), destination);
        out.outputWithTimestamp(part.keyed(), part.extent().earliest());
        pool.clear();
        bytes.clear();
      }
    }
  }
}
