package dev.lakebeam.sdk.internal.json;

import java.util.Arrays;

/** Bytes that are expected at some place in a text. Most are short, and take two comparisons. */
final class Prefix {
  static final int SHORT = 2 * Long.BYTES;

  private final byte[] bytes;
  private final int length;
  private final long first;
  private final long firstMask;
  private final long second;
  private final long secondMask;

  Prefix(byte[] bytes) {
    this.bytes = bytes;
    length = bytes.length;
    byte[] head = Arrays.copyOf(bytes, SHORT);
    first = Words.at(head, 0);
    second = Words.at(head, Long.BYTES);
    Arrays.fill(head, 0, Math.min(SHORT, bytes.length), (byte) -1);
    firstMask = Words.at(head, 0);
    secondMask = Words.at(head, Long.BYTES);
  }

  int length() {
    return length;
  }

  /** Whether the range starts with these bytes. */
  boolean opens(byte[] data, int at, int to) {
    if (to - at < length) {
      return false;
    } else if (length > SHORT || at > data.length - SHORT) {
      return Arrays.equals(data, at, at + length, bytes, 0, length);
    }
    return opens(Words.at(data, at), Words.at(data, at + Long.BYTES));
  }

  /** Whether a text's first two words agree with these bytes, as far as either go. */
  boolean opens(long one, long two) {
    return ((one & firstMask ^ first) | (two & secondMask ^ second)) == 0;
  }

  /** Whether the word at an offset within these bytes agrees with the text's. */
  boolean goesOn(byte[] data, int at, int offset) {
    return Words.at(data, at + offset) == Words.at(bytes, offset);
  }
}
