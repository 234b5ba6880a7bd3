package dev.lakebeam.sdk.internal.batch;

import dev.lakebeam.sdk.internal.types.DataType;
import org.jspecify.annotations.Nullable;

/** DOUBLE values, and FLOAT values widened exactly. */
public final class DoubleVector extends Vector {
  private final double[] values;

  public DoubleVector(DataType type, int size, double[] values, boolean @Nullable [] nulls) {
    super(type, size, nulls);
    this.values = values;
  }

  public double[] values() {
    return values;
  }

  @Override
  Object box(int row) {
    return values[row];
  }

  @Override
  public DoubleVector take(int[] rows, int count) {
    boolean[] takenNulls = takeNulls(rows, count);
    double[] taken = new double[count];
    for (int i = 0; takenNulls == null && i < count; i++) {
      taken[i] = values[rows[i]];
    }
    for (int i = 0; takenNulls != null && i < count; i++) {
      taken[i] = rows[i] < 0 ? 0 : values[rows[i]];
    }
    return new DoubleVector(type, count, taken, takenNulls);
  }

  @Override
  public DoubleVector first(int count) {
    return new DoubleVector(type, count, values, nulls);
  }

  @Override
  public long bytes() {
    return 8L * size;
  }
}
