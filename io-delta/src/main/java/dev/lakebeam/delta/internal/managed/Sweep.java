package dev.lakebeam.delta.internal.managed;

import dev.lakebeam.delta.internal.data.IdentityValues;
import dev.lakebeam.delta.internal.iceberg.IcebergFolder;
import dev.lakebeam.delta.internal.log.Commit;
import dev.lakebeam.delta.internal.log.ConflictException;
import dev.lakebeam.delta.internal.log.ExpiredLog;
import dev.lakebeam.delta.internal.log.RemoveFile;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.delta.internal.log.TableProperties;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Deletes what no version within the retention period, and no run, can need. */
final class Sweep {
  /** Takes what has expired, in the order in which to delete it. */
  interface Bin {
    void takeFiles(List<Location> files) throws IOException;

    /** Takes a folder that has been emptied, or a file. */
    default void take(Location entry) throws IOException {
      takeFiles(List.of(entry));
    }
  }

  static final Bin DELETING =
      new Bin() {
        @Override
        public void takeFiles(List<Location> files) throws IOException {
          Location.deleteFiles(files);
        }

        @Override
        public void take(Location entry) throws IOException {
          entry.delete();
        }
      };

  private Sweep() {}

  static void table(Snapshot snapshot, Retention retention) throws IOException {
    // First, so that Iceberg's readers are not left with files that are about to go.
    CleanUp.attempt(
        snapshot.table(), () -> IcebergFolder.renew(snapshot, retention.retiredBefore()));
    files(snapshot, retention, DELETING);
    if (!"false"
        .equalsIgnoreCase(snapshot.metadata().properties().get(TableProperties.LOG_CLEAN_UP))) {
      cutLog(snapshot, retention);
    }
  }

  static void files(Snapshot snapshot, Retention retention, Bin bin) throws IOException {
    snapshot.checkWritable();
    ExpiredData.find(snapshot, retention, bin);
    bin.takeFiles(IdentityValues.spentClaims(snapshot, retention.abandonedBefore()));
    ownFiles(snapshot.table(), ExpiredState.ofTable(snapshot), retention, bin);
  }

  private static void cutLog(Snapshot snapshot, Retention retention) throws IOException {
    ExpiredLog log = new ExpiredLog(snapshot, retention.now() - retention.history().toMillis());
    long expired = log.lastVersion();
    long start = log.startFor(expired);
    boolean tellsTooMuch = expired >= 0 && namesRemovedValues(snapshot, start, retention);
    start = tellsTooMuch ? expired : start;
    // A quiet table has no later commit at which the log could start.
    boolean needsCommit = tellsTooMuch && expired == snapshot.version();
    if (needsCommit || ForeignCommits.firstUnread(snapshot) < start) {
      try {
        Snapshot summary = ForeignCommits.summarize(snapshot);

        start = needsCommit && summary.version() == expired + 1 ? summary.version() : start;
      } catch (ConflictException refreshed) {
        return; // That run sweeps in its turn.
      }
    }
    log.cutAt(start, retention.now());
  }

  /**
   * Whether a log that starts at a version would still tell of rows that are gone. Paths hold
   * partition values, and other engines' removals repeat the statistics.
   */
  private static boolean namesRemovedValues(Snapshot snapshot, long start, Retention retention)
      throws IOException {
    Commit first = snapshot.log().commit(start);
    if (first != null && first.dropsValues() && !first.info().isOwn()) {
      return true;
    } else if (snapshot.metadata().partitionColumns().isEmpty()) {
      return false;
    }
    Set<Map<String, @Nullable String>> removed = new HashSet<>();
    Consumer<RemoveFile> note =
        file -> {
          if (file.deletionTimestamp() <= retention.retiredBefore()) {
            removed.add(file.presentPartitionValues());
          }
        };
    snapshot.visitTombstones(note);
    if (first != null) {
      first.removes().forEach(note);
    }
    snapshot.files().forEach(file -> removed.remove(file.presentPartitionValues()));
    return !removed.isEmpty();
  }

  static void ownFiles(Location owner, ExpiredState state, Retention retention, Bin bin)
      throws IOException {
    state.find(retention, bin);
    scratch(owner.resolve(Ledger.TABLE_FOLDER + "/scratch"), retention, bin);
  }

  /** Each run's folder goes whole, and only once nothing in it has been touched for long. */
  static void scratch(Location scratch, Retention retention, Bin bin) throws IOException {
    for (Storage.Entry run : scratch.listIfAny()) {
      List<Location> entries = new ArrayList<>();
      if (collect(scratch, run, entries) < retention.abandonedBefore()) {
        for (Location entry : entries) {
          bin.take(entry);
        }
      }
    }
  }

  /** Adds a tree, each folder after its files, and gives the time of its last change. */
  private static long collect(Location parent, Storage.Entry entry, List<Location> files)
      throws IOException {
    Location location = parent.resolve(entry.name());
    long newest = entry.modifiedMillis();
    if (entry.folder() && !location.isLink()) {
      for (Storage.Entry child : location.list()) {
        newest = Math.max(newest, collect(location, child, files));
      }
    }
    files.add(location);
    return newest;
  }
}
