package dev.lakebeam.transforms.internal.query;

import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.BytesVector;
import dev.lakebeam.sdk.internal.batch.DoubleVector;
import dev.lakebeam.sdk.internal.batch.LongVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.batch.VectorBuilder;
import dev.lakebeam.sdk.internal.keys.SortKeys;
import dev.lakebeam.sdk.internal.query.plan.WindowFunction;
import dev.lakebeam.sdk.internal.types.Primitive;
import java.util.Arrays;
import java.util.List;

/**
 * Whole partitions of a window, sorted, and the functions over them.
 *
 * @param peers runs of rows that sort equal
 * @param orders how the window's ORDER BY keys sort
 */
record WindowRows(Batch rows, Runs partitions, Runs peers, List<SortKeys.Order> orders) {
  /** For each row, where its run of equal keys starts, and the row after its end. */
  record Runs(int[] starts, int[] ends) {
    static Runs of(BytesVector sortedKeys) {
      int size = sortedKeys.size();
      Runs runs = new Runs(new int[size], new int[size]);
      for (int start = 0, end = 1; start < size; start = end++) {
        while (end < size && sortedKeys.compare(start, sortedKeys, end) == 0) {
          end++;
        }
        Arrays.fill(runs.starts, start, end, start);
        Arrays.fill(runs.ends, start, end, end);
      }
      return runs;
    }
  }

  Vector evaluate(WindowFunction function) {
    if (function instanceof WindowFunction.Ranking ranking) {
      return rank(ranking);
    } else if (function instanceof WindowFunction.Shift shift) {
      return shift(shift);
    } else if (function instanceof WindowFunction.Nth nth) {
      return nth(nth);
    }
    WindowFunction.Framed framed = (WindowFunction.Framed) function;
    return new FrameAggregator(rows, framed.function(), framed.filter())
        .over(edges(framed.frame().start(), false), edges(framed.frame().end(), true));
  }

  private Vector rank(WindowFunction.Ranking ranking) {
    int size = rows.size();
    WindowFunction.Rank kind = ranking.kind();
    if (kind == WindowFunction.Rank.PERCENT_RANK || kind == WindowFunction.Rank.CUME_DIST) {
      double[] shares = new double[size];
      for (int row = 0; row < size; row++) {
        int start = partitions.starts[row];
        double count = partitions.ends[row] - start;
        shares[row] =
            kind == WindowFunction.Rank.CUME_DIST
                ? (peers.ends[row] - start) / count
                : (peers.starts[row] - start) / Math.max(1, count - 1);
      }
      return new DoubleVector(Primitive.DOUBLE, size, shares, null);
    }
    long[] ranks = new long[size];
    for (int row = 0; row < size; row++) {
      int start = partitions.starts[row];
      ranks[row] =
          switch (kind) {
            case RANK -> peers.starts[row] - start + 1;
            case DENSE_RANK ->
                row == start ? 1 : ranks[row - 1] + (peers.starts[row] == row ? 1 : 0);
            case NTILE -> bucket(row - start, partitions.ends[row] - start, ranking.buckets());
            default -> row - start + 1;
          };
    }
    return new LongVector(Primitive.INT, size, ranks, null);
  }

  /** The first buckets each take one of the rows that are left over. */
  private static long bucket(int index, int count, long buckets) {
    long small = count / buckets;
    long large = count % buckets;
    long inLarge = large * (small + 1);
    return 1 + (index < inLarge ? index / (small + 1) : large + (index - inLarge) / small);
  }

  private Vector shift(WindowFunction.Shift shift) {
    Vector values = shift.value().evaluate(rows);
    Vector otherwise = shift.otherwise().evaluate(rows);
    Counted counted = Counted.of(values, shift.ignoreNulls() && shift.offset() != 0);
    VectorBuilder result = VectorBuilder.of(values.type(), rows.size());
    for (int row = 0; row < rows.size(); row++) {
      long index =
          shift.offset() > 0
              ? counted.before[row + 1] + shift.offset() - 1
              : counted.before[row] + shift.offset();
      int found = counted.row(index, partitions.starts[row], partitions.ends[row]);
      result.appendFrom(found < 0 ? otherwise : values, found < 0 ? row : found);
    }
    return result.build();
  }

  private Vector nth(WindowFunction.Nth nth) {
    Vector values = nth.value().evaluate(rows);
    Counted counted = Counted.of(values, nth.ignoreNulls());
    int[] starts = edges(nth.frame().start(), false);
    int[] ends = edges(nth.frame().end(), true);
    int[] found = new int[rows.size()];
    for (int row = 0; row < found.length; row++) {
      long index =
          nth.n() < 0 ? counted.before[ends[row]] - 1 : counted.before[starts[row]] + nth.n() - 1;
      found[row] = counted.row(index, starts[row], ends[row]);
    }
    return values.take(found, found.length);
  }

  /** The rows that count, in order, and for each row how many of them come before it. */
  private record Counted(int[] rows, int[] before) {
    static Counted of(Vector values, boolean ignoreNulls) {
      Counted counted = new Counted(new int[values.size()], new int[values.size() + 1]);
      int count = 0;
      for (int row = 0; row < values.size(); row++) {
        if (!ignoreNulls || !values.isNull(row)) {
          counted.rows[count++] = row;
        }
        counted.before[row + 1] = count;
      }
      return counted;
    }

    /** The row with this index among those that count, or -1 if it lies outside the range. */
    int row(long index, int start, int end) {
      return index >= before[start] && index < before[end] ? rows[(int) index] : -1;
    }
  }

  /** For each row, the first row of its frame, or the one after the last. */
  private int[] edges(WindowFunction.Bound bound, boolean isEnd) {
    if (bound instanceof WindowFunction.Value value) {
      return edges(value, isEnd);
    } else if (bound instanceof WindowFunction.Offset offset) {
      int[] edges = new int[rows.size()];
      for (int row = 0; row < edges.length; row++) {
        long edge = row + offset.rows() + (isEnd ? 1 : 0);
        edges[row] = (int) Math.max(partitions.starts[row], Math.min(partitions.ends[row], edge));
      }
      return edges;
    }
    Runs runs = bound instanceof WindowFunction.Peer ? peers : partitions;
    return isEnd ? runs.ends : runs.starts;
  }

  private int[] edges(WindowFunction.Value value, boolean isEnd) {
    int size = rows.size();
    BytesVector keys = SortKeys.encode(List.of(value.key().evaluate(rows)), orders, size);
    BytesVector limits = SortKeys.encode(List.of(value.limit().evaluate(rows)), orders, size);
    int[] edges = new int[size];
    for (int row = 0, edge = 0; row < size; row++) {
      edge = row == partitions.starts[row] ? row : edge;
      while (edge < partitions.ends[row] && keys.compare(edge, limits, row) < (isEnd ? 1 : 0)) {
        edge++;
      }
      edges[row] = edge;
    }
    return edges;
  }
}
