package dev.lakebeam.delta.internal.beam;

import dev.lakebeam.delta.internal.data.DataWriter;
import dev.lakebeam.delta.internal.data.WriteBudget;
import dev.lakebeam.delta.internal.log.AddFile;
import dev.lakebeam.delta.internal.log.ConflictException;
import dev.lakebeam.delta.internal.log.DeltaLog;
import dev.lakebeam.delta.internal.log.Metadata;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.delta.internal.log.TableChange;
import dev.lakebeam.delta.internal.log.TableShape;
import dev.lakebeam.delta.internal.managed.CleanUp;
import dev.lakebeam.delta.internal.upkeep.Optimize;
import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.expr.Casts;
import dev.lakebeam.sdk.internal.expr.ColumnRef;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.expr.Expressions;
import dev.lakebeam.sdk.internal.expr.Literal;
import dev.lakebeam.sdk.internal.json.JsonObject;
import dev.lakebeam.sdk.internal.source.Counts;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.sdk.internal.work.Work;
import java.io.IOException;
import java.io.Writer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A table whose parts are its own data files, so that a commit only has to name them. A part is
 * JSON: the files, and what they depend on besides the input's types.
 *
 * @param shape holds the input's columns
 * @param overwrite whether the first commit replaces the table's rows and columns
 */
public record DataFiles(Location home, TableShape shape, boolean overwrite)
    implements PartDestination {
  @Override
  public String name() {
    return home.path();
  }

  @Override
  public StructType schema() {
    return shape.schema();
  }

  @Override
  public Writer newWriter() throws IOException {
    Metadata metadata = change(overwrite).metadata();
    StructType stored = metadata.schema();
    List<Expression> columns = stored.fields().stream().map(this::valueOf).toList();
    DataWriter writer = new DataWriter(home, metadata, new WriteBudget());
    return new Writer() {
      @Override
      public void accept(Batch batch) throws IOException {
        writer.write(batch.withColumns(stored, Expressions.evaluate(columns, batch)));
      }

      @Override
      public byte[] finish() throws IOException {
        return new JsonObject()
            .put("files", writer.finish().stream().map(DataFiles::describe).toList())
            .put("rows", writer.rows())
            .put("layout", layoutOf(metadata))
            .toBytes();
      }

      @Override
      public void close() throws IOException {
        writer.close();
      }
    };
  }

  @Override
  public long lastNumber(String writer) throws IOException {
    return Math.max(0, markIn(new DeltaLog(home).latest(), writer));
  }

  @Override
  public @Nullable Long version() throws IOException {
    Snapshot latest = new DeltaLog(home).latest();
    return latest == null ? null : latest.version();
  }

  @Override
  public Work<Committed> commit(List<byte[]> parts, long rows, long after, Ticket ticket)
      throws IOException {
    TableChange change = change(overwrite && after == 0);
    long mark = markIn(change.base(), ticket.writer());
    if (Math.max(0, mark) != after) {
      throw new ConflictException(home, "another attempt of this job");
    }
    List<AddFile> files = new ArrayList<>();
    long written = 0;
    for (byte[] part : parts) {
      JsonObject json = JsonObject.parse(part);
      files.addAll(checkedFiles(json, layoutOf(change.metadata())));
      written += json.number("rows");
    }
    requireAll(rows, written);
    Snapshot snapshot =
        change
            .adding(files)
            .expectingMark(ticket.writer(), mark)
            .once(ticket.writer(), ticket.number())
            .withOperation("WRITE", Map.of("mode", change.overwrites() ? "Overwrite" : "Append"))
            .withMetrics(Map.of("numOutputRows", rows))
            .commit();
    CleanUp.afterCommit(home);
    Committed committed = new Committed(Counts.NONE.plus(Counts.WRITTEN, rows), snapshot.version());
    // The rows are committed whatever becomes of a compaction, and the next commit tries again.
    return Work.done(snapshot)
        .then(Optimize::automatic)
        .map(tidied -> committed)
        .recover(problem -> Work.done(committed));
  }

  @Override
  public int rounds() {
    return Optimize.ROUNDS;
  }

  private static long markIn(@Nullable Snapshot snapshot, String writer) {
    return snapshot == null ? Snapshot.NO_MARK : snapshot.mark(writer);
  }

  private static JsonObject describe(AddFile file) {
    return new JsonObject()
        .put("path", file.path())
        .put("partition", JsonObject.of(file.partitionValues()))
        .put("size", file.size())
        .put("time", file.modificationTime())
        .put("stats", file.stats())
        .put("tags", JsonObject.of(file.tags()));
  }

  private static AddFile fileOf(JsonObject json) {
    Map<String, @Nullable String> partition = new LinkedHashMap<>();
    json.object("partition")
        .members()
        .forEach((name, value) -> partition.put(name, (String) value));
    return new AddFile(
        json.string("path"),
        partition,
        json.number("size"),
        json.number("time"),
        true,
        json.stringOrNull("stats"),
        null,
        json.object("tags").asStrings());
  }

  private List<AddFile> checkedFiles(JsonObject part, JsonObject layout) throws IOException {
    JsonObject then = part.object("layout");
    if (!layout.list("columns", String.class).containsAll(then.list("columns", String.class))
        || !layout
            .list("partitionColumns", String.class)
            .equals(then.list("partitionColumns", String.class))) {
      throw new DataException(
          "The columns, the partitioning or the column mapping of "
              + home
              + " changed while rows were being written. They were not committed; run again");
    }
    List<AddFile> files =
        part.list("files", JsonObject.class).stream().map(DataFiles::fileOf).toList();
    // A clean-up that took any of a part's files took the oldest.
    if (!files.isEmpty() && !files.get(0).location(home).exists()) {
      throw new DataException(
          "Files written for "
              + home
              + " were deleted before their commit, as VACUUM does when a job is stopped for"
              + " longer than the table's retention. Start the job anew from where the table ends");
    }
    return files;
  }

  private TableChange change(boolean replacing) throws IOException {
    TableChange change = TableChange.to(home, new DeltaLog(home).latest()).withShape(shape);
    return replacing ? change.overwriting() : change;
  }

  private Expression valueOf(Field column) {
    int given = shape.schema().indexOf(column.name());
    return given < 0
        ? new Literal(column.type(), null)
        : Casts.assign(ColumnRef.of(shape.schema(), given), column, Place.NOWHERE);
  }

  /** The physical names and types of the input's columns, and the partitioning. */
  private JsonObject layoutOf(Metadata metadata) {
    StructType physical = metadata.physicalSchema();
    return new JsonObject()
        .put(
            "columns",
            shape.schema().names().stream()
                .map(name -> physical.field(metadata.schema().indexOf(name)))
                .map(field -> field.name() + " " + field.type())
                .toList())
        .put("partitionColumns", metadata.physicalPartitionColumns());
  }
}
