package dev.lakebeam.delta.internal.changes;

import dev.lakebeam.delta.internal.columns.ColumnHistory;
import dev.lakebeam.delta.internal.data.CarriedRows;
import dev.lakebeam.delta.internal.data.ChangeFeed;
import dev.lakebeam.delta.internal.data.FileRows;
import dev.lakebeam.delta.internal.data.Undone;
import dev.lakebeam.delta.internal.log.AddFile;
import dev.lakebeam.delta.internal.log.Commit;
import dev.lakebeam.delta.internal.log.DeltaLog;
import dev.lakebeam.delta.internal.log.Metadata;
import dev.lakebeam.delta.internal.log.RemoveFile;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.delta.internal.log.TableProperties;
import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Finds the rows that a table's commits give to a stream. It takes them in order. */
public final class CommitReader {
  /** What becomes of a commit that updates or deletes rows. */
  public enum Changes {
    FAIL,
    SKIP_DELETES,
    SKIP,
    READ
  }

  /** The table, and its reader's words for what can go wrong. */
  public interface Subject extends Serializable {
    String name();

    DeltaLog log();

    DataException problem(String message);

    /** The sentence says why the table cannot be read on from where it was left. */
    DataException cannotGoOn(String sentence);

    /** The refusal of a commit that did more than append. */
    DataException changedRows(Commit commit);
  }

  private final Subject table;
  private final Changes changes;
  private final Snapshot latest;
  private @Nullable Boolean hadFeed;
  private boolean updated;
  private long skippedCommits;
  private long skippedRows;
  private boolean skippedAtMost;

  /** Takes whether the table recorded its changes before the first commit, if that is known. */
  public CommitReader(Subject table, Changes changes, Snapshot latest, @Nullable Boolean hadFeed) {
    this.table = table;
    this.changes = changes;
    this.latest = latest;
    this.hadFeed = hadFeed;
    if (changes == Changes.READ) {
      checkFeed();
    }
  }

  private void checkFeed() {
    if (!latest.metadata().hasChangeFeed()) {
      throw table.problem(
          "%s records no change feed to read. Set its table property %s = true."
              .formatted(table.name(), TableProperties.CHANGE_FEED));
    }
    for (String name : ChangeFeed.COLUMNS.names()) {
      if (latest.schema().has(name)) {
        throw table.problem(
            "%s has a column %s, a name that its change feed needs. Rename the column."
                .formatted(table.name(), name));
      }
    }
  }

  public Commit commit(long version) throws IOException {
    Commit commit = table.log().commit(version);
    if (commit == null) {
      throw table.cannotGoOn(
          "the log of %s no longer holds version %d, which has not been read."
              .formatted(table.name(), version));
    }
    return commit;
  }

  /** All rows of a version, in an order that does not depend on how its log was read. */
  public List<FileRows> rowsOf(Snapshot snapshot, boolean repeatable) throws IOException {
    List<FileRows> rows =
        new ArrayList<>(
            changes == Changes.READ
                ? ChangeFeed.of(snapshot)
                : snapshot.files().stream().map(FileRows::of).toList());
    if (repeatable) {
      rows.sort(
          Comparator.comparing(
              FileRows::file,
              Comparator.comparingLong(AddFile::modificationTime).thenComparing(AddFile::path)));
    }
    hadFeed = snapshot.metadata().hasChangeFeed();
    return rows;
  }

  public List<FileRows> rowsOf(Commit commit) throws IOException {
    Metadata metadata = commit.metadata();
    hadFeed = metadata == null ? hadFeed : Boolean.valueOf(metadata.hasChangeFeed());
    if (changes == Changes.READ) {
      if (commit.removesRows() && !hadFeed(commit.version())) {
        throw table.cannotGoOn(
            "%s changed rows of %s while %s was off, so its changes are not known."
                .formatted(commit.describe(), table.name(), TableProperties.CHANGE_FEED));
      }
      // A deleted row is no loss, but an updated one has values that only the feed has given.
      updated |=
          commit.removesRows()
              && !Set.of("DELETE", Undone.ERASE).contains(commit.info().operation());
      return ChangeFeed.of(commit);
    } else if (!commit.removesRows()) {
      return commit.adds().stream().filter(AddFile::dataChange).map(FileRows::of).toList();
    } else if (commit.info().operation().equals(Undone.ERASE)
        || (changes != Changes.FAIL && onlyDeletes(commit))) {
      return List.of();
    } else if (changes == Changes.SKIP) {
      countSkipped(commit);
      return List.of();
    }
    throw table.changedRows(commit);
  }

  public boolean isKnownToHaveFeed() {
    return Boolean.TRUE.equals(hadFeed);
  }

  private boolean hadFeed(long version) throws IOException {
    if (hadFeed == null) {
      hadFeed = table.log().at(version).metadata().hasChangeFeed();
    }
    return hadFeed;
  }

  /** Whether the change feed has given an update. */
  public boolean updated() {
    return updated;
  }

  private static boolean onlyDeletes(Commit commit) {
    return commit.info().operation().equals("DELETE") || newFiles(commit).isEmpty();
  }

  /** A file that comes back with a deletion vector, or as a copy, has no new row. */
  private static List<AddFile> newFiles(Commit commit) {
    Set<String> masked =
        commit.removes().stream().map(RemoveFile::path).collect(Collectors.toSet());
    return commit.adds().stream()
        .filter(
            file -> file.dataChange() && !(file.deletedRows() > 0 && masked.contains(file.path())))
        .filter(file -> !CarriedRows.comeFrom(file, masked))
        .toList();
  }

  private void countSkipped(Commit commit) {
    String operation = commit.info().operation();
    String inserted =
        operation.equals("UPDATE") ? "0" : commit.info().metrics().get("numTargetRowsInserted");
    boolean exact = inserted != null && inserted.matches("\\d{1,18}");
    long rows =
        exact
            ? Long.parseLong(inserted)
            : newFiles(commit).stream().mapToLong(file -> Math.max(1, file.physicalRows())).sum();
    skippedCommits += rows > 0 ? 1 : 0;
    skippedRows += rows;
    skippedAtMost |= !exact;
  }

  /** Says how many new rows were passed over, if any were. */
  public List<String> notices() {
    return skippedRows == 0
        ? List.of()
        : List.of(
            "skipChangeCommits passed over %s%d new %s of %s, in %d %s that also changed rows. To take them, use readChangeFeed or a materialized view."
                .formatted(
                    skippedAtMost ? "up to " : "",
                    skippedRows,
                    skippedRows == 1 ? "row" : "rows",
                    table.name(),
                    skippedCommits,
                    skippedCommits == 1 ? "commit" : "commits"));
  }

  /** The rows of some versions, with the table's newest columns. */
  public Source scan(SortedMap<Long, List<FileRows>> rows) throws IOException {
    for (Map.Entry<Long, List<FileRows>> commit : rows.entrySet()) {
      for (Set<String> given :
          commit.getValue().stream()
              .map(part -> part.file().partitionValues().keySet())
              .distinct()
              .toList()) {
        checkPartitions(given, commit.getKey());
      }
    }
    return ColumnHistory.scan(
        latest, changes == Changes.READ ? ChangeFeed.COLUMNS : StructType.EMPTY, rows);
  }

  /** A file from before the table was partitioned anew would give NULL for some columns. */
  private void checkPartitions(Set<String> given, long version) throws IOException {
    List<String> columns = latest.metadata().physicalPartitionColumns();
    // Spark leaves the NULLs out of a removed file's values.
    if (given.size() < columns.size()
        && wasPartitionedBy(columns, version)
        && wasPartitionedBy(columns, Math.max(0, version - 1))) {
      return;
    }
    if (given.size() != columns.size()
        || !(given.stream().allMatch(name -> columns.stream().anyMatch(name::equalsIgnoreCase))
            || !ColumnHistory.conversionsSince(version, latest).isEmpty())) {
      throw table.cannotGoOn(
          "the files of version %d are not partitioned as %s is now."
              .formatted(version, table.name()));
    }
  }

  private boolean wasPartitionedBy(List<String> columns, long version) throws IOException {
    return table.log().at(version).metadata().physicalPartitionColumns().equals(columns);
  }
}
