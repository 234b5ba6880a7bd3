package dev.lakebeam.sdk.internal.expr.function;

import static dev.lakebeam.sdk.internal.types.Primitive.DATE;
import static dev.lakebeam.sdk.internal.types.Primitive.INT;
import static dev.lakebeam.sdk.internal.types.Primitive.SMALLINT;
import static dev.lakebeam.sdk.internal.types.Primitive.TINYINT;

import dev.lakebeam.sdk.internal.batch.DoubleVector;
import dev.lakebeam.sdk.internal.batch.LongVector;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.expr.TypeRules;
import dev.lakebeam.sdk.internal.text.Numbers;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.DecimalType;
import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/** Kernels over one vector of primitives, which box nothing. */
final class Loops {
  /** A function of an integer, a date or a timestamp. */
  @FunctionalInterface
  interface OfLong extends Serializable {
    long apply(long value);
  }

  /** A function of a floating-point number. */
  @FunctionalInterface
  interface OfDouble extends Serializable {
    double apply(double value);
  }

  private Loops() {}

  /** Maps the first argument. */
  static Expression longs(CallSite call, DataType type, OfLong function) {
    return longs(call, 0, type, function);
  }

  /** Maps one argument. The others must be constants. */
  static Expression longs(CallSite call, int argument, DataType type, OfLong function) {
    return call.kernel(
        type,
        (arguments, size) -> {
          LongVector in = (LongVector) arguments.get(argument);
          long[] values = in.values();
          long[] out = new long[size];
          for (int i = 0; i < size; i++) {
            out[i] = in.isNull(i) ? 0 : function.apply(values[i]);
          }
          return checked(type, size, out, in.nulls());
        });
  }

  /** Maps the first argument. */
  static Expression doubles(CallSite call, DataType type, OfDouble function) {
    return call.kernel(
        type,
        (arguments, size) -> {
          DoubleVector in = (DoubleVector) arguments.get(0);
          double[] values = in.values();
          double[] out = new double[size];
          for (int i = 0; i < size; i++) {
            out[i] = function.apply(values[i]);
          }
          return new DoubleVector(type, size, out, in.nulls());
        });
  }

  /** Maps a number of any type to another of that type. */
  static Expression numbers(CallSite call, OfLong whole, OfDouble real, RowFunction decimal) {
    DataType type = call.type(0);
    if (type instanceof DecimalType) {
      return call.perRow(type, decimal);
    }
    OfLong fitted = call.wraps() ? x -> Numbers.wrap(whole.apply(x), type) : whole;
    return TypeRules.isIntegral(type) ? longs(call, type, fitted) : doubles(call, type, real);
  }

  /** A vector of these values, which must fit its type, at NULLs too. */
  static LongVector checked(DataType type, int size, long[] values, boolean @Nullable [] nulls) {
    int spare = type == DATE || type == INT ? 32 : type == SMALLINT ? 48 : type == TINYINT ? 56 : 0;
    for (int i = 0; spare > 0 && i < size; i++) {
      if (((values[i] << spare) >> spare) != values[i]) {
        throw new ArithmeticException();
      }
    }
    return new LongVector(type, size, values, nulls);
  }
}
