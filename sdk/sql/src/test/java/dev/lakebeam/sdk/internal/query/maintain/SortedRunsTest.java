package dev.lakebeam.sdk.internal.query.maintain;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SortedRunsTest {
  private static final long KEYS = 400_000_000;

  @ParameterizedTest
  @ValueSource(longs = {50_000, 1_000_000, 5_000_000})
  void aGrowingStateHasFewRunsAndSortsEachRowFewTimes(long change) {
    List<State.Part> parts = new ArrayList<>();
    long sorted = 0;
    for (long size = 0; size < KEYS; size += change) {
      List<State.Part> due =
          SortedRuns.due(parts, change, part -> part.name().equals("loose") ? null : part.name());
      long rows = change + (due == null ? 0 : due.stream().mapToLong(State.Part::rows).sum());
      if (due != null) {
        parts.removeAll(due);
        sorted += rows;
      }
      parts.add(new State.Part(due == null ? "loose" : "run" + size, rows, rows, null, null, 0));

      List<State.Part> loose = parts.stream().filter(part -> part.name().equals("loose")).toList();
      assertThat(loose.size() * change).isLessThanOrEqualTo(Math.max(3_100_000, 33 * change));
      assertThat(parts.size() - loose.size()).isLessThanOrEqualTo(12);
    }
    assertThat(sorted).isLessThanOrEqualTo(4 * KEYS);
  }
}
