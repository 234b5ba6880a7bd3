package dev.lakebeam.templates.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakebeam.delta.internal.storage.Location;
import dev.lakebeam.templates.Checkout;
import dev.lakebeam.templates.internal.cli.Shell;
import dev.lakebeam.transforms.internal.kafka.TestBroker;
import dev.lakebeam.transforms.internal.refresh.TestLake;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DebeziumToDeltaTest {
  @TempDir Path folder;

  @Test
  void theExampleGivesItsTablesTriggeredAndIsPortableWhenContinuous() throws Exception {
    TestBroker broker = TestBroker.shared();
    broker.createTopic("shop.all", 2);
    broker.send(
        Files.readAllLines(Checkout.ROOT.resolve("templates/examples/debezium/records.tsv"))
            .stream()
            .map(line -> line.split("\t", -1))
            .map(parts -> new ProducerRecord<>("shop.all", parts[0], parts[1]))
            .toList());
    String servers = "--bootstrapServers=" + broker.servers();
    String topics = "--topicPattern=shop\\..*";
    String storage = "--storage=" + folder;

    Shell.Result result =
        TemplateChecks.run(
            DebeziumToDelta.TEMPLATE, servers, topics, storage, "--maxOffsetsPerTrigger=4");

    assertThat(result.status()).as("%s", result).isZero();
    TestLake lake = new TestLake(folder, Location.of(folder));
    assertThat(lake.rows("public_customers")).containsExactly("1|Ada King|Prefers email");
    assertThat(lake.rows("public_orders")).containsExactly("10|1|shipped");
    TemplateChecks.assertPortable(
        DebeziumToDelta.TEMPLATE, servers, topics, storage, "--continuous");
  }
}
