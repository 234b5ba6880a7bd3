package dev.lakebeam.sdk.internal.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lakebeam.sdk.internal.batch.BytesVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.sql.Sql;
import dev.lakebeam.sdk.internal.sql.TestSql;
import dev.lakebeam.sdk.internal.text.JsonText;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RecordDecoderTest {
  private static final ObjectMapper MAPPER =
      new ObjectMapper().enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          INFERRED | BIGINT              | 1.5                       | null          | 1.5
          INFERRED | BIGINT              | "1"                       | null          | "1"
          INFERRED | DOUBLE              | 9007199254740993          | null          | 9007199254740993
          INFERRED | STRING              | {"a": [1.50]}             | "{\\"a\\": [1.50]}" |
          INFERRED | STRING              | 'it\\'s'                  | "it's"        |
          INFERRED | STRING              | "\\"José\\" 日本"          | "\\"José\\" 日本" |
          INFERRED | STRING              | "a\\ud83d"                | null          | "a\\\\ud83d"
          ROUNDED  | STRING              | "a\\ud83d"                | "a?"          |
          INFERRED | STRUCT<a:INT,b:INT> | {"a":1,"b":"x","c":[2]}   | {"a":1}       | {"b":"x","c":[2]}
          INFERRED | STRUCT<a:INT>       | {"a":1,"A":2}             | {"a":1}       | {"A":2}
          INFERRED | ARRAY<INT>          | [1,"x"]                   | null          | [1,"x"]
          INFERRED | ARRAY<STRUCT<a:INT>> | [{"a":1},{"a":"x"}]      | [{"a":1},{}]  | [{"a":1},{"a":"x"}]
          DECLARED | INT                 | 3000000000                | null          | 3000000000
          DECLARED | INT                 | NaN                       | null          | "NaN"
          DECLARED | FLOAT               | 1e39                      | null          | 1e39
          DECLARED | FLOAT               | 1.00000017881393432617187499 | 1.0000001  |
          DECLARED | DOUBLE              | 0.50000000000000000001    | 0.5           |
          DECLARED | DECIMAL(5,2)        | "1.500"                   | 1.50          |
          DECLARED | DECIMAL(5,2)        | 1.005                     | null          | 1.005
          DECLARED | DECIMAL(5,2)        | 1e9999                    | null          | 1e9999
          DECLARED | DATE                | "2026-01-31T00:00:00"     | "2026-01-31"  |
          DECLARED | DATE                | "2026-01-31 10:00:00"     | null          | "2026-01-31 10:00:00"
          DECLARED | DATE                | "2026"                    | null          | "2026"
          DECLARED | TIMESTAMP           | 1767225600000             | null          | 1767225600000
          DECLARED | BINARY              | "aGk="                    | "aGk="        |
          DECLARED | MAP<INT,BOOLEAN>    | {"1":true,"2":null}       | {"1":true,"2":null} |
          DECLARED | MAP<INT,BOOLEAN>    | {"1":true,"2":3}          | null          | {"1":true,"2":3}
          ROUNDED  | DECIMAL(5,2)        | 1.005                     | 1.01          |
          ROUNDED  | STRUCT<a:INT>       | {"a":1,"a":2}             | {"a":2}       |
          """)
  void aValueFitsOrIsRescued(Fit fit, String type, String json, String value, String rescued) {
    StructType schema = Sql.columns("v " + type);
    RecordDecoder decoder =
        new RecordDecoder(schema, new Decoding(fit, List.of(), true, TimeFormats.ISO), 0);
    Tokens record = RandomJson.scan("{\"v\": " + json + "}");
    assertThat(decoder.append(record) ? null : decoder.rescued(record))
        .isEqualTo(rescued == null ? null : "{\"v\":" + rescued + "}");
    assertThat(JsonText.of(schema, decoder.build().get(0), false))
        .isEqualTo(value.equals("null") ? "{}" : "{\"v\":" + value + "}");
  }

  @Test
  void aColumnOfTextsTellsMalformedRowsFromMisfits() {
    Vector texts =
        Vector.of(
            Primitive.STRING,
            Arrays.asList("[{\"a\":1}]", "{\"a\":2}", "[{\"a\":\"x\"}]", "[{", "[1]", " ", null));
    JsonColumns.Parsed parsed =
        JsonColumns.parse(
            (BytesVector) texts, TestSql.type("ARRAY<STRUCT<a:INT>>"), TimeFormats.ISO);
    assertThat(parsed.values().get(1)).isEqualTo(List.of(List.of(2L)));
    assertThat(parsed.misfits().stream()).containsExactly(2);
    assertThat(parsed.malformed().stream()).containsExactly(3, 4);
  }

  @Property(tries = 2000, seed = "3")
  void numbersAreReadAsTheJdkReadsThem(@ForAll long seed) {
    Random random = new Random(seed);
    BigDecimal number =
        BigDecimal.valueOf(random.nextLong() >> random.nextInt(64), random.nextInt(60) - 30);
    byte[] text =
        (random.nextBoolean() ? number.toString() : number.toPlainString()).getBytes(UTF_8);
    Numeral numeral = new Numeral();
    assertThat(numeral.read(text, 0, text.length)).isTrue();
    assertThat(numeral.decimal()).isEqualByComparingTo(number);
    assertThat(numeral.doubleValue()).isEqualTo(Double.parseDouble(number.toString()));
    assertThat(numeral.floatValue()).isEqualTo(Float.parseFloat(number.toString()));
    assertThat(numeral.fractionDigits())
        .isEqualTo(Math.max(0, number.stripTrailingZeros().scale()));
  }

  /** One scanner takes damaged records in turn, each inside a larger array. */
  @Property(tries = 300, seed = "4")
  void damagedRecordsAreJudgedAsJacksonJudgesThem(@ForAll long seed) throws IOException {
    Random random = new Random(seed);
    JsonScanner scanner = new JsonScanner();
    for (String record : RandomJson.records(random)) {
      StringBuilder text = new StringBuilder(record);
      for (int edits = random.nextInt(3); edits > 0 && text.length() > 1; edits--) {
        int at = random.nextInt(text.length());
        text.replace(
            at, at + random.nextInt(2), "" + "{}[]\",:\\0e-.\t ".charAt(random.nextInt(14)));
      }
      byte[] padded = ("\"}" + text + "\"}]").getBytes(UTF_8);
      JsonNode expected = parseOrNull(text.toString());
      boolean scanned = scanner.scanWhole(padded, 2, padded.length - 3);
      assertThat(scanned).as("%s", text).isEqualTo(expected != null && expected.isContainerNode());
      if (scanned && scanner.tokens().isObject()) {
        RecordDecoder decoder = new RecordDecoder(Sql.columns("f2 STRING"), Decoding.INFERRED, 1);
        decoder.append(scanner.tokens());
        assertThat(MAPPER.readTree(decoder.rescued(scanner.tokens())).isObject()).isTrue();
        if (expected.path("f2").isTextual()) {
          String value = expected.get("f2").textValue();
          assertThat(decoder.build().get(0))
              .isEqualTo(Arrays.asList(UTF_8.newEncoder().canEncode(value) ? value : null));
        }
      }
    }
  }

  @Test
  void deepNestingAndBadUtf8AreMalformed() {
    byte[] deep = "[".repeat(100_000).getBytes(UTF_8);
    byte[] overlong = {'[', '"', (byte) 0xc0, (byte) 0x80, '"', ']'};
    JsonScanner scanner = new JsonScanner();
    assertThat(scanner.scan(deep, 0, deep.length)).isEqualTo(JsonScanner.MALFORMED);
    assertThat(scanner.scan(overlong, 0, overlong.length)).isEqualTo(JsonScanner.MALFORMED);
  }

  private static JsonNode parseOrNull(String text) {
    try {
      return MAPPER.readTree(text.getBytes(UTF_8));
    } catch (IOException malformed) {
      return null;
    }
  }
}
