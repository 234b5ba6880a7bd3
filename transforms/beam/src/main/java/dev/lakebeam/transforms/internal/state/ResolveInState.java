package dev.lakebeam.transforms.internal.state;

import dev.lakebeam.delta.internal.beam.StreamingRunners;
import dev.lakebeam.sdk.internal.definition.FlowMode;
import dev.lakebeam.sdk.internal.rows.BadRecords;
import dev.lakebeam.sdk.internal.rows.BeamRows;
import dev.lakebeam.sdk.internal.rows.RowConverter;
import dev.lakebeam.transforms.internal.rows.FlowFields;
import java.util.Map;
import org.apache.beam.sdk.coders.ByteArrayCoder;
import org.apache.beam.sdk.coders.KvCoder;
import org.apache.beam.sdk.coders.VarIntCoder;
import org.apache.beam.sdk.options.PipelineOptions;
import org.apache.beam.sdk.transforms.GroupByKey;
import org.apache.beam.sdk.transforms.PTransform;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionTuple;
import org.apache.beam.sdk.values.Row;
import org.apache.beam.sdk.values.TupleTag;
import org.apache.beam.sdk.values.TupleTagList;
import org.joda.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A keyed flow with Beam state in place of a table. State is held by shard and not by key, so that
 * events travel as batches and a truncate can reach every key.
 */
public final class ResolveInState extends PTransform<PCollection<Row>, PCollection<Row>> {
  private final FlowMode mode;
  private final StateSettings settings;

  public ResolveInState(FlowMode mode, StateSettings settings) {
    this.mode = mode;
    this.settings = settings;
  }

  @Override
  public void validate(
      @Nullable PipelineOptions options,
      Map<TupleTag<?>, PCollection<?>> inputs,
      Map<TupleTag<?>, PCollection<?>> outputs) {
    if (options != null
        && settings.deleteRetention() != null
        && inputs.values().stream()
            .anyMatch(it -> it.isBounded() == PCollection.IsBounded.UNBOUNDED)) {
      StreamingRunners.requireEventTimers(options, "withDeleteRetention");
    }
  }

  @Override
  public PCollection<Row> expand(PCollection<Row> rows) {
    RowConverter input = FlowFields.converter(BeamRows.schemaOf(rows), mode);
    ChangeRows output = ChangeRows.of(ShardFn.bind(mode, input).rules(), input);
    BadRecords badRecords = new BadRecords(settings.errorHandler() != null);

    boolean bounded = rows.isBounded() == PCollection.IsBounded.BOUNDED;
    PCollectionTuple sharded =
        rows.apply("Unwindow", BeamRows.intoGlobalWindow())
            .apply(
                "ShardByKey",
                ParDo.of(new ShardFn(input, mode, settings.shardCount(rows), badRecords, !bounded))
                    .withOutputTags(ShardFn.EVENTS, TupleTagList.of(BadRecords.TAG)));
    BadRecords.connect(sharded, settings.errorHandler());

    PCollection<KV<Integer, byte[]>> events =
        sharded.get(ShardFn.EVENTS).setCoder(KvCoder.of(VarIntCoder.of(), ByteArrayCoder.of()));
    Duration retention = settings.deleteRetention();
    PCollection<Row> changes =
        bounded
            ? events
                .apply("GatherShards", GroupByKey.create())
                .apply("ResolveEvents", ParDo.of(new ResolveAllFn(output)))
            : events.apply(
                "ResolveEventsInState",
                ParDo.of(
                    retention == null
                        ? new ResolveFn.Lasting(output)
                        : new ResolveFn.Expiring(output, retention)));
    return changes.setRowSchema(output.converter().schema());
  }
}
