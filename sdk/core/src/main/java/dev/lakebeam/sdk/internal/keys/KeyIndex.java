package dev.lakebeam.sdk.internal.keys;

import dev.lakebeam.sdk.internal.batch.BytesVector;
import dev.lakebeam.sdk.internal.types.Primitive;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Numbers distinct byte strings from 0, in the order first seen; NULL counts as empty. Any number
 * of threads may {@link #find} once nothing more is added.
 */
public final class KeyIndex {
  /** A dictionary of more entries than this for each row is not worth a table of its own. */
  private static final int LARGEST_DICTIONARY = 32;

  /** Fewer would not repay the memory of {@link ShortKeys}. */
  private static final int MANY_ROWS = 1024;

  /** Each slot holds half of a key's hash above its number plus one, or 0. */
  private long[] slots = new long[64];

  private byte[] data = new byte[256];
  private int[] offsets = new int[33];
  private int size;
  private int longest;
  private @Nullable ShortKeys few;

  private @Nullable BytesVector lastDictionary;

  /** For NULL and then each entry of the last dictionary, its number plus one, or 0. */
  private int[] entryNumbers = {};

  public int size() {
    return size;
  }

  /** The memory in use. */
  public long bytes() {
    return 8L * slots.length + data.length + 4L * offsets.length;
  }

  /** Each row's number. A number at or past the earlier {@link #size()} belongs to a new key. */
  public int[] add(BytesVector keys) {
    BytesVector.Codes codes = keys.codes();
    boolean worthIt =
        codes != null
            && (codes.dictionary().equals(lastDictionary)
                || codes.dictionary().size() <= LARGEST_DICTIONARY * (long) keys.size());
    return codes != null && worthIt ? addCoded(codes, keys.size()) : addEach(keys);
  }

  /** Looks at each entry of a dictionary once, however many batches share it. */
  private int[] addCoded(BytesVector.Codes codes, int rows) {
    BytesVector dictionary = codes.dictionary();
    if (!dictionary.equals(lastDictionary)) {
      lastDictionary = dictionary;
      entryNumbers = new int[dictionary.size() + 1];
    }
    int[] ofRow = codes.ofRow();
    int[] ids = new int[rows];
    int count = newEntries(ofRow, ids);
    int[] numbers = addEach(dictionary.take(ids, count));
    for (int i = 0; i < count; i++) {
      entryNumbers[ids[i] + 1] = numbers[i] + 1;
    }
    return numbersOf(ofRow, ids);
  }

  /** Lists the entries that have no number yet, each once, and returns how many. */
  private int newEntries(int[] ofRow, int[] entries) {
    int count = 0;
    for (int row = 0; row < entries.length; row++) {
      if (entryNumbers[ofRow[row] + 1] == 0) {
        entryNumbers[ofRow[row] + 1] = -1;
        entries[count++] = ofRow[row];
      }
    }
    return count;
  }

  private int[] numbersOf(int[] ofRow, int[] ids) {
    for (int row = 0; row < ids.length; row++) {
      ids[row] = entryNumbers[ofRow[row] + 1] - 1;
    }
    return ids;
  }

  private int[] addEach(BytesVector keys) {
    if (size > 0
        && size <= ShortKeys.MOST
        && longest <= ShortKeys.LONGEST
        && keys.size() >= MANY_ROWS) {
      few = few == null ? new ShortKeys() : few;
      return few.numbers(keys, row -> add(keys, row, (int) SortKeys.hash(keys, row)));
    }
    int[] hashes = hashes(keys);
    int[] ids = quickMatches(keys, hashes);
    for (int row = 0; row < ids.length; row++) {
      if (ids[row] < 0) {
        ids[row] = add(keys, row, hashes[row]);
      }
    }
    return ids;
  }

  private int add(BytesVector keys, int row, int hash) {
    int slot = slotOf(keys, row, hash);
    return slots[slot] == 0 ? insert(keys, row, hash, slot) : (int) slots[slot] - 1;
  }

  /** Each row's number, or -1 where the key was never added. */
  public int[] find(BytesVector keys) {
    BytesVector.Codes codes = keys.codes();
    if (codes != null && codes.dictionary().size() < keys.size() && keys.nulls() == null) {
      int[] entries = find(codes.dictionary());
      int[] ids = new int[keys.size()];
      Arrays.setAll(ids, row -> entries[codes.ofRow()[row]]);
      return ids;
    }
    int[] hashes = hashes(keys);
    int[] ids = quickMatches(keys, hashes);
    for (int row = 0; row < ids.length; row++) {
      if (ids[row] < 0) {
        ids[row] = (int) slots[slotOf(keys, row, hashes[row])] - 1;
      }
    }
    return ids;
  }

  /** The total length of the keys with these numbers. */
  public long lengthOf(int[] ids) {
    long total = 0;
    for (int id : ids) {
      total += offsets[id + 1] - offsets[id];
    }
    return total;
  }

  /** The keys so far, by number. */
  public BytesVector keys() {
    int[] ends = Arrays.copyOfRange(offsets, 1, size + 1);
    return new BytesVector(Primitive.BINARY, size, data, offsets, ends, null);
  }

  private static int[] hashes(BytesVector keys) {
    int[] hashes = new int[keys.size()];
    for (int row = 0; row < hashes.length; row++) {
      hashes[row] = (int) SortKeys.hash(keys, row);
    }
    return hashes;
  }

  /**
   * Each row's number where the first key with its hash is its own, else -1. A lookup is a chain of
   * cache misses; with a loop for each link, the processor overlaps those of many rows.
   */
  private int[] quickMatches(BytesVector keys, int[] hashes) {
    int mask = slots.length - 1;
    long[] entries = new long[hashes.length];
    for (int row = 0; row < hashes.length; row++) {
      entries[row] = slots[hashes[row] & mask];
    }
    int[] ids = new int[hashes.length];
    for (int row = 0; row < hashes.length; row++) {
      long entry = entries[row];
      for (int slot = hashes[row]; entry != 0 && (int) (entry >> 32) != hashes[row]; ) {
        entry = slots[++slot & mask];
      }
      ids[row] = (int) entry - 1;
    }
    for (int row = 0; row < ids.length; row++) {
      if (ids[row] >= 0 && !matches(ids[row], keys, row)) {
        ids[row] = -1;
      }
    }
    return ids;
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
    int at = offsets[id];
    int length = offsets[id + 1] - at;
    byte[] other = keys.data();
    int start = keys.starts()[row];
    if (length != keys.ends()[row] - start) {
      return false;
    } else if (length < Long.BYTES) {
      return SortKeys.word(data, at, at + length) == SortKeys.word(other, start, start + length);
    }
    // Keys are short, and for them this beats Arrays.equals. The last word may overlap the others.
    int last = length - Long.BYTES;
    long difference = word(data, at + last) ^ word(other, start + last);
    for (int i = 0; i < last; i += Long.BYTES) {
      difference |= word(data, at + i) ^ word(other, start + i);
    }
    return difference == 0;
  }

  private static long word(byte[] bytes, int at) {
    return (long) SortKeys.WORDS.get(bytes, at);
  }

  private int insert(BytesVector keys, int row, int hash, int slot) {
    int end = Math.addExact(offsets[size], keys.length(row));
    if (end > data.length) {
      data = Arrays.copyOf(data, Math.max(end, data.length + data.length / 2));
    }
    System.arraycopy(keys.data(), keys.starts()[row], data, offsets[size], keys.length(row));
    offsets[++size] = end;
    longest = Math.max(longest, keys.length(row));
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
