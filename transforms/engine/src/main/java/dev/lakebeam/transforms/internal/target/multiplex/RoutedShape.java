package dev.lakebeam.transforms.internal.target.multiplex;

import static java.util.Objects.requireNonNull;

import dev.lakebeam.delta.internal.columns.ColumnChange;
import dev.lakebeam.delta.internal.columns.ColumnRewrite;
import dev.lakebeam.delta.internal.log.Metadata;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.delta.internal.log.TableChange;
import dev.lakebeam.delta.internal.log.TableSchema;
import dev.lakebeam.delta.internal.log.TableShape;
import dev.lakebeam.sdk.internal.json.Findings;
import dev.lakebeam.sdk.internal.json.Inference;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.transforms.internal.target.Destination;
import dev.lakebeam.transforms.internal.target.Fitting;
import dev.lakebeam.transforms.internal.target.TableColumns;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What one routed table must become to take a refresh's payloads.
 *
 * @param found an empty change to the table as the refresh found it
 * @param values those of the routing columns that named it
 */
record RoutedShape(
    Destination destination,
    FlowColumns columns,
    String table,
    List<String> values,
    TableChange found) {

  /** The columns to build on. */
  StructType present() {
    Snapshot base = found.base();
    return base == null || found.overwrites() ? StructType.EMPTY : base.schema();
  }

  /** An inference of the payload's fields that starts from the table's columns. */
  Inference inference(Findings findings) {
    Map<List<String>, DataType> setByHand = new LinkedHashMap<>();
    for (Field column : present().fields()) {
      if (ColumnRewrite.wasTypedByHand(requireNonNull(found.base()).metadata(), column.name())) {
        addLeaves(List.of(column.name()), column.type(), setByHand);
      }
    }
    return columns.inference(present(), findings, setByHand);
  }

  private static void addLeaves(
      List<String> path, DataType type, Map<List<String>, DataType> leaves) {
    if (type instanceof StructType struct) {
      struct.fields().forEach(f -> addLeaves(TableSchema.child(path, f.name()), f.type(), leaves));
    } else {
      leaves.put(path, type);
    }
  }

  /** How the table's rows must be converted first, or null if they need not be. */
  @Nullable ColumnChange conversion(StructType payloadColumns) {
    StructType present = present();
    StructType rows = columns.rowSchema(payloadColumns);
    if (Fitting.union(present, rows) != null) {
      return null;
    }
    List<Field> fields = new ArrayList<>();
    for (Field old : present.fields()) {
      DataType given =
          rows.has(old.name()) ? rows.field(rows.indexOf(old.name())).type() : old.type();
      boolean follows =
          payloadColumns.has(old.name())
              || TableColumns.isDeclared(destination.definition(), old.name());
      boolean stays =
          !follows
              && ColumnRewrite.wasTypedByHand(requireNonNull(found.base()).metadata(), old.name());
      DataType type =
          Fitting.retyped(
              old.type(),
              given,
              (was, is) -> follows ? is : stays ? was : TableColumns.wider(was, is));
      if (type == null) {
        throw TableColumns.changedType(table, destination.definition().place(), old, given);
      }
      fields.add(new Field(old.name(), type));
    }
    return fields.equals(present.fields())
        ? null
        : ColumnChange.retyping(present, new StructType(fields))
            .in(destination.definition().sqlSettings().zone());
  }

  /** The table that files with these payload columns are written for. */
  Metadata metadata(StructType payloadColumns) throws IOException {
    ColumnChange conversion = conversion(payloadColumns);
    return conversion == null
        ? shaped(found, present(), payloadColumns).metadata()
        : shaped(
                ColumnRewrite.outline(requireNonNull(found.base()), conversion),
                conversion.after(),
                payloadColumns)
            .metadata();
  }

  /** The change that adds such files, to the table as it was found or as it has been converted. */
  TableChange change(@Nullable Snapshot converted, StructType payloadColumns) {
    return converted == null
        ? shaped(found, present(), payloadColumns)
        : shaped(TableChange.to(converted), converted.schema(), payloadColumns);
  }

  private TableChange shaped(TableChange change, StructType present, StructType payloadColumns) {
    StructType added = Fitting.typed(columns.rowSchema(payloadColumns));
    StructType schema =
        (StructType) requireNonNull(Fitting.union(present, added, (kept, given) -> kept));
    for (String name : destination.definition().partitionBy()) {
      // A partition column cannot wait for its first value, and folders' names are text.
      schema = schema.has(name) ? schema : schema.plus(name, Primitive.STRING);
    }
    // Clustering goes by whichever of its columns a table has.
    List<Field> notYetSeen =
        destination.definition().clusterBy().stream()
            .map(n -> new Field(n, Primitive.VOID))
            .toList();
    TableShape shape =
        destination.shape(schema.plus(new StructType(notYetSeen))).withSchema(schema);
    RoutePattern pattern = RoutePattern.of(destination.definition().name());
    Map<String, String> columnComments = new HashMap<>(shape.columnComments());
    columnComments.replaceAll((column, text) -> pattern.fill(text, values));
    String comment = shape.comment();
    return change.withShape(
        shape.withComments(comment == null ? null : pattern.fill(comment, values), columnComments));
  }
}
