package dev.lakebeam.sdk.internal.query.exec;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.Batches;
import dev.lakebeam.sdk.internal.batch.BooleanVector;
import dev.lakebeam.sdk.internal.batch.Origins;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.definition.Rule;
import dev.lakebeam.sdk.internal.definition.ViewDefinition;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.expr.Expressions;
import dev.lakebeam.sdk.internal.expr.SqlSettings;
import dev.lakebeam.sdk.internal.expr.bind.Binder;
import dev.lakebeam.sdk.internal.expr.bind.Environment;
import dev.lakebeam.sdk.internal.expr.bind.Scope;
import dev.lakebeam.sdk.internal.query.QueryOutline;
import dev.lakebeam.sdk.internal.query.plan.RowCheck;
import dev.lakebeam.sdk.internal.source.Counts;
import dev.lakebeam.sdk.internal.source.Rejects;
import dev.lakebeam.sdk.internal.source.RowSink;
import dev.lakebeam.sdk.internal.source.Scan;
import dev.lakebeam.sdk.internal.source.Slice;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.sql.Sql;
import dev.lakebeam.sdk.internal.sql.TestSql;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.storage.Scratch;
import dev.lakebeam.sdk.internal.text.ValueText;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.sdk.internal.work.LocalRounds;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Runs SQL over named sources, within the rounds that its outline states. */
final class Queries {
  /** Limits that send even a few rows through several partitions, passes and shuffled joins. */
  static final QueryLimits TINY = new QueryLimits(96, -1, QueryLimits.DEFAULT.groupBytes());

  final Map<String, Source> tables = new HashMap<>();
  final Map<String, ViewDefinition> views = new HashMap<>();
  private final Scratch scratch;
  private boolean countsRounds = true;
  SqlSettings settings = SqlSettings.DEFAULT;

  Queries(Path folder) {
    scratch = new Scratch(Location.of(folder));
  }

  /** All that reading a source gives. */
  static final class Result implements RowSink {
    final List<String> rows = new ArrayList<>();
    final List<String> origins = new ArrayList<>();
    final List<String> rejects = new ArrayList<>();
    Counts counts = Counts.NONE;

    static Result of(Source source) throws IOException {
      Result result = new Result();
      for (Slice slice : source.slices(Scan.all(source))) {
        slice.read(
            result.withRows(
                batch -> {
                  assertThat(batch.schema()).isEqualTo(source.schema());
                  assertThat(batch.size()).isPositive();
                  result.accept(batch);
                }));
      }
      return result;
    }

    @Override
    public void accept(Batch batch) {
      for (int row = 0; row < batch.size(); row++) {
        rows.add(text(batch, row));
        origins.add(batch.origins() == null ? null : batch.origins().describe(row));
      }
    }

    @Override
    public void reject(Rejects some) {
      for (int row = 0; row < some.rows().size(); row++) {
        rejects.add(
            text(some.rows(), row) + " " + some.violations().get(row) + " " + some.raw().get(row));
      }
    }

    @Override
    public void count(String name, long amount) {
      counts = counts.plus(name, amount);
    }

    private static String text(Batch batch, int row) {
      return batch.columns().stream()
          .map(column -> column.isNull(row) ? "NULL" : ValueText.of(column.type(), column.get(row)))
          .collect(Collectors.joining(" | "));
    }
  }

  /** Makes a table of the query's result, with two rows to a slice and a line for each row. */
  void table(String name, String sql) throws IOException {
    Source source = source(sql, QueryLimits.DEFAULT, UnaryOperator.identity());
    List<Batch> batches = new ArrayList<>();
    for (Slice slice : source.slices(Scan.all(source))) {
      slice.read(RowSink.rowsOnly(batches::add));
    }
    Batch all = Batch.concat(source.schema(), batches);
    Batch placed =
        all.withOrigins(
            Origins.of(name + ":", 0, LongStream.rangeClosed(1, all.size()).toArray(), all.size()));
    List<Batch> pairs = new ArrayList<>();
    for (int from = 0; from < all.size(); from += 2) {
      pairs.add(placed.slice(from, Math.min(all.size(), from + 2)));
    }
    tables.put(name, Batches.source(source.schema(), pairs));
  }

  /** Declares a view whose rules, if any, quarantine the rows that break them. */
  void view(String name, String sql, String... conditions) {
    List<Rule> rules =
        Stream.of(conditions)
            .map(
                text ->
                    new Rule(
                        "rule",
                        TestSql.expression(text),
                        text,
                        Rule.Action.QUARANTINE,
                        Place.NOWHERE))
            .toList();
    views.put(name, new ViewDefinition(name, Sql.query(sql), rules, List.of(), Place.NOWHERE));
  }

  /** For queries whose text does not tell their rounds. A runner's last round does the rest. */
  Queries inAnyRounds() {
    countsRounds = false;
    return this;
  }

  QueryOutline outline(String sql) {
    return QueryOutline.of(Sql.query(sql, new Place("q.sql", 1)), views);
  }

  BoundQuery bind(String sql) {
    QueryOutline outline = outline(sql);
    List<Source> inputs = outline.inputs().stream().map(read -> tables.get(read.name())).toList();
    return BoundQuery.bind(outline, inputs, Environment.current().under(settings), Queries::rules);
  }

  Source source(String sql, QueryLimits limits, UnaryOperator<BoundQuery> change)
      throws IOException {
    return LocalRounds.run(
        change.apply(bind(sql)).withLimits(limits).run(scratch),
        countsRounds ? outline(sql).rounds() : Integer.MAX_VALUE);
  }

  Result run(String sql, QueryLimits limits) throws IOException {
    return Result.of(source(sql, limits, UnaryOperator.identity()));
  }

  Result run(String sql, UnaryOperator<BoundQuery> change) throws IOException {
    return Result.of(source(sql, QueryLimits.DEFAULT, change));
  }

  Result stage(String sql) throws IOException {
    return Result.of(LocalRounds.run(bind(sql).stage(scratch), outline(sql).roundsToStage()));
  }

  private static RowCheck rules(ViewDefinition view, StructType schema) {
    if (view.rules().isEmpty()) {
      return null;
    }
    Binder binder = new Binder(Environment.current(), Scope.of(schema));
    Expression rule = binder.condition(view.rules().get(0).condition());
    return (rows, exempt, sink) -> {
      BooleanVector holds = Expressions.test(rule, rows);
      for (int row = 0; row < rows.size(); row++) {
        sink.count("checked", 1);
        if (holds.isTrue(row) || (exempt != null && exempt.isTrue(row))) {
          sink.accept(rows.slice(row, row + 1));
        } else {
          Vector noText = Vector.constant(Primitive.STRING, null, 1);
          sink.reject(Rejects.of(rows.slice(row, row + 1), "rule", noText));
        }
      }
    };
  }
}
