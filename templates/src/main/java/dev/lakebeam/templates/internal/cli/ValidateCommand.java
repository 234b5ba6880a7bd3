package dev.lakebeam.templates.internal.cli;

import dev.lakebeam.sdk.internal.definition.FlowDefinition;
import dev.lakebeam.sdk.internal.definition.Grant;
import dev.lakebeam.sdk.internal.definition.PipelineDefinition;
import dev.lakebeam.sdk.internal.definition.Rule;
import dev.lakebeam.sdk.internal.definition.RuleSource;
import dev.lakebeam.sdk.internal.definition.TableDefinition;
import dev.lakebeam.sdk.internal.sql.ast.Expr;
import dev.lakebeam.sdk.internal.sql.ast.Relation;
import dev.lakebeam.sdk.internal.sql.ast.SqlText;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.templates.internal.console.Exit;
import dev.lakebeam.templates.internal.console.Terminal;
import dev.lakebeam.templates.internal.run.Workspace;
import dev.lakebeam.templates.internal.settings.Project;
import dev.lakebeam.transforms.internal.graph.ContinuousRefresh;
import dev.lakebeam.transforms.internal.refresh.Preflight;
import dev.lakebeam.transforms.internal.refresh.RefreshPlan;
import dev.lakebeam.transforms.internal.refresh.RefreshRequest;
import dev.lakebeam.transforms.internal.refresh.TablePlan;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "validate",
    description = "Check a pipeline and print its plan. Nothing is written.",
    sortOptions = false)
final class ValidateCommand implements Callable<Integer> {
  @Parameters(
      paramLabel = "PATH",
      description = "SQL files, folders of them, or a settings file. Default: lakebeam.yaml.")
  List<Path> paths = new ArrayList<>();

  @Mixin ProjectOptions options = new ProjectOptions();

  private final Terminal terminal;

  ValidateCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws IOException {
    Project project = options.openPipeline(paths);
    // With no storage, the pipeline is checked as if for its first run.
    String empty =
        Path.of(System.getProperty("java.io.tmpdir"), "no-storage-given-" + UUID.randomUUID())
            .toString();
    Workspace workspace =
        Workspace.of(project, Objects.requireNonNullElse(options.storageOf(project), empty));
    PipelineDefinition pipeline = project.define(workspace.loopRows());
    pipeline.notices().forEach(notice -> terminal.tell("Note: " + notice));
    RefreshPlan plan = RefreshPlan.of(pipeline, workspace.storage(), RefreshRequest.EVERYTHING);
    ContinuousRefresh.checkSchedules(plan);
    Preflight preflight = Preflight.dry(plan);
    int unchecked = 0;
    for (TablePlan table : plan.tables()) {
      StructType columns = preflight.columnsOf(table.name());
      unchecked += columns == null ? 1 : 0;
      describe(table.definition(), columns, pipeline);
    }
    int count = plan.tables().size();
    print(
        "No mistakes found in %d %s.%s"
            .formatted(
                count,
                count == 1 ? "table" : "tables",
                unchecked == 0
                    ? ""
                    : " The columns of "
                        + unchecked
                        + " depend on the input, and are checked by the run."));
    return Exit.DONE;
  }

  private void describe(
      TableDefinition table, @Nullable StructType columns, PipelineDefinition pipeline) {
    String kind = table.kind().name().toLowerCase(Locale.ROOT).replace('_', ' ');
    print(
        "%s  (%s%s, %s)"
            .formatted(table.name(), table.isPrivate() ? "private " : "", kind, table.place()));
    for (FlowDefinition flow : table.flows()) {
      String manner =
          table.kind() == TableDefinition.Kind.MATERIALIZED_VIEW
              ? "the whole query"
              : flow.mode().summary();
      line("flow", flow.name() + ": " + manner + (flow.once() ? ", once" : ""));
      line("reads", join(flow.reads().stream().map(ValidateCommand::source).distinct()));
    }
    line(
        "columns",
        columns == null
            ? ""
            : join(columns.fields().stream().map(it -> SqlText.name(it.name()) + " " + it.type())));
    for (Rule rule : table.rules()) {
      line("rule", rule.name() + ": " + rule.text() + action(rule.action()));
    }
    for (RuleSource rules : table.ruleSources()) {
      line("rules", "tag " + rules.tag() + " of " + rules.description() + action(rules.action()));
    }
    line("partition", join(table.partitionBy().stream()));
    line("cluster", join(table.clusterBy().stream()));
    line(
        "granted",
        join(
            pipeline.grants().stream()
                .filter(it -> it.table().equals(table.name()))
                .map(Grant::principal)));
    print("");
  }

  private static String source(Relation.Read read) {
    String name =
        read instanceof Relation.TableFunction call
            ? call.name() + "(" + join(call.args().stream().map(Expr::sql)) + ")"
            : read.name();
    return read.stream() ? "STREAM " + name : name;
  }

  private static String action(Rule.Action action) {
    return ", or " + action.name().toLowerCase(Locale.ROOT);
  }

  private static String join(Stream<String> parts) {
    return parts.collect(Collectors.joining(", "));
  }

  private void line(String label, String text) {
    if (!text.isEmpty()) {
      print("  %-10s%s".formatted(label, text));
    }
  }

  private void print(String line) {
    terminal.out().println(Terminal.harmless(line));
  }
}
