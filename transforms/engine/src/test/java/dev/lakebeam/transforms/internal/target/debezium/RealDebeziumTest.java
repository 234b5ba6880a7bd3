package dev.lakebeam.transforms.internal.target.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lakebeam.transforms.internal.refresh.TestLake;
import dev.lakebeam.transforms.internal.source.kafka.TestBroker;
import java.io.File;
import java.io.IOException;
import java.io.Writer;
import java.math.BigInteger;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.assertj.core.api.Assertions;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Real connectors on real databases, under a seeded workload with schema changes, a killed
 * connector and lost offsets. It asks for a snapshot only when the run does.
 */
@Tag("debezium")
@EnabledIfSystemProperty(named = RealDebeziumTest.MAVEN, matches = ".+")
class RealDebeziumTest {
  static final String MAVEN = "lakebeam.debezium.maven";

  private static final Path SOURCES = Path.of("src/test/debezium").toAbsolutePath();
  private static final int KEYS = 30;

  private final Random random = new Random(Long.getLong("lakebeam.seed", 1));
  private final String prefix = "real" + UUID.randomUUID().toString().substring(0, 8);
  private final Set<String> askedFor = new TreeSet<>();
  @TempDir Path folder;
  private String classPath;
  private Database database;
  private TestLake lake;
  private Process connector;
  private String columns = "id, v, price, length(body), left(body, 9)";
  private int marks;
  private int slots;

  @ParameterizedTest
  @ValueSource(strings = {"postgres", "mysql"})
  void theMirrorEqualsTheSource(String server) throws Exception {
    String programs = System.getProperty("lakebeam." + server);
    Assumptions.assumeTrue(
        programs != null, "-Dlakebeam." + server + " names no folder of programs");
    lake =
        new TestLake(folder)
            .declare(
                """
                CREATE STREAMING TABLES `db_{table}` TBLPROPERTIES ('lakebeam.debezium' = 'true', 'lakebeam.debezium.snapshots' = 'whole')
                FLOW MULTIPLEX PAYLOAD value
                SELECT * FROM STREAM read_kafka(bootstrapServers => '%s', subscribePattern => '%s.*')
                """
                    .formatted(TestBroker.shared().servers(), prefix));
    try (URLClassLoader drivers = fetchDebezium();
        Database started =
            new Database(server.equals("postgres"), Path.of(programs), folder, drivers)) {
      database = started;
      try {
        run();
      } finally {
        kill();
      }
    }
  }

  private void run() throws Exception {
    database.execute(
        "CREATE TABLE shop.signals (id VARCHAR(64) PRIMARY KEY, type VARCHAR(32), data VARCHAR(2048))");
    database.execute("CREATE TABLE shop.marks (id INT PRIMARY KEY)");
    database.execute(
        "CREATE TABLE shop.a (id INT PRIMARY KEY, v INT NOT NULL, price DECIMAL(5,2), body TEXT)");
    createB();
    work(40);
    start();
    // Some of these meet the snapshot.
    while (!lake.refresh().containsKey("db_a")) {
      work(3);
      assertThat(connector.isAlive()).as(this::said).isTrue();
      connector.waitFor(300, TimeUnit.MILLISECONDS);
    }
    work(60);
    check();

    work(60);
    kill();
    work(30);
    start();
    database.execute(
        database.postgres
            ? "UPDATE shop.b SET id = id + 1"
            : "UPDATE shop.b SET id = id + 1 ORDER BY id DESC");
    check();
    assertThat(askedFor).isEmpty();

    database.execute(
        database.postgres
            ? "ALTER TABLE shop.a ALTER v TYPE BIGINT, ALTER price TYPE DECIMAL(10,4)"
            : "ALTER TABLE shop.a MODIFY v BIGINT NOT NULL, MODIFY price DECIMAL(10,4)");
    database.execute("INSERT INTO shop.a VALUES (1000, 5000000000, 1234.5678, 'wide')");
    database.execute("TRUNCATE TABLE shop.b");
    work(40);
    if (!database.postgres) {
      database.execute("DROP TABLE shop.b");
      createB();
      work(10);
    }
    check();
    assertThat(askedFor).isEmpty();

    database.execute("ALTER TABLE shop.a ADD active INT NOT NULL DEFAULT 1");
    columns += ", active";
    work(20);
    check();
    assertThat(askedFor).containsExactly("a");

    kill();
    work(60);
    loseOffsets();
    start();
    check();
    work(40);
    check();
    assertThat(lake.snapshot("db__quarantine")).isNull();
  }

  private void createB() throws SQLException {
    database.execute(
        "CREATE TABLE shop.b (id INT PRIMARY KEY"
            + (database.postgres ? " DEFERRABLE" : "")
            + ", v INT NOT NULL)");
    if (database.postgres) {
      database.execute("ALTER TABLE shop.b REPLICA IDENTITY FULL");
    }
  }

  /** Transactions of a few changes. A body is too large for PostgreSQL to send it unchanged. */
  private void work(int transactions) throws SQLException {
    for (int i = 0; i < transactions; i++) {
      database.execute("BEGIN");
      for (int left = 1 + random.nextInt(4); left > 0; left--) {
        String table = random.nextBoolean() ? "shop.a" : "shop.b";
        List<String> ids = database.select("SELECT id FROM " + table);
        int id = random.nextInt(KEYS);
        int other = random.nextInt(KEYS);
        int v = random.nextInt(4);
        if (!ids.contains(String.valueOf(id))) {
          database.execute(
              table.equals("shop.b")
                  ? "INSERT INTO shop.b VALUES (%d, %d)".formatted(id, v)
                  : "INSERT INTO shop.a (id, v, price, body) VALUES (%d, %d, %d.25, '%s')"
                      .formatted(id, v, other, new BigInteger(20_000, random).toString(36)));
        } else if (random.nextInt(3) == 0 && !ids.contains(String.valueOf(other))) {
          database.execute("UPDATE %s SET id = %d WHERE id = %d".formatted(table, other, id));
        } else if (random.nextInt(3) == 0) {
          database.execute("DELETE FROM %s WHERE id = %d".formatted(table, id));
        } else {
          database.execute(
              "UPDATE %s SET v = v + 1 WHERE id BETWEEN %d AND %d".formatted(table, id, id + v));
        }
      }
      database.execute(random.nextInt(10) == 0 ? "ROLLBACK" : "COMMIT");
    }
  }

  /** Waits for the connector to catch up, does as the run asks, and compares. */
  private void check() throws Exception {
    for (String notice : catchUp()) {
      String table = notice.substring("db_".length(), notice.indexOf(' '));
      askedFor.add(table);
      database.execute(
          "INSERT INTO shop.signals VALUES ('s%d', 'execute-snapshot', '{\"data-collections\": [\"shop.%s\"]}')"
              .formatted(marks, table));
      Awaitility.await(notice)
          .atMost(Duration.ofMinutes(2))
          .pollInSameThread()
          .until(() -> !catchUp().contains(notice));
      catchUp();
    }
    compare("a", columns);
    compare("b", "*");
  }

  private void compare(String table, String shown) throws Exception {
    Path records = Path.of("target", prefix + "." + table + ".txt");
    String sent =
        "SELECT `partition`, `offset`, left(regexp_replace(string(value), '^.*?,\"payload\":|\\\\w{99,}', ''), 900)"
            + " FROM read_kafka(bootstrapServers => '%s', subscribe => '%s.shop.%s')";
    List<String> expected =
        database.select("SELECT %s FROM shop.%s ORDER BY id".formatted(shown, table));
    List<String> found = lake.select("SELECT %s FROM db_%s ORDER BY id".formatted(shown, table));
    if (!found.equals(expected)) {
      Files.createDirectories(records.getParent());
      Files.write(
          records, lake.select(sent.formatted(TestBroker.shared().servers(), prefix, table)));
    }
    assertThat(found).as("the records are in %s", records.toAbsolutePath()).isEqualTo(expected);
  }

  /** The second mark is sent only after all that came before the first. */
  private List<String> catchUp() throws Exception {
    for (int round = 0; round < 2; round++) {
      database.execute("INSERT INTO shop.marks VALUES (" + ++marks + ")");
      Awaitility.await()
          .atMost(Duration.ofMinutes(3))
          .pollInterval(Duration.ofSeconds(1))
          .pollInSameThread()
          .until(this::hasMark);
    }
    return lake.refresh().get("db_{table}").notices();
  }

  private boolean hasMark() throws Exception {
    assertThat(connector.isAlive()).as(this::said).isTrue();
    String sent =
        "SELECT 1 FROM read_kafka(bootstrapServers => '%s', subscribe => '%s.shop.marks') WHERE string(key) LIKE '%%\"id\":%d}%%'";
    return !lake.select(sent.formatted(TestBroker.shared().servers(), prefix, marks)).isEmpty();
  }

  private String said() {
    return Assertions.contentOf(folder.resolve("connector.log").toFile(), UTF_8);
  }

  private void loseOffsets() throws IOException {
    Files.deleteIfExists(folder.resolve("offsets"));
    Files.deleteIfExists(folder.resolve("history"));
    slots++;
  }

  private void start() throws Exception {
    Properties settings = new Properties();
    settings.putAll(database.connectorSettings());
    settings.putAll(
        Map.of(
            "name",
            prefix,
            "topic.prefix",
            prefix,
            "brokers",
            TestBroker.shared().servers(),
            "schemas",
            "true",
            "slot.name",
            "slot" + slots,
            "skipped.operations",
            "none",
            "offset.storage.file.filename",
            folder.resolve("offsets").toString(),
            // Seldom, so that a killed connector has records to send again.
            "offset.flush.interval.ms",
            "3000",
            "schema.history.internal",
            "io.debezium.storage.file.history.FileSchemaHistory",
            "schema.history.internal.file.filename",
            folder.resolve("history").toString()));
    Path file = folder.resolve("connector.properties");
    try (Writer out = Files.newBufferedWriter(file)) {
      settings.store(out, null);
    }
    connector =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx512m",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
                "-cp",
                classPath,
                SOURCES.resolve("ToKafka.java").toString(),
                file.toString())
            .redirectErrorStream(true)
            .redirectOutput(folder.resolve("connector.log").toFile())
            .start();
  }

  private void kill() throws InterruptedException {
    if (connector != null) {
      connector.destroyForcibly().waitFor();
    }
  }

  private URLClassLoader fetchDebezium() throws Exception {
    Path file = folder.resolve("class-path");
    Process maven =
        new ProcessBuilder(
                System.getProperty(MAVEN),
                "-B",
                "-q",
                "-f",
                SOURCES.resolve("pom.xml").toString(),
                "org.apache.maven.plugins:maven-dependency-plugin:3.11.0:build-classpath",
                "-Dmdep.outputFile=" + file)
            .redirectErrorStream(true)
            .start();
    String said = new String(maven.getInputStream().readAllBytes(), UTF_8);
    assertThat(maven.waitFor()).as(said).isZero();
    classPath = Files.readString(file);
    List<URL> jars = new ArrayList<>();
    for (String jar : classPath.split(File.pathSeparator, -1)) {
      jars.add(Path.of(jar).toUri().toURL());
    }
    return new URLClassLoader(jars.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
  }
}
