package dev.lakebeam.transforms.internal.target.multiplex;

import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.BooleanVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.expr.Leaf;
import dev.lakebeam.sdk.internal.text.ValueText;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.Primitive;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * True for the rows of a multiplexed flow that may be one table's: all but those that name another.
 */
public record RoutedTo(RoutePattern pattern, String table) implements Leaf {
  @Override
  public DataType type() {
    return Primitive.BOOLEAN;
  }

  @Override
  public BooleanVector evaluate(Batch rows) {
    boolean[] own = new boolean[rows.size()];
    for (int row = 0; row < own.length; row++) {
      List<@Nullable String> texts = new ArrayList<>();
      for (String name : pattern.columns()) {
        Vector column = rows.schema().has(name) ? rows.column(rows.schema().indexOf(name)) : null;
        texts.add(
            column == null || column.isNull(row)
                ? null
                : ValueText.of(column.type(), column.get(row)));
      }
      String named = pattern.table(texts);
      own[row] = named == null || named.equals(table);
    }
    return new BooleanVector(Primitive.BOOLEAN, own.length, own, null);
  }
}
