package dev.lakebeam.delta.internal.beam;

import dev.lakebeam.delta.internal.log.ConflictException;
import dev.lakebeam.sdk.internal.source.Counts;
import dev.lakebeam.sdk.internal.work.LocalRounds;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.apache.beam.sdk.coders.KvCoder;
import org.apache.beam.sdk.coders.VarIntCoder;
import org.apache.beam.sdk.coders.VarLongCoder;
import org.apache.beam.sdk.options.PipelineOptions;
import org.apache.beam.sdk.state.BagState;
import org.apache.beam.sdk.state.StateSpec;
import org.apache.beam.sdk.state.StateSpecs;
import org.apache.beam.sdk.state.ValueState;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.GroupIntoBatches;
import org.apache.beam.sdk.transforms.PTransform;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.Row;
import org.joda.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Commits the parts of an unbounded input as a numbered series. The runner makes each load and its
 * number durable before the commit sees it, so a replay offers the same load under the same number,
 * and the table turns it away.
 */
final class CommitInOrder<PartT extends Serializable>
    extends PTransform<PCollection<KV<Integer, PartT>>, PCollection<Row>> {
  private static final int MOST_PARTS = 1000;

  private final PartDestination<PartT> destination;
  private final Duration interval;

  CommitInOrder(PartDestination<PartT> destination, Duration interval) {
    this.destination = destination;
    this.interval = interval;
  }

  @Override
  public void validate(@Nullable PipelineOptions options) {
    if (options != null) {
      FlinkCheckpoints.require(options, destination.name());
      WriterId.startRun(options);
    }
  }

  @Override
  public PCollection<Row> expand(PCollection<KV<Integer, PartT>> parts) {
    // The workers' parts arrive at about the same time, so a short wait collects them.
    Duration wait = Duration.millis(Math.max(1, interval.getMillis() / 4));
    return parts
        .apply(
            "Gather",
            GroupIntoBatches.<Integer, PartT>ofSize(MOST_PARTS).withMaxBufferingDuration(wait))
        .apply("Number", ParDo.of(new NumberFn<>(destination, WriterId.random())))
        .setCoder(KvCoder.of(VarIntCoder.of(), WriteParts.serialized()))
        .apply("Commit", ParDo.of(new CommitFn<>(destination)));
  }

  /** The writer's name is kept in state, so it outlives a graph that is rebuilt for a restore. */
  static final class NumberFn<PartT extends Serializable>
      extends DoFn<KV<Integer, Iterable<PartT>>, KV<Integer, Load<PartT>>> {
    private static final String LAST_TICKET = "lastTicket";

    @StateId(LAST_TICKET)
    private final StateSpec<ValueState<Ticket>> lastTicketSpec =
        StateSpecs.value(WriteParts.serialized());

    private final PartDestination<PartT> destination;
    private final WriterId writer;

    /** A restore makes a new instance, so each instance need check only its first ticket. */
    private transient boolean checked;

    NumberFn(PartDestination<PartT> destination, WriterId writer) {
      this.destination = destination;
      this.writer = writer;
    }

    @ProcessElement
    public void process(
        @Element KV<Integer, Iterable<PartT>> gathered,
        @StateId(LAST_TICKET) ValueState<Ticket> lastTicket,
        PipelineOptions options,
        OutputReceiver<KV<Integer, Load<PartT>>> out)
        throws IOException {
      Ticket last = lastTicket.read();
      Ticket ticket = last == null ? Ticket.first(writer.in(options)) : last.next();
      if (!checked) {
        ticket.checkUnused(destination);
        checked = true;
      }
      lastTicket.write(ticket);
      List<PartT> parts = new ArrayList<>();
      gathered.getValue().forEach(parts::add);
      out.output(KV.of(gathered.getKey(), new Load<>(ticket, parts)));
    }
  }

  /** Beam promises no order between steps, so a load that comes early waits for its turn. */
  static final class CommitFn<PartT extends Serializable>
      extends DoFn<KV<Integer, Load<PartT>>, Row> {
    private static final String COMMITTED = "committed";
    private static final String EARLY = "early";
    private static final int MOST_ATTEMPTS = 10;

    @StateId(COMMITTED)
    private final StateSpec<ValueState<Long>> committedSpec = StateSpecs.value(VarLongCoder.of());

    @StateId(EARLY)
    private final StateSpec<BagState<Load<PartT>>> earlySpec =
        StateSpecs.bag(WriteParts.serialized());

    private final PartDestination<PartT> destination;

    CommitFn(PartDestination<PartT> destination) {
      this.destination = destination;
    }

    @RequiresStableInput
    @ProcessElement
    public void process(
        @Element KV<Integer, Load<PartT>> arrived,
        @StateId(COMMITTED) ValueState<Long> committed,
        @StateId(EARLY) BagState<Load<PartT>> early,
        OutputReceiver<Row> out)
        throws IOException {
      List<Load<PartT>> loads = new ArrayList<>(List.of(arrived.getValue()));
      early.read().forEach(loads::add);
      early.clear();
      loads.sort(Comparator.comparingLong(load -> load.ticket().number()));
      long last = Objects.requireNonNullElse(committed.read(), 0L);
      for (Load<PartT> load : loads) {
        if (load.ticket().number() > last + 1) {
          early.add(load);
        } else {
          out.output(Receipts.issue(destination.name(), commit(load)));
          destination.release(load.parts());
          last = Math.max(last, load.ticket().number());
        }
      }
      committed.write(last);
    }

    /** A stream should outlive a lost race against, say, a compaction. */
    private Counts commit(Load<PartT> load) throws IOException {
      for (int attempt = 1; ; attempt++) {
        try {
          return LocalRounds.run(load.commitTo(destination));
        } catch (ConflictException lost) {
          if (attempt == MOST_ATTEMPTS) {
            throw lost;
          }
        }
      }
    }
  }
}
