package dev.lakebeam.sdk.internal.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One-line JSON objects whose fields mostly keep to a kind, as real ones do. */
public final class RandomJson {
  private static final List<List<String>> SCALARS =
      List.of(
          List.of("0", "-7", "42", "9007199254740993", "9223372036854775807", "null"),
          List.of("1", "2.0", "-0.25", "1e3", "0.30000000000000004", "10000000000000000000"),
          List.of(
              "\"\"",
              "\"a b\"",
              "\"\\\"q\\\\\"",
              "\"é\\u00e9\\ud83d\\ude00\\n\"",
              "\"12\"",
              "\"é \\\"日本\\\" 😀\""),
          List.of("true", "false", "null"));

  private RandomJson() {}

  public static List<String> records(Random random) {
    return Stream.generate(() -> object(random, 0)).limit(1 + random.nextInt(8)).toList();
  }

  static Tokens scan(String json) {
    JsonScanner scanner = new JsonScanner();
    byte[] bytes = json.getBytes(UTF_8);
    assertThat(scanner.scanWhole(bytes, 0, bytes.length)).as(json).isTrue();
    return scanner.tokens();
  }

  private static String object(Random random, int depth) {
    return Stream.of(0, 1, 2, 3, 4, 5)
        .filter(kind -> random.nextInt(3 + depth) < 2)
        .map(
            kind ->
                "\""
                    + (random.nextBoolean() ? "f" : "F")
                    + kind
                    + "\": "
                    + value(random, kind, depth))
        .collect(Collectors.joining(", ", "{", "}"));
  }

  private static String value(Random random, int usualKind, int depth) {
    int kind = random.nextInt(12) == 0 ? random.nextInt(6) : usualKind;
    if (kind == 4 && depth < 3) {
      return object(random, depth + 1);
    } else if (kind == 5 && depth < 3) {
      return Stream.generate(() -> value(random, depth == 0 ? 4 : 1, depth + 1))
          .limit(random.nextInt(3))
          .collect(Collectors.joining(",", "[", "]"));
    }
    List<String> choices = SCALARS.get(kind % SCALARS.size());
    return choices.get(random.nextInt(choices.size()));
  }
}
