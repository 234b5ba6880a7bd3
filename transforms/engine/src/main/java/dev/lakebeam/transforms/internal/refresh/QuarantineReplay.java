package dev.lakebeam.transforms.internal.refresh;

import static java.util.Objects.requireNonNull;

import dev.lakebeam.delta.internal.data.DataWriter;
import dev.lakebeam.delta.internal.data.TableScan;
import dev.lakebeam.delta.internal.data.WriteBudget;
import dev.lakebeam.delta.internal.log.AddFile;
import dev.lakebeam.delta.internal.log.DeltaLog;
import dev.lakebeam.delta.internal.log.Metadata;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.delta.internal.log.TableChange;
import dev.lakebeam.delta.internal.managed.Section;
import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.LakebeamException;
import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.Remedy;
import dev.lakebeam.sdk.internal.Problems;
import dev.lakebeam.sdk.internal.definition.FlowDefinition;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.expr.Expressions;
import dev.lakebeam.sdk.internal.expr.bind.Binder;
import dev.lakebeam.sdk.internal.expr.bind.Scope;
import dev.lakebeam.sdk.internal.source.Counts;
import dev.lakebeam.sdk.internal.source.RowSink;
import dev.lakebeam.sdk.internal.source.Scan;
import dev.lakebeam.sdk.internal.source.Slice;
import dev.lakebeam.sdk.internal.source.Slices;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.sql.ast.Expr;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.work.Partition;
import dev.lakebeam.sdk.internal.work.Task;
import dev.lakebeam.sdk.internal.work.Work;
import dev.lakebeam.transforms.internal.target.Lake;
import dev.lakebeam.transforms.internal.target.Written;
import dev.lakebeam.transforms.internal.target.debezium.DebeziumTarget;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Takes a table's quarantined rows up again, under its definition as it is now. It is a refresh
 * that moves no progress, and whose one commit also takes those rows out of the quarantine.
 */
public record QuarantineReplay(TablePlan plan, Expr where) implements Serializable {
  /**
   * What became of the rows that met the condition.
   *
   * @param left those that there is no way to take up, and so stay as they are
   * @param counts what became of the others
   */
  public record Result(long replayed, long left, Counts counts) implements Serializable {}

  /** Besides a refresh's: settling the sources' types, counting, and writing the rows that stay. */
  public int rounds() {
    return plan.rounds() + 3;
  }

  public Work<Result> start() throws IOException {
    refuseUnsuited();
    StoredState stored = StoredState.open(plan);
    if (plan.lake().declared().contains(Lake.quarantineOf(plan.name())) || !quarantine().exists()) {
      return Work.done(new Result(0, 0, Counts.NONE));
    }
    return TableRefresh.withScratch(
        plan,
        scratch -> {
          OpenedTable opened =
              OpenedTable.open(
                  plan.withFlows(everyTime(plan.flows())), Succession.of(plan, stored), scratch);
          Safeguards.check(opened);
          throwAny(opened.failures());
          List<Work<OpenedFlow>> settling = new ArrayList<>();
          for (OpenedFlow flow : opened.flows()) {
            if (flow.missing() == null) {
              settling.add(flow.settle());
            }
          }
          return Work.all(settling).then(flows -> choose(opened, flows));
        });
  }

  private DeltaLog quarantine() {
    return new DeltaLog(plan.lake().table(Lake.quarantineOf(plan.name())));
  }

  private void refuseUnsuited() {
    Place place = plan.definition().place();
    if (plan.isMaterializedView()
        || plan.flows().stream().anyMatch(flow -> flow.definition().mode().takesWholeSets())) {
      throw new DefinitionException(
          place,
          plan.name()
              + " reads all of its input again, so a refresh takes up what was quarantined. Run that instead.");
    } else if (plan.queries().anyMatch(query -> query.outline().keepsState())) {
      throw Problems.needsRebuild(
          place, plan.name() + " is made by a query with state, which cannot take up old rows.");
    } else if (plan.target() instanceof DebeziumTarget) {
      throw Problems.unsuited(
          place,
          plan.name()
              + " applies a connector's records in their order, and cannot replay some. Ask the connector for a snapshot, or run a full refresh.",
          Remedy.FULL_REFRESH);
    }
  }

  private static List<TablePlan.Flow> everyTime(List<TablePlan.Flow> flows) {
    return flows.stream()
        .map(
            flow -> {
              FlowDefinition it = flow.definition();
              return new TablePlan.Flow(
                  new FlowDefinition(it.name(), it.query(), it.mode(), false, it.place()),
                  flow.queries());
            })
        .toList();
  }

  private Work<Result> choose(OpenedTable opened, List<OpenedFlow> settled) throws IOException {
    ColumnSwap.check(
        opened,
        settled.stream().map(flow -> flow.outline(opened.plan(), opened.destination())).toList());
    List<ReplayFlow> flows = new ArrayList<>();
    for (OpenedFlow flow : settled) {
      flows.add(new ReplayFlow(opened, flow));
    }
    Snapshot quarantine = requireNonNull(quarantine().latest());
    ReplayRoutes routes =
        routes(opened, flows.stream().flatMap(flow -> flow.routes().stream()).toList(), quarantine);
    Source rows = TableScan.of(quarantine);
    List<TablePlan.Flow> taking = new ArrayList<>();
    for (ReplayFlow flow : flows) {
      taking.add(flow.over(rows, routes));
    }
    return Work.all(List.of(count(rows, routes.where()), count(rows, routes.taking(null))))
        .then(
            counts -> {
              long replayed = counts.get(1);
              Work<Counts> fates =
                  replayed == 0 ? Work.done(Counts.NONE) : replay(opened, taking, routes.routes());
              return fates.map(all -> new Result(replayed, counts.get(0) - replayed, all));
            });
  }

  private ReplayRoutes routes(
      OpenedTable opened, List<ReplayRoutes.Route> open, Snapshot quarantine) {
    Map<String, String> viewRules = new HashMap<>();
    opened
        .flows()
        .forEach(
            flow ->
                flow.viewRules()
                    .forEach(
                        (view, rules) -> rules.forEach(rule -> viewRules.put(rule.name(), view))));
    opened.destination().rules().forEach(rule -> viewRules.remove(rule.name()));
    // Flows with keys have conditions and sequences of their own, so none can stand in for another.
    boolean alike = plan.flows().size() == 1 || plan.appends();
    return new ReplayRoutes(
        new Binder(opened.destination().environment(), Scope.of(quarantine.schema()))
            .condition(where),
        open,
        alike ? plan.flows().get(0).definition().name() : null,
        viewRules);
  }

  /** How many of the rows meet the condition, after one round. */
  public static Work<Long> count(Source rows, Expression condition) throws IOException {
    List<Task<Long>> tasks = new ArrayList<>();
    for (Slice slice : Slices.pack(rows.slices(Scan.all(rows)), Partition.TARGET_BYTES)) {
      tasks.add(
          shuffle -> {
            long[] count = {0};
            slice.read(
                RowSink.rowsOnly(
                    batch -> count[0] += Expressions.test(condition, batch).trueRows().length));
            return count[0];
          });
    }
    return Work.parallel(tasks).map(counts -> counts.stream().mapToLong(Long::longValue).sum());
  }

  private Work<Counts> replay(
      OpenedTable opened, List<TablePlan.Flow> flows, List<ReplayRoutes.Route> open)
      throws IOException {
    return Processing.run(
            OpenedTable.open(
                plan.withFlows(flows), opened.state(), Map.of(), opened.destination().scratch()))
        .then(
            processed -> {
              throwAny(processed.failures());
              // The table and its quarantine may have been converted to other types meanwhile.
              Snapshot quarantine = requireNonNull(quarantine().latest());
              return rowsThatStay(quarantine, routes(opened, open, quarantine).taking(null))
                  .map(files -> commit(processed, quarantine, files));
            });
  }

  /** A change that waits for its table's commit can add or replace files, but take none away. */
  private static Work<List<AddFile>> rowsThatStay(Snapshot quarantine, Expression taken)
      throws IOException {
    Location folder = quarantine.table();
    Metadata metadata = quarantine.metadata();
    Source rows = TableScan.of(quarantine);
    Expression stays = Expressions.not(taken);
    List<Task<List<AddFile>>> tasks = new ArrayList<>();
    for (Slice slice : Slices.pack(rows.slices(Scan.all(rows)), Partition.TARGET_BYTES)) {
      tasks.add(
          shuffle -> {
            try (DataWriter writer = new DataWriter(folder, metadata, new WriteBudget())) {
              slice.read(
                  RowSink.rowsOnly(
                      batch -> writer.write(batch.filter(Expressions.test(stays, batch)))));
              return writer.finish();
            }
          });
    }
    return Work.parallel(tasks).map(files -> files.stream().flatMap(List::stream).toList());
  }

  private Counts commit(Processed processed, Snapshot quarantine, List<AddFile> staying)
      throws IOException {
    Written written = requireNonNull(processed.written());
    List<TableChange> followers = new ArrayList<>(written.followers());
    TableChange rejected =
        followers.stream()
            .filter(change -> change.table().equals(quarantine.table()))
            .findFirst()
            .orElse(TableChange.to(quarantine));
    followers.remove(rejected);
    followers.add(rejected.overwriting().adding(staying).withOperation("REPLAY", Map.of()));
    TableChange change = written.change();
    Written all =
        new Written(
            change == null
                ? null
                : change.withOperation(
                    change.operation(), Map.of("replayOf", Lake.quarantineOf(plan.name()))),
            written.sections(),
            followers,
            written.counts());
    StoredState state = processed.opened().state();
    Map<String, Section> sections = new TreeMap<>(state.sections());
    Journal.open(processed.opened()).addTo(sections, processed, all);
    state.commit(all, sections);
    return all.total();
  }

  private static void throwAny(Map<String, LakebeamException> failures) {
    for (LakebeamException failure : failures.values()) {
      throw failure;
    }
  }
}
