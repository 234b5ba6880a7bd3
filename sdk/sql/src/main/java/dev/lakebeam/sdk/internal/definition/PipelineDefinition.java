package dev.lakebeam.sdk.internal.definition;

import dev.lakebeam.sdk.internal.expr.SqlSettings;
import java.io.Serializable;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * All that a pipeline declares. The target and the catalogs are already applied: a name in a query
 * is that of a view, of a declared table, or else of a table under the storage folder.
 *
 * @param tables in the order declared
 * @param settings the configuration, with what the command line sets
 * @param groups the members of each group
 * @param notices what to tell the user once, such as settings that have no meaning here
 */
public record PipelineDefinition(
    String name,
    Owner owner,
    List<TableDefinition> tables,
    List<ViewDefinition> views,
    List<FunctionDefinition> functions,
    List<Grant> grants,
    Map<String, String> settings,
    Map<String, List<String>> groups,
    List<String> notices)
    implements Serializable {
  public static final String STATEMENT_TIMEOUT = "STATEMENT_TIMEOUT";

  /** A pipeline of these tables alone, taken unchecked. */
  public static PipelineDefinition of(TableDefinition... tables) {
    return new PipelineDefinition(
        "pipeline",
        Owner.NOBODY,
        List.of(tables),
        List.of(),
        List.of(),
        List.of(),
        Map.of(),
        Map.of(),
        List.of());
  }

  public Optional<TableDefinition> table(String tableName) {
    return tables.stream().filter(table -> table.name().equals(tableName)).findFirst();
  }

  /** Those of statements. Each table has its own. */
  public SqlSettings sqlSettings() {
    return SqlSettings.of(settings);
  }

  /** How long a statement, or the refresh of one table, may take. Zero is no limit. */
  public Duration statementTimeout() {
    return Duration.ofSeconds(Long.parseLong(settings.getOrDefault(STATEMENT_TIMEOUT, "0")));
  }

  /** The settings for file systems, under Hadoop's names. */
  public Map<String, String> hadoopSettings() {
    return hadoopSettings(settings);
  }

  public static Map<String, String> hadoopSettings(Map<String, String> settings) {
    String prefix = "spark.hadoop.";
    Map<String, String> hadoop = new TreeMap<>();
    settings.forEach(
        (name, value) -> {
          if (name.startsWith(prefix)) {
            hadoop.put(name.substring(prefix.length()), value);
          }
        });
    return hadoop;
  }
}
