package dev.lakebeam.sdk.internal.variant;

import static dev.lakebeam.sdk.internal.types.Primitive.BIGINT;
import static dev.lakebeam.sdk.internal.types.Primitive.BINARY;
import static dev.lakebeam.sdk.internal.types.Primitive.BOOLEAN;
import static dev.lakebeam.sdk.internal.types.Primitive.DATE;
import static dev.lakebeam.sdk.internal.types.Primitive.DOUBLE;
import static dev.lakebeam.sdk.internal.types.Primitive.FLOAT;
import static dev.lakebeam.sdk.internal.types.Primitive.STRING;
import static dev.lakebeam.sdk.internal.types.Primitive.TIMESTAMP;
import static dev.lakebeam.sdk.internal.types.Primitive.TIMESTAMP_NTZ;
import static dev.lakebeam.sdk.internal.types.Primitive.VOID;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.internal.batch.BytesVector;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.DecimalType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.LocalTime;
import java.util.Arrays;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A place within a VARIANT value. A vector holds a value in Parquet's Variant encoding: its
 * metadata, which is a dictionary of keys, and then its data.
 *
 * <p>parquet-variant is not used: it decodes keys and strings in the platform's character set, and
 * gives a binary value with the bytes that follow it.
 */
public final class Variant {
  // The two low bits of a value's first byte. If they are 0, the others give a primitive type.
  static final int SHORT_STRING = 1;
  static final int OBJECT = 2;
  static final int ARRAY = 3;

  // The primitive types. Wider integers and decimals follow the narrowest.
  static final int NULL = 0;
  static final int TRUE = 1;
  static final int FALSE = 2;
  static final int INT8 = 3;
  static final int FLOAT64 = 7;
  static final int DECIMAL4 = 8;
  static final int DAYS = 11;
  static final int MICROS = 12;
  static final int LOCAL_MICROS = 13;
  static final int FLOAT32 = 14;
  static final int BYTES = 15;
  static final int LONG_STRING = 16;
  private static final int TIME_OF_DAY = 17;
  private static final int NANOS = 18;
  private static final int LOCAL_NANOS = 19;
  private static final int UNIQUE_ID = 20;

  /** By primitive type, the bytes after the first. Binary values and strings have their own too. */
  private static final int[] WIDTHS = {
    0, 0, 0, 1, 2, 4, 8, 8, 5, 9, 17, 4, 8, 8, 4, 4, 4, 8, 8, 8, 16
  };

  final byte[] data;
  private final int metadata;
  final int at;

  /** A value that holds no others, boxed as in a vector. */
  public record Scalar(DataType type, @Nullable Object value) {}

  Variant(byte[] data, int metadata, int at) {
    this.data = data;
    this.metadata = metadata;
    this.at = at;
  }

  public static Variant of(byte[] value) {
    return new Variant(value, 0, endOfMetadata(value, 0));
  }

  public static Variant of(BytesVector values, int row) {
    int start = values.starts()[row];
    return new Variant(values.data(), start, endOfMetadata(values.data(), start));
  }

  /** Where the metadata that starts here ends. */
  public static int endOfMetadata(byte[] data, int start) {
    int width = (data[start] >> 6 & 3) + 1;
    int keys = (int) unsigned(data, start + 1, width);
    int last = start + 1 + width * (1 + keys);
    return last + width + (int) unsigned(data, last, width);
  }

  public boolean isNull() {
    return data[at] == 0;
  }

  public boolean isObject() {
    return (data[at] & 3) == OBJECT;
  }

  public boolean isArray() {
    return (data[at] & 3) == ARRAY;
  }

  /** The number of an object's fields or of an array's elements, and otherwise 0. */
  public int size() {
    return isObject() || isArray() ? index(at + 1, countWidth()) : 0;
  }

  /** The key of an object's field. Fields are in the order of their keys. */
  public String key(int position) {
    int id = index(at + 1 + countWidth() + position * idWidth(), idWidth());
    int width = (data[metadata] >> 6 & 3) + 1;
    int offsets = metadata + 1 + width;
    int from = index(offsets + id * width, width);
    int texts = offsets + (index(metadata + 1, width) + 1) * width;
    return new String(data, texts + from, index(offsets + (id + 1) * width, width) - from, UTF_8);
  }

  /** An array's element, or the value of an object's field. */
  public Variant get(int position) {
    int width = (header() & 3) + 1;
    int size = size();
    int offsets = at + 1 + countWidth() + size * idWidth();
    int values = offsets + (size + 1) * width;
    return new Variant(data, metadata, values + index(offsets + position * width, width));
  }

  /** The value of an object's field, if this is an object that has it. */
  public @Nullable Variant field(String key) {
    int size = isObject() ? size() : 0;
    for (int low = 0, high = size - 1; low <= high; ) {
      int middle = (low + high) >>> 1;
      int order = key(middle).compareTo(key);
      if (order == 0) {
        return get(middle);
      }
      low = order < 0 ? middle + 1 : low;
      high = order < 0 ? high : middle - 1;
    }
    // Writers sort by UTF-8 or by UTF-16, which differ only from the surrogates up.
    for (int i = 0; i < size && key.chars().anyMatch(c -> c >= Character.MIN_SURROGATE); i++) {
      if (key(i).equals(key)) {
        return get(i);
      }
    }
    return null;
  }

  /** The value of what is neither an object nor an array. */
  public Scalar scalar() {
    if ((data[at] & 3) == SHORT_STRING) {
      return new Scalar(STRING, new String(data, at + 1, header(), UTF_8));
    }
    int length = scalarLength();
    return switch (header()) {
      case NULL -> new Scalar(VOID, null);
      case TRUE, FALSE -> new Scalar(BOOLEAN, header() == TRUE);
      case FLOAT32 -> new Scalar(FLOAT, (double) Float.intBitsToFloat((int) number()));
      case FLOAT64 -> new Scalar(DOUBLE, Double.longBitsToDouble(number()));
      case DECIMAL4, DECIMAL4 + 1, DECIMAL4 + 2 -> decimal(length - 2);
      case DAYS -> new Scalar(DATE, number());
      case MICROS -> new Scalar(TIMESTAMP, number());
      case LOCAL_MICROS -> new Scalar(TIMESTAMP_NTZ, number());
      case NANOS -> new Scalar(TIMESTAMP, Math.floorDiv(number(), 1000L));
      case LOCAL_NANOS -> new Scalar(TIMESTAMP_NTZ, Math.floorDiv(number(), 1000L));
      case BYTES -> new Scalar(BINARY, Arrays.copyOfRange(data, at + 5, at + length));
      case LONG_STRING -> new Scalar(STRING, new String(data, at + 5, length - 5, UTF_8));
      case TIME_OF_DAY -> new Scalar(STRING, LocalTime.ofNanoOfDay(1000 * number()).toString());
      case UNIQUE_ID -> {
        ByteBuffer id = ByteBuffer.wrap(data, at + 1, 16);
        yield new Scalar(STRING, new UUID(id.getLong(), id.getLong()).toString());
      }
      default -> new Scalar(BIGINT, number());
    };
  }

  /** How many bytes a value takes that is neither an object nor an array. */
  int scalarLength() {
    if ((data[at] & 3) == SHORT_STRING) {
      return 1 + header();
    } else if (header() >= WIDTHS.length) {
      throw new DataException(
          "a VARIANT holds the type " + header() + ", which Lakebeam does not know");
    }
    return 1
        + WIDTHS[header()]
        + (header() == BYTES || header() == LONG_STRING ? index(at + 1, 4) : 0);
  }

  /** As in Spark, a decimal has no trailing zeros. */
  private Scalar decimal(int width) {
    byte[] digits = new byte[width];
    for (int i = 0; i < width; i++) {
      digits[i] = data[at + 1 + width - i];
    }
    BigDecimal value = new BigDecimal(new BigInteger(digits), data[at + 1]).stripTrailingZeros();
    value = value.setScale(Math.max(0, value.scale()));
    return new Scalar(
        new DecimalType(Math.max(value.precision(), value.scale()), value.scale()), value);
  }

  private int header() {
    return (data[at] & 0xff) >> 2;
  }

  private int countWidth() {
    return (header() & (isObject() ? 16 : 4)) == 0 ? 1 : 4;
  }

  private int idWidth() {
    return isObject() ? (header() >> 2 & 3) + 1 : 0;
  }

  private long number() {
    int width = WIDTHS[header()];
    int spare = Long.SIZE - Byte.SIZE * width;
    return unsigned(data, at + 1, width) << spare >> spare;
  }

  private int index(int from, int width) {
    return Math.toIntExact(unsigned(data, from, width));
  }

  private static long unsigned(byte[] data, int from, int width) {
    long value = 0;
    for (int i = width - 1; i >= 0; i--) {
      value = value << Byte.SIZE | (data[from + i] & 0xff);
    }
    return value;
  }
}
