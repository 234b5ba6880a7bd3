package dev.lakebeam.delta.internal.data;

import dev.lakebeam.delta.internal.log.AddFile;
import java.io.Serializable;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Rows of one file, as a scan reads them.
 *
 * @param except the same file with another deletion vector; the rows that it still has are left out
 * @param constants boxed values, by name, of columns that the scan adds to the table's
 */
public record FileRows(AddFile file, @Nullable AddFile except, Map<String, Object> constants)
    implements Serializable {
  /** The rows of the file that are not deleted. */
  public static FileRows of(AddFile file) {
    return new FileRows(file, null, Map.of());
  }
}
