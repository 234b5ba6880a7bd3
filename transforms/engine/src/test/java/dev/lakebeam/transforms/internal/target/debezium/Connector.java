package dev.lakebeam.transforms.internal.target.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lakebeam.sdk.TableOutcome;
import dev.lakebeam.transforms.internal.refresh.TestLake;
import dev.lakebeam.transforms.internal.source.kafka.TestBroker;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Sends records as a connector would, to a flow of their own. They are written with ' for ". */
final class Connector {
  static final String OLD_KEY = "__debezium.oldkey";
  static final String WHOLE = ", 'lakebeam.debezium.snapshots' = 'whole'";

  final TestLake lake;
  final String topic;
  private final List<ProducerRecord<String, String>> unsent = new ArrayList<>();
  private long clock = 1_000_000;
  private String head = "";

  Connector(Path folder, int partitions) throws Exception {
    this(folder, new NewTopic("dbz-" + UUID.randomUUID(), partitions, (short) 1));
  }

  Connector(Path folder, NewTopic created) throws Exception {
    topic = created.name();
    TestBroker.shared().createTopic(created);
    lake = new TestLake(folder);
    declare("", "");
  }

  void declare(String properties, String options) throws Exception {
    lake.declare(pipeline(properties, options));
  }

  String pipeline(String properties, String options) throws Exception {
    return """
        CREATE STREAMING TABLES `db_{table}` TBLPROPERTIES ('lakebeam.debezium' = 'true'%s)
        FLOW MULTIPLEX PAYLOAD value
        SELECT * FROM STREAM read_kafka(bootstrapServers => '%s', subscribe => '%s'%s)
        """
        .formatted(properties, TestBroker.shared().servers(), topic, options);
  }

  /** Gives later records a schema, with an id and these columns. */
  void columns(String fields) {
    head =
        "{'schema':{'type':'struct','fields':[{'type':'struct','field':'after','fields':[{'type':'int64','field':'id'},%s]}]},'payload':"
            .formatted(fields);
  }

  /** Adds a record, stamped with the time of its sending, and with headers in pairs. */
  void send(int partition, String key, String members, String... headers) {
    String value = "{" + members + ",'ts_ms':" + (clock += 2000) + "}";
    ProducerRecord<String, String> record =
        new ProducerRecord<>(
            topic, partition, json(key), json(head.isEmpty() ? value : head + value + "}"));
    for (int i = 0; i < headers.length; i += 2) {
      record.headers().add(headers[i], json(headers[i + 1]).getBytes(UTF_8));
    }
    unsent.add(record);
  }

  void tombstone(int partition, int id) {
    unsent.add(new ProducerRecord<>(topic, partition, "{\"id\":" + id + "}", null));
  }

  /** A change to the row with the id that these members start with. */
  void change(int partition, String source, String op, String row, String... headers) {
    String image = "{'id':" + row + "}";
    send(
        partition,
        "{'id':" + row.split(",", -1)[0] + "}",
        "'%s':%s,'op':'%s','source':{'name':'src','db':'shop',%s}"
            .formatted(op.equals("d") ? "before" : "after", image, op, source),
        headers);
  }

  static String binlog(String table, long pos, int row) {
    return "'table':'%s','server_id':1,'file':'bin.000001','pos':%d,'row':%d"
        .formatted(table, pos, row);
  }

  static String wal(String table, String snapshot, Integer commit, long lsn) {
    return "'schema':'public','table':'%s','snapshot':'%s','txId':%d,'lsn':%d,'sequence':'[%s,\\'%4$d\\']'"
        .formatted(
            table,
            snapshot,
            commit == null ? 0 : commit,
            lsn,
            commit == null ? null : "\\'" + commit + "\\'");
  }

  static String json(String text) {
    return text == null ? null : text.replace('\'', '"');
  }

  /** Sends each record in a transaction, so that a marker takes the offset after it. */
  void sendExactlyOnce() throws Exception {
    try (KafkaProducer<String, String> producer =
        TestBroker.shared().producer(Map.of("transactional.id", topic))) {
      producer.initTransactions();
      for (ProducerRecord<String, String> record : unsent) {
        producer.beginTransaction();
        producer.send(record);
        producer.commitTransaction();
      }
      // It waits until the last marker is written.
      producer.beginTransaction();
      producer.send(new ProducerRecord<>(topic, 0, "{}", json("{'ts_ms':1}")));
      producer.commitTransaction();
    }
    unsent.clear();
  }

  /** Sends the records, refreshes until all are read, and gives the last refresh's notices. */
  List<String> refresh() throws Exception {
    TestBroker.shared().send(unsent);
    unsent.clear();
    TableOutcome outcome;
    do {
      outcome = lake.refresh().values().iterator().next();
    } while (outcome.backlog() > 0);
    return outcome.notices();
  }
}
