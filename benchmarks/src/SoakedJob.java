package dev.lakebeam.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A {@code lakebeam run --continuous} in a process of its own, whose memory is watched. */
final class SoakedJob implements AutoCloseable {
  static final String HEADINGS = "resident MB | least heap after a collection, MB | CPU seconds";

  private static final Pattern HEAP_AFTER = Pattern.compile("->(\\d+)M");

  private final Path folder;
  private final Process process;
  private int logLinesRead;

  /** Its tables go to {@code lake} in the folder. */
  SoakedJob(String launcher, Path folder, String sql, List<String> more) throws IOException {
    this.folder = folder;
    Path pipeline = Files.writeString(folder.resolve("pipeline.sql"), sql);
    List<String> command =
        new ArrayList<>(List.of(launcher, "run", pipeline.toString(), "--continuous"));
    command.addAll(List.of("--storage", folder.resolve("lake").toString()));
    command.addAll(more);
    ProcessBuilder job =
        new ProcessBuilder(command)
            .redirectErrorStream(true)
            .redirectOutput(folder.resolve("job.log").toFile());
    job.environment().put("LAKEBEAM_OPTS", "-Xlog:gc:file=" + folder.resolve("gc.log"));
    process = job.start();
  }

  /** What it has printed so far. */
  List<String> output() throws IOException {
    return Files.readAllLines(folder.resolve("job.log"));
  }

  /** The cells under {@link #HEADINGS}, for the time since the last call. */
  String figures() throws IOException {
    long resident = Memory.kilobytes(process, Memory.RESIDENT);
    List<String> lines = Files.readAllLines(folder.resolve("gc.log"));
    int leastHeap =
        lines.subList(logLinesRead, lines.size()).stream()
            .map(HEAP_AFTER::matcher)
            .filter(Matcher::find)
            .mapToInt(found -> Integer.parseInt(found.group(1)))
            .min()
            .orElse(-1);
    logLinesRead = lines.size();
    long cpu = process.info().totalCpuDuration().orElseThrow().toSeconds();
    return "%d | %d | %d".formatted(resident >> 10, leastHeap, cpu);
  }

  @Override
  public void close() throws InterruptedException {
    process.destroy();
    process.waitFor();
  }
}
