package dev.lakebeam.transforms.internal.graph;

import dev.lakebeam.sdk.TableOutcome;
import dev.lakebeam.sdk.TableOutcome.Status;
import dev.lakebeam.sdk.internal.work.Packed;
import dev.lakebeam.sdk.internal.work.RunWork;
import dev.lakebeam.sdk.internal.work.Work;
import dev.lakebeam.transforms.internal.refresh.RefreshPlan;
import dev.lakebeam.transforms.internal.refresh.TablePlan;
import dev.lakebeam.transforms.internal.refresh.TableRefresh;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.apache.beam.sdk.coders.SerializableCoder;
import org.apache.beam.sdk.metrics.Metrics;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.Flatten;
import org.apache.beam.sdk.transforms.GroupByKey;
import org.apache.beam.sdk.transforms.PTransform;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionList;

/** Refreshes tables that do not read each other, once the tables that they do read have ended. */
final class RefreshLevel extends PTransform<PCollection<String>, PCollection<TableOutcome>> {
  /** A table is signalled with the name of a failed table that it reads, or with this. */
  private static final String DUE = "";

  private final RefreshPlan plan;
  private final List<TablePlan> tables;
  private final transient List<PCollection<TableOutcome>> earlier;

  RefreshLevel(RefreshPlan plan, List<TablePlan> tables, List<PCollection<TableOutcome>> earlier) {
    this.plan = plan;
    this.tables = tables;
    this.earlier = List.copyOf(earlier);
  }

  @Override
  public PCollection<TableOutcome> expand(PCollection<String> due) {
    Map<String, Set<String>> upstream = new HashMap<>();
    tables.forEach(table -> upstream.put(table.name(), plan.upstreamOf(table.name())));
    PCollection<KV<String, String>> signals =
        due.apply("SelectDue", ParDo.of(new SelectDueFn(upstream.keySet())));
    PCollectionList<KV<String, String>> all = PCollectionList.of(signals);
    for (PCollection<TableOutcome> outcomes : earlier) {
      all =
          all.and(
              outcomes.apply(
                  "SignalFailures" + all.size(), ParDo.of(new SignalFailureFn(upstream))));
    }
    return (earlier.isEmpty() ? signals : all.apply("AllSignals", Flatten.pCollections()))
        .apply("AwaitUpstream", GroupByKey.create())
        .apply("Plan", ParDo.of(new PlanFn(tables, due.isBounded())))
        .setCoder(RunWork.coder())
        .apply(
            "Process",
            RunWork.inRounds(tables.stream().mapToInt(TablePlan::rounds).max().orElse(0)))
        .apply("Report", ParDo.of(new ReportFn()))
        .setCoder(SerializableCoder.of(TableOutcome.class));
  }

  static final class SelectDueFn extends DoFn<String, KV<String, String>> {
    private final Set<String> names;

    SelectDueFn(Set<String> names) {
      this.names = Set.copyOf(names);
    }

    @ProcessElement
    public void process(@Element String table, OutputReceiver<KV<String, String>> out) {
      if (names.contains(table)) {
        out.output(KV.of(table, DUE));
      }
    }
  }

  static final class SignalFailureFn extends DoFn<TableOutcome, KV<String, String>> {
    private final Map<String, Set<String>> upstream;

    SignalFailureFn(Map<String, Set<String>> upstream) {
      this.upstream = upstream;
    }

    @ProcessElement
    public void process(@Element TableOutcome outcome, OutputReceiver<KV<String, String>> out) {
      upstream.forEach(
          (table, read) -> {
            if (outcome.status().stopsDownstream() && read.contains(outcome.table())) {
              out.output(KV.of(table, outcome.table()));
            }
          });
    }
  }

  static final class PlanFn
      extends DoFn<KV<String, Iterable<String>>, KV<String, Work<List<TableOutcome>>>> {
    private final Packed<HashMap<String, TablePlan>> tables;
    private final PCollection.IsBounded job;

    PlanFn(List<TablePlan> tables, PCollection.IsBounded job) {
      this.job = job;
      HashMap<String, TablePlan> byName = new HashMap<>();
      tables.forEach(table -> byName.put(table.name(), table));
      this.tables = new Packed<>(byName);
    }

    @ProcessElement
    public void process(
        @Element KV<String, Iterable<String>> signals,
        OutputReceiver<KV<String, Work<List<TableOutcome>>>> out)
        throws IOException {
      String name = signals.getKey();
      Set<String> failed = new TreeSet<>();
      signals.getValue().forEach(failed::add);
      if (!failed.remove(DUE)) {
        return;
      }
      String reason = "it reads " + String.join(" and ", failed) + ", which did not refresh";
      out.output(
          KV.of(
              name,
              failed.isEmpty()
                  ? start(Objects.requireNonNull(tables.get().get(name)))
                  : Work.done(List.of(TableOutcome.of(name, Status.SKIPPED, reason)))));
    }

    private Work<List<TableOutcome>> start(TablePlan table) throws IOException {
      return StoredShuffles.in(job, TableRefresh.startLogged(table), table.folder());
    }
  }

  static final class ReportFn extends DoFn<KV<String, Work<List<TableOutcome>>>, TableOutcome> {
    @ProcessElement
    public void process(
        @Element KV<String, Work<List<TableOutcome>>> ended, OutputReceiver<TableOutcome> out) {
      for (TableOutcome outcome : ended.getValue().result()) {
        outcome
            .counts()
            .values()
            .forEach(
                counts ->
                    counts.forEach(
                        (name, amount) ->
                            Metrics.counter("lakebeam." + outcome.table(), name).inc(amount)));
        out.output(outcome);
      }
    }
  }
}
