package dev.lakebeam.templates.examples;

import dev.lakebeam.sdk.internal.sql.Sql;
import dev.lakebeam.templates.internal.kafka.KafkaRecords;
import dev.lakebeam.templates.internal.template.Job;
import dev.lakebeam.templates.internal.template.Template;
import dev.lakebeam.templates.internal.template.TemplateRunner;
import dev.lakebeam.transforms.AutoCdc;
import dev.lakebeam.transforms.Expect;
import java.util.List;
import java.util.Map;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.io.kafka.KafkaIO;
import org.apache.beam.sdk.options.Description;
import org.apache.beam.sdk.options.PipelineOptions;
import org.apache.beam.sdk.options.Validation;
import org.apache.beam.sdk.schemas.transforms.Select;
import org.apache.beam.sdk.transforms.Flatten;
import org.apache.beam.sdk.transforms.ToJson;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionList;
import org.apache.beam.sdk.values.PCollectionTuple;
import org.apache.beam.sdk.values.Row;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * Cleans a change feed from Kafka to Kafka, with no table. Events such as <code>{"id": 1, "city":
 * "Oslo", "op": "U", "lsn": 7}</code> come in late and repeated; only real changes go out, each
 * with a {@code _change_number} that orders it. The topic of rejects gets the place of each bad
 * event.
 */
public final class CustomersFromKafka {
  /** The example, with a template's handling of options and runners. */
  public static final Template<Options> TEMPLATE =
      new Template<>(
          "customers-from-kafka",
          "Turns change events into row changes, in Beam state.",
          Options.class,
          options -> new Job.Graph(pipeline -> build(pipeline, options), true));

  /** The example's options. */
  public interface Options extends PipelineOptions {
    @Description("The Kafka brokers, as host:port.")
    @Validation.Required
    String getBootstrapServers();

    void setBootstrapServers(String value);

    @Description(
        "The topic of events. The job writes to this name with .changes and .rejects added.")
    @Validation.Required
    String getTopic();

    void setTopic(String value);
  }

  private CustomersFromKafka() {}

  /** Runs until it is stopped. */
  public static void main(String[] args) {
    TemplateRunner.main(TEMPLATE, args);
  }

  private static void build(Pipeline pipeline, Options options) {
    PCollectionTuple records =
        pipeline.apply(
            new KafkaRecords(
                options.getBootstrapServers(),
                Map.of(),
                List.of(options.getTopic()),
                false,
                Sql.columns("id BIGINT, city STRING, op STRING, lsn BIGINT")));
    Expect.Result events =
        records
            .get(KafkaRecords.ROWS)
            .apply(Expect.that("placed", "id IS NOT NULL AND lsn IS NOT NULL").orQuarantine());

    events
        .valid()
        .apply(
            AutoCdc.keys("id").sequenceBy("lsn").deleteWhen("op = 'D'").withColumns("id", "city"))
        .apply("ChangesToJson", ToJson.of())
        .apply("WriteChanges", writeTo(options, ".changes").values());

    PCollectionList.of(reject("Poison", records.get(KafkaRecords.POISON)))
        .and(reject("Unplaced", events.quarantined()))
        .apply(Flatten.pCollections())
        .apply("WriteRejects", writeTo(options, ".rejects").values());
  }

  private static PCollection<String> reject(String name, PCollection<Row> rows) {
    return rows.apply(name, Select.<Row>fieldNames("_partition", "_offset", "_violations"))
        .apply(name + "ToJson", ToJson.of());
  }

  private static KafkaIO.Write<Void, String> writeTo(Options options, String suffix) {
    return KafkaIO.<Void, String>write()
        .withBootstrapServers(options.getBootstrapServers())
        .withTopic(options.getTopic() + suffix)
        .withValueSerializer(StringSerializer.class);
  }
}
