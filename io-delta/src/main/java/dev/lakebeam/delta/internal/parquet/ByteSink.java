package dev.lakebeam.delta.internal.parquet;

import java.io.OutputStream;
import java.util.Arrays;

/** A growing array of bytes, without the locks and copies of the JDK's. */
final class ByteSink extends OutputStream {
  byte[] data = {};
  int size;

  /** Makes room for more bytes, and a word to spare. */
  void reserve(int more) {
    int needed = Math.addExact(size + Bytes.PADDING, more);
    if (needed > data.length) {
      data = Arrays.copyOf(data, Math.max(needed, data.length + data.length / 2));
    }
  }

  @Override
  public void write(int value) {
    reserve(1);
    data[size++] = (byte) value;
  }

  @Override
  public void write(byte[] source, int offset, int length) {
    reserve(length);
    System.arraycopy(source, offset, data, size, length);
    size += length;
  }

  void writeInt(int value) {
    reserve(4);
    Bytes.putInt(data, size, value);
    size += 4;
  }
}
