package dev.lakebeam.delta.internal.beam;

import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.BatchCodec;
import dev.lakebeam.sdk.internal.rows.RowBuffer;
import dev.lakebeam.sdk.internal.rows.RowConverter;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.apache.beam.sdk.coders.ByteArrayCoder;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.coders.KvCoder;
import org.apache.beam.sdk.coders.SerializableCoder;
import org.apache.beam.sdk.coders.VarIntCoder;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.Flatten;
import org.apache.beam.sdk.transforms.GroupIntoBatches;
import org.apache.beam.sdk.transforms.PTransform;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.apache.beam.sdk.transforms.windowing.GlobalWindow;
import org.apache.beam.sdk.util.ShardedKey;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionList;
import org.apache.beam.sdk.values.PCollectionTuple;
import org.apache.beam.sdk.values.Row;
import org.apache.beam.sdk.values.TupleTag;
import org.apache.beam.sdk.values.TupleTagList;
import org.joda.time.Duration;
import org.joda.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Writes globally windowed rows as parts, all under one key. A large bundle writes its own part,
 * with no shuffle. Small ones are pooled first, so that there is no file for each.
 */
final class WriteParts<PartT extends Serializable>
    extends PTransform<PCollection<Row>, PCollection<KV<Integer, PartT>>> {
  /** The key of every part. */
  static final int KEY = 0;

  private static final long LARGE_BUNDLE_BYTES = 8L << 20;
  private static final long POOL_BYTES = 32L << 20;
  private static final TupleTag<KV<Integer, byte[]>> SMALL = new TupleTag<>("smallBundles");

  private final RowConverter converter;
  private final PartDestination<PartT> destination;
  private final @Nullable Duration longestWait;

  WriteParts(
      RowConverter converter, PartDestination<PartT> destination, @Nullable Duration longestWait) {
    this.converter = converter;
    this.destination = destination;
    this.longestWait = longestWait;
  }

  @SuppressWarnings("unchecked") // Java serialization keeps each value's own class.
  static <T extends Serializable> Coder<T> serialized() {
    return (Coder<T>) SerializableCoder.of(Serializable.class);
  }

  @Override
  public PCollection<KV<Integer, PartT>> expand(PCollection<Row> rows) {
    Coder<KV<Integer, PartT>> partCoder = KvCoder.of(VarIntCoder.of(), serialized());
    TupleTag<KV<Integer, PartT>> large = new TupleTag<>("largeBundles");
    PCollectionTuple bundles =
        rows.apply(
            "PackOrWrite",
            ParDo.of(new PackOrWriteFn<>(converter, destination))
                .withOutputTags(large, TupleTagList.of(SMALL)));
    PCollection<KV<Integer, PartT>> own = bundles.get(large).setCoder(partCoder);

    GroupIntoBatches<Integer, byte[]> pool =
        GroupIntoBatches.ofByteSize(POOL_BYTES, batch -> (long) batch.length);
    if (longestWait != null) {
      pool = pool.withMaxBufferingDuration(longestWait);
    }
    PCollection<KV<Integer, PartT>> pooled =
        bundles
            .get(SMALL)
            .setCoder(KvCoder.of(VarIntCoder.of(), ByteArrayCoder.of()))
            .apply("Pool", pool.withShardedKey())
            .apply("WritePool", ParDo.of(new WritePoolFn<>(destination)))
            .setCoder(partCoder);
    return PCollectionList.of(own).and(pooled).apply(Flatten.pCollections());
  }

  static final class PackOrWriteFn<PartT extends Serializable>
      extends DoFn<Row, KV<Integer, PartT>> {
    private final RowConverter converter;
    private final PartDestination<PartT> destination;

    @SuppressWarnings("NullAway.Init")
    private transient RowBuffer buffer;

    private final List<Batch> held = new ArrayList<>();
    private long heldBytes;
    private Instant timestamp = BoundedWindow.TIMESTAMP_MIN_VALUE;
    private transient PartDestination.@Nullable Writer<PartT> writer;

    PackOrWriteFn(RowConverter converter, PartDestination<PartT> destination) {
      this.converter = converter;
      this.destination = destination;
    }

    @Setup
    public void setUp() {
      buffer = new RowBuffer(converter);
    }

    @ProcessElement
    public void process(@Element Row row, @Timestamp Instant rowTimestamp) throws IOException {
      timestamp = rowTimestamp;
      buffer.add(row);
      if (buffer.isFull()) {
        drainBuffer();
      }
    }

    private void drainBuffer() throws IOException {
      Batch batch = buffer.take();
      held.add(batch);
      heldBytes += batch.bytes();
      if (writer == null && heldBytes >= LARGE_BUNDLE_BYTES) {
        writer = destination.newWriter();
      }
      if (writer != null) {
        for (Batch each : held) {
          writer.accept(each);
        }
        held.clear();
      }
    }

    @FinishBundle
    public void finishBundle(FinishBundleContext out) throws IOException {
      if (!buffer.isEmpty()) {
        drainBuffer();
      }
      if (writer != null) {
        out.output(KV.of(KEY, writer.finish()), timestamp, GlobalWindow.INSTANCE);
        closeWriter();
      }
      for (Batch batch : held) {
        out.output(SMALL, KV.of(KEY, BatchCodec.encode(batch)), timestamp, GlobalWindow.INSTANCE);
      }
      held.clear();
      heldBytes = 0;
    }

    @Teardown
    public void closeWriter() throws IOException {
      if (writer != null) {
        writer.close();
        writer = null;
      }
    }
  }

  static final class WritePoolFn<PartT extends Serializable>
      extends DoFn<KV<ShardedKey<Integer>, Iterable<byte[]>>, KV<Integer, PartT>> {
    private final PartDestination<PartT> destination;

    WritePoolFn(PartDestination<PartT> destination) {
      this.destination = destination;
    }

    @ProcessElement
    public void process(
        @Element KV<ShardedKey<Integer>, Iterable<byte[]>> pool,
        OutputReceiver<KV<Integer, PartT>> out)
        throws IOException {
      try (PartDestination.Writer<PartT> writer = destination.newWriter()) {
        List<Batch> small = new ArrayList<>();
        int rows = 0;
        for (byte[] encoded : pool.getValue()) {
          if (rows >= Batch.TARGET_ROWS) {
            writer.accept(Batch.concat(small.get(0).schema(), small));
            small.clear();
            rows = 0;
          }
          Batch batch = BatchCodec.decode(encoded);
          small.add(batch);
          rows += batch.size();
        }
        if (!small.isEmpty()) {
          writer.accept(Batch.concat(small.get(0).schema(), small));
          out.output(KV.of(KEY, writer.finish()));
        }
      }
    }
  }
}
