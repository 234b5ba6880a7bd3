package dev.lakebeam.runners;

import dev.lakebeam.sdk.DefinitionException;
import org.apache.beam.sdk.options.PipelineOptions;

/** Dataflow. Its runner is named and not linked, so that only its users need its libraries. */
final class DataflowProfile {
  private static final String RUNNER = "org.apache.beam.runners.dataflow.DataflowRunner";

  private DataflowProfile() {}

  static <T extends PipelineOptions> T options(BeamArguments arguments, Class<T> type) {
    try {
      Class.forName(RUNNER, false, Thread.currentThread().getContextClassLoader());
    } catch (ClassNotFoundException absent) {
      throw new DefinitionException(
          "The Dataflow runner is not installed. Add"
              + " org.apache.beam:beam-runners-google-cloud-dataflow-java to the class path");
    }
    return arguments.withDefault("runner", RUNNER).parse(type);
  }
}
