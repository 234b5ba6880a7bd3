package dev.lakebeam.transforms.internal.statement;

import dev.lakebeam.delta.internal.upkeep.Upkeep;
import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.Remedy;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.definition.PipelineDefinition;
import dev.lakebeam.sdk.internal.definition.Statement;
import dev.lakebeam.sdk.internal.query.exec.BoundQuery;
import dev.lakebeam.sdk.internal.query.exec.RoundCount;
import dev.lakebeam.sdk.internal.source.HeldSlice;
import dev.lakebeam.sdk.internal.source.SliceList;
import dev.lakebeam.sdk.internal.sql.ast.Query;
import dev.lakebeam.sdk.internal.sql.ast.Reads;
import dev.lakebeam.sdk.internal.sql.ast.Relation;
import dev.lakebeam.sdk.internal.storage.Scratch;
import dev.lakebeam.sdk.internal.work.Work;
import dev.lakebeam.transforms.internal.refresh.QueryPlan;
import dev.lakebeam.transforms.internal.refresh.RefreshRequest;
import dev.lakebeam.transforms.internal.target.cdc.HandEdits;
import java.io.IOException;
import java.util.List;
import java.util.Set;

/** Runs the statements that query, refresh, share and look after tables. */
public record StatementExecutor(Session session) {
  public void run(Statement statement) throws IOException {
    if (statement instanceof Statement.Select select) {
      QueryPlan plan = plan(select.query(), session.context(), session.sources());
      Scratch scratch = session.scratch();
      Work<BoundQuery> bound = plan.bindOnce(session.environment(), scratch);
      int rounds = plan.roundsToReadOnce();
      if (bound instanceof Work.Done<BoundQuery> known) {
        rounds = Math.min(rounds, RoundCount.toStage(known.value()));
      }
      session.show(session.finish(bound.then(query -> query.stage(scratch)), rounds));

      return;
    } else if (statement instanceof Statement.Explain explain) {
      new Explaining(session).explain(explain);
      return;
    }
    Unfinished.of(session).finishAll();
    if (statement instanceof Statement.Refresh refresh) {
      refresh(refresh);
    } else if (statement instanceof Statement.RenameTable rename) {
      new TableStatements(session).rename(rename);
    } else if (statement instanceof Statement.Drop drop) {
      new TableStatements(session).drop(drop);
    } else if (statement instanceof Statement.SetOwner owner) {
      new TableStatements(session).setOwner(owner);
    } else if (statement instanceof Statement.SetProperties properties) {
      new TableStatements(session).setProperties(properties);
    } else if (statement instanceof Statement.Restore restore) {
      new RestoreStatement(session).run(restore);
    } else if (statement instanceof Statement.Replay replay) {
      new ReplayStatement(session).run(replay);
    } else if (statement instanceof Statement.Erase erase) {
      new EraseStatement(session).run(erase);
    } else if (statement instanceof Statement.GrantSelect given) {
      new Sharing(session).grant(given.grant());
    } else if (statement instanceof Statement.RevokeSelect taken) {
      new Sharing(session).revoke(taken.grant());
    } else if (statement instanceof Statement.RetypeColumn retype) {
      new ColumnStatements(session).retype(retype);
    } else if (statement instanceof Statement.RenameColumn rename) {
      new ColumnStatements(session).rename(rename);
    } else if (statement instanceof Statement.DropColumns drop) {
      new ColumnStatements(session).drop(drop);
    } else {
      if (!new RowStatements(session).run(statement)) {
        upkeep(statement);
      }
      new Sharing(session).follow(statement);
    }
  }

  /** Plans a query that keeps no progress. */
  public static QueryPlan plan(
      Query query, PipelineDefinition context, QueryPlan.Resolver sources) {
    for (Relation.Read read : Reads.of(query)) {
      if (read.stream()) {
        throw new DefinitionException(
            read.place(), "Only a streaming table can read a stream. Remove STREAM.");
      }
    }
    return QueryPlan.of(query, context, sources).readBy("this statement", context.sqlSettings());
  }

  private void refresh(Statement.Refresh statement) throws IOException {
    Set<String> table = Set.of(statement.table().name());
    RefreshRequest request = RefreshRequest.EVERYTHING.selecting(table);
    session.refresh(
        session.pipelineOf(statement.table()),
        statement.full() ? request.with(Remedy.FULL_REFRESH, table) : request);
  }

  private void upkeep(Statement statement) throws IOException {
    Upkeep upkeep = new Upkeep(session.storage(), session.sources()::locate, session.environment());
    Batch result = session.finish(upkeep.run(statement), Upkeep.rounds(statement));
    if (statement instanceof Statement.Reorg reorg) {
      HandEdits.purge(session.sources().locate(reorg.table()));
    } else if (statement instanceof Statement.Describe describe && describe.extended()) {
      result = new DescribeStatement(session).extended(describe.table(), result);
    }
    show(result, session);
  }

  static void show(Batch result, Session session) throws IOException {
    session.show(new SliceList(result.schema(), List.of(new HeldSlice(result))));
  }
}
