package dev.lakebeam.delta;

import dev.lakebeam.sdk.DefinitionException;
import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Where a Delta table is, and how to lay it out if it has to be created. Making one touches no
 * storage.
 *
 * <pre>{@code
 * DeltaTable orders =
 *     DeltaTable.at("s3a://lake/orders")
 *         .partitionedBy("day")
 *         .withProperty("delta.enableChangeDataFeed", "true")
 *         .withFileSystemSetting("fs.s3a.secret.key", "{{secrets/lake/key}}");
 * }</pre>
 *
 * @param path a local folder, or the URI of one on a Hadoop file system
 * @param partitionColumns if empty, an existing table keeps its own
 * @param properties table properties, set with the next commit
 * @param fileSystemSettings Hadoop's settings for reaching the path
 */
public record DeltaTable(
    String path,
    List<String> partitionColumns,
    Map<String, String> properties,
    Map<String, String> fileSystemSettings)
    implements Serializable {

  /** Checks and copies the parts. */
  public DeltaTable {
    if (path.isBlank()) {
      throw new DefinitionException("A table's path is empty");
    }
    partitionColumns = List.copyOf(partitionColumns);
    properties = Map.copyOf(properties);
    fileSystemSettings = Map.copyOf(fileSystemSettings);
  }

  /** The table in this folder. A relative path starts where the pipeline is constructed. */
  public static DeltaTable at(String path) {
    return new DeltaTable(path, List.of(), Map.of(), Map.of());
  }

  /** This table, with a folder for each combination of values of these columns. */
  public DeltaTable partitionedBy(String... columns) {
    return new DeltaTable(path, List.of(columns), properties, fileSystemSettings);
  }

  /** This table, with one more table property. */
  public DeltaTable withProperty(String name, String value) {
    return new DeltaTable(
        path, partitionColumns, plus(properties, name, value), fileSystemSettings);
  }

  /**
   * This table, with one more Hadoop setting. Settings travel in the job graph, so write a secret
   * as <code>{{secrets/scope/key}}</code>, which each worker looks up for itself.
   */
  public DeltaTable withFileSystemSetting(String name, String value) {
    return new DeltaTable(
        path, partitionColumns, properties, plus(fileSystemSettings, name, value));
  }

  /** The path alone, since a setting may hold a password. */
  @Override
  public String toString() {
    return path;
  }

  private static Map<String, String> plus(Map<String, String> map, String name, String value) {
    Map<String, String> more = new HashMap<>(map);
    more.put(name, value);
    return more;
  }
}
