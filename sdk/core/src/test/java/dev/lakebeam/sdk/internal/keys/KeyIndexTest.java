package dev.lakebeam.sdk.internal.keys;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakebeam.sdk.internal.batch.BytesVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.types.Primitive;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class KeyIndexTest {
  /** Keys start few and short, may differ only in zeros at their end, and grow in both ways. */
  @Property(tries = 100, seed = "1")
  void keysAreNumberedInTheOrderFirstSeen(@ForAll Random random) {
    KeyIndex index = new KeyIndex();
    Map<String, Integer> numbers = new HashMap<>();
    int longest = 12 + random.nextInt(6);
    for (int batch = 0; batch < 5; batch++) {
      List<String> choices =
          Stream.generate(() -> key(random, longest)).limit(1 + random.nextInt(90)).toList();
      List<String> keys =
          random.ints(random.nextInt(3000), 0, choices.size()).mapToObj(choices::get).toList();
      keys.forEach(key -> numbers.putIfAbsent(key, numbers.size()));

      assertThat(index.add((BytesVector) Vector.of(Primitive.STRING, keys)))
          .isEqualTo(keys.stream().mapToInt(numbers::get).toArray());
    }
  }

  private static String key(Random random, int longest) {
    return random
        .ints(random.nextInt(longest + 1), 0, 8)
        .mapToObj(pick -> pick == 0 ? "a" : "\0")
        .collect(Collectors.joining());
  }
}
