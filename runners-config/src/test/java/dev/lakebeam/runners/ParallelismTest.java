package dev.lakebeam.runners;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ParallelismTest {
  @Test
  void moreCoresNeverOutgrowTheHeap() {
    assertThat(Parallelism.of(2, 1400L << 20)).isEqualTo(2);
    assertThat(Parallelism.of(64, 1400L << 20)).isEqualTo(3);
    assertThat(Parallelism.of(64, 256L << 20)).isEqualTo(1);
  }
}
