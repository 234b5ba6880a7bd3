package dev.lakebeam.transforms.internal.target.view;

import dev.lakebeam.delta.internal.data.DataWriter;
import dev.lakebeam.delta.internal.data.TableFiles;
import dev.lakebeam.delta.internal.data.TableScan;
import dev.lakebeam.delta.internal.data.WriteBudget;
import dev.lakebeam.delta.internal.log.AddFile;
import dev.lakebeam.delta.internal.log.DeletionVector;
import dev.lakebeam.delta.internal.log.Metadata;
import dev.lakebeam.delta.internal.log.TableSchema;
import dev.lakebeam.sdk.internal.batch.ArrayVector;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.StructVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.query.exec.PlanRunner;
import dev.lakebeam.sdk.internal.query.maintain.State;
import dev.lakebeam.sdk.internal.query.maintain.StateStore;
import dev.lakebeam.sdk.internal.source.Scan;
import dev.lakebeam.sdk.internal.source.Slice;
import dev.lakebeam.sdk.internal.source.Slices;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.types.ArrayType;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.MapType;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** Keeps operators' state as Parquet files with deletion vectors, as a table's rows are kept. */
public record StateFolder(Location folder) implements StateStore {
  /** Small enough that a change rewrites little, and that tasks are many. */
  private static final long FILE_BYTES = 64L << 20;

  /** A lookup decodes a page for each key, and the index of all pages. This balances the two. */
  private static final int RUN_PAGE_ROWS = 256;

  private static final String RUN_ENDS = ".run-";

  @Override
  public Source read(StructType columns, List<State.Part> parts) {
    return new Retyped(
        TableScan.of(
            new TableFiles(folder, metadata(columns)),
            parts.stream().map(StateFolder::file).toList()),
        numbered(columns));
  }

  @Override
  public List<State.Part> write(StructType columns, PlanRunner.Rows rows) throws IOException {
    return write(columns, rows, "", Batch.TARGET_ROWS);
  }

  @Override
  public List<State.Part> writeRun(StructType columns, PlanRunner.Rows rows, UUID run)
      throws IOException {
    return write(columns, rows, run + RUN_ENDS, RUN_PAGE_ROWS);
  }

  @Override
  public @Nullable String runOf(State.Part part) {
    int end = part.name().indexOf(RUN_ENDS);
    return end < 0 ? null : part.name().substring(0, end);
  }

  private List<State.Part> write(
      StructType columns, PlanRunner.Rows rows, String prefix, int pageRows) throws IOException {
    Metadata metadata = metadata(columns);
    StructType stored = metadata.schema();
    try (DataWriter writer =
        new DataWriter(folder, metadata, new WriteBudget())
            .withFileSize(FILE_BYTES)
            .withPrefix(prefix)
            .withPageRows(pageRows)) {
      rows.into(
          batch -> {
            List<Vector> vectors =
                columns.size() == 0
                    ? List.of(Vector.constant(Primitive.VOID, null, batch.size()))
                    : batch.columns();
            writer.write(new Batch(stored, retyped(vectors, stored), batch.size()));
          });
      return writer.finish().stream()
          .map(
              file ->
                  new State.Part(
                      file.path(), file.size(), file.physicalRows(), file.stats(), null, 0))
          .toList();
    }
  }

  @Override
  public List<State.Part> without(List<State.Part> parts, Source positions) throws IOException {
    List<State.Part> left = new ArrayList<>(parts);
    for (Map.Entry<Integer, RoaringBitmap> gone : RowFinder.byFile(positions).entrySet()) {
      State.Part part = parts.get(gone.getKey());
      RoaringBitmap all = RoaringBitmap.or(gone.getValue(), file(part).deletedPositions(folder));
      long count = all.getLongCardinality();
      DeletionVector vector = count == part.rows() ? null : DeletionVector.store(folder, all);
      String removals =
          vector == null
              ? null
              : "%s %s %d %d"
                  .formatted(
                      vector.storageType(),
                      vector.pathOrInline(),
                      vector.offset(),
                      vector.sizeInBytes());
      left.set(
          gone.getKey(),
          new State.Part(
              part.name(), part.bytes(), part.rows(), part.statistics(), removals, count));
    }
    return left;
  }

  /** The names of the files that a state needs. */
  Stream<String> names(State state) {
    return state.parts().stream()
        .flatMap(
            part -> {
              DeletionVector vector = file(part).deletionVector();
              return Stream.concat(
                  Stream.of(part.name()),
                  Stream.ofNullable(vector == null ? null : vector.file(folder))
                      .map(Location::name));
            });
  }

  private static AddFile file(State.Part part) {
    String[] at = part.removals() == null ? null : part.removals().split(" ", -1);
    DeletionVector vector =
        at == null
            ? null
            : new DeletionVector(
                at[0], at[1], Integer.parseInt(at[2]), Integer.parseInt(at[3]), part.removed());
    return new AddFile(
        part.name(), Map.of(), part.bytes(), 0, true, part.statistics(), vector, Map.of());
  }

  /** A file needs a column. */
  private static Metadata metadata(StructType columns) {
    StructType stored =
        (StructType)
            storable(numbered(columns.size() > 0 ? columns : columns.plus("none", Primitive.VOID)));
    return new Metadata(
        "", null, null, new TableSchema(stored, Set.of(), Map.of()), List.of(), Map.of(), 0);
  }

  private static StructType numbered(StructType columns) {
    return new StructType(
        IntStream.range(0, columns.size())
            .mapToObj(i -> new Field("c" + i, columns.field(i).type()))
            .toList());
  }

  /** Parquet has no type for what has only been NULL. */
  private static DataType storable(DataType type) {
    if (type instanceof StructType struct) {
      return new StructType(
          struct.fields().stream()
              .map(field -> new Field(field.name(), storable(field.type())))
              .toList());
    } else if (type instanceof ArrayType array) {
      return new ArrayType(storable(array.element()));
    } else if (type instanceof MapType map) {
      return new MapType(storable(map.key()), storable(map.value()));
    }
    return type == Primitive.VOID ? Primitive.BOOLEAN : type;
  }

  private static List<Vector> retyped(List<Vector> vectors, StructType types) {
    return IntStream.range(0, vectors.size())
        .mapToObj(i -> retyped(vectors.get(i), types.field(i).type()))
        .toList();
  }

  private static Vector retyped(Vector vector, DataType type) {
    if (vector.type().equals(type)) {
      return vector;
    } else if (vector instanceof StructVector struct && type instanceof StructType fields) {
      return new StructVector(
          fields, struct.size(), retyped(struct.fields(), fields), struct.nulls());
    } else if (vector instanceof ArrayVector list) {
      DataType element = type instanceof MapType map ? map.entry() : ((ArrayType) type).element();
      return new ArrayVector(
          type, list.size(), list.offsets(), retyped(list.elements(), element), list.nulls());
    }
    return Vector.constant(type, null, vector.size());
  }

  private record Retyped(Source stored, StructType schema) implements Source {
    @Override
    public boolean hasNotes() {
      return false;
    }

    @Override
    public List<Slice> slices(Scan scan) throws IOException {
      StructType wanted = schema.select(scan.columnArray());
      return Slices.map(
          stored.slices(scan),
          batch -> batch.withColumns(wanted, retyped(batch.columns(), wanted)));
    }
  }
}
