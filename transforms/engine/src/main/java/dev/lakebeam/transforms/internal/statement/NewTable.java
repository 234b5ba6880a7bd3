package dev.lakebeam.transforms.internal.statement;

import dev.lakebeam.delta.internal.copy.CopyUpdate;
import dev.lakebeam.delta.internal.log.DeltaLog;
import dev.lakebeam.delta.internal.log.RowDuties;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.delta.internal.log.TableChange;
import dev.lakebeam.delta.internal.log.TableShape;
import dev.lakebeam.delta.internal.managed.CleanUp;
import dev.lakebeam.delta.internal.managed.ManagedTable;
import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.internal.definition.ColumnDefinition;
import dev.lakebeam.sdk.internal.definition.Statement;
import dev.lakebeam.sdk.internal.definition.TableDefinition;
import dev.lakebeam.sdk.internal.expr.bind.Environment;
import dev.lakebeam.sdk.internal.json.JsonObject;
import dev.lakebeam.sdk.internal.source.Counts;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.sql.ast.Query;
import dev.lakebeam.sdk.internal.sql.ast.Relation;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.sdk.internal.work.Work;
import dev.lakebeam.transforms.internal.target.Destination;
import dev.lakebeam.transforms.internal.target.TableColumns;
import java.io.IOException;
import java.io.Serializable;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The table that a CREATE TABLE makes or replaces. */
record NewTable(Relation.Table name, Destination destination) implements Serializable {

  /** Null if the table exists and is to be left alone. */
  static @Nullable NewTable plan(
      Statement.CreateTable create, Session session, Environment environment) throws IOException {
    TableDefinition shape = create.shape().under(environment.settings());
    refuseClausesOfFlows(shape);
    ManagedTable managed = ManagedTable.open(folderOf(create, session));
    Snapshot existing = managed.snapshot();
    if (existing != null
        && shape.location() != null
        && shape.columns().isEmpty()
        && create.rows() == null) {
      return null; // It only gives the table there a name.
    }
    boolean kept = managed.batch() > 0 || (existing != null && CopyUpdate.isCopy(existing));
    if ((existing != null || kept) && create.ifExists() == Statement.IfExists.SKIP) {
      return null;
    } else if (kept) {
      throw new DefinitionException(
          shape.place(),
          shape.name() + " is kept by a pipeline. Choose another name, or DROP TABLE first.");
    } else if (existing != null && create.ifExists() == Statement.IfExists.FAIL) {
      throw new DefinitionException(
          shape.place(), shape.name() + " exists already. Write OR REPLACE, or IF NOT EXISTS.");
    }
    return new NewTable(
        create.table(),
        new Destination(
            shape,
            List.of(),
            session.lake(),
            managed,
            Map.of(),
            managed.stateFolder(),
            true,
            true,
            environment,
            session.scratch()));
  }

  /** Where the table is to lie. A name has one table, so it cannot be given a second place. */
  static Location folderOf(Statement.CreateTable create, Session session) throws IOException {
    Location named = session.sources().locate(create.table());
    String location = create.shape().location();
    Location wanted =
        location == null ? named : Location.of(location, session.context().hadoopSettings());
    if (!wanted.equals(named) && (create.table().byPath() || new DeltaLog(named).exists())) {
      throw new DefinitionException(
          create.shape().place(),
          "%s lies at %s, so it cannot have this LOCATION. Choose another name, or DROP TABLE first."
              .formatted(create.table().name(), named));
    }
    return wanted;
  }

  private static void refuseClausesOfFlows(TableDefinition shape) {
    Map<String, Boolean> clauses = new LinkedHashMap<>();
    clauses.put("EXPECT", !shape.rules().isEmpty() || !shape.ruleSources().isEmpty());
    clauses.put("ROW FILTER", shape.rowFilter() != null);
    clauses.put("MASK", shape.columns().stream().anyMatch(column -> column.mask() != null));
    clauses.forEach(
        (clause, used) -> {
          if (used) {
            throw new DefinitionException(
                shape.place(),
                "CREATE TABLE does not support %s. Declare a streaming table or a materialized view."
                    .formatted(clause));
          }
        });
  }

  /** The commit of a table with the declared columns, or for want of any, the given ones. */
  TableChange change(StructType given) {
    if (given.size() == 0 && destination.definition().columns().isEmpty()) {
      throw new DefinitionException(
          name.place(),
          "There is no table at that place, so "
              + name.name()
              + " needs columns, or AS and a query.");
    }
    StructType columns = TableColumns.bind(destination, given, Set.of()).schema();
    boolean replaces = destination.table().snapshot() != null;
    String operation =
        (replaces ? "CREATE OR REPLACE" : "CREATE")
            + " TABLE"
            + (given.size() > 0 ? " AS SELECT" : "");
    TableShape shape = destination.shape(columns);
    Map<String, JsonObject> duties = new HashMap<>(shape.columnDuties());
    for (ColumnDefinition column : destination.definition().columns()) {
      if (column.generated() != null) {
        duties.put(column.name(), RowDuties.generatedAs(column.generated().sql()));
      } else if (column.defaultValue() != null) {
        duties.put(column.name(), RowDuties.defaultingTo(column.defaultValue().sql()));
      }
    }
    return destination.change(shape.withColumnDuties(duties)).withOperation(operation, Map.of());
  }

  /** Makes the table with these rows. */
  Work<Counts> fill(Source rows) throws IOException {
    TableChange change = change(rows.schema());
    Statement.Insert byName =
        new Statement.Insert(name, List.of(), true, false, Query.selectAll(name));
    return RowStatements.inserting(
            byName, change.table(), change.metadata(), rows, destination.environment())
        .apply(rows, null)
        .map(
            result -> {
              Map<String, Long> metrics =
                  Map.of("numOutputRows", result.counts().get(Counts.WRITTEN));
              CleanUp.afterCommit(change.with(result.files()).withMetrics(metrics).commit());
              return result.counts();
            });
  }
}
