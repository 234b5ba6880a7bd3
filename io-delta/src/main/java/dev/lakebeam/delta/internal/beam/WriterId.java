package dev.lakebeam.delta.internal.beam;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Serializable;
import java.util.UUID;
import org.apache.beam.sdk.options.Description;
import org.apache.beam.sdk.options.Hidden;
import org.apache.beam.sdk.options.PipelineOptions;
import org.jspecify.annotations.Nullable;

/**
 * Names one transform in one job. The name is fixed before the job starts, so that every retry
 * agrees on it. It is not fixed with the graph alone, since a graph can be run again.
 */
public record WriterId(UUID transform) implements Serializable {
  /** Carries a job's identity to its workers. */
  @Hidden
  public interface Options extends PipelineOptions {
    @Description("Set by Lakebeam to a new value each time that a pipeline is run.")
    @Nullable String getLakebeamRunId();

    void setLakebeamRunId(String id);
  }

  static WriterId random() {
    return new WriterId(UUID.randomUUID());
  }

  /** To be called each time that the pipeline is run. */
  static void startRun(PipelineOptions options) {
    options.as(Options.class).setLakebeamRunId(UUID.randomUUID().toString());
    // Its default is made on first use, which must not be on each worker.
    options.setJobName(options.getJobName());
  }

  String in(PipelineOptions options) {
    // Only the job's name differs between the launches of a stored template.
    String parts = transform + options.as(Options.class).getLakebeamRunId() + options.getJobName();
    return "lakebeam-beam-" + UUID.nameUUIDFromBytes(parts.getBytes(UTF_8));
  }
}
