package dev.lakebeam.transforms.internal.launch;

import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.internal.definition.PipelineBuilder;
import dev.lakebeam.sdk.internal.definition.PipelineDefinition;
import dev.lakebeam.sdk.internal.definition.Statement;
import dev.lakebeam.sdk.internal.definition.TableDefinition;
import dev.lakebeam.sdk.internal.definition.ViewDefinition;
import dev.lakebeam.sdk.internal.expr.SqlSettings;
import dev.lakebeam.sdk.internal.sql.Written;
import dev.lakebeam.sdk.internal.sql.ast.Relation;
import dev.lakebeam.transforms.internal.project.Blueprint;
import dev.lakebeam.transforms.internal.project.Revisions;
import dev.lakebeam.transforms.internal.project.StandaloneDefinition;
import dev.lakebeam.transforms.internal.project.StandaloneDefinitions;
import dev.lakebeam.transforms.internal.refresh.Forecast;
import dev.lakebeam.transforms.internal.refresh.Preflight;
import dev.lakebeam.transforms.internal.refresh.Provenance;
import dev.lakebeam.transforms.internal.refresh.RefreshRequest;
import dev.lakebeam.transforms.internal.refresh.StoredTables;
import dev.lakebeam.transforms.internal.statement.StatementExecutor;
import dev.lakebeam.transforms.internal.statement.Unfinished;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Runs the statements that make, change or remove a standalone table or a stored view. */
final class StandaloneStatements {
  private final StatementRun session;
  private final Blueprint settings;
  private final StandaloneDefinitions stored;

  StandaloneStatements(StatementRun session, Blueprint settings) {
    this.session = session;
    this.settings = settings;
    this.stored = new StandaloneDefinitions(session.lake());
  }

  /** Returns false, with nothing done, for a statement that concerns no definition. */
  boolean run(Statement statement, Written written) throws IOException {
    if (statement instanceof Statement.Declare create) {
      Unfinished.finish(session.lake(), session.context().hadoopSettings());
      declare(create, written);
      return true;
    } else if (statement instanceof Statement.SetSchedule alter) {
      schedule(alter, written);
      return true;
    } else if (statement instanceof Statement.Drop drop) {
      return follow(drop.table(), "", statement, " is dropped.");
    } else if (statement instanceof Statement.RenameTable rename) {
      refuseTaken(rename.to());
      return follow(rename.table(), rename.to().name(), statement, " is renamed.");
    } else if (statement instanceof Statement.CreateTable create) {
      refuseTaken(create.table());
    } else if (statement instanceof Statement.SetOwner alter
        && stored.find(alter.table()).isPresent()) {
      new StatementExecutor(session).run(statement);
      if (!alter.owner().equals(StandaloneDefinitions.OWNER.pipeline())) {
        stored.remove(alter.table().name());
      }
      return true;
    }
    return false;
  }

  /** All the standalone tables, less those that cannot be read as things stand. */
  PipelineDefinition pipeline(StandaloneDefinitions.Listing definitions) throws IOException {
    Blueprint all =
        StandaloneDefinitions.pipeline(
            definitions, settings, problem -> session.notice("Left out: " + problem.getMessage()));
    return new Planner(all, session.storage().path()).define(Planner.LoopTables.AS_STORED);
  }

  private void declare(Statement.Declare create, Written written) throws IOException {
    Relation.Table name = create.name();
    refuseUnsupported(create);
    Optional<StandaloneDefinition> earlier = stored.find(name);
    boolean isView = create.view() != null;
    if (earlier.isPresent() || stored.hasTable(name.name())) {
      boolean wasView = earlier.filter(StandaloneDefinition::isView).isPresent();
      if (create.ifExists() == Statement.IfExists.SKIP) {
        session.say(name.name() + " exists already, and stays as it is.");
        return;
      } else if (wasView != isView) {
        throw new DefinitionException(
            name.place(),
            "%s is a %s. Drop it first, or choose another name."
                .formatted(name.name(), wasView ? "view" : "table"));
      } else if (create.ifExists() == Statement.IfExists.FAIL) {
        throw new DefinitionException(
            name.place(),
            "%s exists already. To change it, write CREATE OR %s."
                .formatted(name.name(), isView ? "REPLACE" : "REFRESH"));
      }
    }
    refuseAPipelinesTable(name);
    StandaloneDefinition definition =
        StandaloneDefinition.of(
            create,
            written,
            settings.settings(),
            settings.blank(),
            session.context().sqlSettings());
    if (isView) {
      checkView(definition.view());
      stored.put(definition);
      session.say("The view " + name.name() + " is stored.");
    } else {
      PipelineDefinition pipeline = pipelineWith(definition);
      RefreshRequest request = RefreshRequest.EVERYTHING.selecting(Set.of(name.name()));
      Forecast forecast =
          Preflight.dry(session.plan(pipeline, session.withRemedies(request)))
              .forecastOf(name.name());
      if (forecast.effect() == Forecast.Effect.REFUSED) {
        throw new DataException(forecast.reason().after(name.name() + ": "));
      }
      stored.put(definition);
      session.refresh(pipeline, request);
    }
  }

  /** Even a pipeline with no name keeps its tables, as it and a statement would take turns. */
  private void refuseAPipelinesTable(Relation.Table name) throws IOException {
    Provenance built = Provenance.in(StoredTables.sectionsOf(session.lake().table(name.name())));
    String standalone = StandaloneDefinitions.OWNER.pipeline();
    if (built != null && !built.owner().pipeline().equals(standalone)) {
      throw new DefinitionException(
          name.place(),
          "%1$s belongs to a pipeline. Choose another name, or take it out of the pipeline and hand it over with ALTER TABLE %1$s SET OWNER TO %2$s."
              .formatted(name.name(), standalone));
    }
  }

  private static void refuseUnsupported(Statement.Declare create) {
    TableDefinition table = create.table();
    ViewDefinition view = create.view();
    String problem = null;
    if (create.name().byPath()) {
      problem = "must be named within the storage, and not by a path or a catalog";
    } else if (table != null && (table.isPrivate() || table.location() != null)) {
      problem =
          "takes no PRIVATE or LOCATION outside a pipeline. Declare it in a file, and use lakebeam run";
    } else if (view != null && !(view.rules().isEmpty() && view.ruleSources().isEmpty())) {
      problem = "is a stored view, which takes no rules. Put them on a table that reads it";
    }
    if (problem != null) {
      throw new DefinitionException(
          create.name().place(), create.name().name() + " " + problem + ".");
    }
  }

  /** Binds the view as a pipeline does one that no table reads. */
  private void checkView(ViewDefinition view) throws IOException {
    List<ViewDefinition> others =
        stored.views().stream().filter(it -> !it.name().equals(view.name())).toList();
    PipelineBuilder alone = Blueprint.named(view.name()).withSettingsOf(settings).blank();
    alone.setting(SqlSettings.DEFAULT);
    alone.add(view);
    Revisions.withViewsThatItReads(alone.build(), others).views().stream()
        .skip(1)
        .forEach(alone::add);
    alone.setting(view.settings());
    PipelineDefinition pipeline = alone.build();
    StatementExecutor.plan(view.query(), pipeline, session.sources());
    Preflight.dry(session.plan(pipeline, RefreshRequest.EVERYTHING));
  }

  private void schedule(Statement.SetSchedule alter, Written written) throws IOException {
    String name = alter.table().name();
    StandaloneDefinition definition =
        stored
            .find(alter.table())
            .filter(it -> !it.isView())
            .orElseThrow(
                () ->
                    new DefinitionException(
                        alter.table().place(),
                        name
                            + " is no standalone table. A pipeline's tables take their schedules from its files."))
            .withSchedule(written);
    session.plan(pipelineWith(definition), RefreshRequest.EVERYTHING.selecting(Set.of(name)));
    stored.put(definition);
    session.say(
        "The schedule of " + name + (alter.schedule() == null ? " is dropped." : " is set."));
  }

  /** The standalone tables, with this one in the place of any of its name. */
  private PipelineDefinition pipelineWith(StandaloneDefinition definition) throws IOException {
    definition.table(settings.settings());
    Stream<StandaloneDefinition> others =
        stored.all().stream().filter(it -> !it.name().equals(definition.name()));
    List<StandaloneDefinition> all = Stream.concat(others, Stream.of(definition)).toList();
    return pipeline(() -> all);
  }

  private boolean follow(Relation.Table table, String newName, Statement statement, String done)
      throws IOException {
    Optional<StandaloneDefinition> definition = stored.find(table);
    if (definition.isPresent()) {
      boolean hadTable = stored.hasTable(table.name());
      if (statement instanceof Statement.RenameTable rename
          && (rename.to().byPath() || (!hadTable && stored.hasTable(newName)))) {
        throw new DefinitionException(
            table.place(), newName + " is no free name within the storage. Choose another.");
      }
      stored.follow(definition.get(), newName, () -> new StatementExecutor(session).run(statement));
      if (!hadTable) {
        session.say(table.name() + done);
      }
    }
    return definition.isPresent();
  }

  private void refuseTaken(Relation.Table name) throws IOException {
    if (stored.find(name).isPresent() && !stored.hasTable(name.name())) {
      throw new DefinitionException(
          name.place(),
          name.name()
              + " is a stored view or a standalone table. Drop it first, or choose another name.");
    }
  }
}
