package dev.lakebeam.transforms.internal.refresh;

import static java.util.stream.Collectors.joining;

import dev.lakebeam.sdk.internal.definition.DefinitionText;
import dev.lakebeam.sdk.internal.definition.FlowDefinition;
import dev.lakebeam.sdk.internal.definition.FunctionDefinition;
import dev.lakebeam.sdk.internal.definition.PipelineDefinition;
import dev.lakebeam.sdk.internal.definition.TableDefinition;
import dev.lakebeam.sdk.internal.definition.ViewDefinition;
import dev.lakebeam.sdk.internal.expr.SqlSettings;
import dev.lakebeam.sdk.internal.json.JsonObject;
import dev.lakebeam.sdk.internal.sql.ast.QueryPrinter;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A table's definition as storage keeps it, part by part, to tell what an edit changed. Strings and
 * the values of settings may be secret, so only a digest covers them.
 *
 * @param parts by a name such as "flow orders" or "rule has_id"
 */
public record StoredDefinition(Map<String, Part> parts) implements Serializable {
  private static final String ZONE = "time zone";
  private static final String LEFT_OUT = "…";
  private static final Pattern STRING_OR_NUMBER =
      Pattern.compile("`[^`]*+`|('(?:[^'\\\\]++|\\\\.)*+')|\\b(\\d[\\d.]*+)", Pattern.DOTALL);

  record Part(String digest, String shown) implements Serializable {}

  static StoredDefinition of(
      TableDefinition table, Collection<ViewDefinition> views, PipelineDefinition pipeline) {
    Map<String, String> texts = new TreeMap<>(Map.of("table", DefinitionText.of(table)));
    if (!table.sqlSettings().isUtc()) {
      texts.put(ZONE, table.sqlSettings().zoneName());
    }
    table.rules().forEach(rule -> texts.put("rule " + rule.name(), DefinitionText.of(rule)));
    table
        .ruleSources()
        .forEach(rules -> texts.put("rules tagged " + rules.tag(), DefinitionText.of(rules)));
    for (FlowDefinition flow : table.flows()) {
      texts.put(
          table.flows().size() == 1 ? "query" : "flow " + flow.name(), DefinitionText.of(flow));
    }
    for (ViewDefinition view : views) {
      texts.put("view " + view.name(), QueryPrinter.print(view.query()));
      view.rules()
          .forEach(
              rule ->
                  texts.put("rule " + view.name() + "." + rule.name(), DefinitionText.of(rule)));
    }
    for (FunctionDefinition function :
        Fingerprint.called(List.copyOf(texts.values()), pipeline.functions())) {
      texts.put("function " + function.name(), DefinitionText.of(function));
    }
    Map<String, Part> parts = new TreeMap<>();
    texts.forEach(
        (name, text) ->
            parts.put(
                name,
                new Part(
                    Fingerprint.digest(text),
                    name.equals(ZONE) ? text : shown(text, pipeline.settings().values()))));
    return new StoredDefinition(parts);
  }

  static StoredDefinition of(JsonObject json) {
    Map<String, Part> parts = new TreeMap<>();
    for (String name : json.members().keySet()) {
      parts.put(
          name, new Part(json.object(name).string("digest"), json.object(name).string("text")));
    }
    return new StoredDefinition(parts);
  }

  JsonObject toJson() {
    JsonObject json = new JsonObject();
    parts.forEach(
        (name, part) ->
            json.put(name, new JsonObject().put("digest", part.digest).put("text", part.shown)));
    return json;
  }

  /** The time zone that the table is computed in. */
  String zone() {
    Part zone = parts.get(ZONE);
    return zone == null ? SqlSettings.DEFAULT.zoneName() : zone.shown;
  }

  /** Each part that differs, with its text before and after. None if the earlier is not known. */
  List<JsonObject> changesSince(StoredDefinition earlier) {
    Set<String> names = new TreeSet<>(parts.keySet());
    names.addAll(earlier.parts.keySet());
    List<JsonObject> changes = new ArrayList<>();
    for (String name : earlier.parts.isEmpty() ? Set.<String>of() : names) {
      Part before = earlier.parts.get(name);
      Part after = parts.get(name);
      if (before == null || after == null || !before.digest.equals(after.digest)) {
        changes.add(
            new JsonObject()
                .put("part", name)
                .put("change", before == null ? "added" : after == null ? "removed" : "changed")
                .put("before", before == null ? null : before.shown)
                .put("after", after == null ? null : after.shown));
      }
    }
    return changes;
  }

  /** The changes in a few words, such as "query changed, rule has_id added". */
  static String describe(List<JsonObject> changes) {
    return changes.stream()
        .map(it -> it.string("part") + " " + it.string("change"))
        .collect(joining(", "));
  }

  /** Text in SQL's manner, such as a plan's, as it may be stored. */
  static String withoutStrings(String text) {
    return shown(text, List.of());
  }

  private static String shown(String text, Collection<String> settings) {
    return STRING_OR_NUMBER
        .matcher(text)
        .replaceAll(
            found -> {
              if (found.group(1) != null) {
                return "'" + LEFT_OUT + "'";
              }
              boolean wasSet =
                  found.group(2) != null
                      && settings.stream()
                          .anyMatch(
                              value ->
                                  value.contains(found.group()) && value.matches("[-+\\d.eE]+"));
              return wasSet ? LEFT_OUT : Matcher.quoteReplacement(found.group());
            });
  }
}
