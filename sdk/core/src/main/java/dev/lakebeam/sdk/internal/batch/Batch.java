package dev.lakebeam.sdk.internal.batch;

import dev.lakebeam.sdk.internal.TimeLimit;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Rows held as columns, with their schema. Origins, where the source gives them, follow the rows
 * through every operation here.
 */
public record Batch(StructType schema, List<Vector> columns, int size, @Nullable Origins origins)
    implements Serializable {
  /** How many rows a producer puts in a batch: enough to amortize calls, few enough for caches. */
  public static final int TARGET_ROWS = 8192;

  /** Wide rows come in smaller batches. */
  public static final long TARGET_BYTES = 16 << 20;

  public Batch {
    TimeLimit.checkThread();
    columns = List.copyOf(columns);
  }

  public Batch(StructType schema, List<Vector> columns, int size) {
    this(schema, columns, size, null);
  }

  /** A batch of boxed rows. */
  public static Batch of(StructType schema, List<? extends List<? extends @Nullable Object>> rows) {
    return of((StructVector) Vector.of(schema, rows));
  }

  /** A batch whose columns are the struct's fields. */
  public static Batch of(StructVector rows) {
    return new Batch((StructType) rows.type(), rows.fields(), rows.size());
  }

  /**
   * Copies batches of one schema into one compact batch, which keeps no larger array alive. Copy
   * whatever is held for long.
   */
  public static Batch concat(StructType schema, List<Batch> batches) {
    BatchBuilder builder = new BatchBuilder(schema, batches.stream().mapToInt(Batch::size).sum());
    batches.forEach(builder::append);
    return builder.build();
  }

  public Vector column(int index) {
    return columns.get(index);
  }

  /** The boxed values of one row. */
  public List<@Nullable Object> row(int row) {
    List<@Nullable Object> values = new ArrayList<>(columns.size());
    columns.forEach(column -> values.add(column.get(row)));
    return values;
  }

  public StructVector asStruct() {
    return new StructVector(schema, size, columns, null);
  }

  /** The same rows with other columns. */
  public Batch withColumns(StructType newSchema, List<Vector> newColumns) {
    return new Batch(newSchema, newColumns, size, origins);
  }

  public Batch withOrigins(@Nullable Origins newOrigins) {
    return new Batch(schema, columns, size, newOrigins);
  }

  public Batch plus(String name, Vector column) {
    List<Vector> all = new ArrayList<>(columns);
    all.add(column);
    return withColumns(schema.plus(name, column.type()), all);
  }

  public Batch select(int... indexes) {
    Vector[] chosen = new Vector[indexes.length];
    for (int i = 0; i < chosen.length; i++) {
      chosen[i] = columns.get(indexes[i]);
    }
    return withColumns(schema.select(indexes), List.of(chosen));
  }

  public Batch take(int[] rows) {
    return take(rows, rows.length);
  }

  /** The first {@code count} of {@code rows}, in that order. A row of -1 gives NULLs. */
  public Batch take(int[] rows, int count) {
    List<Vector> taken = new ArrayList<>(columns.size());
    for (Vector column : columns) {
      taken.add(column.take(rows, count));
    }
    return new Batch(schema, taken, count, origins == null ? null : origins.take(rows, count));
  }

  /** The rows from {@code from} up to {@code to}. */
  public Batch slice(int from, int to) {
    if (to - from == size) {
      return this;
    }
    int[] rows = new int[to - from];
    Arrays.setAll(rows, i -> from + i);
    return take(rows);
  }

  /**
   * These rows in batches that are not much over {@link #TARGET_BYTES}. Strings are views, so a
   * dictionary or a join can make a batch that is far too large to copy.
   */
  public List<Batch> parts() {
    return parts(TARGET_BYTES);
  }

  /** These rows in batches of equally many, which on average have under twice so many bytes. */
  public List<Batch> parts(long bytes) {
    long count = Math.min(size, bytes() / bytes);
    if (count < 2) {
      return List.of(this);
    }
    return LongStream.range(0, count)
        .mapToObj(part -> slice((int) (size * part / count), (int) (size * (part + 1) / count)))
        .toList();
  }

  /** The rows for which the condition is true. */
  public Batch filter(BooleanVector condition) {
    int[] rows = condition.trueRows();
    return rows.length == size ? this : take(rows);
  }

  /** The bytes that a compact copy of the columns would occupy, roughly. */
  public long bytes() {
    return asStruct().bytes();
  }
}
