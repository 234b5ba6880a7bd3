package dev.lakebeam.templates.internal.cli;

import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.TextFiles;
import dev.lakebeam.templates.internal.run.Workspace;
import dev.lakebeam.templates.internal.settings.Invocation;
import dev.lakebeam.templates.internal.settings.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that choose a pipeline's storage and settings. */
final class ProjectOptions {
  @Option(
      names = "--storage",
      paramLabel = "DIR",
      description = "The folder or URI that holds the tables.")
  @Nullable String storage;

  @Option(
      names = "--set",
      paramLabel = "NAME=VALUE",
      description = "A value for $${NAME}. The last one wins.")
  List<String> settings = new ArrayList<>();

  @Option(
      names = "--env",
      paramLabel = "NAME",
      description = "An environment of the settings file.")
  @Nullable String environment;

  /** Opens the pipeline at these paths or, with none, in the working folder. */
  Project openPipeline(List<Path> paths) throws IOException {
    Path here = Path.of(Project.SETTINGS_FILE);
    if (paths.isEmpty() && !Files.exists(here)) {
      throw new DefinitionException(
          "There is no %s here. Name a SQL file, a folder of them or a settings file, or start one with lakebeam init DIR."
              .formatted(here));
    }
    return open(paths.isEmpty() ? List.of(here) : paths);
  }

  Project open(List<Path> paths) throws IOException {
    return Project.open(new Invocation(paths, environment, settings(), Path.of("")));
  }

  Map<String, String> settings() {
    return pairs("--set", "NAME=VALUE", settings);
  }

  /** The storage that the command line or else the settings file names. */
  @Nullable String storageOf(Project project) {
    return storage == null
        ? project.storage()
        : TextFiles.resolve(Path.of(""), storage, new Place("--storage", 0));
  }

  Workspace workspaceOf(Project project) {
    String folder = storageOf(project);
    if (folder == null) {
      throw new DefinitionException(
          "Say where the tables are kept: give --storage DIR, or storage in the settings file.");
    } else if (folder.startsWith("/") && Files.isRegularFile(Path.of(folder))) {
      throw new DefinitionException("The storage " + folder + " is a file. Give a folder.");
    }
    return Workspace.of(project, folder);
  }

  /** Splits each value at its first equals sign. */
  static Map<String, String> pairs(String option, String form, List<String> values) {
    Map<String, String> pairs = new LinkedHashMap<>();
    for (String pair : values) {
      int split = pair.indexOf('=');
      if (split < 1) {
        throw new DefinitionException(
            option + " takes " + form + ", but was given '" + pair + "'.");
      }
      pairs.put(pair.substring(0, split).strip(), pair.substring(split + 1));
    }
    return pairs;
  }
}
