package dev.lakebeam.templates.internal.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.lakebeam.sdk.JobRunner;
import dev.lakebeam.sdk.LakebeamException;
import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.TableOutcome;
import dev.lakebeam.transforms.Lakehouse;
import dev.lakebeam.transforms.RefreshTables;
import dev.lakebeam.transforms.TableSet;
import dev.lakebeam.transforms.internal.project.Node;
import java.io.IOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * One test file: steps that each give input, run the pipeline, and say what the tables must hold.
 */
public final class TestFile {
  private final Path file;
  private final Node test;

  /** Throws for a file that is no test. */
  public TestFile(Path file) throws IOException {
    this.file = file;
    this.test = Node.read(file);
    test.allowOnly(List.of("environment", "configuration", "mock", "steps"));
    test.get("steps")
        .items()
        .forEach(step -> step.allowOnly(List.of("input", "sql", "fails", "expect")));
    if (test.list("steps").stream()
        .allMatch(it -> under(it, "expect").isEmpty() && it.list("fails").isEmpty())) {
      throw test.error("This test checks nothing. Give a step expect or fails.");
    }
  }

  public String name() {
    return String.valueOf(file.getFileName()).replaceFirst("\\.\\w+$", "");
  }

  /** The environment of the settings file that it asks for. */
  public Optional<String> environment() {
    return test.list("environment").stream().map(Node::text).findFirst();
  }

  public Verdict run(TableSet pipeline, JobRunner runner) throws IOException {
    long start = System.nanoTime();
    Path scratch = Files.createTempDirectory("lakebeam-test-");
    try {
      String failure = firstFailure(withFixtures(pipeline, scratch), scratch, runner);
      return new Verdict(name(), Duration.ofNanos(System.nanoTime() - start), failure);
    } finally {
      try (Stream<Path> all = Files.walk(scratch)) {
        for (Path path : all.sorted(Comparator.reverseOrder()).toList()) {
          Files.delete(path);
        }
      }
    }
  }

  /** The first part of an input's path is the setting that leads there. */
  private TableSet withFixtures(TableSet pipeline, Path scratch) {
    Map<String, String> settings = new LinkedHashMap<>();
    under(test, "configuration").forEach((key, value) -> settings.put(key, value.text()));
    for (Node step : test.list("steps")) {
      under(step, "input")
          .forEach(
              (path, content) -> {
                if (!path.matches("[\\w-][\\w.-]*(/[^/\\x00]+)*")
                    || path.matches("(?s).*/\\.\\.(/.*)?")) {
                  throw content.error(
                      path
                          + " must be the name of a setting, then a path below it, as in input/1.json.");
                }
                String setting = path.split("/", 2)[0];
                settings.put(setting, scratch.resolve("input").resolve(setting).toString());
              });
    }
    return pipeline
        .withSettings(settings)
        .forTest(test.list("mock").stream().map(Node::text).toArray(String[]::new));
  }

  private String firstFailure(TableSet tables, Path scratch, JobRunner runner) throws IOException {
    String storage = scratch.resolve("lake").toString();
    Lakehouse lake = Lakehouse.at(storage).withSettingsOf(tables);
    for (Node step : test.list("steps")) {
      for (Node input : under(step, "input").values()) {
        write(input, scratch.resolve("input").resolve(input.name()));
      }
      for (Node sql : step.list("sql")) {
        try {
          lake.execute(sql.text(), runner, result -> {});
        } catch (LakebeamException problem) {
          return sql.place().prefix(problem.problem().message());
        }
      }
      String errors = errorsOf(RefreshTables.of(tables, storage), runner);
      List<Node> expected = step.list("fails");
      if (expected.isEmpty() && !errors.isEmpty()) {
        return step.place().prefix("The run failed. " + errors);
      }
      for (Node words : expected) {
        if (errors.isEmpty() || !errors.contains(words.text())) {
          return words
              .place()
              .prefix(("The run did not fail with '" + words.text() + "'. " + errors).strip());
        }
      }
      for (Node rows : under(step, "expect").values()) {
        String differences = differences(rows, new ExpectedRows(lake, runner), scratch);
        if (!differences.isEmpty()) {
          return differences;
        }
      }
    }
    return "";
  }

  private static String errorsOf(RefreshTables refresh, JobRunner runner) throws IOException {
    try {
      return refresh.prepare(runner).refresh().stream()
          .filter(it -> it.status().stopsDownstream() && it.status() != TableOutcome.Status.SKIPPED)
          .map(it -> it.table() + ": " + it.message())
          .collect(Collectors.joining("\n"));
    } catch (LakebeamException problem) {
      return problem.problem().message();
    }
  }

  private String differences(Node rows, ExpectedRows expected, Path scratch) throws IOException {
    Path csv = scratch.resolve("expected.csv");
    write(rows, csv);
    try {
      return expected.differences(rows.name(), csv, placesOf(rows));
    } catch (LakebeamException problem) {
      return rows.place().prefix(problem.problem().message());
    }
  }

  /** Only a file of their own, or a block, has the rows line for line. */
  private IntFunction<Place> placesOf(Node rows) throws IOException {
    Place key = rows.place();
    if (rows.map() != null) {
      String source = file.resolveSibling(rows.get("from").text()).toString();
      return line -> line == 0 ? key : new Place(source, line);
    }
    boolean block =
        Files.readAllLines(file, ISO_8859_1)
            .get(key.line() - 1)
            .matches(".*:\\s+\\|[-+\\d]*\\s*(#.*)?");
    return line -> new Place(key.file(), key.line() + (block ? line : 0));
  }

  /** The content is the text itself, or a file or folder that {@code from} names. */
  private void write(Node content, Path target) throws IOException {
    Files.createDirectories(Objects.requireNonNull(target.getParent()));
    if (content.map() == null) {
      Files.writeString(target, content.text());
      return;
    }
    content.allowOnly(List.of("from"));
    Path source = file.resolveSibling(content.get("from").text());
    if (!Files.exists(source)) {
      throw content.error("There is no file or folder " + source + ".");
    }
    try (Stream<Path> all = Files.walk(source, FileVisitOption.FOLLOW_LINKS)) {
      for (Path path : all.filter(Files::isRegularFile).toList()) {
        Path copy = target.resolve(source.relativize(path));
        Files.createDirectories(Objects.requireNonNull(copy.getParent()));
        Files.copy(path, copy, StandardCopyOption.REPLACE_EXISTING);
      }
    }
  }

  private static Map<String, Node> under(Node node, String key) {
    return node.entries().containsKey(key) ? node.get(key).entries() : Map.of();
  }
}
