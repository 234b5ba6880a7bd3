package dev.lakebeam.transforms.internal.project;

import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.internal.NearestName;
import dev.lakebeam.sdk.internal.definition.PipelineDefinition;
import dev.lakebeam.sdk.internal.definition.TableDefinition;
import dev.lakebeam.sdk.internal.definition.TableNames;
import dev.lakebeam.sdk.internal.json.JsonObject;
import dev.lakebeam.sdk.internal.sql.Written;
import dev.lakebeam.sdk.internal.sql.ast.Relation;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.transforms.internal.refresh.NotedRuns;
import dev.lakebeam.transforms.internal.target.Lake;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiPredicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Notes, in the storage, how each pipeline was last run, so that statements can find a table's
 * definition from its name.
 */
public final class RunNotes {

  private static final Pattern WITHHELD_WORD = Pattern.compile("(.*)\\$\\{([\\w.-]+)}");

  private final Lake lake;

  public RunNotes(Lake lake) {
    this.lake = lake;
  }

  /** Writes only if something differs from the last run of the same files. */
  public void note(Invocation invocation, PipelineDefinition pipeline, List<Written> statements)
      throws IOException {
    Set<String> used = new HashSet<>();
    Set<String> inPaths = new HashSet<>();
    for (Written statement : statements) {
      used.addAll(statement.settings().keySet());
      // A loop's variable may have a setting's name.
      statement
          .settings()
          .forEach(
              (name, setting) -> {
                if (statement.inPaths().contains(name)
                    && setting.sql().equals(invocation.settings().get(name))) {
                  inPaths.add(name);
                }
              });
    }
    Map<String, String> stored = new TreeMap<>();
    List<String> withheld = new ArrayList<>();
    invocation
        .settings()
        .forEach(
            (name, value) -> {
              if (StoredSettings.isSafe(value, inPaths.contains(name))) {
                stored.put(name, value);
              } else if (used.contains(name) || name.contains(".")) {
                withheld.add(name);
              }
            });
    List<String> paths = invocation.paths().stream().map(RunNotes::absolute).toList();
    List<String> tables = pipeline.tables().stream().map(TableDefinition::name).toList();
    byte[] bytes =
        new JsonObject()
            .put("format", NotedRuns.FORMAT)
            .put("folder", absolute(invocation.workingFolder()))
            .put("environment", invocation.environment())
            .put("paths", paths)
            .put("recipe", invocation.recipe())
            .put("tables", tables)
            .put("withheld", withheld)
            .put("settings", JsonObject.of(stored))
            .toBytes();
    String identity = (paths.isEmpty() ? tables : paths) + " " + invocation.environment();
    Location file =
        NotedRuns.folder(lake).resolve(Integer.toHexString(identity.hashCode()) + ".json");
    if (!file.exists() || !Arrays.equals(file.readAll(), bytes)) {
      file.put(bytes);
    }
  }

  /**
   * The latest noted run of a pipeline that declares the table, or routes to it.
   *
   * @param given settings that override the noted ones, and must include those that were withheld
   */
  public Invocation find(Relation.Table table, Map<String, String> given) throws IOException {
    List<JsonObject> notes = NotedRuns.newestFirst(lake);
    BiPredicate<String, String> routes =
        (declared, name) -> declared.contains("{") && TableNames.matches(declared, name);
    for (BiPredicate<String, String> writes :
        List.<BiPredicate<String, String>>of(String::equals, routes)) {
      for (JsonObject note : notes) {
        if (note.list("tables", String.class).stream()
            .anyMatch(it -> writes.test(it, table.name()))) {
          return invocation(note, given, table);
        }
      }
    }
    List<String> known =
        notes.stream().flatMap(it -> it.list("tables", String.class).stream()).toList();
    throw new DefinitionException(
        table.place(),
        "No pipeline that has run on this storage declares %s. Run its pipeline with lakebeam run.%s"
            .formatted(table.name(), NearestName.hint(table.name(), known)));
  }

  public boolean declares(Relation.Table table) throws IOException {
    return NotedRuns.newestFirst(lake).stream()
        .anyMatch(it -> it.list("tables", String.class).contains(table.name()));
  }

  private static Invocation invocation(
      JsonObject note, Map<String, String> given, Relation.Table table) {
    Set<String> missing = new TreeSet<>(note.list("withheld", String.class));
    List<String> recipe = new ArrayList<>();
    for (String word : note.list("recipe", String.class)) {
      Matcher withheld = WITHHELD_WORD.matcher(word);
      if (withheld.matches()) {
        missing.add(withheld.group(2));
      }
      recipe.add(withheld.matches() ? withheld.group(1) + given.get(withheld.group(2)) : word);
    }
    missing.removeAll(given.keySet());
    if (!missing.isEmpty()) {
      throw StoredSettings.needed(table.place(), table.name(), missing);
    }
    Map<String, String> settings = new LinkedHashMap<>(note.object("settings").asStrings());
    settings.putAll(given);
    return new Invocation(
        note.list("paths", String.class).stream().map(Path::of).toList(),
        note.stringOrNull("environment"),
        settings,
        Path.of(note.string("folder")),
        recipe);
  }

  private static String absolute(Path path) {
    return path.toAbsolutePath().normalize().toString();
  }
}
