package dev.lakebeam.transforms.internal.query;

import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.batch.VectorBuilder;
import dev.lakebeam.sdk.internal.expr.Accumulator;
import dev.lakebeam.sdk.internal.expr.Aggregate;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.expr.Vectors;
import dev.lakebeam.sdk.internal.query.plan.Columns;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.IntUnaryOperator;

/**
 * Aggregates a range of rows for each row. Neighbours with the same range share the work. Short
 * ranges are added up row by row; long ones from the states of aligned blocks of 1, 2, 4... rows.
 */
record FrameAggregator(Batch rows, Aggregate function, Expression filter) {
  /** Up to this many rows per row, adding them up one by one is as fast as using blocks. */
  private static final int SHORT_FRAME = 32;

  private static final int CHEAP_TOTAL = 1 << 20;

  Vector over(int[] starts, int[] ends) {
    int size = rows.size();
    int[] frameOfRow = new int[size];
    int[] from = new int[size];
    int[] to = new int[size];
    int frames = 0;
    long total = 0;
    for (int row = 0; row < size; row++) {
      if (row == 0 || starts[row] != starts[row - 1] || ends[row] != ends[row - 1]) {
        from[frames] = starts[row];
        to[frames] = Math.max(starts[row], ends[row]);
        total += to[frames] - from[frames];
        frames++;
      }
      frameOfRow[row] = frames - 1;
    }
    boolean byRows = total <= Math.max(CHEAP_TOTAL, (long) SHORT_FRAME * size);
    List<Vector> blocks = byRows ? List.of() : blocks();

    VectorBuilder results = VectorBuilder.of(function.type(), frames);
    for (int first = 0; first < frames; first += Batch.TARGET_ROWS) {
      int last = Math.min(frames, first + Batch.TARGET_ROWS);
      int[] someFrom = Arrays.copyOfRange(from, first, last);
      int[] someTo = Arrays.copyOfRange(to, first, last);
      Accumulator sums = byRows ? addRows(someFrom, someTo) : addBlocks(blocks, someFrom, someTo);
      results.appendRange(sums.result(0, last - first), 0, last - first);
    }
    return results.build().take(frameOfRow, size);
  }

  private Accumulator addRows(int[] from, int[] to) {
    BitSet used = Columns.ids(Columns.concat(function.arguments(), List.of(filter)));
    IntUnaryOperator narrowed = column -> used.get(0, column).cardinality();
    Aggregate own =
        function.withArguments(function.arguments().stream().map(a -> a.remap(narrowed)).toList());
    Expression ownFilter = filter.remap(narrowed);
    Batch inputs = rows.select(used.stream().toArray());
    Accumulator sums = function.newAccumulator();
    int[] taken = new int[Batch.TARGET_ROWS];
    int[] frames = new int[Batch.TARGET_ROWS];
    int count = 0;
    for (int frame = 0; frame < from.length; frame++) {
      for (int row = from[frame]; row < to[frame]; row++) {
        if (count == taken.length) {
          Groups.update(sums, own, ownFilter, inputs.take(taken), frames, from.length);
          count = 0;
        }
        taken[count] = row;
        frames[count++] = frame;
      }
    }
    if (count > 0) {
      Groups.update(
          sums,
          own,
          ownFilter,
          inputs.take(taken, count),
          Arrays.copyOf(frames, count),
          from.length);
    }
    return sums;
  }

  /** For each level, the states of the blocks of two to that power rows. */
  private List<Vector> blocks() {
    int count = rows.size();
    Accumulator singles = function.newAccumulator();
    Groups.update(singles, function, filter, rows, Vectors.range(0, count), count);
    List<Vector> levels = new ArrayList<>(List.of(singles.state(0, count)));
    while (count > 1) {
      int[] parents = new int[count];
      Arrays.setAll(parents, block -> block / 2);
      count = (count + 1) / 2;
      Accumulator pairs = function.newAccumulator();
      pairs.merge(levels.get(levels.size() - 1), parents, count);
      levels.add(pairs.state(0, count));
    }
    return levels;
  }

  /** Each range takes ever larger blocks and then ever smaller ones, so rows stay in order. */
  private Accumulator addBlocks(List<Vector> levels, int[] from, int[] to) {
    Accumulator sums = function.newAccumulator();
    int[] blocks = new int[from.length];
    int[] frames = new int[from.length];
    for (int step = 0; step < 2 * levels.size(); step++) {
      boolean rising = step < levels.size();
      int level = rising ? step : 2 * levels.size() - 1 - step;
      int count = 0;
      for (int frame = 0; frame < from.length; frame++) {
        if (to[frame] - from[frame] >= 1 << level && (!rising || (from[frame] >> level & 1) == 1)) {
          blocks[count] = from[frame] >> level;
          frames[count++] = frame;
          from[frame] += 1 << level;
        }
      }
      sums.merge(levels.get(level).take(blocks, count), Arrays.copyOf(frames, count), from.length);
    }
    return sums;
  }
}
