package dev.lakebeam.transforms.internal.source.delta;

import dev.lakebeam.delta.internal.log.Metadata;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.delta.internal.managed.Section;
import dev.lakebeam.sdk.internal.Problems;
import dev.lakebeam.sdk.internal.json.JsonObject;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How far a table has been read.
 *
 * @param version the last version that was read
 * @param start the first version of a stream that did not start with the whole table, else -1
 * @param hadFeed whether the table is known to have recorded its changes as of that version
 * @param updated whether its change feed has given an update since the stream started
 * @param part how much of that version was read, if not all
 */
public record TablePosition(
    String tableId,
    long version,
    long start,
    boolean hadFeed,
    boolean updated,
    @Nullable Part part) {
  private static final long FORMAT = 1;

  /** A reader that knew nothing of parts would pass over the rest. */
  private static final long FORMAT_WITH_PART = 2;

  /** The first files of a commit, or of all that the table held then. */
  public record Part(int files, boolean ofWholeTable) {}

  static TablePosition at(Snapshot snapshot, long start) {
    Metadata metadata = snapshot.metadata();
    return new TablePosition(
        metadata.id(), snapshot.version(), start, metadata.hasChangeFeed(), false, null);
  }

  public TablePosition readUpTo(long last, boolean withFeed) {
    return new TablePosition(tableId, last, start, withFeed, updated, null);
  }

  /** For a stream whose table was emptied: nothing is read, but where it started is still known. */
  public TablePosition unread() {
    return new TablePosition("", -1, start, false, false, null);
  }

  TablePosition withUpdated(boolean value) {
    return new TablePosition(tableId, version, start, hadFeed, value, part);
  }

  TablePosition withPart(@Nullable Part value) {
    return new TablePosition(tableId, version, start, hadFeed, updated, value);
  }

  public static @Nullable TablePosition of(@Nullable Section progress) {
    if (progress == null) {
      return null;
    }
    JsonObject json = JsonObject.parse(progress.json());
    if (json.number("format") > FORMAT_WITH_PART) {
      throw Problems.newerFormat("The position in a Delta source");
    }
    return new TablePosition(
        json.string("tableId"),
        json.number("version"),
        json.number("start"),
        json.flag("hadFeed", false),
        json.flag("updated", false),
        json.has("files")
            ? new Part((int) json.number("files"), json.flag("ofWholeTable", false))
            : null);
  }

  boolean isIn(Snapshot snapshot) {
    return tableId.equals(snapshot.metadata().id()) && version <= snapshot.version();
  }

  public Section toProgress() {
    JsonObject json =
        new JsonObject()
            .put("format", part == null ? FORMAT : FORMAT_WITH_PART)
            .put("tableId", tableId)
            .put("version", version)
            .put("start", start)
            .put("hadFeed", hadFeed)
            .put("updated", updated ? true : null);
    if (part != null) {
      json.put("files", part.files).put("ofWholeTable", part.ofWholeTable);
    }
    return new Section(json.toString(), List.of());
  }
}
