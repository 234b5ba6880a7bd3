package dev.lakebeam.templates.jobs;

import dev.lakebeam.delta.DeltaTable;
import dev.lakebeam.delta.DeltaTables;
import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.definition.TableNames;
import dev.lakebeam.sdk.internal.sql.Sql;
import dev.lakebeam.templates.internal.kafka.KafkaRecords;
import dev.lakebeam.templates.internal.template.Job;
import dev.lakebeam.templates.internal.template.Template;
import dev.lakebeam.templates.internal.template.TemplateRunner;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.beam.sdk.options.Default;
import org.apache.beam.sdk.options.Description;
import org.apache.beam.sdk.options.PipelineOptions;
import org.apache.beam.sdk.options.Validation;
import org.apache.beam.sdk.values.PCollectionTuple;
import org.joda.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The template {@code kafka-to-delta}: Beam's KafkaIO into {@link DeltaTables#append}. Its offsets
 * are in the runner's checkpoints, not in the table.
 */
public final class KafkaToDelta {
  /** This template, for the command line. */
  public static final Template<Options> TEMPLATE =
      new Template<>(
          "kafka-to-delta",
          "Appends JSON records from Kafka topics to a Delta table, exactly once, as they arrive.",
          Options.class,
          KafkaToDelta::plan);

  /** The template's options. */
  public interface Options extends PipelineOptions {
    @Description("The Kafka brokers, as host:port with commas between them.")
    @Validation.Required
    String getBootstrapServers();

    void setBootstrapServers(String value);

    @Description("The topics, with commas between them.")
    @Validation.Required
    List<String> getTopics();

    void setTopics(List<String> value);

    @Description("The columns to take from each JSON value, such as: id BIGINT, name STRING.")
    @Validation.Required
    String getSchema();

    void setSchema(String value);

    @Description("The folder or URI of the table. Its quarantine is made beside it.")
    @Validation.Required
    String getTable();

    void setTable(String value);

    @Description("Where a job with no checkpoint starts: earliest or latest.")
    @Default.String("earliest")
    String getStartingOffsets();

    void setStartingOffsets(String value);

    @Description(
        "Kafka client settings as a JSON object. Write a password as {{secrets/scope/key}}.")
    @Nullable Map<String, String> getKafkaSettings();

    void setKafkaSettings(@Nullable Map<String, String> value);

    @Description("Hadoop settings for the table's file system, as a JSON object.")
    @Nullable Map<String, String> getFileSystemSettings();

    void setFileSystemSettings(@Nullable Map<String, String> value);

    @Description("The table's partition columns, with commas between them.")
    @Nullable List<String> getPartitionBy();

    void setPartitionBy(@Nullable List<String> value);

    @Description("How long records wait for others to share their file and commit.")
    @Default.String("5 seconds")
    String getCommitInterval();

    void setCommitInterval(String value);
  }

  private KafkaToDelta() {}

  /** Runs the template. */
  public static void main(String[] args) {
    TemplateRunner.main(TEMPLATE, args);
  }

  private static Job plan(Options options) {
    KafkaRecords records =
        new KafkaRecords(
            options.getBootstrapServers(),
            Template.entries("--kafkaSettings", options.getKafkaSettings()),
            options.getTopics(),
            startsAtLatest(options.getStartingOffsets()),
            Sql.columns(options.getSchema(), new Place("--schema", 0)));
    List<String> partitionBy = Objects.requireNonNullElse(options.getPartitionBy(), List.of());
    for (String column : partitionBy) {
      if (!records.rowType().has(column)) {
        throw new DefinitionException(
            "--partitionBy names " + column + ", and the columns are " + records.rowType().names());
      }
    }
    String path = options.getTable().replaceFirst("/+$", "");
    DeltaTables.Write rows = append(path, partitionBy, options);
    DeltaTables.Write poison = append(path + TableNames.QUARANTINE_SUFFIX, List.of(), options);
    return new Job.Graph(
        pipeline -> {
          PCollectionTuple decoded = pipeline.apply("ReadKafka", records);
          decoded.get(KafkaRecords.ROWS).apply("WriteTable", rows);
          decoded.get(KafkaRecords.POISON).apply("WriteQuarantine", poison);
        },
        true);
  }

  private static boolean startsAtLatest(String offsets) {
    if (!offsets.matches("(?i)earliest|latest")) {
      throw new DefinitionException("--startingOffsets is earliest or latest, not " + offsets);
    }
    return offsets.equalsIgnoreCase("latest");
  }

  private static DeltaTables.Write append(String path, List<String> partitionBy, Options options) {
    Map<String, String> settings =
        Template.entries("--fileSystemSettings", options.getFileSystemSettings());
    long millis =
        Sql.duration(options.getCommitInterval(), new Place("--commitInterval", 0)).toMillis();
    return DeltaTables.append(new DeltaTable(path, partitionBy, Map.of(), settings))
        .withCommitInterval(Duration.millis(millis));
  }
}
