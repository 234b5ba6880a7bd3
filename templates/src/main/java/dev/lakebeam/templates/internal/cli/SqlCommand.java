package dev.lakebeam.templates.internal.cli;

import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.internal.batch.BatchSink;
import dev.lakebeam.sdk.internal.definition.Statement;
import dev.lakebeam.sdk.internal.sql.Sql;
import dev.lakebeam.sdk.internal.sql.SqlFile;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.templates.internal.console.Exit;
import dev.lakebeam.templates.internal.console.Summary;
import dev.lakebeam.templates.internal.console.Terminal;
import dev.lakebeam.templates.internal.run.Engine;
import dev.lakebeam.templates.internal.run.Refresh;
import dev.lakebeam.templates.internal.run.Registry;
import dev.lakebeam.templates.internal.run.Workspace;
import dev.lakebeam.templates.internal.settings.Project;
import dev.lakebeam.transforms.internal.refresh.RefreshRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Unmatched;

@Command(name = "sql", description = "Query tables, and look after them.", sortOptions = false)
final class SqlCommand implements Callable<Integer> {
  @Parameters(
      paramLabel = "SQL",
      description = "Statements, with semicolons between them. The first to fail ends the command.")
  String text = "";

  @Option(
      names = "--format",
      paramLabel = "FORMAT",
      description = "table (the default), csv, or json with a row per line.")
  ResultFormat format = ResultFormat.TABLE;

  @Option(
      names = "--pipeline",
      paramLabel = "PATH",
      description = "A settings file, for its storage, target, catalogs and configuration.")
  @Nullable Path settingsFile;

  @Mixin ProjectOptions options = new ProjectOptions();
  @Mixin RunnerOptions runner = new RunnerOptions();
  @Unmatched List<String> beamArguments = new ArrayList<>();

  private final Terminal terminal;
  private ResultFormat.@Nullable Printer printer;

  SqlCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws IOException {
    Engine engine = runner.start(beamArguments);
    Path here = Path.of(Project.SETTINGS_FILE);
    Path file =
        settingsFile == null && options.storage == null && Files.exists(here) ? here : settingsFile;
    Project project = options.open(file == null ? List.of() : List.of(file));
    Workspace workspace = options.workspaceOf(project);
    List<Statement> statements =
        Sql.statements(
            SqlFile.inline("sql", text), project.settings(), workspace.loopRows(), project.blank());
    if (statements.isEmpty()) {
      throw new DefinitionException("There is no statement to run. Try \"SHOW TABLES\".");
    }

    for (Statement statement : statements) {
      int status = run(statement, workspace, engine);
      if (status != Exit.DONE) {
        return status;
      }
    }
    return Exit.DONE;
  }

  private int run(Statement statement, Workspace workspace, Engine engine) throws IOException {
    if (printer != null && format == ResultFormat.TABLE) {
      terminal.out().println();
    }
    Sharing sharing = new Sharing(workspace, options.settings(), engine, terminal);
    if (statement instanceof Statement.Refresh refresh) {
      return refresh(refresh, workspace, engine);
    } else if (statement instanceof Statement.GrantSelect given) {
      sharing.grant(given.grant());
      return Exit.DONE;
    } else if (statement instanceof Statement.RevokeSelect taken) {
      sharing.revoke(taken.grant());
      return Exit.DONE;
    } else if (statement instanceof Statement.Select select) {
      workspace.select(select.query(), engine, this::start);
    } else {
      workspace.upkeep(statement, engine, this::start);
    }
    Objects.requireNonNull(printer).end();
    terminal.out().flush();
    sharing.follow(statement);
    return Exit.DONE;
  }

  private BatchSink start(StructType schema) {
    ResultFormat.Printer started = format.open(schema, terminal.out());
    printer = started;
    return batch -> {
      for (int row = 0; row < batch.size(); row++) {
        started.row(batch.row(row));
      }
      if (terminal.out().checkError()) {
        throw new IOException("the output was closed");
      }
    };
  }

  private int refresh(Statement.Refresh statement, Workspace workspace, Engine engine)
      throws IOException {
    Project project =
        Project.open(new Registry(workspace.lake()).find(statement.table(), options.settings()));
    Workspace own = Workspace.of(project, workspace.storage().path());
    Set<String> table = Set.of(statement.table().name());
    RefreshRequest request =
        new RefreshRequest(table, false, statement.full() ? table : Set.of(), Map.of(), false);
    return new Summary(terminal)
        .run(new Refresh(project.define(own.loopRows()), own.storage(), request), engine);
  }
}
