package dev.lakebeam.delta.internal.data;

import dev.lakebeam.delta.internal.parquet.Selection;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.BatchSink;
import dev.lakebeam.sdk.internal.batch.LongVector;
import dev.lakebeam.sdk.internal.batch.Origins;
import dev.lakebeam.sdk.internal.batch.StructVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.source.RowSink;
import dev.lakebeam.sdk.internal.source.SkipHint;
import dev.lakebeam.sdk.internal.source.Slice;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The part of a {@link TableScan} that one worker reads. */
record ScanSlice(TableFiles table, StructType schema, SkipHint hint, List<Piece> pieces)
    implements Slice {

  /**
   * One of a file's equal shares of row groups. Planning so needs no footer.
   *
   * @param rank the file's place in the scan
   */
  record Piece(FileRows rows, int rank, int share, int shares, long bytes)
      implements Serializable {}

  @Override
  public long bytes() {
    return pieces.stream().mapToLong(Piece::bytes).sum();
  }

  @Override
  public void read(RowSink sink) throws IOException {
    for (Piece piece : pieces) {
      try (DataFile file = table.open(piece.rows.file(), piece.rows.except())) {
        read(piece, file, sink);
      }
    }
  }

  private void read(Piece piece, DataFile file, BatchSink sink) throws IOException {
    List<Field> stored = new ArrayList<>();
    Map<Integer, RepeatedValue> constants = new HashMap<>();
    for (int i = 0; i < schema.size(); i++) {
      Object constant = piece.rows.constants().get(schema.field(i).name());
      if (constant == null) {
        stored.add(schema.field(i));
      } else {
        constants.put(i, new RepeatedValue(schema.field(i).type(), constant));
      }
    }
    long groups = file.groups().size();
    Selection selection =
        Selection.of(new StructType(stored))
            .withHint(hint)
            .withRowGroups(
                (int) (groups * piece.share / piece.shares),
                (int) (groups * (piece.share + 1) / piece.shares));
    RepeatedValue label =
        new RepeatedValue(Primitive.STRING, piece.rows.file().location(table.table()) + ", row ");
    RepeatedValue rank = new RepeatedValue(Primitive.BIGINT, (long) piece.rank);
    file.read(
        selection,
        (batch, positions) -> {
          int size = batch.size();
          List<Vector> columns = new ArrayList<>(schema.size());
          for (int i = 0, next = 0; i < schema.size(); i++) {
            RepeatedValue constant = constants.get(i);
            columns.add(constant != null ? constant.times(size) : batch.column(next++));
          }
          for (int row = 0; row < size; row++) {
            positions[row]++;
          }
          List<Vector> origin =
              List.of(
                  label.times(size),
                  rank.times(size),
                  new LongVector(Primitive.BIGINT, size, positions, null));
          sink.accept(
              new Batch(
                  schema,
                  columns,
                  size,
                  new Origins(new StructVector(Origins.TYPE, size, origin, null))));
        });
  }
}
