package dev.lakebeam.sdk.internal.expr.function;

import static dev.lakebeam.sdk.internal.types.Primitive.DOUBLE;

import dev.lakebeam.sdk.internal.batch.DoubleVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.expr.Aggregate;
import dev.lakebeam.sdk.internal.expr.Vectors;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.Serializable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Variances and covariances, from running means and sums of deviations. The means are kept as
 * distances from the first point, so that values far from zero lose no digits.
 */
final class Moments extends DoubleStates {
  /** A result, from the count and the sums of products of deviations. Null where there is none. */
  @FunctionalInterface
  interface Formula extends Serializable {
    @Nullable Double apply(double n, double xx, double yy, double xy);
  }

  private static final StructType STATE = stateOf("n", "x", "y", "xx", "yy", "xy", "x0", "y0");

  private Moments(RowFunction formula) {
    super(STATE, formula);
  }

  /** With one argument, it is both x and y. */
  static Aggregate bind(CallSite call, Formula formula) {
    return call.aggregate(
        DOUBLE,
        STATE,
        () ->
            new Moments(
                r ->
                    r.real(0) == 0
                        ? null
                        : formula.apply(r.real(0), r.real(3), r.real(4), r.real(5))));
  }

  /** The first argument's value on the least-squares line, where the second is 0. */
  static Aggregate intercept(CallSite call) {
    return call.aggregate(
        DOUBLE,
        STATE,
        () ->
            new Moments(
                r ->
                    r.real(4) == 0
                        ? null
                        : r.real(6) + r.real(1) - r.real(5) / r.real(4) * (r.real(7) + r.real(2))));
  }

  @Override
  void add(List<Vector> arguments, int[] groups, int size) {
    boolean[] nulls = Vectors.anyNull(arguments);
    double[] x = ((DoubleVector) arguments.get(0)).values();
    double[] y = ((DoubleVector) arguments.get(arguments.size() - 1)).values();
    for (int i = 0; i < size; i++) {
      if (nulls == null || !nulls[i]) {
        combine(groups[i], 1, x[i], y[i], 0, 0);
      }
    }
  }

  @Override
  void addState(Vector state, int[] groups) {
    double[][] other = columnsOf(state);
    for (int i = 0; i < state.size(); i++) {
      if (other[0][i] > 0) {
        combine(groups[i], other[0][i], other[6][i], other[7][i], other[1][i], other[2][i]);
        for (int sum = 3; sum < 6; sum++) {
          columns[sum][groups[i]] += other[sum][i];
        }
      }
    }
  }

  /** Adds {@code count} rows that all lie at (x0 + x, y0 + y). */
  private void combine(int group, double count, double x0, double y0, double x, double y) {
    double before = columns[0][group];
    if (before == 0) {
      columns[6][group] = x0;
      columns[7][group] = y0;
    }
    double share = count / (before + count);
    double dx = (x0 - columns[6][group]) + x - columns[1][group];
    double dy = (y0 - columns[7][group]) + y - columns[2][group];
    columns[0][group] += count;
    columns[1][group] += dx * share;
    columns[2][group] += dy * share;
    columns[3][group] += before * share * dx * dx;
    columns[4][group] += before * share * dy * dy;
    columns[5][group] += before * share * dx * dy;
  }
}
