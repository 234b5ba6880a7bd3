package dev.lakebeam.transforms.internal.statement;

import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.cdc.RowOrder;
import dev.lakebeam.sdk.internal.expr.Casts;
import dev.lakebeam.sdk.internal.expr.SqlSettings;
import dev.lakebeam.sdk.internal.expr.TypeRules;
import dev.lakebeam.sdk.internal.text.ValueText;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.transforms.internal.refresh.ErasedValues;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The values of an ERASE, in each type that they are cast to on their way through the lake. */
final class ValuesToErase {
  private final DataType type;
  private final SqlSettings settings;

  /** The values as the first table holds them, one in each vector. */
  private final List<Vector> held = new ArrayList<>();

  private final List<Vector> all;

  /**
   * @param given each as it is written, for where it is text
   * @param type that of the column which the statement names
   */
  ValuesToErase(List<Vector> given, DataType type, SqlSettings settings) {
    this.type = type;
    this.settings = settings;
    all = new ArrayList<>(given);
    for (Vector value : given) {
      Vector cast = Casts.canCast(value.type(), type) ? Casts.tryCast(value, type, settings) : null;
      if (cast != null
          && !cast.isNull(0)
          && (!TypeRules.isNumeric(value.type()) || isSame(value, cast))) {
        held.add(cast);
      }
    }
    all.addAll(held);
  }

  ErasedValues values() {
    return ErasedValues.of(all);
  }

  /** Adds the values as a column of this type has them. Returns false if it blurs one. */
  boolean follow(DataType other) {
    if (other.equals(type) || !Casts.canCast(type, other)) {
      return true;
    }
    Map<String, Vector> spelled = new HashMap<>();
    for (Vector value : all) {
      if (Casts.canCast(value.type(), other)
          && isSame(value, Casts.tryCast(value, other, settings))) {
        Vector cast = Casts.tryCast(value, other, settings);
        spelled.put(ValueText.of(other, cast.get(0)), cast);
      }
    }
    all.stream()
        .filter(value -> value.type().equals(other))
        .forEach(value -> spelled.remove(ValueText.of(other, value.get(0))));
    all.addAll(spelled.values());
    return held.stream()
        .allMatch(
            value ->
                Casts.tryCast(value, other, settings).isNull(0)
                    || isSame(value, Casts.tryCast(value, other, settings)));
  }

  /** Whether the cast gives the value again when it is cast back. */
  private boolean isSame(Vector value, Vector cast) {
    return !cast.isNull(0)
        && Casts.canCast(cast.type(), value.type())
        && RowOrder.of(value, Casts.tryCast(cast, value.type(), settings)).compare(0, 0) == 0;
  }
}
