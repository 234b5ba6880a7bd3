package dev.lakebeam.templates.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What needs no broker. {@link FlinkClusterTest} runs the template. */
class KafkaToDeltaTest {
  @Test
  void isPortable() throws IOException {
    TemplateChecks.assertPortable(KafkaToDelta.TEMPLATE, with("--schema=id INT"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          --schema=id INTT     | --commitInterval=1 second                     | --schema
          --schema=_offset INT | --commitInterval=1 second                     | _offset is added
          --schema=id INT      | --commitInterval=soon                         | --commitInterval
          --schema=id INT      | --partitionBy=day                             | names day
          --schema=id INT      | --startingOffsets=7                           | earliest or latest
          --schema=id INT      | --kafkaSettings={"enable.auto.commit":"true"} | enable.auto.commit
          """)
  void refusesAWrongCall(String schema, String option, String message) {
    assertThat(TemplateChecks.run(KafkaToDelta.TEMPLATE, with(schema, option)).failed(2))
        .contains(message);
  }

  private static String[] with(String... more) {
    return Stream.concat(
            Stream.of("--bootstrapServers=127.0.0.1:1", "--topics=a,b", "--table=target/unwritten"),
            Stream.of(more))
        .toArray(String[]::new);
  }
}
