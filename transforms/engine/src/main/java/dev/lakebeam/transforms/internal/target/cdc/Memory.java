package dev.lakebeam.transforms.internal.target.cdc;

import dev.lakebeam.delta.internal.keyed.Keyed;
import dev.lakebeam.delta.internal.keyed.StoredKeys;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.StructVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.cdc.ChangeRules;
import dev.lakebeam.sdk.internal.cdc.RowOrder;
import dev.lakebeam.sdk.internal.cdc.VisibleRows;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.transforms.internal.target.Fitting;
import java.io.Serializable;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * How a keyed table remembers events. Its rows imply most of them; state holds the rest.
 *
 * @param sequenceColumns the columns that hold a row's sequence, if any do
 * @param mark the sequence of the latest truncate or snapshot, which is also that of any SCD 1 row
 *     that has no other
 * @param keepsState false where no event can be late, or the rows say all
 * @param expiredBefore tombstones written before this time, in milliseconds, count no longer
 */
record Memory(
    ChangeRules rules,
    List<Integer> sequenceColumns,
    @Nullable Vector mark,
    boolean keepsState,
    long expiredBefore,
    long now)
    implements Serializable {
  /** Among equal sequences, events of earlier refreshes follow the truncate that they survived. */
  static final long OLD_MARK_PART = -3;

  static final long REMEMBERED_PART = -2;

  /** A snapshot removes the rows of earlier refreshes, and then brings its own. */
  static final long SNAPSHOT_PART = -1;

  Memory withMark(@Nullable Vector newMark) {
    return new Memory(rules, sequenceColumns, newMark, keepsState, expiredBefore, now);
  }

  /** The columns that tell a row's place in the sequence, but for its keys. */
  StructType orderingColumns() {
    int width = rules.columns().size();
    IntStream columns =
        rules.mode() == ChangeRules.Mode.SCD_2
            ? IntStream.of(width, width + 1)
            : sequenceColumns.stream().mapToInt(Integer::intValue);
    return rules
        .rowSchema()
        .select(columns.distinct().filter(c -> !rules.keys().contains(c)).toArray());
  }

  /** Stored rows in the columns of the rules, with NULL for what was not read. */
  StoredKeys.Rows fitted(StoredKeys.Rows rows) {
    StructType schema = rules.rowSchema();
    return rows.as(Patches.wrap(Fitting.fit(rows.batch(), Patches.plain(schema)), schema, null));
  }

  /** Stored rows, each key's in the order in which they start. */
  VisibleRows visible(Keyed rows, int keyCount) {
    Vector starts = sequencesOf(rows.batch());
    return new VisibleRows(
        rows.batch(), rows.groups(keyCount).sortEach(RowOrder.of(starts, starts)), starts);
  }

  /** The sequence at which each of the table's rows starts, unless state says otherwise. */
  Vector sequencesOf(Batch rows) {
    if (rules.mode() == ChangeRules.Mode.SCD_2) {
      return rows.column(rules.columns().size());
    } else if (sequenceColumns.isEmpty()) {
      return mark == null
          ? Vector.constant(rules.sequenceType(), null, rows.size())
          : mark.take(new int[rows.size()], rows.size());
    }
    Vector first = rows.column(sequenceColumns.get(0));
    if (sequenceColumns.size() == 1 && first.type().equals(rules.sequenceType())) {
      return first;
    }
    List<Vector> fields = sequenceColumns.stream().map(rows::column).toList();
    return new StructVector((StructType) rules.sequenceType(), rows.size(), fields, null);
  }
}
