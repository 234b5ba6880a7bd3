package dev.lakebeam.transforms.internal.refresh;

import static java.util.Objects.requireNonNull;

import dev.lakebeam.delta.internal.data.TableScan;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.sdk.internal.definition.PipelineDefinition;
import dev.lakebeam.sdk.internal.expect.Expectations;
import dev.lakebeam.sdk.internal.expr.TypeRules;
import dev.lakebeam.sdk.internal.source.RowSink;
import dev.lakebeam.sdk.internal.source.Scan;
import dev.lakebeam.sdk.internal.source.Slice;
import dev.lakebeam.sdk.internal.source.SliceList;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.sql.Sql;
import dev.lakebeam.sdk.internal.sql.ast.SqlText;
import dev.lakebeam.sdk.internal.storage.ScratchWriter;
import dev.lakebeam.sdk.internal.work.LocalRounds;
import dev.lakebeam.transforms.internal.source.SourceContext;
import dev.lakebeam.transforms.internal.target.Destination;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Tells whether a flow has read some records, by whether its table has all the rows that they give.
 * It can only where the flow appends what each record gives by itself.
 */
record AppendedRows(TablePlan plan, QueryPlan query, Destination destination)
    implements SourceContext.Witness {
  @Override
  public boolean hasRead(Source records) throws IOException {
    Snapshot table = destination.current();
    if (table == null
        || !plan.appends()
        || query.inputs().size() != 1
        || query.outline().keepsState()) {
      return false;
    }
    Source rows = checked(run(query.reading((read, spec) -> new GivenSource(records, true))));
    boolean timed = Fingerprint.of(textsOf(plan), plan.functions()).isVolatile();
    String columns =
        rows.schema().fields().stream()
            .filter(field -> table.schema().has(field.name()))
            .filter(field -> !(timed && TypeRules.isDateOrTime(field.type())))
            .map(field -> SqlText.name(field.name()))
            .collect(Collectors.joining(", "));
    if (columns.isEmpty() || !hasRow(rows)) {
      // Records that leave no trace prove nothing.
      return !hasRow(records);
    }
    Map<String, Source> inputs = Map.of("given", rows, "stored", TableScan.of(table));
    return !hasRow(
        run(
            QueryPlan.of(
                Sql.query(
                    "(SELECT %s FROM given EXCEPT ALL SELECT %1$s FROM `stored`) LIMIT 1"
                        .formatted(columns)),
                PipelineDefinition.of(),
                read -> new GivenSource(requireNonNull(inputs.get(read.name())), true))));
  }

  private static List<String> textsOf(TablePlan plan) {
    return plan.flows().stream().flatMap(flow -> flow.texts().stream()).toList();
  }

  private Source run(QueryPlan some) throws IOException {
    return LocalRounds.run(some.readOnce(destination.environment(), destination.scratch()));
  }

  /** Without the rows that the table's rules keep out. */
  private Source checked(Source rows) throws IOException {
    Expectations rules =
        Expectations.bind(destination.rules(), rows.schema(), destination.environment());
    try (ScratchWriter kept = destination.scratch().writer()) {
      RowSink sink = RowSink.rowsOnly(kept);
      for (Slice slice : rows.slices(Scan.all(rows))) {
        slice.read(RowSink.rowsOnly(batch -> sink.accept(rules.apply(batch, null, sink))));
      }
      return new SliceList(rows.schema(), kept.finish());
    }
  }

  private static boolean hasRow(Source rows) throws IOException {
    boolean[] found = {false};
    for (Slice slice : rows.slices(Scan.all(rows))) {
      if (!found[0]) {
        slice.read(RowSink.rowsOnly(batch -> found[0] |= batch.size() > 0));
      }
    }
    return found[0];
  }
}
