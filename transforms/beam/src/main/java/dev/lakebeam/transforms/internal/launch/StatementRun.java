package dev.lakebeam.transforms.internal.launch;

import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.JobRunner;
import dev.lakebeam.sdk.Remedy;
import dev.lakebeam.sdk.internal.TimeLimit;
import dev.lakebeam.sdk.internal.definition.Grant;
import dev.lakebeam.sdk.internal.definition.PipelineBuilder;
import dev.lakebeam.sdk.internal.definition.PipelineDefinition;
import dev.lakebeam.sdk.internal.definition.Statement;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.sql.Sql;
import dev.lakebeam.sdk.internal.sql.SqlFile;
import dev.lakebeam.sdk.internal.sql.Written;
import dev.lakebeam.sdk.internal.sql.ast.Relation;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.storage.Scratch;
import dev.lakebeam.sdk.internal.work.TimedWork;
import dev.lakebeam.sdk.internal.work.Work;
import dev.lakebeam.transforms.internal.alerts.Notifier;
import dev.lakebeam.transforms.internal.graph.Launch;
import dev.lakebeam.transforms.internal.project.Blueprint;
import dev.lakebeam.transforms.internal.project.Invocation;
import dev.lakebeam.transforms.internal.project.ProjectFiles;
import dev.lakebeam.transforms.internal.project.Revisions;
import dev.lakebeam.transforms.internal.project.RunNotes;
import dev.lakebeam.transforms.internal.project.StandaloneDefinition;
import dev.lakebeam.transforms.internal.project.StandaloneDefinitions;
import dev.lakebeam.transforms.internal.publish.RefreshGrants;
import dev.lakebeam.transforms.internal.refresh.RefreshPlan;
import dev.lakebeam.transforms.internal.refresh.RefreshRequest;
import dev.lakebeam.transforms.internal.refresh.StoredTables;
import dev.lakebeam.transforms.internal.statement.Session;
import dev.lakebeam.transforms.internal.statement.StatementExecutor;
import dev.lakebeam.transforms.internal.target.Lake;
import java.io.IOException;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.beam.sdk.Pipeline;
import org.jspecify.annotations.Nullable;

/** Runs statements one after another, each in as many jobs as it needs. */
public final class StatementRun implements Session {
  /** Whoever gave the statements. */
  public interface User {
    void show(Source rows, ZoneId zone) throws IOException;

    void say(String sentence);

    void notice(String sentence);

    /** Runs a refresh that a statement asks for, and throws if a table fails. */
    void refresh(RefreshPlan plan, RefreshRequest request, Notifier notifier) throws IOException;

    /** The pipeline that a program makes from the words that it once noted. */
    Blueprint recall(List<String> recipe) throws IOException;
  }

  /** A statement, with the settings as the SETs before it left them. */
  private record Parsed(Statement statement, Written written, PipelineDefinition context) {}

  private final Blueprint blueprint;
  private final Workspace workspace;
  private final RefreshRequest remedies;
  private final JobRunner runner;
  private final User user;
  private final Map<String, Notifier> notifiers = new HashMap<>();
  private PipelineDefinition context;
  private Lake lake;
  private Work.Mapping<Source, Source> shown = rows -> rows;
  private @Nullable TimeLimit limit;
  private @Nullable Scratch scratch;

  /** The remedies of the request apply to each refresh that a statement makes. */
  public StatementRun(
      Blueprint blueprint, String storage, RefreshRequest remedies, JobRunner runner, User user) {
    this.blueprint = blueprint;
    this.workspace = Workspace.of(blueprint, storage);
    this.remedies = remedies;
    this.runner = runner;
    this.user = user;
    this.context = workspace.context();
    this.lake = workspace.lake();
  }

  /** Parses all the statements before the first runs. The first to fail ends them. */
  public void run(SqlFile sql) throws IOException {
    List<Parsed> statements = new ArrayList<>();
    PipelineBuilder names = blueprint.blank();
    Sql.statements(
        sql,
        blueprint.settings(),
        workspace.loopRows(),
        names,
        (statement, written) -> statements.add(new Parsed(statement, written, names.build())));
    if (statements.isEmpty()) {
      throw new DefinitionException("There is no statement to run. Try \"SHOW TABLES\".");
    }
    for (Parsed parsed : statements) {
      lake = StoredTables.known(workspace.lake());
      context = Revisions.withViews(parsed.context, definitions().views());
      Duration timeout = context.statementTimeout();
      limit =
          timeout.isZero() ? null : TimeLimit.after(timeout, PipelineDefinition.STATEMENT_TIMEOUT);
      try {
        run(parsed.statement, parsed.written);
      } finally {
        if (scratch != null) {
          scratch.delete();
          scratch = null;
        }
      }
    }
  }

  private void run(Statement statement, Written written) throws IOException {
    if (statement instanceof Statement.ShowCreate show) {
      show(CreateText.show(show.table(), this));
    } else if (statement instanceof Statement.ShowTables show) {
      runShowing(
          statement, tables -> ViewListings.withViews(tables, context.views(), show.schema()));
    } else if (statement instanceof Statement.Describe describe
        && context.views().stream().anyMatch(view -> view.name().equals(describe.table().name()))) {
      runShowing(ViewListings.noRowsOf(describe.table()), ViewListings::described);
    } else if (statement instanceof Statement.GrantRefresh grant) {
      grantRefresh(grant.grant(), grant.revoked());
    } else if (statement instanceof Statement.Refresh refresh
        && storage().parent().name().equals("_shares")) {
      askOwner(refresh);
    } else if (!standalone().run(statement, written)) {
      new StatementExecutor(this).run(statement);
    }
    if (statement instanceof Statement.RenameTable rename) {
      new RefreshGrants(lake).follow(rename.table().name(), rename.to().name());
    } else if (statement instanceof Statement.Drop drop) {
      new RefreshGrants(lake).follow(drop.table().name(), "");
    }
  }

  private void runShowing(Statement statement, Work.Mapping<Source, Source> change)
      throws IOException {
    shown = change;
    new StatementExecutor(this).run(statement);
    shown = rows -> rows;
  }

  private void askOwner(Statement.Refresh refresh) throws IOException {
    Relation.Table table = refresh.table();
    if (refresh.full() || table.byPath() || !new RefreshGrants(lake).ask(table.name())) {
      throw new DefinitionException(
          table.place(),
          "A share folder takes only a plain REFRESH of a table whose owner ran GRANT REFRESH ON %s TO `%s`."
              .formatted(table.name(), storage().name()));
    }
    say("The owner of " + table.name() + " is asked to refresh it in its next run.");
  }

  private void grantRefresh(Grant grant, boolean revoked) throws IOException {
    Relation.Table table = blueprint.blank().resolve(Relation.Table.named(grant.table(), false));
    RefreshGrants grants = new RefreshGrants(lake());
    if (revoked) {
      say(
          grant.principal()
              + (grants.revoke(table.name(), grant.principal()) ? " may no longer" : " could not")
              + " ask for a refresh of "
              + table.name()
              + ".");
    } else if (pipelineOf(table).table(table.name()).isEmpty()) {
      throw new DefinitionException(
          grant.place(),
          table.name() + " is refreshed with the flow that routes to it, and not on its own.");
    } else {
      grants.grant(table.name(), grant.principal());
      say(grant.principal() + " may ask for a refresh of " + table.name() + ".");
    }
  }

  @Override
  public Location storage() {
    return workspace.storage();
  }

  @Override
  public PipelineDefinition context() {
    return context;
  }

  @Override
  public Lake lake() {
    return lake;
  }

  @Override
  public PipelineDefinition pipelineOf(Relation.Table table) throws IOException {
    Optional<StandaloneDefinition> standalone = definitions().find(table);
    if (standalone.isEmpty()) {
      return plannerOf(table).define(Planner.LoopTables.AS_STORED);
    } else if (standalone.get().isView()) {
      throw new DefinitionException(
          table.place(), table.name() + " is a view, and so holds no rows of its own.");
    }
    standalone.get().table(blueprint.settings());
    return standalone().pipeline(definitions()::all);
  }

  /** Embedded workers need no write access to the storage. */
  @Override
  public Scratch scratch() throws IOException {
    if (scratch == null) {
      scratch = runner.isEmbedded() ? Workspace.localScratch() : new Scratch(lake().newScratch());
    }
    return scratch;
  }

  @Override
  public <T> T finish(Work<T> work, int rounds) throws IOException {
    if (!(work instanceof Work.Round)) {
      return work.result();
    }
    Pipeline pipeline = runner.newPipeline();
    Launch<T> launch =
        Launch.run(
            pipeline, limit == null ? work : TimedWork.within(limit, work), rounds, scratch());
    runner.runToEnd(pipeline);
    return launch.result();
  }

  @Override
  public void refresh(PipelineDefinition pipeline, RefreshRequest request) throws IOException {
    RefreshRequest whole = withRemedies(request);
    user.refresh(
        plan(pipeline, whole), whole, notifiers.getOrDefault(pipeline.name(), Notifier.NOBODY));
  }

  @Override
  public void show(Source rows) throws IOException {
    user.show(shown.apply(rows), context.sqlSettings().zone());
  }

  @Override
  public void say(String sentence) {
    user.say(sentence);
  }

  @Override
  public void notice(String sentence) {
    user.notice(sentence);
  }

  RefreshPlan plan(PipelineDefinition pipeline, RefreshRequest request) {
    return Planner.plan(
        pipeline, Location.of(storage().path(), pipeline.hadoopSettings()), request);
  }

  RefreshRequest withRemedies(RefreshRequest request) {
    RefreshRequest whole = request;
    for (Remedy remedy : Remedy.values()) {
      Set<String> named = remedies.named().getOrDefault(remedy, Set.of());
      List<String> covered =
          request.selected().stream()
              .filter(
                  table ->
                      remedies.unnamed().contains(remedy)
                          || named.stream()
                              .anyMatch(
                                  it ->
                                      table.equalsIgnoreCase(it)
                                          || table.equalsIgnoreCase(
                                              blueprint.blank().storedName(it))))
              .toList();
      whole = covered.isEmpty() ? whole : whole.with(remedy, covered);
    }
    return whole;
  }

  Planner plannerOf(Relation.Table table) throws IOException {
    Invocation noted = new RunNotes(lake()).find(table, blueprint.pinned());
    Blueprint own =
        timed(
            noted.recipe().isEmpty()
                ? ProjectFiles.open(noted).blueprint()
                : user.recall(noted.recipe()));
    notifiers.put(own.name(), own.notifier());
    return new Planner(own, storage().path());
  }

  private StandaloneStatements standalone() {
    return new StandaloneStatements(this, timed(blueprint));
  }

  /** Passes on a timeout that a SET gave. */
  private Blueprint timed(Blueprint other) {
    return limit == null
        ? other
        : other.pin(
            PipelineDefinition.STATEMENT_TIMEOUT,
            Long.toString(context.statementTimeout().toSeconds()));
  }

  StandaloneDefinitions definitions() {
    return new StandaloneDefinitions(lake);
  }
}
