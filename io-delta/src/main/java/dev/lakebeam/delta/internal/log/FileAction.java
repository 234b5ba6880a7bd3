package dev.lakebeam.delta.internal.log;

import dev.lakebeam.sdk.internal.storage.Location;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** An action that names a Parquet file. */
public sealed interface FileAction extends Action permits AddFile, RemoveFile, ChangeFile {
  /** As the log holds it: a percent-encoded URI, usually relative to the table. */
  String path();

  /** The text of each partition value by physical column name. A NULL has a null value. */
  Map<String, @Nullable String> partitionValues();

  /** Those that are not NULL, which are all that Spark gives a removed file. */
  default Map<String, @Nullable String> presentPartitionValues() {
    Map<String, @Nullable String> present = new LinkedHashMap<>(partitionValues());
    present.values().removeIf(Objects::isNull);
    return present;
  }

  long size();

  default Location location(Location table) {
    return LogPaths.resolve(table, path());
  }
}
