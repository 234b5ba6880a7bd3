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
public record FileRows(
    AddFile file, @Nullable AddFile except, Map<String, Object> constants, Side side)
    implements Serializable {
  /** Which rows of a change file count. */
  public enum Side {
    BOTH,
    /** Deleted rows, and updated ones as they were. */
    BEFORE,
    /** Inserted rows, and updated ones as they became. */
    AFTER
  }

  /** The rows of the file that are not deleted. */
  public static FileRows of(AddFile file) {
    return new FileRows(file, null, Map.of(), Side.BOTH);
  }
}
