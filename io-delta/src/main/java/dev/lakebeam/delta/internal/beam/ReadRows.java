package dev.lakebeam.delta.internal.beam;

import dev.lakebeam.sdk.internal.rows.BadRecords;
import dev.lakebeam.sdk.internal.rows.RowUnpacker;
import dev.lakebeam.sdk.internal.source.Scan;
import dev.lakebeam.sdk.internal.source.Slice;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.work.SerializedCoder;
import dev.lakebeam.sdk.internal.work.Workers;
import java.io.IOException;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.options.PipelineOptions;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.Impulse;
import org.apache.beam.sdk.transforms.PTransform;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.Reshuffle;
import org.apache.beam.sdk.transforms.errorhandling.BadRecord;
import org.apache.beam.sdk.transforms.errorhandling.ErrorHandler;
import org.apache.beam.sdk.values.PBegin;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionTuple;
import org.apache.beam.sdk.values.Row;
import org.apache.beam.sdk.values.TupleTag;
import org.apache.beam.sdk.values.TupleTagList;
import org.jspecify.annotations.Nullable;

/** Spreads slices over the workers, and reads them as Beam rows. */
public final class ReadRows extends PTransform<PCollection<Slice>, PCollection<Row>> {
  static final Coder<Slice> SLICES = new SerializedCoder<>();

  private static final TupleTag<Row> ROWS = new TupleTag<>("rows");

  private final ReadFn read;
  private final RowUnpacker unpacker;
  private final @Nullable ErrorHandler<BadRecord, ?> errorHandler;

  /** The system and the name are those of the source, for Beam's lineage. */
  public ReadRows(
      String system,
      String name,
      RowUnpacker unpacker,
      @Nullable ErrorHandler<BadRecord, ?> errorHandler) {
    this.read = new ReadFn(system, name, unpacker, new BadRecords(errorHandler != null));
    this.unpacker = unpacker;
    this.errorHandler = errorHandler;
  }

  /** A source's slices, as listed by a worker. */
  public static PCollection<Slice> slices(PBegin begin, Source source, Scan scan) {
    return begin
        .apply("Start", Impulse.create())
        .apply("ListFiles", ParDo.of(new SliceFn(source, scan)))
        .setCoder(SLICES);
  }

  @Override
  public PCollection<Row> expand(PCollection<Slice> slices) {
    PCollectionTuple outputs =
        slices
            .apply("SpreadSlices", Reshuffle.viaRandomKey())
            .apply(
                "ReadSlices", ParDo.of(read).withOutputTags(ROWS, TupleTagList.of(BadRecords.TAG)));
    BadRecords.connect(outputs, errorHandler);
    return outputs.get(ROWS).setRowSchema(unpacker.schema());
  }

  static final class SliceFn extends DoFn<byte[], Slice> {
    private final Source source;
    private final Scan scan;

    SliceFn(Source source, Scan scan) {
      this.source = source;
      this.scan = scan;
    }

    @ProcessElement
    public void process(PipelineOptions options, OutputReceiver<Slice> out) throws IOException {
      Workers.adopt(options);
      source.slices(scan).forEach(out::output);
    }
  }

  static final class ReadFn extends DoFn<Slice, Row> {
    private final String system;
    private final String name;
    private final RowUnpacker unpacker;
    private final BadRecords badRecords;

    ReadFn(String system, String name, RowUnpacker unpacker, BadRecords badRecords) {
      this.system = system;
      this.name = name;
      this.unpacker = unpacker;
      this.badRecords = badRecords;
    }

    @ProcessElement
    public void process(@Element Slice slice, MultiOutputReceiver out) throws IOException {
      TableLineage.read(system, name);
      slice.read(
          badRecords.sink(
              batch -> unpacker.unpack(batch, out.get(ROWS)::output),
              out.get(BadRecords.TAG)::output));
    }
  }
}
