import java.nio.charset.StandardCharsets;
import java.util.Scanner;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.StreamingQuery;

/** Runs a statement for each line of input, and prints its rows as text, then "end" or "error". */
class SparkShell {
  public static void main(String[] args) {
    SparkSession spark = SparkSession.builder().getOrCreate();
    spark.sparkContext().setLogLevel("ERROR");
    for (Scanner lines = new Scanner(System.in, StandardCharsets.UTF_8); lines.hasNextLine(); ) {
      try {
        Dataset<Row> result = run(spark, lines.nextLine());
        String[] names = new String[result.columns().length];
        String[] casts = new String[names.length];
        for (int i = 0; i < names.length; i++) {
          names[i] = "c" + i;
          casts[i] = "CAST(c" + i + " AS STRING)";
        }
        for (Row row : result.toDF(names).selectExpr(casts).collectAsList()) {
          System.out.println("row " + row.mkString("|"));
        }
        System.out.println("end");
      } catch (Exception failure) {
        System.out.println("error " + failure.toString().replace('\n', ' '));
      }
    }
    spark.stop();
  }

  /** Runs SQL, or one of the commands for what Structured Streaming has no SQL for. */
  private static Dataset<Row> run(SparkSession spark, String line) throws Exception {
    String[] words = line.split(" ", 4);
    switch (words[0]) {
      // !files VIEW FOLDER COLUMNS
      case "!files" ->
          spark.readStream().schema(words[3]).csv(words[2]).createOrReplaceTempView(words[1]);
      // !firsts VIEW KEY,... QUERY
      case "!firsts" ->
          spark.sql(words[3]).dropDuplicates(words[2].split(",")).createOrReplaceTempView(words[1]);
      // !start TABLE MODE QUERY
      case "!start" ->
          spark
              .sql(words[3])
              .writeStream()
              .format("memory")
              .queryName(words[1])
              .outputMode(words[2])
              .start();
      case "!await" -> {
        for (StreamingQuery query : spark.streams().active()) {
          query.processAllAvailable();
        }
      }
      case "!stop" -> {
        for (StreamingQuery query : spark.streams().active()) {
          query.stop();
        }
      }
      default -> {
        return spark.sql(line);
      }
    }
    return spark.range(0).toDF();
  }
}
