package dev.lakebeam.sdk.internal.work;

import java.io.IOException;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.coders.KvCoder;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.Flatten;
import org.apache.beam.sdk.transforms.GroupByKey;
import org.apache.beam.sdk.transforms.PTransform;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionList;
import org.apache.beam.sdk.values.PCollectionTuple;
import org.apache.beam.sdk.values.TupleTag;
import org.apache.beam.sdk.values.TupleTagList;

/**
 * Runs named {@link Work} on Beam, and gives each back under its name, done or failed.
 *
 * <p>A round is two shuffles. The first brings each task together with the batches sent to it, and
 * spreads the tasks over the workers. The second brings their reports back to their work. A round
 * of one task needs neither. All the elements share the same steps, so the graph grows with the
 * number of rounds alone. Names must be distinct within a window, and each window must fire once.
 */
public final class RunWork<T>
    extends PTransform<PCollection<KV<String, Work<T>>>, PCollection<KV<String, Work<T>>>> {
  private static final TupleTag<KV<String, Parcel>> PARCELS = new TupleTag<>("parcels");
  private static final TupleTag<KV<String, Parcel>> REPORTS = new TupleTag<>("reports");
  private static final TupleTag<KV<String, Parcel>> BATCHES = new TupleTag<>("batches");

  private final int rounds;

  private RunWork(int rounds) {
    this.rounds = rounds;
  }

  /** Spreads this many rounds over the workers. One worker runs any that come after them. */
  public static <T> RunWork<T> inRounds(int rounds) {
    return new RunWork<>(rounds);
  }

  /** The coder for this transform's input and output. */
  public static <T> Coder<KV<String, Work<T>>> coder() {
    return KvCoder.of(StringUtf8Coder.of(), new SerializedCoder<>());
  }

  @Override
  public PCollection<KV<String, Work<T>>> expand(PCollection<KV<String, Work<T>>> input) {
    TupleTag<KV<String, Work<T>>> endedTag = new TupleTag<>("ended");
    TupleTagList others = TupleTagList.of(endedTag);
    PCollectionList<KV<String, Work<T>>> ended = PCollectionList.empty(input.getPipeline());
    PCollectionTuple handed =
        input.apply(
            "HandOutTasks",
            ParDo.of(new StartFn<T>(input, endedTag, rounds == 0)).withOutputTags(PARCELS, others));
    PCollection<KV<String, Parcel>> batches = null;
    for (int round = 1; ; round++) {
      ended = ended.and(handed.get(endedTag).setCoder(coder()));
      PCollection<KV<String, Parcel>> parcels = handed.get(PARCELS).setCoder(Parcel.ADDRESSED);
      if (round > rounds) {
        return ended.apply("CollectResults", Flatten.pCollections());
      }
      String step = "Round" + round + "/";
      boolean last = round == rounds;
      if (batches != null) {
        parcels =
            PCollectionList.of(parcels)
                .and(batches)
                .apply(step + "AddRows", Flatten.pCollections());
      }
      PCollectionTuple results =
          parcels
              .apply(step + "ShuffleTasksAndRows", GroupByKey.create())
              .apply(
                  step + "RunTasks",
                  ParDo.of(new RunTaskFn(input, last))
                      .withOutputTags(REPORTS, TupleTagList.of(BATCHES)));
      batches = results.get(BATCHES).setCoder(Parcel.ADDRESSED);
      handed =
          results
              .get(REPORTS)
              .setCoder(Parcel.ADDRESSED)
              .apply(step + "GatherReports", GroupByKey.create())
              .apply(
                  step + "CommitOrHandOutTasks",
                  ParDo.of(new AdvanceFn<T>(input, endedTag, last))
                      .withOutputTags(PARCELS, others));
    }
  }

  private static Worker.Post post(DoFn.OutputReceiver<KV<String, Parcel>> out) {
    return (address, parcel) -> out.output(KV.of(address, parcel));
  }

  /** Gives work that has ended, and hands out the next round of any other. */
  abstract static class HandOutFn<InputT, T> extends WorkerFn<InputT, KV<String, Parcel>> {
    private final TupleTag<KV<String, Work<T>>> endedTag;
    private final boolean last;

    HandOutFn(PCollection<?> input, TupleTag<KV<String, Work<T>>> endedTag, boolean last) {
      super(input);
      this.endedTag = endedTag;
      this.last = last;
    }

    void proceed(String name, Advanced<T> at, MultiOutputReceiver out) throws IOException {
      Work<T> ended =
          last
              ? LocalRounds.finish(name, at, Integer.MAX_VALUE)
              : worker().proceed(name, at, worker().sharingKeys(post(out.get(PARCELS))));
      if (ended != null) {
        out.get(endedTag).output(KV.of(name, ended));
      }
    }
  }

  static final class StartFn<T> extends HandOutFn<KV<String, Work<T>>, T> {
    StartFn(PCollection<?> input, TupleTag<KV<String, Work<T>>> endedTag, boolean last) {
      super(input, endedTag, last);
    }

    @ProcessElement
    public void process(@Element KV<String, Work<T>> work, MultiOutputReceiver out)
        throws IOException {
      proceed(work.getKey(), Advanced.of(work.getValue()), out);
    }
  }

  static final class AdvanceFn<T> extends HandOutFn<KV<String, Iterable<Parcel>>, T> {
    AdvanceFn(PCollection<?> input, TupleTag<KV<String, Work<T>>> endedTag, boolean last) {
      super(input, endedTag, last);
    }

    @ProcessElement
    public void process(@Element KV<String, Iterable<Parcel>> reports, MultiOutputReceiver out)
        throws IOException {
      Advanced<T> advanced = Advanced.from(reports.getValue());
      if (advanced != null) {
        proceed(reports.getKey(), advanced, out);
      }
    }
  }

  static final class RunTaskFn extends WorkerFn<KV<String, Iterable<Parcel>>, KV<String, Parcel>> {
    private final boolean last;

    RunTaskFn(PCollection<?> input, boolean last) {
      super(input);
      this.last = last;
    }

    @ProcessElement
    public void process(@Element KV<String, Iterable<Parcel>> parcels, MultiOutputReceiver out)
        throws IOException {
      Worker.Post reports = post(out.get(REPORTS));
      Worker.Post batches =
          last ? Worker.enclosing(reports) : worker().sharingKeys(post(out.get(BATCHES)));
      worker().runShared(parcels.getKey(), parcels.getValue(), reports, batches);
    }
  }
}
