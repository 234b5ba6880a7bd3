package dev.lakebeam.sdk.internal;

import java.util.ArrayList;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.stream.LongStream;

/** Shares out small pieces of work. */
public final class Packing {
  /** How many times smaller than the first the last groups may be. */
  private static final int TAPER = 4;

  private Packing() {}

  /** Groups neighbours while their cost stays within the limit. A costlier item stands alone. */
  public static <T> List<List<T>> group(List<T> items, ToLongFunction<T> costOf, long limit) {
    return groupFor(1, items, costOf, limit);
  }

  /**
   * As {@link #group}, for workers that take the groups in turn. If one group is too few, the last
   * ones are smaller, so that the workers end together.
   */
  public static <T> List<List<T>> groupFor(
      int workers, List<T> items, ToLongFunction<T> costOf, long limit) {
    long[] costs = items.stream().mapToLong(costOf).toArray();
    long left = LongStream.of(costs).sum();
    boolean tapers = workers > 1 && left > limit;
    List<List<T>> groups = new ArrayList<>();
    long room = 0;
    for (int i = 0; i < costs.length; i++) {
      if (groups.isEmpty() || costs[i] > room) {
        groups.add(new ArrayList<>());
        room = tapers ? Math.min(limit, Math.max(limit / TAPER, left / workers)) : limit;
      }
      room -= costs[i];
      left -= costs[i];
      groups.get(groups.size() - 1).add(items.get(i));
    }
    return groups;
  }
}
