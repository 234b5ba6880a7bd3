package dev.lakebeam.templates.internal.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.lakebeam.templates.internal.cli.Shell;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReportTest {
  private static final String MARKUP = "<img src=x onerror=document.title='hit'>";

  @TempDir static Path folder;
  private static Path page;

  @BeforeAll
  static void runTwiceAndReport() throws IOException {
    Shell shell = new Shell(folder);
    String sql =
        shell.write(
            "pipeline.sql",
            """
            CREATE STREAMING TABLES `raw_{kind}` FLOW MULTIPLEX PAYLOAD p
            SELECT kind, p FROM STREAM read_files('in', format => 'json', schema => 'kind STRING, p STRING');
            CREATE TEMPORARY VIEW fresh AS SELECT n, note FROM STREAM raw_a;
            CREATE STREAMING TABLE kept (
              CONSTRAINT `<b>positive` EXPECT (n > 0) ON VIOLATION QUARANTINE,
              CONSTRAINT plain EXPECT (note IS NULL OR note <> r"%s") ON VIOLATION FAIL UPDATE
            ) AS SELECT DISTINCT * FROM STREAM fresh
            """
                .formatted(MARKUP));
    shell.write(
        "in/1.json",
        """
        {"kind": "a", "p": {"n": 1, "note": "ok"}}
        {"kind": "a", "p": {"n": 2}}
        {"kind": "a", "p": {"n": -1}}
        {"kind": "b", "p": {"m": 1}}
        """);
    shell.onLake("run", sql).ok();
    shell.write(
        "in/2.json",
        "{\"kind\": \"a\", \"p\": {\"n\": 3, \"extra\": true, \"note\": \"" + MARKUP + "\"}}");
    shell.onLake("run", sql).failed(1);
    page = Path.of(shell.onLake("report").ok().strip());
  }

  /** The page's text, with a line for each row of a table. */
  private static String text(String html) {
    return html.replaceAll("</t[dh]>", "|")
        .replaceAll("<[^>]*>", "")
        .replace("&#60;", "<")
        .replace("&#62;", ">");
  }

  @Test
  void showsStatesRulesReasonsChangesAndRuns() throws IOException {
    assertThat(text(Files.readString(page)))
        .contains("Last runfailed", "Tables3", "Rows written7", "Rows quarantined1")
        .contains("kept|failed|", "raw_{kind}2 routed tables · completed", "freshview")
        .containsPattern("raw_a\\|table\\|completed\\|[^|]+\\|4\\|0\\|")
        .contains("kept|<b>positive|quarantine|2|1|66.66%|", "kept|<b>positive|1|")
        .containsPattern("(?s)State of its streams.*?\\d\\|3\\|[\\d,]+\\|")
        .contains("|raw_a|Added extra BOOLEAN.|", "|failed|1|", "|completed|6|");
  }

  @Test
  void showsWhereEachTableCameFrom(@TempDir Path other) throws IOException {
    Shell shell = new Shell(other);
    String pipeline =
        "CREATE MATERIALIZED VIEW a AS SELECT 1 AS x, 2 AS y; CREATE MATERIALIZED VIEW b AS SELECT x AS z, %s AS w FROM a";
    shell.onLake("run", shell.write("p.sql", pipeline.formatted("y"))).ok();
    shell
        .onLake("run", shell.write("p.sql", pipeline.formatted("x + y")), "--set=spark.master=x")
        .ok();
    assertThat(text(Files.readString(Path.of(shell.onLake("report").ok().strip()))))
        .contains("b · 1 edit", "b|a|version 0|", "w||a.x, a.y|", "z|a.x||", "(x + y)")
        .contains(
            "|notice|These settings only mean something on Databricks", "How it was last refreshed")
        .containsPattern("(?s)Slowest queries.*\nb\\|[^|]+\\|1\\|[\\d.]+ m?s\\|");
  }

  @Test
  void aBrowserTakesNamesAndValuesAsText() throws IOException, InterruptedException {
    Optional<Path> chromium =
        Stream.of(System.getenv("PATH").split(File.pathSeparator))
            .map(entry -> Path.of(entry, "chromium"))
            .filter(Files::isExecutable)
            .findFirst();
    assumeTrue(chromium.isPresent(), "chromium is not on the PATH");
    List<String> command =
        new ArrayList<>(
            List.of(
                chromium.get().toString(),
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--host-resolver-rules=MAP * ~NOTFOUND",
                "--user-data-dir=" + folder.resolve("profile"),
                "--dump-dom",
                page.toUri().toString()));
    if (System.getProperty("user.name").equals("root")) {
      // Chromium will not start as root otherwise.
      command.add(1, "--no-sandbox");
    }
    Path dump = folder.resolve("dom.html");
    Process browser =
        new ProcessBuilder(command)
            .redirectOutput(dump.toFile())
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
    try {
      assertThat(browser.waitFor(2, TimeUnit.MINUTES)).isTrue();
    } finally {
      browser.destroy();
    }

    assertThat(Files.readString(dump))
        .contains("<svg class=\"graph\"", "<td>&lt;b&gt;positive</td>", "&lt;img src=x onerror=")
        .doesNotContain("<img", "<script", "<link", "href=", "<title>hit");
  }

  @Test
  void refusesAStorageWithNoRuns() {
    assertThat(new Shell(folder.resolve("empty")).onLake("report").failed(2))
        .contains("No run has been logged");
  }
}
