package dev.lakebeam.sdk.internal.batch;

import static dev.lakebeam.sdk.internal.batch.BatchCodec.WORDS;

/** Copies the values of a {@link BytesVector} so that they lie end to end. */
final class ByteRanges {
  private static final int SHORT = 2 * Long.BYTES;

  private ByteRanges() {}

  /** Returns where the last value ends. The bytes after it may change too. */
  static int pack(BytesVector source, int from, int to, byte[] into, int offset) {
    byte[] data = source.data();
    int[] starts = source.starts();
    int[] ends = source.ends();
    int at = offset;
    for (int row = from; row < to; row++) {
      int start = starts[row];
      // Values that follow one another go in one copy.
      while (row + 1 < to && starts[row + 1] == ends[row]) {
        row++;
      }
      int length = ends[row] - start;
      if (length <= SHORT && start <= data.length - SHORT && at <= into.length - SHORT) {
        WORDS.set(into, at, (long) WORDS.get(data, start));
        WORDS.set(into, at + Long.BYTES, (long) WORDS.get(data, start + Long.BYTES));
      } else {
        System.arraycopy(data, start, into, at, length);
      }
      at += length;
    }
    return at;
  }
}
