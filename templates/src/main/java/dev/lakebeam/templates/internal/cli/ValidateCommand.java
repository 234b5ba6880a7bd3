package dev.lakebeam.templates.internal.cli;

import dev.lakebeam.templates.internal.console.Exit;
import dev.lakebeam.templates.internal.console.Remedies;
import dev.lakebeam.templates.internal.console.Terminal;
import dev.lakebeam.transforms.Project;
import dev.lakebeam.transforms.Validation;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;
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
  @Mixin RefreshOptions asked = new RefreshOptions();

  private final Terminal terminal;

  ValidateCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws IOException {

    Project project = options.pipeline(paths);
    // With no storage, the pipeline is checked as if for its first run.
    String empty =
        Path.of(System.getProperty("java.io.tmpdir"), "no-storage-given-" + UUID.randomUUID())
            .toString();
    Validation found =
        asked
            .refresh(options.tablesOf(project, paths), options.givenStorage(project).orElse(empty))
            .validate();
    found.notices().forEach(notice -> terminal.tell("Note: " + notice));
    found.tables().forEach(this::describe);
    List<Validation.Table> invalid = having(Validation.Effect.INVALID, found);
    List<Validation.Table> refused = new ArrayList<>(invalid);
    refused.addAll(having(Validation.Effect.REFUSED, found));
    List<Validation.Table> unchecked = having(Validation.Effect.UNCHECKED, found);
    for (Validation.Table table : refused) {
      terminal.tell(
          "Error in " + table.name() + ": " + Remedies.message(table.reason(), table.name()));
    }
    int count = found.tables().size();
    if (!refused.isEmpty()) {
      return invalid.isEmpty() ? Exit.FAILED : Exit.WRONG;
    } else if (unchecked.isEmpty() && found.complete()) {
      print("No mistakes found in " + tables(count) + ".");
    } else {
      List<String> rest = new ArrayList<>(unchecked.stream().map(Validation.Table::name).toList());
      rest.addAll(found.complete() ? List.of() : List.of("what FOR EACH will declare"));
      print(
          "Checked %s of %s. The run checks %s."
              .formatted(count - unchecked.size(), tables(count), String.join(", ", rest)));
    }
    boolean quiet =
        found.notices().isEmpty() && found.tables().stream().allMatch(it -> it.notices().isEmpty());
    return asked.strict && !(quiet && unchecked.isEmpty()) ? Exit.strictly(terminal) : Exit.DONE;
  }

  private void describe(Validation.Table table) {
    table.plan().forEach(this::print);
    String reason = table.reason().message();
    String effect =
        switch (table.effect()) {
          case CREATE -> "creates it";
          case CARRY_ON -> "carries on";
          case WIDEN -> "widens it";
          case REBUILD -> "rebuilds it";
          case REFUSED -> "is refused";
          case INVALID -> "does not start";
          case UNCHECKED -> "could not be checked";
        };
    print("  the run   " + effect + (reason.isEmpty() ? "" : ": " + reason));
    table.notices().forEach(notice -> print("  notice    " + notice));
    print("");
  }

  private static List<Validation.Table> having(Validation.Effect effect, Validation found) {
    return found.tables().stream().filter(table -> table.effect() == effect).toList();
  }

  private static String tables(int count) {
    return count + (count == 1 ? " table" : " tables");
  }

  private void print(String line) {
    terminal.out().println(Terminal.harmless(line));
  }
}
