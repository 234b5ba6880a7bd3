package dev.lakebeam.templates.internal.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.w3c.dom.Element;

class TestCommandTest {
  private Shell shell;

  @BeforeEach
  void open(@TempDir Path folder) {
    shell = new Shell(folder);
    Shell.lakebeam("init", shell.path("p")).ok();
  }

  @Test
  void showsTheRowsThatDifferAndWritesJUnit() throws Exception {
    shell.write(
        "p/tests/wrong.yaml",
        """
        steps:
          - input: {input: {from: ../input}}
            expect:
              order_changes_quarantine: |
                id,_violations
                5,"[""positive_amount""]"
              orders: |
                customer,amount
                Ada,25
                Ada,25
                <Ben>,
                Ada,12.250
        """);
    Shell.Result result = Shell.lakebeam("test", shell.path("p"));
    result.failed(1);
    assertThat(result.out())
        .contains(
            "passed  late_changes",
            "wrong.yaml:7: orders differs: 2 missing, 1 unexpected.",
            "1 passed, 1 failed.")
        .containsPattern("missing +<Ben> +NULL\n +missing +Ada +25.00\n +unexpected +Ben +45.50");
    Element suite =
        DocumentBuilderFactory.newInstance()
            .newDocumentBuilder()
            .parse(Path.of(shell.path("p/test-results.xml")).toFile())
            .getDocumentElement();
    assertThat(List.of(suite.getAttribute("tests"), suite.getAttribute("failures")))
        .containsExactly("2", "1");
    assertThat(suite.getTextContent()).contains("<Ben>");
    assertThat(Path.of(shell.path("p/lake"))).doesNotExist();
  }

  @Test
  void mocksATableExpectsAFailureAndWritesNothingOutside() throws IOException {
    String sql =
        shell.write(
            "q/p.sql",
            """
            CREATE STREAMING TABLE raw AS SELECT * FROM STREAM read_kafka(bootstrapServers => '127.0.0.1:1', subscribe => 't');
            CREATE MATERIALIZED VIEW t (CONSTRAINT small EXPECT (n < ${most}) ON VIOLATION FAIL UPDATE)
            LOCATION 'elsewhere' AS SELECT n FROM raw;
            """);
    shell.write(
        "q/tests/a.yaml",
        """
        mock: raw
        configuration: {most: 5}
        steps:
          - sql: CREATE TABLE raw AS SELECT 1 AS n
            expect: {t: "n\\n1", t_quarantine: n}
          - sql: INSERT INTO raw VALUES (9)
            fails: small
        """);
    assertThat(Shell.lakebeam("test", sql).ok()).contains("1 passed");
    assertThat(Path.of(shell.path("q/elsewhere"))).doesNotExist();
  }

  @Test
  void anExpectedRowThatCannotBeReadFailsTheTest() throws IOException {
    String test =
        shell.write(
            "t.yaml",
            "steps: [{input: {input: {from: p/input}}, expect: {order_changes_quarantine: \"id\\n5\\n6,7\"}}]");
    Shell.lakebeam("test", shell.path("p"), "--tests", test).failed(1);
  }

  @Test
  void anExpectedValueThatDoesNotFitItsColumnIsNamedWithItsPlace() throws IOException {
    String steps = "steps:\n  - input: {input: {from: ../input}}\n    expect:\n      ";
    shell.write(
        "p/tests/block.yaml",
        steps
            + "orders: |\n        customer,amount\n        \"A,\n        da\",25\n\n        Ben,lots\n");
    shell.write("p/tests/file.yaml", steps + "orders: {from: rows.csv}");
    shell.write("p/tests/rows.csv", "id\n1\n1.5\n");
    shell.write("p/tests/nested.yaml", steps + "order_changes_quarantine: \"_violations\\n[oops\"");
    Shell.Result result = Shell.lakebeam("test", shell.path("p"));
    result.failed(1);
    assertThat(result.out())
        .contains(
            "block.yaml:9: The column amount of orders is DECIMAL(10,2), which cannot hold 'lots'.",
            "rows.csv:3: The column id of orders is BIGINT, which cannot hold '1.5'.",
            "nested.yaml:4: The column _violations")
        .doesNotContain("CAST");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          steps: [{input: {input/a: x}}]                   | checks nothing
          steps: [{expct: {t: a}}]                         | Did you mean expect?
          steps: [{input: {input/../../a: x}, fails: x}]   | the name of a setting
          """)
  void refusesAWrongTest(String test, String message) throws IOException {
    assertThat(
            Shell.lakebeam("test", shell.path("p"), "--tests", shell.write("t.yaml", test))
                .failed(2))
        .contains("t.yaml:1", message);
  }
}
