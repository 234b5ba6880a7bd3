package dev.lakebeam.transforms.internal.target;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.UUID;
import org.junit.jupiter.api.Test;

class RecordNamesTest {
  @Test
  void anIdIsTheNameBasedUuidThatStoredQuarantinesHave() {
    RecordNames names = new RecordNames(100);
    for (int line = 0; line < 100; line++) {
      names.addBySource("in/é.json:" + line);
    }

    for (int line = 0; line < 100; line++) {
      UUID expected = UUID.nameUUIDFromBytes(("in/é.json:" + line).getBytes(UTF_8));
      assertThat(names.ids().get(line)).isEqualTo(expected.toString());
    }
  }
}
