package dev.lakebeam.delta.internal.data;

import dev.lakebeam.delta.internal.log.AddFile;
import dev.lakebeam.delta.internal.log.Commit;
import dev.lakebeam.delta.internal.log.CommitInfo;
import dev.lakebeam.delta.internal.log.DeletionVector;
import dev.lakebeam.delta.internal.log.FileAction;
import dev.lakebeam.delta.internal.log.FileChanges;
import dev.lakebeam.delta.internal.log.LogPaths;
import dev.lakebeam.delta.internal.log.RemoveFile;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** Reads commits as the rows that they inserted, updated and deleted. */
public final class ChangeFeed {
  private static final Field VERSION = new Field("_commit_version", Primitive.BIGINT);
  private static final Field TIMESTAMP = new Field("_commit_timestamp", Primitive.TIMESTAMP);

  /** The columns that the feed has after the table's. */
  public static final StructType COLUMNS =
      StructType.of(ChangeWriter.CHANGE_TYPE, VERSION, TIMESTAMP);

  private ChangeFeed() {}

  /** A whole version, as if its commit had inserted every row. */
  public static List<FileRows> of(Snapshot snapshot) throws IOException {
    Map<String, Object> inserted =
        constants(snapshot.version(), snapshot.timestamp(), ChangeWriter.INSERT);
    return snapshot.files().stream()
        .map(file -> new FileRows(file, null, inserted, FileRows.Side.BOTH))
        .toList();
  }

  /**
   * A commit's change files or, where it has none, the rows that left and joined the table. Old
   * rows come before new ones, so that of two changes to a key the later is the one that stands.
   */
  public static List<FileRows> of(Commit commit) {
    List<FileRows> changes = new ArrayList<>();
    if (!commit.changeFiles().isEmpty()) {
      Map<String, Object> constants = constants(commit.version(), commit.timestamp(), null);
      for (FileRows.Side side : List.of(FileRows.Side.BEFORE, FileRows.Side.AFTER)) {
        commit
            .changeFiles()
            .forEach(
                file -> changes.add(new FileRows(readable(file, null), null, constants, side)));
      }
      return changes;
    }
    return mergedNothing(commit.info()) ? changes : ofDataFiles(commit);
  }

  /** Rows that are sure to sum to the difference that a commit made, though some may cancel. */
  public static List<FileRows> netOf(Commit commit) {
    return commit.info().hasTrustedFeed() ? of(commit) : ofDataFiles(commit);
  }

  private static List<FileRows> ofDataFiles(Commit commit) {
    return difference(
        commit.removes().stream()
            .filter(RemoveFile::dataChange)
            .map(file -> readable(file, file.deletionVector()))
            .toList(),
        commit.adds().stream().filter(AddFile::dataChange).toList(),
        commit.version(),
        commit.timestamp());
  }

  /** The rows that would leave and join the table, if these changes were committed. */
  public static List<FileRows> of(Location table, FileChanges changes) throws IOException {
    List<AddFile> removed = new ArrayList<>(changes.removes());
    List<AddFile> added = new ArrayList<>(changes.adds());
    for (FileChanges.Deletion deletion : changes.unitedDeletions()) {
      RoaringBitmap gone =
          RoaringBitmap.or(deletion.positions(), deletion.file().deletedPositions(table));
      removed.add(deletion.file());
      added.add(readable(deletion.file(), DeletionVector.store(table, gone)));
    }
    return difference(removed, added, 0, 0);
  }

  private static List<FileRows> difference(
      List<AddFile> removed, List<AddFile> added, long version, long millis) {
    Map<String, AddFile> before = new LinkedHashMap<>();
    Map<String, AddFile> after = new LinkedHashMap<>();
    removed.forEach(file -> before.put(LogPaths.canonical(file.path()), file));
    for (AddFile file : added) {
      CarriedRows carried = CarriedRows.of(file);
      AddFile source = carried == null ? null : before.get(LogPaths.canonical(carried.from()));
      // A copy without some rows is as good as its source with a deletion vector.
      AddFile shown =
          carried != null && source != null && source.deletedRows() == carried.deletedBefore()
              ? readable(source, carried.without())
              : file;
      after.put(LogPaths.canonical(shown.path()), shown);
    }
    List<FileRows> changes = new ArrayList<>();
    addDifference(before, after, constants(version, millis, ChangeWriter.DELETE), changes);
    addDifference(after, before, constants(version, millis, ChangeWriter.INSERT), changes);
    return changes;
  }

  /** Spark's MERGE may rewrite files and change no row, and then it writes no change files. */
  private static boolean mergedNothing(CommitInfo info) {
    Map<String, String> metrics = info.metrics();
    return info.operation().equals("MERGE")
        && Stream.of("numTargetRowsInserted", "numTargetRowsUpdated", "numTargetRowsDeleted")
            .allMatch(name -> "0".equals(metrics.get(name)));
  }

  /** Adds the rows of some files, less those that the same files have on the other side. */
  private static void addDifference(
      Map<String, AddFile> files,
      Map<String, AddFile> others,
      Map<String, Object> constants,
      List<FileRows> into) {
    files.forEach(
        (path, file) -> {
          AddFile other = others.get(path);
          if (other == null || other.deletedRows() > 0) {
            into.add(new FileRows(file, other, constants, FileRows.Side.BOTH));
          }
        });
  }

  private static AddFile readable(FileAction file, @Nullable DeletionVector deleted) {
    return new AddFile(
        file.path(),
        file.partitionValues(),
        Math.max(0, file.size()),
        0,
        true,
        null,
        deleted,
        Map.of());
  }

  private static Map<String, Object> constants(long version, long millis, @Nullable String type) {
    return type == null
        ? Map.of(VERSION.name(), version, TIMESTAMP.name(), millis * 1000)
        : Map.of(
            VERSION.name(),
            version,
            TIMESTAMP.name(),
            millis * 1000,
            ChangeWriter.CHANGE_TYPE.name(),
            type);
  }
}
