package dev.lakebeam.transforms;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.JobRunner;
import dev.lakebeam.sdk.LakebeamException;
import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.Remedy;
import dev.lakebeam.sdk.TableOutcome;
import dev.lakebeam.sdk.internal.TextFiles;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.sql.LoopRows;
import dev.lakebeam.sdk.internal.sql.SqlFile;
import dev.lakebeam.sdk.internal.sql.ast.Expr;
import dev.lakebeam.sdk.internal.sql.ast.Query;
import dev.lakebeam.sdk.internal.sql.ast.Relation;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.transforms.internal.alerts.Notifier;
import dev.lakebeam.transforms.internal.events.EventLog;
import dev.lakebeam.transforms.internal.launch.StatementRun;
import dev.lakebeam.transforms.internal.launch.Workspace;
import dev.lakebeam.transforms.internal.project.Blueprint;
import dev.lakebeam.transforms.internal.project.StandaloneDefinition;
import dev.lakebeam.transforms.internal.project.StandaloneDefinitions;
import dev.lakebeam.transforms.internal.refresh.FlowState;
import dev.lakebeam.transforms.internal.refresh.RefreshPlan;
import dev.lakebeam.transforms.internal.refresh.RefreshRequest;
import dev.lakebeam.transforms.internal.refresh.Sources;
import dev.lakebeam.transforms.internal.refresh.StoredTables;
import java.io.IOException;
import java.nio.file.Path;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.beam.sdk.values.Row;

/**
 * The tables under one storage folder, to query and to look after with the statements of {@code
 * lakebeam sql}.
 *
 * <pre>{@code
 * Lakehouse lake = Lakehouse.at("/data/lake");
 * lake.execute("DELETE FROM orders WHERE id = 7; VACUUM orders", runner);
 * List<Row> rows = lake.execute("SELECT customer, total FROM revenue", runner);
 * }</pre>
 *
 * <p>All the statements of a call are parsed before the first runs, and the first to fail ends the
 * call with a {@link LakebeamException}.
 */
public final class Lakehouse {
  /** Takes what statements give, in order and on the calling thread. */
  @FunctionalInterface
  public interface Listener {
    /** The rows of a statement, of any number. They can be read until this returns. */
    void result(QueryResult result) throws IOException;

    /** What a statement with no rows to show has done. */
    default void message(String sentence) {}

    /** Something that the user should know although nothing failed. */
    default void notice(String sentence) {}

    /** Carries out a refresh that a statement needs, and throws if a table fails. */
    default void refresh(RefreshRun run) throws IOException {
      run.refresh().forEach(TableOutcome::orThrow);
    }

    /**
     * Makes again a pipeline whose last run was {@linkplain RefreshTables#notedAs noted} with these
     * words, for a statement that needs the definition of one of its tables.
     */
    default RefreshTables recall(List<String> recipe) throws IOException {
      throw new DefinitionException(
          "The table was declared by " + recipe.get(0) + ", which this program does not know.");
    }
  }

  private final String storage;
  private final Blueprint settings;

  private final RefreshRequest remedies;

  private Lakehouse(String storage, Blueprint settings, RefreshRequest remedies) {
    this.remedies = remedies;
    this.storage = storage;
    this.settings = settings;
  }

  /** The tables under a folder or URI. */
  public static Lakehouse at(String storage) {
    return new Lakehouse(storage, Blueprint.named("pipeline"), RefreshRequest.EVERYTHING);
  }

  /** Takes a set's settings, target, catalogs and groups. Its views and functions stay its own. */
  public Lakehouse withSettingsOf(TableSet tables) {
    return new Lakehouse(storage, tables.blueprint(), remedies);
  }

  /** Applies a remedy where a statement refreshes one of these tables or, with none named, any. */
  public Lakehouse with(Remedy remedy, String... tables) {
    return new Lakehouse(storage, settings, remedies.with(remedy, List.of(tables)));
  }

  /**
   * The streaming tables and materialized views that statements declared, for {@link
   * RefreshTables}.
   */
  public TableSet standaloneTables() throws IOException {
    StandaloneDefinitions stored =
        new StandaloneDefinitions(Workspace.of(settings, storage).lake());
    if (stored.all().stream().allMatch(StandaloneDefinition::isView)) {
      throw new DefinitionException(
          "The storage " + storage + " has no standalone tables. Name the files of a pipeline.");
    }
    return new TableSet(
        StandaloneDefinitions.pipeline(
            stored::all,
            settings,
            problem -> {
              throw problem;
            }));
  }

  /**
   * Runs statements, and gives the rows of the last that has any to show. They must fit in memory,
   * and their input must have no malformed record.
   */
  public List<Row> execute(String statements, JobRunner runner) throws IOException {
    List<Row> rows = new ArrayList<>();
    execute(
        statements,
        runner,
        result -> {
          rows.clear();
          result.forEach(line -> rows.add(line.toRow()));
          result
              .unreadRecords()
              .ifPresent(
                  sentence -> {
                    throw new DataException(sentence);
                  });
        });
    return rows;
  }

  /** Runs statements, whose paths are relative to the working folder. */
  public void execute(String statements, JobRunner runner, Listener listener) throws IOException {
    execute(SqlFile.inline("sql", statements), runner, listener);
  }

  /** Runs the statements of a local file, whose paths are relative to it. */
  public void execute(Path file, JobRunner runner, Listener listener) throws IOException {
    execute(SqlFile.read(file), runner, listener);
  }

  /**
   * Reads a small table in this process, with no job, as {@code FOR EACH} does: the configuration
   * from which a {@link TableSet} is made. It leaves out {@code _rescued_data}.
   *
   * @param path a file that {@code read_files} reads, or the folder of a Delta table
   * @throws DefinitionException if there are more than 10,000 rows
   */
  public QueryResult lookUpFile(String path) throws IOException {
    Workspace workspace = Workspace.of(settings, storage);
    Place place = new Place(path, 0);
    Location file =
        Location.of(
            TextFiles.resolve(Path.of(""), path, place),
            Sources.hadoopSettings(workspace.context().settings()));
    if (!file.exists()) {
      throw new DefinitionException("There is no configuration table at " + file + ".");
    }
    Relation source =
        file.describe().folder() && !file.resolve("_delta_log").list().isEmpty()
            ? Relation.Table.at(file.path(), false)
            : new Relation.TableFunction(
                "read_files", List.of(Expr.string(file.path())), Map.of(), false, place);
    Batch rows = workspace.firstRows(Query.selectAll(source), place);
    if (rows.size() > LoopRows.MOST) {
      throw new DefinitionException(
          place, "A configuration may have at most " + LoopRows.MOST + " rows.");
    }
    return new QueryResult(Workspace.held(rows), ZoneOffset.UTC);
  }

  /** Hands over every event of the event log, in no particular order. */
  public void readEvents(Consumer<LoggedEvent> consumer) throws IOException {
    EventLog.of(Workspace.of(settings, storage).lake())
        .read((update, event) -> consumer.accept(LoggedEvent.of(update, event)));
  }

  /**
   * Where the columns of each table come from, as of its last refresh. Those that are copied under
   * the same name from files or topics are left out.
   */
  public List<ColumnOrigin> columnOrigins() throws IOException {
    List<ColumnOrigin> origins = new ArrayList<>();
    for (Map.Entry<String, Location> table :
        StoredTables.all(Workspace.of(settings, storage).lake()).entrySet()) {
      try {
        FlowState.in(StoredTables.sectionsOf(table.getValue()))
            .values()
            .forEach(flow -> origins.addAll(ColumnOrigin.of(table.getKey(), flow.lineage())));
      } catch (DataException damaged) {
        // The table's own refresh reports this, and the others are still of use.
        continue;
      }
    }
    return origins;
  }

  /** Stores a page as {@code _lakebeam/report.html}, and gives its path or URI. */
  public String storeReport(String html) throws IOException {
    Location page = Workspace.of(settings, storage).lake().own("report.html");
    page.put(html.getBytes(UTF_8));
    return page.toString();
  }

  private void execute(SqlFile sql, JobRunner runner, Listener listener) throws IOException {
    new StatementRun(settings, storage, remedies, runner, new Answers(listener, runner)).run(sql);
  }

  private record Answers(Listener listener, JobRunner runner) implements StatementRun.User {
    @Override
    public void show(Source rows, ZoneId zone) throws IOException {
      QueryResult result = new QueryResult(rows, zone);
      listener.result(result);
      result
          .unreadRecords()
          .ifPresent(sentence -> listener.notice(sentence + " The result leaves that out."));
    }

    @Override
    public void say(String sentence) {
      listener.message(sentence);
    }

    @Override
    public void notice(String sentence) {
      listener.notice(sentence);
    }

    @Override
    public void refresh(RefreshPlan plan, RefreshRequest request, Notifier notifier)
        throws IOException {
      listener.refresh(new RefreshRun(plan, request, false, runner, notifier));
    }

    @Override
    public Blueprint recall(List<String> recipe) throws IOException {
      return listener.recall(recipe).blueprint();
    }
  }
}
