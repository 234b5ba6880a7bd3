package dev.lakebeam.transforms.internal.target.debezium;

import static dev.lakebeam.transforms.internal.target.debezium.Connector.OLD_KEY;
import static dev.lakebeam.transforms.internal.target.debezium.Connector.wal;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lakebeam.transforms.internal.refresh.RefreshRequest;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Rows that have one key for a while, because its check is deferred. */
class SharedKeysTest extends WithConnector {
  @ParameterizedTest
  @ValueSource(strings = {"", ", maxOffsetsPerTrigger => 3"})
  void rowsMayShareAKeyWithinAStatement(String options) throws Exception {
    for (int id = 1; id <= 3; id++) {
      source.change(0, wal("t", "false", 5, 5 + id), "c", id + ",'v':" + 10 * id);
    }
    source.refresh();
    source.declare("", options);
    for (int id = 1; id <= 3; id++) {
      move("t", id, id + 1, ",'v':" + 10 * id, ",'v':" + 10 * id);
    }
    assertThat(source.refresh()).isEmpty();
    assertThat(rows("t")).containsExactly("2|10", "3|20", "4|30");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", ", maxOffsetsPerTrigger => 2"})
  void equalRowsMayShareAKeyAndARowMayPassThroughOne(String options) throws Exception {
    for (String table : List.of("equal", "chain")) {
      source.change(0, wal(table, "false", 5, 6), "c", "1,'v':7");
    }
    source.change(0, wal("equal", "false", 5, 7), "c", "2,'v':7");
    source.refresh();
    source.declare("", options);
    for (int sending = 0; sending < 2; sending++) {
      move("equal", 1, 2, ",'v':7", ",'v':7");
      move("equal", 2, 3, ",'v':7", ",'v':7");
      // Without REPLICA IDENTITY FULL a delete has a constant for a column that cannot be NULL.
      move("chain", 1, 2, ",'v':0", ",'v':7");
      move("chain", 2, 3, ",'v':0", ",'v':7");
      assertThat(source.refresh()).isEmpty();
      assertThat(rows("equal")).containsExactly("2|7", "3|7");
      assertThat(rows("chain")).containsExactly("3|7");
    }
  }

  @Test
  void aRowMayBeInsertedBeforeTheOldOneIsDeleted() throws Exception {
    source.columns("{'type':'int64','optional':true,'field':'v'}");
    source.change(0, wal("t", "false", 5, 6), "c", "1,'v':7");
    source.change(0, wal("t", "false", 5, 7), "c", "2,'v':7");
    source.refresh();
    source.change(0, wal("t", "false", 20, 21), "c", "1,'v':7");
    source.change(0, wal("t", "false", 20, 22), "d", "1,'v':7");
    source.change(0, wal("t", "false", 20, 23), "c", "3,'v':7");
    source.change(0, wal("t", "false", 20, 24), "d", "3,'v':7");
    source.change(0, wal("t", "false", 20, 25), "c", "2,'v':8");
    source.refresh();
    source.change(0, wal("t", "false", 20, 26), "d", "2,'v':7");
    assertThat(source.refresh()).isEmpty();
    assertThat(rows("t")).containsExactly("1|7", "2|8");
  }

  /** With no schema, one delete does not show that deletes carry whole rows. */
  @ParameterizedTest
  @ValueSource(strings = {"", ", maxOffsetsPerTrigger => 1"})
  void aCopyOutlivesItsOriginalWhereverARefreshEnds(String options) throws Exception {
    source.change(0, wal("t", "false", 5, 6), "c", "1,'v':7");
    source.refresh();
    source.declare("", options);
    source.change(0, wal("t", "false", 20, 21), "c", "1,'v':7");
    source.change(0, wal("t", "false", 20, 22), "d", "1,'v':7");
    source.tombstone(0, 1);
    source.change(0, wal("t", "false", 20, 23), "c", "2,'v':7");
    source.change(0, wal("t", "false", 20, 24), "d", "2,'v':7");

    assertThat(source.refresh()).isEmpty();
    assertThat(rows("t")).containsExactly("1|7");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", ", maxOffsetsPerTrigger => 1"})
  void aCopyOutlivesAnOriginalThatLooksLikeAKeyAlone(String options) throws Exception {
    Map<String, String> blanks = Map.of("zero", ",'v':0", "none", ",'v':null", "link", "");
    blanks.forEach((table, row) -> source.change(0, wal(table, "false", 5, 6), "c", "1" + row));
    source.change(0, wal("other", "false", 5, 7), "c", "1,'v':0");
    source.refresh();
    source.declare("", options);
    blanks.forEach(
        (table, row) -> {
          source.change(0, wal(table, "false", 20, 21), "c", "1" + row);
          source.change(0, wal(table, "false", 20, 22), "d", "1" + row);
        });
    source.change(0, wal("other", "false", 20, 23), "c", "1,'v':8");
    source.change(0, wal("other", "false", 20, 24), "d", "1,'v':0");

    assertThat(source.refresh()).isEmpty();
    assertThat(rows("zero")).containsExactly("1|0");
    assertThat(rows("none")).singleElement().asString().startsWith("1");
    assertThat(rows("link")).containsExactly("1");
    assertThat(rows("other")).containsExactly("1|8");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", ", maxOffsetsPerTrigger => 1"})
  void aKeyAloneDeletesARowThatFoundNoOther(String options) throws Exception {
    source.declare("", options);
    for (String row : List.of(",'v':0", ",'v':7")) {
      int commit = row.endsWith("0") ? 20 : 30;
      source.change(0, wal("t", "false", commit, commit + 1), "c", "1" + row);
      source.change(0, wal("t", "false", commit, commit + 2), "d", "1,'v':0");
    }
    source.change(0, wal("link", "false", 40, 41), "c", "1");
    source.change(0, wal("link", "false", 40, 42), "d", "1");

    assertThat(source.refresh()).isEmpty();
    assertThat(rows("t")).isEmpty();
    assertThat(rows("link")).isEmpty();
  }

  @Test
  void orThatFoundOneWhichTheSourceNoLongerHad() throws Exception {
    source.change(0, wal("t", "false", 5, 6), "c", "1,'v':7");
    source.change(0, wal("t", "false", 20, 21), "c", "1,'v':8");
    source.change(0, wal("t", "false", 20, 22), "d", "1,'v':0");

    assertThat(source.refresh()).isEmpty();
    assertThat(rows("t")).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anOutboxTooBusyToCheckIsReportedOnlyIfItSendsWholeRows(boolean whole) throws Exception {
    for (int id = 1; id <= 12_000; id++) {
      String row = id + ",'v':" + id;
      source.change(0, wal("t", "false", 10 * id, 10 * id + 1), "c", row);
      source.change(0, wal("t", "false", 10 * id, 10 * id + 2), "d", whole ? row : id + ",'v':0");
    }

    assertThat(source.refresh()).hasSize(whole ? 1 : 0).allMatch(one -> one.contains("too many"));
    assertThat(rows("t")).isEmpty();
  }

  @Test
  void aCopyAmongTooManyInsertsIsReported() throws Exception {
    source.change(0, wal("t", "false", 5, 6), "c", "1,'v':7");
    for (int id = 1; id <= 600; id++) {
      source.change(0, wal("t", "false", 20, 20 + id), "c", id + ",'v':7");
    }
    assertThat(source.refresh()).isEmpty();
    source.change(0, wal("t", "false", 20, 700), "d", "1,'v':7");

    assertThat(source.refresh()).singleElement().asString().contains("shared a key", "snapshot");
  }

  @Test
  void aRowThatWasTruncatedSharesNoKey() throws Exception {
    source.columns("{'type':'int64','optional':true,'field':'v'}");
    source.change(0, wal("t", "false", 5, 6), "c", "1,'v':7");
    source.refresh();
    source.change(0, wal("t", "false", 20, 21), "t", "0");
    source.change(0, wal("t", "false", 20, 22), "c", "1,'v':7");
    source.change(0, wal("t", "false", 20, 23), "d", "1,'v':7");

    assertThat(source.refresh()).isEmpty();
    assertThat(rows("t")).isEmpty();
  }

  @Test
  void aRowThatPassesThroughAnothersKeyIsReported() throws Exception {
    source.change(0, wal("t", "false", 5, 6), "c", "1,'v':10");
    source.change(0, wal("t", "false", 5, 7), "c", "2,'v':20");
    source.refresh();
    move("t", 1, 2, ",'v':10", ",'v':10");
    move("t", 2, 3, ",'v':10", ",'v':10");
    assertThat(source.refresh())
        .singleElement()
        .asString()
        .contains("db_t", "shared a key", "snapshot");
  }

  @Test
  void aRunThatIsKilledWhileEqualRowsShareAKeyLeavesANotice() throws Exception {
    source.change(0, wal("t", "false", 5, 6), "c", "1,'v':7");
    source.change(0, wal("t", "false", 5, 7), "c", "2,'v':7");
    source.refresh();
    move("t", 1, 2, ",'v':7", ",'v':7");
    source.refresh();
    // The mirror has the move, and the flow neither its offset nor the records before it.
    source.lake.plan(RefreshRequest.EVERYTHING).lake().flowRecord("db_{table}").deleteTree();
    source.declare("", ", startingOffsets => '{\"%s\":{\"0\":2,\"1\":0}}'".formatted(source.topic));
    source.refresh();
    move("t", 2, 3, ",'v':7", ",'v':7");
    assertThat(source.refresh())
        .singleElement()
        .asString()
        .contains("db_t", "shared a key", "snapshot");
  }

  @Test
  void keysShiftInAnyOrderWhereverRefreshesEndAndWhateverIsSentAgain() throws Exception {
    for (int seed = 0; seed < Integer.getInteger("lakebeam.seeds", 1); seed++) {
      Random random = new Random(seed);
      String table = "t" + seed;
      int shift = 1 + random.nextInt(2);
      List<Integer> ids = new ArrayList<>(List.of(1, 2, 3, 4, 5, 6));
      int[] values = random.ints(7, 0, 2).toArray();
      source.columns("{'type':'int64','optional':%s,'field':'v'}".formatted(random.nextBoolean()));
      ids.forEach(
          id ->
              source.change(
                  id % 2, wal(table, "false", 5, 5 + id), "c", id + ",'v':" + values[id]));
      List<String> expected = ids.stream().map(id -> (id + shift) + "|" + values[id]).toList();
      Collections.shuffle(ids, random);
      for (int sent : List.of(random.nextInt(7), 6)) {
        for (int i = 0; i < sent; i++) {
          int id = ids.get(i);
          String place = wal(table, "false", 20, 21 + i);
          String row = ",'v':" + values[id];
          source.change(
              id % 2, place, "d", id + row, "__debezium.newkey", "{'id':" + (id + shift) + "}");
          source.tombstone(id % 2, id);
          source.change(
              (id + shift) % 2, place, "c", (id + shift) + row, OLD_KEY, "{'id':" + id + "}");
          if (random.nextInt(3) == 0) {
            source.refresh();
          }
        }
      }
      assertThat(source.refresh()).as("seed %d", seed).isEmpty();
      assertThat(rows(table)).as("seed %d", seed).isEqualTo(expected);
    }
  }

  private void move(String table, int from, int to, String old, String values) {
    String place = wal(table, "false", 20, 20 + from);
    source.change(0, place, "d", from + old, "__debezium.newkey", "{'id':" + to + "}");
    source.change(0, place, "c", to + values, OLD_KEY, "{'id':" + from + "}");
  }
}
