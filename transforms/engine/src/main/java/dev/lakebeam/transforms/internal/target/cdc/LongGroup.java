package dev.lakebeam.transforms.internal.target.cdc;

import dev.lakebeam.delta.internal.keyed.MergeOutput;
import dev.lakebeam.delta.internal.keyed.Replay;
import dev.lakebeam.delta.internal.keyed.StoredKeys;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.cdc.ChangeRules;
import dev.lakebeam.sdk.internal.cdc.Events;
import dev.lakebeam.sdk.internal.cdc.KeyGroups;
import dev.lakebeam.sdk.internal.cdc.RowChanges;
import dev.lakebeam.sdk.internal.cdc.RowOrder;
import dev.lakebeam.sdk.internal.cdc.VisibleRows;
import dev.lakebeam.sdk.internal.expr.Vectors;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.IOException;
import java.util.List;

/** Applies REPLACE USING to one key whose rows are too many to hold. */
final class LongGroup {
  private LongGroup() {}

  static void merge(MergePlan plan, StoredKeys stored, Replay arrived, MergeOutput output)
      throws IOException {
    ChangeRules rules = plan.rules();
    Vector[] latest = {Vector.constant(rules.sequenceType(), null, 1)};
    arrived.into(events -> latest[0] = higher(latest[0], new Events(events).sequences()));
    if (latest[0].isNull(0)) {
      return; // An edit by hand has blocked them all.
    }
    Vector highest = highest(plan, stored, latest[0]);
    int step = plan.limits().chunkRows();

    VisibleRows none = rowsWhere(plan, Batch.concat(rules.rowSchema(), List.of()), highest, true);
    StructType wanted =
        output.needsWholeRows() ? plan.valueColumns() : plan.memory().orderingColumns();
    for (int from = 0; from < stored.rowCount(); from += step) {
      int[] slice = Vectors.range(from, Math.min(from + step, stored.rowCount()));
      StoredKeys.Rows rows = plan.memory().fitted(stored.rowsAt(slice, wanted));
      VisibleRows lower = rowsWhere(plan, rows.batch(), highest, false);
      output.change(RowChanges.between(rules, lower, none), rows, plan.stored(none.rows()));
    }
    arrived.into(
        events -> {
          Batch rows = events.select(Vectors.range(0, rules.columns().size()));
          output.insert(
              plan.stored(rows.take(rowsWhere(plan, rows, highest, true).groups().rows())));
        });
  }

  private static Vector highest(MergePlan plan, StoredKeys stored, Vector arrived)
      throws IOException {
    Vector best = arrived;
    int step = plan.limits().chunkRows();
    for (int from = 0; from < stored.rowCount(); from += step) {
      int[] slice = Vectors.range(from, Math.min(from + step, stored.rowCount()));
      Batch rows =
          plan.memory().fitted(stored.rowsAt(slice, plan.memory().orderingColumns())).batch();
      best = higher(best, plan.memory().sequencesOf(rows));
    }
    return best;
  }

  private static Vector higher(Vector known, Vector sequences) {
    RowOrder order = RowOrder.of(sequences, sequences);
    int best = 0;
    for (int row = 1; row < sequences.size(); row++) {
      best = order.compare(row, best) > 0 ? row : best;
    }
    boolean higher = sequences.size() > 0 && RowOrder.of(sequences, known).compare(best, 0) > 0;
    return higher ? sequences.take(new int[] {best}, 1) : known;
  }

  /** The rows that have the sequence, or those that do not. */
  private static VisibleRows rowsWhere(MergePlan plan, Batch rows, Vector sequence, boolean equal) {
    Vector sequences = plan.memory().sequencesOf(rows);
    RowOrder order = RowOrder.of(sequences, sequence);
    return new VisibleRows(
        rows,
        KeyGroups.ofOneKey(rows.size(), row -> (order.compare(row, 0) == 0) == equal),
        sequences);
  }
}
