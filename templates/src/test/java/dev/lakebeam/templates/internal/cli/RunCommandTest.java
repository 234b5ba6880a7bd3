package dev.lakebeam.templates.internal.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.lakebeam.sdk.internal.Checkout;
import dev.lakebeam.templates.internal.console.Terminal;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RunCommandTest {
  private static final String NUMBERS =
      """
      CREATE STREAMING TABLE a (CONSTRAINT small EXPECT (n < 100) ON VIOLATION FAIL UPDATE)
      AS SELECT n * ${factor} AS n FROM STREAM read_files('in', format => 'csv', maxFilesPerTrigger => 1);
      CREATE STREAMING TABLE b AS SELECT * FROM STREAM a;
      CREATE MATERIALIZED VIEW c AS SELECT ${factor} AS factor;
      """;

  private Shell shell;

  @BeforeEach
  void open(@TempDir Path folder) {
    shell = new Shell(folder);
  }

  @Test
  void summarizesEveryTableAndGetsThroughABacklog() throws IOException {
    String sql = shell.write("p.sql", NUMBERS);
    shell.write("in/1.csv", "n\n1\n2\n");
    shell.write("in/2.csv", "n\n3\n");
    assertThat(shell.onLake("run", sql, "--set", "factor=5", "--set=factor=1").ok())
        .containsPattern(
            "table +status +written +changed +deleted +dropped +quarantined +rescued +time")
        .containsPattern("\nb +refreshed +3 +0 +0 +0 +0 +0 +\\d+\\.\\d s");
    assertThat(shell.onLake("run", sql, "--set", "factor=1").ok())
        .containsPattern("\nb +up to date +0");
    assertThat(shell.rows("SELECT n FROM b ORDER BY n")).containsExactly("1", "2", "3");
  }

  @Test
  void aFailedFlowGivesStatusOneAndSparesTheOthers() throws IOException {
    String sql = shell.write("p.sql", NUMBERS);
    shell.write("in/1.csv", "n\n777\n");
    Shell.Result result = shell.onLake("run", sql, "--set", "factor=1");
    assertThat(result.failed(1)).contains("Error in a", "small", "777", "1.csv");
    assertThat(result.out()).containsPattern("\nb +skipped").containsPattern("\nc +refreshed");
  }

  @Test
  void aTableGetsThroughItsBacklogWhileAnotherFails() throws IOException {
    String sql =
        shell.write(
            "p.sql",
            """
            CREATE STREAMING TABLE t AS SELECT n FROM STREAM read_files('in', format => 'csv', maxFilesPerTrigger => 1);
            CREATE MATERIALIZED VIEW broken (CONSTRAINT never EXPECT (n < 0) ON VIOLATION FAIL UPDATE) AS SELECT 1 AS n
            """);
    shell.write("in/1.csv", "n\n1\n");
    shell.write("in/2.csv", "n\n2\n");

    assertThat(shell.onLake("run", sql).failed(1)).contains("Error in broken");
    assertThat(shell.rows("SELECT n FROM t ORDER BY n")).containsExactly("1", "2");
  }

  @Test
  void selectsAndRebuilds() throws IOException {
    String sql = shell.write("p.sql", NUMBERS);
    shell.write("in/1.csv", "n\n1\n");
    assertThat(shell.onLake("run", sql, "--set", "factor=1", "--select", "A").ok())
        .doesNotContain("\nb ", "\nc ");
    shell.onLake("run", "--full-refresh", sql, "--set", "factor=2", "--select=a").ok();
    assertThat(shell.rows("TABLE a")).containsExactly("2");
    shell.onLake("run", sql, "--full-refresh=a", "--set", "factor=3", "--select=a").ok();
    shell.write("in/2.csv", "n\n2\n");
    shell.onLake("sql", "REFRESH STREAMING TABLE a", "--set=factor=3").ok();
    assertThat(shell.rows("TABLE a ORDER BY n")).containsExactly("3", "6");
  }

  @Test
  void onlyTheSettingsInASourcesPathAreStoredForRefresh() throws IOException {
    String sql =
        shell.write(
            "p.sql",
            "CREATE STREAMING TABLE a AS SELECT n, md5('${salt}') AS h FROM STREAM read_files('in/${day}', format => 'csv')");
    shell.write("in/mon/1.csv", "n\n1\n");
    shell.onLake("run", sql, "--set=day=mon", "--set=salt=hunter2", "--set=unused=hunter2").ok();
    assertThat(shell.filesHolding("hunter2")).isEmpty();
    shell.write("in/mon/2.csv", "n\n2\n");
    assertThat(shell.onLake("sql", "REFRESH STREAMING TABLE a").failed(2))
        .contains("a value for salt.");
    shell.onLake("sql", "REFRESH STREAMING TABLE a", "--set=salt=hunter2").ok();
    assertThat(shell.rows("SELECT count(*), count(DISTINCT h) FROM a")).containsExactly("2,1");
    assertThat(
            shell.onLake("sql", "SHOW CREATE TABLE a", "--format=json", "--set=salt=hunter2").ok())
        .contains("md5('${salt}')");
  }

  @Test
  void validateForeseesARefusalAndStrictLetsNothingUncheckedPass() throws IOException {
    String table =
        "CREATE STREAMING TABLE t AS SELECT n FROM STREAM read_files('%s', format => 'csv')";
    String sql = shell.write("p.sql", table.formatted("a"));
    assertThat(shell.onLake("validate", sql).ok())
        .contains("Checked 0 of 1 table")
        .doesNotContain("No mistakes");
    shell.onLake("validate", sql, "--strict").failed(1);
    assertThat(shell.onLake("run", sql, "--strict").failed(1)).contains("--strict");
    shell.write("a/1.csv", "n\n1\n");
    shell.onLake("run", sql, "--strict").ok();
    assertThat(shell.onLake("validate", sql, "--strict").ok()).contains("carries on");
    shell.write("b/2.csv", "n\n2\n");
    shell.write("p.sql", table.formatted("b"));
    assertThat(shell.onLake("validate", sql).failed(1))
        .contains("--full-refresh=t", "--accept-new-source=t");
    shell.onLake("run", "--accept-new-source", sql).ok();
    assertThat(shell.rows("TABLE t ORDER BY n")).containsExactly("1", "2");
  }

  @Test
  void validateShowsEveryTablesOutcomeAndNamesItInTheRemedy() throws IOException {
    String table = "CREATE STREAMING TABLE %s AS SELECT n FROM STREAM read_files('in');";
    String view = "CREATE MATERIALIZED VIEW %s AS SELECT 1 AS n;";
    shell.write("in/1.csv", "n\n1\n");
    String sql =
        shell.write("p.sql", table.formatted("a") + table.formatted("b") + table.formatted("c"));
    shell.onLake("run", sql).ok();
    shell.write("p.sql", view.formatted("a") + view.formatted("b") + table.formatted("c"));

    Shell.Result found = shell.onLake("validate", sql);
    assertThat(found.failed(2)).contains("--full-refresh=a", "--full-refresh=b");
    assertThat(found.out()).contains("does not start", "carries on");
    assertThat(shell.onLake("run", sql).failed(2)).contains("--full-refresh=a");
  }

  @Test
  void loopsOverATableOfItsOwnPipelineFromTheFirstRunOn() throws IOException {
    shell.write("names/1.csv", "name\nx\n");
    String sql =
        shell.write(
            "p.sql",
            """
            CREATE STREAMING TABLE everyone;
            FOR EACH name IN (SELECT name FROM names) DO
              CREATE FLOW of_${name} AS INSERT INTO ONCE everyone BY NAME SELECT '${name}' AS name;
            END FOR;
            CREATE PRIVATE MATERIALIZED VIEW names AS SELECT name FROM csv.`names`;
            """);
    assertThat(shell.onLake("validate", sql).ok()).contains("what FOR EACH will declare");
    assertThat(shell.onLake("run", sql).ok()).containsPattern("\nnames +refreshed +1 ");
    shell.write("names/2.csv", "name\ny\n");
    shell.onLake("run", sql).ok();
    assertThat(shell.rows("TABLE everyone ORDER BY name")).containsExactly("x", "y");
  }

  @Test
  void validatePrintsThePlanAndWritesNothing() throws IOException {
    Shell.lakebeam("init", shell.path("p")).ok();
    assertThat(Shell.lakebeam("validate", shell.path("p")).ok())
        .contains(
            "STREAM order_changes",
            "AUTO CDC with KEYS (id)",
            "amount DECIMAL(10,2)",
            "No mistakes found in 3 tables.");
    String wrong =
        shell.write("p/wrong.sql", "\nCREATE MATERIALIZED VIEW v AS SELECT custmer FROM orders");
    for (String command : List.of("validate", "run")) {
      assertThat(Shell.lakebeam(command, shell.path("p"), wrong).failed(2))
          .contains("wrong.sql:2", "custmer", "customer");
    }
    assertThat(Path.of(shell.path("p/lake"))).doesNotExist();
  }

  @Test
  void aTableNamedLikeAQuarantineIsNeverUsedAsOne() throws IOException {
    String sql =
        shell.write(
            "p.sql",
            """
            CREATE MATERIALIZED VIEW t_quarantine AS SELECT 'mine' AS note;
            CREATE MATERIALIZED VIEW t AS SELECT id FROM json.`in`;
            """);
    shell.write("in/1.json", "{\"id\": 1}");
    shell.onLake("run", sql, "--select", "t_quarantine").ok();
    shell.onLake("run", sql).ok();
    shell.write("in/2.json", "{\"id\": 2}\nbroken");
    assertThat(shell.onLake("run", sql).failed(2)).contains("t_quarantine is a declared table");
    assertThat(shell.rows("SELECT * FROM t, t_quarantine")).containsExactly("1,mine");
  }

  @Test
  void aWrongScheduleIsFoundBeforeAnyContinuousRun() throws IOException {
    String sql =
        shell.write("p.sql", "CREATE MATERIALIZED VIEW v SCHEDULE CRON 'daily' AS SELECT 1 AS n");
    assertThat(shell.onLake("validate", sql).failed(2)).contains("p.sql:1", "schedule of v");
  }

  @Test
  void initReplacesNothing() throws IOException {
    String own = shell.write("p/pipeline.sql", "-- mine");
    assertThat(Shell.lakebeam("init", shell.path("p")).failed(2))
        .contains("pipeline.sql already exists");
    assertThat(Path.of(own)).hasContent("-- mine");
  }

  @Test
  void loopsOverAQuery() throws IOException {
    shell.write("names.csv", "name,n\nx,1\ny,2\n");
    String sql =
        shell.write(
            "p.sql",
            "FOR EACH (name, n) IN (SELECT * FROM csv.`names.csv`) DO CREATE MATERIALIZED VIEW t_${name} AS SELECT ${n} + 1 AS n; END FOR;");
    shell.onLake("run", sql).ok();
    assertThat(shell.rows("SELECT * FROM t_x, t_y")).containsExactly("2,3");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          rnu $                          | Did you mean run?
          run $                          | --storage DIR
          run $ --storag $               | Did you mean --storage?
          run $ --storage $              | is a file
          run $ --storage L --set x      | --set takes NAME=VALUE
          run $ --storage L --select vv  | Did you mean v?
          run $ --storage L --runner foo | no runner
          run $ --storage L --env dev    | needs a settings file
          run $.missing --storage L      | There is no file or folder
          validate $ --selct v           | Unknown option
          """)
  void aWrongCallGivesStatusTwo(String call, String message) throws IOException {
    String sql = shell.write("p.sql", "CREATE MATERIALIZED VIEW v AS SELECT 1 AS one");
    String[] args =
        Stream.of(call.split(" "))
            .map(it -> it.equals("L") ? shell.path("lake") : it.replace("$", sql))
            .toArray(String[]::new);
    assertThat(Shell.lakebeam(args).failed(2)).contains(message);
    assertThat(Path.of(shell.path("lake"))).doesNotExist();
  }

  @Test
  @Timeout(60)
  void runsContinuouslyUntilInterrupted() throws Exception {
    String sql =
        shell.write(
            "p.sql",
            "CREATE STREAMING TABLE t SCHEDULE EVERY 1 SECOND AS SELECT * FROM STREAM csv.`in`");
    shell.write("in/1.csv", "n\n1\n");
    Shell.Running run = Shell.start("run", sql, "--storage", shell.path("lake"), "--continuous");
    try {
      assertThat(run.out().readLine()).contains("t: 1 written");
      Files.move(Path.of(shell.write("2.csv", "n\n2\n3\n")), Path.of(shell.path("in/2.csv")));
      assertThat(run.out().readLine()).contains("t: 2 written");
    } finally {
      run.thread().interrupt();
    }
    assertThat(run.status().get()).isZero();
  }

  @Test
  @Timeout(60)
  void keepsNoDirectJobUpBetweenPasses() throws Exception {
    String sql =
        shell.write("p.sql", "CREATE MATERIALIZED VIEW t SCHEDULE EVERY 1 DAY AS SELECT 1 AS n");
    Set<Thread> others = directWorkers();
    Shell.Running run = Shell.start("run", sql, "--storage", shell.path("lake"), "--continuous");
    try {
      assertThat(run.out().readLine()).contains("t: 1 written");
      await().until(() -> others.containsAll(directWorkers()));
      assertThat(run.status()).isNotDone();
    } finally {
      run.thread().interrupt();
    }
    assertThat(run.status().get()).isZero();
  }

  private static Set<Thread> directWorkers() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().startsWith("direct-runner-worker"))
        .collect(Collectors.toSet());
  }

  @Test
  void theRehearsalSucceedsAndShowsProgressInATerminal() throws IOException {
    StringWriter err = new StringWriter();
    int status =
        Rehearsal.run(
            shell.folder(),
            new Terminal(new PrintWriter(new StringWriter()), new PrintWriter(err), true));
    assertThat(status).as(err.toString()).isZero();
    assertThat(err.toString()).contains(" of 3 tables").endsWith("\r\033[K");
  }

  @Test
  void theLoansExampleTellsItsStory() throws IOException {
    Path example = Checkout.ROOT.resolve("templates/examples/loans");
    Path changes = example.resolve("input/changes");
    String[] run = {"run", example.toString(), "--set=changes=" + shell.path("inbox")};
    shell.write("inbox/monday.json", Files.readString(changes.resolve("monday.json")));
    shell.onLake(run).ok();
    shell.write("inbox/tuesday.json", Files.readString(changes.resolve("tuesday.json")));
    assertThat(shell.onLake(run).ok()).contains("gold_exposure: incremental");
    assertThat(shell.rows("TABLE gold_exposure ORDER BY region"))
        .containsExactly("North,2,20000.00,8500.00", "South,2,35000.00,0.00");
    assertThat(
            shell.rows(
                "SELECT status FROM silver_status_history WHERE loan_id = 1 ORDER BY __START_AT"))
        .containsExactly("current", "overdue", "current");
    assertThat(shell.rows("SELECT count(*) FROM bronze_changes_quarantine")).containsExactly("2");
  }

  @Test
  void aStorageInsideTheInputIsNotRead() throws IOException {
    String sql =
        shell.write(
            "p.sql",
            "CREATE STREAMING TABLE t AS SELECT value FROM STREAM read_files('in', format => 'text')");
    shell.write("in/lake/landing/1.txt", "a\n");
    String[] run = {"run", sql, "--storage", shell.path("in/lake")};
    assertThat(Shell.lakebeam(run).ok()).containsPattern("\nt +refreshed +1 ");
    assertThat(Shell.lakebeam(run).ok()).containsPattern("\nt +up to date");
  }

  @Test
  void otherOptionsGoToBeam() throws IOException {
    String sql = shell.write("p.sql", "CREATE MATERIALIZED VIEW t AS SELECT 1 AS n");
    shell.onLake("run", sql, "--targetParallelism=1").ok();
    shell.onLake("sql", "--targetParallelism=1", "TABLE t").ok();
    assertThat(shell.onLake("run", sql, "--targetParallelism=many").failed(2)).contains("many");
    assertThat(shell.onLake("run", sql, "--full-refresh", "--streaming").failed(2))
        .contains("--continuous");
    assertThat(shell.onLake("run", sql, "--runner=SamzaRunner").failed(2))
        .contains("'SamzaRunner' is not installed");
    assertThat(shell.onLake("run", sql, "--allow-data-los").failed(2))
        .contains("Did you mean --allow-data-loss?");
  }
}
