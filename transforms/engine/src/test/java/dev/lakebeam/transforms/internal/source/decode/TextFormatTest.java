package dev.lakebeam.transforms.internal.source.decode;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.internal.batch.Batches;
import dev.lakebeam.sdk.internal.formats.CsvOptions;
import dev.lakebeam.sdk.internal.json.Decoding;
import dev.lakebeam.sdk.internal.json.RandomJson;
import dev.lakebeam.sdk.internal.json.Tokens;
import dev.lakebeam.sdk.internal.sql.Sql;
import dev.lakebeam.sdk.internal.storage.Location;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TextFormatTest {
  private static final TextFormat CSV =
      new CsvFormat(
          new CsvOptions(true, ",", '"', CsvOptions.NONE, 0, "", true, null),
          List.of(),
          false,
          CsvAsides.Choice.DETECT);

  @TempDir Path folder;

  private static final class Records implements RecordSink {
    final List<String> all = new ArrayList<>();
    final StringBuilder text = new StringBuilder();
    final RecordBatcher decoder =
        new RecordBatcher(Sql.columns("a STRING, b STRING"), Decoding.INFERRED, 0);

    @Override
    public void header(Tokens columns) {}

    @Override
    public void record(Tokens record, byte[] bytes, int from, int to, long line) {
      decoder.appendRescuing(record);
      add("record", bytes, from, to, line);
    }

    @Override
    public void malformed(byte[] bytes, int from, int to, long line) {
      add("malformed", bytes, from, to, line);
    }

    private void add(String kind, byte[] bytes, int from, int to, long line) {
      String record = new String(bytes, from, to - from, UTF_8);
      all.add(kind + " " + line + " " + record);
      text.append(record);
    }
  }

  private TextFile file(String text) throws IOException {
    Path path = Files.writeString(folder.resolve("file"), text);
    return new TextFile(Location.of(path), Files.size(path), UTF_8);
  }

  /** Reads a text whole and in ranges, which must agree. */
  private Records read(TextFormat format, String text, int rangeBytes) throws IOException {
    TextFile file = file(text);
    Records whole = new Records();
    format.read(file, TextRange.whole(file.size()), whole);
    Records pieces = new Records();
    for (TextRange range : split(format, file, rangeBytes)) {
      format.read(file, range, pieces);
    }
    assertThat(pieces.all).as("in ranges of %d bytes", rangeBytes).isEqualTo(whole.all);
    return whole;
  }

  private static String noise(Random random, String alphabet, int length) {
    return random
        .ints(length, 0, alphabet.length())
        .mapToObj(at -> alphabet.substring(at, at + 1))
        .collect(Collectors.joining());
  }

  @Test
  void quotedValuesSurviveWindowsAndSplits() throws IOException {
    Random random = new Random(1);
    List<List<Object>> rows = new ArrayList<>();
    StringBuilder csv = new StringBuilder("\uFEFFa,b\r\n");
    while (csv.length() < 900_000) {
      String value = noise(random, "ab é,\"\n\r\\", 1 + random.nextInt(40));
      csv.append(rows.size()).append(",\"").append(value.replace("\"", "\"\"")).append("\"\r\n");
      rows.add(List.of("" + rows.size(), value));
    }
    assertThat(split(CSV, file(csv.toString()), 300_000)).hasSize(3);
    assertThat(Batches.rows(read(CSV, csv.toString(), 300_000).decoder.build().rows()))
        .isEqualTo(rows);
  }

  @Test
  void noCsvTextVanishesHoweverItIsCut() throws IOException {
    for (int seed = 0; seed < 200; seed++) {
      Random random = new Random(seed);
      // A line of separators alone is blank, and so is given a value.
      String body =
          noise(random, "xxx,,\"\n\n\r\\ ", random.nextInt(200)).replaceAll("(?m)^,+$", "$0x");
      Records records = read(CSV, "a,b\n" + body, 1 + random.nextInt(60));
      assertThat(records.text.toString().replaceAll("\\s", ""))
          .isEqualTo(body.replaceAll("\\s", ""));
    }
  }

  @Test
  void noJsonTextVanishesHoweverItIsDamaged() throws IOException {
    for (int seed = 0; seed < 300; seed++) {
      Random random = new Random(seed);
      List<String> lines = RandomJson.records(random);
      StringBuilder json = new StringBuilder(String.join("\n", lines));
      for (int edits = random.nextInt(5); edits > 0; edits--) {
        int at = random.nextInt(json.length());
        json.replace(at, at + random.nextInt(2), noise(random, "{}[]\",:\\\n", 1));
      }
      Records records =
          read(
              new JsonFormat(seed % 3 == 0 ? true : null),
              json.toString(),
              1 + random.nextInt(200));
      assertThat(records.text.toString().replaceAll("[\\s,\\[\\]]", ""))
          .isEqualTo(json.toString().replaceAll("[\\s,\\[\\]]", ""));
    }
  }

  @Test
  void noPartOfABrokenJsonRecordPassesForARecord() throws IOException {
    String inText = "{\"a\":\"x}{'a':'wrong'}{ \\q\"}";
    String inArray = "{\"a\":[{\"a\":1}{\"a\":2}{\"a\":3}]}";

    Records records = read(new JsonFormat(false), inText + "\n" + inArray + "{\"a\":4}\n", 1000);

    assertThat(records.all)
        .containsExactly("malformed 1 " + inText, "malformed 2 " + inArray, "record 2 {\"a\":4}");
  }

  @Test
  void linesKeepTheirNumbersAcrossRanges() throws IOException {
    String json =
        IntStream.range(0, 30_000)
            .mapToObj(i -> "{\"a\":\"" + i + "\"}\r\n")
            .collect(Collectors.joining());
    assertThat(split(new JsonFormat(null), file(json), 100_000)).hasSize(4);
    assertThat(read(new JsonFormat(null), json, 100_000).all)
        .endsWith("record 30000 {\"a\":\"29999\"}");
    assertThat(read(new LineFormat("a"), json, 100_000).all).hasSize(30_000);
  }

  @Test
  void aRecordPastTheLimitIsRefused() throws IOException {
    Path path = folder.resolve("endless");
    try (RandomAccessFile sparse = new RandomAccessFile(path.toFile(), "rw")) {
      sparse.setLength(2L * TextWindow.MAX_RECORD_BYTES);
    }
    TextFile file = new TextFile(Location.of(path), Files.size(path), UTF_8);
    assertThatThrownBy(
            () -> new JsonFormat(null).read(file, TextRange.whole(file.size()), new Records()))
        .isInstanceOf(DataException.class)
        .hasMessageContainingAll("endless:1", "32 MB");
  }

  private static List<TextRange> split(TextFormat format, TextFile file, long bytes)
      throws IOException {
    return format.split(file, TextRange.whole(file.size()), bytes);
  }
}
