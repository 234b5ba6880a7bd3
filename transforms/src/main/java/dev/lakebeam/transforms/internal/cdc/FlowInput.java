package dev.lakebeam.transforms.internal.cdc;

import dev.lakebeam.sdk.internal.batch.ArrayVector;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.BytesVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.cdc.ChangeRules;
import dev.lakebeam.sdk.internal.cdc.EventReader;
import dev.lakebeam.sdk.internal.cdc.Events;
import dev.lakebeam.sdk.internal.cdc.Resolution;
import dev.lakebeam.sdk.internal.expect.Expectations;
import dev.lakebeam.sdk.internal.source.Counts;
import dev.lakebeam.sdk.internal.source.Scan;
import dev.lakebeam.sdk.internal.source.SkipHint;
import dev.lakebeam.sdk.internal.source.Slice;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.sdk.internal.work.Scatter;
import dev.lakebeam.sdk.internal.work.Task;
import dev.lakebeam.sdk.internal.work.Work;
import dev.lakebeam.transforms.internal.target.Fitting;
import dev.lakebeam.transforms.internal.target.Ledger;
import dev.lakebeam.transforms.internal.target.Quarantine;
import dev.lakebeam.transforms.internal.target.TableColumns;
import dev.lakebeam.transforms.internal.target.Tally;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;

/**
 * One flow's new rows, on their way to the tasks that merge them.
 *
 * @param rank the flow's place among its table's, which is also its channel in the shuffle
 */
record FlowInput(String name, int rank, Source source, List<Slice> slices, Reading reading)
    implements Serializable {

  /**
   * What tasks did with some of the rows.
   *
   * @param ranges those that were sent events
   * @param truncates the latest of each task, as batches of {@link Events}
   */
  record Report(Tally tally, long upserts, BitSet ranges, List<Batch> truncates)
      implements Serializable {
    static Report sum(List<Report> parts) {
      BitSet ranges = new BitSet();
      parts.forEach(part -> ranges.or(part.ranges));
      return new Report(
          Tally.sum(parts.stream().map(Report::tally).toList()),
          parts.stream().mapToLong(Report::upserts).sum(),
          ranges,
          parts.stream().flatMap(part -> part.truncates.stream()).toList());
    }
  }

  /**
   * All that a task needs to turn rows into events.
   *
   * @param partitionColumns positions in the rules' columns
   * @param reduces whether to drop superseded events before the shuffle
   */
  record Reading(
      EventReader reader,
      Expectations expectations,
      TableColumns columns,
      ChangeRules rules,
      List<Integer> partitionColumns,
      boolean reduces)
      implements Serializable {}

  long bytes() {
    return slices.stream().mapToLong(Slice::bytes).sum();
  }

  /** Slices that give only these columns. */
  List<Slice> keySlices(StructType keys) throws IOException {
    List<Integer> columns = keys.names().stream().map(source.schema()::indexOf).toList();
    return source.slices(new Scan(columns, SkipHint.NONE));
  }

  /** One round that sends each event to the range of its key. */
  Work<Report> scatter(String exchange, KeySplit split, Quarantine quarantine) throws IOException {
    Reading how = reading;
    int channel = rank;
    List<Task<Report>> tasks = new ArrayList<>();
    for (Slice slice : slices) {
      tasks.add(
          shuffle -> {
            try (Ledger ledger = quarantine.open()) {
              Scatter scatter = new Scatter(shuffle, exchange, channel, split.size());
              return new Sender(how, channel, split, scatter, ledger).send(slice);
            }
          });
    }
    return Work.parallel(tasks).map(Report::sum);
  }

  private static final class Sender {
    private final Reading reading;
    private final ChangeRules rules;
    private final int rank;
    private final KeySplit split;
    private final Scatter scatter;
    private final Ledger ledger;
    private final boolean[] reached;
    private List<Batch> truncate = List.of();
    private long upserts;
    private long untilNextReduction;

    Sender(Reading reading, int rank, KeySplit split, Scatter scatter, Ledger ledger) {
      this.reading = reading;
      this.rules = reading.rules;
      this.rank = rank;
      this.split = split;
      this.ledger = ledger;
      reached = new boolean[split.size()];
      this.scatter = scatter;
    }

    Report send(Slice slice) throws IOException {
      slice.read(ledger.withRows(this::accept));
      scatter.flush();
      BitSet ranges = new BitSet();
      IntStream.range(0, reached.length).filter(range -> reached[range]).forEach(ranges::set);
      return new Report(ledger.finish(), upserts, ranges, truncate);
    }

    private void accept(Batch batch) throws IOException {
      EventReader reader = reading.reader;
      EventReader.Sorted sorted = reader.sort(batch, ledger);
      Batch kept = reading.expectations.apply(sorted.upserts(), null, ledger);
      if (kept.size() > 0) {
        upserts += kept.size();
        Batch plain =
            Fitting.fit(reading.columns.apply(reader.choose(kept)), Patches.plain(rules.columns()));
        int unchanged = kept.schema().indexOf(MirrorTable.UNCHANGED);
        Batch rows =
            Patches.wrap(
                plain,
                rules.columns(),
                unchanged < 0 ? null : (ArrayVector) kept.column(unchanged));
        send(reader.events(rules, rank, Events.UPSERT, kept, rows));
      }
      if (sorted.deletes().size() > 0) {
        send(reader.removals(rules, rank, Events.DELETE, sorted.deletes()));
      }
      if (sorted.truncates().size() > 0) {
        List<Batch> all = new ArrayList<>(truncate);
        all.add(reader.removals(rules, rank, Events.TRUNCATE, sorted.truncates()).batch());
        truncate = List.of(latest(rules, all).batch());
      }
    }

    /** Delta reads an empty partition value back as NULL, and an event must equal its row. */
    private Events asStored(Events events) {
      List<Vector> columns = new ArrayList<>(events.batch().columns());
      for (int column : reading.partitionColumns) {
        if (columns.get(column) instanceof BytesVector text) {
          int[] rows = new int[text.size()];
          Arrays.setAll(rows, row -> text.length(row) == 0 ? -1 : row);
          columns.set(column, text.take(rows, rows.length));
        }
      }
      return new Events(events.batch().withColumns(rules.eventSchema(), columns));
    }

    /**
     * While keys hardly repeat, reducing costs more than it saves, and is only tried now and then.
     */
    private Events reduced(Events events) {
      untilNextReduction -= events.size();
      if (!reading.reduces || untilNextReduction > 0) {
        return events;
      }
      Events fewer = Resolution.reduce(rules, events, ties -> ledger.count(Counts.TIES, ties));
      untilNextReduction = fewer.size() > events.size() * 0.9 ? 16L * events.size() : 0;
      return fewer;
    }

    private void send(Events given) throws IOException {
      Events events = reduced(asStored(given));
      int[] rangeOfEvent = split.rangesOf(events.batch().select(rules.keyArray()));
      for (int range : rangeOfEvent) {
        reached[range] = true;
      }
      scatter.add(events.batch(), rangeOfEvent);
    }
  }

  /** The latest of some truncates. */
  static Events latest(ChangeRules rules, List<Batch> truncates) {
    Events all = new Events(Batch.concat(rules.eventSchema(), truncates));
    return Resolution.ofOneKey(rules, all).remembered();
  }
}
