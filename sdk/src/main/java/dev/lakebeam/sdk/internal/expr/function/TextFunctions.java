package dev.lakebeam.sdk.internal.expr.function;

import java.util.Locale;

/** Functions of text. */
final class TextFunctions {
  private TextFunctions() {}

  static void declare(Family table) {
    table.scalar(
        "lower lcase(text STRING) STRING",
        "The text in lower case.",
        r -> r.string(0).toLowerCase(Locale.ROOT));
  }
}
