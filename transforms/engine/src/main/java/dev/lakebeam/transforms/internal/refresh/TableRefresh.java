package dev.lakebeam.transforms.internal.refresh;

import dev.lakebeam.delta.internal.managed.Section;
import dev.lakebeam.sdk.TableOutcome;
import dev.lakebeam.sdk.internal.TimeLimit;
import dev.lakebeam.sdk.internal.definition.PipelineDefinition;
import dev.lakebeam.sdk.internal.definition.TableDefinition;
import dev.lakebeam.sdk.internal.sql.Sql;
import dev.lakebeam.sdk.internal.storage.Scratch;
import dev.lakebeam.sdk.internal.work.TimedWork;
import dev.lakebeam.sdk.internal.work.Work;
import dev.lakebeam.transforms.internal.target.Lake;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/**
 * One refresh of one table: plan from stored progress, process in parallel, and commit once. Rows,
 * quarantine and progress move together or not at all.
 */
public final class TableRefresh {
  private static final String TIMEOUT = "pipelines.refresh.timeout";

  private TableRefresh() {}

  /**
   * Starts a refresh, which takes at most {@link TablePlan#rounds} rounds and never fails for a
   * reason that is the user's. It gives the table's outcome, then those of any tables that it
   * routed to.
   */
  public static Work<List<TableOutcome>> start(TablePlan plan) throws IOException {
    return start(plan, false);
  }

  /**
   * As {@link #start}, and the commit holds its events for a later step to put in the event log.
   */
  public static Work<List<TableOutcome>> startLogged(TablePlan plan) throws IOException {
    return start(plan, true);
  }

  private static Work<List<TableOutcome>> start(TablePlan plan, boolean logged) throws IOException {
    Work<List<TableOutcome>> refresh =
        withScratch(plan, scratch -> run(open(plan, scratch), logged));
    return refresh.recover(problem -> Work.done(List.of(Outcomes.failed(plan, problem))));
  }

  private static OpenedTable open(TablePlan plan, Scratch scratch) throws IOException {
    return ErasedTotals.recounting(RouteRebuild.open(plan, scratch), whole -> open(whole, scratch));
  }

  /**
   * A refresh outside any pipeline, which may fail. It also commits the sections given, or does
   * nothing if there are none.
   */
  static Work<List<TableOutcome>> attempt(
      TablePlan plan, Work.Mapping<StoredState, Map<String, Section>> sections) throws IOException {
    return withScratch(
        plan,
        scratch -> {
          StoredState state = StoredState.open(plan);
          Map<String, Section> own = sections.apply(state);
          return own.isEmpty()
              ? Work.done(List.of(TableOutcome.of(plan.name(), TableOutcome.Status.UP_TO_DATE, "")))
              : run(OpenedTable.open(plan, state, own, scratch), false);
        });
  }

  static Work<List<TableOutcome>> run(OpenedTable planned, boolean logged) throws IOException {
    Safeguards.check(planned);
    Journal journal = logged ? Journal.open(planned) : null;
    long plannedMillis = System.currentTimeMillis();
    return inTime(planned)
        .map(
            processed -> {
              long processedMillis = System.currentTimeMillis();
              StoredState after = Committing.commit(processed, journal);
              return Outcomes.of(processed, after, plannedMillis, processedMillis);
            });
  }

  private static Work<Processed> inTime(OpenedTable planned) throws IOException {
    TableDefinition table = planned.plan().definition();
    String period = table.properties().get(TIMEOUT);
    Duration own = period == null ? null : Sql.duration(period, table.place());
    Duration given = planned.plan().statementTimeout();
    if (own == null && given.isZero()) {
      return Processing.run(planned);
    }
    TimeLimit limit =
        own == null || (!given.isZero() && given.compareTo(own) < 0)
            ? TimeLimit.after(given, PipelineDefinition.STATEMENT_TIMEOUT)
            : TimeLimit.after(own, TIMEOUT);
    return TimedWork.within(limit, Processing.run(planned))
        .map(processed -> limit.over(() -> processed));
  }

  static <T> Work<T> withScratch(TablePlan plan, Work.Step<Scratch, T> work) throws IOException {
    Scratch scratch = new Scratch(Lake.scratchOf(plan.folder()));
    return work.attempt(scratch)
        .recover(
            problem -> {
              scratch.delete();
              return new Work.Failed<>(problem);
            })
        .map(
            result -> {
              scratch.delete();
              return result;
            });
  }
}
