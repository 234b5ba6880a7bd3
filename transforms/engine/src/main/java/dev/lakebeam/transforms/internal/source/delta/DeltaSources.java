package dev.lakebeam.transforms.internal.source.delta;

import static java.util.Objects.requireNonNullElse;

import dev.lakebeam.delta.internal.changes.CommitReader;
import dev.lakebeam.delta.internal.log.DeltaLog;
import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.internal.sql.ast.Relation;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.transforms.internal.source.SourceSpec;
import java.time.ZoneId;
import java.time.ZoneOffset;

/** Delta tables as the inputs of flows. */
public final class DeltaSources {
  private DeltaSources() {}

  /**
   * The input that a query's reference describes. Until a table that is given by name exists, the
   * flow waits; a path with no table is an error.
   */
  public static SourceSpec spec(Relation.Table reference, Location table) {
    return spec(reference, table, ZoneOffset.UTC);
  }

  /** The same, where the times in the reference that name no zone are in this one. */
  public static SourceSpec spec(Relation.Table reference, Location table, ZoneId zone) {
    TableOptions options = new TableOptions(reference, zone);

    SourceTable source = new SourceTable(reference, new DeltaLog(table));
    VersionBound start = options.bound(TableOptions.STARTING);
    if (!reference.stream() && reference.options().isEmpty()) {
      return new WholeTable(source, zone);
    } else if (reference.versionAsOf() != null || reference.timestampAsOf() != null) {
      throw new DefinitionException(
          reference.place(),
          "a stream of %s cannot be read AS OF a version or a time; use WITH (startingVersion = n), or leave out STREAM"
              .formatted(reference.name()));
    } else if (reference.stream()) {
      TableStream stream =
          new TableStream(source, changes(options), start, options.maxFiles(), options.maxBytes());
      return start == null ? stream : new RestartableStream(stream, start);
    } else if (start == null) {
      throw options.mistake(
          TableOptions.READ_CHANGE_FEED, "needs STREAM, startingVersion or startingTimestamp");
    }
    VersionBound end = options.bound(TableOptions.ENDING);
    return new TableChanges(
        source, start, requireNonNullElse(end, new VersionBound(VersionBound.LATEST, false)));
  }

  private static CommitReader.Changes changes(TableOptions options) {
    boolean skip = options.flag(TableOptions.SKIP_CHANGE_COMMITS);
    boolean deletes = options.flag(TableOptions.IGNORE_DELETES);
    if (!options.flag(TableOptions.READ_CHANGE_FEED)) {
      return skip
          ? CommitReader.Changes.SKIP
          : deletes ? CommitReader.Changes.SKIP_DELETES : CommitReader.Changes.FAIL;
    } else if (skip || deletes) {
      throw options.mistake(
          skip ? TableOptions.SKIP_CHANGE_COMMITS : TableOptions.IGNORE_DELETES,
          "leaves out the changes that readChangeFeed asks for; keep one of them");
    }
    return CommitReader.Changes.READ;
  }
}
