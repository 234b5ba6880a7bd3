package dev.lakebeam.sdk.internal.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lakebeam.sdk.internal.batch.BytesVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.sql.Sql;
import dev.lakebeam.sdk.internal.text.JsonText;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

/** Records that are read in runs give just what they give when each is read alone. */
class SimilarRecordsTest {
  private static final StructType SCHEMA =
      Sql.columns(
          """
          i INT, l BIGINT, d DOUBLE, m DECIMAL(6,2), s STRING, b BOOLEAN, t TIMESTAMP, v VARIANT,
          a ARRAY<INT>, o STRUCT<l: BIGINT, s: STRING, o: STRUCT<d: DOUBLE>>""");

  private static final Map<String, List<String>> VALUES =
      Map.of(
          "i", List.of("7", "0", "-12", "999999999", "2147483647"),
          "l", List.of("1", "12345678", "-123456789012", "9007199254740993"),
          "d", List.of("1.5", "0.25", "-100.125", "3", "1.50", "12345678.9", "1e3", "-0.0"),
          "m", List.of("1.25", "9999.99", "-0.5", "12"),
          "s", List.of("\"a\"", "\"\"", "\"a longer text, {}\"", "\"\\\"q\\\"\"", "\"é\\n\"", "12"),
          "b", List.of("true", "false"),
          "t", List.of("\"2026-01-31T10:00:00Z\"", "\"2026-01-31 10:00:00.5\"", "\"2026-01-31\""),
          "v", List.of("1", "\"x\"", "null"),
          "a", List.of("null", "null", "null", "[1]"),
          "other", List.of("1", "\"x\"", "{\"y\":2}"));

  private static final List<String> ODD_VALUES =
      List.of("null", "\"x\"", "{}", "[]", "1.005", "-0", "true", "NaN", "99999999999999999999");

  @Property(tries = 400, seed = "1")
  void runsChangeNothing(@ForAll long seed) {
    Random random = new Random(seed);
    List<String> records = new Producer(random).records();
    Fit fit = Fit.values()[random.nextInt(Fit.values().length)];
    Decoding decoding = new Decoding(fit, List.of(), random.nextBoolean(), TimeFormats.ISO);
    boolean watched = fit == Fit.INFERRED && random.nextBoolean();

    Reading alone = new Reading(decoding, watched);
    records.forEach(alone::readAlone);
    List<Object> expected = alone.result();

    assertThat(new Reading(decoding, watched).readTexts(records).result()).isEqualTo(expected);
    assertThat(
            new Reading(decoding, watched)
                .readLines(records, random.nextBoolean() ? "\n" : "\r\n")
                .result())
        .isEqualTo(expected);
  }

  @Property(tries = 100, seed = "2")
  void numbersOfAnyLengthHaveTheValuesThatTheJdkReads(@ForAll Random random) {
    List<String> records = new ArrayList<>();
    List<List<Object>> expected = new ArrayList<>();
    for (int i = 0; i < 300; i++) {
      long whole = random.nextLong() >> random.nextInt(Long.SIZE);
      String fraction = BigDecimal.valueOf(whole, random.nextInt(20)).toPlainString();
      BigDecimal money = BigDecimal.valueOf(whole % 1_000_000, 2);
      records.add("{\"l\":%d,\"d\":%s,\"m\":%s}".formatted(whole, fraction, money));
      expected.add(List.of(whole, Double.parseDouble(fraction), money));
    }

    Decoding decoding = new Decoding(Fit.ROUNDED, List.of(), false, TimeFormats.ISO);
    Vector rows = new Reading(decoding, false).readLines(records, "\n").decoder.build();

    assertThat(IntStream.range(0, rows.size()))
        .<Object>map(row -> ((List<?>) rows.get(row)).subList(1, 4))
        .isEqualTo(expected);
  }

  @Test
  void longNamesThatDifferInOneByteAreOtherFields() {
    String name = "a_name_of_well_over_two_words_in_length";
    for (int at = 0; at < name.length(); at++) {
      String other = name.substring(0, at) + 'X' + name.substring(at + 1);
      StructType schema = Sql.columns(name + " INT, " + other + " INT");
      byte[] text = "{\"%s\":1}\n{\"%s\":2}\n".formatted(name, other).repeat(9).getBytes(UTF_8);
      RecordDecoder decoder = new RecordDecoder(schema, Decoding.INFERRED, 100);

      int end = decoder.appendLines(text, 0, text.length, 4);
      decoder.appendLines(text, end, text.length, 4);

      Vector rows = decoder.build();
      assertThat(rows.get(2)).isEqualTo(Arrays.asList(1L, null));
      assertThat(rows.get(3)).isEqualTo(Arrays.asList(null, 2L));
    }
  }

  @Test
  void fieldsThatComeAndGoOrChangePlacesAreReadInRuns() {
    List<String> kinds =
        List.of(
            "{\"i\": 1, \"s\": \"a\", \"o\": {\"l\": 2, \"o\": {}}}",
            "{\"s\": null, \"i\": 3}",
            "{\"i\": 4, \"o\": null}");
    List<String> records = IntStream.range(0, 900).mapToObj(i -> kinds.get(i % 3)).toList();

    Reading reading = new Reading(Decoding.INFERRED, false).readLines(records, "\n");

    assertThat(reading.single).isLessThan(10);
    assertThat(reading.rows().subList(897, 900))
        .containsExactly(
            "{\"i\":1,\"s\":\"a\",\"o\":{\"l\":2,\"o\":{}}}", "{\"i\":3}", "{\"i\":4}");
  }

  @Test
  void aWalkOfKnownStepsThatMeetsAFieldTwiceIsNoRun() {
    List<String> records = new ArrayList<>();
    records.addAll(Collections.nCopies(9, "{\"o\":{\"l\":1},\"i\":2}"));
    records.addAll(Collections.nCopies(9, "{\"i\":2,\"o\":{\"s\":\"a\"}}"));
    records.add("{\"o\":{\"l\":1},\"i\":2,\"o\":{\"s\":\"a\"}}");

    Reading reading = new Reading(Decoding.INFERRED, false).readLines(records, "\n");

    assertThat(reading.notes).containsExactly("18: {\"o\":{\"s\":\"a\"}}");
  }

  /** Writes records in a few layouts, with a fault now and then. */
  private static final class Producer {
    private final Random random;
    private final int oddOneIn;
    private final int absentOneIn;
    private final String space;
    private final List<String> names;

    Producer(Random random) {
      this.random = random;
      oddOneIn = List.of(10, 200, 5000).get(random.nextInt(3));
      absentOneIn = List.of(3, 30, 5000).get(random.nextInt(3));
      space = random.nextBoolean() ? "" : " ";
      names =
          Stream.concat(SCHEMA.names().stream(), Stream.of("other"))
              .filter(name -> random.nextBoolean())
              .collect(Collectors.toCollection(ArrayList::new));
      Collections.shuffle(names, random);
    }

    List<String> records() {
      return Stream.generate(() -> damaged(object(names, 0))).limit(random.nextInt(600)).toList();
    }

    private String object(List<String> fields, int depth) {
      List<String> chosen = new ArrayList<>(fields);
      chosen.removeIf(name -> random.nextInt(absentOneIn) == 0);
      if (isOdd() && !chosen.isEmpty()) {
        chosen.add(random.nextInt(chosen.size()), oneOf(chosen));
      }
      return chosen.stream()
          .map(name -> "\"" + name + "\":" + (isOdd() ? "  " : space) + value(name, depth))
          .collect(Collectors.joining("," + space, "{", "}"));
    }

    private String value(String name, int depth) {
      if (isOdd()) {
        return oneOf(ODD_VALUES);
      } else if (name.equals("o")) {
        return object(depth == 0 ? List.of("l", "s", "o") : List.of("d"), depth + 1);
      }
      return oneOf(VALUES.get(name));
    }

    private String damaged(String record) {
      int at = random.nextInt(record.length());
      return isOdd()
          ? record.substring(0, at)
              + "{}\",:\\0e-. ".charAt(random.nextInt(11))
              + record.substring(at + random.nextInt(2))
          : record;
    }

    private boolean isOdd() {
      return random.nextInt(oddOneIn) == 0;
    }

    private String oneOf(List<String> choices) {
      return choices.get(random.nextInt(choices.size()));
    }
  }

  /** Reads as the product's readers do: in runs where it can, and else alone. */
  private static final class Reading {
    private final JsonScanner scanner = new JsonScanner();
    private final Inference inference = new Inference(SCHEMA, Inference.Rules.DEFAULT);
    private final boolean watched;
    private final RecordDecoder decoder;
    private final List<String> notes = new ArrayList<>();
    private int single;

    Reading(Decoding decoding, boolean watched) {
      this.watched = watched;
      decoder = new RecordDecoder(SCHEMA, decoding, 100, watched ? inference : null);
    }

    void readAlone(String record) {
      single++;
      byte[] bytes = record.getBytes(UTF_8);
      if (!scanner.scanWhole(bytes, 0, bytes.length)) {
        notes.add(decoder.size() + ": malformed");
        return;
      } else if (!decoder.append(scanner.tokens())) {
        notes.add(decoder.size() - 1 + ": " + decoder.rescued(scanner.tokens()));
      }
      if (watched && decoder.wasSurprised()) {
        inference.observe(scanner.tokens());
      }
    }

    Reading readTexts(List<String> records) {
      BytesVector texts = (BytesVector) Vector.of(Primitive.STRING, records);
      for (int row = 0; row < records.size(); row++) {
        row = decoder.appendTexts(texts, row, UnaryOperator.identity());
        if (row < records.size()) {
          readAlone(records.get(row));
        }
      }
      return this;
    }

    Reading readLines(List<String> records, String lineBreak) {
      byte[] text = String.join(lineBreak, records).getBytes(UTF_8);
      for (int at = 0; at < text.length; ) {
        int next = decoder.appendLines(text, at, text.length, 1000);
        if (next == at) {
          next = Words.indexOf('\n', text, at, text.length) + 1;
          readAlone(new String(text, at, next - 1 - at, UTF_8));
        }
        at = next;
      }
      return this;
    }

    List<String> rows() {
      Vector rows = decoder.build();
      return IntStream.range(0, rows.size())
          .mapToObj(row -> JsonText.of(SCHEMA, rows.get(row), false))
          .toList();
    }

    List<Object> result() {
      return List.of(
          notes,
          decoder.reworded(),
          decoder.misfitsByColumn(),
          inference.schema(),
          inference.findings(),
          rows());
    }
  }
}
