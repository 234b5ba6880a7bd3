package dev.lakebeam.delta.internal.log;

import java.io.Serializable;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.roaringbitmap.RoaringBitmap;

/**
 * The files that a change adds and takes away. Tasks report these, and the reports are added up.
 *
 * @param removes files as the snapshot gave them
 * @param deletions a file may come several times; the commit unites them with its old vector, and
 *     removes a file that has no rows left
 */
public record FileChanges(
    List<AddFile> adds,
    List<AddFile> removes,
    List<Deletion> deletions,
    List<ChangeFile> changeFiles)
    implements Serializable {
  public static final FileChanges NONE = adding(List.of());

  /** Newly deleted positions, counted from 0, in a file as the snapshot gave it. */
  public record Deletion(AddFile file, RoaringBitmap positions) implements Serializable {}

  public FileChanges {
    adds = List.copyOf(adds);
    removes = List.copyOf(removes);
    deletions = deletions.stream().filter(deletion -> !deletion.positions().isEmpty()).toList();
    changeFiles = List.copyOf(changeFiles);
  }

  public static FileChanges adding(List<AddFile> adds) {
    return new FileChanges(adds, List.of(), List.of(), List.of());
  }

  public static FileChanges replacing(List<AddFile> removes, List<AddFile> adds) {
    return new FileChanges(adds, removes, List.of(), List.of());
  }

  public static FileChanges deleting(AddFile file, RoaringBitmap positions) {
    return new FileChanges(List.of(), List.of(), List.of(new Deletion(file, positions)), List.of());
  }

  public static FileChanges feeding(List<ChangeFile> changeFiles) {
    return new FileChanges(List.of(), List.of(), List.of(), changeFiles);
  }

  public static FileChanges sum(List<FileChanges> parts) {
    return new FileChanges(
        parts.stream().flatMap(part -> part.adds.stream()).toList(),
        parts.stream().flatMap(part -> part.removes.stream()).toList(),
        parts.stream().flatMap(part -> part.deletions.stream()).toList(),
        parts.stream().flatMap(part -> part.changeFiles.stream()).toList());
  }

  public FileChanges plus(FileChanges other) {
    return sum(List.of(this, other));
  }

  /** One deletion for each file that is not removed whole. */
  public List<Deletion> unitedDeletions() {
    Map<AddFile, RoaringBitmap> united = new LinkedHashMap<>();
    deletions.forEach(
        one -> united.computeIfAbsent(one.file(), file -> new RoaringBitmap()).or(one.positions()));
    removes.forEach(united::remove);
    return united.entrySet().stream()
        .map(file -> new Deletion(file.getKey(), file.getValue()))
        .toList();
  }

  public boolean isEmpty() {
    return adds.isEmpty() && removes.isEmpty() && deletions.isEmpty() && changeFiles.isEmpty();
  }

  boolean takesRows() {
    return !removes.isEmpty() || !deletions.isEmpty();
  }
}
