package dev.lakebeam.templates.internal.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakebeam.templates.Main;
import java.io.BufferedReader;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(120)
class StopTest {
  @Test
  void aSignalEndsAContinuousRunOnFlinkCleanly(@TempDir Path folder) throws Exception {
    Shell shell = new Shell(folder);
    Process run =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                Main.class.getName(),
                "run",
                shell.write("p.sql", "CREATE MATERIALIZED VIEW t AS SELECT now() AS at"),
                "--storage=" + shell.path("lake"),
                "--continuous",
                "--runner=flink")
            .redirectErrorStream(true)
            .start();
    try (BufferedReader out = run.inputReader()) {
      assertThat(out.lines().filter(line -> line.contains("t: 1 written")).findFirst()).isPresent();

      run.toHandle().destroy();

      assertThat(String.join("\n", out.lines().toList()))
          .contains("Stopping")
          .doesNotContain("Error", "Exception");
      assertThat(run.waitFor()).isZero();
    } finally {
      run.destroyForcibly();
    }
  }
}
