package dev.lakebeam.transforms.internal.target.debezium;

import dev.lakebeam.delta.internal.data.TableScan;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.LongVector;
import dev.lakebeam.sdk.internal.source.Scan;
import dev.lakebeam.sdk.internal.source.SkipHint;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.DecimalType;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Finds the columns whose integers or decimals a DOUBLE may not hold. */
final class LongNumbers {
  private static final long EXACT = 1L << 53;
  private static final int EXACT_DIGITS = 15;

  private LongNumbers() {}

  /** Their folded names. */
  static List<String> columnsOf(Batch events) {
    List<String> names = new ArrayList<>();
    for (int i = 0; i < events.schema().size(); i++) {
      Field field = events.schema().field(i);
      if (isLongDecimal(field.type())
          || (field.type() == Primitive.BIGINT
              && events.column(i) instanceof LongVector longs
              && Arrays.stream(longs.values(), 0, longs.size())
                  .anyMatch(value -> value > EXACT || value < -EXACT))) {
        names.add(StructType.fold(field.name()));
      }
    }
    return names;
  }

  /** As far as the statistics of the table's files tell. */
  static boolean mayBeIn(Snapshot table, String column) throws IOException {
    if (!table.schema().has(column)) {
      return false;
    }
    Field field = table.schema().field(table.schema().indexOf(column));
    return isLongDecimal(field.type())
        || (field.type() == Primitive.BIGINT
            && (mayHold(table, new SkipHint.Range(field.name(), EXACT + 1, null))
                || mayHold(table, new SkipHint.Range(field.name(), null, -EXACT - 1))));
  }

  static boolean mayBeOf(DataType type) {
    return type == Primitive.BIGINT || isLongDecimal(type);
  }

  private static boolean mayHold(Snapshot table, SkipHint range) throws IOException {
    return !TableScan.of(table).slices(new Scan(List.of(), range)).isEmpty();
  }

  private static boolean isLongDecimal(DataType type) {
    return type instanceof DecimalType decimal && decimal.precision() > EXACT_DIGITS;
  }
}
