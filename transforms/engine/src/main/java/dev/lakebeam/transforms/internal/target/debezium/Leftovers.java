package dev.lakebeam.transforms.internal.target.debezium;

import dev.lakebeam.sdk.internal.json.JsonObject;
import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * The rows of a mirror that the last snapshot lacked. The source may have deleted them, or a filter
 * may have left them out, and no record tells which.
 */
final class Leftovers implements Serializable {
  /** What the user says of the connector's snapshots. */
  enum Snapshots {
    UNKNOWN,
    WHOLE,
    PARTIAL
  }

  private enum State {
    NONE,
    POSSIBLE,
    FOUND
  }

  /** Such rows were last changed before this. */
  private @Nullable Position floor;

  private State state = State.NONE;

  /** Whether the snapshot was to mend a table that had rows too many. */
  private boolean suspected;

  /** Notes a snapshot's end. */
  void endAt(Position position, boolean hadOlderRows, boolean hadRowsTooMany) {
    floor = Position.later(floor, position);
    state = hadOlderRows || state != State.NONE ? State.POSSIBLE : state;
    suspected |= hadRowsTooMany && hadOlderRows;
  }

  /**
   * Notes records that start at a position.
   *
   * @param mend whether they may give or take any row
   */
  void see(Position position, boolean mend) {
    if ((floor != null && position.precedes(floor)) || (mend && state == State.FOUND)) {
      state = State.POSSIBLE;
    }
  }

  /** Whether a refresh has them to delete, or to look for. */
  boolean isDue(Snapshots snapshots) {
    return snapshots == Snapshots.WHOLE ? state != State.NONE : toSearch(snapshots) != null;
  }

  /** The position before which all rows are to go, if some are. */
  @Nullable Position takeIf(Snapshots snapshots) {
    if (snapshots != Snapshots.WHOLE || state == State.NONE) {
      return null;
    }
    found(false);
    return floor;
  }

  /** The position before which the mirror is to be searched for rows, if it is. */
  @Nullable Position toSearch(Snapshots snapshots) {
    return state == State.POSSIBLE && matters(snapshots) ? floor : null;
  }

  void found(boolean any) {
    state = any ? State.FOUND : State.NONE;
    suspected &= any;
  }

  private boolean matters(Snapshots snapshots) {
    return snapshots != Snapshots.PARTIAL || suspected;
  }

  @Nullable String notice(Snapshots snapshots, String table, String origin) {
    return state != State.FOUND || !matters(snapshots)
        ? null
        : ("%s keeps rows that the last snapshot of %s lacked. If snapshots have every row, set the table property %s"
                + " to 'whole', and those rows go with the next record. If they are filtered, %s.")
            .formatted(
                table,
                origin,
                DebeziumTarget.SNAPSHOTS,
                suspected
                    ? "first have Debezium take a blocking snapshot with no filter"
                    : "set it to 'partial'");
  }

  static Leftovers of(JsonObject json) {
    Leftovers leftovers = new Leftovers();
    if (json.has("floor")) {
      leftovers.floor = Position.of(json.list("floor", Long.class));
      leftovers.state = State.valueOf(json.string("state"));
      leftovers.suspected = json.flag("suspected", false);
    }
    return leftovers;
  }

  @Nullable JsonObject toJson() {
    return floor == null
        ? null
        : new JsonObject()
            .put("floor", floor.values())
            .put("state", state.name())
            .put("suspected", suspected);
  }
}
