package dev.lakebeam.delta.internal.managed;

import dev.lakebeam.delta.internal.log.AddFile;
import dev.lakebeam.delta.internal.log.Commit;
import dev.lakebeam.delta.internal.log.DeltaLog;
import dev.lakebeam.delta.internal.log.Mark;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.delta.internal.log.TableChange;
import dev.lakebeam.sdk.DataException;
import java.io.IOException;
import java.io.Serializable;
import java.util.Collection;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What others did to a table since a batch was planned.
 *
 * @param gravestCommit for messages
 */
record ForeignCommits(Set<ForeignChange> kinds, String gravestCommit) implements Serializable {
  /** Set by a commit that sums up what others did, to the last version that it covers. */
  private static final String SUMMARY_MARK = "lakebeam.summarized";

  private static final String SUMMARY = "SUMMARIZE LOG";

  static final ForeignCommits NONE = new ForeignCommits(Set.of(), "");

  static ForeignCommits of(ForeignChange kind, String description) {
    return new ForeignCommits(Set.of(kind), description);
  }

  /** For a table that no batch was ever committed to. */
  static ForeignCommits before(@Nullable Snapshot snapshot) {
    return snapshot == null || snapshot.fileCount() == 0
        ? NONE
        : of(ForeignChange.APPENDED, "rows that it held at version " + snapshot.version());
  }

  /** Reads the commits after {@code readVersion}, one of which is the batch's own. */
  static ForeignCommits since(long readVersion, Snapshot snapshot) throws IOException {
    ForeignCommits found = NONE;
    if (snapshot.version() == readVersion + 1) {
      return found;
    }
    boolean sawOwn = false;
    long covered = readVersion;
    for (long version = snapshot.version(); version > covered; version--) {
      Commit commit = snapshot.log().commit(version);
      if (commit == null) {
        boolean onlyOwnIsMissing = !sawOwn && version == readVersion + 1;
        return onlyOwnIsMissing
            ? found
            : found.plus(ForeignChange.GAP, "version " + version + " is no longer in the log");
      } else if (commit.sets(BatchId.BATCH_MARK)) {
        sawOwn = true;
      } else if (!sawOwn && commit.info().operation().equals(SUMMARY)) {
        Map<String, String> summary = commit.info().parameters();
        covered = Math.max(covered, Long.parseLong(summary.getOrDefault("through", "-1")));
        for (ForeignChange kind : ForeignChange.values()) {
          found =
              summary.containsKey(kind.name()) ? found.plus(kind, summary.get(kind.name())) : found;
        }
      } else {
        String miscount = miscount(commit, snapshot);
        found =
            miscount == null
                ? found.plus(kindOf(commit), commit.describe())
                : found.plus(ForeignChange.RESTORED, miscount);
      }
    }
    return found;
  }

  /** The first version that the next refresh will read to learn what others did. */
  static long firstUnread(Snapshot snapshot) throws IOException {
    Manifest manifest = manifestOf(snapshot);
    return manifest == null
        ? Long.MAX_VALUE
        : Math.max(manifest.readVersion(), snapshot.mark(SUMMARY_MARK)) + 1;
  }

  /** Commits what others did since the last batch, so that their commits may leave the log. */
  static Snapshot summarize(Snapshot snapshot) throws IOException {
    Manifest manifest = manifestOf(snapshot);
    ForeignCommits found = manifest == null ? NONE : since(manifest.readVersion(), snapshot);
    Map<String, String> summary =
        new HashMap<>(Map.of("through", Long.toString(snapshot.version())));
    found.kinds.forEach(kind -> summary.put(kind.name(), found.gravestCommit));
    return TableChange.to(snapshot)
        .expectingMark(BatchId.BATCH_MARK, snapshot.mark(BatchId.BATCH_MARK))
        .withMark(SUMMARY_MARK, snapshot.version())
        .withOperation(SUMMARY, summary)
        .commit();
  }

  private static @Nullable Manifest manifestOf(Snapshot snapshot) throws IOException {
    BatchId id = BatchId.of(snapshot);
    return id == null ? null : Ledger.ofTable(snapshot.table()).manifest(id);
  }

  /** Describes another engine's compaction that changed the number of rows; null for all else. */
  private static @Nullable String miscount(Commit commit, Snapshot snapshot) throws IOException {
    if (commit.info().isOwn()
        || commit.removes().isEmpty()
        || commit.addsRows()
        || commit.removesRows()) {
      return null;
    }
    DeltaLog log = snapshot.log();
    long before;
    long after;
    try {
      // By whole versions, because a removal that leaves out the file's vector removes nothing.
      Set<AddFile> left = new HashSet<>(log.at(commit.version() - 1).files());
      after =
          liveRows(
              log.at(commit.version()).files().stream()
                  .filter(file -> !left.remove(file))
                  .toList());
      before = liveRows(left);
    } catch (DataException unknown) {
      return null; // The log no longer has that version, or the statistics are malformed.
    }
    return before < 0 || after < 0 || before == after
        ? null
        : "%s, which changed the number of rows by %+d (RESTORE the table TO VERSION AS OF %d to undo it)"
            .formatted(commit.describe(), after - before, commit.version() - 1);
  }

  /** -1 unless the statistics say. */
  private static long liveRows(Collection<AddFile> files) {
    long total = 0;
    for (AddFile file : files) {
      long rows = file.physicalRows();
      if (rows < 0) {
        return -1;
      }
      total += rows - file.deletedRows();
    }
    return total;
  }

  /** The last RESTORE or faulty compaction since a mark was last set, as far as the log tells. */
  static @Nullable String damageSince(String markName, Snapshot snapshot) throws IOException {
    Commit commit =
        snapshot.mark(markName) == Snapshot.NO_MARK
            ? null
            : snapshot.log().commit(snapshot.version());
    while (commit != null && !commit.sets(markName)) {
      String damage =
          kindOf(commit) == ForeignChange.RESTORED ? commit.describe() : miscount(commit, snapshot);
      if (damage != null) {
        return damage;
      }
      commit = snapshot.log().commit(commit.version() - 1);
    }
    return null;
  }

  /** Another writer's last change to rows that no later batch overwrote. A RESTORE loses none. */
  static @Nullable Commit lastInFollower(Snapshot snapshot) throws IOException {
    for (long version = snapshot.version(); version >= 0; version--) {
      Commit commit = snapshot.log().commit(version);
      if (commit == null) {
        return null;
      }
      boolean own =
          commit.all(Mark.class).stream()
              .anyMatch(mark -> mark.name().startsWith(Manifest.FOLLOWER_MARK));
      ForeignChange kind = kindOf(commit);
      if (own && commit.removesRows()) {
        return null;
      } else if (!own && kind != ForeignChange.NONE && kind != ForeignChange.RESTORED) {
        return commit;
      }
    }
    return null;
  }

  /** These, and the lasting damage among earlier changes. */
  ForeignCommits after(Set<ForeignChange> earlier) {
    if (earlier.contains(ForeignChange.GAP)) {
      return plus(ForeignChange.GAP, "an earlier gap in its log");
    }

    return earlier.contains(ForeignChange.RESTORED)
        ? plus(ForeignChange.RESTORED, "an earlier RESTORE")
        : this;
  }

  ForeignChange gravest() {
    return kinds.isEmpty() ? ForeignChange.NONE : Collections.max(kinds);
  }

  private ForeignCommits plus(ForeignChange kind, String description) {
    if (kind == ForeignChange.NONE) {
      return this;
    }
    Set<ForeignChange> more = EnumSet.of(kind);
    more.addAll(kinds);
    return new ForeignCommits(more, kind.compareTo(gravest()) >= 0 ? description : gravestCommit);
  }

  private static ForeignChange kindOf(Commit commit) {
    // A rebuild does not undo an erasure whose values the flow keeps out.
    boolean keptOut =
        commit.info().operation().equals("ERASE")
            && "true".equals(commit.info().parameters().get("keptOut"));
    if (keptOut || (!commit.addsRows() && !commit.removesRows())) {
      return ForeignChange.NONE;
    } else if (commit.info().isRestore()) {
      return ForeignChange.RESTORED;
    } else if (commit.sets(Snapshot.EDITED_MARK)) {
      return ForeignChange.EDITED;
    }
    return commit.removesRows() ? ForeignChange.CHANGED_ROWS : ForeignChange.APPENDED;
  }
}
