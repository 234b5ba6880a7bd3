package dev.lakebeam.sdk.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;

class PackingTest {
  private static final List<Long> TEN = Collections.nCopies(10, 10L);

  @Test
  void groupsAreAsLargeAsTheLimitAllows() {
    assertThat(Packing.group(TEN, cost -> cost, 30)).map(List::size).containsExactly(3, 3, 3, 1);
  }

  @Test
  void forSeveralWorkersTheLastGroupsAreSmaller() {
    assertThat(Packing.groupFor(2, TEN, cost -> cost, 30))
        .map(List::size)
        .containsExactly(3, 3, 2, 1, 1);
  }

  @Test
  void whatFitsOneGroupStaysOne() {
    assertThat(Packing.groupFor(8, TEN, cost -> cost, 100)).containsExactly(TEN);
  }
}
