package dev.lakebeam.sdk.internal.definition;

import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.NearestName;
import dev.lakebeam.sdk.internal.expr.SqlSettings;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * Sorts settings and {@code pipelines.*} table properties into those that are honoured, those that
 * only mean something on Databricks' service, and those that are refused.
 */
final class PipelineSettings {
  private static final String OURS = "pipelines.";
  private static final String TABLE_DEFAULTS = "spark.databricks.delta.properties.defaults.";
  private static final String TRIGGER_INTERVAL = "pipelines.trigger.interval";

  /** What a value must look like, by property. */
  private static final Map<String, Shape> PROPERTIES =
      Map.of(
          "pipelines.reset.allowed",
          Shape.BOOLEAN,
          "pipelines.autoOptimize.managed",
          Shape.BOOLEAN,
          "pipelines.autoOptimize.zOrderCols",
          Shape.TEXT,
          "pipelines.cdc.tombstoneGCThresholdInSeconds",
          Shape.COUNT,
          "pipelines.multiplex.maxTables",
          Shape.COUNT,
          "pipelines.refresh.timeout",
          Shape.PERIOD,
          TRIGGER_INTERVAL,
          Shape.PERIOD);

  private static final List<String> SERVICE_ONLY =
      List.of(
          "pipelines.channel",
          "pipelines.cluster",
          "pipelines.enzyme.",
          "pipelines.maxflowretryattempts",
          "pipelines.numupdateretryattempts",
          "pipelines.numstreamretryattempts",
          "pipelines.applychangespreviewenabled",
          "pipelines.enabletrackhistory",
          "delta.tunefilesizesforrewrites",
          "spark.databricks.",
          "spark.driver.",
          "spark.executor.",
          "spark.master",
          "spark.sql.adaptive.",
          "spark.sql.shuffle.partitions");

  private static final String CASE_SENSITIVE = "spark.sql.casesensitive";
  private static final List<String> OF_SQL = List.of(SqlSettings.ZONE, SqlSettings.ANSI);

  private enum Shape {
    BOOLEAN("(?i)true|false", "true or false"),
    COUNT("\\d{1,15}", "a whole number"),
    PERIOD(
        "(?i)(\\d{1,9}) *(millisecond|second|minute|hour|day)s?", "a period such as '30 seconds'"),
    TEXT("(?s).*", "text");

    private final Pattern pattern;
    private final String description;

    Shape(String pattern, String description) {
      this.pattern = Pattern.compile(pattern);
      this.description = description;
    }
  }

  private final Map<String, String> values = new LinkedHashMap<>();
  private final Set<String> ignored = new LinkedHashSet<>();

  void set(String key, String value, Place place) {
    String lower = key.toLowerCase(Locale.ROOT);
    for (String known : OF_SQL) {
      if (known.equalsIgnoreCase(key)) {
        SqlSettings.check(known, value, place);
        values.put(known, value);
        return;
      }
    }
    if (isServiceOnly(lower) && !lower.startsWith(TABLE_DEFAULTS)) {
      ignore(key);
    } else if (key.equalsIgnoreCase(PipelineDefinition.STATEMENT_TIMEOUT)) {
      if (!value.strip().matches("\\d{1,9}")) {
        throw new DefinitionException(
            place, key + " is '" + value + "', but must be a number of seconds.");
      }
      values.put(PipelineDefinition.STATEMENT_TIMEOUT, value.strip());
      return;
    } else if (lower.startsWith(OURS)) {
      put(values, key, value, place);
      return;
    } else if (lower.startsWith("spark.sql.")
        && !(lower.equals(CASE_SENSITIVE) && value.equalsIgnoreCase("false"))) {
      throw new DefinitionException(
          place,
          "The setting %s = %s is not supported. Of the spark.sql settings, only %s change what SQL does."
              .formatted(key, value, String.join(" and ", OF_SQL)));
    }
    values.put(key, value);
  }

  SqlSettings sql() {
    return SqlSettings.of(values);
  }

  /** Puts the SQL settings back as they were among earlier values. */
  void restoreSql(Map<String, String> earlier) {
    OF_SQL.forEach(key -> values.compute(key, (same, present) -> earlier.get(key)));
  }

  void ignore(String setting) {
    ignored.add(setting);
  }

  Map<String, String> values() {
    return Collections.unmodifiableMap(new LinkedHashMap<>(values));
  }

  List<String> notices() {
    return ignored.isEmpty()
        ? List.of()
        : List.of(
            "These settings only mean something on Databricks, and are ignored: "
                + String.join(", ", ignored)
                + ".");
  }

  /**
   * The table with its properties checked, and the pipeline's own filling in those that it lacks.
   */
  TableDefinition applyTo(TableDefinition table) {
    Map<String, String> properties = new LinkedHashMap<>();
    for (Map.Entry<String, String> property : table.properties().entrySet()) {
      String lower = property.getKey().toLowerCase(Locale.ROOT);
      if (isServiceOnly(lower)) {
        ignore(property.getKey());
      } else if (!lower.startsWith(OURS)) {
        properties.put(property.getKey(), property.getValue());
      } else {
        put(properties, property.getKey(), property.getValue(), table.place());
      }
    }
    String interval = properties.getOrDefault(TRIGGER_INTERVAL, values.get(TRIGGER_INTERVAL));
    values.forEach(
        (key, value) -> {
          if (PROPERTIES.containsKey(key) && !key.equals(TRIGGER_INTERVAL)) {
            properties.putIfAbsent(key, value);
          } else if (key.toLowerCase(Locale.ROOT).startsWith(TABLE_DEFAULTS)) {
            String property = "delta." + key.substring(TABLE_DEFAULTS.length());
            if (isServiceOnly(property.toLowerCase(Locale.ROOT))) {
              ignore(key);
            } else if (properties.keySet().stream().noneMatch(property::equalsIgnoreCase)) {
              properties.put(property, value);
            }
          }
        });
    TableDefinition.Builder changed = table.toBuilder().properties(properties);
    if (table.schedule() == null && interval != null) {
      changed.schedule(new Schedule.Every(period(interval)));
    }
    return changed.build();
  }

  private static boolean isServiceOnly(String lowerCaseKey) {
    return SERVICE_ONLY.stream().anyMatch(lowerCaseKey::startsWith);
  }

  /** Stores a checked property under its proper spelling. */
  private static void put(Map<String, String> into, String key, String value, Place place) {
    for (Map.Entry<String, Shape> known : PROPERTIES.entrySet()) {
      if (known.getKey().equalsIgnoreCase(key)) {
        Shape shape = known.getValue();
        if (!shape.pattern.matcher(value.strip()).matches()) {
          throw new DefinitionException(
              place, "%s is '%s', but must be %s.".formatted(key, value, shape.description));
        }
        into.put(
            known.getKey(), shape == Shape.TEXT ? value : value.strip().toLowerCase(Locale.ROOT));
        return;
      }
    }
    throw new DefinitionException(
        place,
        key + " is not supported." + NearestName.hint(key, new TreeSet<>(PROPERTIES.keySet())));
  }

  private static Duration period(String checked) {
    MatchResult parts = Shape.PERIOD.pattern.matcher(checked).results().findFirst().orElseThrow();
    String unit = parts.group(2).replace("millisecond", "milli").toUpperCase(Locale.ROOT) + "S";
    return Duration.of(Long.parseLong(parts.group(1)), ChronoUnit.valueOf(unit));
  }
}
