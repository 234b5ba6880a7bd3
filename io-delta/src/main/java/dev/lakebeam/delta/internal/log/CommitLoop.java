package dev.lakebeam.delta.internal.log;

import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.internal.storage.Backoff;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import org.slf4j.LoggerFactory;

/**
 * The one way into a log. A try at the next version is won; or lost, and checked against the
 * winner; or of unknown outcome, and looked up.
 */
final class CommitLoop {
  /** Each lost try means that another writer got on, so only a flood of commits uses these up. */
  private static final int MAX_TRIES = 100;

  private static final int DEFAULT_CHECKPOINT_INTERVAL = 10;

  /** Each checkpoint holds all tombstones, so with this many more they come half as often. */
  private static final long TOMBSTONES_PER_INTERVAL = 500_000;

  /** A writer that is slower than this looks whether clean-up has overtaken it. */
  private static final Duration SLOW_TRY = Duration.ofMinutes(1);

  private CommitLoop() {}

  static Snapshot commit(TableChange change) throws IOException {
    LogReader log = new LogReader(change.table());
    CommitActions actions = new CommitActions(change);
    for (int tries = 1; tries <= MAX_TRIES; tries++) {
      Instant looked = Instant.now();
      // Never the plan's version: writing one that clean-up has removed would succeed unseen.
      LogState current = log.latest();
      Conflicts conflicts = new Conflicts(change, current);
      if (current != null && conflicts.alreadyCommitted()) {
        return current.snapshot();
      }
      conflicts.check();
      if (current != null && !new Reshaping(change).changes(current.snapshot())) {
        return current.snapshot();
      }
      long version = current == null ? 0 : current.version() + 1;
      byte[] commit = ActionJson.lines(actions.after(current));
      if (LogListing.commitFile(change.table(), version).putUnique(commit)) {
        if (current != null) {
          checkNotOvertaken(current, looked);
        }
        LogState committed = log.after(current, version, commit);
        // Old readers must not meet the vectors on their way to the new protocol.
        checkpointIfDue(
            committed,
            change.dropsVectors()
                || (current != null
                    && retypesPartitions(
                        current.snapshot().metadata(), committed.snapshot().metadata())));
        return committed.snapshot();
      }
      Backoff.pause(tries);
    }
    throw new ConflictException(change.table(), "others won " + MAX_TRIES + " commits in a row");
  }

  /** A version that clean-up has removed can be put again, and no reader would see it. */
  private static void checkNotOvertaken(LogState base, Instant looked) throws IOException {
    Location table = base.snapshot().table();
    boolean safe =
        !base.snapshot().metadata().properties().containsKey(TableProperties.LOG_RETENTION)
            && looked.plus(SLOW_TRY).isAfter(Instant.now());
    if (safe
        || base.commitFile() == null
        || LogListing.commitFile(table, base.version()).exists()) {
      return;
    }
    // Clean-up leaves the commit of the oldest checkpoint, so up to that one the put was the first.
    long version = base.version() + 1;
    if (LogListing.of(table).checkpoints().floorKey(version) == null) {
      LogListing.commitFile(table, version).delete();
      throw new IOException(
          "the log of " + table + " was cleaned up during a commit, whose outcome is unknown");
    }
  }

  /** delta-rs parses the partition values of every commit that it replays by the latest types. */
  private static boolean retypesPartitions(Metadata before, Metadata after) {
    StructType was = before.schema();
    return after.schema().fields().stream()
        .filter(column -> after.partitionColumns().contains(column.name()))
        .anyMatch(
            column ->
                was.has(column.name())
                    && !was.field(was.indexOf(column.name())).type().equals(column.type()));
  }

  private static void checkpointIfDue(LogState state, boolean anyway) {
    String setting =
        state.snapshot().metadata().properties().get(TableProperties.CHECKPOINT_INTERVAL);
    long interval =
        setting != null && setting.matches(TableProperties.COUNT)
            ? Long.parseLong(setting)
            : DEFAULT_CHECKPOINT_INTERVAL
                * (1 + state.checkpoint().tombstones() / TOMBSTONES_PER_INTERVAL);
    if (anyway
        || state.version() / interval > Math.max(0, state.checkpoint().version()) / interval) {
      try {
        CheckpointWriter.write(state, System.currentTimeMillis());
      } catch (IOException | DataException failure) {
        // The commit stands, and the next one tries again from what storage holds.
        StateCache.forget(state.snapshot().table());
        LoggerFactory.getLogger(CommitLoop.class)
            .warn("Could not checkpoint {}: {}", state.snapshot().table(), failure.toString());
      }
    }
  }
}
