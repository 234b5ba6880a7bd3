package dev.lakebeam.delta.internal.managed;

import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.delta.internal.log.TableChange;
import dev.lakebeam.delta.internal.storage.Location;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A table that a flow keeps, with the state that moves with its commits. It serializes small. */
public final class ManagedTable implements Serializable {
  /** Opens a table, which need not exist, and first finishes any batch that was decided. */
  public static ManagedTable open(Location table) throws IOException {
    throw new UnsupportedOperationException();
  }

  /** As {@link #open}, but gives up on state that is lost, where that would fail. */
  public static ManagedTable openToRebuild(Location table) throws IOException {
    throw new UnsupportedOperationException();
  }

  /** Opens a table and writes nothing. */
  public static ManagedTable inspect(Location table) throws IOException {
    throw new UnsupportedOperationException();
  }

  public Location location() {
    throw new UnsupportedOperationException();
  }

  /** Null until a commit gives the table columns. There may be sections before that. */
  public @Nullable Snapshot snapshot() {
    throw new UnsupportedOperationException();
  }

  /** How many batches were committed; 0 for a new table. */
  public long batch() {
    throw new UnsupportedOperationException();
  }

  public Map<String, Section> sections() {
    throw new UnsupportedOperationException();
  }

  /** Where state files go, each under a fresh name that a section then lists. */
  public Location stateFolder() {
    throw new UnsupportedOperationException();
  }

  /** The gravest thing that others did since the last batch was planned. */
  public ForeignChange foreignChange() {
    throw new UnsupportedOperationException();
  }

  /** The commit behind {@link #foreignChange()}, such as "RESTORE at version 7". */
  public String foreignCommit() {
    throw new UnsupportedOperationException();
  }

  /** All that others did since the table was made or last overwritten, which a rebuild undoes. */
  public Set<ForeignChange> foreignChangesSinceRebuild() {
    throw new UnsupportedOperationException();
  }

  /** An empty change against {@link #snapshot()}. */
  public TableChange change() {
    throw new UnsupportedOperationException();
  }

  /**
   * Commits a batch, unless another was committed since this was opened. Does nothing if nothing
   * would differ.
   *
   * @param sections all of them: one that is left out is dropped
   * @param followers appends to or overwrites of other tables, which land once if this does
   * @throws ConflictException if another writer won
   */
  public ManagedTable commit(
      TableChange change, Map<String, Section> sections, List<TableChange> followers)
      throws IOException {
    throw new UnsupportedOperationException();
  }
}
