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

  private static final int MOST_IN_A_BYTE = 255;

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

  /** Finds the first quote, backslash or unprintable byte. A borrow may mark later bytes too. */
  static long findUnplain(long word) {
    // The flip puts '"' before ' '.
    return (((word ^ 2 * ONES) - '!' * ONES) | ((word ^ '\\' * ONES) - ONES) | word) & ~LOW_BITS;
  }

  /** How many of the eight bytes from an index on are digits, before any that is none. */
  static int digitsAt(byte[] data, int index) {
    long offsets = at(data, index) ^ ZEROS;
    return first((offsets | (offsets + (0x80 - 10) * ONES)) & ~LOW_BITS);
  }

  /** The position within its word of the first byte that a mask marks, or 8. */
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
    while (at <= to - Long.BYTES) {
      int end = at + Long.BYTES * Math.min(MOST_IN_A_BYTE, (to - at) / Long.BYTES);
      for (long sums = sumsByByte(ascii, data, at, end); sums != 0; sums >>>= Byte.SIZE) {
        count += (int) (sums & 0xff);
      }
      at = end;
    }
    for (; at < to; at++) {
      count += data[at] == ascii ? 1 : 0;
    }
    return count;
  }

  /** Counts for each of a word's bytes apart, in a loop that the compiler vectorizes. */
  private static long sumsByByte(char ascii, byte[] data, int from, int to) {
    long sums = 0;
    for (int at = from; at < to; at += Long.BYTES) {
      sums += find(at(data, at), ascii) >>> 7;
    }
    return sums;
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
    return word ^ (findLetters((word | ~LOW_BITS) - first) & ~word) >>> 2;
  }

  /** Finds the bytes that are less than 26 above 0x80. */
  private static long findLetters(long offsets) {
    return offsets & ~(offsets - 26 * ONES) & ~LOW_BITS;
  }

  /**
   * Passes printable ASCII other than quotes and backslashes. It may stop early near the array's
   * end, and may run past {@code to}.
   */
  static int endOfPlainText(byte[] data, int from, int to) {
    int at = from;
    while (at < to && at <= data.length - Long.BYTES) {
      long halts = findUnplain(at(data, at));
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
      int digits = digitsAt(data, at);
      at += digits;
      if (digits < Long.BYTES) {
        return Math.min(to, at);
      }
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

  /** The value of one to eight digits, which the array has room to read as a word. */
  static long number(byte[] data, int from, int digits) {
    return eightDigits((at(data, from) ^ ZEROS) << -Byte.SIZE * digits);
  }

  private static long eightDigits(long digits) {
    long fours = join(join(digits, 10, 8, 0x00ff00ff00ff00ffL), 100, 16, 0x0000ffff0000ffffL);
    return join(fours, 10_000, 32, 0xffffffffL);
  }

  /** Joins neighbouring numbers of so many bits each, of which the first counts so many times. */
  private static long join(long numbers, int times, int bits, long mask) {
    return (numbers * times + (numbers >>> bits)) & mask;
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
