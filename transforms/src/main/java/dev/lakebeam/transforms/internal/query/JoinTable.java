package dev.lakebeam.transforms.internal.query;

import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.BatchSink;
import dev.lakebeam.sdk.internal.keys.KeyIndex;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.Serializable;
import java.util.Arrays;

/** One side of a join, by key. Any number of threads may read it. */
final class JoinTable {
  /** A side's key columns, and those of them in which a NULL matches nothing. */
  record Key(int[] columns, int[] strict) implements Serializable {}

  private final Batch rows;
  private final KeyIndex index;
  private final int[] first;
  private final int[] next;
  private final boolean nullKeys;

  private JoinTable(Batch rows, KeyIndex index, int[] keyOfRow, boolean nullKeys) {
    this.rows = rows;
    this.index = index;
    this.nullKeys = nullKeys;
    first = new int[index.size()];
    Arrays.fill(first, -1);
    next = keyOfRow;
    for (int row = rows.size() - 1; row >= 0; row--) {
      int key = keyOfRow[row];
      if (key >= 0) {
        next[row] = first[key];
        first[key] = row;
      }
    }
  }

  Batch rows() {
    return rows;
  }

  boolean hasNullKeys() {
    return nullKeys;
  }

  /** For each of the other side's rows, the first row here with its key, or -1. */
  int[] firstMatches(Batch batch, Key key) {
    int[] matches = index.find(Keys.encode(batch, key.columns()));
    for (int row = 0; row < matches.length; row++) {
      matches[row] = matches[row] < 0 ? -1 : first[matches[row]];
    }
    return matches;
  }

  /** The next row with the same key, or -1. */
  int next(int row) {
    return next[row];
  }

  /** Gathers a table's rows. */
  static final class Builder implements BatchSink {
    private final Key key;
    private final boolean onePerKey;
    private final RowBuffer rows;
    private final KeyIndex index = new KeyIndex();
    private int[] keyOfRow = {};
    private boolean nullKeys;

    /**
     * @param onePerKey whether it only matters that a key is there
     */
    Builder(StructType schema, Key key, boolean onePerKey) {
      this.key = key;
      this.onePerKey = onePerKey;
      this.rows = new RowBuffer(schema);
    }

    long bytes() {
      return rows.bytes() + index.bytes();
    }

    @Override
    public void accept(Batch batch) {
      int known = index.size();
      int[] ids = index.add(Keys.encode(batch, key.columns()));
      boolean anyNull = Keys.anyNull(batch, key.strict());
      nullKeys |= anyNull;
      int start = rows.size();
      if (start + ids.length > keyOfRow.length) {
        keyOfRow = Arrays.copyOf(keyOfRow, Math.max(start + ids.length, 2 * keyOfRow.length));
      }
      int[] kept = new int[ids.length];
      int count = 0;
      for (int row = 0; row < ids.length; row++) {
        if (!onePerKey || ids[row] == known + count) {
          keyOfRow[start + count] =
              anyNull && Keys.hasNull(batch, key.strict(), row) ? -1 : ids[row];
          kept[count++] = row;
        }
      }
      rows.accept(count == ids.length ? batch : batch.take(kept, count));
    }

    JoinTable build() {
      return new JoinTable(rows.drain(), index, keyOfRow, nullKeys);
    }
  }
}
