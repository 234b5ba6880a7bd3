package dev.lakebeam.delta.internal.parquet;

import java.util.Arrays;

/** Ascending, separate runs of rows. */
final class RowRanges {
  private long[] edges = new long[8];
  private int count;

  static RowRanges of(long from, long to) {
    RowRanges ranges = new RowRanges();
    ranges.add(from, to);
    return ranges;
  }

  int count() {
    return count;
  }

  long from(int index) {
    return edges[2 * index];
  }

  long to(int index) {
    return edges[2 * index + 1];
  }

  /** Adds a run that starts no earlier than the last one. */
  void add(long from, long to) {
    if (count > 0 && from <= to(count - 1)) {
      edges[2 * count - 1] = Math.max(to, to(count - 1));
    } else if (from < to) {
      if (2 * count == edges.length) {
        edges = Arrays.copyOf(edges, 2 * edges.length);
      }
      edges[2 * count] = from;
      edges[2 * count++ + 1] = to;
    }
  }

  RowRanges and(RowRanges other) {
    RowRanges both = new RowRanges();
    for (int i = 0, j = 0; i < count && j < other.count; ) {
      long from = Math.max(from(i), other.from(j));
      long to = Math.min(to(i), other.to(j));
      if (from < to) {
        both.add(from, to);
      }
      if (to(i) == to) {
        i++;
      } else {
        j++;
      }
    }
    return both;
  }

  RowRanges or(RowRanges other) {
    RowRanges either = new RowRanges();
    for (int i = 0, j = 0; i < count || j < other.count; ) {
      if (j == other.count || (i < count && from(i) <= other.from(j))) {
        either.add(from(i), to(i++));
      } else {
        either.add(other.from(j), other.to(j++));
      }
    }
    return either;
  }
}
