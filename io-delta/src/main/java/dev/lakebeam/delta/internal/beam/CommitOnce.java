package dev.lakebeam.delta.internal.beam;

import dev.lakebeam.sdk.internal.source.Counts;
import dev.lakebeam.sdk.internal.work.RunWork;
import dev.lakebeam.sdk.internal.work.Work;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.apache.beam.sdk.options.PipelineOptions;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.Impulse;
import org.apache.beam.sdk.transforms.PTransform;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.Values;
import org.apache.beam.sdk.transforms.View;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionView;
import org.apache.beam.sdk.values.Row;
import org.jspecify.annotations.Nullable;

/** Commits all the parts of a bounded input together, even if there are none. */
final class CommitOnce<PartT extends Serializable>
    extends PTransform<PCollection<KV<Integer, PartT>>, PCollection<Row>> {
  private final PartDestination<PartT> destination;

  CommitOnce(PartDestination<PartT> destination) {
    this.destination = destination;
  }

  @Override
  public void validate(@Nullable PipelineOptions options) {
    if (options != null) {
      WriterId.startRun(options);
    }
  }

  @Override
  public PCollection<Row> expand(PCollection<KV<Integer, PartT>> parts) {
    PCollectionView<Iterable<PartT>> allParts =
        parts.apply(Values.create()).apply(View.asIterable());
    return parts
        .getPipeline()
        .apply(Impulse.create())
        .apply(
            "Plan",
            ParDo.of(new PlanFn<>(allParts, destination, WriterId.random()))
                .withSideInputs(allParts))
        .setCoder(RunWork.coder())
        .apply(RunWork.inRounds(destination.rounds()))
        .apply("Report", ParDo.of(new ReportFn()));
  }

  static final class PlanFn<PartT extends Serializable>
      extends DoFn<byte[], KV<String, Work<Counts>>> {
    private final PCollectionView<Iterable<PartT>> written;
    private final PartDestination<PartT> destination;
    private final WriterId writer;

    PlanFn(
        PCollectionView<Iterable<PartT>> written,
        PartDestination<PartT> destination,
        WriterId writer) {
      this.written = written;
      this.destination = destination;
      this.writer = writer;
    }

    @ProcessElement
    public void process(ProcessContext context) throws IOException {
      List<PartT> parts = new ArrayList<>();
      context.sideInput(written).forEach(parts::add);
      Load<PartT> load = new Load<>(Ticket.first(writer.in(context.getPipelineOptions())), parts);
      context.output(KV.of(destination.name(), commitAndRelease(load, destination)));
    }

    private static <PartT extends Serializable> Work<Counts> commitAndRelease(
        Load<PartT> load, PartDestination<PartT> destination) throws IOException {
      return load.commitTo(destination)
          .recover(
              problem -> {
                destination.release(load.parts());
                throw problem;
              })
          .map(
              counts -> {
                destination.release(load.parts());
                return counts;
              });
    }
  }

  /** Fails the job if the work failed. */
  static final class ReportFn extends DoFn<KV<String, Work<Counts>>, Row> {
    @ProcessElement
    public void process(@Element KV<String, Work<Counts>> work, OutputReceiver<Row> out) {
      out.output(Receipts.issue(work.getKey(), work.getValue().result()));
    }
  }
}
