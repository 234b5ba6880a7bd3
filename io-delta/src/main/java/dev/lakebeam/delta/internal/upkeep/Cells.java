package dev.lakebeam.delta.internal.upkeep;

import static java.util.Objects.requireNonNull;

import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.BytesVector;
import dev.lakebeam.sdk.internal.batch.Origins;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.keys.SortKeys;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Cuts rows into cells of about equal size, by halving a sample along each dimension in turn. The
 * cells are numbered in Z-order, and any aligned run of them is a box, so a file that holds one has
 * narrow bounds in every dimension, however the values are skewed or correlated.
 */
final class Cells implements Serializable {
  private final List<List<String>> dimensions;
  private final int depth;

  /** A binary tree in an array: node n, from 1, has the children 2n and 2n + 1. */
  private final byte[][] splits;

  /**
   * @param sample rows with the dimensions' columns, and origins
   */
  Cells(List<List<String>> dimensions, int depth, Batch sample) {
    this.dimensions = dimensions;
    this.depth = depth;
    splits = new byte[1 << depth][0];
    if (sample.size() > 0) {
      split(keys(sample), IntStream.range(0, sample.size()).toArray(), 1, 0);
    }
  }

  private void split(List<BytesVector> keys, int[] rows, int node, int level) {
    if (level == depth || rows.length == 0) {
      return;
    }
    BytesVector along = keys.get(level % keys.size());
    int[] sorted = SortKeys.sort(along.take(rows, rows.length));
    Arrays.setAll(sorted, i -> rows[sorted[i]]);
    int middle = sorted.length / 2;
    splits[node] = along.copy(sorted[middle]);
    split(keys, Arrays.copyOfRange(sorted, 0, middle), 2 * node, level + 1);
    split(keys, Arrays.copyOfRange(sorted, middle, sorted.length), 2 * node + 1, level + 1);
  }

  /** Each row's cell, from 0 up to two to the power of the depth. */
  long[] of(Batch batch) {
    long[] cells = new long[batch.size()];
    if (depth == 0) {
      return cells;
    }
    List<BytesVector> keys = keys(batch);
    for (int level = 0; level < depth; level++) {
      BytesVector along = keys.get(level % keys.size());
      for (int row = 0; row < cells.length; row++) {
        byte[] split = splits[(1 << level) + (int) cells[row]];
        int side =
            Arrays.compareUnsigned(
                along.data(), along.starts()[row], along.ends()[row], split, 0, split.length);
        cells[row] = 2 * cells[row] + (side < 0 ? 0 : 1);
      }
    }
    return cells;
  }

  /** A row's origin ends each key, so that even one very common value can be halved. */
  private List<BytesVector> keys(Batch batch) {
    Origins origins = requireNonNull(batch.origins());
    List<BytesVector> keys = new ArrayList<>();
    for (List<String> dimension : dimensions) {
      List<Vector> columns = new ArrayList<>();
      dimension.forEach(name -> columns.add(batch.column(batch.schema().indexOf(name))));
      Collections.addAll(columns, origins.parts(), origins.positions());
      keys.add(SortKeys.encode(columns, batch.size()));
    }
    return keys;
  }
}
