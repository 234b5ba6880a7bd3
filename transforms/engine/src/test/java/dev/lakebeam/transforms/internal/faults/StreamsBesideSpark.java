package dev.lakebeam.transforms.internal.faults;

import dev.lakebeam.transforms.internal.refresh.TestLake;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.assertj.core.api.SoftAssertions;

/**
 * Gives the same batches, late rows included, to Lakebeam and to Spark Structured Streaming. What
 * Spark drops goes to our quarantine, so the tables must be equal after each batch.
 */
record StreamsBesideSpark(Spark spark, TestLake lake) {
  private static final int BATCHES = 3;
  private static final String COLUMNS = "side STRING, k INT, v INT, second INT";

  /** The half second keeps times off the watermark, where Spark's joins are a millisecond apart. */
  private static final String STREAM =
      "(SELECT * FROM (SELECT k, v, timestamp_seconds(second) AS ts FROM %s WHERE side = '$1') WATERMARK ts DELAY OF INTERVAL 10500 MILLISECONDS)";

  private static final String NEAR =
      " r ON l.k = r.k AND r.ts BETWEEN l.ts - INTERVAL 2 SECONDS AND l.ts + INTERVAL 6 SECONDS";

  private static final List<Query> QUERIES =
      List.of(
          // Spark's SQL takes DISTINCT for an aggregate, whose rows wait for the watermark.
          new Query("SELECT DISTINCT k, ts FROM $a", "append SELECT k, ts FROM once"),
          // Spark drops late rows only if their time is still read afterwards.
          new Query(
              "SELECT v FROM $a QUALIFY row_number() OVER (PARTITION BY v ORDER BY ts) = 1",
              "append SELECT v FROM firsts WHERE unix_seconds(ts) > 0"),
          new Query(
              "SELECT k, sum(v) AS s FROM $a GROUP BY k",
              "complete SELECT k, sum(v) AS s FROM $a GROUP BY k"),
          Query.of(
              "SELECT window.start, k, count(*) AS n, sum(v) AS s FROM $a GROUP BY window(ts, '20 seconds', '10 seconds', '3 seconds'), k"),
          Query.of(
              "SELECT k, session_window.start, session_window.end, count(*) AS n FROM $a GROUP BY k, session_window(ts, '4 seconds')"),
          Query.of(
              "SELECT window.start, max(n) AS n FROM (SELECT window AS w, count(*) AS n FROM $a GROUP BY window(ts, '10 seconds')) GROUP BY window(window_time(w), '30 seconds')"),
          Query.of("SELECT l.ts, r.v FROM $a l JOIN $b" + NEAR),
          Query.of("SELECT l.ts, r.ts AS other FROM $a l LEFT JOIN $b" + NEAR),
          // Spark's full join of streams matches NULL keys with each other, unlike its batch join.
          Query.of(
              "SELECT l.ts, r.ts AS other FROM $a l FULL JOIN $b" + NEAR.replace(".k", ".v % 4")),
          Query.of("SELECT l.ts, l.v FROM $a l LEFT SEMI JOIN $b" + NEAR));

  /**
   * @param its Spark's output mode, and its query
   */
  private record Query(String ours, String its) {
    static Query of(String both) {
      return new Query(both, "append " + both);
    }
  }

  void compare() throws IOException {
    Files.createDirectories(lake.input("events"));
    spark.sql(lake, "!files events " + lake.input("events") + " " + COLUMNS);
    spark.sql(lake, over("events", "!firsts once k,ts SELECT * FROM $a"));
    spark.sql(lake, over("events", "!firsts firsts v SELECT * FROM $a"));
    StringBuilder pipeline =
        new StringBuilder(
            "CREATE STREAMING TABLE events AS SELECT * FROM STREAM read_files('@in/events', format => 'csv', header => false, schema => '%s');"
                .formatted(COLUMNS));
    SoftAssertions softly = new SoftAssertions();
    try {
      for (int i = 0; i < QUERIES.size(); i++) {
        Query query = QUERIES.get(i);
        pipeline.append(
            "CREATE STREAMING TABLE s%d AS %s;".formatted(i, over("STREAM events", query.ours)));
        spark.sql(lake, "!start s" + i + " " + over("events", query.its));
      }
      lake.declare(pipeline.toString());
      Random random = new Random(1);
      for (int batch = 0; batch < BATCHES; batch++) {
        deliver(batch, random);
        lake.refresh();
        spark.sql(lake, "!await");
        for (int i = 0; i < QUERIES.size(); i++) {
          softly
              .assertThat(lake.rows("s" + i))
              .as("after batch %d: %s", batch, QUERIES.get(i).ours)
              .isEqualTo(spark.sql(lake, "SELECT * FROM s" + i));
        }
      }
    } finally {
      spark.sql(lake, "!stop");
    }
    for (int i = 0; i < QUERIES.size(); i++) {
      softly.assertThat(lake.rows("s" + i)).as(QUERIES.get(i).ours).isNotEmpty();
      if (QUERIES.get(i).its.startsWith("append")) {
        softly
            .assertThat(lake.snapshot("s" + i + "_quarantine"))
            .as(QUERIES.get(i).ours)
            .isNotNull();
      }
    }
    softly.assertAll();
  }

  private static String over(String source, String query) {
    return query.replaceAll("\\$([ab])", STREAM.formatted(source));
  }

  /** Each batch covers 40 seconds, and one event in four is up to 45 seconds behind. */
  private void deliver(int batch, Random random) throws IOException {
    String[] lines =
        IntStream.range(0, 80)
            .mapToObj(
                i ->
                    "%s,%s,%d,%d"
                        .formatted(
                            i % 2 == 0 ? "a" : "b",
                            random.nextInt(10) == 0 ? "" : random.nextInt(4),
                            random.nextInt(50),
                            100
                                + 40 * batch
                                + i / 2
                                - (random.nextInt(4) == 0 ? random.nextInt(45) : 0)))
            .toArray(String[]::new);
    // Spark is watching the folder, and must not see half of a file.
    lake.write("next.csv", lines);
    Files.move(
        lake.input("next.csv"),
        lake.input("events/" + batch + ".csv"),
        StandardCopyOption.ATOMIC_MOVE);
  }
}
