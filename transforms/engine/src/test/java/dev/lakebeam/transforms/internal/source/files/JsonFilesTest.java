package dev.lakebeam.transforms.internal.source.files;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.internal.batch.Origins;
import dev.lakebeam.sdk.internal.json.JsonScanner;
import dev.lakebeam.sdk.internal.work.LocalRounds;
import dev.lakebeam.transforms.internal.source.OpenedSource;
import dev.lakebeam.transforms.internal.source.files.TestInput.Read;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JsonFilesTest {
  private TestInput input;

  @BeforeEach
  void start(@TempDir Path root) {
    input = new TestInput(root);
  }

  private Read read(String name, String json, String options) throws IOException {
    return input.write(name, json.replace('\'', '"')).stream(options);
  }

  @Test
  void filesStayWholeWhileLaterOnesKeepTheKnownWorkersBusy() throws IOException {
    for (String name : List.of("a", "b", "c", "d", "e")) {
      input.write(name + ".json", "{\"id\":10}\n".repeat(40));
    }
    FileSource source = (FileSource) input.stream("schema => 'id BIGINT'").opened.source();

    assertThat(source.reader().cut(source.files(), 100, 2))
        .extracting(piece -> piece.file().name().charAt(0) + ":" + piece.firstLine())
        .containsExactly("a:1", "b:1", "c:1", "d:1", "d:21", "e:1", "e:11", "e:21", "e:31");
    assertThat(source.reader().cut(source.files(), 100, 0)).hasSize(20);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'id':1}\n{'id':2}",
        "\uFEFF{'id':1}\r\n\r\n  {'ID':2}  \r\n",
        "{'id':1}\r{'id':2}\r",
        "{'id':1},\n\uFEFF{'id':2},\n",
        "{'id':1}{'id':2}",
        "[{'id':1},{'id':2}]",
        "[{'id':1}]\n[]\n[{'id':2}]\n",
        "[\n  {\n    'id': 1\n  },\n  {\n    'id': 2\n  }\n]\n",
        "[{'id':1},\n{'id':2}]",
        "{\n'id': 1\n}\n{\n'id': 2\n}",
        "{'id':\n 1}\n{'id': 2}",
        "{'id':1}\n{\n  'id': 2\n}\n"
      })
  void everyLayoutGivesTheSameRows(String json) throws IOException {
    Read read = read("a.json", json, "");
    assertThat(read.rows).containsExactly("{'id':1}", "{'id':2}");
    assertThat(read.rejects).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'id':",
        "{'id':'open",
        "{'a':[",
        "{",
        "[",
        "[1",
        "}",
        "7",
        "null",
        "{'id':3} x",
        "{'id':'x',}"
      })
  void aBrokenLineTakesNoNeighbourAndFixesNoType(String broken) throws IOException {
    Read read = read("a.json", broken + "\n{'id':1}\n" + broken + "\n{'id':2}\n", "");
    assertThat(read.rows).containsExactly("{'id':1}", "{'id':2}");
    assertThat(read.places()).containsExactly("a.json:2", "a.json:4");
    if (!broken.equals("[")) {
      String text = broken.replace('\'', '"');
      assertThat(read.rejects)
          .containsExactly(
              "malformed_record a.json:1 " + text, "malformed_record a.json:3 " + text);
    }
  }

  @Test
  void aBrokenElementOfAnArrayIsQuarantinedAlone() throws IOException {
    input.write("a.json", "[{\"id\":1},{\"id\":x},5,{\"id\":2}]");
    Read read = read("b.json", "[\n {\n  'id': 'open\n ,\n {\n  'id': 3\n },\n {\n  'id'", "");
    assertThat(read.rows).containsExactly("{'id':1}", "{'id':2}", "{'id':3}");
    assertThat(read.rejects)
        .containsExactly(
            "malformed_record a.json:1 {\"id\":x}",
            "malformed_record a.json:1 5",
            "malformed_record b.json:2 {\n  \"id\": \"open\n ,",
            "malformed_record b.json:8 {\n  \"id\"");
  }

  @Test
  void recordsOnOneLineAreOrderedByTheirOrigins() throws IOException {
    Origins origins = read("a.json", "[{'id':1},{'id':2}]", "").batches.get(0).origins();
    assertThat(origins.parts().values()[1]).isGreaterThan(origins.parts().values()[0]);
  }

  @Test
  void recordsLargerThanTheWindowAreRead() throws IOException {
    String big = "x".repeat(700_000);
    input.write("a.json", "{\"s\":\"" + big + "\"}\n{\"s\":\"a\"}");
    assertThat(read("b.json", "[{'s':'b'},\n{'s':\n'" + big + "'}]", "").rows)
        .containsExactly("{'s':'" + big + "'}", "{'s':'a'}", "{'s':'b'}", "{'s':'" + big + "'}");
  }

  @Test
  void recordsThatWouldFillTheHeapAreSetAside() throws IOException {
    String wide = IntStream.range(0, 3000).mapToObj(i -> "'f" + i + "':1").collect(joining(","));
    String sparse = "{'a':[{" + wide + "}" + ",{}".repeat(2000) + "]}";
    String endless = "{'b':[" + "0,".repeat(JsonScanner.MAX_VALUES) + "0]}";
    Read read = read("a.json", sparse + "\n" + endless, "");
    assertThat(read.rows).singleElement().asString().startsWith("{'_rescued_data':'{'a':[{'f0':1,");
    assertThat(read.rejects).singleElement().asString().startsWith("malformed_record a.json:2");
  }

  @Test
  void columnsAreAddedAndLaterMisfitsRescued() throws IOException {
    assertThat(read("1.json", "{'n':1,'s':{'a':1},'later':null}", "").schema())
        .isEqualTo("n: BIGINT, s: STRUCT<a: BIGINT>, later: VOID, _rescued_data: STRING");
    assertThat(read("2.json", "{'new':true,'n':'x','s':{'a':0.5,'b':2},'later':7}", "").rows)
        .containsExactly("{'s':{'a':0.5,'b':2},'later':7,'new':true,'_rescued_data':'{'n':'x'}'}");
  }

  @Test
  void evolutionModesDecideWhatBecomesOfNewFields() throws IOException {
    read("1.json", "{'n':1}", "");
    assertThat(read("2.json", "{'n':2,'x':1}", "schemaEvolutionMode => 'rescue'").rows)
        .containsExactly("{'n':2,'_rescued_data':'{'x':1}'}");
    Read none = read("3.json", "{'n':3,'x':1}\n{'n':'a'}", "schemaEvolutionMode => 'none'");
    assertThat(none.rows).containsExactly("{'n':3}");
    assertThat(none.rejects).containsExactly("type_mismatch 3.json:2 {\"n\":\"a\"}");
    String fail = "schemaEvolutionMode => 'failOnNewColumns'";
    assertThatThrownBy(() -> read("4.json", "{'x':1}", fail))
        .isInstanceOf(DataException.class)
        .hasMessageContainingAll("4.json", "column x");
    assertThat(input.stream(fail + ", schemaHints => 'x INT'").rows).containsExactly("{'x':1}");
  }

  @Test
  void hintsAndFormatsTypeSomeColumns() throws IOException {
    Read read =
        read(
            "a.json",
            "{'id':1,'day':'31/01/2026','m':{'k':1},'p':'1.5'}",
            "schemaHints => 'day DATE, m MAP<STRING,INT>, p DECIMAL(4,2)', dateFormat => 'dd/MM/yyyy'");
    assertThat(read.rows).containsExactly("{'id':1,'day':'2026-01-31','m':{'k':1},'p':1.50}");
  }

  @Test
  void cloudFilesInfersOnlyStrings() throws IOException {
    input.write("a.json", "{\"id\":1,\"s\":{\"a\":2}}");
    Read read =
        input.read("cloud_files('@', 'json', map('cloudFiles.schemaLocation', '/x'))", false);
    assertThat(read.rows).containsExactly("{'id':'1','s':'{'a':2}'}");
    assertThat(read.opened.notices()).singleElement().asString().contains("schemaLocation");
  }

  @Test
  void gzipIsReadToItsLastMemberAndRefusedWhenCutShort() throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    for (String member : new String[] {"{\"id\":1}\n", "{\"id\":2}\n"}) {
      try (GZIPOutputStream out = new GZIPOutputStream(bytes)) {
        out.write(member.getBytes(StandardCharsets.UTF_8));
      }
    }
    assertThat(input.write("a.json.gz", bytes.toByteArray()).stream("").rows).hasSize(2);
    input.write("b.json.gz", Arrays.copyOf(bytes.toByteArray(), 15));
    assertThatThrownBy(() -> input.stream(""))
        .isInstanceOf(DataException.class)
        .hasMessageContaining("b.json.gz is damaged");
  }

  @ParameterizedTest
  @ValueSource(strings = {"{'n':1}", "{'n':0.5}", "{'new':null}", "{'v':[]}", "{'s':{'b':1}}"})
  void aGuessGivesWhatInferringFirstGives(String last) throws IOException {
    String usual = "{'n':1,'v':null,'s':{'a':'" + "x".repeat(1000) + "'}}\n";
    input.write("a.json", (usual.repeat(4500) + last).replace('\'', '"'));
    OpenedSource guessed = input.open("STREAM read_files('@')", false);
    assertThat(guessed.isSettled()).isFalse();
    Read inferred = TestInput.read(LocalRounds.run(guessed.settle(), 1));
    Read read = input.stream("");
    assertThat(read.guessFailed).isEqualTo(!last.equals("{'n':1}"));
    assertThat(read.schema()).isEqualTo(inferred.schema());
    assertThat(read.rows).isEqualTo(inferred.rows).hasSize(4501);
  }

  @Test
  void anArrayCutShortBetweenRecordsIsNoticed() throws IOException {
    Read read = input.write("a.json", "[\n{\"a\": 1},\n").stream("");
    assertThat(read.rows).containsExactly("{'a':1}");
    assertThat(read.rejects).containsExactly("malformed_record a.json:1 [");
  }

  @Test
  void theObjectsWithinABrokenRecordAreNoRecords() throws IOException {
    Read read =
        input.write("a.json", "{\n\"a\": oops, \"l\": [\n{\"a\": 9}\n]}\n{\"a\": 3}").stream("");
    assertThat(read.rows).containsExactly("{'a':3}");
    assertThat(read.rejects).hasSize(1);
  }
}
