package dev.lakebeam.delta.internal.log;

import java.nio.ByteBuffer;

/** ZeroMQ's base 85, in which the log spells the names of deletion vectors and inline ones. */
final class Z85 {
  private static final String DIGITS =
      "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";

  private Z85() {}

  /** Takes a multiple of four bytes. */
  static String encode(byte[] bytes) {
    ByteBuffer words = ByteBuffer.wrap(bytes);
    char[] text = new char[bytes.length / 4 * 5];
    for (int at = 0; at < text.length; at += 5) {
      long word = Integer.toUnsignedLong(words.getInt());
      for (int digit = 4; digit >= 0; digit--, word /= 85) {
        text[at + digit] = DIGITS.charAt((int) (word % 85));
      }
    }
    return new String(text);
  }

  static byte[] decode(String text) {
    ByteBuffer words = ByteBuffer.allocate(text.length() / 5 * 4);
    for (int at = 0; words.hasRemaining(); at += 5) {
      long word = 0;
      for (int digit = 0; digit < 5; digit++) {
        word = word * 85 + DIGITS.indexOf(text.charAt(at + digit));
      }
      words.putInt((int) word);
    }
    return words.array();
  }
}
