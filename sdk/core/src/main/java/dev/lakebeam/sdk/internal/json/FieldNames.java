package dev.lakebeam.sdk.internal.json;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Gives one instance for each name in some JSON records. Records mostly repeat the one before, so
 * it remembers the name that last stood at each position.
 */
final class FieldNames {
  private static final int REMEMBERED_POSITIONS = 1 << 13;

  /** Where keys are data, names never stop coming. */
  private static final int MOST_NAMES = 1 << 14;

  private static final int MOST_BYTES = 4 << 20;

  private final Map<ByteBuffer, Name> known = new HashMap<>();
  private int knownBytes;
  private @Nullable Name[] last = new Name[32];

  /** A name, and its bytes as they were written. */
  record Name(String text, Prefix quoted) {}

  @Nullable Name expectedAt(int position) {
    return position < last.length ? last[position] : null;
  }

  /** The name that a well-formed string is, whose range includes its quotes. */
  String find(int position, byte[] data, int from, int to) {
    Name name = known.get(ByteBuffer.wrap(data, from, to - from));
    if (name == null) {
      if (known.size() == MOST_NAMES || knownBytes > MOST_BYTES) {
        known.clear();
        knownBytes = 0;
      }
      byte[] quoted = Arrays.copyOfRange(data, from, to);
      name = new Name(Tokens.valueOf(quoted), new Prefix(quoted));
      known.put(ByteBuffer.wrap(quoted), name);
      knownBytes += quoted.length;
    }
    if (position < REMEMBERED_POSITIONS) {
      last = position < last.length ? last : Arrays.copyOf(last, 2 * position);
      last[position] = name;
    }
    return name.text;
  }
}
