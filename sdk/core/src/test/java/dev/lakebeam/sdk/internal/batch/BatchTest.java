package dev.lakebeam.sdk.internal.batch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakebeam.sdk.internal.types.StructType;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class BatchTest {
  @Property(tries = 200, seed = "1")
  void rowsAndOriginsSurviveTakingJoiningAndEncoding(@ForAll long seed) {
    Random random = new Random(seed);
    StructType schema = Batches.randomSchema(random);
    List<Batch> parts = new ArrayList<>();
    List<List<Object>> rows = new ArrayList<>();
    List<String> places = new ArrayList<>();
    for (int part = 0; part < 3; part++) {
      int size = random.nextInt(30);
      Batch batch = Batches.randomBatch(random, schema, size);
      boolean placed = random.nextBoolean();
      String label = "file" + part + ":";
      long[] lines = LongStream.range(0, size).toArray();
      parts.add(placed ? batch.withOrigins(Origins.of(label, part, lines, size)) : batch);
      rows.addAll(Batches.rows(batch));
      IntStream.range(0, size).forEach(line -> places.add(placed ? label + line : null));
    }
    int[] chosen = random.ints(rows.isEmpty() ? 0 : 40, 0, Math.max(1, rows.size())).toArray();

    Batch result = BatchCodec.decode(BatchCodec.encode(Batch.concat(schema, parts).take(chosen)));

    assertThat(result.schema()).isEqualTo(schema);
    assertThat(Batches.rows(result)).isEqualTo(IntStream.of(chosen).mapToObj(rows::get).toList());
    for (int i = 0; i < chosen.length; i++) {
      assertThat(result.origins() == null ? null : result.origins().describe(i))
          .isEqualTo(places.get(chosen[i]));
    }
  }

  @Property(tries = 200, seed = "7")
  void aClearedBuilderKeepsNothingOfItsEarlierRows(@ForAll long seed) {
    Random random = new Random(seed);
    StructType schema = Batches.randomSchema(random);
    BatchBuilder builder = new BatchBuilder(schema, random.nextInt(100));
    for (int turn = 0; turn < 4; turn++) {
      int size = 1 + random.nextInt(200);
      // Rows that are taken many times come as codes into a dictionary.
      int distinct = random.nextBoolean() ? size : 3;
      long[] lines = LongStream.range(0, size).toArray();
      Batch batch =
          Batches.randomBatch(random, schema, distinct)
              .take(random.ints(size, 0, distinct).toArray())
              .withOrigins(Origins.of("file" + turn + ":", turn, lines, size));

      builder.append(batch);
      Batch built = builder.build();

      assertThat(Batches.rows(built)).isEqualTo(Batches.rows(batch));
      assertThat(built.origins().describe(size - 1)).isEqualTo("file" + turn + ":" + (size - 1));
      builder.clear();
    }
  }

  @Property(tries = 100, seed = "2")
  void aTruncatedBuilderForgetsLaterRows(@ForAll long seed) {
    Random random = new Random(seed);
    StructType schema = Batches.randomSchema(random);
    Batch batch = Batches.randomBatch(random, schema, 20);
    VectorBuilder builder = VectorBuilder.of(schema, 0);
    builder.appendRange(batch.asStruct(), 0, 15);
    builder.truncate(5);
    IntStream.range(10, 20).forEach(row -> builder.appendFrom(batch.asStruct(), row));

    List<List<Object>> expected = new ArrayList<>(Batches.rows(batch));
    expected.subList(5, 10).clear();
    assertThat(Batches.rows(Batch.of((StructVector) builder.build()))).isEqualTo(expected);
  }
}
