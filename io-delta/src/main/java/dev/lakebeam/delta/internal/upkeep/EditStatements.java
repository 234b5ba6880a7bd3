package dev.lakebeam.delta.internal.upkeep;

import dev.lakebeam.delta.internal.log.AddFile;
import dev.lakebeam.delta.internal.log.FileChanges;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.delta.internal.log.TableChange;
import dev.lakebeam.delta.internal.log.TableShape;
import dev.lakebeam.delta.internal.managed.CleanUp;
import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.internal.NearestName;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.definition.Statement;
import dev.lakebeam.sdk.internal.expr.Casts;
import dev.lakebeam.sdk.internal.expr.ColumnRef;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.expr.Expressions;
import dev.lakebeam.sdk.internal.expr.bind.Binder;
import dev.lakebeam.sdk.internal.expr.bind.Environment;
import dev.lakebeam.sdk.internal.sql.ast.Expr;
import dev.lakebeam.sdk.internal.sql.ast.Relation;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.sdk.internal.work.Work;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** DELETE and UPDATE: binds them, edits the rows, and commits with a mark that says so. */
final class EditStatements {
  private static final StructType RESULT =
      StructType.of(new Field("num_affected_rows", Primitive.BIGINT));

  private final Snapshot snapshot;
  private final Relation.Table table;
  private final TableScope scope;
  private final Binder binder;

  EditStatements(
      Snapshot snapshot, Relation.Table table, @Nullable String alias, Environment environment) {
    this.snapshot = snapshot;
    this.table = table;
    scope = new TableScope(snapshot.schema(), alias == null ? table.name() : alias);
    binder = new Binder(environment, scope).at(table.place());
  }

  Work<Batch> delete(Expr where) throws IOException {
    Expression condition = binder.condition(where);
    TableChange change = plan("DELETE", condition, TableShape.UNCHANGED);
    return commit(
        RowEdit.delete(snapshot, snapshot.metadata(), condition), change, "numDeletedRows");
  }

  Work<Batch> update(List<Statement.Assignment> assignments, Expr where) throws IOException {
    Expression condition = binder.condition(where);
    StructType schema = snapshot.schema();
    Map<List<Integer>, Expr> assigned = new HashMap<>();
    for (Statement.Assignment assignment : assignments) {
      List<Integer> path = pathOf(assignment.column());
      if (assigned.keySet().stream().anyMatch(other -> overlap(path, other))) {
        throw new DefinitionException(
            assignment.column().place(),
            assignment.column().sql() + " is set twice, itself or with its struct; set it once");
      }
      assigned.put(path, assignment.value());
    }
    List<Expression> values = new ArrayList<>();
    for (int i = 0; i < schema.size(); i++) {
      values.add(newValue(ColumnRef.of(schema, i), schema.field(i), List.of(i), assigned));
    }
    TableChange change = plan("UPDATE", condition, TableShape.of(schema));
    return commit(RowEdit.update(snapshot, condition, values), change, "numUpdatedRows");
  }

  /** Refuses, before any file is written, a table that the commit would refuse. */
  private TableChange plan(String operation, Expression condition, TableShape shape)
      throws IOException {
    List<AddFile> read = RowEdit.candidates(snapshot, snapshot.metadata(), condition);
    // The history leaves out the predicate: it often holds the very value that is to be erased.
    TableChange change =
        TableChange.to(snapshot)
            .withShape(shape)
            .havingRead(read)
            .withMark(Snapshot.EDITED_MARK, 1)
            .withOperation(operation, Map.of());
    change.with(FileChanges.replacing(read, List.of())).metadata();
    return change;
  }

  private static Work<Batch> commit(Work<RowEdit.Result> edit, TableChange change, String metric)
      throws IOException {
    return edit.map(
        result -> {
          if (result.rows() > 0) {
            change.with(result.files()).withMetrics(Map.of(metric, result.rows())).commit();
            CleanUp.afterCommit(change.table());
          }
          return Batch.of(RESULT, List.of(List.of(result.rows())));
        });
  }

  /** The positions that lead from the table's columns to a column or a field of a struct. */
  private List<Integer> pathOf(Expr.Name name) {
    List<Integer> path = new ArrayList<>();
    DataType type = snapshot.schema();
    for (String part : scope.unqualified(name.parts())) {
      StructType struct = type instanceof StructType fields ? fields : StructType.EMPTY;
      if (!struct.has(part)) {
        throw new DefinitionException(
            name.place(),
            table.name()
                + " has no column "
                + name.sql()
                + "."
                + NearestName.hint(part, struct.names()));
      }
      path.add(struct.indexOf(part));
      type = struct.field(struct.indexOf(part)).type();
    }
    return path;
  }

  private Expression newValue(
      Expression old, Field field, List<Integer> path, Map<List<Integer>, Expr> assigned) {
    Expr value = assigned.get(path);
    if (value != null) {
      return Casts.assign(binder.bind(value), field, table.place());
    } else if (assigned.keySet().stream().noneMatch(other -> overlap(path, other))) {
      return old;
    }
    StructType struct = (StructType) field.type();
    List<Expression> members = new ArrayList<>();
    for (int i = 0; i < struct.size(); i++) {
      List<Integer> inner = Stream.concat(path.stream(), Stream.of(i)).toList();
      members.add(newValue(Expressions.field(old, i), struct.field(i), inner, assigned));
    }
    return Expressions.struct(struct.names(), members);
  }

  private static boolean overlap(List<Integer> one, List<Integer> other) {
    int shared = Math.min(one.size(), other.size());
    return one.subList(0, shared).equals(other.subList(0, shared));
  }
}
