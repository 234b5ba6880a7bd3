package dev.lakebeam.transforms.internal.query;

import dev.lakebeam.sdk.internal.expr.ColumnRef;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.expr.Literal;
import dev.lakebeam.sdk.internal.expr.SkipHints;
import dev.lakebeam.sdk.internal.query.plan.Columns;
import dev.lakebeam.sdk.internal.query.plan.Plan;
import dev.lakebeam.sdk.internal.source.Scan;
import dev.lakebeam.sdk.internal.source.SkipHint;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.work.Work;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/**
 * Turns a plan into work. Operators that need one row at a time are fused into the pieces that they
 * read; the others start a shuffle.
 *
 * @param stopsEarly whether a LIMIT may leave input unread, and with it rejects and counts
 */
record Execution(Rounds rounds, boolean stopsEarly) implements Serializable {
  static boolean isRowByRow(Plan plan) {
    return !(plan instanceof Plan.Join
            || plan instanceof Plan.Group
            || plan instanceof Plan.Windowed
            || plan instanceof Plan.Sort
            || plan instanceof Plan.Limit)
        && plan.inputs().stream().allMatch(Execution::isRowByRow);
  }

  /** The plan's rows, with exactly those of its columns that are wanted. */
  Work<Rows> rows(Plan plan, BitSet wanted) throws IOException {
    List<ColumnRef> output = Columns.among(plan.output(), wanted);
    return compute(plan, Columns.ids(output)).map(rows -> rows.select(output));
  }

  private Work<Rows> compute(Plan plan, BitSet wanted) throws IOException {
    BitSet needed = plan.needs(wanted);
    if (plan instanceof Plan.Read read) {
      return Work.done(read(read, wanted, Literal.TRUE));
    } else if (plan instanceof Plan.Union union) {
      return union(union, wanted);
    } else if (plan instanceof Plan.Join join) {
      return new Joining(this, join, wanted).run();
    } else if (plan instanceof Plan.Filter filter) {
      Plan input = filter.input() instanceof Plan.Again again ? again.input() : filter.input();
      if (input instanceof Plan.Read read) {
        Rows rows = read(read, needed, filter.condition());
        Rows once = filter.input() instanceof Plan.Again ? RowOperators.again(rows) : rows;
        return Work.done(RowOperators.filter(once, filter.condition(), wanted));
      }
    }
    Plan.Unary operator = (Plan.Unary) plan;
    return rows(operator.input(), needed).then(input -> apply(operator, input, wanted));
  }

  private Work<Rows> apply(Plan.Unary plan, Rows input, BitSet wanted) throws IOException {
    if (plan instanceof Plan.Group group) {
      return Aggregation.run(input, group.keys(), group.measuresIn(wanted), rounds);
    } else if (plan instanceof Plan.Windowed windowed) {
      return Windowing.run(input, windowed, rounds);
    } else if (plan instanceof Plan.Sort sort) {
      return Sorting.run(input, sort.ordering(), sort.top(), rounds);
    } else if (plan instanceof Plan.Limit limit) {
      return Limiting.run(input, limit.from(), limit.to(), stopsEarly, rounds);
    }
    return Work.done(RowOperators.apply(plan, input, wanted));
  }

  private static Rows read(Plan.Read read, BitSet wanted, Expression filter) throws IOException {
    List<ColumnRef> columns = Columns.among(read.output(), wanted);
    Source source = read.source();
    SkipHint hint = SkipHints.of(Columns.localize(filter, read.output()), source.schema());
    Scan scan = new Scan(columns.stream().map(read.output()::indexOf).toList(), hint);
    return new Rows(columns, source.slices(scan).stream().map(Piece::of).toList(), List.of());
  }

  private Work<Rows> union(Plan.Union union, BitSet wanted) throws IOException {
    List<ColumnRef> output = Columns.among(union.output(), wanted);
    List<Work<Rows>> inputs = new ArrayList<>();
    for (int i = 0; i < union.inputs().size(); i++) {
      List<ColumnRef> own = union.columns().get(i);
      List<ColumnRef> columns =
          output.stream()
              .map(column -> Columns.rename(own.get(union.output().indexOf(column)), column.name()))
              .toList();
      inputs.add(
          rows(union.inputs().get(i), Columns.ids(columns))
              .then(rounds::settle)
              .map(rows -> rows.as(columns)));
    }
    return Work.all(inputs)
        .map(
            all ->
                new Rows(
                    output,
                    all.stream().flatMap(rows -> rows.pieces().stream()).toList(),
                    all.stream().flatMap(rows -> rows.notes().stream()).toList()));
  }
}
