package dev.lakebeam.transforms.internal.target.debezium;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * A mirror equals its source whenever the connector has caught up, through records sent again, new
 * partitions, failovers, lost offsets, truncates and partitions that lag.
 */
class MirrorLawTest {
  private static final int STEPS = 60;

  private final Map<Integer, Integer> rows = new TreeMap<>();
  private final List<Entry> log = new ArrayList<>();
  private Connector connector;
  private Kind kind;
  private int partitions = 1;
  private int file = 500;
  private int server = 1;

  /** The places in the present server's log start after this many changes. */
  private int base;

  /** Records before this one are not sent again. */
  private int committed;

  enum Kind {
    POSTGRES,
    MYSQL,
    MARIADB,
    SQL_SERVER,
    ORACLE
  }

  private record Entry(int number, int server, String op, int id, int value) {}

  @ParameterizedTest
  @EnumSource
  void aMirrorEqualsItsSource(Kind chosen, @TempDir Path folder) throws Exception {
    kind = chosen;
    for (int seed = 0; seed < Integer.getInteger("lakebeam.seeds", 1); seed++) {
      rows.clear();
      log.clear();
      partitions = 1;
      base = 0;
      committed = 0;
      connector = new Connector(folder.resolve("seed" + seed), 3);
      run(new Random(31L * seed + kind.ordinal()), seed);
    }
  }

  private void run(Random random, int seed) throws Exception {
    connector.declare(Connector.WHOLE, random.nextBoolean() ? "" : ", maxOffsetsPerTrigger => 12");
    write(random);
    snapshot();
    for (int step = 1; step <= STEPS; step++) {
      switch (random.nextInt(20)) {
        case 0 -> resend(random);
        case 1 -> partitions = Math.min(3, partitions + 1);
        case 2, 3 -> failOver(random);
        case 4 -> {
          write(random);
          write(random);
          snapshot();
        }
        default -> send(write(random));
      }
      if (step % 20 == 0) {
        assertThat(connector.refresh()).as("seed %d", seed).isEmpty();
        assertThat(connector.lake.select("SELECT id, v FROM db_t ORDER BY id"))
            .as("seed %d, step %d", seed, step)
            .isEqualTo(
                rows.entrySet().stream().map(row -> row.getKey() + "|" + row.getValue()).toList());
      }
    }
  }

  /** Row 0 outlives all but a truncate, which brings it back, so no snapshot is empty. */
  private Entry write(Random random) {
    int id = rows.isEmpty() ? 0 : random.nextInt(8);
    String op =
        !rows.containsKey(id)
            ? "c"
            : id > 0 && random.nextInt(3) == 0 ? "d" : random.nextInt(25) == 0 ? "t" : "u";
    Entry entry = new Entry(log.size() + 1, server, op, id, log.size());
    log.add(entry);
    switch (op) {
      case "d" -> rows.remove(id);
      case "t" -> rows.clear();
      default -> rows.put(id, entry.value);
    }
    if (op.equals("t")) {
      send(entry);
      return write(random);
    }
    return entry;
  }

  private void send(Entry entry) {
    int partition = entry.op.equals("t") ? 0 : entry.id % partitions;
    connector.change(partition, place(entry, "false"), entry.op, entry.id + ",'v':" + entry.value);
    if (entry.op.equals("d")) {
      connector.tombstone(partition, entry.id);
    }
  }

  private void resend(Random random) {
    committed += random.nextInt(log.size() - committed + 1);
    log.subList(committed, log.size()).forEach(this::send);
  }

  /** Only a binlog is another after a failover. Half the time the writer stays the same. */
  private void failOver(Random random) {
    file = 1 + random.nextInt(900);
    server += random.nextInt(2);
    committed = Math.max(committed, log.size() - 2);
    base = kind == Kind.MYSQL || kind == Kind.MARIADB ? committed : 0;
    resend(random);
  }

  private void snapshot() {
    committed = log.size();
    int left = rows.size();
    for (Map.Entry<Integer, Integer> row : rows.entrySet()) {
      String flag = --left == 0 ? "last" : left == rows.size() - 1 ? "first" : "true";
      Entry entry = new Entry(log.size(), 0, "r", row.getKey(), row.getValue());
      connector.change(
          entry.id % partitions, place(entry, flag), "r", entry.id + ",'v':" + entry.value);
    }
  }

  private String place(Entry entry, String flag) {
    boolean live = entry.server > 0;
    long commit = 100L * (entry.number - base) + 50;
    String gtid = kind == Kind.MYSQL ? "'aaaa-%d:%d'" : "'0-%d-%d'";
    return "'table':'t','snapshot':'%s','ts_ms':%d,"
            .formatted(flag, 1000L * entry.number + (live ? 0 : 500))
        + switch (kind) {
          case POSTGRES ->
              "'schema':'public','txId':%d,'lsn':%d,'sequence':'[%s,\\'%2$d\\']'"
                  .formatted(
                      entry.number,
                      live ? commit - 120 : commit,
                      live ? "\\'" + (commit - 100) + "\\'" : null);
          case MYSQL, MARIADB ->
              "'server_id':%d,'gtid':%s,'file':'bin.%06d','pos':%d,'row':0"
                  .formatted(
                      entry.server,
                      live ? gtid.formatted(entry.server, entry.number) : null,
                      file,
                      live ? commit : commit + 1);
          case SQL_SERVER ->
              "'schema':'dbo','commit_lsn':'%08x:%08x:0003','change_lsn':%s,'event_serial_no':%s"
                  .formatted(
                      1 + entry.number / 10,
                      commit,
                      live ? "'00000001:%08x:0002'".formatted(commit / 2) : null,
                      live ? 1 : null);
          case ORACLE ->
              "'schema':'APP','txId':'%d','scn':'%d','commit_scn':%s"
                  .formatted(
                      entry.number,
                      live ? commit / 2 : commit + 1,
                      live ? "'" + commit + "'" : null);
        };
  }
}
