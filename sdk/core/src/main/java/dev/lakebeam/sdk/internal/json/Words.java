package dev.lakebeam.sdk.internal.json;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** Searches eight bytes at a time. A mask has the high bit set of each byte that was found. */
public final class Words {
  private static final VarHandle LONGS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
  private static final long ONES = 0x0101010101010101L;
  private static final long LOW_BITS = 0x7f * ONES;
  private static final long ZEROS = '0' * ONES;

  private Words() {}

  static long at(byte[] data, int index) {
    return (long) LONGS.get(data, index);
  }

  static long find(long word, char ascii) {
    long differences = word ^ (ascii * ONES);
    return ~(((differences & LOW_BITS) + LOW_BITS) | differences | LOW_BITS);
  }

  /** Finds control characters, and bytes that are not ASCII. */
  static long findUnprintable(long word) {
    return (word | ~((word & LOW_BITS) + (0x80 - ' ') * ONES)) & ~LOW_BITS;
  }

  /** The position within its word of the first byte that a mask marks. */
  static int first(long mask) {
    return Long.numberOfTrailingZeros(mask) >>> 3;
  }

  /** Where a character first stands in a range, or the range's end. */
  public static int indexOf(char ascii, byte[] data, int from, int to) {
    int at = from;
    for (; at <= to - Long.BYTES; at += Long.BYTES) {
      long found = find(at(data, at), ascii);
      if (found != 0) {
        return at + first(found);
      }
    }
    while (at < to && data[at] != ascii) {
      at++;
    }
    return at;
  }

  /** How often a character stands in a range. */
  public static int count(char ascii, byte[] data, int from, int to) {
    int count = 0;
    int at = from;
    for (; at <= to - Long.BYTES; at += Long.BYTES) {
      count += Long.bitCount(find(at(data, at), ascii));
    }
    for (; at < to; at++) {
      count += data[at] == ascii ? 1 : 0;
    }
    return count;
  }

  /** Changes the case of ASCII letters in place, and returns whether all bytes were ASCII. */
  public static boolean changeCase(byte[] data, boolean upper) {
    long first = (upper ? 'a' : 'A') * ONES;
    long bits = 0;
    int at = 0;
    for (; at <= data.length - Long.BYTES; at += Long.BYTES) {
      long word = at(data, at);
      bits |= word;
      LONGS.set(data, at, changeCase(word, first));
    }
    for (; at < data.length; at++) {
      bits |= data[at];
      data[at] = (byte) changeCase(data[at], first);
    }
    return (bits & ~LOW_BITS) == 0;
  }

  private static long changeCase(long word, long first) {
    long fromFirst = (word | ~LOW_BITS) - first;
    long letters = fromFirst & ~(fromFirst - 26 * ONES) & ~word & ~LOW_BITS;
    return word ^ letters >>> 2;
  }

  /**
   * Passes printable ASCII other than quotes and backslashes. It may stop early near the array's
   * end, and may run past {@code to}.
   */
  static int endOfPlainText(byte[] data, int from, int to) {
    int at = from;
    while (at < to && at <= data.length - Long.BYTES) {
      long word = at(data, at);
      // A borrow may mark other bytes too, but only after the first. The flip puts '"' before ' '.
      long halts =
          (((word ^ 2 * ONES) - '!' * ONES) | ((word ^ '\\' * ONES) - ONES) | word) & ~LOW_BITS;
      if (halts != 0) {
        return at + first(halts);
      }
      at += Long.BYTES;
    }
    return at;
  }

  /** Where the run of digits ends that starts a range. */
  static int endOfDigits(byte[] data, int from, int to) {
    int at = from;
    while (at < to && at <= data.length - Long.BYTES) {
      long offsets = at(data, at) ^ ZEROS;
      long others = (offsets | ((offsets & LOW_BITS) + (0x80 - 10) * ONES)) & ~LOW_BITS;
      if (others != 0) {
        return Math.min(to, at + first(others));
      }
      at += Long.BYTES;
    }
    return endOfLastDigits(data, Math.min(at, to), to);
  }

  private static int endOfLastDigits(byte[] data, int from, int to) {
    int at = from;
    while (at < to && data[at] >= '0' && data[at] <= '9') {
      at++;
    }
    return at;
  }

  /** The value of one to eighteen digits. */
  static long number(byte[] data, int from, int to) {
    if (to - from > Long.BYTES || from > data.length - Long.BYTES) {
      return longNumber(data, from, to);
    }
    return eightDigits((at(data, from) ^ ZEROS) << Byte.SIZE * (from + Long.BYTES - to));
  }

  private static long longNumber(byte[] data, int from, int to) {
    long value = 0;
    int at = from;
    for (; at + Long.BYTES <= to; at += Long.BYTES) {
      value = value * 100_000_000 + eightDigits(at(data, at) ^ ZEROS);
    }
    for (; at < to; at++) {
      value = value * 10 + data[at] - '0';
    }
    return value;
  }

  /** Joins neighbours into pairs, those into fours, and those into one. */
  private static long eightDigits(long digits) {
    long pairs = (digits * 10 + (digits >>> 8)) & 0x00ff00ff00ff00ffL;
    long fours = (pairs * 100 + (pairs >>> 16)) & 0x0000ffff0000ffffL;
    return (fours * 10_000 + (fours >>> 32)) & 0xffffffffL;
  }

  /**
   * Copies a range less its backslashes, of which no two are neighbours, and returns the copy's
   * length. There must be room for the whole range.
   */
  static int dropBackslashes(byte[] data, int from, int to, byte[] out) {
    int at = from;
    int end = 0;
    for (; at <= to - Long.BYTES; at += Long.BYTES) {
      long word = at(data, at);
      long found = find(word, '\\');
      int kept = Long.BYTES - Long.bitCount(found);
      // JSON within JSON has up to two in most words, where a branch would often be mispredicted.
      word = withoutFirst(word, found);
      found = (found & (found - 1)) >>> Byte.SIZE;
      do {
        word = withoutFirst(word, found);
        found = (found & (found - 1)) >>> Byte.SIZE;
      } while (found != 0);
      LONGS.set(out, end, word);
      end += kept;
    }
    for (; at < to; at++) {
      out[end] = data[at];
      end += data[at] == '\\' ? 0 : 1;
    }
    return end;
  }

  /** Closes the gap of the first byte that a mask marks, if it marks any. */
  private static long withoutFirst(long word, long mask) {
    long kept = ((mask & -mask) >>> 7) - 1;
    return (word & kept) | (word >>> Byte.SIZE & ~kept);
  }
}
