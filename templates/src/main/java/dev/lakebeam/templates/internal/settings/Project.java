package dev.lakebeam.templates.internal.settings;

import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.definition.PipelineBuilder;
import dev.lakebeam.sdk.internal.definition.PipelineDefinition;
import dev.lakebeam.sdk.internal.sql.LoopRows;
import dev.lakebeam.sdk.internal.sql.Setting;
import dev.lakebeam.sdk.internal.sql.Sql;
import dev.lakebeam.sdk.internal.sql.SqlFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A pipeline's files and settings, found and read but not yet parsed. */
public final class Project {
  /** The settings file that stands for the folder that holds it. */
  public static final String SETTINGS_FILE = "lakebeam.yaml";

  private static final Place COMMAND_LINE = new Place("--set", 0);

  private final Invocation invocation;
  private final List<Path> sqlPaths;
  private final @Nullable SettingsFile file;
  private final Map<String, Setting> settings = new LinkedHashMap<>();
  private final Map<String, Place> places = new HashMap<>();

  private Project(Invocation invocation, List<Path> sqlPaths, @Nullable SettingsFile file) {
    this.invocation = invocation;
    this.sqlPaths = sqlPaths;
    this.file = file;
    if (file != null) {
      Path folder = file.folder();
      file.configuration()
          .forEach(
              (key, value) -> {
                settings.put(key, Setting.of(value.text(), folder));
                places.put(key, value.place());
              });
    }
    invocation
        .settings()
        .forEach(
            (key, value) -> {
              settings.put(key, new Setting(value, value, invocation.workingFolder(), true));
              places.remove(key);
            });
  }

  public static Project open(Invocation invocation) throws IOException {
    List<Path> sqlPaths = new ArrayList<>();
    List<Path> settingsFiles = new ArrayList<>();
    for (Path given : invocation.paths()) {
      Path path =
          Files.isRegularFile(given.resolve(SETTINGS_FILE)) ? given.resolve(SETTINGS_FILE) : given;
      if (!Files.exists(path)) {
        throw new DefinitionException("There is no file or folder " + path + ".");
      }
      (SettingsFile.isOne(path) && !Files.isDirectory(path) ? settingsFiles : sqlPaths).add(path);
    }
    if (settingsFiles.size() > 1) {
      throw new DefinitionException(
          "A pipeline has one settings file, but these were given: " + settingsFiles + ".");
    } else if (settingsFiles.isEmpty() && invocation.environment() != null) {
      throw new DefinitionException(
          "--env " + invocation.environment() + " needs a settings file that lists environments.");
    }
    return new Project(
        invocation,
        sqlPaths,
        settingsFiles.isEmpty()
            ? null
            : SettingsFile.read(settingsFiles.get(0), invocation.environment()));
  }

  public Invocation invocation() {
    return invocation;
  }

  /** The storage folder that the settings file names, as an absolute path or a URI. */
  public @Nullable String storage() {
    return file == null ? null : file.storage();
  }

  public boolean continuous() {
    return file != null && file.continuous();
  }

  public Map<String, Setting> settings() {
    return Collections.unmodifiableMap(settings);
  }

  /** A pipeline with the settings, and no declarations yet. */
  public PipelineBuilder blank() {
    PipelineBuilder pipeline = new PipelineBuilder(name());
    if (file != null) {
      file.applyTo(pipeline);
    }
    settings.forEach(
        (key, value) -> pipeline.setting(key, value.sql(), places.getOrDefault(key, COMMAND_LINE)));
    return pipeline;
  }

  /** Parses and checks the pipeline. */
  public PipelineDefinition define(LoopRows loopRows) throws IOException {
    PipelineBuilder pipeline = blank();
    Set<Path> seen = new HashSet<>();
    for (Path path : sqlFiles()) {
      if (seen.add(path.toAbsolutePath().normalize())) {
        Sql.declare(SqlFile.read(path), settings, loopRows, pipeline);
      }
    }
    PipelineDefinition definition = pipeline.build();
    if (definition.tables().isEmpty()) {
      throw new DefinitionException(
          "The pipeline declares no tables. Add a STREAMING TABLE or a MATERIALIZED VIEW.");
    }
    return definition;
  }

  private List<Path> sqlFiles() throws IOException {
    List<Path> files = new ArrayList<>();
    if (file != null) {
      boolean unstated = !file.hasLibraries() && sqlPaths.isEmpty();
      files.addAll(unstated ? SqlFiles.at(file.folder(), Place.NOWHERE) : file.libraries());
    }
    for (Path path : sqlPaths) {
      files.addAll(SqlFiles.at(path, Place.NOWHERE));
    }
    return files;
  }

  private String name() {
    String stated = file == null ? null : file.name();
    if (stated != null || invocation.paths().isEmpty()) {
      return Objects.requireNonNullElse(stated, "pipeline");
    }
    Path first = invocation.paths().get(0).toAbsolutePath().normalize();
    return String.valueOf(first.getFileName()).replaceFirst("\\.\\w+$", "");
  }
}
