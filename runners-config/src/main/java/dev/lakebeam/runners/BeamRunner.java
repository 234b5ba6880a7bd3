package dev.lakebeam.runners;

import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.JobRunner;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.options.PipelineOptions;
import org.apache.beam.sdk.options.StreamingOptions;
import org.apache.beam.sdk.util.SerializableUtils;

/**
 * A {@link RunnerProfile} with the user's arguments, which makes and runs pipelines. Beam takes a
 * while to start, so where no argument can be wrong that happens in the background.
 *
 * <pre>{@code
 * JobRunner runner = BeamRunner.start(RunnerProfile.FLINK, List.of("--parallelism=4"));
 * }</pre>
 */
public final class BeamRunner implements JobRunner {
  private final RunnerProfile profile;
  private final List<String> beamArguments;
  private final CompletableFuture<PipelineOptions> options;

  private BeamRunner(RunnerProfile profile, List<String> beamArguments) {
    this.profile = profile;
    this.beamArguments = beamArguments;
    this.options =
        beamArguments.isEmpty() && isEmbedded()
            ? CompletableFuture.supplyAsync(this::startBeam, BeamRunner::inBackground)
            : CompletableFuture.completedFuture(profile.options(beamArguments));
  }

  private PipelineOptions startBeam() {
    PipelineOptions started = profile.options(beamArguments);
    if (profile.isLocalOrDirect()) {
      // The first pipeline looks for file systems, and the first copy loads a native library.
      Pipeline.create(started);
      SerializableUtils.clone("");
    }
    return started;
  }

  /**
   * Starts Beam.
   *
   * @param beamArguments as Beam takes them: {@code --name=value}, or {@code --name} for true
   * @throws DefinitionException if an argument is unknown or wrong, or the runner is not installed
   */
  public static BeamRunner start(RunnerProfile profile, List<String> beamArguments) {
    return new BeamRunner(profile, List.copyOf(beamArguments));
  }

  /** Whether a job of this profile, with these arguments, would run in this process. */
  public static boolean isEmbedded(RunnerProfile profile, List<String> beamArguments) {
    return profile.isLocalOrDirect()
        || (profile == RunnerProfile.FLINK
            && beamArguments.stream().noneMatch(it -> it.startsWith("--flinkMaster")));
  }

  @Override
  public boolean isEmbedded() {
    return isEmbedded(profile, beamArguments);
  }

  @Override
  public Pipeline newPipeline() {
    PipelineOptions bounded = options.join();
    if (!beamArguments.isEmpty() && bounded.as(StreamingOptions.class).isStreaming()) {
      throw new DefinitionException(
          "A job with --streaming would never end. Leave it out; --continuous keeps a pipeline running.");
    }
    return Pipeline.create(bounded);
  }

  /** Gives none for the local and Direct runners: a stream on either keeps a core busy. */
  @Override
  public Optional<Pipeline> newContinuousPipeline() {
    return profile.isLocalOrDirect()
        ? Optional.empty()
        : Optional.of(Pipeline.create(profile.continuousOptions(beamArguments)));
  }

  /** An empty pipeline for unbounded input, which on Flink takes checkpoints. */
  public Pipeline newStreamingPipeline() {
    Stream<String> others = beamArguments.stream().filter(it -> !it.matches("--streaming(=.*)?"));
    return Pipeline.create(
        profile.options(Stream.concat(others, Stream.of("--streaming")).toList()));
  }

  @Override
  public void runToEnd(Pipeline pipeline) {
    Jobs.runToEnd(pipeline);
  }

  private static void inBackground(Runnable task) {
    Thread thread = new Thread(task, "lakebeam-beam-start");
    thread.setDaemon(true);
    thread.start();
  }
}
