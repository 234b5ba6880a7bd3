package dev.lakebeam.sdk.internal.keys;

import dev.lakebeam.sdk.internal.batch.BytesVector;
import dev.lakebeam.sdk.internal.types.Primitive;
import java.util.Arrays;

/**
 * Numbers distinct byte strings from 0, in the order first seen. Any number of threads may {@link
 * #find} once nothing more is added.
 */
public final class KeyIndex {
  /** Each slot holds half of a key's hash above its number plus one, or 0. */
  private long[] slots = new long[64];

  private byte[] data = new byte[256];
  private int[] offsets = new int[33];
  private int size;

  public int size() {
    return size;
  }

  /** The memory in use. */
  public long bytes() {
    return 8L * slots.length + data.length + 4L * offsets.length;
  }

  /** Each row's number. A number at or past the earlier {@link #size()} belongs to a new key. */
  public int[] add(BytesVector keys) {
    int[] ids = hashes(keys);
    for (int row = 0; row < ids.length; row++) {
      int slot = slotOf(keys, row, ids[row]);
      ids[row] = slots[slot] == 0 ? insert(keys, row, ids[row], slot) : (int) slots[slot] - 1;
    }
    return ids;
  }

  /** Each row's number, or -1 where the key was never added. */
  public int[] find(BytesVector keys) {
    int[] ids = hashes(keys);
    for (int row = 0; row < ids.length; row++) {
      ids[row] = (int) slots[slotOf(keys, row, ids[row])] - 1;
    }
    return ids;
  }

  /** The keys so far, by number. */
  public BytesVector keys() {
    int[] ends = Arrays.copyOfRange(offsets, 1, size + 1);
    return new BytesVector(Primitive.BINARY, size, data, offsets, ends, null);
  }

  /** Hashing in a loop of its own lets the processor overlap the lookups' cache misses. */
  private static int[] hashes(BytesVector keys) {
    int[] hashes = new int[keys.size()];
    for (int row = 0; row < hashes.length; row++) {
      hashes[row] = (int) SortKeys.hash(keys, row);
    }
    return hashes;
  }

  /** The slot that holds the key, or the empty one where it belongs. */
  private int slotOf(BytesVector keys, int row, int hash) {
    int mask = slots.length - 1;
    for (int slot = hash & mask; ; slot = slot + 1 & mask) {
      long entry = slots[slot];
      if (entry == 0 || ((int) (entry >> 32) == hash && matches((int) entry - 1, keys, row))) {
        return slot;
      }
    }
  }

  private boolean matches(int id, BytesVector keys, int row) {
    return Arrays.equals(
        data, offsets[id], offsets[id + 1], keys.data(), keys.starts()[row], keys.ends()[row]);
  }

  private int insert(BytesVector keys, int row, int hash, int slot) {
    int end = Math.addExact(offsets[size], keys.length(row));
    if (end > data.length) {
      data = Arrays.copyOf(data, Math.max(end, data.length + data.length / 2));
    }
    System.arraycopy(keys.data(), keys.starts()[row], data, offsets[size], keys.length(row));
    offsets[++size] = end;
    slots[slot] = (long) hash << 32 | size;
    if (2 * size == slots.length) {
      grow();
    }
    return size - 1;
  }

  private void grow() {
    long[] old = slots;
    slots = new long[2 * old.length];
    offsets = Arrays.copyOf(offsets, old.length + 1);
    int mask = slots.length - 1;
    for (long entry : old) {
      if (entry != 0) {
        int slot = (int) (entry >> 32) & mask;
        while (slots[slot] != 0) {
          slot = slot + 1 & mask;
        }
        slots[slot] = entry;
      }
    }
  }
}
