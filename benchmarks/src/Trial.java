package dev.lakebeam.benchmarks;

import com.sun.management.OperatingSystemMXBean;
import dev.lakebeam.runners.Jobs;
import dev.lakebeam.runners.RunnerProfile;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.templates.internal.cli.Lakebeam;
import dev.lakebeam.templates.internal.console.Terminal;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.beam.sdk.Pipeline;

/** One run of a case, in a folder of its own. */
final class Trial {
  /** Seconds. */
  record Time(double wall, double cpu) {}

  /** The step to time. */
  @FunctionalInterface
  interface Step {
    void run() throws Exception;
  }

  final int rows;
  final Inputs inputs;
  private final RunnerProfile runner;
  private final Path folder;
  private Time time;
  private boolean checked;
  private int deliveries;

  Trial(RunnerProfile runner, int rows, Inputs inputs, Path folder) {
    this.runner = runner;
    this.rows = rows;
    this.inputs = inputs;
    this.folder = folder;
  }

  Time measure(Case each) throws Exception {
    Files.createDirectories(landing());
    try {
      each.body().run(this);
    } finally {
      Location.of(folder).deleteTree();
    }
    if (time == null || !checked) {
      throw new IllegalStateException("a case must time a step and check its result");
    }
    return time;
  }

  void timed(Step step) throws Exception {
    OperatingSystemMXBean system = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
    System.gc();
    long cpu = system.getProcessCpuTime();
    long wall = System.nanoTime();
    step.run();
    time = new Time((System.nanoTime() - wall) / 1e9, (system.getProcessCpuTime() - cpu) / 1e9);
  }

  Path lake() {
    return folder.resolve("lake");
  }

  /** The folder that {@code ${in}} stands for. */
  Path landing() {
    return folder.resolve("in");
  }

  /** Puts the data files of an input in the landing folder. */
  void deliver(Path input) throws IOException {
    deliver(input, landing());
  }

  void deliver(Path input, Path into) throws IOException {
    Files.createDirectories(into);
    try (Stream<Path> files = Files.list(input)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        Files.createLink(into.resolve(deliveries + "-" + file.getFileName()), file);
      }
    }
    deliveries++;
  }

  /** Puts a whole Delta table in the landing folder. */
  void deliverTable(Path table, String name) throws IOException {
    link(table, landing().resolve(name));
  }

  /** Makes a second table of the same files. */
  static void link(Path table, Path into) throws IOException {
    try (Stream<Path> files = Files.walk(table)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        Path link = into.resolve(table.relativize(file));
        Files.createDirectories(link.getParent());
        Files.createLink(link, file);
      }
    }
  }

  Path write(String name, String text) throws IOException {
    return Files.writeString(folder.resolve(name), text);
  }

  /** Refreshes the pipeline that the SQL declares. */
  void refresh(String sql) throws IOException {
    Path file = write("pipeline.sql", sql);
    onRunner("run", file.toString(), "--storage=" + lake(), "--set=in=" + landing());
  }

  void statement(String sql) {
    onRunner("sql", "--storage=" + lake(), sql);
  }

  void template(String name, String... options) {
    onRunner(
        Stream.concat(Stream.of("template", name, "--storage=" + lake()), Stream.of(options))
            .toArray(String[]::new));
  }

  private void onRunner(String... arguments) {
    command(Stream.concat(Stream.of(arguments), Stream.of("--runner=" + runner)).toList());
  }

  void job(Consumer<Pipeline> transforms) {
    Pipeline pipeline = Pipeline.create(runner.options(List.of()));
    transforms.accept(pipeline);
    Jobs.runToEnd(pipeline);
  }

  /** Checks the one row that a query gives. */
  void expect(String query, long... values) {
    String output = command(List.of("sql", "--storage=" + lake(), "--format=csv", query));
    String actual = output.lines().skip(1).collect(Collectors.joining("\n"));
    String expected =
        Arrays.stream(values).mapToObj(Long::toString).collect(Collectors.joining(","));
    if (!actual.equals(expected)) {
      throw new IllegalStateException("wrong result: " + actual + " instead of " + expected);
    }
    checked = true;
  }

  /** The sum of the numbers below {@link #rows}. */
  long sumOfIds() {
    return (long) rows * (rows - 1) / 2;
  }

  static String command(List<String> arguments) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    Terminal terminal = new Terminal(new PrintWriter(out), new PrintWriter(err), false);
    if (Lakebeam.run(terminal, arguments.toArray(String[]::new)) != 0) {
      throw new IllegalStateException(arguments + " failed:\n" + out + err);
    }
    return out.toString();
  }
}
