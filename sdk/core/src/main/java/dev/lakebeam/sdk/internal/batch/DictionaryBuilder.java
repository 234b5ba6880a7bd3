package dev.lakebeam.sdk.internal.batch;

import dev.lakebeam.sdk.internal.types.DataType;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Numbers the few distinct values of many rows, most of which come with codes already. */
final class DictionaryBuilder {
  private final VectorBuilder entries;
  private final Map<ByteBuffer, Integer> numbers = new HashMap<>();
  private @Nullable BytesVector lastDictionary;

  /** For each entry of the last dictionary, its number here plus one, or 0. */
  private int[] known = {};

  private int[] codes = {};
  private int size;

  DictionaryBuilder(DataType type) {
    entries = VectorBuilder.of(type, 1);
  }

  int entries() {
    return entries.size();
  }

  /** Starts again in the same array of codes. */
  void clear() {
    entries.truncate(0);
    numbers.clear();
    lastDictionary = null;
    size = 0;
  }

  void append(BytesVector source, int from, int to) {
    if (size + to - from > codes.length) {
      codes = Arrays.copyOf(codes, Math.max(size + to - from, 2 * codes.length));
    }
    BytesVector.Codes given = source.codes();
    if (given == null) {
      appendValues(source, from, to);
    } else {
      appendCodes(given, from, to);
    }
    size += to - from;
  }

  private void appendValues(BytesVector source, int from, int to) {
    for (int row = from, at = size; row < to; row++, at++) {
      boolean repeated =
          row > from && codes[at - 1] >= 0 && source.compare(row, source, row - 1) == 0;
      codes[at] = source.isNull(row) ? -1 : repeated ? codes[at - 1] : numberOf(source, row);
    }
  }

  private void appendCodes(BytesVector.Codes given, int from, int to) {
    if (!given.dictionary().equals(lastDictionary)) {
      lastDictionary = given.dictionary();
      known = new int[lastDictionary.size()];
    }
    int[] ofRow = given.ofRow();
    int shift = size - from;
    for (int row = from; (row = copyKnown(ofRow, row, to, shift)) < to; ) {
      known[ofRow[row]] = numberOf(given.dictionary(), ofRow[row]) + 1;
    }
  }

  /** Stops at the first row whose entry has no number yet. A loop with no call compiles quickly. */
  private int copyKnown(int[] ofRow, int from, int to, int shift) {
    for (int row = from; row < to; row++) {
      int code = ofRow[row];
      if (code >= 0 && known[code] == 0) {
        return row;
      }
      codes[row + shift] = code < 0 ? -1 : known[code] - 1;
    }
    return to;
  }

  private int numberOf(BytesVector source, int row) {
    byte[] value = source.copy(row);
    Integer number = numbers.putIfAbsent(ByteBuffer.wrap(value), entries.size());
    if (number != null) {
      return number;
    }
    entries.append(value);
    return entries.size() - 1;
  }

  BytesVector.Codes build() {
    return new BytesVector.Codes((BytesVector) entries.build(), codes);
  }
}
