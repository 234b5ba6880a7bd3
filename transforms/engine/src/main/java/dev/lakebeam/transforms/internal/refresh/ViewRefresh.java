package dev.lakebeam.transforms.internal.refresh;

import dev.lakebeam.delta.internal.data.TableScan;
import dev.lakebeam.delta.internal.log.Commit;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.delta.internal.managed.ForeignChange;
import dev.lakebeam.delta.internal.managed.ManagedTable;
import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.LakebeamException;
import dev.lakebeam.sdk.Problem;
import dev.lakebeam.sdk.internal.Problems;
import dev.lakebeam.sdk.internal.definition.RefreshPolicy;
import dev.lakebeam.sdk.internal.definition.Rule;
import dev.lakebeam.sdk.internal.definition.TableDefinition;
import dev.lakebeam.sdk.internal.expr.ColumnRef;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.expr.bind.Environment;
import dev.lakebeam.sdk.internal.query.exec.BoundQuery;
import dev.lakebeam.sdk.internal.query.maintain.Algebra;
import dev.lakebeam.sdk.internal.query.maintain.Change;
import dev.lakebeam.sdk.internal.query.maintain.ChangeCost;
import dev.lakebeam.sdk.internal.query.maintain.Effects;
import dev.lakebeam.sdk.internal.query.maintain.Maintained;
import dev.lakebeam.sdk.internal.query.maintain.MovingCondition;
import dev.lakebeam.sdk.internal.query.maintain.Obstacles;
import dev.lakebeam.sdk.internal.query.maintain.ViewMaintainer;
import dev.lakebeam.sdk.internal.query.plan.Columns;
import dev.lakebeam.sdk.internal.query.plan.Plan;
import dev.lakebeam.sdk.internal.query.plan.PlanText;
import dev.lakebeam.sdk.internal.source.Changes;
import dev.lakebeam.sdk.internal.sql.ast.Expr;
import dev.lakebeam.sdk.internal.work.Work;
import dev.lakebeam.transforms.internal.source.OpenedSource;
import dev.lakebeam.transforms.internal.target.Feed;
import dev.lakebeam.transforms.internal.target.Quarantine;
import dev.lakebeam.transforms.internal.target.view.FlowMemory;
import dev.lakebeam.transforms.internal.target.view.Reviser;
import dev.lakebeam.transforms.internal.target.view.Revision;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One refresh of a materialized view or a REPLACE WHERE flow: follows the inputs' changes where its
 * policy and their size allow, and recomputes otherwise.
 *
 * @param memory what the last refresh stored
 */
record ViewRefresh(OpenedTable opened, OpenedFlow flow, FlowMemory memory) implements Serializable {
  /** Comparing a recomputed result with a larger table would double the work. */
  private static final long MOST_BYTES_COMPARED = 4L << 20;

  static ViewRefresh of(OpenedTable opened, OpenedFlow flow) {
    return new ViewRefresh(opened, flow, Maintenance.memoryOf(opened, flow));
  }

  /**
   * What keeps the definition from being maintained, or null if nothing does.
   *
   * @throws DefinitionException if something does and the policy is STRICT
   */
  @Nullable String obstacle() {
    TableDefinition table = opened.plan().definition();
    if (table.refreshPolicy() == RefreshPolicy.FULL) {
      return "its REFRESH POLICY is FULL";
    }
    List<String> rules =
        Stream.of(
                Stream.concat(
                        opened.destination().rules().stream(),
                        flow.viewRules().values().stream().flatMap(List::stream))
                    .map(Rule::condition),
                table.columns().stream()
                    .flatMap(column -> Stream.of(column.generated(), column.defaultValue()))
                    .filter(Objects::nonNull))
            .flatMap(each -> each)
            .map(Expr::sql)
            .toList();
    String found =
        Fingerprint.of(rules, opened.plan().functions()).isVolatile()
            ? "a rule or a generated column reads the clock, or is random"
            : Obstacles.of(
                this::bindAt, environment(), flow.fingerprint().isVolatile(), isStrict());
    if (found != null && isStrict()) {
      throw new DefinitionException(
          table.place(),
          "%s has REFRESH POLICY INCREMENTAL STRICT, but cannot be maintained: %s. Change the query, or the policy."
              .formatted(table.name(), found));
    }
    return found;
  }

  /** How the view is to be refreshed. */
  private sealed interface Way extends Serializable {
    record Recompute(String reason, boolean keepsState, boolean outrun) implements Way {}

    record Follow(Plan plan, BoundQuery query, Algebra algebra) implements Way {}
  }

  Work<FlowResult> run() throws IOException {
    Way way = choose(OpenedSource::changes);
    return way instanceof Way.Follow it
        ? Work.done(it)
            .then(same -> follow(same.plan, same.query, same.algebra))
            .recover(this::recover)
        : recompute((Way.Recompute) way);
  }

  /** What {@link #run} would do. An input that the run changes first has no known change yet. */
  Forecast forecast(List<String> notices) throws IOException {
    Way way = choose(input -> input instanceof GivenSource ? new Changes.None() : input.changes());
    if (way instanceof Way.Recompute it) {
      return new Forecast(Forecast.Effect.REBUILD, Problem.of(it.reason), notices);
    }
    boolean open =
        opened.plan().definition().refreshPolicy() == RefreshPolicy.AUTO
            && flow.sources().anyMatch(GivenSource.class::isInstance);
    return new Forecast(
        Forecast.Effect.CARRY_ON,
        Problem.of(open ? "it is recomputed only if the run changes too much of its input" : ""),
        notices);
  }

  private Way choose(Work.Mapping<OpenedSource, Changes> changeOf) throws IOException {
    String obstacle = obstacle();
    if (obstacle != null) {
      return new Way.Recompute(obstacle, false, false);
    }
    BoundQuery before = bindAt(environment().at(memory.clock()));
    String fresh = whyAfresh(before);
    if (fresh != null) {
      return new Way.Recompute(fresh, true, false);
    }
    List<Changes> changes = new ArrayList<>();
    for (OpenedSource input : flow.queries().get(0).inputs()) {
      Changes own = changeOf.apply(input);
      if (own instanceof Changes.Unknown unknown && unknown.reshaped()) {
        return new Way.Recompute(unknown.reason(), true, false);
      }
      changes.add(own);
    }
    BoundQuery query = flow.bind(opened.plan(), environment(), changes);
    Plan plan =
        flow.fingerprint().isVolatile()
            ? MovingCondition.align(before.plan(), query.plan(), Columns.ids(query.columns()))
            : query.plan();
    String hindrance = hindrance(changes, query);
    if (plan == null || hindrance != null) {
      return fallBack(Objects.requireNonNullElse(hindrance, "the clock has moved"));
    }
    Algebra unbounded = Algebra.of(plan, opened.destination().scratch(), Long.MAX_VALUE);
    long mostStaged = Long.MAX_VALUE;
    if (opened.plan().definition().refreshPolicy() == RefreshPolicy.AUTO) {
      Snapshot view = Objects.requireNonNull(opened.destination().current());
      ChangeCost cost =
          ChangeCost.of(
              plan,
              Columns.ids(query.columns()),
              memory.states(),
              TableScan.of(view),
              !view.metadata().usesDeletionVectors(),
              unbounded);
      if (cost.favoursRecomputing()) {
        return outrun("the change is too large a part of the input");
      }
      mostStaged = cost.mostStaged();
    }
    if (memory.generation() == 0) {
      return new Way.Recompute("it has no state to build on", true, memory.outrun());
    }
    Algebra algebra = new Algebra(unbounded.runner(), unbounded.spare(), mostStaged);
    return new Way.Follow(plan, query, algebra);
  }

  /** Why there is nothing to build on, which even a STRICT policy allows. */
  private @Nullable String whyAfresh(BoundQuery before) {
    if (opened.plan().rebuild()) {
      return "full refresh";
    } else if (opened.destination().current() == null) {
      return "first build";
    } else if (!flow.isUnchanged(opened.state())) {
      FlowState ran = opened.state().flow(flow.name());
      return ran != null && ran.isOutdated()
          ? "it may hold rows that were erased or undone"
          : "its definition changed";
    }
    return digest(before).equals(memory.plan())
        ? null
        : memory.plan().isEmpty()
            ? "it has no state to build on"
            : "the columns that it reads changed";
  }

  private @Nullable String hindrance(List<Changes> changes, BoundQuery query) throws IOException {
    ManagedTable table = opened.destination().table();
    if (table.foreignChange() != ForeignChange.NONE) {
      return "its rows were changed by " + table.foreignCommit();
    } else if (!opened.erasures().isEmpty()) {
      return "rows were erased from it";
    } else if (predicate() != null
        && opened.plan().target().filter(flow.definition(), query.schema()) == null) {
      return "the table declares other columns than its query gives";
    }
    Commit emptying = predicate() == null ? Quarantine.emptiedBy(opened.destination()) : null;
    if (emptying != null) {
      return "its quarantine was changed by " + emptying.describe();
    }
    return changes.stream()
        .filter(Changes.Unknown.class::isInstance)
        .map(unknown -> ((Changes.Unknown) unknown).reason())
        .findFirst()
        .orElse(null);
  }

  private Work<FlowResult> follow(Plan plan, BoundQuery query, Algebra algebra) throws IOException {
    List<ColumnRef> columns = query.columns();
    String digest = digest(query);
    String text = ViewMaintainer.explain(plan, columns, algebra);
    return new ViewMaintainer(
            algebra, Maintenance.folderOf(opened), memory.states(), memory.generation() + 1)
        .advance(plan, columns)
        .then(
            result -> {
              Effects effects = result.effects();
              Planning planning =
                  new Planning(
                      Planning.techniqueOf(plan, result.change()),
                      "",
                      shown(text),
                      timings(effects));
              boolean same =
                  digest.equals(memory.plan())
                      && effects.states().equals(memory.states())
                      && !memory.outrun()
                      && predicate() == null;
              FlowMemory next =
                  same
                      ? memory
                      : new FlowMemory(
                          effects.states(),
                          Map.of(),
                          digest,
                          clock(),
                          memory.generation() + 1,
                          false,
                          memory.rules());
              return revise(result, new Reviser(opened.destination(), columns, algebra))
                  .map(revision -> new FlowResult(noRows(), revision, next, planning));
            });
  }

  /**
   * A REPLACE WHERE leaves the rows that fall out of its range, and replaces those that come into
   * it.
   */
  private Work<Revision> revise(Maintained result, Reviser reviser) throws IOException {
    Expr predicate = predicate();
    if (predicate == null) {
      return reviser
          .ofNet(result.change())
          .map(revision -> revision.with(revision.rejected().plus(result.effects())));
    }
    Expression now = reviser.condition(predicate, environment());
    Expression entering =
        new MovingCondition(reviser.condition(predicate, environment().at(memory.clock())), now)
            .entering();
    return reviser
        .ofChange(result.change(), now, entering)
        .map(revision -> revision.with(revision.rejected().plus(result.effects()).accumulating()));
  }

  private Work<FlowResult> recover(LakebeamException problem) throws IOException {
    if (problem instanceof Algebra.TooLarge) {
      return recompute(outrun(String.valueOf(problem.getMessage())));
    } else if (problem instanceof Reviser.Mismatch) {
      return recompute(fallBack(String.valueOf(problem.getMessage())));
    }
    // A total may overflow on its way, where the rows themselves do not make it.
    return problem instanceof DataException && !isStrict() && flow.isSettled()
        ? recompute(fallBack("the change could not be applied"))
        : new Work.Failed<>(problem);
  }

  private Way.Recompute fallBack(String reason) {
    if (isStrict()) {
      throw Problems.needsRebuild(
          "its REFRESH POLICY is INCREMENTAL STRICT, and it would have to be recomputed: "
              + reason
              + ".");
    }
    return new Way.Recompute(reason, true, false);
  }

  /**
   * Building state is wasted on a view whose changes are always large, so the second in a row does
   * not.
   */
  private Way.Recompute outrun(String reason) {
    return new Way.Recompute(reason, !memory.outrun(), true);
  }

  private Work<FlowResult> recompute(Way.Recompute way) throws IOException {
    BoundQuery query = bindAt(environment());
    Plan plan = query.plan();
    List<ColumnRef> columns = query.columns();
    String digest = digest(query);
    Algebra algebra = Algebra.of(plan, opened.destination().scratch(), Long.MAX_VALUE);
    String text = shown(PlanText.of(plan, columns));
    Work<Maintained> building =
        way.keepsState
            ? new ViewMaintainer(algebra, Maintenance.folderOf(opened), List.of(), 1)
                .build(plan, columns)
            : Work.done(new Maintained(query.wholePlan(), Change.NONE, Effects.NONE));
    return building.then(
        built -> {
          Effects effects = built.effects();
          FlowMemory next =
              new FlowMemory(
                  effects.states(),
                  Map.of(),
                  digest,
                  clock(),
                  way.keepsState ? 1 : 0,
                  way.outrun,
                  Map.of());
          Planning planning = new Planning(Planning.RECOMPUTE, way.reason, text, timings(effects));
          Reviser reviser = new Reviser(opened.destination(), columns, algebra);
          if (isWorthComparing(plan) && reviser.fitsTable()) {
            return reviser
                .ofResult(built.now())
                .map(
                    revision ->
                        new FlowResult(
                            noRows(),
                            revision.with(revision.rejected().plus(effects)),
                            next,
                            planning));
          }
          return algebra
              .runner()
              .result(built.now(), columns)
              .map(
                  rows ->
                      new FlowResult(
                          new Feed(
                              flow.definition(),
                              Maintenance.withNotes(rows, effects.notes()),
                              null),
                          null,
                          next,
                          planning));
        });
  }

  /**
   * Whether to commit only the rows that differ. A sorted result is written whole, in its order.
   */
  private boolean isWorthComparing(Plan plan) {
    Snapshot table = opened.destination().current();
    return table != null
        && table.fileCount() > 0
        && predicate() == null
        && opened.erasures().isEmpty()
        && flow.isUnchanged(opened.state())
        && (table.metadata().hasChangeFeed()
            || (table.sizeInBytes() <= MOST_BYTES_COMPARED
                && plan.operators().noneMatch(Plan.Sort.class::isInstance)));
  }

  /** A plan's text holds the query's constants. */
  private String shown(String text) {
    return opened.plan().hidesValues() ? "" : StoredDefinition.withoutStrings(text);
  }

  private Map<String, Long> timings(Effects effects) {
    Map<String, Long> millis = new LinkedHashMap<>();
    if (!opened.plan().hidesValues()) {
      effects.millis().forEach((step, time) -> millis.merge(shown(step), time, Long::sum));
    }
    return millis;
  }

  private BoundQuery bindAt(Environment environment) {
    return flow.bind(
        opened.plan(),
        environment,
        Collections.nCopies(flow.queries().get(0).inputs().size(), new Changes.None()));
  }

  private static String digest(BoundQuery query) {
    return Fingerprint.digest(PlanText.of(query.plan(), query.columns()) + query.schema());
  }

  private Feed noRows() {
    return flow.outline(opened.plan(), opened.destination());
  }

  /** Stored only where it matters, so that a refresh which changes nothing commits nothing. */
  private long clock() {
    return flow.fingerprint().isVolatile() ? environment().now() : 0;
  }

  private Environment environment() {
    return opened.destination().environment();
  }

  private @Nullable Expr predicate() {
    return flow.definition().mode().predicate();
  }

  private boolean isStrict() {
    return opened.plan().definition().refreshPolicy() == RefreshPolicy.INCREMENTAL_STRICT;
  }
}
