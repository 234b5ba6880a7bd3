package dev.lakebeam.sdk.internal.json;

import dev.lakebeam.sdk.internal.batch.StructVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.batch.VectorBuilder;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.StructType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Builds rows of very many columns, of which each row fills few. A column gets its NULLs only when
 * it next gets a value, and those that get none share one vector.
 */
final class WideRows implements StructReader.Members {
  static final int FEWEST_COLUMNS = 256;

  final StructType type;
  private final VectorBuilder[] columns;
  private int size;

  WideRows(StructType type) {
    this.type = type;
    columns =
        type.fields().stream()
            .map(field -> VectorBuilder.of(field.type(), 0))
            .toArray(VectorBuilder[]::new);
  }

  @Override
  public int rows() {
    return size;
  }

  @Override
  public void endRow() {
    size++;
  }

  @Override
  public VectorBuilder ready(int index) {
    VectorBuilder column = columns[index];
    while (column.size() < size) {
      column.appendNull();
    }
    return column;
  }

  StructVector build() {
    Map<DataType, Vector> empty = new HashMap<>();
    List<Vector> built = new ArrayList<>(columns.length);
    for (int i = 0; i < columns.length; i++) {
      built.add(
          columns[i].size() == 0
              ? empty.computeIfAbsent(columns[i].type(), same -> Vector.constant(same, null, size))
              : ready(i).build());
    }
    return new StructVector(type, size, built, null);
  }
}
