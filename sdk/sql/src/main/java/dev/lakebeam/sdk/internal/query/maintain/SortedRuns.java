package dev.lakebeam.sdk.internal.query.maintain;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * When a state that never expires is put in the order of its keys. A run is a set of files sorted
 * as one, in which finding a key reads one small page. Loose files are read whole.
 */
final class SortedRuns {
  /** Reading so many loose rows costs about as much as finding a small change's keys in a run. */
  private static final long LOOSE_ROWS = 3_000_000;

  /** A change of over this share of the rows would touch every page, so order is no help to it. */
  private static final int SMALL_CHANGE = 32;

  /** So many runs of like size are merged. A row is sorted again as the state grows this much. */
  private static final int RUNS_MERGED = 5;

  private SortedRuns() {}

  /**
   * The files to sort into a new run together with the added rows, or null if those stay loose.
   *
   * @param runOf names a file's run, if it is in one
   */
  static @Nullable List<State.Part> due(
      List<State.Part> parts, long added, Function<State.Part, @Nullable String> runOf) {
    List<State.Part> taken =
        new ArrayList<>(parts.stream().filter(part -> runOf.apply(part) == null).toList());
    long loose = rows(taken);
    if (added == 0 || added <= LOOSE_ROWS && loose <= Math.max(LOOSE_ROWS, SMALL_CHANGE * added)) {
      return null;
    }
    List<List<State.Part>> runs =
        parts.stream()
            .filter(part -> runOf.apply(part) != null)
            .collect(Collectors.groupingBy(part -> Objects.requireNonNull(runOf.apply(part))))
            .values()
            .stream()
            .sorted(Comparator.comparingLong(SortedRuns::rows))
            .toList();
    for (int to = RUNS_MERGED - 1; to <= runs.size(); to += RUNS_MERGED - 1) {
      if (rows(runs.get(to - 1)) > 2 * (rows(taken) + added)) {
        break;
      }
      runs.subList(to - RUNS_MERGED + 1, to).forEach(taken::addAll);
    }
    return taken;
  }

  private static long rows(List<State.Part> parts) {
    return parts.stream().mapToLong(part -> part.rows() - part.removed()).sum();
  }
}
