package dev.lakebeam.transforms.internal.publish;

import dev.lakebeam.delta.internal.copy.CopyView;
import dev.lakebeam.sdk.internal.definition.ColumnDefinition;
import dev.lakebeam.sdk.internal.definition.Policy;
import dev.lakebeam.sdk.internal.definition.TableDefinition;
import dev.lakebeam.sdk.internal.expr.Casts;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.expr.bind.Binder;
import dev.lakebeam.sdk.internal.expr.bind.Environment;
import dev.lakebeam.sdk.internal.expr.bind.Scope;
import dev.lakebeam.sdk.internal.json.RecordDecoder;
import dev.lakebeam.sdk.internal.sql.ast.Expr;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The masks and row filter of one declared table.
 *
 * @param digest changes with them, and with the functions that they call
 * @param isVolatile whether they may show the same rows differently from run to run
 */
public record Policies(TableDefinition table, String digest, boolean isVolatile)
    implements Serializable {
  /** What {@link #digest} has to cover. */
  public static List<Object> partsOf(TableDefinition table) {
    List<Object> parts = new ArrayList<>();
    Optional.ofNullable(table.rowFilter()).ifPresent(parts::add);
    for (ColumnDefinition column : table.columns()) {
      if (column.mask() != null) {
        parts.add(List.of(column.name(), column.mask()));
      }
    }
    return parts;
  }

  boolean isEmpty() {
    return partsOf(table).isEmpty();
  }

  /** What a user sees of the table while it has these columns. */
  CopyView bind(StructType schema, Environment user) {
    Binder binder = new Binder(user.under(table.sqlSettings()), Scope.of(schema)).at(table.place());
    Map<Integer, Expression> masks = new HashMap<>();
    for (ColumnDefinition column : table.columns()) {
      if (column.mask() != null) {
        // Binding comes first, and names a column that the table does not have.
        Expression mask = binder.bind(column.mask().call());
        int index = schema.indexOf(column.name());
        masks.put(index, Casts.assign(mask, schema.field(index), binder.settings(), table.place()));
      }
    }
    int rescued = schema.indexOf(RecordDecoder.RESCUED_DATA);
    if (rescued >= 0 && !masks.isEmpty()) {
      // It holds the values that did not fit their columns, masked ones too.
      Expression nothing = binder.bind(new Expr.Literal(schema.field(rescued).type(), null));
      masks.putIfAbsent(rescued, nothing);
    }
    Policy filter = table.rowFilter();
    return new CopyView(schema, filter == null ? null : binder.condition(filter.call()), masks);
  }
}
