package dev.lakebeam.transforms.internal.source.delta;

import dev.lakebeam.delta.internal.data.Undone;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.delta.internal.managed.Section;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.transforms.internal.source.OpenedSource;
import dev.lakebeam.transforms.internal.source.SourceContext;
import dev.lakebeam.transforms.internal.source.SourceSpec;
import java.io.IOException;

/**
 * A stream with a starting version or time, which starts where it first did once a RESTORE has
 * emptied its table. If that place was undone, all that came after the RESTORE is its own.
 */
record RestartableStream(TableStream stream, VersionBound start) implements SourceSpec {
  @Override
  public String identity() {
    return stream.identity();
  }

  @Override
  public boolean continues(String identity, Section stored, Location stateFolder)
      throws IOException {
    return stream.continues(identity, stored, stateFolder);
  }

  @Override
  public OpenedSource open(SourceContext context) throws IOException {
    TablePosition stored = TablePosition.of(context.stored());
    if (stored == null || stored.start() < 0) {
      return stream.open(context);
    }
    SourceTable table = stream.table();
    boolean emptied = stored.tableId().isEmpty();
    Snapshot latest = emptied || context.fromStart() ? table.latest() : null;
    if (latest == null
        || !(emptied ? stored.start() <= latest.version() + 1 : stored.isIn(latest))) {
      return stream.open(context);
    }
    long asked =
        start.value() == VersionBound.LATEST
            ? stored.start()
            : start.first(table, latest, context.nowMicros());
    long first = Undone.lastKept(asked - 1, table.log(), latest.version()) + 1;
    boolean unedited = stored.start() == first || (emptied && stored.start() == asked);
    VersionBound bound = unedited ? new VersionBound(first, false) : start;
    return new TableStream(table, stream.changes(), bound, stream.maxFiles(), stream.maxBytes())
        .open(context);
  }
}
