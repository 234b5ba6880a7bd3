package dev.lakebeam.runners;

/** How many tasks an embedded runner runs at once. */
final class Parallelism {
  /** Enough for a task's partition, its buffers and the files that it is writing. */
  private static final long HEAP_PER_TASK = 400L << 20;

  private Parallelism() {}

  static int ofThisProcess() {
    return of(Runtime.getRuntime().availableProcessors(), Runtime.getRuntime().maxMemory());
  }

  /** One task a core, as far as the heap allows. */
  static int of(int cores, long heapBytes) {
    return (int) Math.max(1, Math.min(cores, heapBytes / HEAP_PER_TASK));
  }
}
