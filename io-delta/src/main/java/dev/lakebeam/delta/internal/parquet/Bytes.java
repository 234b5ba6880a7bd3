package dev.lakebeam.delta.internal.parquet;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.zip.CRC32;

/** Little-endian numbers in byte arrays. */
final class Bytes {
  /** Spare bytes at the end of a page's array, so that a whole word can be read at any value. */
  static final int PADDING = 8;

  private static final VarHandle INTS =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
  private static final VarHandle LONGS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private Bytes() {}

  static int getInt(byte[] data, int at) {
    return (int) INTS.get(data, at);
  }

  static long getLong(byte[] data, int at) {
    return (long) LONGS.get(data, at);
  }

  static void putInt(byte[] data, int at, int value) {
    INTS.set(data, at, value);
  }

  static void putLong(byte[] data, int at, long value) {
    LONGS.set(data, at, value);
  }

  static ByteBuffer view(byte[] data, int at, int length) {
    return ByteBuffer.wrap(data, at, length).order(ByteOrder.LITTLE_ENDIAN);
  }

  static int checksum(byte[] data, int at, int length) {
    CRC32 crc = new CRC32();
    crc.update(data, at, length);
    return (int) crc.getValue();
  }
}
