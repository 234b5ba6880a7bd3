package dev.lakebeam.sdk.internal.json;

import java.io.Serializable;

/**
 * What a CSV column's values show of how it spells numbers and dates. Some values, such as 1.234
 * and 01/02/2026, can be read only once others have settled that.
 */
record Spelling(int signs) implements Serializable {
  static final Spelling NONE = new Spelling(0);

  // A value that can be read in only one way.
  static final int POINT = 1;
  static final int COMMA = 1 << 1;
  static final int DAY_FIRST = 1 << 2;
  static final int MONTH_FIRST = 1 << 3;

  /** A value that a CAST would not read. */
  static final int LOCAL = 1 << 4;

  // A value that can be read in two ways.
  static final int POINT_OR_THOUSANDS = 1 << 5;
  static final int COMMA_OR_THOUSANDS = 1 << 6;
  static final int EITHER_ORDER = 1 << 7;

  /** A point is a decimal mark unless something says otherwise. */
  static final int LIKELY_POINT = 1 << 8;

  /** A date such as 31/01/26, whose first number is the day unless it is the year. */
  static final int DAY_OR_YEAR_FIRST = 1 << 9;

  /** A date whose first number cannot be its year. */
  static final int YEAR_LAST = 1 << 10;

  /** A date that no other value can settle. */
  static final int UNCLEAR = 1 << 11;

  /** An earlier refresh took 1.234 for a fraction, with no value to show that it is one. */
  static final int GUESSED = 1 << 12;

  static final int MARKS = POINT | COMMA;
  static final int ORDERS = DAY_FIRST | MONTH_FIRST;

  Spelling plus(int more) {
    return (signs | more) == signs ? this : new Spelling(signs | more);
  }

  boolean has(int any) {
    return (signs & any) != 0;
  }

  /** {@link #POINT}, {@link #COMMA}, or 0 if the values show neither or both. */
  int mark() {
    return has(MARKS) ? only(MARKS) : has(LIKELY_POINT) ? POINT : 0;
  }

  /** {@link #DAY_FIRST}, {@link #MONTH_FIRST}, or 0 if the values show neither or both. */
  int order() {
    boolean dayFirst = has(DAY_OR_YEAR_FIRST) && has(YEAR_LAST);
    return plus(dayFirst ? DAY_FIRST : 0).only(ORDERS);
  }

  /** Whether some dates cannot be read for want of their order or their century. */
  boolean hasOpenDates() {
    return has(UNCLEAR) || (has(EITHER_ORDER | ORDERS) && order() == 0);
  }

  private int only(int pair) {
    return (signs & pair) == pair ? 0 : signs & pair;
  }

  /** What is stored with the column's type. Values that showed both ways leave it open for good. */
  Spelling settledAfter(Spelling stored) {
    int guess = has(LIKELY_POINT) && has(POINT_OR_THOUSANDS) ? GUESSED : 0;
    int mark = has(MARKS) ? signs & MARKS : (signs & (LIKELY_POINT | GUESSED)) | guess;
    int order = (signs & ORDERS) | order();
    boolean local = has(LOCAL) || (mark == COMMA && has(POINT_OR_THOUSANDS));
    return new Spelling(mark | order | (local ? LOCAL : 0) | (stored.signs & EITHER_ORDER));
  }
}
