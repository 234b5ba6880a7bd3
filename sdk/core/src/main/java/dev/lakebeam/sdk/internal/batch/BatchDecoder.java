package dev.lakebeam.sdk.internal.batch;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.internal.types.ArrayType;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.DecimalType;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.MapType;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads the layout of {@link BatchCodec}. */
final class BatchDecoder {
  private static final Primitive[] PRIMITIVES = Primitive.values();

  private final ByteBuffer in;
  private final Map<List<Object>, Vector> allNull = new HashMap<>();
  private byte version;

  BatchDecoder(ByteBuffer in) {
    this.in = in;
  }

  Batch decode() {
    version = in.get();
    if (version < 1 || version > BatchCodec.FORMAT_VERSION) {
      throw new DataException(
          "rows are stored in format version " + version + ", which needs a newer Lakebeam");
    }
    int size = in.getInt();
    Batch batch = Batch.of((StructVector) vector(type(), size));
    return flag() ? batch.withOrigins(origins(size)) : batch;
  }

  private Origins origins(int size) {
    BytesVector.Codes labels = codes(Primitive.STRING, size);
    Vector parts = vector(Primitive.BIGINT, size);
    List<Vector> fields =
        List.of(
            new BytesVector(size, labels, parts.nulls()), parts, vector(Primitive.BIGINT, size));

    return new Origins(new StructVector(Origins.TYPE, size, fields, parts.nulls()));
  }

  private BytesVector.Codes codes(DataType type, int size) {
    BytesVector dictionary = (BytesVector) vector(type, in.getInt());
    long[] wide = longs(size);
    int[] ofRow = new int[size];
    for (int row = 0; row < size; row++) {
      ofRow[row] = (int) wide[row];
    }
    return new BytesVector.Codes(dictionary, ofRow);
  }

  private DataType type() {
    byte tag = in.get();
    return switch (tag) {
      case BatchCodec.DECIMAL -> new DecimalType(in.get(), in.get());
      case BatchCodec.ARRAY -> new ArrayType(type());
      case BatchCodec.MAP -> new MapType(type(), type());
      case BatchCodec.STRUCT -> {
        List<Field> fields = new ArrayList<>();
        for (int left = in.getInt(); left > 0; left--) {
          int length = in.getInt();
          fields.add(new Field(new String(in.array(), skip(length), length, UTF_8), type()));
        }
        yield new StructType(fields);
      }
      default -> PRIMITIVES[tag];
    };
  }

  private Vector vector(DataType type, int size) {
    byte layout = in.get();
    if (layout == BatchCodec.SPARSE) {
      return sparse(type, size);
    }
    boolean[] nulls = layout != 0 ? booleans(size) : null;
    if (type instanceof StructType struct) {
      List<Vector> fields = new ArrayList<>();
      struct.fields().forEach(field -> fields.add(vector(field.type(), size)));
      return new StructVector(struct, size, fields, nulls);
    } else if (type instanceof ArrayType array) {
      return lists(type, array.element(), size, nulls);
    } else if (type instanceof MapType map) {
      return lists(type, map.entry(), size, nulls);
    } else if (type instanceof DecimalType decimal) {
      return decimals(decimal, size, nulls);
    }
    return switch ((Primitive) type) {
      case VOID, BOOLEAN -> new BooleanVector(type, size, booleans(size), nulls);
      case FLOAT, DOUBLE -> new DoubleVector(type, size, doubles(size), nulls);
      case STRING, BINARY, VARIANT ->
          version > 1 && flag()
              ? new BytesVector(size, codes(type, size), nulls)
              : bytes(type, size, nulls);
      default -> new LongVector(type, size, longs(size), nulls);
    };
  }

  private Vector sparse(DataType type, int size) {
    int count = in.getInt();
    if (count == 0) {
      return allNull.computeIfAbsent(List.of(type, size), key -> Vector.constant(type, null, size));
    }
    int[] rows = new int[size];
    Arrays.fill(rows, -1);
    for (int i = 0; i < count; i++) {
      rows[in.getInt()] = i;
    }
    return vector(type, count).take(rows, size);
  }

  private boolean flag() {
    return in.get() != 0;
  }

  private boolean[] booleans(int size) {
    byte[] bits = in.array();
    int at = skip((size + 7) / 8);
    boolean[] values = new boolean[size];
    for (int row = 0; row < size; row++) {
      values[row] = (bits[at + (row >> 3)] >> (row & 7) & 1) != 0;
    }
    return values;
  }

  private long[] longs(int size) {
    long least = in.getLong();
    int width = in.get();
    long mask = width == Long.BYTES ? -1 : (1L << 8 * width) - 1;
    int at = skip(width * size + Long.BYTES);
    long[] values = new long[size];
    byte[] data = in.array();
    for (int row = 0; row < size; row++) {
      values[row] = least + ((long) BatchCodec.WORDS.get(data, at + row * width) & mask);
    }
    return values;
  }

  private double[] doubles(int size) {
    double[] values = new double[size];
    in.asDoubleBuffer().get(values);
    skip(8 * size);
    return values;
  }

  private Vector decimals(DecimalType type, int size, boolean @Nullable [] nulls) {
    if (version > 1 && flag()) {
      return new DecimalVector(type, size, longs(size), nulls);
    }
    VectorBuilder values = VectorBuilder.of(type, size);
    for (int row = 0; row < size; row++) {
      if (nulls != null && nulls[row]) {
        values.appendNull();
      } else {
        int length = in.get();
        values.append(
            new BigDecimal(new BigInteger(in.array(), skip(length), length), type.scale()));
      }
    }
    return values.build();
  }

  private Vector bytes(DataType type, int size, boolean @Nullable [] nulls) {
    long[] lengths = longs(size);
    int[] starts = new int[size];
    int[] ends = new int[size];
    int start = in.position();
    int end = start;
    for (int row = 0; row < size; row++) {
      if (lengths[row] != BatchCodec.REPEATED) {
        start = end;
        end += (int) lengths[row];
      }
      starts[row] = start;
      ends[row] = end;
    }
    in.position(end);
    return new BytesVector(type, size, in.array(), starts, ends, nulls);
  }

  private Vector lists(DataType type, DataType element, int size, boolean @Nullable [] nulls) {
    long[] lengths = longs(size);
    int[] offsets = new int[size + 1];
    for (int row = 0; row < size; row++) {
      offsets[row + 1] = offsets[row] + (int) lengths[row];
    }
    return new ArrayVector(type, size, offsets, vector(element, offsets[size]), nulls);
  }

  /** Passes over some bytes and returns where they start. */
  private int skip(int bytes) {
    in.position(in.position() + bytes);
    return in.position() - bytes;
  }
}
