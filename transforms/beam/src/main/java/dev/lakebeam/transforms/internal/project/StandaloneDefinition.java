package dev.lakebeam.transforms.internal.project;

import static java.util.Objects.requireNonNull;

import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.Problems;
import dev.lakebeam.sdk.internal.Secrets;
import dev.lakebeam.sdk.internal.definition.PipelineBuilder;
import dev.lakebeam.sdk.internal.definition.Statement;
import dev.lakebeam.sdk.internal.definition.TableDefinition;
import dev.lakebeam.sdk.internal.definition.ViewDefinition;
import dev.lakebeam.sdk.internal.expr.SqlSettings;
import dev.lakebeam.sdk.internal.json.JsonObject;
import dev.lakebeam.sdk.internal.sql.LoopRows;
import dev.lakebeam.sdk.internal.sql.Setting;
import dev.lakebeam.sdk.internal.sql.Sql;
import dev.lakebeam.sdk.internal.sql.SqlFile;
import dev.lakebeam.sdk.internal.sql.Written;
import dev.lakebeam.sdk.internal.sql.ast.Expr;
import dev.lakebeam.sdk.internal.sql.ast.Query;
import dev.lakebeam.sdk.internal.sql.ast.Reads;
import dev.lakebeam.sdk.internal.sql.ast.Relation;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The statement that declared a standalone table or a stored view, with all that it takes to parse
 * it again in the same way.
 *
 * @param name the table's, which a rename may have made differ from that in the statement
 */
public record StandaloneDefinition(String name, JsonObject json) {
  private static final long FORMAT = 1;

  /** Options whose values are credentials, unless they come from a secret or a setting. */
  private static final Pattern CREDENTIAL =
      Pattern.compile("(?i).*(password|secret|token|jaas\\.config|user\\.info|\\.key)");

  /**
   * Keeps a CREATE.
   *
   * @param given the settings from outside the script, which are stored only where that is safe
   * @param names has the target and the catalogs under which it was written
   */
  public static StandaloneDefinition of(
      Statement.Declare create,
      Written written,
      Map<String, Setting> given,
      PipelineBuilder names,
      SqlSettings sql) {
    JsonObject stored = new JsonObject();
    List<String> withheld = new ArrayList<>();
    written
        .settings()
        .forEach(
            (key, setting) -> {
              if (comesFrom(given, key, setting)
                  && !StoredSettings.isSafe(setting.sql(), written.inPaths().contains(key))) {
                withheld.add(key);
              } else {
                stored.put(
                    key,
                    new JsonObject()
                        .put("text", setting.text())
                        .put("sql", setting.sql())
                        .put("folder", setting.folder().toAbsolutePath().toString()));
              }
            });
    if (create.view() != null && !withheld.isEmpty()) {
      throw new DefinitionException(
          create.name().place(),
          "Every reader of the view would need a value for ${%s}, as only those in the path of a source are stored. Write the value itself, or a secret's reference."
              .formatted(withheld.get(0)));
    }
    JsonObject catalogs = new JsonObject();
    for (Relation.Read read : reads(create)) {
      if (read instanceof Relation.Table table
          && !table.byPath()
          && names.resolve(table).byPath()) {
        catalogs.put(table.name(), names.resolve(table).name());
      } else if (read instanceof Relation.TableFunction call) {
        refuseCredentials(
            call, withheld.stream().map(key -> requireNonNull(given.get(key)).sql()).toList());
      }
    }
    return new StandaloneDefinition(
        create.name().name(),
        new JsonObject()
            .put("format", FORMAT)
            .put("view", create.view() != null)
            .put("text", written.text())
            .put("folder", written.folder().toAbsolutePath().toString())
            .put("settings", stored)
            .put("withheld", withheld)
            .put("sql", JsonObject.of(sql.addedTo(Map.of())))
            .put("target", names.storedName("").replaceFirst("\\.$", ""))
            .put("catalogs", catalogs)
            .put("declaredAs", create.name().name()));
  }

  static StandaloneDefinition parse(String name, byte[] bytes) {
    JsonObject json = JsonObject.parse(bytes);
    if (json.number("format") > FORMAT) {
      throw Problems.newerFormat("The definition of " + name);
    }
    return new StandaloneDefinition(name, json);
  }

  public boolean isView() {
    return json.flag("view", false);
  }

  /** The same, with the ALTER that last changed its schedule. */
  public StandaloneDefinition withSchedule(Written alter) {
    if (!alter.settings().isEmpty()) {
      throw new DefinitionException(
          "A schedule is stored as it is written, so it takes no ${...}.");
    }
    return with("schedule", alter.text());
  }

  StandaloneDefinition with(String member, @Nullable String value) {
    return new StandaloneDefinition(name, JsonObject.of(json.members()).put(member, value));
  }

  /** The statements that would make it again. */
  public String text() {
    String declaredAs = json.string("declaredAs");
    String rename =
        name.equals(declaredAs) ? null : "ALTER TABLE " + declaredAs + " RENAME TO " + name;
    SqlSettings sql = sqlSettings();
    return Stream.of(
            sql.isUtc() ? null : "SET " + SqlSettings.ZONE + " = " + sql.zoneName(),
            sql.ansi() ? null : "SET " + SqlSettings.ANSI + " = false",
            json.string("text"),
            rename,
            json.stringOrNull("schedule"))
        .filter(Objects::nonNull)
        .collect(Collectors.joining(";\n"));
  }

  /**
   * The table, with its names resolved.
   *
   * @param given must hold the settings that were withheld
   */
  public TableDefinition table(Map<String, Setting> given) {
    PipelineBuilder names = names();
    List<Statement> statements = statements(given, names);
    names.add(requireNonNull(((Statement.Declare) statements.get(0)).table()).under(sqlSettings()));
    TableDefinition.Builder table = names.build().tables().get(0).toBuilder().name(name);
    if (statements.get(statements.size() - 1) instanceof Statement.SetSchedule alter) {
      table.schedule(alter.schedule());
    }
    return table.build();
  }

  /** The view, with its names resolved. */
  public ViewDefinition view() {
    PipelineBuilder names = names();
    ViewDefinition view =
        requireNonNull(((Statement.Declare) statements(Map.of(), names).get(0)).view());
    return new ViewDefinition(
        name, names.resolve(view.query()), List.of(), List.of(), sqlSettings(), view.place());
  }

  private SqlSettings sqlSettings() {
    return SqlSettings.ofTable(json.object("sql").asStrings(), Place.NOWHERE);
  }

  private PipelineBuilder names() {
    PipelineBuilder names = new PipelineBuilder(name);
    if (!json.string("target").isEmpty()) {
      names.target(json.string("target"), Place.NOWHERE);
    }
    json.object("catalogs").asStrings().forEach(names::catalog);
    return names;
  }

  private List<Statement> statements(Map<String, Setting> given, PipelineBuilder names) {
    List<String> missing =
        json.list("withheld", String.class).stream()
            .filter(key -> !given.containsKey(key))
            .toList();
    if (!missing.isEmpty()) {
      throw StoredSettings.needed(Place.NOWHERE, name, missing);
    }
    Map<String, Setting> settings = new HashMap<>(given);
    for (String key : json.object("settings").members().keySet()) {
      JsonObject stored = json.object("settings").object(key);
      settings.put(
          key,
          new Setting(
              stored.stringOrNull("text"),
              stored.string("sql"),
              Path.of(stored.string("folder")),
              true));
    }
    String text = json.string("text") + "\n;" + Objects.toString(json.stringOrNull("schedule"), "");
    SqlFile file = new SqlFile("definition of " + name, text, Path.of(json.string("folder")));
    return Sql.statements(file, settings, LoopRows.NONE, names);
  }

  /** A SET may pass a given value on under another name. Short ones would match by chance. */
  private static boolean comesFrom(Map<String, Setting> given, String key, Setting setting) {
    return setting.equals(given.get(key))
        || given.values().stream()
            .anyMatch(it -> it.sql().length() > 3 && setting.sql().contains(it.sql()));
  }

  private static List<Relation.Read> reads(Statement.Declare create) {
    List<Query> queries = new ArrayList<>();
    if (create.view() != null) {
      queries.add(create.view().query());
    } else if (create.table() != null) {
      create.table().flows().forEach(flow -> queries.addAll(flow.queries()));
      create.table().ruleSources().forEach(rules -> queries.add(rules.query()));
    }
    return queries.stream().flatMap(query -> Reads.of(query).stream()).toList();
  }

  private static void refuseCredentials(Relation.TableFunction call, List<String> withheldValues) {
    call.options()
        .forEach(
            (option, value) -> {
              if (CREDENTIAL.matcher(option).matches()
                  && value instanceof Expr.Literal literal
                  && literal.value() instanceof String text
                  && !Secrets.isIn(text)
                  && withheldValues.stream().noneMatch(text::contains)) {
                throw new DefinitionException(
                    call.place(),
                    "The value of %s would be stored with the definition. Write its password as {{secrets/scope/key}}."
                        .formatted(option));
              }
            });
  }
}
