package dev.lakebeam.sdk.internal.batch;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lakebeam.sdk.internal.types.ArrayType;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.DecimalType;
import dev.lakebeam.sdk.internal.types.MapType;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Builds one vector, growing as needed. Not to be used after {@link #build()}. */
public abstract sealed class VectorBuilder {
  final DataType type;
  int size;
  int capacity;
  boolean @Nullable [] nulls;

  private VectorBuilder(DataType type) {
    this.type = type;
  }

  /** A builder of the class that holds this type, with room for {@code capacity} rows. */
  public static VectorBuilder of(DataType type, int capacity) {
    VectorBuilder builder = empty(type, capacity);
    builder.reserve(capacity);
    return builder;
  }

  private static VectorBuilder empty(DataType type, int capacity) {
    if (type instanceof DecimalType) {
      return new Decimals(type);
    } else if (type instanceof StructType struct) {
      return new Structs(struct, capacity);
    } else if (type instanceof ArrayType array) {
      return new Lists(type, of(array.element(), Math.min(capacity, Batch.TARGET_ROWS)));
    } else if (type instanceof MapType map) {
      return new Lists(type, of(map.entry(), Math.min(capacity, Batch.TARGET_ROWS)));
    }
    return switch ((Primitive) type) {
      case VOID, BOOLEAN -> new Booleans(type);
      case FLOAT, DOUBLE -> new Doubles(type);
      case STRING, BINARY, VARIANT -> new Bytes(type);
      default -> new Longs(type);
    };
  }

  public final DataType type() {
    return type;
  }

  public final int size() {
    return size;
  }

  /** Appends a boxed value, or NULL. */
  public final void append(@Nullable Object value) {
    if (value == null) {
      appendNull();
    } else {
      unbox(value);
    }
  }

  public void appendNull() {
    int row = next();
    ownNulls()[row] = true;
  }

  /** Appends one row of a vector of the same type. */
  public final void appendFrom(Vector source, int row) {
    if (source.isNull(row)) {
      appendNull();
    } else {
      copy(source, row);
    }
  }

  /** Appends the rows from {@code from} up to {@code to} of a vector of the same type. */
  public void appendRange(Vector source, int from, int to) {
    reserve(size + to - from);
    for (int row = from; row < to; row++) {
      appendFrom(source, row);
    }
  }

  /** Forgets the rows from {@code newSize} on, and any part of a row not yet ended. */
  public void truncate(int newSize) {
    if (nulls != null) {
      Arrays.fill(nulls, newSize, size, false);
    }
    size = newSize;
  }

  public abstract Vector build();

  abstract void unbox(Object value);

  abstract void copy(Vector source, int row);

  abstract void resize(int rows);

  /** Claims the next row. It may replace the arrays, so call it before naming them. */
  final int next() {
    if (size == capacity) {
      reserve(size + 1);
    }
    return size++;
  }

  /** Claims rows for a range of the source and copies its NULLs. Returns the first row. */
  final int claim(Vector source, int from, int to) {
    reserve(size + to - from);
    if (source.nulls != null) {
      System.arraycopy(source.nulls, from, ownNulls(), size, to - from);
    }
    size += to - from;
    return size - (to - from);
  }

  private boolean[] ownNulls() {
    if (nulls == null) {
      nulls = new boolean[capacity];
    }
    return nulls;
  }

  private void reserve(int rows) {
    if (rows > capacity) {
      capacity = Math.max(rows, capacity * 2);
      resize(capacity);
      if (nulls != null) {
        nulls = Arrays.copyOf(nulls, capacity);
      }
    }
  }

  /** Builds a {@link BooleanVector}. */
  public static final class Booleans extends VectorBuilder {
    private boolean[] values = {};

    private Booleans(DataType type) {
      super(type);
    }

    public void add(boolean value) {
      int row = next();
      values[row] = value;
    }

    @Override
    public void appendRange(Vector source, int from, int to) {
      int first = claim(source, from, to);
      System.arraycopy(((BooleanVector) source).values(), from, values, first, to - from);
    }

    @Override
    public BooleanVector build() {
      return new BooleanVector(type, size, values, nulls);
    }

    @Override
    void unbox(Object value) {
      add((Boolean) value);
    }

    @Override
    void copy(Vector source, int row) {
      add(((BooleanVector) source).values()[row]);
    }

    @Override
    void resize(int rows) {
      values = Arrays.copyOf(values, rows);
    }
  }

  /** Builds a {@link LongVector}. */
  public static final class Longs extends VectorBuilder {
    private long[] values = {};

    private Longs(DataType type) {
      super(type);
    }

    public void add(long value) {
      int row = next();
      values[row] = value;
    }

    @Override
    public void appendRange(Vector source, int from, int to) {
      int first = claim(source, from, to);
      System.arraycopy(((LongVector) source).values(), from, values, first, to - from);
    }

    @Override
    public LongVector build() {
      return new LongVector(type, size, values, nulls);
    }

    @Override
    void unbox(Object value) {
      add(((Number) value).longValue());
    }

    @Override
    void copy(Vector source, int row) {
      add(((LongVector) source).values()[row]);
    }

    @Override
    void resize(int rows) {
      values = Arrays.copyOf(values, rows);
    }
  }

  /** Builds a {@link DoubleVector}. */
  public static final class Doubles extends VectorBuilder {
    private double[] values = {};

    private Doubles(DataType type) {
      super(type);
    }

    public void add(double value) {
      int row = next();
      values[row] = value;
    }

    @Override
    public void appendRange(Vector source, int from, int to) {
      int first = claim(source, from, to);
      System.arraycopy(((DoubleVector) source).values(), from, values, first, to - from);
    }

    @Override
    public DoubleVector build() {
      return new DoubleVector(type, size, values, nulls);
    }

    @Override
    void unbox(Object value) {
      add(((Number) value).doubleValue());
    }

    @Override
    void copy(Vector source, int row) {
      add(((DoubleVector) source).values()[row]);
    }

    @Override
    void resize(int rows) {
      values = Arrays.copyOf(values, rows);
    }
  }

  /** Builds a {@link DecimalVector}. */
  public static final class Decimals extends VectorBuilder {
    private long[] unscaled = {};
    private @Nullable BigDecimal @Nullable [] wide;

    private Decimals(DataType type) {
      super(type);
    }

    /** Adds a value that has the type's scale. */
    public void add(BigDecimal value) {
      if (DecimalVector.fitsLong(value)) {
        addUnscaled(value.scaleByPowerOfTen(value.scale()).longValue());
        return;
      }
      int row = next();
      wide = wide == null ? new BigDecimal[capacity] : wide;
      wide[row] = value;
    }

    public void addUnscaled(long digits) {
      int row = next();
      unscaled[row] = digits;
    }

    @Override
    public void appendRange(Vector source, int from, int to) {
      DecimalVector decimals = (DecimalVector) source;
      if (decimals.isNarrow()) {
        int first = claim(source, from, to);
        System.arraycopy(decimals.unscaled(), from, unscaled, first, to - from);
      } else {
        super.appendRange(source, from, to);
      }
    }

    @Override
    public void truncate(int newSize) {
      if (wide != null) {
        Arrays.fill(wide, newSize, size, null);
      }
      super.truncate(newSize);
    }

    @Override
    public DecimalVector build() {
      return new DecimalVector(type, size, unscaled, wide, nulls);
    }

    @Override
    void unbox(Object value) {
      add(((BigDecimal) value).setScale(((DecimalType) type).scale()));
    }

    @Override
    void copy(Vector source, int row) {
      DecimalVector decimals = (DecimalVector) source;
      if (decimals.isNarrow(row)) {
        addUnscaled(decimals.unscaled()[row]);
      } else {
        add(decimals.decimal(row));
      }
    }

    @Override
    void resize(int rows) {
      unscaled = Arrays.copyOf(unscaled, rows);
      wide = wide == null ? null : Arrays.copyOf(wide, rows);
    }
  }

  /**
   * Builds a {@link BytesVector}, with a dictionary for as long as whole ranges bring a small one.
   */
  public static final class Bytes extends VectorBuilder {
    private static final int MOST_ENTRIES = 4096;
    private static final int FEWEST_ROWS = 64;

    private byte[] data = {};
    private int used;
    private int[] starts = {};
    private int[] ends = {};
    private @Nullable DictionaryBuilder coded;

    private Bytes(DataType type) {
      super(type);
    }

    public void add(String value) {
      add(value.getBytes(UTF_8));
    }

    public void add(byte[] value) {
      add(value, 0, value.length);
    }

    public void add(byte[] source, int offset, int length) {
      int row = next();
      if (row >= starts.length || length > data.length - used) {
        makeRoom(row, length);
      }
      System.arraycopy(source, offset, data, used, length);
      starts[row] = used;
      used += length;
      ends[row] = used;
    }

    @Override
    public void appendNull() {
      super.appendNull();
      if (size > starts.length) {
        makeRoom(size - 1, 0);
      }
      starts[size - 1] = used;
      ends[size - 1] = used;
    }

    @Override
    public void appendRange(Vector source, int from, int to) {
      BytesVector bytes = (BytesVector) source;
      BytesVector.Codes codes = bytes.codes();
      boolean small = codes != null && codes.dictionary().size() <= MOST_ENTRIES;
      if (small && starts.length == 0 && size == 0 && to - from >= FEWEST_ROWS) {
        coded = new DictionaryBuilder(type);
      }
      int first = claim(source, from, to);
      if (coded != null && (small || to - from < FEWEST_ROWS) && coded.entries() <= MOST_ENTRIES) {
        coded.append(bytes, from, to);
      } else {
        makeRoom(first, 0);
        copyRange(bytes, from, to, first);
      }
    }

    private void copyRange(BytesVector source, int from, int to, int first) {
      int[] sourceStarts = source.starts();
      int[] sourceEnds = source.ends();
      int total = 0;
      for (int row = from; row < to; row++) {
        starts[first + row - from] = used + total;
        total = Math.addExact(total, sourceEnds[row] - sourceStarts[row]);
        ends[first + row - from] = used + total;
      }
      makeRoom(first, total);
      ByteRanges.pack(source, from, to, data, used);
      used += total;
    }

    /** Makes room for ranges and more bytes, after the first rows, which lose their dictionary. */
    private void makeRoom(int rows, int bytes) {
      if (starts.length < capacity) {
        starts = Arrays.copyOf(starts, capacity);
        ends = Arrays.copyOf(ends, capacity);
      }
      if (coded != null) {
        BytesVector earlier = new BytesVector(rows, coded.build(), null);
        coded = null;
        copyRange(earlier, 0, rows, 0);
      }
      if (bytes > data.length - used) {
        data =
            Arrays.copyOf(data, Growth.of(data.length, Math.addExact(used, bytes), size, capacity));
      }
    }

    @Override
    public void truncate(int newSize) {
      makeRoom(size, 0);
      super.truncate(newSize);
      used = newSize == 0 ? 0 : ends[newSize - 1];
    }

    @Override
    public BytesVector build() {
      return coded != null
          ? new BytesVector(size, coded.build(), nulls)
          : new BytesVector(type, size, data, starts, ends, nulls);
    }

    @Override
    void unbox(Object value) {
      add(value instanceof String text ? text.getBytes(UTF_8) : (byte[]) value);
    }

    @Override
    void copy(Vector source, int row) {
      BytesVector bytes = (BytesVector) source;
      add(bytes.data(), bytes.starts()[row], bytes.length(row));
    }

    @Override
    void resize(int rows) {}
  }

  /** Builds an {@link ArrayVector}: append a row's elements, then end the row. */
  public static final class Lists extends VectorBuilder {
    private final VectorBuilder elements;
    private int[] offsets = {0};

    private Lists(DataType type, VectorBuilder elements) {
      super(type);
      this.elements = elements;
    }

    public VectorBuilder elements() {
      return elements;
    }

    public void endRow() {
      int row = next();
      offsets[row + 1] = elements.size;
    }

    @Override
    public void appendNull() {
      super.appendNull();
      offsets[size] = elements.size;
    }

    @Override
    public void truncate(int newSize) {
      super.truncate(newSize);
      elements.truncate(offsets[newSize]);
    }

    @Override
    public ArrayVector build() {
      return new ArrayVector(type, size, offsets, elements.build(), nulls);
    }

    @Override
    void unbox(Object value) {
      ((List<?>) value).forEach(elements::append);
      endRow();
    }

    @Override
    void copy(Vector source, int row) {
      ArrayVector array = (ArrayVector) source;
      elements.appendRange(array.elements(), array.offsets()[row], array.offsets()[row + 1]);
      endRow();
    }

    @Override
    void resize(int rows) {
      offsets = Arrays.copyOf(offsets, rows + 1);
    }
  }

  /** Builds a {@link StructVector}: append at most one value to each field, then end the row. */
  public static final class Structs extends VectorBuilder {
    private final VectorBuilder[] fields;

    private Structs(StructType type, int capacity) {
      super(type);
      fields = new VectorBuilder[type.size()];
      Arrays.setAll(fields, i -> of(type.field(i).type(), capacity));
    }

    public VectorBuilder field(int index) {
      return fields[index];
    }

    /** Ends the row. Fields that were given no value are NULL. */
    public void endRow() {
      next();
      padFields();
    }

    public void endRows(int count) {
      super.reserve(size + count);
      size += count;
      padFields();
    }

    @Override
    public void appendNull() {
      super.appendNull();
      padFields();
    }

    private void padFields() {
      for (VectorBuilder field : fields) {
        while (field.size < size) {
          field.appendNull();
        }
      }
    }

    @Override
    public void appendRange(Vector source, int from, int to) {
      claim(source, from, to);
      for (int i = 0; i < fields.length; i++) {
        fields[i].appendRange(((StructVector) source).field(i), from, to);
      }
    }

    @Override
    public void truncate(int newSize) {
      super.truncate(newSize);
      for (VectorBuilder field : fields) {
        field.truncate(newSize);
      }
    }

    @Override
    public StructVector build() {
      List<Vector> built = Arrays.stream(fields).map(VectorBuilder::build).toList();
      return new StructVector((StructType) type, size, built, nulls);
    }

    @Override
    void unbox(Object value) {
      for (int i = 0; i < fields.length; i++) {
        fields[i].append(((List<?>) value).get(i));
      }
      endRow();
    }

    @Override
    void copy(Vector source, int row) {
      for (int i = 0; i < fields.length; i++) {
        fields[i].appendFrom(((StructVector) source).field(i), row);
      }
      endRow();
    }

    @Override
    void resize(int rows) {}
  }
}
