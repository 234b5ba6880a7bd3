package dev.lakebeam.delta.internal.upkeep;

import dev.lakebeam.delta.internal.log.AddFile;
import java.io.Serializable;
import java.util.List;

/**
 * Files of one partition whose rows move into new files.
 *
 * @param order {@link Clustering#NONE} copies the rows in order into one file
 */
record Rewrite(List<AddFile> files, Clustering order) implements Serializable {
  static Rewrite copy(List<AddFile> files) {
    return new Rewrite(List.copyOf(files), Clustering.NONE);
  }

  long size() {
    return files.stream().mapToLong(AddFile::size).sum();
  }
}
