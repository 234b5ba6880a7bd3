package dev.lakebeam.sdk.internal.text;

import static dev.lakebeam.sdk.internal.types.Primitive.INT;
import static dev.lakebeam.sdk.internal.types.Primitive.SMALLINT;
import static dev.lakebeam.sdk.internal.types.Primitive.TINYINT;

import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.DecimalType;
import java.math.BigDecimal;
import java.math.RoundingMode;
import org.jspecify.annotations.Nullable;

/** Whether numbers fit their types. */
public final class Numbers {
  private Numbers() {}

  public static boolean fits(long value, DataType integralType) {
    if (integralType == INT) {
      return (int) value == value;
    } else if (integralType == SMALLINT) {
      return (short) value == value;
    }
    return integralType != TINYINT || (byte) value == value;
  }

  /** The value's lowest bits, as many as the type has. */
  public static long wrap(long value, DataType integralType) {
    if (integralType == INT) {
      return (int) value;
    }
    return integralType == SMALLINT
        ? (short) value
        : integralType == TINYINT ? (byte) value : value;
  }

  /** The value rounded half up to the type's scale, or null if it has too many digits. */
  public static @Nullable BigDecimal fit(BigDecimal value, DecimalType type) {
    // Checked before rounding, which for an exponent like 1e9999999 would take minutes.
    long wholeDigits = (long) value.precision() - value.scale();
    if (value.signum() == 0 || wholeDigits < -type.scale()) {
      return BigDecimal.valueOf(0, type.scale());
    } else if (wholeDigits > type.precision() - type.scale()) {
      return null;
    }
    BigDecimal rounded = value.setScale(type.scale(), RoundingMode.HALF_UP);
    return rounded.precision() > type.precision() ? null : rounded;
  }
}
