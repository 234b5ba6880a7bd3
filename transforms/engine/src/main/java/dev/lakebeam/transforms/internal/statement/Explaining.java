package dev.lakebeam.transforms.internal.statement;

import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.definition.RefreshPolicy;
import dev.lakebeam.sdk.internal.definition.Statement;
import dev.lakebeam.sdk.internal.expr.bind.Environment;
import dev.lakebeam.sdk.internal.query.exec.BoundQuery;
import dev.lakebeam.sdk.internal.query.maintain.Algebra;
import dev.lakebeam.sdk.internal.query.maintain.Obstacles;
import dev.lakebeam.sdk.internal.query.maintain.ViewMaintainer;
import dev.lakebeam.sdk.internal.query.plan.Optimizer;
import dev.lakebeam.sdk.internal.query.plan.PlanText;
import dev.lakebeam.sdk.internal.source.HeldSlice;
import dev.lakebeam.sdk.internal.source.SliceList;
import dev.lakebeam.sdk.internal.storage.Scratch;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.transforms.internal.refresh.QueryPlan;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;

/** EXPLAIN: a query's plan, and how a view of it would be maintained. */
record Explaining(Session session) {
  void explain(Statement.Explain statement) throws IOException {
    QueryPlan plan =
        StatementExecutor.plan(statement.query(), session.context(), session.sources());
    Environment now = session.environment();
    Scratch scratch = session.scratch();
    BoundQuery query = session.finish(plan.bindOnce(now, scratch), 1);
    RefreshPolicy policy = statement.policy();
    if (policy == null) {
      show(PlanText.of(Optimizer.prepare(query.wholePlan()), query.columns()));
      return;
    }
    String obstacle =
        policy == RefreshPolicy.FULL
            ? "its REFRESH POLICY is FULL"
            : Obstacles.of(time -> rebound(plan, time, scratch), now, true, true);
    show(
        obstacle != null
            ? "It would be recomputed: "
                + obstacle
                + ".\n"
                + PlanText.of(query.plan(), query.columns())
            : "It can be refreshed incrementally.\n"
                + ViewMaintainer.explain(
                    query.plan(), query.columns(), Algebra.of(query.plan(), scratch, 0)));
  }

  private BoundQuery rebound(QueryPlan plan, Environment time, Scratch scratch) {
    try {
      return session.finish(plan.bindOnce(time, scratch), 1);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void show(String text) throws IOException {
    StructType schema = StructType.of(new Field("plan", Primitive.STRING));
    session.show(
        new SliceList(
            schema, List.of(new HeldSlice(Batch.of(schema, text.lines().map(List::of).toList())))));
  }
}
