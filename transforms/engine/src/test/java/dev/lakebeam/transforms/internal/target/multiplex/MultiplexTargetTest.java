package dev.lakebeam.transforms.internal.target.multiplex;

import static dev.lakebeam.sdk.internal.batch.Batches.row;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lakebeam.delta.internal.data.TableScan;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.delta.internal.log.TableChange;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.Batches;
import dev.lakebeam.sdk.internal.definition.TableDefinition;
import dev.lakebeam.sdk.internal.expr.bind.Environment;
import dev.lakebeam.sdk.internal.json.RandomJson;
import dev.lakebeam.sdk.internal.sql.Sql;
import dev.lakebeam.sdk.internal.sql.TestSql;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.storage.Scratch;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.sdk.internal.work.LocalRounds;
import dev.lakebeam.transforms.internal.target.Destination;
import dev.lakebeam.transforms.internal.target.Feed;
import dev.lakebeam.transforms.internal.target.Lake;
import dev.lakebeam.transforms.internal.target.Written;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MultiplexTargetTest {
  private static final StructType SCHEMA = Sql.columns("topic STRING, payload STRING");
  private static final TableDefinition TABLES =
      TestSql.pipeline(
              "CREATE STREAMING TABLES `b_{topic}` FLOW MULTIPLEX PAYLOAD payload SELECT * FROM STREAM delta.`/in`")
          .tables()
          .get(0);

  @Test
  void aTableWrittenByManyTasksEqualsOneWrittenByOne(@TempDir Path folder) throws IOException {
    for (int seed = 0; seed < 12; seed++) {
      List<Batch> events =
          RandomJson.records(new Random(seed)).stream()
              .map(payload -> Batch.of(SCHEMA, List.of(row("a", payload))))
              .toList();
      Snapshot whole = route(events, 1 << 20, folder.resolve("whole" + seed));
      Snapshot parts = route(events, 1, folder.resolve("parts" + seed));
      assertThat(whole.fileCount()).isEqualTo(1);
      assertThat(parts.fileCount()).isEqualTo(events.size());
      assertThat(parts.schema()).isEqualTo(whole.schema());
      assertThat(Batches.rows(TableScan.of(parts))).isEqualTo(Batches.rows(TableScan.of(whole)));
    }
  }

  @Test
  void rowsKeepTheirTablesAndTheirOrderThroughManySpills(@TempDir Path folder) throws IOException {
    Random random = new Random(1);
    List<String> topics = Arrays.asList("a", "b", "B", "c", "", null);
    Map<String, List<Object>> expected = new HashMap<>();
    List<Batch> events = new ArrayList<>();
    for (long id = 0; id < 40_000; ) {
      List<List<Object>> rows = new ArrayList<>();
      for (int left = 1 + random.nextInt(2000); left > 0; left--, id++) {
        String topic = topics.get(random.nextInt(topics.size()));
        rows.add(row(topic, "{\"id\":" + id + "}" + " ".repeat(random.nextInt(6000))));
        String table = topic == null || topic.isEmpty() ? "_quarantine" : topic;
        expected
            .computeIfAbsent("b_" + table.toLowerCase(Locale.ROOT), name -> new ArrayList<>())
            .add(id);
      }
      events.add(Batch.of(SCHEMA, rows));
    }

    Map<String, List<Object>> found = new HashMap<>();
    for (TableChange change : write(events, 64 << 20, folder).followers()) {
      Snapshot table = change.commit();
      boolean routed = table.schema().has("id");
      int column = table.schema().indexOf(routed ? "id" : "_raw");
      found.put(
          table.table().name(),
          Batches.rows(TableScan.of(table)).stream()
              .map(row -> row.get(column))
              .map(id -> routed ? id : Long.valueOf(((String) id).replaceAll("\\D+", "")))
              .sorted(routed ? (a, b) -> 0 : Comparator.comparing(id -> (Long) id))
              .toList());
    }

    assertThat(found).isEqualTo(expected);
  }

  private static Snapshot route(List<Batch> events, long taskBytes, Path folder)
      throws IOException {
    return write(events, taskBytes, folder).followers().get(0).commit();
  }

  private static Written write(List<Batch> events, long taskBytes, Path folder) throws IOException {
    Location root = Location.of(folder);
    Destination destination =
        new Destination(
            TABLES,
            List.of(),
            new Lake(root, Set.of(), Map.of()),
            null,
            Map.of(),
            root.resolve("state"),
            false,
            false,
            Environment.current(),
            new Scratch(root.resolve("scratch")));
    MultiplexTarget target = new MultiplexTarget(TABLES, taskBytes);
    Feed feed = new Feed(TABLES.flows().get(0), Batches.source(SCHEMA, events), null);
    return LocalRounds.run(target.write(destination, List.of(feed)), target.rounds());
  }
}
