package dev.lakebeam.sdk.internal.query.maintain;

import static dev.lakebeam.sdk.internal.types.Primitive.DOUBLE;

import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.batch.BooleanVector;
import dev.lakebeam.sdk.internal.batch.DoubleVector;
import dev.lakebeam.sdk.internal.batch.StructVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.expr.Accumulator;
import dev.lakebeam.sdk.internal.expr.Aggregate;
import dev.lakebeam.sdk.internal.expr.Call;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.expr.Kernel;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A sum of doubles from which values can be taken out again. It keeps twice a double's digits, and
 * the size of whatever even those could not hold.
 */
final class PreciseSum implements Accumulator {
  private static final StructType STATE =
      StructType.of(new Field("high", DOUBLE), new Field("low", DOUBLE), new Field("lost", DOUBLE));

  /** What is lost must stay this far below the sum, which is beneath its last digit. */
  private static final double TOLERANCE = 0x1p-60;

  private double[] high = {};
  private double[] low = {};
  private double[] lost = {};

  static Aggregate of(Expression value) {
    return new Aggregate("precise_sum", List.of(value), DOUBLE, STATE, PreciseSum::new);
  }

  /** Whether a partial result is too far from exact to outlast a removal. */
  static Expression isUnsure(Expression partial) {
    Kernel kernel =
        (values, size) -> {
          double[] sums = field(values.get(0), 0);
          double[] errors = field(values.get(0), 2);
          boolean[] unsure = new boolean[size];
          for (int row = 0; row < size; row++) {
            unsure[row] =
                !Double.isFinite(sums[row]) || !(errors[row] <= Math.abs(sums[row]) * TOLERANCE);
          }
          return new BooleanVector(Primitive.BOOLEAN, size, unsure, null);
        };
    return new Call(
        "unsure", Primitive.BOOLEAN, List.of(partial), kernel, Call.Mode.TOTAL, Place.NOWHERE);
  }

  @Override
  public void update(List<Vector> arguments, int[] groups, int size, int groupCount) {
    reserve(groupCount);
    DoubleVector values = (DoubleVector) arguments.get(0);
    add(groups, values.values(), values.nulls(), size);
  }

  @Override
  public void merge(Vector state, int[] groups, int groupCount) {
    reserve(groupCount);
    add(groups, field(state, 0), null, state.size());
    add(groups, field(state, 1), null, state.size());
    double[] losses = field(state, 2);
    for (int row = 0; row < state.size(); row++) {
      lost[groups[row]] += Math.abs(losses[row]);
    }
  }

  private void add(int[] groups, double[] values, boolean @Nullable [] nulls, int size) {
    for (int row = 0; row < size; row++) {
      if (nulls != null && nulls[row]) {
        continue;
      }
      int group = groups[row];
      double sum = high[group] + values[row];
      if (Double.isFinite(sum)) {
        double carried = roundedOff(high[group], values[row], sum);
        double rest = low[group] + carried;
        lost[group] += Math.abs(roundedOff(low[group], carried, rest));
        low[group] = rest;
      }
      high[group] = sum;
    }
  }

  /** Exactly what rounding took from a sum, by Knuth's method. */
  private static double roundedOff(double a, double b, double sum) {
    double ofB = sum - a;
    return (a - (sum - ofB)) + (b - ofB);
  }

  @Override
  public Vector state(int from, int to) {
    reserve(to);
    List<Vector> fields =
        Stream.of(high, low, lost)
            .<Vector>map(
                values ->
                    new DoubleVector(DOUBLE, to - from, Arrays.copyOfRange(values, from, to), null))
            .toList();
    return new StructVector(STATE, to - from, fields, null);
  }

  @Override
  public Vector result(int from, int to) {
    reserve(to);
    double[] sums = new double[to - from];
    Arrays.setAll(sums, i -> high[from + i] + low[from + i]);
    return new DoubleVector(DOUBLE, to - from, sums, null);
  }

  @Override
  public long bytes() {
    return 24L * high.length;
  }

  private void reserve(int groups) {
    if (groups > high.length) {
      int slots = Math.max(groups, high.length + high.length / 2);
      high = Arrays.copyOf(high, slots);
      low = Arrays.copyOf(low, slots);
      lost = Arrays.copyOf(lost, slots);
    }
  }

  private static double[] field(Vector state, int index) {
    return ((DoubleVector) ((StructVector) state).field(index)).values();
  }
}
