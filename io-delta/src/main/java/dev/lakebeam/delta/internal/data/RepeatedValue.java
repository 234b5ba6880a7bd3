package dev.lakebeam.delta.internal.data;

import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.types.DataType;
import org.jspecify.annotations.Nullable;

/** Vectors of one value. Batches of equal size, as most are, share one. */
final class RepeatedValue {
  private final Vector one;
  private Vector last;

  RepeatedValue(DataType type, @Nullable Object value) {
    one = Vector.constant(type, value, 1);
    last = one;
  }

  Vector times(int size) {
    if (last.size() != size) {
      last = one.take(new int[size], size);
    }
    return last;
  }
}
