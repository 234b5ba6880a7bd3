package dev.lakebeam.transforms;

import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.JobRunner;
import dev.lakebeam.sdk.Problem;
import dev.lakebeam.sdk.Remedy;
import dev.lakebeam.sdk.TableOutcome;
import dev.lakebeam.sdk.internal.definition.PipelineDefinition;
import dev.lakebeam.transforms.internal.alerts.Notifier;
import dev.lakebeam.transforms.internal.alerts.Notify;
import dev.lakebeam.transforms.internal.graph.ContinuousRefresh;
import dev.lakebeam.transforms.internal.graph.FailOnErrors;
import dev.lakebeam.transforms.internal.graph.Passes;
import dev.lakebeam.transforms.internal.graph.RefreshGraph;
import dev.lakebeam.transforms.internal.launch.LoopTableRefresh;
import dev.lakebeam.transforms.internal.launch.Planner;
import dev.lakebeam.transforms.internal.project.Blueprint;
import dev.lakebeam.transforms.internal.project.Invocation;
import dev.lakebeam.transforms.internal.refresh.Preflight;
import dev.lakebeam.transforms.internal.refresh.RefreshPlan;
import dev.lakebeam.transforms.internal.refresh.RefreshRequest;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import org.apache.beam.sdk.transforms.PTransform;
import org.apache.beam.sdk.transforms.display.DisplayData;
import org.apache.beam.sdk.values.PBegin;
import org.apache.beam.sdk.values.PCollection;

/**
 * Brings the tables of a {@link TableSet} up to date, each after those that it reads, and gives how
 * each refresh ended.
 *
 * <pre>{@code
 * pipeline.apply(RefreshTables.of(tables, "/data/lake"));
 * }</pre>
 *
 * <p>Applying it checks the definitions against the storage, and throws a {@link
 * DefinitionException} for any mistake that can be found before writing. A flow that fails commits
 * nothing and holds back only the tables downstream. Once the others have ended, it fails the job.
 *
 * <p>{@link #prepare} runs the same steps as jobs of their own, which is what {@code lakebeam run}
 * does, and {@link #validate} only checks them. Tables are named with or without the set's target.
 */
public final class RefreshTables extends PTransform<PBegin, PCollection<TableOutcome>> {
  /** What the run does about a flow that fails, and when it ends. */
  private enum Manner {
    ONCE,
    ONCE_TOLERANT,
    CONTINUOUS
  }

  private final transient Blueprint blueprint;
  private final String storage;
  private final RefreshRequest request;
  private final Manner manner;

  private RefreshTables(
      Blueprint blueprint, String storage, RefreshRequest request, Manner manner) {
    this.blueprint = blueprint;
    this.storage = storage;
    this.request = request;
    this.manner = manner;
  }

  /** Refreshes every table once. The table {@code a.b} lies at {@code a/b} under the storage. */
  public static RefreshTables of(TableSet tables, String storage) {
    return new RefreshTables(tables.blueprint(), storage, RefreshRequest.EVERYTHING, Manner.ONCE);
  }

  /** Refreshes only these tables. */
  public RefreshTables selecting(String... names) {
    if (names.length == 0) {
      throw new DefinitionException("selecting needs at least one table.");
    }
    return with(request.selecting(List.of(names)));
  }

  /** Rebuilds these tables from the start of their input or, with none named, all that allow it. */
  public RefreshTables withFullRefresh(String... names) {
    return with(Remedy.FULL_REFRESH, names);
  }

  /** Overrides the predicate of a table's REPLACE WHERE flow, for a backfill. */
  public RefreshTables replacingWhere(String table, String predicate) {
    return with(request.replacingWhere(table, predicate));
  }

  /**
   * Goes on, for one refresh, where it would lose rows that it cannot rebuild. With no table named
   * it covers those named for a full refresh, else all of the run.
   */
  public RefreshTables allowingDataLoss(String... names) {
    return with(Remedy.ALLOW_DATA_LOSS, names);
  }

  /** Applies what a refusal's {@link Problem} names to these tables or, with none named, to all. */
  public RefreshTables with(Remedy remedy, String... names) {
    return with(request.with(remedy, List.of(names)));
  }

  /** Lets the job succeed although flows fail. The caller must then look at the outcomes. */
  public RefreshTables toleratingFailures() {
    return isContinuous()
        ? this
        : new RefreshTables(blueprint, storage, request, Manner.ONCE_TOLERANT);
  }

  /**
   * Keeps refreshing each table on its schedule, in an unbounded job. A flow that fails gives its
   * outcome and is tried again later. Idle tables give none.
   */
  public RefreshTables continuously() {
    return new RefreshTables(blueprint, storage, request, Manner.CONTINUOUS);
  }

  /**
   * Has {@link #prepare} note these words in the storage, so that a statement which needs the
   * definition of one of the tables can {@linkplain Lakehouse.Listener#recall ask for it}. A set
   * from a {@link Project} is noted by its files, and keeps to that.
   *
   * @param recipe words with no secret in them. One that ends in <code>${name}</code> gets that
   *     setting's value when it is recalled.
   */
  public RefreshTables notedAs(List<String> recipe) {
    return blueprint.origin() != null
        ? this
        : new RefreshTables(blueprint.from(Invocation.ofRecipe(recipe)), storage, request, manner);
  }

  /** Whether the output is unbounded. */
  public boolean isContinuous() {
    return manner == Manner.CONTINUOUS;
  }

  /**
   * Goes through the run without writing, from listings and samples of the input.
   *
   * @throws DefinitionException for a mistake in the pipeline as a whole. One that lies with a
   *     table makes that table {@link Validation.Effect#INVALID}.
   */
  public Validation validate() throws IOException {
    Planner planner = new Planner(blueprint, storage);
    return Validation.of(asStored(planner), planner.unfinishedLoops());
  }

  /**
   * Checks the run, for this process to launch. Only the tables that a {@code FOR EACH} reads are
   * refreshed here, as the others are not known without them.
   *
   * @throws DefinitionException for any mistake that can be found before writing
   */
  public RefreshRun prepare(JobRunner runner) throws IOException {
    Notifier notifier = blueprint.notifier();
    try {
      Planner planner = new Planner(blueprint, storage);
      planner.finishStatements();
      LoopTableRefresh loops = new LoopTableRefresh(planner, request, runner);
      PipelineDefinition pipeline = planner.define(loops);
      RefreshRequest resolved =
          planner.withTablesAskedFor(planner.resolve(request, pipeline), pipeline);
      RefreshRun run =
          new RefreshRun(
              planner.plan(pipeline, resolved), resolved, isContinuous(), runner, notifier);
      planner.note(pipeline);
      return run.after(loops.outcomes(), planner.unfinishedLoops());
    } catch (IOException | RuntimeException failure) {
      notifier.failed(failure);
      throw failure;
    }
  }

  @Override
  public PCollection<TableOutcome> expand(PBegin begin) {
    Planner planner = new Planner(blueprint, storage);
    RefreshPlan plan;
    try {
      plan = asStored(planner);
      Preflight.dry(plan);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    for (String loop : planner.unfinishedLoops()) {
      if (request.selected().isEmpty()) {
        throw new DefinitionException(
            loop + " One job cannot do both, so select that table in a job of its own first.");
      }
    }
    if (isContinuous()) {
      if (request.hasOneOffWork()) {
        throw new DefinitionException(
            "A continuous job would repeat what is meant for one refresh, such as a full refresh or a backfill. Run that as a job of its own first.");
      }
      return notifying(
          begin.apply("Passes", new ContinuousRefresh(plan, Passes.under(plan.lake()))));
    }
    PCollection<TableOutcome> outcomes = notifying(begin.apply("Tables", RefreshGraph.once(plan)));
    if (manner == Manner.ONCE) {
      outcomes.apply(new FailOnErrors());
    }
    return outcomes;
  }

  @Override
  public void populateDisplayData(DisplayData.Builder display) {
    display.add(DisplayData.item("storage", storage));
  }

  Blueprint blueprint() {
    return blueprint;
  }

  private RefreshPlan asStored(Planner planner) throws IOException {
    PipelineDefinition pipeline = planner.define(Planner.LoopTables.AS_STORED);
    return planner.plan(pipeline, planner.resolve(request, pipeline));
  }

  private PCollection<TableOutcome> notifying(PCollection<TableOutcome> outcomes) {
    Notifier notifier = blueprint.notifier();
    return notifier.subscriptions().isEmpty() ? outcomes : outcomes.apply(new Notify(notifier));
  }

  private RefreshTables with(RefreshRequest changed) {
    return new RefreshTables(blueprint, storage, changed, manner);
  }
}
