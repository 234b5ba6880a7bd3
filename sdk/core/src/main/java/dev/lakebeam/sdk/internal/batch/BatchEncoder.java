package dev.lakebeam.sdk.internal.batch;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lakebeam.sdk.internal.types.ArrayType;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.DecimalType;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.MapType;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Writes the layout of {@link BatchCodec}, into a buffer that it keeps for the next batch. */
public final class BatchEncoder {
  private ByteBuffer out = ByteBuffer.allocate(0);

  /** Writes a batch to a stream, and returns how many bytes it took. */
  public int write(Batch batch, OutputStream stream) throws IOException {
    fill(batch);
    stream.write(out.array(), 0, out.position());
    return out.position();
  }

  byte[] encode(Batch batch) {
    fill(batch);
    return Arrays.copyOf(out.array(), out.position());
  }

  private void fill(Batch batch) {
    out.clear();
    room(Math.toIntExact((batch.columns().size() > 256 ? 64L << 10 : batch.bytes()) + 1024));
    out.put(BatchCodec.FORMAT_VERSION).putInt(batch.size());
    type(batch.schema());
    vector(batch.asStruct(), batch.size());
    Origins origins = batch.origins();
    flag(origins != null);
    if (origins != null) {
      origins(origins, batch.size());
    }
  }

  private void origins(Origins origins, int size) {
    DictionaryBuilder labels = new DictionaryBuilder(Primitive.STRING);
    labels.append((BytesVector) origins.vector().field(0), 0, size);
    codes(labels.build(), size);

    vector(origins.parts(), size);
    vector(origins.positions(), size);
  }

  private void codes(BytesVector.Codes codes, int size) {
    BytesVector dictionary = codes.dictionary();
    room(4).putInt(dictionary.size());
    vector(dictionary, dictionary.size());
    int[] ofRow = codes.ofRow();
    long[] wide = new long[size];
    for (int row = 0; row < size; row++) {
      wide[row] = ofRow[row];
    }
    longs(wide, size);
  }

  private void type(DataType type) {
    if (type instanceof Primitive primitive) {
      room(1).put((byte) primitive.ordinal());
    } else if (type instanceof DecimalType decimal) {
      room(3).put(BatchCodec.DECIMAL).put((byte) decimal.precision()).put((byte) decimal.scale());
    } else if (type instanceof ArrayType array) {
      room(1).put(BatchCodec.ARRAY);
      type(array.element());
    } else if (type instanceof MapType map) {
      room(1).put(BatchCodec.MAP);
      type(map.key());
      type(map.value());
    } else if (type instanceof StructType struct) {
      room(5).put(BatchCodec.STRUCT).putInt(struct.size());
      for (Field field : struct.fields()) {
        byte[] name = field.name().getBytes(UTF_8);
        room(4 + name.length).putInt(name.length).put(name);
        type(field.type());
      }
    }
  }

  private void vector(Vector vector, int size) {
    int[] present = fewPresent(vector, size);
    if (present != null) {
      ByteBuffer rows = room(5 + 4 * present.length).put(BatchCodec.SPARSE).putInt(present.length);
      Arrays.stream(present).forEach(rows::putInt);
      if (present.length > 0) {
        vector(vector.take(present, present.length), present.length);
      }
      return;
    }
    flag(vector.nulls != null);
    if (vector.nulls != null) {
      booleans(vector.nulls, size);
    }
    if (vector instanceof LongVector longs) {
      longs(longs.values(), size);
    } else if (vector instanceof BooleanVector booleans) {
      booleans(booleans.values(), size);
    } else if (vector instanceof DoubleVector doubles) {
      room(8 * size).asDoubleBuffer().put(doubles.values(), 0, size);
      out.position(out.position() + 8 * size);
    } else if (vector instanceof BytesVector bytes) {
      BytesVector.Codes codes = size == 0 ? null : bytes.first(size).usedCodes();
      flag(codes != null);
      if (codes != null) {
        codes(codes, size);
      } else {
        bytes(bytes, size);
      }
    } else if (vector instanceof DecimalVector decimals) {
      decimals(decimals, size);
    } else if (vector instanceof ArrayVector array) {
      long[] lengths = new long[size];
      Arrays.setAll(lengths, array::length);
      longs(lengths, size);
      vector(array.elements(), array.offsets()[size]);
    } else {
      ((StructVector) vector).fields().forEach(field -> vector(field, size));
    }
  }

  /** The rows that have a value, if they are under one in 32; else null. */
  private static int @Nullable [] fewPresent(Vector vector, int size) {
    boolean[] nulls = vector.nulls;
    if (nulls == null || size < 32) {
      return null;
    }
    int[] rows = new int[size / 32];
    int count = 0;
    for (int row = 0; row < size; row++) {
      if (!nulls[row]) {
        if (count == rows.length) {
          return null;
        }
        rows[count++] = row;
      }
    }
    return Arrays.copyOf(rows, count);
  }

  private void decimals(DecimalVector decimals, int size) {
    flag(decimals.isNarrow());
    if (decimals.isNarrow()) {
      longs(decimals.unscaled(), size);
      return;
    }
    for (int row = 0; row < size; row++) {
      if (!decimals.isNull(row)) {
        byte[] unscaled = decimals.decimal(row).unscaledValue().toByteArray();
        room(1 + unscaled.length).put((byte) unscaled.length).put(unscaled);
      }
    }
  }

  private void flag(boolean value) {
    room(1).put((byte) (value ? 1 : 0));
  }

  private void booleans(boolean[] values, int size) {
    byte[] bits = new byte[(size + 7) / 8];
    for (int row = 0; row < size; row++) {
      bits[row >> 3] |= (byte) ((values[row] ? 1 : 0) << (row & 7));
    }
    room(bits.length).put(bits);
  }

  /** The least value, then each value's distance from it in as few bytes as the greatest needs. */
  private void longs(long[] values, int size) {
    long least = Long.MAX_VALUE;
    long greatest = Long.MIN_VALUE;
    for (int row = 0; row < size; row++) {
      least = Math.min(least, values[row]);
      greatest = Math.max(greatest, values[row]);
    }
    int width = (Long.SIZE + 7 - Long.numberOfLeadingZeros(greatest - least)) / 8;
    // Whole words are written and read, so the last one needs spare bytes after it.
    ByteBuffer buffer = room(9 + width * size + Long.BYTES).putLong(least).put((byte) width);
    int at = buffer.position();
    byte[] data = buffer.array();
    for (int row = 0; width > 0 && row < size; row++) {
      BatchCodec.WORDS.set(data, at + row * width, values[row] - least);
    }
    buffer.position(at + width * size + Long.BYTES);
  }

  private void bytes(BytesVector bytes, int size) {
    int[] starts = bytes.starts();
    int[] ends = bytes.ends();
    long[] lengths = new long[size];
    int total = 0;
    for (int row = 0; row < size; row++) {
      boolean repeated = row > 0 && starts[row] == starts[row - 1] && ends[row] == ends[row - 1];
      lengths[row] = repeated ? BatchCodec.REPEATED : ends[row] - starts[row];
      total += repeated ? 0 : ends[row] - starts[row];
    }
    longs(lengths, size);
    byte[] into = room(total).array();
    int at = out.position();
    for (int row = 0, next; row < size; row = next + 1) {
      next = row;
      while (next < size && lengths[next] != BatchCodec.REPEATED) {
        next++;
      }
      at = ByteRanges.pack(bytes, row, next, into, at);
    }
    out.position(at);
  }

  private ByteBuffer room(int bytes) {
    if (out.remaining() < bytes) {
      int capacity = Math.max(Math.addExact(out.position(), bytes), out.capacity() / 2 * 3);
      out = ByteBuffer.allocate(capacity).order(ByteOrder.LITTLE_ENDIAN).put(out.flip());
    }
    return out;
  }
}
