package dev.lakebeam.transforms.internal.target.cdc;

import dev.lakebeam.delta.internal.keyed.KeySplit;
import dev.lakebeam.delta.internal.keyed.KeyedStore;
import dev.lakebeam.delta.internal.keyed.MergeLimits;
import dev.lakebeam.delta.internal.keyed.Merged;
import dev.lakebeam.delta.internal.keyed.OrderedLoad;
import dev.lakebeam.delta.internal.keyed.StateFile;
import dev.lakebeam.delta.internal.log.AddFile;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.delta.internal.log.TableChange;
import dev.lakebeam.delta.internal.log.TableShape;
import dev.lakebeam.delta.internal.managed.Section;
import dev.lakebeam.delta.internal.upkeep.Clustering;
import dev.lakebeam.sdk.LakebeamException;
import dev.lakebeam.sdk.internal.Problems;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.cdc.ChangeRules;
import dev.lakebeam.sdk.internal.cdc.Events;
import dev.lakebeam.sdk.internal.cdc.RowOrder;
import dev.lakebeam.sdk.internal.definition.FlowDefinition;
import dev.lakebeam.sdk.internal.source.Counts;
import dev.lakebeam.sdk.internal.source.Scan;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.sdk.internal.work.Work;
import dev.lakebeam.transforms.internal.target.Destination;
import dev.lakebeam.transforms.internal.target.Fitting;
import dev.lakebeam.transforms.internal.target.Quarantine;
import dev.lakebeam.transforms.internal.target.Written;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * One refresh of a keyed table: turn each flow's rows into events, have the {@link KeyedStore}
 * merge them, and describe the outcome as one change.
 */
final class KeyedRefresh implements Serializable {
  private final Destination destination;
  private final KeyedTable table;
  private final MergeLimits limits;
  private final TableChange change;
  private final Quarantine quarantine;
  private final Memory memory;

  /** The snapshot's version, if this refresh applies one. */
  private final @Nullable Vector version;

  /** What became of sending one flow's events: a report, or else a problem. */
  private record Sent(
      String flow, int rank, FlowInput.@Nullable Report report, @Nullable LakebeamException problem)
      implements Serializable {}

  KeyedRefresh(
      Destination destination,
      KeyedTable table,
      List<KeyedFlow> flows,
      @Nullable Vector version,
      MergeLimits limits)
      throws IOException {
    this.destination = destination;
    this.table = table;
    this.version = version;
    this.limits = limits;
    change =
        destination
            .change(shape(destination, table))
            .havingReadWholeTable()
            .withOperation("MERGE", Map.of("predicate", table.state().spec().toString()));
    StructType rows = StructType.EMPTY;
    for (KeyedFlow flow : flows) {
      for (Field field : KeyedFlow.columnsOf(flow.feed()).fields()) {
        rows = Fitting.union(rows, StructType.of(field)) instanceof StructType more ? more : rows;
      }
    }
    quarantine = Quarantine.plan(destination, rows);
    ChangeRules rules = table.rules();
    boolean neverLate =
        rules.mode() == ChangeRules.Mode.SCD_2 && flows.get(0).definition().mode().isSnapshot();
    long now = destination.environment().now() / 1000;
    memory =
        new Memory(
            rules,
            table.state().sequenceColumns().stream().map(rules.columns()::indexOf).toList(),
            table.marks().truncate(),
            rules.mode() != ChangeRules.Mode.REPLACE_USING && !neverLate,
            now - KeyedTarget.tombstoneMillis(destination.definition()),
            now);
  }

  static TableShape shape(Destination destination, KeyedTable table) {
    if (!table.typed()) {
      return TableShape.UNCHANGED;
    }
    TableShape shape = destination.shape(table.schema());
    Map<String, String> properties = new LinkedHashMap<>(shape.properties());
    properties.putAll(Clustering.sortedBy(table.state().spec().keys()));
    return shape.withProperties(properties);
  }

  Work<Written> run(List<KeyedFlow> flows, @Nullable String unchanged) throws IOException {
    List<String> names =
        destination.definition().flows().stream().map(FlowDefinition::name).toList();
    List<String> partitionNames = table.typed() ? change.metadata().partitionColumns() : List.of();
    List<Integer> partitionColumns =
        partitionNames.stream().map(table.rules().columns()::indexOf).filter(i -> i >= 0).toList();
    List<FlowInput> inputs = new ArrayList<>();
    for (KeyedFlow flow : flows) {
      Source rows = flow.feed().rows();
      // A snapshot's repeats must be seen, and SCD 2 has next to nothing to drop.
      boolean reduces =
          !flow.definition().mode().isSnapshot() && table.rules().mode() != ChangeRules.Mode.SCD_2;
      FlowInput.Reading reading =
          new FlowInput.Reading(
              flow.reader(),
              flow.expectations(destination),
              flow.columns(),
              table.rules(),
              partitionColumns,
              reduces,
              spares(),
              unchanged);
      String name = flow.definition().name();
      inputs.add(
          new FlowInput(name, names.indexOf(name), rows, rows.slices(Scan.all(rows)), reading));
    }
    KeyedStore store = store();
    // One piece of work may merge into several tables at once.
    String exchange = "merge " + destination.definition().name();
    return store
        .split(exchange, inputs.stream().map(FlowInput::keys).toList())
        .then(
            split ->
                split.isInOrder() && table.typed()
                    ? load(store, split, inputs.get(0))
                    : scatter(inputs, split).then(sent -> merge(store, split, sent)));
  }

  /** A first load that is in order needs no shuffle, unless it turns out to hold a truncate. */
  private Work<Written> load(KeyedStore store, KeySplit split, FlowInput input) throws IOException {
    MergePlan plan = plan(Map.of(input.rank(), 0L), List.of());
    return input
        .load(store, new ChangeResolver(plan), quarantine.of(input.name()))
        .then(
            loaded -> {
              FlowInput.Report report = notEmpty(input.rank(), loaded.report());
              if (!report.truncates().isEmpty() || !OrderedLoad.holds(loaded.parts())) {
                return scatter(List.of(input), split).then(sent -> merge(store, split, sent));
              }
              Map<String, Counts> counts = Map.of(input.name(), report.tally().counts());
              List<TableChange> followers = quarantine.changes(report.tally());
              return store
                  .loaded(loaded.parts())
                  .map(merged -> written(plan, merged, followers, counts, Map.of()));
            });
  }

  private KeyedStore store() throws IOException {
    if (!table.typed()) {
      return KeyedStore.withoutTable(table.rules().keySchema());
    }
    Snapshot current = destination.current();
    List<AddFile> files = current == null ? List.of() : current.files();
    return KeyedStore.of(change.table(), change.metadata(), files, table.state().spec().keys())
        .withState(table.state().entries(destination.stateFolder(), table.rules()))
        .withLimits(limits);
  }

  /** A row that is left as it is takes the snapshot's sequence, unless another flow gave it one. */
  private boolean spares() {
    return version != null && destination.definition().flows().size() == 1;
  }

  private Work<List<Sent>> scatter(List<FlowInput> inputs, KeySplit split) throws IOException {
    List<Work<Sent>> flows = new ArrayList<>();
    for (FlowInput input : inputs) {
      String name = input.name();
      int rank = input.rank();
      flows.add(
          input
              .scatter(split, quarantine.of(name))
              .map(report -> new Sent(name, rank, notEmpty(rank, report), null))
              .recover(problem -> Work.done(new Sent(name, rank, null, problem))));
    }
    return Work.all(flows);
  }

  private FlowInput.Report notEmpty(int rank, FlowInput.Report report) {
    FlowDefinition flow = destination.definition().flows().get(rank);
    if (flow.mode().isSnapshot() && report.upserts() == 0 && !destination.allowDataLoss()) {
      throw Problems.wouldLoseData(
          flow.place()
              .prefix(
                  "The snapshot is empty, and would delete every row of "
                      + destination.definition().name()
                      + "."));
    }
    return report;
  }

  private Work<Written> merge(KeyedStore store, KeySplit split, List<Sent> all) throws IOException {
    Map<String, LakebeamException> failures = new LinkedHashMap<>();
    Map<String, Counts> counts = new LinkedHashMap<>();
    List<FlowInput.Report> reports = new ArrayList<>();
    Map<Integer, Long> keyless = new TreeMap<>();
    for (Sent sent : all) {
      if (sent.report != null) {
        reports.add(sent.report);
        keyless.put(sent.rank, sent.report.keyless());
        counts.put(sent.flow, sent.report.tally().counts());
      } else {
        failures.put(sent.flow, Objects.requireNonNull(sent.problem));
      }
    }
    if (reports.isEmpty() || (destination.rebuild() && !failures.isEmpty())) {
      throw failures.values().iterator().next();
    }
    FlowInput.Report sent = FlowInput.Report.sum(reports);
    List<TableChange> followers = quarantine.changes(sent.tally());
    if (!table.typed()) {
      Map<String, Section> sections = sections(truncate(sent.truncates()), false, List.of());
      return Work.done(new Written(change, sections, followers, counts, failures));
    }
    MergePlan plan = plan(keyless, sent.truncates());
    return store
        .resolve(split, sent.ranges(), List.copyOf(keyless.keySet()), new ChangeResolver(plan))
        .map(merged -> written(plan, merged, followers, counts, failures));
  }

  private Written written(
      MergePlan plan,
      Merged merged,
      List<TableChange> followers,
      Map<String, Counts> ofFlows,
      Map<String, LakebeamException> failures)
      throws IOException {
    Map<String, Counts> counts = new LinkedHashMap<>(ofFlows);
    // Rows follow from the events of all flows together.
    counts.merge(counts.keySet().iterator().next(), merged.counts(), Counts::plus);
    return new Written(
        change.with(merged.files()), sections(plan, merged), followers, counts, failures);
  }

  /**
   * @param keyless by the rank of each flow that counts, its bad records that could be any key's
   */
  private MergePlan plan(Map<Integer, Long> keyless, List<Batch> arrivedTruncates) {
    List<Batch> truncates = new ArrayList<>(arrivedTruncates);
    MergePlan.SnapshotFlow snapshot = null;
    for (Map.Entry<Integer, Long> sent : keyless.entrySet()) {
      FlowDefinition flow = destination.definition().flows().get(sent.getKey());
      if (flow.mode().isSnapshot() && version != null) {
        long doubtful = destination.allowDataLoss() ? 0 : sent.getValue();
        snapshot = new MergePlan.SnapshotFlow(sent.getKey(), flow.place(), spares(), doubtful);
        truncates.add(Events.truncate(table.rules(), version, Memory.SNAPSHOT_PART).batch());
      }
    }
    return new MergePlan(
        memory,
        change.metadata().schema(),
        truncate(truncates),
        snapshot,
        table.generated(destination),
        limits);
  }

  /** The latest of the truncates, unless the stored one is later. */
  private @Nullable Batch truncate(List<Batch> arrived) {
    if (arrived.isEmpty()) {
      return null;
    }
    Events latest = FlowInput.latest(table.rules(), arrived);
    Vector mark = memory.mark();
    boolean late = mark != null && RowOrder.of(latest.sequences(), mark).compare(0, 0) < 0;
    return late ? null : latest.batch();
  }

  private Map<String, Section> sections(MergePlan plan, Merged merged) throws IOException {
    // A snapshot that has only the time for a version, and changed nothing, need not be noted.
    boolean idle =
        table.state().sequences().values().stream().allMatch(Sequences.REFRESH_TIME::equals)
            && merged.files().isEmpty()
            && !merged.remembered();
    return sections(
        idle ? null : plan.truncate(), !idle && plan.snapshot() != null, merged.state());
  }

  private Map<String, Section> sections(
      @Nullable Batch truncate, boolean snapshotApplied, List<StateFile> files) throws IOException {
    if (!table.typed() && truncate == null) {
      return destination.sections();
    }
    String marksFile = table.state().marksFile();
    if (marksFile.isEmpty() || truncate != null || snapshotApplied) {
      Marks old = table.marks();
      Vector mark =
          truncate != null && memory.keepsState()
              ? new Events(truncate).sequences()
              : old.truncate();
      marksFile =
          new Marks(old.type(), mark, snapshotApplied ? version : old.version())
              .write(destination.stateFolder());
    }
    return Map.of(KeyedState.SECTION, table.state().with(marksFile, files).toSection());
  }
}
