package dev.lakebeam.sdk.internal.expr.bind;

import org.jspecify.annotations.Nullable;

/** Functions that Databricks' pipelines use and that are not built, where no name is mistyped. */
final class UnbuiltFunctions {
  private UnbuiltFunctions() {}

  static @Nullable String remedy(String function) {
    return switch (function) {
      case "from_csv" -> "Use split and try_cast, or read_files for whole files.";
      case "to_csv" -> "Use concat_ws.";

      case "monotonically_increasing_id" ->
          "Use an IDENTITY column, a hash of the natural key, or uuid().";

      case "current_catalog", "current_database", "current_schema" -> "Pass the name as a setting.";
      case "from_xml", "aes_encrypt", "aes_decrypt" ->
          "Write it as a Java function, with CREATE TEMPORARY FUNCTION.";
      case "ai_query" -> "Declare a function USING MODEL.";
      default -> null;
    };
  }
}
