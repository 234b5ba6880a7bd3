package dev.lakebeam.transforms.internal.refresh;

import static java.util.Objects.requireNonNull;

import dev.lakebeam.delta.internal.columns.ColumnChange;
import dev.lakebeam.delta.internal.columns.ColumnRewrite;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.LakebeamException;
import dev.lakebeam.sdk.Problem;
import dev.lakebeam.sdk.TableOutcome;
import dev.lakebeam.sdk.internal.NearestName;
import dev.lakebeam.sdk.internal.Problems;
import dev.lakebeam.sdk.internal.source.SliceList;
import dev.lakebeam.sdk.internal.sql.ast.Relation;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.storage.Requests;
import dev.lakebeam.sdk.internal.storage.Scratch;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.transforms.internal.publish.Publisher;
import dev.lakebeam.transforms.internal.source.SourceSpec;
import dev.lakebeam.transforms.internal.target.Feed;
import dev.lakebeam.transforms.internal.target.Fitting;
import dev.lakebeam.transforms.internal.target.RespelledColumns;
import dev.lakebeam.transforms.internal.target.UntypedColumns;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Goes through a run without writing, to find its mistakes before any table changes, and the tables
 * that have nothing to do. It reads listings and samples, and passes each table's columns on to
 * those that read it. What only all of the rows can tell is left to the run.
 */
public final class Preflight {
  private final RefreshPlan plan;
  private final Purpose purpose;
  private final Publisher publisher;
  private final Set<String> toPublish;
  private final Map<String, StructType> columns = new ConcurrentHashMap<>();

  /** The tables that the run converts, or that an earlier one did. */
  private final Set<String> converted = ConcurrentHashMap.newKeySet();

  private final Map<String, Set<String>> respelled = new ConcurrentHashMap<>();
  private final Map<String, Forecast> forecasts = new ConcurrentHashMap<>();
  private final Map<String, TableOutcome> idle = new ConcurrentHashMap<>();

  private enum Purpose {
    RUN,
    DRY_RUN,
    SURVEY
  }

  private Preflight(RefreshPlan plan, Purpose purpose) throws IOException {
    this.plan = plan;
    this.purpose = purpose;
    publisher = Publishing.of(plan.pipeline(), plan.lake());
    toPublish = publisher.due();
  }

  /**
   * Checks a run that is about to start, and throws a {@link DefinitionException} for its first
   * mistake. What an earlier run decided but did not finish is finished now.
   */
  public static Preflight of(RefreshPlan plan) throws IOException {
    Preflight checked = run(plan, Purpose.RUN);
    StoredTables.noteLocations(
        plan.only(name -> checked.forecastOf(name).effect() != Forecast.Effect.REFUSED));

    return checked;
  }

  /** As {@link #of}, but leaves the storage exactly as it is. */
  public static Preflight dry(RefreshPlan plan) throws IOException {
    return run(plan, Purpose.DRY_RUN);
  }

  /** As {@link #dry}, but a mistake is the forecast of its table, and the others go on. */
  public static Preflight survey(RefreshPlan plan) throws IOException {
    return run(plan, Purpose.SURVEY);
  }

  private static Preflight run(RefreshPlan plan, Purpose purpose) throws IOException {
    Preflight preflight = new Preflight(plan, purpose);
    Scratch scratch =
        new Scratch(
            Location.of(
                Path.of(System.getProperty("java.io.tmpdir"), "lakebeam-" + UUID.randomUUID())));
    try {
      boolean remote = plan.lake().root().storage().isRemote();
      for (List<TablePlan> level : plan.levels()) {
        Requests.makeAll(
            level,
            remote || level.size() > Requests.AT_ONCE,
            table -> {
              preflight.check(table, scratch, preflight::check);
              return table;
            });
      }
      for (TablePlan view : plan.unreadViews()) {
        preflight.check(view, scratch, Preflight::bind);
      }
    } finally {
      scratch.delete();
    }
    return preflight;
  }

  /** The columns that a table will have, or null where that depends on rows not yet read. */
  public @Nullable StructType columnsOf(String table) {
    return columns.get(table);
  }

  /** What the run would do to one of its tables. */
  public Forecast forecastOf(String table) {
    return requireNonNull(forecasts.get(table));
  }

  /** The outcomes of the tables that need no refresh. */
  public List<TableOutcome> idle() {
    return plan.tables().stream().flatMap(it -> Stream.ofNullable(idle.get(it.name()))).toList();
  }

  /** The rest of the run, which may have no tables. */
  public RefreshPlan remaining() {
    return plan.only(name -> !idle.containsKey(name));
  }

  private interface Check {
    void run(OpenedTable opened) throws IOException;
  }

  private void check(TablePlan table, Scratch scratch, Check check) throws IOException {
    try {
      for (Relation.Read read : table.reads()) {
        requireTable(read);
      }
      StoredState stored =
          purpose == Purpose.RUN ? StoredState.open(table) : StoredState.inspect(table);
      Succession from = Succession.of(table, stored);
      String unknown = unforeseeable(table);
      if (unknown == null) {
        check.run(
            ErasedTotals.recounting(
                OpenedTable.open(table.reading(this::foreseen), from, scratch),
                whole -> OpenedTable.declared(whole, stored, scratch)));
      } else {
        forecasts.put(
            table.name(),
            Forecast.unchecked("it reads " + unknown + ", which is not known before the run"));
      }
    } catch (DataException failure) {
      // The run meets it too, and fails only this table and those that read it.
      forecasts.put(
          table.name(),
          new Forecast(
              Forecast.Effect.REFUSED, Outcomes.failed(table, failure).problem(), List.of()));
    } catch (DefinitionException mistake) {
      // A view has no outcome of its own, so its mistake is thrown unless that would hide others.
      boolean reported =
          forecasts.values().stream().anyMatch(it -> it.effect() == Forecast.Effect.INVALID);
      if (purpose != Purpose.SURVEY || !(reported || plan.tables().contains(table))) {
        throw Problems.about(table.name(), mistake);
      }
      columns.remove(table.name());
      forecasts.put(
          table.name(), new Forecast(Forecast.Effect.INVALID, mistake.problem(), List.of()));
    }
  }

  /** Binds the queries of the flows that can run. Gives none while a type is only a guess. */
  private static List<Feed> bind(OpenedTable opened) throws IOException {
    for (LakebeamException problem : opened.failures().values()) {
      throw problem;
    }
    List<OpenedFlow> ready =
        opened.flows().stream().filter(flow -> flow.missing() == null).toList();
    if (!ready.stream().allMatch(OpenedFlow::isSettled)) {
      return List.of();
    }
    for (OpenedFlow flow : ready) {
      Maintenance.check(opened, flow);
    }
    return ready.stream().map(flow -> flow.outline(opened.plan(), opened.destination())).toList();
  }

  private void check(OpenedTable opened) throws IOException {
    List<Feed> feeds = bind(opened);
    Safeguards.check(opened);
    TablePlan table = opened.plan();
    ColumnChange change =
        feeds.isEmpty() ? null : TypeChanges.planned(opened, opened.flows(), feeds);
    Snapshot current = opened.state().snapshot();
    if (change != null || (current != null && ColumnRewrite.wasConverted(current))) {
      converted.add(table.name());
    }
    if (!feeds.isEmpty()) {
      ColumnSwap.check(opened, feeds);
      StructType schema =
          change != null ? change.after() : table.target().check(opened.destination(), feeds);
      if (schema != null) {
        StructType all = withUntyped(schema, opened, feeds);
        columns.put(table.name(), all);
        respelled.put(
            table.name(),
            RespelledColumns.after(
                current == null ? null : current.metadata(),
                all,
                OpenedFlow.respelled(opened.flows(), opened.destination().environment())));
        publisher.check(table.name(), all);
      }
    }
    Forecast forecast = forecast(opened, feeds);
    forecasts.put(table.name(), change == null ? forecast : converting(change, forecast.notices()));
    if (opened.flows().stream().allMatch(flow -> opened.state().flow(flow.name()) != null)
        && opened.due().isEmpty()
        && MalformedInput.flowsOf(opened).isEmpty()
        && !opened.changesOwner()
        && !toPublish.contains(table.name())
        && !Journal.isBehind(opened)) {
      idle.put(table.name(), Outcomes.idle(opened));
    }
  }

  private static Forecast converting(ColumnChange change, List<String> notices) {
    return TypeChanges.dependsOnValues(change)
        ? new Forecast(
            Forecast.Effect.UNCHECKED,
            Problem.of("it converts " + change.describe() + " only if every stored value fits"),
            notices)
        : new Forecast(Forecast.Effect.WIDEN, Problem.of(change.describe()), notices);
  }

  private Forecast forecast(OpenedTable opened, List<Feed> feeds) throws IOException {
    List<String> notices = Outcomes.idle(opened).notices();
    String edits = StoredDefinition.describe(opened.definitionChanges());
    String awaited = opened.awaited();
    if (awaited != null || (feeds.isEmpty() && !opened.flows().isEmpty())) {
      String reason =
          awaited != null ? "it is waiting for " + awaited : "its types depend on all of its input";
      return new Forecast(Forecast.Effect.UNCHECKED, Problem.of(reason), notices);
    } else if (opened.provenance() == null && opened.state().snapshot() == null) {
      return new Forecast(Forecast.Effect.CREATE, Problem.NONE, notices);
    }
    boolean rebuilt =
        opened.plan().rebuild() || (opened.plan().isMaterializedView() && !edits.isEmpty());
    // A run finds out for itself how a view is refreshed.
    if (!rebuilt
        && purpose != Purpose.RUN
        && opened.plan().isMaterializedView()
        && !opened.due().isEmpty()) {
      return ViewRefresh.of(opened, opened.due().get(0)).forecast(notices);
    }
    return new Forecast(
        rebuilt ? Forecast.Effect.REBUILD : Forecast.Effect.CARRY_ON, Problem.of(edits), notices);
  }

  /** The table's columns as queries will see them. */
  private static StructType withUntyped(StructType stored, OpenedTable opened, List<Feed> feeds) {
    Snapshot current = opened.destination().current();
    StructType all =
        current == null ? stored : UntypedColumns.withUntyped(stored, current.metadata());
    for (Feed feed : feeds) {
      StructType given = opened.plan().keptColumns(feed.flow(), feed.rows().schema());
      all =
          Fitting.union(all, given, (known, other) -> known) instanceof StructType grown
              ? grown
              : all;
    }
    return all;
  }

  /** A table that the run changes first in a way that this one depends on, or null. */
  private @Nullable String unforeseeable(TablePlan table) {
    // Options, such as the one for the change feed, may give a read other columns than its table's.
    Stream<Relation.Read> unknown =
        table.reads().stream()
            .filter(read -> !(columns.containsKey(read.name()) && read.equals(plainly(read))));
    Stream<Relation.Read> rules =
        table.ruleQueries().values().stream().flatMap(query -> query.outline().inputs().stream());
    return Stream.concat(unknown, rules)
        .filter(this::willChange)
        .map(Relation.Read::name)
        .findFirst()
        .orElse(null);
  }

  /** A source with the columns that it will have, if the run changes it. */
  private SourceSpec foreseen(Relation.Read read, SourceSpec stored) {
    return willChange(read)
        ? new GivenSource(
            RespelledColumns.in(
                new SliceList(requireNonNull(columns.get(read.name())), List.of()),
                respelled.getOrDefault(read.name(), Set.of())),
            true,
            converted.contains(read.name()))
        : stored;
  }

  private static Relation.Read plainly(Relation.Read read) {
    return new Relation.Table(
        read.name(), false, read.stream(), null, null, Map.of(), read.place());
  }

  private boolean willChange(Relation.Read read) {
    return RefreshPlan.writerOf(read, plan.pipeline())
        .filter(writer -> plan.upstream().containsKey(writer) && !idle.containsKey(writer))
        .isPresent();
  }

  private void requireTable(Relation.Read read) throws IOException {
    if (read instanceof Relation.Table table
        && RefreshPlan.writerOf(read, plan.pipeline()).isEmpty()) {
      Location location = new Sources(plan.lake(), plan.pipeline().settings()).locate(table);
      if (location.resolve("_delta_log").list().isEmpty()) {
        Set<String> known = new HashSet<>(plan.lake().declared());
        plan.pipeline().views().forEach(view -> known.add(view.name()));
        throw new DefinitionException(
            read.place(),
            table.byPath()
                ? "there is no Delta table at " + location
                : table.name()
                    + " is not declared, and there is no Delta table at "
                    + location
                    + "."
                    + NearestName.hint(table.name(), known));
      } else if (!table.byPath()) {
        Neighbours.checkNotAbandoned(table, location, plan);
      }
    }
  }
}
