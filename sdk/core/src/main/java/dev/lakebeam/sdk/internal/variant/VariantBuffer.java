package dev.lakebeam.sdk.internal.variant;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Lays out one value in the Variant encoding. The values within an object or an array are written
 * first, and its header is then put before them.
 */
final class VariantBuffer {
  private static final int VERSION = 1;
  private static final int LONGEST_SHORT_STRING = 63;

  private final Map<String, Integer> ids = new LinkedHashMap<>();
  private byte[] data = new byte[64];
  private int size;

  private record Member(String key, int offset) {}

  /** An object or an array that is being written. */
  final class Container {
    private final int start = size;
    private final List<Member> members = new ArrayList<>();

    /** Announces the next value. An array's elements have any key. */
    void next(String key) {
      members.add(new Member(key, size - start));
    }

    void end(boolean object) {
      int length = size - start;
      if (object) {
        members.sort(Comparator.comparing(Member::key));
        members.forEach(member -> ids.putIfAbsent(member.key, ids.size()));
      }
      int idWidth = object ? width(ids.size()) : 0;
      int offsetWidth = width(length);
      int large = members.size() > 0xff ? 1 : 0;
      int header =
          1 + (large == 1 ? 4 : 1) + members.size() * (idWidth + offsetWidth) + offsetWidth;
      room(header);
      System.arraycopy(data, start, data, start + header, length);
      size = start;
      int widths = (object ? large << 4 | (idWidth - 1) << 2 : large << 2) | (offsetWidth - 1);
      put(widths << 2 | (object ? Variant.OBJECT : Variant.ARRAY), 1);
      put(members.size(), large == 1 ? 4 : 1);
      members.forEach(member -> put(ids.getOrDefault(member.key, 0), idWidth));
      members.forEach(member -> put(member.offset, offsetWidth));
      put(length, offsetWidth);
      size += length;
    }
  }

  Container open() {
    return new Container();
  }

  /** A value of one of the encoding's primitive types, whose bytes are those of a number. */
  void primitive(int type, long bits, int width) {
    room(1 + width);
    put(type << 2, 1);
    put(bits, width);
  }

  void integer(long value) {
    int size =
        value == (byte) value ? 0 : value == (short) value ? 1 : value == (int) value ? 2 : 3;
    primitive(Variant.INT8 + size, value, 1 << size);
  }

  void decimal(BigDecimal value) {
    int digits = Math.max(value.precision(), value.scale());
    int kind = digits <= 9 ? 0 : digits <= 18 ? 1 : 2;
    primitive(Variant.DECIMAL4 + kind, value.scale(), 1);
    room(16);
    put(value.unscaledValue().longValue(), kind == 0 ? 4 : 8);
    put(value.unscaledValue().shiftRight(Long.SIZE).longValue(), kind == 2 ? 8 : 0);
  }

  void bytes(int type, byte[] value) {
    if (type == Variant.LONG_STRING && value.length <= LONGEST_SHORT_STRING) {
      room(1);
      put(value.length << 2 | Variant.SHORT_STRING, 1);
    } else {
      primitive(type, value.length, 4);
    }
    copy(value, 0, value.length);
  }

  void copy(byte[] from, int at, int length) {
    room(length);
    System.arraycopy(from, at, data, size, length);
    size += length;
  }

  /** The metadata, and then the value. */
  byte[] finish() {
    List<byte[]> keys = new ArrayList<>(ids.size());
    int total = 0;
    for (String key : ids.keySet()) {
      keys.add(key.getBytes(UTF_8));
      total += keys.get(keys.size() - 1).length;
    }
    int width = width(Math.max(total, keys.size()));
    byte[] value = data;
    int length = size;
    data = new byte[1 + width * (2 + keys.size()) + total + length];
    size = 0;
    put(VERSION | (width - 1) << 6, 1);
    put(keys.size(), width);
    int offset = 0;
    for (byte[] key : keys) {
      put(offset, width);
      offset += key.length;
    }
    put(offset, width);
    keys.forEach(key -> copy(key, 0, key.length));
    copy(value, 0, length);
    return data;
  }

  private static int width(int largest) {
    return largest <= 0xff ? 1 : largest <= 0xffff ? 2 : largest <= 0xffffff ? 3 : 4;
  }

  private void put(long value, int width) {
    for (int i = 0; i < width; i++) {
      data[size++] = (byte) (value >> (Byte.SIZE * i));
    }
  }

  private void room(int more) {
    if (size + more > data.length) {
      data = Arrays.copyOf(data, Math.max(size + more, 2 * data.length));
    }
  }
}
