package dev.lakebeam.transforms.internal.target.debezium;

import dev.lakebeam.sdk.internal.batch.ArrayVector;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.BytesVector;
import dev.lakebeam.sdk.internal.batch.LongVector;
import dev.lakebeam.sdk.internal.batch.Origins;
import dev.lakebeam.sdk.internal.batch.StructVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.json.Utf8;
import dev.lakebeam.sdk.internal.source.Rejects;
import dev.lakebeam.sdk.internal.source.Scan;
import dev.lakebeam.sdk.internal.source.SkipHint;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.transforms.internal.source.kafka.KafkaColumns;
import dev.lakebeam.transforms.internal.target.Fitting;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A batch of Kafka's records, with the columns of {@link #NEEDED} and any of {@link #USEFUL}. */
final class Records {
  static final StructType NEEDED = columns("key", "value", "offset", "headers");
  static final StructType USEFUL = columns("topic", "partition", "timestamp");

  private final Batch rows;

  private static StructType columns(String... names) {
    return KafkaColumns.SCHEMA.select(
        Stream.of(names).mapToInt(KafkaColumns.SCHEMA::indexOf).toArray());
  }

  Records(Batch given) {
    rows = Fitting.fit(given, NEEDED.plus(USEFUL));
  }

  /**
   * Asks for those of the columns that a source has, unless it has used a name for another type.
   */
  static Scan scanOf(StructType source) {
    Stream<Field> useful =
        USEFUL.fields().stream()
            .filter(
                f ->
                    source.has(f.name())
                        && source.field(source.indexOf(f.name())).type().equals(f.type()));
    return new Scan(
        Stream.concat(NEEDED.fields().stream(), useful).map(f -> source.indexOf(f.name())).toList(),
        SkipHint.NONE);
  }

  int size() {
    return rows.size();
  }

  BytesVector keys() {
    return (BytesVector) rows.column(0);
  }

  BytesVector values() {
    return (BytesVector) rows.column(1);
  }

  long offset(int row) {
    return ((LongVector) rows.column(2)).values()[row];
  }

  Moment moment(int row, long sent) {
    LongVector stamps = (LongVector) rows.column(6);
    return new Moment(sent, stamps.isNull(row) ? 0 : stamps.values()[row], offset(row));
  }

  /** The value of a header as one row, or null if the record has no such header. */
  @Nullable BytesVector header(int row, String name) {
    ArrayVector headers = (ArrayVector) rows.column(3);
    StructVector all = (StructVector) headers.elements();
    for (int i = headers.offsets()[row]; i < headers.offsets()[row + 1]; i++) {
      if (name.equals(all.field(0).get(i))) {
        return (BytesVector) all.field(1).take(new int[] {i}, 1);
      }
    }
    return null;
  }

  /** Whether a record is surely from the partition of the one before it. */
  boolean continuesPartition(int row) {
    BytesVector topics = (BytesVector) rows.column(4);
    long[] partitions = ((LongVector) rows.column(5)).values();
    Origins origins = rows.origins();
    return row > 0
        && partitions[row] == partitions[row - 1]
        && topics.compare(row, topics, row - 1) == 0
        && (origins == null || origins.parts().values()[row] == origins.parts().values()[row - 1]);
  }

  /** Names a record's partition; the same name serves for all whose partition is not known. */
  String partition(int row) {
    Origins origins = rows.origins();
    String origin = origins == null ? null : origins.describe(row);
    if (!rows.column(4).isNull(row) && !rows.column(5).isNull(row)) {
      return "topic " + rows.column(4).get(row) + ", partition " + rows.column(5).get(row);
    }
    return origin != null && origin.startsWith("topic ")
        ? origin.substring(0, origin.lastIndexOf(','))
        : "";
  }

  /** The topic in a name that {@link #partition} gave. */
  static String topicOf(String partition) {
    return partition.isEmpty()
        ? ""
        : partition.substring("topic ".length(), partition.indexOf(','));
  }

  /** Some of the records for the quarantine, as a copy that does not hold the others' bytes. */
  Rejects rejects(int[] chosen, String violation) {
    Batch records = Batch.concat(NEEDED, List.of(Fitting.fit(rows.take(chosen), NEEDED)));
    List<String> texts =
        IntStream.of(chosen).mapToObj(row -> Utf8.textOrBase64(values().copy(row))).toList();
    return Rejects.of(records, violation, Vector.of(Primitive.STRING, texts));
  }
}
