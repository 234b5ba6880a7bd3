package dev.lakebeam.sdk.internal.keys;

import dev.lakebeam.sdk.internal.batch.BytesVector;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/**
 * Remembers the numbers of a few short keys, such as codes and states, as two words each. Finding
 * one is then a multiplication and two comparisons.
 */
final class ShortKeys {
  /** The last byte of the second word holds the length. */
  static final int LONGEST = 2 * Long.BYTES - 1;

  /** Two keys in one slot take turns, so most slots should stay empty. */
  static final int MOST = 128;

  private static final int SLOT_BITS = 10;

  /** For each number of bytes from -8 on, the bits of a word that hold them. */
  private static final long[] MASKS =
      IntStream.rangeClosed(-Long.BYTES, LONGEST)
          .mapToLong(bytes -> bytes <= 0 ? 0 : -1L << Byte.SIZE * Math.max(0, Long.BYTES - bytes))
          .toArray();

  private final long[] words = new long[2 << SLOT_BITS];
  private final byte[] numbers = new byte[1 << SLOT_BITS];

  /**
   * Each row's number.
   *
   * @param numberOf gives that of a row whose key is not remembered
   */
  int[] numbers(BytesVector keys, IntUnaryOperator numberOf) {
    byte[] data = keys.data();
    int[] starts = keys.starts();
    int[] ends = keys.ends();
    int[] found = new int[keys.size()];
    for (int row = 0; row < found.length; row++) {
      int start = starts[row];
      int length = ends[row] - start;
      if (length > LONGEST || start > data.length - 2 * Long.BYTES) {
        found[row] = numberOf.applyAsInt(row);
        continue;
      }
      long first = (long) SortKeys.WORDS.get(data, start) & MASKS[length + Long.BYTES];
      long second =
          ((long) SortKeys.WORDS.get(data, start + Long.BYTES) & MASKS[length]) | (length + 1);
      long mixed = Long.reverseBytes(first) + 31 * Long.reverseBytes(second);
      int slot = (int) (mixed * 0x9E3779B97F4A7C15L >>> Long.SIZE - SLOT_BITS);
      if (words[2 * slot] == first && words[2 * slot + 1] == second) {
        found[row] = numbers[slot];
      } else if ((found[row] = numberOf.applyAsInt(row)) < MOST) {
        words[2 * slot] = first;
        words[2 * slot + 1] = second;
        numbers[slot] = (byte) found[row];
      }
    }
    return found;
  }
}
