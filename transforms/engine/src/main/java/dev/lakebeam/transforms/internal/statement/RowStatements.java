package dev.lakebeam.transforms.internal.statement;

import static java.util.Objects.requireNonNull;

import dev.lakebeam.delta.internal.log.FileChanges;
import dev.lakebeam.delta.internal.log.Metadata;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.delta.internal.log.TableChange;
import dev.lakebeam.delta.internal.log.TableShape;
import dev.lakebeam.delta.internal.managed.CleanUp;
import dev.lakebeam.delta.internal.managed.ManagedTable;
import dev.lakebeam.delta.internal.upkeep.Upkeep;
import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.definition.Statement;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.expr.TypeRules;
import dev.lakebeam.sdk.internal.expr.bind.Binder;
import dev.lakebeam.sdk.internal.expr.bind.Environment;
import dev.lakebeam.sdk.internal.expr.bind.Scope;
import dev.lakebeam.sdk.internal.source.Counts;
import dev.lakebeam.sdk.internal.source.HeldSlice;
import dev.lakebeam.sdk.internal.source.SliceList;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.sql.ast.Expr;
import dev.lakebeam.sdk.internal.sql.ast.Query;
import dev.lakebeam.sdk.internal.sql.ast.Relation;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.storage.Scratch;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.sdk.internal.work.Work;
import dev.lakebeam.transforms.internal.refresh.KeptTable;
import dev.lakebeam.transforms.internal.refresh.QueryPlan;
import dev.lakebeam.transforms.internal.refresh.Sources;
import dev.lakebeam.transforms.internal.refresh.StoredTables;
import dev.lakebeam.transforms.internal.target.cdc.HandEdits;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * CREATE TABLE, INSERT, MERGE, UPDATE and DELETE. Each is one commit. On a flow's table they count
 * as edits by hand.
 */
final class RowStatements {
  private static final int ROUNDS = RowEditor.ROUNDS + HandEdits.ROUNDS;

  private final Session session;
  private final Environment environment;

  RowStatements(Session session) {
    this.session = session;
    environment = session.environment();
  }

  /** Runs the statement if it is one of these, and says whether it was. */
  boolean run(Statement statement) throws IOException {
    if (statement instanceof Statement.Delete delete) {
      edit(delete.table(), delete.alias(), delete.where(), List.of());
    } else if (statement instanceof Statement.Update update) {
      edit(update.table(), update.alias(), update.where(), update.assignments());
    } else if (statement instanceof Statement.Merge merge) {
      merge(merge);
    } else if (statement instanceof Statement.Insert insert) {
      insert(insert);
    } else if (statement instanceof Statement.CreateTable create) {
      create(create);
    } else {
      return false;
    }
    return true;
  }

  /** DELETE, or with assignments UPDATE. */
  private void edit(
      Relation.Table name, @Nullable String alias, Expr where, List<Statement.Assignment> sets)
      throws IOException {
    ManagedTable managed = open(name);
    Snapshot table = requireNonNull(managed.snapshot());
    boolean deletes = sets.isEmpty();
    Statement.MergeClause clause =
        new Statement.MergeClause(Statement.Match.MATCHED, Expr.TRUE, deletes, sets);
    // The history leaves out the predicate: it often holds the very value that is to be erased.
    TableChange change =
        planned(table, deletes ? "DELETE" : "UPDATE", !deletes, true).havingRead(table.files());
    Counts counts =
        run(
            managed,
            change,
            EditQuery.of(table, name, alias, where, clause),
            deletes
                ? Map.of("numDeletedRows", Counts.DELETED)
                : Map.of("numUpdatedRows", Counts.CHANGED));
    show(counts, List.of(), List.of());
  }

  private void merge(Statement.Merge merge) throws IOException {
    ManagedTable managed = open(merge.table());
    Snapshot table = requireNonNull(managed.snapshot());
    boolean takesRows =
        merge.clauses().stream().anyMatch(clause -> clause.match() != Statement.Match.NOT_MATCHED);
    Counts counts =
        run(
            managed,
            planned(table, "MERGE", true, takesRows).havingReadWholeTable(),
            EditQuery.of(table, merge),
            Map.of(
                "numTargetRowsInserted", Counts.WRITTEN,
                "numTargetRowsUpdated", Counts.CHANGED,
                "numTargetRowsDeleted", Counts.DELETED));
    show(
        counts,
        List.of("num_updated_rows", "num_deleted_rows", "num_inserted_rows"),
        List.of(Counts.CHANGED, Counts.DELETED, Counts.WRITTEN));
  }

  private Counts run(
      ManagedTable managed, TableChange change, EditQuery edit, Map<String, String> metrics)
      throws IOException {
    Snapshot table = requireNonNull(managed.snapshot());
    Sources sources = session.sources();
    QueryPlan plan =
        plan(
            edit.query(),
            read ->
                read.equals(EditQuery.TARGET) ? new AddressedRows(table) : sources.resolve(read));
    Environment now = environment;
    return session.finish(
        rows(plan)
            .then(rows -> edit.bind(rows.schema(), now).apply(rows, table))
            .then(result -> commit(managed, change, result, metrics)),
        plan.roundsToReadOnce() + ROUNDS);
  }

  private void insert(Statement.Insert insert) throws IOException {
    ManagedTable managed = open(insert.table());
    Snapshot table = requireNonNull(managed.snapshot());
    TableChange append =
        planned(table, "WRITE", true, insert.overwrite())
            .withOperation("WRITE", Map.of("mode", insert.overwrite() ? "Overwrite" : "Append"));
    TableChange change =
        insert.overwrite()
            ? append.with(FileChanges.replacing(table.files(), List.of())).havingReadWholeTable()
            : append;
    QueryPlan plan = plan(insert.rows(), session.sources());
    Environment now = environment;
    Counts counts =
        session.finish(
            rows(plan)
                .then(
                    rows ->
                        inserting(insert, table.table(), table.metadata(), rows, now)
                            .apply(rows, null))
                .then(
                    result ->
                        commit(managed, change, result, Map.of("numOutputRows", Counts.WRITTEN))),
            plan.roundsToReadOnce() + ROUNDS);
    show(counts, List.of("num_inserted_rows"), List.of(Counts.WRITTEN));
  }

  /** The editor that puts the rows into the columns that the statement means. */
  static RowEditor inserting(
      Statement.Insert insert, Location table, Metadata metadata, Source rows, Environment now) {
    Place place = insert.table().place();
    StructType given = rows.schema();
    List<String> columns =
        insert.byName()
            ? given.names()
            : insert.columns().isEmpty() ? metadata.schema().names() : insert.columns();
    if (columns.size() != given.size()) {
      throw new DefinitionException(
          place,
          "The rows have %d columns, but go into the %d columns %s of %s. Give a value for each, or list the columns."
              .formatted(given.size(), columns.size(), columns, insert.table().name()));
    }
    // The query's own names may repeat.
    StructType numbered = StructType.EMPTY;
    List<Statement.Assignment> sets = new ArrayList<>();
    for (int i = 0; i < columns.size(); i++) {
      String name = "value " + (i + 1);
      numbered = numbered.plus(name, given.field(i).type());
      int column = metadata.schema().indexOf(columns.get(i));
      DataType type = column < 0 ? Primitive.VOID : metadata.schema().field(column).type();
      // The fields of structs go by position too, as they do in a cast.
      boolean nested = !insert.byName() && column >= 0 && !TypeRules.isAtomic(type);
      Expr value = nested ? new Expr.Cast(Expr.name(name), type, false) : Expr.name(name);
      sets.add(new Statement.Assignment(new Expr.Name(List.of(columns.get(i)), place), value));
    }
    List<Expression> values =
        new Assignments(metadata.schema(), insert.table().name(), sets)
            .values(table, metadata, new Binder(now, Scope.of(numbered)).at(place), null, place);
    return RowEditor.inserting(table, metadata, values, place);
  }

  private void create(Statement.CreateTable create) throws IOException {
    NewTable table = NewTable.plan(create, session, environment);
    Query query = create.rows();
    if (table == null) {
      session.say(create.table().name() + " exists already.");
    } else if (query == null) {
      CleanUp.afterCommit(table.change(StructType.EMPTY).commit());
      session.say("Created " + create.table().name() + ".");
    } else {
      QueryPlan plan = plan(query, session.sources());
      Counts counts =
          session.finish(rows(plan).then(table::fill), plan.roundsToReadOnce() + RowEditor.ROUNDS);
      show(counts, List.of("num_inserted_rows"), List.of(Counts.WRITTEN));
    }
    if (create.shape().location() != null && !create.table().byPath()) {
      StoredTables.noteLocation(
          session.lake(), create.table().name(), NewTable.folderOf(create, session));
    }
  }

  private Work<Source> rows(QueryPlan plan) throws IOException {
    Scratch scratch = session.scratch();
    return plan.bindOnce(environment, scratch).then(query -> query.run(scratch));
  }

  private QueryPlan plan(Query query, QueryPlan.Resolver sources) {
    return StatementExecutor.plan(query, session.context(), sources);
  }

  private ManagedTable open(Relation.Table name) throws IOException {
    Upkeep upkeep = new Upkeep(session.storage(), session.sources()::locate, environment);
    Location folder = upkeep.openToChange(name).table();
    ManagedTable managed = ManagedTable.open(folder);
    if (new KeptTable(name.name(), folder, false, managed.sections()).hasRunningAggregate()) {
      throw new DefinitionException(
          name.place(),
          name.name()
              + " holds a running aggregate, so its next refresh would undo a change by hand. Add correcting rows to its input, change its query, or take a group out with ERASE.");
    }
    return managed;
  }

  /** Refuses, before any file is written, a table that the commit would refuse. */
  private static TableChange planned(
      Snapshot table, String operation, boolean writes, boolean takesRows) throws IOException {
    TableChange change =
        TableChange.to(table)
            .withShape(writes ? TableShape.of(table.schema()) : TableShape.UNCHANGED)
            .withOperation(operation, Map.of());
    change.with(FileChanges.replacing(takesRows ? table.files() : List.of(), List.of())).metadata();
    return change;
  }

  /**
   * @param metrics by Delta's name for each, the name of a count
   */
  private static Work<Counts> commit(
      ManagedTable managed,
      TableChange planned,
      RowEditor.Result result,
      Map<String, String> metrics)
      throws IOException {
    Map<String, Long> values = new HashMap<>();
    metrics.forEach((metric, count) -> values.put(metric, result.counts().get(count)));
    TableChange change = planned.with(result.files()).withMetrics(values);
    return change.files().isEmpty()
        ? Work.done(result.counts())
        : HandEdits.commit(managed, change).map(committed -> result.counts());
  }

  /** Shows how many rows were affected, and then some counts under these headings. */
  private void show(Counts counts, List<String> headings, List<String> names) throws IOException {
    StructType schema = StructType.EMPTY.plus("num_affected_rows", Primitive.BIGINT);
    List<Long> row =
        new ArrayList<>(List.of(counts.totals().values().stream().reduce(0L, Long::sum)));
    for (int i = 0; i < names.size(); i++) {
      schema = schema.plus(headings.get(i), Primitive.BIGINT);
      row.add(counts.get(names.get(i)));
    }
    session.show(new SliceList(schema, List.of(new HeldSlice(Batch.of(schema, List.of(row))))));
  }
}
