package dev.lakebeam.sdk.internal.batch;

import dev.lakebeam.sdk.internal.source.HeldSlice;
import dev.lakebeam.sdk.internal.source.RowSink;
import dev.lakebeam.sdk.internal.source.Scan;
import dev.lakebeam.sdk.internal.source.Slice;
import dev.lakebeam.sdk.internal.source.SliceList;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.types.ArrayType;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.DecimalType;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.MapType;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.sdk.internal.variant.VariantWriter;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/** Batches and sources for tests, given or random. */
public final class Batches {
  private static final String[] TEXTS = {
    "", "a", "a\0", "a\1b", "ab", "Zoë", "東京", "😀", "abcdefghij"
  };
  private static final double[] ODD = {
    Double.NaN, Double.NEGATIVE_INFINITY, Double.POSITIVE_INFINITY, 0
  };

  private Batches() {}

  /** A row of boxed values, which may be null. */
  public static List<Object> row(Object... values) {
    return Arrays.asList(values);
  }

  /** The boxed rows, with binary values wrapped so that they compare by content. */
  public static List<List<Object>> rows(Batch batch) {
    return IntStream.range(0, batch.size()).mapToObj(row -> comparable(batch.row(row))).toList();
  }

  /** All rows of a source, in order. */
  public static List<List<Object>> rows(Source source) throws IOException {
    List<List<Object>> rows = new ArrayList<>();
    for (Slice slice : source.slices(Scan.all(source))) {
      slice.read(RowSink.rowsOnly(batch -> rows.addAll(rows(batch))));
    }
    return rows;
  }

  /** A source with a slice for each batch that has rows. */
  public static Source source(StructType schema, List<Batch> batches) {
    return new SliceList(
        schema, batches.stream().filter(b -> b.size() > 0).<Slice>map(HeldSlice::new).toList());
  }

  /** Columns of any types that a table can hold, nested up to two deep. */
  public static StructType randomSchema(Random random) {
    return randomStruct(random, 2);
  }

  public static Batch randomBatch(Random random, StructType schema, int size) {
    return Batch.of(
        schema, IntStream.range(0, size).mapToObj(i -> randomRow(random, schema)).toList());
  }

  private static List<Object> comparable(List<?> values) {
    return values.stream()
        .map(
            value ->
                value instanceof byte[] bytes
                    ? ByteBuffer.wrap(bytes)
                    : value instanceof List<?> list ? comparable(list) : value)
        .toList();
  }

  private static StructType randomStruct(Random random, int depth) {
    return new StructType(
        IntStream.range(0, 1 + random.nextInt(4))
            .mapToObj(i -> new Field("c" + i, randomType(random, depth)))
            .toList());
  }

  private static DataType randomType(Random random, int depth) {
    int precision = 1 + random.nextInt(38);
    return switch (random.nextInt(depth > 0 ? 9 : 6)) {
      case 5 -> new DecimalType(precision, random.nextInt(precision + 1));
      case 6 -> new ArrayType(randomType(random, depth - 1));
      case 7 -> new MapType(Primitive.STRING, randomType(random, depth - 1));
      case 8 -> randomStruct(random, depth - 1);
      default -> Primitive.values()[1 + random.nextInt(Primitive.values().length - 1)];
    };
  }

  private static List<Object> randomRow(Random random, StructType schema) {
    return schema.fields().stream().map(field -> randomValue(random, field.type())).toList();
  }

  private static Object randomValue(Random random, DataType type) {
    if (random.nextInt(6) == 0) {
      return null;
    } else if (type instanceof StructType struct) {
      return randomRow(random, struct);
    } else if (type instanceof ArrayType array) {
      return IntStream.range(0, random.nextInt(4))
          .mapToObj(i -> randomValue(random, array.element()))
          .toList();
    } else if (type instanceof MapType map) {
      return IntStream.range(0, random.nextInt(3))
          .mapToObj(i -> row("k" + i, randomValue(random, map.value())))
          .toList();
    } else if (type instanceof DecimalType decimal) {
      BigInteger digits = new BigInteger(130, random).mod(BigInteger.TEN.pow(decimal.precision()));
      return new BigDecimal(random.nextBoolean() ? digits : digits.negate(), decimal.scale());
    }
    String text = TEXTS[random.nextInt(TEXTS.length)] + TEXTS[random.nextInt(TEXTS.length)];
    double number =
        random.nextInt(5) == 0 ? ODD[random.nextInt(ODD.length)] : random.nextGaussian() * 100;
    return switch ((Primitive) type) {
      case VOID -> null;
      case BOOLEAN -> random.nextBoolean();
      case TINYINT -> (long) (byte) random.nextInt();
      case SMALLINT -> (long) (short) random.nextInt();
      case INT -> (long) (random.nextInt() >> random.nextInt(32));
      case BIGINT -> random.nextLong() >> random.nextInt(64);
      case FLOAT -> (double) (float) number;
      case DOUBLE -> number;
      case STRING -> text;
      case VARIANT -> VariantWriter.of(Primitive.BIGINT, random.nextLong());
      case BINARY -> new BigInteger(1 + random.nextInt(80), random).toByteArray();
      case DATE -> random.nextLong(-40_000, 40_000);
      case TIMESTAMP, TIMESTAMP_NTZ -> random.nextLong() >> 11;
    };
  }
}
