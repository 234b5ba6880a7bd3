package dev.lakebeam.runners;

import dev.lakebeam.sdk.DefinitionException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import org.apache.beam.sdk.options.PipelineOptions;

/**
 * A Beam runner with the settings that suit Lakebeam's jobs. A profile only supplies defaults: any
 * Beam argument overrides it.
 *
 * <pre>{@code
 * PipelineOptions options = RunnerProfile.named("flink").options(List.of("--parallelism=4"));
 * Pipeline pipeline = Pipeline.create(options);
 * ...
 * Jobs.runToEnd(pipeline);
 * }</pre>
 *
 * <p>Pass {@code --streaming} for a job with unbounded input, so that Flink takes checkpoints.
 */
public enum RunnerProfile {
  /** Beam's Direct runner, in this process. It starts fastest, and holds shuffles in memory. */
  DIRECT("DirectRunner"),

  /**
   * Flink in this process, on the loopback interface only. It spills shuffles to disk. With {@code
   * --flinkMaster} it is {@link #FLINK_CLUSTER}.
   */
  FLINK("FlinkRunner"),

  /** The Flink cluster at {@code --flinkMaster}, or the one whose client started this program. */
  FLINK_CLUSTER("FlinkRunner"),

  /** Google Cloud Dataflow, whose runner must be on the class path. */
  DATAFLOW("DataflowRunner");

  private final String beamName;

  RunnerProfile(String beamName) {
    this.beamName = beamName;
  }

  /**
   * The profile with this name, or with this name of Beam's, such as {@code FlinkRunner}.
   *
   * @throws DefinitionException if there is none
   */
  public static RunnerProfile named(String name) {
    for (RunnerProfile profile : values()) {
      if (profile.toString().equalsIgnoreCase(name) || profile.beamName.equalsIgnoreCase(name)) {
        return profile;
      }
    }
    String known = Arrays.stream(values()).map(String::valueOf).collect(Collectors.joining(", "));
    throw new DefinitionException("There is no runner '" + name + "'. Choose one of: " + known);
  }

  /**
   * Options for this runner.
   *
   * @param beamArguments as Beam takes them: {@code --name=value}, or {@code --name} for true
   * @throws DefinitionException if an argument is unknown or wrong, or the runner is not installed
   */
  public PipelineOptions options(List<String> beamArguments) {
    return options(beamArguments, PipelineOptions.class);
  }

  /** Like {@link #options(List)}, where the arguments may also set the options of {@code type}. */
  public <T extends PipelineOptions> T options(List<String> beamArguments, Class<T> type) {
    return options(BeamArguments.of(beamArguments), type);
  }

  /**
   * Options for a job that refreshes tables continuously. It plans from what the tables hold, so on
   * Flink it takes no checkpoints and restarts for ever.
   */
  public PipelineOptions continuousOptions(List<String> beamArguments) {
    BeamArguments arguments = BeamArguments.of(beamArguments).withDefault("streaming", true);
    if (this != FLINK && this != FLINK_CLUSTER) {
      return options(arguments, PipelineOptions.class);
    }
    PipelineOptions options = options(FlinkProfile.forPasses(arguments), PipelineOptions.class);
    FlinkSettings.sendAtOnce(options);
    return options;
  }

  private <T extends PipelineOptions> T options(BeamArguments arguments, Class<T> type) {
    return switch (this) {
      case DIRECT -> DirectProfile.options(arguments, type);
      case FLINK ->
          arguments.has("flinkMaster")
              ? FlinkProfile.cluster(arguments, type)
              : FlinkProfile.embedded(arguments, type);
      case FLINK_CLUSTER -> FlinkProfile.cluster(arguments, type);
      case DATAFLOW -> DataflowProfile.options(arguments, type);
    };
  }

  /** The name that {@link #named} takes. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
