package dev.lakebeam.sdk.internal.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Base64;

/** Checks bytes before they become STRING values, which other engines trust to be UTF-8. */
public final class Utf8 {
  private Utf8() {}

  public static boolean isValid(byte[] data, int from, int to) {
    int at = endOfAscii(data, from, to);
    try {
      if (at < to) {
        UTF_8.newDecoder().decode(ByteBuffer.wrap(data, at, to - at));
      }
      return true;
    } catch (CharacterCodingException invalid) {
      return false;
    }
  }

  public static boolean isAscii(byte[] data, int from, int to) {
    return endOfAscii(data, from, to) == to;
  }

  private static int endOfAscii(byte[] data, int from, int to) {
    int at = from;
    while (at < to && data[at] >= 0) {
      at++;
    }
    return at;
  }

  /** The text, or {@code base64:...} for bytes that would not survive being read as text. */
  public static String textOrBase64(byte[] data) {
    return isValid(data, 0, data.length)
        ? new String(data, UTF_8)
        : "base64:" + Base64.getEncoder().encodeToString(data);
  }
}
