package dev.lakebeam.benchmarks;

import dev.lakebeam.transforms.internal.source.kafka.TestBroker;
import java.io.BufferedWriter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Generated data. Each input is a folder of files, made once and shared between cases. */
final class Inputs {
  /** The columns of an order besides its id, as SQL over {@code id}. */
  static final String ORDER =
      """
      id * 7919 % 200000 AS user_id, 'user' || id * 104729 % 5000000 || '@example.com' AS email,
      'c' || id * 31 % 8 AS country, CAST(id * 613 % 100000 AS DOUBLE) / 100 AS amount,
      timestamp_seconds(1767225600 + id * 15485863 % 7776000) AS ts
      """;

  /** Columns that make a row 200 wide. */
  static final String WIDE =
      String.join(
          ", ",
          IntStream.range(0, 199)
              .mapToObj(
                  i -> (i % 2 == 0 ? "" : "'v' || ") + "id * 31 % " + (50 + 97 * i) + " AS c" + i)
              .toList());

  static final String NESTED =
      """
      named_struct('city', 'c' || id % 900, 'at', named_struct('x', id % 180, 'y', id % 90)) AS address,
      array(named_struct('sku', 's' || id % 5000, 'n', id % 7), named_struct('sku', 'bag', 'n', 1L)) AS items
      """;

  static final List<String> ORDER_NAMES =
      List.of("id", "user_id", "email", "country", "amount", "ts");

  private static final int FILES = 4;

  private final Path folder;
  private final Map<String, Path> made = new HashMap<>();

  Inputs(Path folder) {
    this.folder = folder;
  }

  /** The values of {@link #ORDER}, after the id. */
  static List<Object> order(long id) {
    return List.of(
        id,
        id * 7919 % 200_000,
        "user" + id * 104_729 % 5_000_000 + "@example.com",
        "c" + id * 31 % 8,
        id * 613 % 100_000 / 100.0,
        Instant.ofEpochSecond(1_767_225_600 + id * 15_485_863 % 7_776_000).toString());
  }

  static String orderJson(long id) {
    List<Object> values = order(id);
    StringBuilder json = new StringBuilder();
    for (int i = 0; i < values.size(); i++) {
      String quote = values.get(i) instanceof String ? "\"" : "";
      json.append(i == 0 ? "{\"" : ",\"").append(ORDER_NAMES.get(i)).append("\":");
      json.append(quote).append(values.get(i)).append(quote);
    }
    return json.append('}').toString();
  }

  /** A Delta table of orders, whose data files also serve as Parquet input. */
  Path orders(int rows) throws IOException {
    return table("SELECT id, " + ORDER + " FROM range(" + rows + ")");
  }

  Path table(String query) throws IOException {
    if (!made.containsKey(query)) {
      Path lake = newFolder();
      Path sql = Files.writeString(lake.resolve("t.sql"), "CREATE MATERIALIZED VIEW t AS " + query);
      Trial.command(List.of("run", sql.toString(), "--storage=" + lake));
      made.put(query, lake.resolve("t"));
    }
    return made.get(query);
  }

  /** As {@link #table}, for one that no pipeline keeps. */
  Path plainTable(String query) throws IOException {
    String create = "CREATE TABLE t AS " + query;
    if (!made.containsKey(create)) {
      Path lake = newFolder();
      Trial.command(List.of("sql", "--storage=" + lake, create));
      made.put(create, lake.resolve("t"));
    }
    return made.get(create);
  }

  /** Text files with a line for each row, after the header if there is one. */
  Path lines(String name, String header, int rows, IntFunction<String> line) throws IOException {
    if (!made.containsKey(name + rows)) {
      Path files = newFolder();
      for (int file = 0; file < FILES; file++) {
        try (BufferedWriter out = Files.newBufferedWriter(files.resolve(file + name))) {
          out.write(header);
          for (int row = file; row < rows; row += FILES) {
            out.append(line.apply(row)).append('\n');
          }
        }
      }
      made.put(name + rows, files);
    }
    return made.get(name + rows);
  }

  Path avroOrders(int rows) throws IOException {
    Schema schema =
        SchemaBuilder.record("order")
            .fields()
            .requiredLong("id")
            .optionalLong("user_id")
            .optionalString("email")
            .optionalString("country")
            .optionalDouble("amount")
            .optionalString("ts")
            .endRecord();
    Path files = newFolder();
    try (DataFileWriter<GenericRecord> out =
        new DataFileWriter<>(new GenericDatumWriter<>(schema))) {
      out.create(schema, files.resolve("orders.avro").toFile());
      for (int id = 0; id < rows; id++) {
        GenericRecord record = new GenericData.Record(schema);
        List<Object> values = order(id);
        IntStream.range(0, values.size()).forEach(i -> record.put(i, values.get(i)));
        out.append(record);
      }
    }
    return files;
  }

  /** Fills a new topic of a broker that runs in this process, and returns the topic's name. */
  static String topic(int rows, IntFunction<String> key, IntFunction<String> value)
      throws Exception {
    String name = "t" + UUID.randomUUID().toString().replace("-", "");
    TestBroker.shared().createTopic(name, FILES);
    for (int from = 0; from < rows; from += 50_000) {
      TestBroker.shared()
          .send(
              IntStream.range(from, Math.min(rows, from + 50_000))
                  .mapToObj(row -> new ProducerRecord<>(name, key.apply(row), value.apply(row)))
                  .toList());
    }
    return name;
  }

  private Path newFolder() throws IOException {
    return Files.createTempDirectory(Files.createDirectories(folder), "input");
  }
}
