package dev.lakebeam.delta.internal.beam;

import dev.lakebeam.sdk.DefinitionException;
import org.apache.beam.sdk.options.PipelineOptions;

/** Flink has stable input only with checkpoints, and says so only once the job is translated. */
final class FlinkCheckpoints {
  private static final String FLINK_PACKAGE = "org.apache.beam.runners.flink";

  private FlinkCheckpoints() {}

  /** Refuses a Flink job that takes none. This module links to no runner, hence the reflection. */
  static void require(PipelineOptions options, String table) {
    Class<?> runner = options.getRunner();
    if (!runner.getPackageName().equals(FLINK_PACKAGE)) {
      return;
    }
    try {
      Class<? extends PipelineOptions> flink =
          Class.forName(FLINK_PACKAGE + ".FlinkPipelineOptions", true, runner.getClassLoader())
              .asSubclass(PipelineOptions.class);
      long interval = (Long) flink.getMethod("getCheckpointingInterval").invoke(options.as(flink));
      if (interval <= 0) {
        throw new DefinitionException(
            "Writing an unbounded PCollection to "
                + table
                + " exactly once needs Flink's checkpoints, which are off. Turn them on, for"
                + " example with --checkpointingInterval=5000");
      }
    } catch (ReflectiveOperationException changed) {
      throw new IllegalStateException("This version of the Flink runner is not supported", changed);
    }
  }
}
