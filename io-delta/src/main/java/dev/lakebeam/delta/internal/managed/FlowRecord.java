package dev.lakebeam.delta.internal.managed;

import dev.lakebeam.delta.internal.log.TableChange;
import dev.lakebeam.delta.internal.storage.Location;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import java.util.Map;

/** The state of a flow that writes many tables and has none of its own. */
public final class FlowRecord implements Serializable {
  /** Opens the record in a folder, and first finishes any batch that was decided. */
  public static FlowRecord open(Location folder) throws IOException {
    throw new UnsupportedOperationException();
  }

  /** As {@link #open}, but gives up on state that is lost, where that would fail. */
  public static FlowRecord openToRebuild(Location folder) throws IOException {
    throw new UnsupportedOperationException();
  }

  /** Opens the record and writes nothing. */
  public static FlowRecord inspect(Location folder) throws IOException {
    throw new UnsupportedOperationException();
  }

  /**
   * Whether the flow may write to a table: it owns it, or nothing is there and it now does. Any
   * worker may ask, and must before it writes files there.
   */
  public static boolean claim(Location table, String flow) throws IOException {
    throw new UnsupportedOperationException();
  }

  /** How many batches were committed; 0 for a new flow. */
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

  /** As {@link ManagedTable#commit}, with every table a follower. */
  public FlowRecord commit(Map<String, Section> sections, List<TableChange> followers)
      throws IOException {
    throw new UnsupportedOperationException();
  }
}
