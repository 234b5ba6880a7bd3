package dev.lakebeam.delta.internal.log;

import static dev.lakebeam.sdk.internal.types.Primitive.BIGINT;
import static dev.lakebeam.sdk.internal.types.Primitive.BOOLEAN;
import static dev.lakebeam.sdk.internal.types.Primitive.INT;
import static dev.lakebeam.sdk.internal.types.Primitive.STRING;

import dev.lakebeam.delta.internal.parquet.LongSpan;
import dev.lakebeam.delta.internal.parquet.ParquetFile;
import dev.lakebeam.delta.internal.parquet.ParquetWriter;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.json.JsonObject;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.types.ArrayType;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.MapType;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Writes a classic checkpoint, in one file: the kind that every Delta reader knows. Tombstones lie
 * in row groups of their own, which readers here skip and the next checkpoint copies as they are.
 */
final class CheckpointWriter implements Tombstones.Sink {
  private static final int TOMBSTONES_PER_GROUP = 1 << 15;
  private static final DataType STRINGS = new ArrayType(STRING);
  private static final DataType STRING_MAP = new MapType(STRING, STRING);
  private static final StructType FILE =
      StructType.EMPTY
          .plus("path", STRING)
          .plus("partitionValues", STRING_MAP)
          .plus("size", BIGINT)
          .plus("dataChange", BOOLEAN)
          .plus("baseRowId", BIGINT)
          .plus("defaultRowCommitVersion", BIGINT)
          .plus(
              "deletionVector",
              StructType.EMPTY
                  .plus("storageType", STRING)
                  .plus("pathOrInlineDv", STRING)
                  .plus("offset", INT)
                  .plus("sizeInBytes", INT)
                  .plus("cardinality", BIGINT));
  private static final StructType SCHEMA =
      StructType.EMPTY
          .plus(
              "txn",
              StructType.EMPTY
                  .plus("appId", STRING)
                  .plus("version", BIGINT)
                  .plus("lastUpdated", BIGINT))
          .plus(
              "add",
              FILE.plus("modificationTime", BIGINT)
                  .plus("stats", STRING)
                  .plus("tags", STRING_MAP)
                  .plus("clusteringProvider", STRING))
          .plus(
              "remove",
              FILE.plus("deletionTimestamp", BIGINT).plus("extendedFileMetadata", BOOLEAN))
          .plus(
              "metaData",
              StructType.EMPTY
                  .plus("id", STRING)
                  .plus("name", STRING)
                  .plus("description", STRING)
                  .plus(
                      "format",
                      StructType.EMPTY.plus("provider", STRING).plus("options", STRING_MAP))
                  .plus("schemaString", STRING)
                  .plus("partitionColumns", STRINGS)
                  .plus("configuration", STRING_MAP)
                  .plus("createdTime", BIGINT))
          .plus(
              "protocol",
              StructType.EMPTY
                  .plus("minReaderVersion", INT)
                  .plus("minWriterVersion", INT)
                  .plus("readerFeatures", STRINGS)
                  .plus("writerFeatures", STRINGS))
          .plus(
              "domainMetadata",
              StructType.EMPTY
                  .plus("domain", STRING)
                  .plus("configuration", STRING)
                  .plus("removed", BOOLEAN));

  private final ParquetWriter writer;
  private final long expired;
  private final List<List<@Nullable Object>> rows = new ArrayList<>();
  private int groupTombstones;

  private CheckpointWriter(ParquetWriter writer, long expired) {
    this.writer = writer;
    this.expired = expired;
  }

  /**
   * @param now the time from which the tombstones' retention counts back
   */
  static void write(LogState state, long now) throws IOException {
    Snapshot snapshot = state.snapshot();
    Location log = snapshot.table().resolve(LogListing.FOLDER);
    String name = LogListing.name(snapshot.version(), ".checkpoint.parquet");
    long expired = now - snapshot.metadata().fileRetention().toMillis();
    AtomicLong size = new AtomicLong();
    boolean written =
        log.resolve(name)
            .putIfAbsent(
                out -> {
                  try (ParquetWriter writer = new ParquetWriter(out, SCHEMA)) {
                    size.set(new CheckpointWriter(writer, expired).writeAll(state));
                  }
                });
    if (written && snapshot.version() > LogListing.hint(snapshot.table())) {
      JsonObject hint = new JsonObject().put("version", snapshot.version()).put("size", size.get());
      log.resolve(LogListing.HINT).put(hint.toBytes());
    }
    long tombstones = Math.max(0, size.get() - state.files().size());
    StateCache.put(
        state.withCheckpoint(new Checkpoint(snapshot.version(), List.of(name), tombstones)));
  }

  /** Gives the number of rows. */
  private long writeAll(LogState state) throws IOException {
    List<Action> actions =
        new ArrayList<>(List.of(state.snapshot().protocol(), state.snapshot().metadata()));
    actions.addAll(state.marks().values());
    actions.addAll(state.domains().values());
    for (Action action : actions) {
      append(action);
    }
    for (AddFile file : state.files().values()) {
      append(file.withDataChange(false));
    }
    endGroup();
    Tombstones.read(state, this);
    endGroup();
    return writer.finish().rows();
  }

  @Override
  public void add(RemoveFile file) throws IOException {
    if (file.deletionTimestamp() > expired) {
      append(file.asTombstone());
      if (++groupTombstones == TOMBSTONES_PER_GROUP) {
        endGroup();
      }
    }
  }

  @Override
  public boolean addGroup(ParquetFile checkpoint, int group, LongSpan times) throws IOException {
    boolean copies =
        times.min() > expired
            && times.rows() >= TOMBSTONES_PER_GROUP
            && writer.hasSchemaOf(checkpoint);
    if (copies) {
      endGroup();
      writer.copyGroup(checkpoint, group);
    }
    return copies || times.max() <= expired;
  }

  private void append(Action action) throws IOException {
    rows.add(row(SCHEMA, ActionJson.encode(action)));
    if (rows.size() == Batch.TARGET_ROWS) {
      flush();
    }
  }

  private void endGroup() throws IOException {
    flush();
    writer.endRowGroup();
    groupTombstones = 0;
  }

  private void flush() throws IOException {
    writer.write(Batch.of(SCHEMA, rows));
    rows.clear();
  }

  private static List<@Nullable Object> row(StructType type, JsonObject json) {
    List<@Nullable Object> values = new ArrayList<>(type.size());
    type.fields().forEach(field -> values.add(boxed(field.type(), json.get(field.name()))));
    return values;
  }

  private static @Nullable Object boxed(DataType type, @Nullable Object json) {
    if (json instanceof JsonObject object && type instanceof StructType struct) {
      return row(struct, object);
    } else if (json instanceof JsonObject map) {
      List<List<@Nullable Object>> entries = new ArrayList<>();
      map.members().forEach((key, value) -> entries.add(Arrays.asList(key, value)));
      return entries;
    }
    return json instanceof Collection<?> elements ? List.copyOf(elements) : json;
  }
}
