package dev.lakebeam.transforms.internal.statement;

import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.LakebeamException;
import dev.lakebeam.sdk.Remedy;
import dev.lakebeam.sdk.internal.NearestName;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.definition.PipelineDefinition;
import dev.lakebeam.sdk.internal.definition.Statement;
import dev.lakebeam.sdk.internal.expr.TypeRules;
import dev.lakebeam.sdk.internal.expr.bind.Binder;
import dev.lakebeam.sdk.internal.expr.bind.Scope;
import dev.lakebeam.sdk.internal.sql.ast.Expr;
import dev.lakebeam.sdk.internal.sql.ast.Relation;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.transforms.internal.refresh.ErasedTotals;
import dev.lakebeam.transforms.internal.refresh.Erasures;
import dev.lakebeam.transforms.internal.refresh.RefreshRequest;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** {@code ERASE FROM t WHERE column IN (values)}. */
record EraseStatement(Session session) {
  private static final StructType RESULT =
      StructType.EMPTY.plus("table", Primitive.STRING).plus("num_erased_rows", Primitive.BIGINT);

  void run(Statement.Erase statement) throws IOException {
    NamedTable table = NamedTable.open(statement.table(), session);
    StructType schema = table.snapshot().schema();
    if (!schema.has(statement.column())) {
      throw table.mistake(
          "has no column "
              + statement.column()
              + "."
              + NearestName.hint(statement.column(), schema.names()));
    }
    Field column = schema.field(schema.indexOf(statement.column()));
    if (!TypeRules.isAtomic(column.type())) {
      throw table.mistake("holds " + column + ". Erase by a column of a simple type.");
    }
    ErasurePlan plan =
        new ErasurePlan(table, column.name(), valuesOf(statement, column.type()), session);
    Erasing erasing = new Erasing(Unfinished.of(session));
    for (Erasing.Step step : plan.steps()) {
      erasing.check(step);
    }
    Map<String, Long> erased = erasing.carryOutAfter(plan.steps(), plan.totals(), () -> true);
    Set<String> rebuilt = new HashSet<>();
    for (String totals : plan.totals()) {
      if (rebuild(totals)) {
        rebuilt.add(totals);
      }
    }
    List<LakebeamException> failures = refresh(plan.views());
    for (Erasing.Step step : plan.steps()) {
      for (Snapshot changed : step.tables(session.lake()).values()) {
        new Sharing(session).update(changed.table());
        // The period counts from when the last view and copy let go of the values.
        new Erasures(session.lake()).note(changed.table());
      }
    }
    List<List<Object>> rows = new ArrayList<>();
    erased.forEach((name, count) -> rows.add(List.of(name, count)));
    StatementExecutor.show(Batch.of(RESULT, rows), session);
    plan.gaps(rebuilt).forEach(gap -> session.notice("Not followed: " + gap));
    for (Erasing.Step step : plan.steps()) {
      String name = step.keeper().name();
      if (plan.totals().contains(name) && !rebuilt.contains(name)) {
        Unfinished.untilItWins(() -> ErasedTotals.mark(step.keeper(), false));
      }
    }
    for (LakebeamException failure : failures) {
      throw new DataException(
          failure
              .problem()
              .after(
                  "The rows are erased, but a view or an aggregate keeps them until it is refreshed. "),
          failure);
    }
  }

  private ValuesToErase valuesOf(Statement.Erase statement, DataType type) {
    Binder binder =
        new Binder(session.environment(), Scope.of(StructType.EMPTY)).at(statement.table().place());
    List<Vector> values = new ArrayList<>();
    for (Expr value : statement.values()) {
      Vector given = binder.bind(value).evaluate(new Batch(StructType.EMPTY, List.of(), 1));
      values.add(given);
    }
    return new ValuesToErase(values, type, binder.settings());
  }

  /** Computes a running aggregate anew, if that loses nothing. */
  private boolean rebuild(String name) throws IOException {
    Relation.Table table = Relation.Table.named(name, false);
    try {
      if (!ErasedTotals.canBeRecounted(NamedTable.planOf(table, session))) {
        return false;
      }
      session.refresh(
          session.pipelineOf(table),
          RefreshRequest.EVERYTHING
              .selecting(List.of(name))
              .with(Remedy.FULL_REFRESH, List.of(name)));
      return true;
    } catch (LakebeamException refused) {
      session.notice(name + " was not computed anew: " + refused.problem().withoutValues());
      return false;
    }
  }

  /** Views that one pipeline declares are refreshed in one run. Gives why any was not. */
  private List<LakebeamException> refresh(Set<String> views) throws IOException {
    List<LakebeamException> failures = new ArrayList<>();
    List<String> left = new ArrayList<>(views);
    while (!left.isEmpty()) {
      String first = left.remove(0);
      PipelineDefinition pipeline;
      try {
        pipeline = session.pipelineOf(Relation.Table.named(first, false));
      } catch (DefinitionException unavailable) {
        session.notice(
            first + " keeps its rows until its pipeline's next run: " + unavailable.getMessage());
        continue;
      }
      List<String> together =
          Stream.concat(Stream.of(first), left.stream())
              .filter(name -> pipeline.table(name).isPresent())
              .toList();
      left.removeAll(together);
      // The first try may lose to a run, which then has done the same.
      if (!together.isEmpty() && failureOf(pipeline, together) != null) {
        Optional.ofNullable(failureOf(pipeline, together)).ifPresent(failures::add);
      }
    }
    return failures;
  }

  private @Nullable LakebeamException failureOf(PipelineDefinition pipeline, List<String> views)
      throws IOException {
    try {
      session.refresh(pipeline, RefreshRequest.EVERYTHING.selecting(views));
      return null;
    } catch (LakebeamException failure) {
      return failure;
    }
  }
}
