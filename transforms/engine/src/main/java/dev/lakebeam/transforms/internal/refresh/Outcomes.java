package dev.lakebeam.transforms.internal.refresh;

import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.LakebeamException;
import dev.lakebeam.sdk.TableOutcome;
import dev.lakebeam.sdk.TableOutcome.Status;
import dev.lakebeam.sdk.internal.source.Counts;
import dev.lakebeam.transforms.internal.target.Misfits;
import dev.lakebeam.transforms.internal.target.Written;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tells how a refresh ended. */
final class Outcomes {
  private Outcomes() {}

  /** The table's outcome, then those of the tables that it routed to. */
  static List<TableOutcome> of(
      Processed processed, StoredState after, long plannedMillis, long processedMillis) {
    OpenedTable opened = processed.opened();
    TablePlan plan = opened.plan();
    Written written = processed.written();
    Map<String, Long> phases = new LinkedHashMap<>();
    phases.put("plan", plannedMillis - opened.startMillis());
    phases.put("process", processedMillis - plannedMillis);
    phases.put("commit", System.currentTimeMillis() - processedMillis);
    List<TableOutcome> outcomes = new ArrayList<>();
    Map<String, Map<String, Long>> counts = new TreeMap<>();
    String firstFlow =
        plan.flows().isEmpty() ? plan.name() : plan.flows().get(0).definition().name();
    new TreeMap<>(written == null ? Map.<String, Counts>of() : written.counts())
        .forEach(
            (name, count) -> {
              if (plan.definition().isMultiplexed() && !name.equals(firstFlow)) {
                outcomes.add(
                    TableOutcome.of(name, Status.REFRESHED, "")
                        .withCounts(Map.of(firstFlow, count.totals())));
              } else {
                counts.put(name, count.totals());
              }
            });
    List<String> notices = new ArrayList<>(notices(opened, after));
    notices.addAll(written == null ? List.of() : written.notices());
    long erased = total(processed).get(WithoutErased.ERASED);
    if (erased > 0) {
      notices.add(
          "Of the dropped records, " + erased + " had values that were erased from this table.");
    }
    notices.addAll(
        Misfits.notices(
            total(processed), opened.state().snapshot(), plan.definition().isMultiplexed()));
    processed.failures().values().stream()
        .skip(1)
        .forEach(failure -> notices.add(failure.problem().withoutValues()));
    TableOutcome ending = ending(processed);
    long backlog = opened.flows().stream().mapToLong(OpenedFlow::backlog).sum();
    if (backlog > 0 && ending.status().stopsDownstream()) {
      notices.add("A backlog of " + backlog + " files or records is left for the next run.");
    }
    outcomes.add(
        0,
        new TableOutcome(
            plan.name(),
            ending.status(),
            ending.problem(),
            written == null ? "" : written.how(),
            notices.stream().distinct().toList(),
            counts,
            newColumns(opened.state().snapshot(), after.snapshot()),
            backlog,
            phases));
    return outcomes;
  }

  /** The outcome of a table none of whose flows is due. */
  static TableOutcome idle(OpenedTable opened) {
    String awaited = opened.awaited();
    return TableOutcome.of(
            opened.plan().name(),
            awaited == null ? Status.UP_TO_DATE : Status.WAITING,
            awaited == null ? "" : "waiting for " + awaited)
        .withNotices(notices(opened, opened.state()));
  }

  static TableOutcome failed(TablePlan plan, LakebeamException failure) {
    boolean hidden = plan.hidesValues() && failure instanceof DataException;
    return TableOutcome.of(
        plan.name(), hidden ? new DataException(failure.problem().masked()) : failure);
  }

  private static TableOutcome ending(Processed processed) {
    TablePlan plan = processed.opened().plan();
    if (!processed.failures().isEmpty()) {
      return failed(plan, processed.failures().values().iterator().next());
    }
    DataException allRejected = Misfits.nothingGotThrough(total(processed));
    if (allRejected != null
        && processed.opened().isDeclared()
        && plan.queries().noneMatch(query -> query.outline().keepsState())) {
      return failed(plan, allRejected);
    }
    return processed.written() == null || processed.onlyRejects()
        ? idle(processed.opened())
        : TableOutcome.of(plan.name(), Status.REFRESHED, "");
  }

  private static List<String> notices(OpenedTable opened, StoredState state) {
    Stream<String> ofSources =
        opened.flows().stream()
            .flatMap(OpenedFlow::sources)
            .flatMap(source -> source.notices().stream());
    List<String> ofTarget = opened.plan().target().notices(state.targetSections());
    return Stream.of(opened.notices().stream(), ofSources, ofTarget.stream())
        .flatMap(each -> each)
        .distinct()
        .toList();
  }

  private static List<String> newColumns(@Nullable Snapshot old, @Nullable Snapshot now) {
    return old == null || now == null
        ? List.of()
        : now.schema().names().stream().filter(name -> !old.schema().has(name)).toList();
  }

  private static Counts total(Processed processed) {
    Written written = processed.written();
    return written == null ? Counts.NONE : written.total();
  }
}
