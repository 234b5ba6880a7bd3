package dev.lakebeam.runners;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakebeam.sdk.DefinitionException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.beam.runners.direct.DirectOptions;
import org.apache.beam.runners.direct.DirectRunner;
import org.apache.beam.runners.flink.FlinkPipelineOptions;
import org.apache.beam.runners.flink.FlinkRunner;
import org.apache.flink.configuration.GlobalConfiguration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RunnerProfileTest {
  @Test
  void directSkipsItsChecksUnlessAsked() {
    DirectOptions options =
        RunnerProfile.named("DirectRunner")
            .options(List.of("--enforceEncodability"), DirectOptions.class);

    assertThat(options.getRunner()).isEqualTo(DirectRunner.class);
    assertThat(options.isEnforceImmutability()).isFalse();
    assertThat(options.isEnforceEncodability()).isTrue();
    assertThat(options.getTargetParallelism()).isEqualTo(Parallelism.ofThisProcess());
  }

  @Test
  void embeddedFlinkBindsToLoopbackAndTakesTheUsersSettings(@TempDir Path folder)
      throws IOException {
    Files.writeString(folder.resolve("config.yaml"), "taskmanager.memory.managed.size: 1g\n");

    FlinkPipelineOptions options = flink("--flinkConfDir=" + folder);

    Map<String, String> settings =
        GlobalConfiguration.loadConfiguration(options.getFlinkConfDir()).toMap();
    assertThat(options.getRunner()).isEqualTo(FlinkRunner.class);
    assertThat(settings)
        .containsEntry("taskmanager.memory.managed.size", "1g")
        .containsEntry("rest.bind-address", "127.0.0.1")
        .containsEntry("jobmanager.bind-host", "127.0.0.1")
        .containsEntry("taskmanager.bind-host", "127.0.0.1")
        .containsEntry("web.submit.enable", "false");
  }

  @Test
  void flinkTakesCheckpointsOfStreamingJobsOnly() {
    assertThat(flink().getCheckpointingInterval()).isNegative();
    assertThat(flink("--streaming").getCheckpointingInterval()).isPositive();
    assertThat(flink("--streaming", "--checkpointingInterval=7").getCheckpointingInterval())
        .isEqualTo(7);
  }

  @Test
  void aMasterMakesFlinkAClusterWithItsOwnSettings() {
    FlinkPipelineOptions options = flink("--flinkMaster=127.0.0.1:8081");

    assertThat(options.getFlinkMaster()).isEqualTo("127.0.0.1:8081");
    assertThat(options.getFlinkConfDir()).isNull();
  }

  @Test
  void aContinuousJobAddsItsSettingsToTheShippedOnesOfACluster() {
    String shipped =
        Files.exists(Path.of("deploy")) ? "deploy/flink" : "runners-config/deploy/flink";
    FlinkPipelineOptions options =
        RunnerProfile.FLINK_CLUSTER
            .continuousOptions(List.of("--flinkMaster=127.0.0.1:8081", "--flinkConfDir=" + shipped))
            .as(FlinkPipelineOptions.class);

    assertThat(options.getCheckpointingInterval()).isNegative();
    assertThat(GlobalConfiguration.loadConfiguration(options.getFlinkConfDir()).toMap())
        .containsEntry("jobmanager.rpc.address", "jobmanager")
        .containsEntry("execution.buffer-timeout.interval", "0 ms");
  }

  @ParameterizedTest
  @CsvSource({
    "spark, --jobName=a, 'direct, flink, flink-cluster, dataflow'",
    "direct, --targetParalelism=2, targetParallelism",
    "direct, --targetParallelism=many, many",
    "direct, loose, --name=value",
    "direct, --runner=FlinkRunner, chooses the runner",
    "flink, --flinkConfDir=/no/such/folder, /no/such/folder",
    "flink, --flinkMaster=[local], without --flinkMaster",
    "flink-cluster, --jobName=a, --flinkMaster=host:port",
    "dataflow, --project=p, is not installed"
  })
  void aWrongCallSaysWhatToDo(String runner, String argument, String advice) {
    assertThatThrownBy(() -> RunnerProfile.named(runner).options(List.of(argument)))
        .isInstanceOf(DefinitionException.class)
        .hasMessageContaining(advice);
  }

  private static FlinkPipelineOptions flink(String... arguments) {
    return RunnerProfile.FLINK.options(List.of(arguments), FlinkPipelineOptions.class);
  }
}
