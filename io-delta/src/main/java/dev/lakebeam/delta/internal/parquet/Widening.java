package dev.lakebeam.delta.internal.parquet;

import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.internal.batch.BytesVector;
import dev.lakebeam.sdk.internal.batch.DecimalVector;
import dev.lakebeam.sdk.internal.batch.DoubleVector;
import dev.lakebeam.sdk.internal.batch.LongVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.batch.VectorBuilder;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.DecimalType;
import dev.lakebeam.sdk.internal.types.Primitive;
import java.math.BigDecimal;
import java.math.RoundingMode;

/** Reads a stored type as another. A value that would not come through unchanged is an error. */
public final class Widening {
  private Widening() {}

  /** Whether values of a type that is not nested can be read as the other. */
  public static boolean allows(DataType stored, DataType wanted) {
    if (stored instanceof DecimalType) {
      return wanted instanceof DecimalType;
    }
    if (!(stored instanceof Primitive from)) {
      return false;
    }
    return switch (from) {
      case VOID -> true;
      case BOOLEAN, DOUBLE, VARIANT -> wanted == from;
      case TINYINT, SMALLINT, INT, BIGINT ->
          wanted instanceof DecimalType
              || wanted == Primitive.DOUBLE
              || (wanted instanceof Primitive to && to.isIntegral());
      case FLOAT -> wanted == from || wanted == Primitive.DOUBLE;
      case STRING, BINARY -> wanted == Primitive.STRING || wanted == Primitive.BINARY;
      case DATE, TIMESTAMP, TIMESTAMP_NTZ ->
          wanted == from || wanted == Primitive.TIMESTAMP || wanted == Primitive.TIMESTAMP_NTZ;
    };
  }

  static void check(String column, DataType stored, DataType wanted) {
    if (wanted instanceof DecimalType decimal && decimal.precision() > DecimalType.MAX_PRECISION) {
      throw new DataException(
          "column "
              + column
              + " is a "
              + wanted
              + ", and a decimal holds at most 38 digits. Declare a narrower type for it.");
    } else if (!allows(stored, wanted)) {
      throw new DataException(
          "column "
              + column
              + " is stored as "
              + stored
              + " and cannot be read as "
              + wanted
              + ". Read it as it is stored, and cast it.");
    }
  }

  static Vector apply(String column, Vector stored, DataType wanted) {
    int size = stored.size();
    if (stored.type().equals(wanted)) {
      return stored;
    } else if (stored.type() == Primitive.VOID) {
      return Vector.constant(wanted, null, size);
    } else if (stored instanceof BytesVector bytes) {
      return new BytesVector(
          wanted, size, bytes.data(), bytes.starts(), bytes.ends(), bytes.nulls());
    } else if (stored instanceof DoubleVector doubles) {
      return new DoubleVector(wanted, size, doubles.values(), doubles.nulls());
    } else if (wanted instanceof DecimalType decimal) {
      return toDecimals(column, stored, decimal);
    }
    long[] values = ((LongVector) stored).values();
    if (wanted == Primitive.DOUBLE) {
      double[] doubles = new double[size];
      for (int i = 0; i < size; i++) {
        doubles[i] = (double) values[i];
        if ((long) doubles[i] != values[i] || values[i] == Long.MAX_VALUE) {
          throw misfit(column, values[i], wanted);
        }
      }
      return new DoubleVector(wanted, size, doubles, stored.nulls());
    }
    long factor = stored.type() == Primitive.DATE ? PlainDecoder.MICROS_PER_DAY : 1;
    long largest =
        switch ((Primitive) wanted) {
          case TINYINT -> Byte.MAX_VALUE;
          case SMALLINT -> Short.MAX_VALUE;
          case INT -> Integer.MAX_VALUE;
          default -> Long.MAX_VALUE / factor;
        };
    for (int i = 0; i < size; i++) {
      if (values[i] > largest || values[i] < -largest - 1) {
        throw misfit(column, values[i], wanted);
      }
      values[i] *= factor;
    }
    return new LongVector(wanted, size, values, stored.nulls());
  }

  private static Vector toDecimals(String column, Vector stored, DecimalType wanted) {
    DecimalVector given =
        stored instanceof LongVector longs ? DecimalVector.of(longs) : (DecimalVector) stored;

    DecimalVector narrow = wanted.scale() >= given.scale() ? given.rescaled(wanted) : null;
    if (narrow != null) {
      return narrow;
    }
    VectorBuilder decimals = VectorBuilder.of(wanted, given.size());
    for (int i = 0; i < given.size(); i++) {
      BigDecimal value =
          given.isNull(i) ? null : given.decimal(i).setScale(wanted.scale(), RoundingMode.DOWN);
      if (value != null
          && (value.precision() > wanted.precision() || value.compareTo(given.decimal(i)) != 0)) {
        throw misfit(column, given.decimal(i), wanted);
      }
      decimals.append(value);
    }
    return decimals.build();
  }

  private static DataException misfit(String column, Object value, DataType wanted) {
    return new DataException(
        "the value "
            + value
            + " of column "
            + column
            + " does not fit "
            + wanted
            + ". Read it as a wider type.");
  }
}
