package dev.lakebeam.sdk.internal.expr.function;

import static dev.lakebeam.sdk.internal.types.Primitive.DOUBLE;

import dev.lakebeam.sdk.internal.batch.DoubleVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.expr.Aggregate;
import dev.lakebeam.sdk.internal.types.StructType;
import java.util.List;

/** Skewness and kurtosis, from the count, the mean and the sums of powers of the deviations. */
final class HigherMoments extends DoubleStates {
  private static final StructType STATE = stateOf("n", "mean", "m2", "m3", "m4");

  private HigherMoments(boolean kurtosis) {
    super(STATE, r -> r.real(2) == 0 ? null : result(r, kurtosis));
  }

  static Aggregate bind(CallSite call, boolean kurtosis) {
    return call.aggregate(DOUBLE, STATE, () -> new HigherMoments(kurtosis));
  }

  @Override
  void add(List<Vector> arguments, int[] groups, int size) {
    DoubleVector x = (DoubleVector) arguments.get(0);
    for (int i = 0; i < size; i++) {
      combine(groups[i], x.isNull(i) ? 0 : 1, x.values()[i], 0, 0, 0);
    }
  }

  @Override
  void addState(Vector state, int[] groups) {
    double[][] other = columnsOf(state);
    for (int i = 0; i < state.size(); i++) {
      combine(groups[i], other[0][i], other[1][i], other[2][i], other[3][i], other[4][i]);
    }
  }

  /** Pébay's formulas for the moments of two sets together. */
  private void combine(int group, double b, double mean, double m2, double m3, double m4) {
    if (b == 0) {
      return;
    }
    double a = columns[0][group];
    double delta = mean - columns[1][group];
    double step = delta / (a + b);
    double own2 = columns[2][group];
    double own3 = columns[3][group];
    double added = a * b * delta * step;
    columns[0][group] += b;
    columns[1][group] = a == 0 ? mean : columns[1][group] + step * b;
    columns[2][group] += m2 + added;
    columns[3][group] += m3 + added * step * (a - b) + 3 * step * (a * m2 - b * own2);
    columns[4][group] +=
        m4
            + added * step * step * (a * a - a * b + b * b)
            + 6 * step * step * (a * a * m2 + b * b * own2)
            + 4 * step * (a * m3 - b * own3);
  }

  private static double result(Cursor r, boolean kurtosis) {
    return kurtosis
        ? r.real(0) * r.real(4) / (r.real(2) * r.real(2)) - 3
        : Math.sqrt(r.real(0)) * r.real(3) / Math.pow(r.real(2), 1.5);
  }
}
