package dev.lakebeam.transforms.internal.source.files;

import java.io.Serializable;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A file as it was listed.
 *
 * @param path relative to the folder that is read
 */
record InputFile(String path, long size, long modifiedMillis) implements Serializable {
  /** The order of reading, in which later records win ties. */
  static final Comparator<InputFile> ORDER =
      Comparator.comparingLong(InputFile::modifiedMillis).thenComparing(InputFile::path);

  String name() {
    return path.substring(path.lastIndexOf('/') + 1);
  }

  String folder() {
    return path.substring(0, path.lastIndexOf('/') + 1);
  }

  /** The folders from the one that is read, which is empty, down to its own. */
  List<String> foldersDown() {
    return IntStream.rangeClosed(0, path.length())
        .filter(end -> end == 0 || path.charAt(end - 1) == '/')
        .mapToObj(end -> path.substring(0, end))
        .toList();
  }

  /** Whether a name in its path hides it from listings. */
  boolean isSetAside() {
    return path.startsWith("_") || path.contains("/_");
  }
}
