package dev.lakebeam.transforms.internal.target.cdc;

import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.BooleanVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.cdc.ChangeRules;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.expr.Expressions;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/**
 * Takes erased values out of state entries: the entry if it is a key, or else the value.
 *
 * @param isErased by column, a condition on rows that have only that column
 */
record Forgetting(ChangeRules rules, Map<String, Expression> isErased) implements Serializable {
  Batch apply(Batch entries) {
    Batch left = entries;
    for (Map.Entry<String, Expression> column : isErased.entrySet()) {
      left = without(left, rules.columns().indexOf(column.getKey()), column.getValue());
    }
    return left;
  }

  private Batch without(Batch batch, int column, Expression condition) {
    int key = rules.keys().indexOf(column);
    int untracked = rules.untracked().indexOf(column);
    if (key < 0 && untracked < 0) {
      return batch;
    }
    Entries entries = new Entries(batch, rules.keys().size());
    Vector held = key >= 0 ? batch.column(key) : entries.values(untracked);
    BooleanVector found =
        Expressions.test(
            condition, new Batch(rules.columns().select(column), List.of(held), batch.size()));
    int[] kept = new int[batch.size()];
    Arrays.setAll(kept, entry -> found.isTrue(entry) ? -1 : entry);
    return key >= 0
        ? batch.take(Arrays.stream(kept).filter(entry -> entry >= 0).toArray())
        : entries.withValues(untracked, held.take(kept, kept.length));
  }
}
