package dev.lakebeam.delta.internal.log;

import dev.lakebeam.sdk.DataException;
import java.io.IOException;
import org.slf4j.LoggerFactory;

/**
 * The one way into a log. A try at the next version is won; or lost, and checked against the
 * winner; or of unknown outcome, and looked up.
 */
final class CommitLoop {
  /** Each lost try means that another writer got on, so only a flood of commits uses these up. */
  private static final int MAX_TRIES = 1000;

  private static final int DEFAULT_CHECKPOINT_INTERVAL = 10;

  private CommitLoop() {}

  static Snapshot commit(TableChange change) throws IOException {
    LogReader log = new LogReader(change.table());
    CommitActions actions = new CommitActions(change);
    for (int tries = 0; tries < MAX_TRIES; tries++) {
      // Never the plan's version: writing one that clean-up has removed would succeed unseen.
      LogState current = log.latest();
      Conflicts conflicts = new Conflicts(change, current);
      if (current != null && conflicts.alreadyCommitted()) {
        return current.snapshot();
      }
      conflicts.check();
      if (current != null && !change.changes(current.snapshot())) {
        return current.snapshot();
      }
      long version = current == null ? 0 : current.version() + 1;
      byte[] commit = ActionJson.lines(actions.after(current));
      if (LogListing.commitFile(change.table(), version).putUnique(commit)) {
        LogState committed = log.at(version);
        checkpointIfDue(committed);
        return committed.snapshot();
      }
    }
    throw new ConflictException(change.table(), "others won " + MAX_TRIES + " commits in a row");
  }

  private static void checkpointIfDue(LogState state) {
    String setting =
        state.snapshot().metadata().properties().get(TableProperties.CHECKPOINT_INTERVAL);
    long interval =
        setting != null && setting.matches(TableProperties.COUNT)
            ? Long.parseLong(setting)
            : DEFAULT_CHECKPOINT_INTERVAL;
    if (state.version() / interval > state.checkpointed() / interval) {
      try {
        CheckpointWriter.write(state);
      } catch (IOException | DataException failure) {
        // The commit stands, and the next one tries again.
        LoggerFactory.getLogger(CommitLoop.class)
            .warn("Could not checkpoint {}: {}", state.snapshot().table(), failure.toString());
      }
    }
  }
}
