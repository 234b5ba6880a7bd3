package dev.lakebeam.transforms.internal.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lakebeam.transforms.internal.refresh.TestLake;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * One session of Apache Spark with Delta Lake, in a process of its own, on the loopback address.
 */
final class Spark implements AutoCloseable {
  /** The property that names Maven's command, with which Spark's jars are fetched. */
  static final String MAVEN = "lakebeam.spark.maven";

  private static final Path SOURCES = Path.of("src/test/spark").toAbsolutePath();
  private static final List<String> SETTINGS =
      List.of(
          "file.encoding=UTF-8",
          "user.timezone=UTC",
          "spark.master=local[2]",
          "spark.driver.host=127.0.0.1",
          "spark.driver.bindAddress=127.0.0.1",
          "spark.ui.enabled=false",
          "spark.sql.shuffle.partitions=1",
          "spark.sql.streaming.pollingDelay=500ms",
          "spark.sql.codegen.wholeStage=false",
          "spark.sql.extensions=io.delta.sql.DeltaSparkSessionExtension",
          "spark.sql.catalog.spark_catalog=org.apache.spark.sql.delta.catalog.DeltaCatalog",
          "spark.databricks.delta.snapshotPartitions=1",
          "spark.databricks.delta.retentionDurationCheck.enabled=false",
          "spark.sql.sources.parallelPartitionDiscovery.parallelism=1");

  private final Process process;
  private final PrintWriter statements;
  private final BufferedReader answers;

  Spark(Path folder) throws IOException, InterruptedException {
    Path classPath = folder.resolve("class-path");
    Process maven =
        new ProcessBuilder(
                System.getProperty(MAVEN),
                "-B",
                "-q",
                "-f",
                SOURCES.resolve("pom.xml").toString(),
                "org.apache.maven.plugins:maven-dependency-plugin:3.11.0:build-classpath",
                "-Dmdep.outputFile=" + classPath)
            .redirectErrorStream(true)
            .start();
    String said = new String(maven.getInputStream().readAllBytes(), UTF_8);
    assertThat(maven.waitFor()).as(said).isZero();

    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(
        List.of(
            "-Xmx2g",
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",
            "-XX:ReservedCodeCacheSize=256m"));
    for (String opened :
        "java.lang java.lang.invoke java.net java.nio java.util sun.nio.ch sun.util.calendar"
            .split(" ")) {
      command.add("--add-opens=java.base/" + opened + "=ALL-UNNAMED");
    }
    SETTINGS.forEach(setting -> command.add("-D" + setting));
    command.addAll(
        List.of("-cp", Files.readString(classPath), SOURCES.resolve("SparkShell.java").toString()));
    ProcessBuilder builder =
        new ProcessBuilder(command).directory(folder.toFile()).redirectErrorStream(true);
    builder.environment().put("SPARK_LOCAL_IP", "127.0.0.1");
    process = builder.start();
    statements = new PrintWriter(process.outputWriter(UTF_8), true);
    answers = process.inputReader(UTF_8);
  }

  /** A statement's rows as text, sorted. In it, {@code @t} stands for the lake's table t. */
  List<String> sql(TestLake lake, String statement) throws IOException {
    statements.println(
        statement
            .replace('\n', ' ')
            .replaceAll("@(\\w+)", "delta.`" + lake.table("t").parent() + "/$1`"));
    List<String> rows = new ArrayList<>();
    StringBuilder said = new StringBuilder();
    for (String line = answers.readLine(); !"end".equals(line); line = answers.readLine()) {
      if (line == null || line.startsWith("error ")) {
        throw new AssertionError(statement + ": " + (line == null ? said : line));
      } else if (line.startsWith("row ")) {
        rows.add(line.substring("row ".length()));
      }
      said.append(line).append('\n');
    }
    return rows.stream().sorted().toList();
  }

  @Override
  public void close() throws InterruptedException {
    statements.close();
    if (!process.waitFor(1, TimeUnit.MINUTES)) {
      process.destroyForcibly();
    }
  }
}
