package dev.lakebeam.delta.internal.upkeep;

import dev.lakebeam.delta.internal.log.AddFile;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Files of one partition that were sorted together, or a single file that never was. */
record FileGroup(List<AddFile> files, @Nullable String layout) {
  private static final String GROUP_TAG = "lakebeam.group";
  private static final String LAYOUT_TAG = "lakebeam.layout";

  /** The tags of the files that one sort writes. */
  static Map<String, String> newTags(Clustering clustering) {
    return Map.of(GROUP_TAG, UUID.randomUUID().toString(), LAYOUT_TAG, clustering.label());
  }

  /** The tags that a file passes on when it is copied in order. */
  static Map<String, String> keptTags(AddFile file) {
    Map<String, String> kept = new HashMap<>(file.tags());
    kept.keySet().retainAll(Set.of(GROUP_TAG, LAYOUT_TAG));
    return kept;
  }

  /** The groups among some files, in the order of their first files. */
  static List<FileGroup> of(List<AddFile> files) {
    Map<String, FileGroup> groups = new LinkedHashMap<>();
    for (AddFile file : files) {
      groups
          .computeIfAbsent(
              file.tags().getOrDefault(GROUP_TAG, file.path()),
              id -> new FileGroup(new ArrayList<>(), file.tags().get(LAYOUT_TAG)))
          .files
          .add(file);
    }
    return List.copyOf(groups.values());
  }

  static List<AddFile> filesOf(List<FileGroup> groups) {
    return groups.stream().flatMap(group -> group.files.stream()).toList();
  }

  long size() {
    long size = 0;
    for (AddFile file : files) {
      size += file.size();
    }
    return size;
  }

  boolean follows(Clustering clustering) {
    return clustering.label().equals(layout);
  }
}
