package dev.lakebeam.transforms.internal.source.files;

import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.transforms.internal.source.files.FileMemory.Entry;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/**
 * What a stream remembers, for another path. Either the files moved there, as when a project's
 * folder is renamed, and must not be read again; or they are where they were.
 *
 * @param from the folder from which the remembered paths count
 */
record Relocation(Map<String, Entry> remembered, Location from, FilePattern.Listing to) {

  /** The entries, with their paths counted from the new folder. */
  Map<String, Entry> carried() throws IOException {
    if (hasMoved()) {
      return remembered;
    }
    Map<String, Entry> stayed = new HashMap<>();
    for (Entry entry : remembered.values()) {
      InputFile file = entry.file();
      String path =
          Path.of(to.folder().path())
              .relativize(Path.of(from.path(), file.path()).normalize())
              .toString();
      stayed.put(path, entry.as(new InputFile(path, file.size(), file.modifiedMillis())));
    }
    return stayed;
  }

  /** Whether the old folder is gone, and the new one has all that was read from it. */
  boolean hasMoved() throws IOException {
    Map<String, InputFile> present = new HashMap<>();
    to.files().forEach(file -> present.put(file.path(), file));
    boolean found = false;
    for (Entry entry : remembered.values()) {
      InputFile file = present.get(entry.file().path());
      boolean here = file != null && entry.starts(file, to.folder());
      // A path that leads out of the folder is of a file from before an earlier change of path.
      if (!here && entry.read() && !entry.moved() && !entry.file().path().startsWith("../")) {
        return false;
      }
      found |= here;
    }
    // Another stream may read what is left in the old folder.
    for (Entry entry : remembered.values()) {
      if (found
          && !entry.moved()
          && !entry.file().path().startsWith("../")
          && from.resolve(entry.file().path()).exists()) {
        return false;
      }
    }
    return found;
  }
}
