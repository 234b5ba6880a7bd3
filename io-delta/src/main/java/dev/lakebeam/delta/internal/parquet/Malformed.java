package dev.lakebeam.delta.internal.parquet;

/** The bytes break the Parquet format. The reader adds the file's name. */
final class Malformed extends RuntimeException {
  private Malformed(String problem) {
    super(problem);
  }

  static void unless(boolean condition, String problem) {
    if (!condition) {
      throw new Malformed(problem);
    }
  }
}
