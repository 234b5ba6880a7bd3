package dev.lakebeam.transforms.internal.statement;

import static java.util.Objects.requireNonNull;

import dev.lakebeam.delta.internal.data.Undone;
import dev.lakebeam.delta.internal.log.Commit;
import dev.lakebeam.delta.internal.log.Mark;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.delta.internal.log.TableChange;
import dev.lakebeam.sdk.DataException;
import dev.lakebeam.transforms.internal.refresh.Erasure;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * How one Delta table is put back.
 *
 * @param to null to empty it, where even its first version holds what is undone
 * @param keeps the last version that has the same rows as {@code to}
 */
record WayBack(String name, Snapshot latest, @Nullable Snapshot to, long keeps) {
  static WayBack to(String name, Snapshot latest, @Nullable Snapshot to) throws IOException {
    long keeps = to == null ? -1 : to.version();
    while (keeps >= 0 && keeps < latest.version() && leavesRows(latest.log().commit(keeps + 1))) {
      keeps++;
    }
    return new WayBack(name, latest, to, keeps);
  }

  /** For a table that follows another's batches, the way to where it stood with one. */
  static WayBack toBatch(String name, Snapshot latest, String mark, long batch) throws IOException {
    long version = latest.version();
    long reached = version;
    for (Commit commit;
        version >= 0 && (commit = latest.log().commit(version)) != null;
        version--) {
      OptionalLong landed =
          commit.all(Mark.class).stream()
              .filter(it -> it.name().equals(mark))
              .mapToLong(Mark::value)
              .findFirst();
      if (landed.isPresent() && landed.getAsLong() <= batch) {
        break;
      }
      reached = landed.isPresent() ? version - 1 : reached;
    }
    Snapshot old = reached < 0 ? null : latest.log().at(reached);
    if (old != null && old.mark(mark) > batch) {
      throw tooFar(name);
    }
    return to(name, latest, old == null || old.mark(mark) == Snapshot.NO_MARK ? null : old);
  }

  static DataException tooFar(String table) {
    return new DataException(
        table
            + " would have to go back too, and its log no longer reaches that far. Choose a later version.");
  }

  /** Whether a stream that has read up to this version holds rows that the table will not. */
  boolean undoes(long version) throws IOException {
    return Undone.covers(version, latest.log(), keeps);
  }

  /** The changes that it undoes and no run repeats, the latest first. */
  List<Commit> edits() throws IOException {
    return undone().stream().filter(WayBack::isEdit).toList();
  }

  /** Whether it undoes rows that a flow wrote. */
  boolean undoesRefresh() throws IOException {
    return undone().stream()
        .anyMatch(
            commit ->
                (commit.addsRows() || commit.removesRows())
                    && !isEdit(commit)
                    && !commit.info().operation().equals(Undone.ERASE));
  }

  private List<Commit> undone() throws IOException {
    List<Commit> commits = new ArrayList<>();
    for (long version = latest.version();
        version > keeps;
        version = Undone.previous(latest.log(), version)) {
      Commit commit = latest.log().commit(version);
      if (commit != null && !commit.info().parameters().containsKey(Undone.KEEPS)) {
        commits.add(commit);
      }
    }
    return commits;
  }

  private static boolean isEdit(Commit commit) {
    return commit.info().isOwn()
        ? commit.all(Mark.class).stream()
            .anyMatch(mark -> mark.name().equals(Snapshot.EDITED_MARK) && mark.value() > 0)
        : commit.addsRows() || commit.removesRows();
  }

  /** Throws if the old version has erased rows that none of the table's orders would find. */
  void requireErasable(List<Erasure> orders) {
    if (to == null) {
      return;
    }
    List<String> gone =
        to.schema().names().stream().filter(column -> !latest.schema().has(column)).toList();
    for (Erasure order : gone.isEmpty() ? List.<Erasure>of() : orders) {
      if (order.columns().stream()
              .anyMatch(column -> latest.schema().has(column) && !to.schema().has(column))
          || gone.stream().anyMatch(order::knowsOnlyByName)) {
        throw new DataException(
            "%s cannot go back to version %d, where values that were erased may be in %s, which it has since renamed or dropped. Give a renamed column its old name first, or choose a later version."
                .formatted(name, to.version(), String.join(" or ", gone)));
      }
    }
  }

  /** Throws if the old version has erased rows, for a table that keeps no order. */
  void requireAfterErasure() {
    long erased = latest.mark(Undone.ERASED_MARK);
    if (to != null && erased != Snapshot.NO_MARK && to.version() <= erased) {
      throw new DataException(
          "%s cannot go back to version %d, which may hold rows that were erased. Choose a version after %d."
              .formatted(name, to.version(), erased));
    }
  }

  /** The commit without its files. */
  TableChange described(Snapshot base) {
    return TableChange.to(base)
        .withOperation("RESTORE", Map.of(Undone.KEEPS, Long.toString(keeps)))
        .withMark(Undone.MARK, base.version());
  }

  /** Throws if clean-up has taken a file that it needs. */
  TableChange change() throws IOException {
    TableChange change = described(requireNonNull(latest.log().latest()));
    return to == null ? change.overwriting() : change.restoring(to);
  }

  private static boolean leavesRows(@Nullable Commit commit) {
    return commit != null
        && !commit.addsRows()
        && !commit.removesRows()
        && !commit.info().parameters().containsKey(Undone.KEEPS);
  }
}
