package dev.lakebeam.sdk.internal.expr.function;

import static dev.lakebeam.sdk.internal.types.Primitive.DATE;

/** Functions of dates and times. */
final class TimeFunctions {
  private TimeFunctions() {}

  static void declare(Family table) {
    table.custom("to_date(value ANY) DATE", "The value as a date.", call -> call.cast(0, DATE));
  }
}
