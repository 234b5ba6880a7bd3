package dev.lakebeam.delta.internal.parquet;

import dev.lakebeam.sdk.internal.batch.BytesVector;
import dev.lakebeam.sdk.internal.batch.DecimalVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.keys.KeyIndex;
import dev.lakebeam.sdk.internal.types.Primitive;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.apache.parquet.format.Type;
import org.jspecify.annotations.Nullable;

/** Values stored as bytes: strings, binary values, and decimals too long for a number. */
final class ByteValues extends PageValues {
  private final LeafType leaf;
  private final ByteSink plain = new ByteSink();
  private int[] starts = {};
  private int[] ends = {};
  private KeyIndex dictionary = new KeyIndex();

  /** While indexing, these stand for the page's values, which are copied only if it turns plain. */
  private int[] indexes = {};

  private boolean indexed;
  private long indexedBytes;

  ByteValues(LeafType leaf) {
    super(leaf.physical());
    this.leaf = leaf;
  }

  @Override
  void add(Vector vector, int[] rows, int size) {
    if (indexing && vector instanceof BytesVector bytes) {
      // Rows ascend, so if the last is in its place, all are.
      addIndexes(
          size > 0 && rows[size - 1] == size - 1 ? bytes.first(size) : bytes.take(rows, size));
    } else if (vector instanceof BytesVector bytes) {
      addBytes(bytes, rows, size, count);
    } else {
      reserve(count + size);
      for (int i = 0; i < size; i++) {
        addDecimal((DecimalVector) vector, rows[i], count + i);
      }
    }
    count += size;
  }

  private void reserve(int values) {
    if (values > starts.length) {
      starts = Arrays.copyOf(starts, Math.max(values, 2 * starts.length));
      ends = Arrays.copyOf(ends, starts.length);
    }
  }

  private void addIndexes(BytesVector values) {
    if (count + values.size() > indexes.length) {
      indexes = Arrays.copyOf(indexes, Math.max(count + values.size(), 2 * indexes.length));
    }
    int[] added = dictionary.add(values);
    System.arraycopy(added, 0, indexes, count, added.length);
    indexedBytes += dictionary.lengthOf(added) + (long) Integer.BYTES * added.length;
    indexed = true;
  }

  private void addBytes(BytesVector bytes, int[] rows, int size, int first) {
    byte[] source = bytes.data();
    int[] sourceStarts = bytes.starts();
    int[] sourceEnds = bytes.ends();
    reserve(first + size);
    int at = plain.size;
    for (int i = 0; i < size; i++) {
      starts[first + i] = Math.addExact(at, Integer.BYTES);
      at = Math.addExact(starts[first + i], sourceEnds[rows[i]] - sourceStarts[rows[i]]);
      ends[first + i] = at;
    }
    plain.reserve(at - plain.size);
    plain.size = at;
    byte[] data = plain.data;
    for (int i = 0; i < size; i++) {
      int start = starts[first + i];
      int length = ends[first + i] - start;
      Bytes.putInt(data, start - Integer.BYTES, length);
      System.arraycopy(source, sourceStarts[rows[i]], data, start, length);
    }
  }

  /** Copies some entries of the dictionary to where the page's values would be. */
  private void spellOut(int[] entries, int size) {
    plain.size = 0;
    addBytes(dictionary.keys(), entries, size, 0);
  }

  private void addDecimal(DecimalVector decimals, int row, int index) {
    int width = leaf.width();
    plain.reserve(width);
    int end = plain.size + width;
    if (decimals.isNarrow(row)) {
      long digits = decimals.unscaled()[row];
      Arrays.fill(plain.data, plain.size, end - Long.BYTES, (byte) (digits >> Long.SIZE - 1));
      Bytes.putLong(plain.data, end - Long.BYTES, Long.reverseBytes(digits));
    } else {
      byte[] digits = decimals.decimal(row).unscaledValue().toByteArray();
      if (digits.length > width) {
        throw new IllegalArgumentException("a value is too large for its type " + leaf.type());
      }
      Arrays.fill(plain.data, plain.size, end - digits.length, (byte) (digits[0] >> Byte.SIZE));
      System.arraycopy(digits, 0, plain.data, end - digits.length, digits.length);
    }
    starts[index] = plain.size;
    ends[index] = end;
    plain.size = end;
  }

  @Override
  int bytes() {
    return plainBytes() + 8 * count;
  }

  /** The bytes of the page's strings, without their lengths. */
  int textBytes() {
    return plainBytes() - Integer.BYTES * count;
  }

  private int plainBytes() {
    return indexed ? Math.toIntExact(indexedBytes) : plain.size;
  }

  @Override
  void writePlain(ByteSink out) {
    if (indexed) {
      spellOut(indexes, count);
      indexed = false;
    }
    out.write(plain.data, 0, plain.size);
  }

  @Override
  int[] index(int size) {
    return indexed
        ? indexes
        : dictionary.add(new BytesVector(Primitive.BINARY, size, plain.data, starts, ends, null));
  }

  @Override
  int dictionarySize() {
    return dictionary.size();
  }

  @Override
  long dictionaryBytes() {
    return dictionary.bytes();
  }

  @Override
  void writeDictionary(int size, ByteSink out) {
    BytesVector entries = dictionary.keys();
    for (int i = 0; i < size; i++) {
      if (physical == Type.BYTE_ARRAY) {
        out.writeInt(entries.length(i));
      }
      out.write(entries.data(), entries.starts()[i], entries.length(i));
    }
  }

  @Override
  void clearDictionary() {
    dictionary = new KeyIndex();
  }

  @Override
  @Nullable Extremes extremes(int @Nullable [] pageIndexes) {
    int size = count;
    if (pageIndexes != null) {
      boolean[] seen = new boolean[dictionary.size()];
      for (int i = 0; i < count; i++) {
        seen[pageIndexes[i]] = true;
      }
      int[] entries = IntStream.range(0, seen.length).filter(entry -> seen[entry]).toArray();
      indexedBytes = plainBytes();
      indexed = true;
      size = entries.length;
      spellOut(entries, size);
    }
    int min = 0;
    int max = 0;
    long minPrefix = prefix(0);
    long maxPrefix = minPrefix;
    for (int i = 1; i < size; i++) {
      long prefix = prefix(i);
      if (prefix < minPrefix || (prefix == minPrefix && compareRows(i, min) < 0)) {
        min = i;
        minPrefix = prefix;
      } else if (prefix > maxPrefix || (prefix == maxPrefix && compareRows(i, max) > 0)) {
        max = i;
        maxPrefix = prefix;
      }
    }
    byte[] least = Arrays.copyOfRange(plain.data, starts[min], ends[min]);
    byte[] greatest = Arrays.copyOfRange(plain.data, starts[max], ends[max]);
    if (physical != Type.BYTE_ARRAY) {
      return new Extremes(least, greatest);
    }
    boolean text = leaf.type() == Primitive.STRING;
    byte[] upper = ShortBounds.atLeast(greatest, text);
    return upper == null ? null : new Extremes(ShortBounds.atMost(least, text), upper);
  }

  /** A value's first eight bytes, as a number that sorts as the value does. */
  private long prefix(int i) {
    long word = Long.reverseBytes(Bytes.getLong(plain.data, starts[i]));
    int length = ends[i] - starts[i];
    word &= length >= 8 ? -1L : ~(-1L >>> (8 * length));
    return physical == Type.BYTE_ARRAY ? word ^ Long.MIN_VALUE : word;
  }

  private int compareRows(int i, int j) {
    return Arrays.compareUnsigned(plain.data, starts[i], ends[i], plain.data, starts[j], ends[j]);
  }

  @Override
  int compare(byte[] left, byte[] right) {
    return physical == Type.BYTE_ARRAY
        ? Arrays.compareUnsigned(left, right)
        : new BigInteger(left).compareTo(new BigInteger(right));
  }

  @Override
  void clear() {
    super.clear();
    plain.size = 0;
    indexed = false;
    indexedBytes = 0;
  }
}
