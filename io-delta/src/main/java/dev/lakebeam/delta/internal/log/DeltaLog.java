package dev.lakebeam.delta.internal.log;

import dev.lakebeam.delta.internal.storage.Location;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads the log of the table in a folder. A table that we cannot read is refused by feature. */
public record DeltaLog(Location table) implements Serializable {
  /** The newest version, or null if there is no table. */
  public @Nullable Snapshot latest() throws IOException {
    throw new UnsupportedOperationException();
  }

  /** A version, or a {@link DataException} that names those that can be read. */
  public Snapshot at(long version) throws IOException {
    throw new UnsupportedOperationException();
  }

  /** The last version committed at or before a time, in milliseconds. */
  public Snapshot asOf(long timestamp) throws IOException {
    throw new UnsupportedOperationException();
  }

  /** One commit, or null if the log does not hold it (yet, or any more). */
  public @Nullable Commit commit(long version) throws IOException {
    throw new UnsupportedOperationException();
  }

  /** The commits from one version to another, both included; a missing one is a DataException. */
  public List<Commit> commits(long first, long last) throws IOException {
    throw new UnsupportedOperationException();
  }
}
