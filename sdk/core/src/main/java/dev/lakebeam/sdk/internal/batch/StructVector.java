package dev.lakebeam.sdk.internal.batch;

import dev.lakebeam.sdk.internal.types.StructType;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Structs, as a vector per field. Where a struct is NULL, so is each of its fields. */
public final class StructVector extends Vector {
  private final List<Vector> fields;

  public StructVector(StructType type, int size, List<Vector> fields, boolean @Nullable [] nulls) {
    super(type, size, nulls);
    this.fields = List.copyOf(fields);
  }

  public List<Vector> fields() {
    return fields;
  }

  public Vector field(int index) {
    return fields.get(index);
  }

  @Override
  Object box(int row) {
    List<@Nullable Object> values = new ArrayList<>(fields.size());
    for (Vector field : fields) {
      values.add(field.get(row));
    }
    return values;
  }

  @Override
  public StructVector take(int[] rows, int count) {
    List<Vector> taken = new ArrayList<>(fields.size());
    for (Vector field : fields) {
      taken.add(field.take(rows, count));
    }
    return new StructVector((StructType) type, count, taken, takeNulls(rows, count));
  }

  @Override
  StructVector repeated(int count) {
    List<Vector> each = fields.stream().map(field -> field.repeated(count)).toList();
    return new StructVector((StructType) type, count, each, repeatedNulls(count));
  }

  @Override
  public long bytes() {
    long total = 0;
    for (Vector field : fields) {
      total += field.bytes();
    }
    return total;
  }
}
