package dev.lakebeam.sdk.internal.json;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

/** Eight bytes at a time give what one at a time gives, up to the end of the array. */
class WordsTest {
  @Property(tries = 3000, seed = "1")
  void searches(@ForAll Random random) {
    String usual = random.nextBoolean() ? "0123456789" : "az AZ!#@[`{/:\n";
    String text = text(random, usual, random.nextInt(40));
    byte[] data = text.getBytes(ISO_8859_1);
    int from = random.nextInt(data.length + 1);
    int to = from + random.nextInt(data.length - from + 1);
    String range = text.substring(from, to);

    assertThat(Words.indexOf('\n', data, from, to) - from).isEqualTo((range + "\n").indexOf('\n'));
    assertThat(Words.count('\n', data, from, to))
        .isEqualTo(range.chars().filter(c -> c == '\n').count());
    String digits = range.replaceFirst("(?s)\\D.*", "");
    assertThat(Words.endOfDigits(data, from, to) - from).isEqualTo(digits.length());
    if (!digits.isEmpty() && digits.length() <= 8 && from <= data.length - 8) {
      assertThat(Words.number(data, from, digits.length())).isEqualTo(Long.parseLong(digits));
    }
    int plain = text.substring(from).replaceFirst("(?s)[^ !#-\\[\\]-\\x7f].*", "").length();
    int found = Words.endOfPlainText(data, from, to);
    assertThat(found)
        .isBetween(Math.min(from + plain, Math.min(to, data.length - 7)), from + plain);
  }

  @Test
  void aCountIsNotBoundedByWhatAByteHolds() {
    byte[] data = "\n".repeat(10_003).getBytes(ISO_8859_1);

    assertThat(Words.count('\n', data, 1, data.length)).isEqualTo(10_002);
  }

  @Property(tries = 1000, seed = "2")
  void onlyAsciiLettersChangeCase(@ForAll Random random) {
    String text = text(random, "az AZ@[`{", random.nextInt(30));
    boolean upper = random.nextBoolean();
    byte[] data = text.getBytes(ISO_8859_1);

    boolean ascii = Words.changeCase(data, upper);

    assertThat(ascii).isEqualTo(text.chars().allMatch(c -> c < 0x80));
    assertThat(new String(data, ISO_8859_1).chars())
        .containsExactlyElementsOf(
            text.chars()
                .mapToObj(
                    c ->
                        c >= 0x80 ? c : upper ? Character.toUpperCase(c) : Character.toLowerCase(c))
                .toList());
  }

  @Property(tries = 1000, seed = "3")
  void backslashesAreDropped(@ForAll Random random) {
    String value = text(random, "\"\"a", random.nextInt(40)).replace("\\", "");
    byte[] escaped = value.replace("\"", "\\\"").getBytes(ISO_8859_1);
    byte[] out = new byte[escaped.length];

    int length = Words.dropBackslashes(escaped, 0, escaped.length, out);

    assertThat(Arrays.copyOf(out, length)).isEqualTo(value.getBytes(ISO_8859_1));
  }

  /** Mostly of the usual characters, and else of any byte. */
  private static String text(Random random, String usual, int length) {
    return IntStream.range(0, length)
        .map(
            i ->
                random.nextInt(12) == 0
                    ? random.nextInt(256)
                    : usual.charAt(random.nextInt(usual.length())))
        .mapToObj(Character::toString)
        .collect(Collectors.joining());
  }
}
