package dev.lakebeam.templates.internal.cli;

import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.internal.definition.PipelineDefinition;
import dev.lakebeam.templates.internal.console.AttendedRun;
import dev.lakebeam.templates.internal.console.Terminal;
import dev.lakebeam.templates.internal.run.Engine;
import dev.lakebeam.templates.internal.run.Registry;
import dev.lakebeam.templates.internal.run.Workspace;
import dev.lakebeam.templates.internal.settings.Project;
import dev.lakebeam.transforms.internal.refresh.RefreshRequest;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Stack;
import java.util.concurrent.Callable;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.IParameterPreprocessor;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Unmatched;

@Command(name = "run", description = "Bring a pipeline's tables up to date.", sortOptions = false)
final class RunCommand implements Callable<Integer> {
  /** What a bare {@code --full-refresh} holds. No table can have this name. */
  private static final String EVERY_TABLE = "*";

  @Parameters(
      paramLabel = "PATH",
      description = "SQL files, folders of them, or a settings file. Default: lakebeam.yaml.")
  List<Path> paths = new ArrayList<>();

  @Mixin ProjectOptions options = new ProjectOptions();

  @Option(
      names = "--select",
      split = ",",
      paramLabel = "T",
      description = "Refresh only these tables.")
  List<String> selected = new ArrayList<>();

  @Option(
      names = "--full-refresh",
      split = ",",
      paramLabel = "T",
      arity = "0..1",
      preprocessor = OnlyAttached.class,
      description = "Rebuild every table from the start, or those named after =.")
  List<String> rebuilt = new ArrayList<>();

  @Option(
      names = "--replace-where",
      paramLabel = "T=PREDICATE",
      description = "Override a table's REPLACE WHERE for this run.")
  List<String> predicates = new ArrayList<>();

  @Option(
      names = "--allow-data-loss",
      description = "Go on where a refresh would lose rows that it cannot rebuild.")
  boolean allowDataLoss;

  @Option(
      names = "--continuous",
      negatable = true,
      description = "Keep running, and refresh each table on its schedule.")
  @Nullable Boolean continuous;

  @Mixin RunnerOptions runner = new RunnerOptions();
  @Unmatched List<String> beamArguments = new ArrayList<>();

  private final Terminal terminal;

  RunCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws IOException {
    Engine engine = runner.start(beamArguments);
    Project project = options.openPipeline(paths);
    Workspace workspace = options.workspaceOf(project);
    PipelineDefinition pipeline = project.define(workspace.loopRows());
    boolean keepRunning = Objects.requireNonNullElse(continuous, project.continuous());
    return new AttendedRun(pipeline, workspace.storage(), request(project, pipeline), keepRunning)
        .run(
            engine,
            terminal,
            () -> new Registry(workspace.lake()).note(project.invocation(), pipeline));
  }

  private RefreshRequest request(Project project, PipelineDefinition pipeline) {
    UnaryOperator<String> stored = name -> storedName(name, project, pipeline);
    Map<String, String> replaceWhere = new HashMap<>();
    ProjectOptions.pairs("--replace-where", "TABLE=PREDICATE", predicates)
        .forEach((table, predicate) -> replaceWhere.put(stored.apply(table), predicate));
    return new RefreshRequest(
        selected.stream().map(stored).collect(Collectors.toSet()),
        rebuilt.contains(EVERY_TABLE),
        rebuilt.stream()
            .filter(name -> !name.equals(EVERY_TABLE))
            .map(stored)
            .collect(Collectors.toSet()),
        replaceWhere,
        allowDataLoss);
  }

  /** A table may be named with or without the pipeline's target. */
  private static String storedName(String written, Project project, PipelineDefinition pipeline) {
    String name = written.strip().replace("`", "").toLowerCase(Locale.ROOT);
    if (name.isEmpty()) {
      throw new DefinitionException(
          "A list of tables has an empty name. Write it like orders,customers.");
    }
    return pipeline.table(name).isPresent() ? name : project.blank().storedName(name);
  }

  /** Keeps {@code --full-refresh pipeline.sql} from taking the path for a table. */
  static final class OnlyAttached implements IParameterPreprocessor {
    @Override
    public boolean preprocess(
        Stack<String> args, CommandSpec command, ArgSpec option, Map<String, Object> info) {
      if (!"=".equals(info.get("separator"))) {
        args.push(EVERY_TABLE);
      }
      return false;
    }
  }
}
