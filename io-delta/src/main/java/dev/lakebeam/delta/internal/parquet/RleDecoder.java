package dev.lakebeam.delta.internal.parquet;

import java.util.Arrays;

/** The hybrid of runs and packed bits that holds levels and dictionary indexes. */
final class RleDecoder {
  private final byte[] data;
  private final int end;
  private final int width;
  private int at;
  private int left;
  private boolean packed;
  private int repeated;
  private long bit;

  /** The array must extend {@link Bytes#PADDING} past {@code end}. */
  RleDecoder(byte[] data, int start, int end, int width) {
    Malformed.unless(start <= end && width >= 0 && width <= 32, "a page's encoding is broken");
    this.data = data;
    this.at = start;
    this.end = end;
    this.width = width;
  }

  static int widthOf(int largest) {
    return Integer.SIZE - Integer.numberOfLeadingZeros(largest);
  }

  /** Passes over the next values if they are one run of {@code value}. */
  boolean skipRunOf(int value, int count) {
    startRun();
    boolean matches = !packed && repeated == value && left >= count;
    left -= matches ? count : 0;
    return matches;
  }

  void read(int[] into, int offset, int count) {
    for (int to = offset + count; offset < to; ) {
      startRun();
      int taken = Math.min(left, to - offset);
      if (packed) {
        unpack(into, offset, offset + taken);
      } else {
        Arrays.fill(into, offset, offset + taken, repeated);
      }
      left -= taken;
      offset += taken;
    }
  }

  void skip(int count) {
    while (count > 0) {
      startRun();
      int taken = Math.min(left, count);
      bit += (long) taken * width;
      left -= taken;
      count -= taken;
    }
  }

  private void unpack(int[] into, int from, int to) {
    long mask = (1L << width) - 1;
    long position = bit;
    int i = from;
    // Levels and the codes of small dictionaries: one word holds eight, at any offset in a byte.
    for (; width < Byte.SIZE && i + 8 <= to; i += 8, position += 8L * width) {
      long word = Bytes.getLong(data, (int) (position >>> 3)) >>> (position & 7);
      for (int k = 0; k < 8; k++) {
        into[i + k] = (int) ((word >>> k * width) & mask);
      }
    }
    for (; i < to; i++, position += width) {
      into[i] = (int) ((Bytes.getLong(data, (int) (position >>> 3)) >>> (position & 7)) & mask);
    }
    Malformed.unless(position <= 8L * end, "a page has too few values");
    bit = position;
  }

  private void startRun() {
    while (left == 0) {
      int header = 0;
      for (int shift = 0, next = -1; next < 0; shift += 7) {
        Malformed.unless(at < end, "a page has too few values");
        next = data[at++];
        header |= (next & 0x7f) << shift;
      }
      packed = (header & 1) == 1;
      int count = header >>> 1;
      if (packed) {
        left = Math.multiplyExact(count, 8);
        bit = 8L * at;
        // Some writers cut the padding of the last group short.
        at = (int) Math.min(end, at + (long) count * width);
      } else {
        left = count;
        int bytes = (width + 7) / 8;
        repeated = (int) (Bytes.getLong(data, at) & ((1L << (8 * bytes)) - 1));
        at += bytes;
      }
    }
  }
}
