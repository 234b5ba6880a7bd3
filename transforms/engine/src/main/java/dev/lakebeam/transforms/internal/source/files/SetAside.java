package dev.lakebeam.transforms.internal.source.files;

import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.storage.Storage;
import dev.lakebeam.transforms.internal.target.Lake;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The files that a listing skips because a name in their path starts with an underscore. */
final class SetAside {
  /** Enough for _done/year/month/day/hour, and an end to any loop of links. */
  private static final int MAX_DEPTH = 6;

  private final Location root;
  private final Map<String, List<InputFile>> byFolder = new HashMap<>();

  SetAside(Location root) {
    this.root = root;
  }

  /** Those set aside in a file's folder, or one above it, with its name or its size and time. */
  List<InputFile> like(InputFile file) throws IOException {
    List<InputFile> found = new ArrayList<>();
    for (String folder : file.foldersDown()) {
      for (InputFile other : in(folder)) {
        if (other.name().equals(file.name())
            || (other.size() == file.size() && other.modifiedMillis() == file.modifiedMillis())) {
          found.add(other);
        }
      }
    }
    return found;
  }

  private List<InputFile> in(String folder) throws IOException {
    List<InputFile> files = byFolder.get(folder);
    if (files == null) {
      files = new ArrayList<>();
      collect(folder, 0, files);
      byFolder.put(folder, files);
    }
    return files;
  }

  private void collect(String folder, int depth, List<InputFile> files) throws IOException {
    Location location =
        folder.isEmpty() ? root : root.resolve(folder.substring(0, folder.length() - 1));
    for (Storage.Entry entry : location.listIfAny()) {
      String name = entry.name();
      if (depth == 0 && (!name.startsWith("_") || name.equals(Lake.OWN_FOLDER))) {
        continue;
      }
      if (!entry.folder()) {
        files.add(new InputFile(folder + name, entry.size(), entry.modifiedMillis()));
      } else if (depth < MAX_DEPTH) {
        collect(folder + name + "/", depth + 1, files);
      }
    }
  }
}
