package dev.lakebeam.sdk.internal.text;

import static dev.lakebeam.sdk.internal.types.Primitive.BOOLEAN;
import static dev.lakebeam.sdk.internal.types.Primitive.DATE;
import static dev.lakebeam.sdk.internal.types.Primitive.FLOAT;
import static dev.lakebeam.sdk.internal.types.Primitive.INT;
import static dev.lakebeam.sdk.internal.types.Primitive.TIMESTAMP;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lakebeam.sdk.internal.batch.VectorBuilder;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.DecimalType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class TextParserTest {
  private final TextParser parser = new TextParser();

  @Property(seed = "1")
  void readsNumbersAsJavaDoes(@ForAll long whole, @ForAll Random random) {
    BigDecimal number = BigDecimal.valueOf(whole >> random.nextInt(64), random.nextInt(-3, 25));
    String text = random.nextBoolean() ? number.toPlainString() : number.toString();
    byte[] bytes = ("x" + text + "x").getBytes(UTF_8);

    assertThat(parser.parseDouble(bytes, 1, bytes.length - 1)).isTrue();
    assertThat(parser.doubleValue()).isEqualTo(Double.parseDouble(text));
    assertThat(TextParser.parseDecimal(bytes, 1, bytes.length - 1)).isEqualTo(new BigDecimal(text));
  }

  @Property(seed = "1")
  void readsExactlyTheIntegersThatFit(
      @ForAll long near, @ForAll byte step, @ForAll boolean longer) {
    BigInteger number =
        BigInteger.valueOf(near)
            .multiply(longer ? BigInteger.TEN : BigInteger.ONE)
            .add(BigInteger.valueOf(step));
    byte[] bytes = number.toString().getBytes(UTF_8);

    Long parsed = parser.parseLong(bytes, 0, bytes.length) ? parser.longValue() : null;

    assertThat(parsed).isEqualTo(number.bitLength() < Long.SIZE ? number.longValue() : null);
  }

  @Property(seed = "1")
  void readsTheTimestampsThatItWrites(@ForAll Random random) {
    long micros = random.nextLong() >> random.nextInt(1, 20);
    byte[] bytes = ValueText.of(TIMESTAMP, micros).getBytes(UTF_8);

    assertThat(parser.parseTimestamp(bytes, 0, bytes.length)).isTrue();
    assertThat(parser.longValue()).isEqualTo(micros);
  }

  /** A space before it keeps a timestamp from the shortcut for those written in full. */
  @Property(tries = 5000, seed = "1")
  void readsATimestampInFullAsInAnyOtherForm(@ForAll Random random) {
    List<String> endings = List.of("", "Z", ".5", ".1234567Z", "+02:00", " UTC", " Z ", "1", ".");
    StringBuilder text =
        new StringBuilder("2024-02-29T23:59:59" + endings.get(random.nextInt(endings.size())));
    for (int edits = random.nextInt(3); edits > 0; edits--) {
      text.setCharAt(random.nextInt(19), "00123469/:- T".charAt(random.nextInt(13)));
    }

    assertThat(timestampOf(text.toString())).as("%s", text).isEqualTo(timestampOf(" " + text));
  }

  private Long timestampOf(String text) {
    byte[] bytes = text.getBytes(UTF_8);
    return parser.parseTimestamp(bytes, 0, bytes.length) ? parser.longValue() : null;
  }

  @Property(seed = "1")
  void appendsOneValueOrNoneWhateverTheText(@ForAll Random random) {
    String alphabet = "0011229--::.. TZe+é";
    StringBuilder text =
        new StringBuilder("2024-02-03 04:05:06.7".substring(0, random.nextInt(22)));
    random
        .ints(random.nextInt(8), 0, alphabet.length())
        .forEach(i -> text.append(alphabet.charAt(i)));
    byte[] bytes = text.toString().getBytes(UTF_8);

    for (DataType type : List.of(BOOLEAN, INT, FLOAT, new DecimalType(9, 2), DATE, TIMESTAMP)) {
      VectorBuilder out = VectorBuilder.of(type, 1);
      boolean valid = parser.append(out, bytes, 0, bytes.length);
      assertThat(out.size()).isEqualTo(valid ? 1 : 0);
    }
  }
}
