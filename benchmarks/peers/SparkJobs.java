import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;

import java.io.File;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.Collectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.Trigger;

/** The comparison's jobs on local Spark with Delta Lake. */
public final class SparkJobs {
  private final SparkSession spark;
  private final Path landing;
  private final Path lake;

  private SparkJobs(Path landing, Path lake) {
    this.landing = landing;
    this.lake = lake;
    spark =
        SparkSession.builder()
            .master("local[*]")
            .config("spark.ui.enabled", false)
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.log.level", "ERROR")
            .config("spark.sql.warehouse.dir", lake.resolve("_warehouse").toString())
            // The defaults of 200 and 50 are for a cluster, and would be unfair on one machine.
            .config("spark.sql.shuffle.partitions", Runtime.getRuntime().availableProcessors())
            .config("spark.databricks.delta.snapshotPartitions", 1)
            .config("spark.sql.extensions", "io.delta.sql.DeltaSparkSessionExtension")
            .config(
                "spark.sql.catalog.spark_catalog",
                "org.apache.spark.sql.delta.catalog.DeltaCatalog")
            .getOrCreate();
  }

  /** Takes a job, its input, the lake and the round. */
  public static void main(String[] args) throws Exception {
    SparkJobs jobs = new SparkJobs(Path.of(args[1]), Path.of(args[2]));
    switch (args[0]) {
      case "ingest" -> jobs.ingest();
      case "multiplex" -> jobs.multiplex();
      case "gold" -> jobs.gold();
      case "windows", "dedup", "dedup-forever", "join" -> jobs.stream(args[0]);
      default -> jobs.changes(args[3], args[0].equals("merge"));
    }
    jobs.spark.stop();
  }

  private void save(Dataset<Row> rows, String table) {
    rows.write().format("delta").save(lake.resolve(table).toString());
  }

  private void ingest() {
    Dataset<Row> orders =
        spark
            .read()
            .schema(
                "id LONG, user_id LONG, email STRING, country STRING, amount DOUBLE, ts TIMESTAMP")
            .json(landing.toString())
            .selectExpr("id", "user_id", "lower(email) AS email", "country", "amount", "ts")
            .cache();
    String good = "email IS NOT NULL AND amount > 10";
    save(orders.where(good), "t");
    save(orders.where("NOT (" + good + ")"), "t_quarantine");
  }

  private void multiplex() {
    Dataset<Row> events =
        spark.read().schema("topic STRING, payload STRING").json(landing.toString()).cache();
    for (Row topic : events.select("topic").distinct().collectAsList()) {
      Dataset<String> payloads =
          events.where(col("topic").equalTo(topic.get(0))).select("payload").as(Encoders.STRING());
      save(spark.read().json(payloads), "bronze_" + topic.get(0));
    }
  }

  private void gold() {
    String query =
        """
        SELECT segment, country, to_date(ts) AS day, count(*) AS n, sum(id) AS ids, sum(amount) AS amount
        FROM delta.`%s/orders` JOIN delta.`%<s/users` USING (user_id) WHERE amount >= 250 GROUP BY ALL
        """;
    save(spark.sql(query.formatted(landing)), "t");
  }

  /** One query takes the whole backlog, four files of each stream at a time. */
  private void stream(String job) throws Exception {
    Dataset<Row> a = events("a");
    Dataset<Row> result =
        switch (job) {
          case "windows" ->
              a.groupBy(expr("window(ts, '1 minute')"), col("page"))
                  .agg(expr("count(*) AS events"), expr("sum(n) AS total"))
                  .selectExpr("window.start", "page", "events", "total");
          case "dedup" -> a.dropDuplicates("id", "ts");
          case "dedup-forever" -> {
            // The default store holds every key on the heap.
            spark
                .conf()
                .set(
                    "spark.sql.streaming.stateStore.providerClass",
                    "org.apache.spark.sql.execution.streaming.state.RocksDBStateStoreProvider");
            yield a.dropDuplicates("id");
          }
          default ->
              a.join(
                      events("b"),
                      expr("a.id = b.id AND b.ts BETWEEN a.ts AND a.ts + INTERVAL 1 MINUTE"))
                  .selectExpr("a.n", "a.id", "b.page", "b.ts");
        };
    result
        .writeStream()
        .format("delta")
        .option("checkpointLocation", lake.resolve("_checkpoint").toString())
        .trigger(Trigger.AvailableNow())
        .start(lake.resolve("t").toString())
        .awaitTermination();
  }

  private Dataset<Row> events(String name) {
    return spark
        .readStream()
        .schema("n LONG, id STRING, page LONG, ts TIMESTAMP")
        .option("maxFilesPerTrigger", 4)
        .parquet(landing.resolve(name).toString())
        .withWatermark("ts", "1 minute")
        .as(name);
  }

  /** With {@code distinct}, no key has two changes in a round. */
  private void changes(String round, boolean distinct) {
    for (File source : landing.toFile().listFiles()) {
      spark.read().parquet(source + "/" + round).createOrReplaceTempView("given");
      Dataset<Row> latest =
          distinct
              ? spark.table("given")
              : spark
                  .sql(
                      "SELECT *, row_number() OVER (PARTITION BY id ORDER BY seq DESC) n FROM given")
                  .where("n = 1")
                  .drop("n");
      if (round.equals("0")) {
        save(latest.where("op <> 'D'").drop("op"), source.getName());
        continue;
      }
      latest.createOrReplaceTempView("latest");
      String[] stored = latest.drop("op").columns();
      spark.sql(
          """
          MERGE INTO delta.`%s` old USING latest new ON old.id = new.id
          WHEN MATCHED AND new.op = 'D' AND new.seq > old.seq THEN DELETE
          WHEN MATCHED AND new.seq > old.seq THEN UPDATE SET *
          WHEN NOT MATCHED AND new.op <> 'D' THEN INSERT (%s) VALUES (%s)
          """
              .formatted(
                  lake.resolve(source.getName()),
                  String.join(", ", stored),
                  Arrays.stream(stored).map("new."::concat).collect(Collectors.joining(", "))));
    }
  }
}
