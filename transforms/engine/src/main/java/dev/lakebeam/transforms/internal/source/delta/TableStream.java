package dev.lakebeam.transforms.internal.source.delta;

import static java.util.Objects.requireNonNull;

import dev.lakebeam.delta.internal.changes.CommitReader;
import dev.lakebeam.delta.internal.columns.ColumnHistory;
import dev.lakebeam.delta.internal.data.FileRows;
import dev.lakebeam.delta.internal.data.Undone;
import dev.lakebeam.delta.internal.log.Commit;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.delta.internal.managed.Section;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.transforms.internal.source.OpenedSource;
import dev.lakebeam.transforms.internal.source.SourceContext;
import dev.lakebeam.transforms.internal.source.SourceSpec;
import java.io.IOException;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * A table's rows, each once: first all that it holds, then what each later commit adds.
 *
 * @param start the first commit to read, in place of all that the table holds
 */
record TableStream(
    SourceTable table,
    CommitReader.Changes changes,
    @Nullable VersionBound start,
    long maxFiles,
    long maxBytes)
    implements SourceSpec {
  @Override
  public String identity() {
    return "stream " + table.name();
  }

  /** A table keeps its id when it is renamed or moved. */
  @Override
  public boolean continues(String identity, Section stored, Location stateFolder)
      throws IOException {
    Snapshot latest = identity.startsWith("stream ") ? table.log().latest() : null;
    return latest != null
        && requireNonNull(TablePosition.of(stored)).tableId().equals(latest.metadata().id());
  }

  @Override
  public OpenedSource open(SourceContext context) throws IOException {
    Snapshot latest = table.latest();
    if (latest == null) {
      return OpenedDeltaSource.waiting(context);
    }
    TablePosition stored = TablePosition.of(context.stored());
    if (stored == null || stored.tableId().isEmpty()) {
      return new Reading(latest, context, null).begin(null);
    } else if (context.fromStart()) {
      return new Reading(latest, context, null).begin(stored);
    } else if (!stored.isIn(latest)) {
      throw table.cannotGoOn(
          "%s was deleted and made anew, or put back to an earlier copy, since its version %d was streamed."
              .formatted(table.name(), stored.version()));
    }
    return new Reading(latest, context, stored.hadFeed() ? true : null).resume(stored);
  }

  /** Takes files for one refresh, until a limit is reached. A full refresh has none. */
  private final class Reading {
    private final Snapshot latest;
    private final SourceContext context;
    private final CommitReader reader;
    private final SortedMap<Long, List<FileRows>> rows = new TreeMap<>();
    private final List<Long> missing = new ArrayList<>();
    private long files;
    private long bytes;
    private long backlog;

    /** Whether it met commits that clean-up may soon take from the log. */
    private boolean passedOver;

    /** Whether it starts before an erasure. It then takes all commits at once, to be sifted. */
    private boolean readsErased;

    Reading(Snapshot latest, SourceContext context, @Nullable Boolean hadFeed) {
      this.latest = latest;
      this.context = context;
      reader = new CommitReader(table, changes, latest, hadFeed);
    }

    /** Takes, on a full refresh, how far the stream had come. */
    OpenedDeltaSource begin(@Nullable TablePosition earlier) throws IOException {
      if (start == null) {
        List<FileRows> all = reader.rowsOf(latest, isLimited());
        OpenedDeltaSource opened =
            opened(take(TablePosition.at(latest, -1), all, 0, true), files > 0);
        return earlier != null && earlier.updated()
            ? opened.losing(
                List.of(),
                List.of("the change feed of " + table.name() + " would start from today's rows"))
            : opened;
      }
      long first =
          start.value() == VersionBound.LATEST
                  && earlier != null
                  && earlier.isIn(latest)
                  && earlier.start() >= 0
              ? earlier.start()
              : start.first(table, latest, context.nowMicros());
      if (earlier == null || !earlier.isIn(latest) || earlier.start() != first) {
        refuseUntoldErasures(first);
      }
      for (long version = first; version <= latest.version() && !readsErased; version++) {
        Commit commit = table.log().commit(version);
        readsErased = commit != null && commit.info().operation().equals(Undone.ERASE);
      }
      TablePosition before =
          TablePosition.at(latest, first)
              .readUpTo(first - 1, first > latest.version() && latest.metadata().hasChangeFeed());
      TablePosition position = takeCommits(before, earlier != null);
      OpenedDeltaSource opened = opened(position, files > 0);
      return missing.isEmpty()
          ? opened
          : opened.losing(
              List.of(
                  "versions %d to %d of %s"
                      .formatted(missing.get(0), missing.get(missing.size() - 1), table.name())),
              List.of());
    }

    /** A table that keeps no order cannot tell a new stream which of its old rows were erased. */
    private void refuseUntoldErasures(long first) {
      long holding = latest.mark(Undone.ERASED_MARK);
      // The change feed has the rows once more, in the commit that took them out.
      long clean = holding + (changes == CommitReader.Changes.READ ? 2 : 1);
      if (holding != Snapshot.NO_MARK && first < clean && first <= latest.version()) {
        throw table.problem(
            "rows were erased from %s, and its version %d may still give them. Leave out the starting version or time to begin with today's rows, or start at version %d or later."
                .formatted(table.name(), clean - 1, clean));
      }
    }

    OpenedDeltaSource resume(TablePosition stored) throws IOException {
      TablePosition position = stored;
      TablePosition.Part part = stored.part();
      if (part != null) {
        List<FileRows> all =
            part.ofWholeTable()
                ? reader.rowsOf(table.log().at(stored.version()), true)
                : reader.rowsOf(reader.commit(stored.version()));
        position = take(stored, all, part.files(), part.ofWholeTable());
      }
      position = takeCommits(position, false);
      Set<ZoneId> retyped = ColumnHistory.conversionsSince(stored.version(), latest);
      boolean moves =
          !retyped.isEmpty()
              || passedOver
              || files > 0
              || !reader.notices().isEmpty()
              || nearsCleanUp(stored.version() + 1);
      return opened(
              moves ? position.withUpdated(stored.updated() || reader.updated()) : stored, moves)
          .retyped(retyped);
    }

    private TablePosition takeCommits(TablePosition from, boolean mayLack) throws IOException {
      TablePosition position = from;
      LongPredicate undone = Undone.after(from.version(), latest);
      for (long version = from.version() + 1;
          backlog == 0 && version <= latest.version();
          version++) {
        if (undone.test(version)) {
          position = position.readUpTo(version, false);
          passedOver = true;
          continue;
        } else if (mayLack && table.log().commit(version) == null) {
          missing.add(version);
          continue;
        }
        Commit commit = reader.commit(version);
        passedOver |= commit.info().operation().equals(Undone.ERASE);
        List<FileRows> added = reader.rowsOf(commit);
        if (!added.isEmpty() && isFull()) {
          backlog = added.size() + latest.version() - version;
        } else {
          position = take(position.readUpTo(version, reader.isKnownToHaveFeed()), added, 0, false);
        }
      }
      return position;
    }

    /** A commit's changes stay together, since they mean nothing apart. */
    private TablePosition take(
        TablePosition position, List<FileRows> all, int from, boolean whole) {
      boolean divisible = whole || changes != CommitReader.Changes.READ;
      int to = from;
      for (; to < all.size() && !(divisible && isFull()); to++) {
        files++;
        bytes += all.get(to).file().size();
      }
      rows.put(position.version(), all.subList(from, to));
      backlog = to == all.size() ? 0 : all.size() - to + latest.version() - position.version();
      return position.withPart(backlog == 0 ? null : new TablePosition.Part(to, whole));
    }

    private boolean isLimited() {
      return !context.fromStart() && !readsErased && Math.min(maxFiles, maxBytes) < Long.MAX_VALUE;
    }

    private boolean isFull() {
      return isLimited() && (files >= maxFiles || bytes >= maxBytes);
    }

    /**
     * Commits with no rows are passed over for good in time, or losing them would look like a gap.
     */
    private boolean nearsCleanUp(long version) throws IOException {
      Commit oldest = version > latest.version() ? null : table.log().commit(version);
      return oldest != null
          && context.nowMicros() / 1000 - oldest.timestamp()
              > latest.metadata().logRetention().toMillis() / 4;
    }

    private OpenedDeltaSource opened(TablePosition position, boolean hasNews) throws IOException {
      return new OpenedDeltaSource(
          reader.scan(rows),
          hasNews,
          position.toProgress(),
          List.of(),
          List.of(),
          reader.notices(),
          backlog,
          Set.of(),
          readsErased ? latest.table() : null);
    }
  }
}
