package dev.lakebeam.transforms.internal.query;

import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.BatchSink;
import dev.lakebeam.sdk.internal.batch.BytesVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.expr.ColumnRef;
import dev.lakebeam.sdk.internal.expr.Vectors;
import dev.lakebeam.sdk.internal.keys.SortKeys;
import dev.lakebeam.sdk.internal.query.plan.Columns;
import dev.lakebeam.sdk.internal.query.plan.Plan;
import dev.lakebeam.sdk.internal.query.plan.WindowFunction;
import dev.lakebeam.sdk.internal.source.RowSink;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.sdk.internal.work.Work;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * Window functions. Rows are shuffled by their partitioning keys, and a task sorts what it
 * receives.
 *
 * @param orders how the partitioning keys and then the ordering keys sort
 * @param functions over the input's batches
 */
record Windowing(
    StructType input,
    int[] partition,
    int[] keys,
    List<SortKeys.Order> orders,
    List<WindowFunction> functions,
    StructType output,
    long topRanks,
    Limits limits,
    Place place)
    implements Serializable {
  static Work<Rows> run(Rows input, Plan.Windowed plan, Rounds rounds) throws IOException {
    List<ColumnRef> output = Columns.concat(input.columns(), plan.columns());
    Limits limits = rounds.limits();
    Windowing windowing =
        new Windowing(
            input.schema(),
            input.positions(plan.partition()),
            input.positions(Columns.concat(plan.partition(), plan.ordering().keys())),
            Columns.concat(
                Collections.nCopies(plan.partition().size(), SortKeys.Order.ASCENDING),
                plan.ordering().orders()),
            plan.functions().stream().map(function -> function.map(input::localize)).toList(),
            Columns.schema(output),
            plan.topRanks(),
            limits,
            plan.place());
    boolean whole = plan.partition().isEmpty();
    Exchange exchange = new Exchange(whole ? 1 : limits.partitions(input.bytes()));
    return rounds
        .send(input, exchange, windowing::send)
        .map(
            traffic ->
                exchange.receive(
                    output,
                    traffic,
                    bytes -> windowing.computing(whole ? 1 : limits.passes(bytes))));
  }

  private void send(int task, Piece.Feed rows, RowSink notes, Exchange.Outbox outbox)
      throws IOException {
    BatchSink out = batch -> outbox.sendByKey(0, batch, partition);
    if (topRanks == Long.MAX_VALUE) {
      rows.into(notes.withRows(out));
      return;
    }
    RowBuffer held = new RowBuffer(input);
    rows.into(
        notes.withRows(
            batch -> {
              held.accept(batch);
              if (held.bytes() > limits.partitionBytes() / 2) {
                keepTopRanks(held.drain(), out);
              }
            }));
    keepTopRanks(held.drain(), out);
  }

  /** A row that ranks too low among some rows ranks too low among all. */
  private void keepTopRanks(Batch rows, BatchSink sink) throws IOException {
    int[] order = SortKeys.sort(Keys.encode(rows, keys, orders));
    BytesVector partitions = Keys.encode(rows, partition);
    int count = 0;
    for (int i = 0, first = 0, rank = 0; i < order.length; i++, rank++) {
      if (i == 0 || partitions.compare(order[i], partitions, first) != 0) {
        first = order[i];
        rank = 0;
      }
      if (rank < topRanks) {
        order[count++] = order[i];
      }
    }
    RowBuffer.emit(rows, order, count, sink);
  }

  private Piece.Body computing(int passes) {
    return (inbox, sink) -> {
      for (int pass = 0; pass < passes; pass++) {
        RowBuffer held = new RowBuffer(input);
        BatchSink bounded =
            batch -> {
              held.accept(batch);
              limits.requireRoom(
                  held.bytes(),
                  "one partition of a window",
                  "Add to its PARTITION BY, select fewer columns, or join with a GROUP BY instead.",
                  place);
            };
        Exchange.pass(inbox.received(0), partition, pass, passes, bounded);
        if (held.size() > 0) {
          compute(held.drain(), sink);
        }
      }
    };
  }

  private void compute(Batch unsorted, BatchSink sink) throws IOException {
    BytesVector sortKeys = Keys.encode(unsorted, keys, orders);
    int[] order = SortKeys.sort(sortKeys);
    Batch rows = unsorted.take(order);
    WindowRows window =
        new WindowRows(
            rows,
            WindowRows.Runs.of(Keys.encode(rows, partition)),
            WindowRows.Runs.of(sortKeys.take(order, order.length)),
            orders.subList(partition.length, orders.size()));
    List<Vector> columns = new ArrayList<>(rows.columns());
    functions.forEach(function -> columns.add(window.evaluate(function)));
    RowBuffer.emit(
        rows.withColumns(output, columns), Vectors.range(0, rows.size()), rows.size(), sink);
  }
}
