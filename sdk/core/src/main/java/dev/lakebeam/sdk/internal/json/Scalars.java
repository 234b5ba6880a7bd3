package dev.lakebeam.sdk.internal.json;

import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.DecimalType;
import dev.lakebeam.sdk.internal.types.Primitive;
import java.io.Serializable;

/**
 * What has been seen of a column's scalar values: enough to name the type that fits them all.
 * Adding is commutative and idempotent, so the order of records and slices does not matter.
 */
final class Scalars implements Serializable {
  static final int BOOLEAN = 1;
  static final int DATE = 1 << 1;
  static final int TIMESTAMP = 1 << 2;
  static final int TEXT = 1 << 3;
  private static final int INTEGER = 1 << 4;
  private static final int FRACTION = 1 << 5;
  private static final int NOT_LONG = 1 << 6;
  private static final int NOT_DOUBLE = 1 << 7;
  private static final int NOT_FINITE = 1 << 8;
  private static final int NUMERIC = INTEGER | FRACTION | NOT_LONG | NOT_DOUBLE | NOT_FINITE;

  private int seen;
  private int wholeDigits;
  private int fractionDigits;

  /** The least that must have been seen for a number or time type to be inferred. */
  static Scalars of(DataType type) {
    Scalars seen = new Scalars();
    if (type instanceof DecimalType decimal) {
      seen.add(FRACTION | NOT_LONG | NOT_DOUBLE, 0, decimal.scale());
    } else if (Widths.isNumber(type)) {
      seen.add(Widths.isIntegral(type) ? INTEGER : FRACTION | NOT_LONG);
    } else {
      seen.add(type == Primitive.DATE ? DATE : TIMESTAMP);
    }
    return seen;
  }

  /** Reads the start of a text that {@link #toString} gave. */
  static Scalars parse(String text) {
    String[] parts = text.split(" ", -1);
    Scalars seen = new Scalars();
    seen.add(Integer.parseInt(parts[0]), Integer.parseInt(parts[1]), Integer.parseInt(parts[2]));
    return seen;
  }

  /** This is stored, so the kinds keep their bits. */
  @Override
  public String toString() {
    return seen + " " + wholeDigits + " " + fractionDigits;
  }

  boolean isEmpty() {
    return seen == 0;
  }

  /** Whether the type is STRING whatever follows. */
  boolean isText() {
    return (seen & TEXT) != 0;
  }

  /** Each of the adding methods returns whether it learned anything. */
  boolean add(int kinds) {
    int before = seen;
    seen |= kinds;
    return seen != before;
  }

  boolean add(Numeral number) {
    if (!number.isFinite()) {
      return add(FRACTION | NOT_LONG | NOT_FINITE);
    }
    int kinds =
        (number.isInteger() ? INTEGER : FRACTION)
            | (number.fitsLong() ? 0 : NOT_LONG)
            | (number.fitsDouble() ? 0 : NOT_DOUBLE);
    return add(kinds, number.wholeDigits(), number.fractionDigits());
  }

  /** Whether adding the number would tell nothing that decides a type. It errs towards false. */
  boolean covers(Numeral number) {
    return number.isWithin(wholeDigits, fractionDigits)
        && (number.isShort() || !number.isInteger() || (seen & NOT_DOUBLE) != 0);
  }

  /** How many digits a short number may have before its point, and be covered. */
  int wholeDigits() {
    return wholeDigits;
  }

  /** How many it may have after its point. */
  int fractionDigits() {
    return fractionDigits;
  }

  /** Adds a value like 1.234, as what its mark turned out to be. */
  void addThousandsOrFraction(boolean fraction) {
    add(fraction ? FRACTION | NOT_LONG : INTEGER, fraction ? 3 : 6, fraction ? 3 : 0);
  }

  boolean add(Scalars other) {
    return add(other.seen, other.wholeDigits, other.fractionDigits);
  }

  private boolean add(int kinds, int whole, int fraction) {
    boolean wider = whole > wholeDigits || fraction > fractionDigits;
    wholeDigits = Math.max(wholeDigits, whole);
    fractionDigits = Math.max(fractionDigits, fraction);
    return add(kinds) || wider;
  }

  DataType type() {
    if (seen == 0) {
      return Primitive.VOID;
    } else if (seen == BOOLEAN) {
      return Primitive.BOOLEAN;
    } else if (seen == DATE) {
      return Primitive.DATE;
    } else if ((seen & ~(DATE | TIMESTAMP)) == 0) {
      return Primitive.TIMESTAMP;
    } else if ((seen & ~NUMERIC) != 0) {
      return Primitive.STRING;
    } else if ((seen & NOT_LONG) == 0) {
      return Primitive.BIGINT;
    } else if ((seen & NOT_DOUBLE) == 0) {
      return Primitive.DOUBLE;
    }
    // The greatest precision leaves room for the values of later refreshes.
    return (seen & NOT_FINITE) == 0 && wholeDigits + fractionDigits <= DecimalType.MAX_PRECISION
        ? new DecimalType(DecimalType.MAX_PRECISION, fractionDigits)
        : Primitive.STRING;
  }
}
