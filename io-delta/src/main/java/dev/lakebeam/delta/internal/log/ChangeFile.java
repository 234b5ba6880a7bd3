package dev.lakebeam.delta.internal.log;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A file of the change feed: the table's columns and {@code _change_type}. */
public record ChangeFile(String path, Map<String, @Nullable String> partitionValues, long size)
    implements FileAction {
  /** The folder of the table that holds them. */
  public static final String FOLDER = "_change_data";
}
