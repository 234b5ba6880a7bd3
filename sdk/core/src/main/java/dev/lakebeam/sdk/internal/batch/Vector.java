package dev.lakebeam.sdk.internal.batch;

import dev.lakebeam.sdk.internal.types.DataType;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One column of values, never changed once built. Loops read the backing arrays directly; these may
 * be longer than {@link #size()}, are shared between vectors, and mean nothing at a NULL.
 *
 * <p>Boxed, a value is a {@code Boolean}, {@code Long} (all integers, dates and timestamps), {@code
 * Double}, {@code BigDecimal}, {@code String} or {@code byte[]}, or a {@code List} of a struct's
 * fields, an array's elements or a map's [key, value] entries.
 */
public abstract sealed class Vector implements Serializable
    permits BooleanVector,
        LongVector,
        DoubleVector,
        DecimalVector,
        BytesVector,
        ArrayVector,
        StructVector {
  /** Turns a bit into a boolean with no branch. */
  private static final boolean[] FLAGS = {false, true};

  final DataType type;
  final int size;
  final boolean @Nullable [] nulls;

  Vector(DataType type, int size, boolean @Nullable [] nulls) {
    this.type = type;
    this.size = size;
    this.nulls = nulls;
  }

  /** A vector of boxed values. */
  public static Vector of(DataType type, List<? extends @Nullable Object> values) {
    VectorBuilder builder = VectorBuilder.of(type, values.size());
    values.forEach(builder::append);
    return builder.build();
  }

  /** One boxed value, or NULL, repeated. */
  public static Vector constant(DataType type, @Nullable Object value, int size) {
    VectorBuilder builder = VectorBuilder.of(type, 1);
    builder.append(value);
    return builder.build().repeated(size);
  }

  public final DataType type() {
    return type;
  }

  public final int size() {
    return size;
  }

  /** True where a row is NULL. May be absent when none is. */
  public final boolean @Nullable [] nulls() {
    return nulls;
  }

  public final boolean isNull(int row) {
    return nulls != null && nulls[row];
  }

  /** The boxed value. */
  public final @Nullable Object get(int row) {
    return isNull(row) ? null : box(row);
  }

  abstract Object box(int row);

  /** The first {@code count} of {@code rows}, in that order. A row of -1 gives NULL. */
  public abstract Vector take(int[] rows, int count);

  /**
   * As {@link #take}, of a dictionary or a table from which many batches take. The result may keep
   * the array, which must not change afterwards.
   */
  public Vector lookUp(int[] rows, int count) {
    return take(rows, count);
  }

  /** The first row, so many times. */
  Vector repeated(int count) {
    return take(new int[count], count);
  }

  final boolean @Nullable [] repeatedNulls(int count) {
    if (!isNull(0)) {
      return null;
    }
    boolean[] all = new boolean[count];
    Arrays.fill(all, true);
    return all;
  }

  /** The first rows. Vectors of single values share their arrays with the result. */
  public Vector first(int count) {
    return take(IntStream.range(0, count).toArray(), count);
  }

  /** The bytes that a compact copy would occupy, roughly. */
  public abstract long bytes();

  private static boolean anyAbsent(int[] rows, int count) {
    for (int i = 0; i < (count + 1) / 2; i++) {
      // Two at a time halve the branches, and a vectorized reduction is slower than either.
      if ((rows[i] | rows[count - 1 - i]) < 0) {
        return true;
      }
    }
    return false;
  }

  final boolean @Nullable [] takeNulls(int[] rows, int count) {
    boolean[] own = nulls;
    if (!anyAbsent(rows, count)) {
      return own == null ? null : gather(own, rows, count);
    }
    boolean[] taken = new boolean[count];
    for (int i = 0; i < count; i++) {
      taken[i] = FLAGS[rows[i] >>> Integer.SIZE - 1];
    }
    for (int i = 0; own != null && size > 0 && i < count; i++) {
      taken[i] |= own[Math.max(0, rows[i])];
    }
    return taken;
  }

  private static boolean @Nullable [] gather(boolean[] nulls, int[] rows, int count) {
    boolean[] taken = new boolean[count];
    boolean any = false;
    for (int i = 0; i < count; i++) {
      taken[i] = nulls[rows[i]];
      any |= taken[i];
    }
    return any ? taken : null;
  }
}
