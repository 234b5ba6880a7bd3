package dev.lakebeam.templates.internal.cli;

import dev.lakebeam.runners.RunnerProfile;
import dev.lakebeam.templates.internal.run.Engine;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;
import picocli.CommandLine.Unmatched;

/** The choice of a runner. Whatever option the command does not know is Beam's. */
final class RunnerOptions {
  @Option(
      names = "--runner",
      paramLabel = "NAME",
      description =
          "direct (the default), flink, flink-cluster or dataflow. Beam's options may follow, as --name=value.")
  String runner = "direct";

  @Unmatched List<String> beamArguments = new ArrayList<>();

  @Spec(Spec.Target.MIXEE)
  @Nullable CommandSpec command;

  Engine start() {
    Set<String> ours = Objects.requireNonNull(command).optionsMap().keySet();
    return Engine.start(RunnerProfile.named(runner), beamArguments, ours);
  }
}
