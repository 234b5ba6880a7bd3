package dev.lakebeam.delta.internal.managed;

import dev.lakebeam.delta.internal.log.AddFile;
import dev.lakebeam.delta.internal.log.DeltaLog;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.delta.internal.log.TableChange;
import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.Problem;
import dev.lakebeam.sdk.Remedy;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.storage.Requests;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Commits a decided batch to the tables that follow it, once each whoever else is doing so. */
final class Followers {

  private Followers() {}

  /**
   * The changes as they will be stored. Whatever could refuse one must do so now, because there is
   * no way back from the decision.
   */
  static List<TableChange> checked(List<TableChange> changes, Manifest manifest, BatchId id)
      throws IOException {
    Set<Location> tables = new HashSet<>();
    for (TableChange change : changes) {
      if (!tables.add(change.table())) {
        throw new IllegalArgumentException("a batch has two changes to " + change.table());
      }
    }
    return forEach(changes, change -> change.once(manifest.followerMark(), id.batch()).rebased());
  }

  private static <R> List<R> forEach(
      List<TableChange> changes, Requests.Request<TableChange, R> request) throws IOException {
    boolean remote = changes.stream().anyMatch(change -> change.table().storage().isRemote());
    return Requests.makeAll(changes, remote || changes.size() >= Requests.AT_ONCE, request);
  }

  /** Lands a batch that this process has just decided. */
  static void land(Ledger ledger, BatchId id, List<TableChange> changes) throws IOException {
    if (!changes.isEmpty()) {
      forEach(changes, Followers::commit);
      ledger.finished(id);
    }
  }

  /** Lands what an earlier run decided and did not finish. */
  static void recover(Ledger ledger, BatchId id, Opening opening) throws IOException {
    List<TableChange> unfinished = opening == Opening.INSPECT ? List.of() : ledger.unfinished(id);
    boolean complete = true;
    for (TableChange change : unfinished) {
      try {
        recover(ledger, change);
      } catch (DataException lost) {
        if (opening != Opening.REBUILD) {
          throw lost;
        }
        // The loss stays on record until a rebuild has really committed.
        complete = false;
      }
    }
    if (complete && !unfinished.isEmpty()) {
      ledger.finished(id);
    }
  }

  private static void recover(Ledger ledger, TableChange change) throws IOException {
    Snapshot base = change.base();
    Snapshot current = new DeltaLog(change.table()).latest();
    // Whoever deletes a table by hand deletes the batch's rows with it.
    boolean deleted =
        base != null && (current == null || !current.metadata().id().equals(base.metadata().id()));
    if (deleted || (current != null && change.isMarkedIn(current))) {
      return;
    }
    for (AddFile file : change.files().adds()) {
      if (!file.location(change.table()).exists()) {
        if (current == null) {
          return;
        }
        throw ledger.lost(file.describe(change.table()) + " was deleted before its batch landed");
      }
    }
    commit(change);
  }

  private static Snapshot commit(TableChange change) throws IOException {
    Snapshot committed;
    try {
      committed = change.commit();
    } catch (DataException refused) {
      throw new DataException(
          Problem.of(
              "a decided batch cannot land in %s, which was altered meanwhile. Undo that, or rebuild with a full refresh. The cause: %s"
                  .formatted(change.table(), refused.getMessage()),
              Remedy.FULL_REFRESH),
          refused);
    }
    CleanUp.afterCommit(committed);
    return committed;
  }
}
