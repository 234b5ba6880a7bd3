package dev.lakebeam.transforms.internal.state;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.definition.FlowMode;
import dev.lakebeam.sdk.internal.rows.BadRecords;
import dev.lakebeam.sdk.internal.rows.RowConverter;
import dev.lakebeam.sdk.internal.rows.TestRows;
import dev.lakebeam.sdk.internal.sql.Sql;
import dev.lakebeam.transforms.internal.rows.FlowFields;
import java.util.List;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.coders.ByteArrayCoder;
import org.apache.beam.sdk.coders.KvCoder;
import org.apache.beam.sdk.coders.VarIntCoder;
import org.apache.beam.sdk.schemas.Schema;
import org.apache.beam.sdk.transforms.Create;
import org.apache.beam.sdk.transforms.Flatten;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionList;
import org.apache.beam.sdk.values.Row;
import org.apache.beam.sdk.values.TupleTagList;
import org.junit.jupiter.api.Test;

class ResolveFnTest {
  private static final Schema EVENT =
      Schema.builder().addInt64Field("id").addInt64Field("seq").build();
  private static final FlowMode MODE =
      FlowMode.AutoCdc.of(List.of("id"), Sql.expression("seq", Place.NOWHERE));
  private static final RowConverter INPUT = FlowFields.converter(EVENT, MODE);

  @Test
  void stateRefusesEventsThatWereCutIntoAnotherNumberOfShards() {
    Pipeline pipeline = TestRows.pipeline();
    PCollection<Row> rows =
        pipeline.apply(
            Create.of(Row.withSchema(EVENT).addValues(1L, 1L).build()).withRowSchema(EVENT));
    ChangeRows output = ChangeRows.of(ShardFn.bind(MODE, INPUT).rules(), INPUT);
    PCollectionList.of(sharded(rows, 2))
        .and(sharded(rows, 64))
        .apply(Flatten.pCollections())
        .apply(ParDo.of(new ResolveFn.Lasting(output)))
        .setRowSchema(output.converter().schema());

    assertThatThrownBy(pipeline::run).hasMessageContaining("withShards now asks for");
  }

  private static PCollection<KV<Integer, byte[]>> sharded(PCollection<Row> rows, int shards) {
    return rows.apply(
            "Into" + shards,
            ParDo.of(new ShardFn(INPUT, MODE, shards, new BadRecords(false), true))
                .withOutputTags(ShardFn.EVENTS, TupleTagList.empty()))
        .get(ShardFn.EVENTS)
        .setCoder(KvCoder.of(VarIntCoder.of(), ByteArrayCoder.of()));
  }
}
