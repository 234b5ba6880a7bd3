package dev.lakebeam.delta.internal.managed;

import dev.lakebeam.delta.internal.log.Commit;
import dev.lakebeam.delta.internal.log.Mark;
import dev.lakebeam.delta.internal.log.Snapshot;
import java.io.IOException;
import java.io.Serializable;
import java.util.Collections;
import java.util.EnumSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What others did to a table since a batch was planned.
 *
 * @param gravestCommit for messages
 */
record ForeignCommits(Set<ForeignChange> kinds, String gravestCommit) implements Serializable {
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
    for (long version = snapshot.version(); version > readVersion; version--) {
      Commit commit = snapshot.log().commit(version);
      if (commit == null) {
        boolean onlyOwnIsMissing = !sawOwn && version == readVersion + 1;
        return onlyOwnIsMissing
            ? found
            : found.plus(ForeignChange.GAP, "version " + version + " is no longer in the log");
      } else if (sets(commit, BatchId.BATCH_MARK)) {
        sawOwn = true;
      } else {
        found = found.plus(kindOf(commit), commit.describe());
      }
    }
    return found;
  }

  /** The last RESTORE since a mark was last set, as far as the log tells. */
  static @Nullable Commit restoreSince(String markName, Snapshot snapshot) throws IOException {
    Commit commit =
        snapshot.mark(markName) == Snapshot.NO_MARK
            ? null
            : snapshot.log().commit(snapshot.version());
    while (commit != null && !sets(commit, markName)) {
      if (kindOf(commit) == ForeignChange.RESTORED) {
        return commit;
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
    if (!commit.addsRows() && !commit.removesRows()) {
      return ForeignChange.NONE;
    } else if (commit.info().operation().startsWith("RESTORE")) {
      return ForeignChange.RESTORED;
    } else if (sets(commit, Snapshot.EDITED_MARK)) {
      return ForeignChange.EDITED;
    }
    return commit.removesRows() ? ForeignChange.CHANGED_ROWS : ForeignChange.APPENDED;
  }

  private static boolean sets(Commit commit, String markName) {
    return commit.all(Mark.class).stream()
        .anyMatch(mark -> mark.name().equals(markName) && mark.value() > 0);
  }
}
