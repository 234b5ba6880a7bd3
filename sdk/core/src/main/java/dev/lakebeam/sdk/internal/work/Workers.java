package dev.lakebeam.sdk.internal.work;

import org.apache.beam.sdk.options.PipelineOptions;

/**
 * How many tasks can run at once, for whoever cuts work into tasks. It decides no result, so jobs
 * that share a process may share it.
 */
public final class Workers {
  /** Below this, a task of its own costs more than it saves. */
  private static final long SMALLEST_TASK_BYTES = 4L << 20;

  private static volatile int stated;

  private Workers() {}

  /** To be called by a step before it plans any work. */
  public static void adopt(PipelineOptions options) {
    stated = options.as(WorkOptions.class).getLakebeamWorkers();
  }

  public static int count() {
    int workers = stated;
    return workers > 0 ? workers : Runtime.getRuntime().availableProcessors();
  }

  /** How many the job says there are, or 0. Without that, {@link #count} may be far too few. */
  public static int stated() {
    return stated;
  }

  /** The bytes for each task, at most {@code most}, that give every worker a share of a total. */
  public static long taskBytes(long total, long most) {
    return Math.min(most, Math.max(SMALLEST_TASK_BYTES, total / count() + 1));
  }
}
