package dev.lakebeam.delta.internal.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Short stand-ins for long strings in statistics, which still bound every value. */
final class ShortBounds {
  static final int MAX_BYTES = 64;

  private ShortBounds() {}

  static byte[] atMost(byte[] value, boolean text) {
    if (value.length <= MAX_BYTES) {
      return value;
    }
    int end = MAX_BYTES;
    while (text && end > 0 && (value[end] & 0xc0) == 0x80) {
      end--;
    }
    return Arrays.copyOf(value, end);
  }

  /** Cuts the value and raises its last character or byte. Null if none can be raised. */
  static byte @Nullable [] atLeast(byte[] value, boolean text) {
    if (value.length <= MAX_BYTES) {
      return value;
    }
    byte[] prefix = atMost(value, text);
    byte[] raised = text ? raiseText(prefix) : raiseBytes(prefix);
    // Bytes that are not UTF-8 may have decoded to something less.
    return raised != null && Arrays.compareUnsigned(raised, value) > 0 ? raised : null;
  }

  private static byte @Nullable [] raiseText(byte[] prefix) {
    int[] points = new String(prefix, UTF_8).codePoints().toArray();
    for (int last = points.length - 1; last >= 0; last--) {
      if (points[last] < Character.MAX_CODE_POINT) {
        points[last] =
            points[last] + 1 == Character.MIN_SURROGATE
                ? Character.MAX_SURROGATE + 1
                : points[last] + 1;
        return new String(points, 0, last + 1).getBytes(UTF_8);
      }
    }
    return null;
  }

  private static byte @Nullable [] raiseBytes(byte[] prefix) {
    for (int last = prefix.length - 1; last >= 0; last--) {
      if (++prefix[last] != 0) {
        return Arrays.copyOf(prefix, last + 1);
      }
    }
    return null;
  }
}
