package dev.lakebeam.delta.internal.data;

import dev.lakebeam.delta.internal.log.Metadata;
import dev.lakebeam.delta.internal.log.RowDuties;
import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.expr.Casts;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.expr.Expressions;
import dev.lakebeam.sdk.internal.expr.SqlSettings;
import dev.lakebeam.sdk.internal.expr.bind.Binder;
import dev.lakebeam.sdk.internal.expr.bind.Environment;
import dev.lakebeam.sdk.internal.expr.bind.Scope;
import dev.lakebeam.sdk.internal.sql.Sql;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Computes and checks what a table asks of its new rows: identity and generated columns, lengths of
 * text, CHECK constraints and invariants. For one thread.
 */
public final class RowRules {
  private final Location table;
  private final Metadata metadata;
  private final Map<Integer, IdentityValues> identities = new TreeMap<>();
  private final Map<Integer, TextLimits> limits = new TreeMap<>();
  private final Map<Integer, Expression> generated = new TreeMap<>();

  /** By what a row that fails has done. */
  private final Map<String, Expression> agreements = new LinkedHashMap<>();

  private final Map<String, Expression> checks = new LinkedHashMap<>();

  RowRules(Location table, Metadata metadata) {
    this.table = table;
    this.metadata = metadata;
    StructType schema = metadata.schema();
    RowDuties duties = RowDuties.of(metadata);
    duties
        .identities()
        .forEach(
            (column, identity) ->
                identities.put(
                    schema.indexOf(column), new IdentityValues(table, column, identity)));
    duties
        .textTypes()
        .forEach(
            (column, type) -> {
              if (schema.has(column)) {
                limits.put(schema.indexOf(column), new TextLimits(column, type));
              }
            });
    duties
        .generated()
        .forEach(
            (column, sql) -> {
              int at = schema.indexOf(column);
              generated.put(
                  at,
                  Casts.assign(
                      bind(table, metadata, sql, schema),
                      schema.field(at),
                      settings(table, metadata),
                      place(table)));
              String quoted = "`" + column.replace("`", "``") + "`";
              agreements.put(
                  "gives the generated column %s another value than %s".formatted(column, sql),
                  condition("%1$s IS NULL OR %1$s <=> (%2$s)".formatted(quoted, sql)));
            });
    duties
        .checks()
        .forEach(
            (name, sql) ->
                checks.put("breaks the constraint %s (%s)".formatted(name, sql), condition(sql)));
  }

  /** The values of the columns that have a DEFAULT, for a writer whose rows lack them. */
  public static Map<Field, Expression> defaults(Location table, Metadata metadata) {
    Map<Field, Expression> defaults = new LinkedHashMap<>();
    RowDuties.of(metadata)
        .defaults()
        .forEach(
            (name, sql) -> {
              Field column = metadata.schema().field(metadata.schema().indexOf(name));
              defaults.put(
                  column,
                  Casts.assign(
                      bind(table, metadata, sql, StructType.EMPTY),
                      column,
                      settings(table, metadata),
                      place(table)));
            });
    return defaults;
  }

  /** Refuses a writer that brings values for a column whose values only the table may choose. */
  public static void checkGiven(Location table, Metadata metadata, StructType given) {
    RowDuties.of(metadata)
        .identities()
        .forEach(
            (column, identity) -> {
              if (!identity.takesValues() && given.has(column)) {
                throw new DefinitionException(
                    "%s of %s is GENERATED ALWAYS AS IDENTITY, so the query must leave it out"
                        .formatted(column, table));
              }
            });
  }

  /** The rows with values for the NULLs of identity and generated columns, and text made to fit. */
  Batch complete(Batch rows) throws IOException {
    if (identities.isEmpty() && limits.isEmpty() && generated.isEmpty()) {
      return rows;
    }
    List<Vector> columns = new ArrayList<>(rows.columns());
    for (Map.Entry<Integer, IdentityValues> identity : identities.entrySet()) {
      columns.set(identity.getKey(), identity.getValue().fill(columns.get(identity.getKey())));
    }
    limits.forEach((at, limit) -> columns.set(at, limit.fit(columns.get(at))));
    Batch given = rows.withColumns(rows.schema(), List.copyOf(columns));
    require(agreements, given);
    generated.forEach((at, value) -> columns.set(at, value.evaluate(given)));
    return rows.withColumns(rows.schema(), columns);
  }

  void check(Batch rows) {
    require(checks, rows);
  }

  /** What the files of these rows must tell their commit. */
  Map<String, String> tags() {
    Map<String, String> tags = new HashMap<>();
    identities.values().forEach(identity -> tags.putAll(identity.tag()));
    return tags;
  }

  /** As in Delta, a condition that is NULL is not met. */
  private void require(Map<String, Expression> conditions, Batch rows) {
    conditions.forEach(
        (fault, condition) -> {
          int[] met = Expressions.test(condition, rows).trueRows();
          if (met.length < rows.size()) {
            int row = 0;
            while (row < met.length && met[row] == row) {
              row++;
            }
            throw new DataException(
                "%s for %s %s. Drop or quarantine such rows with an expectation."
                    .formatted(RequiredColumns.describe(rows, row), table, fault));
          }
        });
  }

  private Expression condition(String sql) {
    return Expressions.condition(bind(table, metadata, sql, metadata.schema()), place(table));
  }

  private static SqlSettings settings(Location table, Metadata metadata) {
    return SqlSettings.ofTable(metadata.properties(), place(table));
  }

  private static Expression bind(
      Location table, Metadata metadata, String sql, StructType columns) {
    return new Binder(Environment.current().under(settings(table, metadata)), Scope.of(columns))
        .at(place(table))
        .bind(Sql.expression(sql, place(table)));
  }

  private static Place place(Location table) {
    return new Place("the rules of " + table, 0);
  }
}
