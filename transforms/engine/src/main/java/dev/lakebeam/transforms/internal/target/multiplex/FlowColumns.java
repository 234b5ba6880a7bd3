package dev.lakebeam.transforms.internal.target.multiplex;

import static dev.lakebeam.sdk.internal.json.RecordDecoder.RESCUED_DATA;
import static java.util.Objects.requireNonNull;

import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.internal.NearestName;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.BytesVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.batch.VectorBuilder;
import dev.lakebeam.sdk.internal.definition.ColumnDefinition;
import dev.lakebeam.sdk.internal.definition.TableDefinition;
import dev.lakebeam.sdk.internal.json.Decoding;
import dev.lakebeam.sdk.internal.json.Findings;
import dev.lakebeam.sdk.internal.json.Fit;
import dev.lakebeam.sdk.internal.json.Inference;
import dev.lakebeam.sdk.internal.json.TimeFormats;
import dev.lakebeam.sdk.internal.json.Utf8;
import dev.lakebeam.sdk.internal.payload.Registry;
import dev.lakebeam.sdk.internal.source.Rejects;
import dev.lakebeam.sdk.internal.text.JsonText;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.transforms.internal.source.decode.Decoded;
import dev.lakebeam.transforms.internal.source.decode.RescuedData;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The parts that the columns of a multiplexed flow's query play, and how they make a table's. */
final class FlowColumns implements Serializable {
  private final StructType given;
  private final int payload;
  private final @Nullable Registry registry;

  /** Where the query passes on rescued data of its own, or -1. */
  private final int rescued;

  private final TimeFormats times;
  private final int[] selected;
  private final StructType selectedSchema;
  private final List<Integer> routing = new ArrayList<>();

  /** The types declared for fields of the payload. */
  private final Map<List<String>, DataType> hints = new LinkedHashMap<>();

  FlowColumns(TableDefinition table, RoutePattern pattern, StructType given) {
    this.given = given;
    times = TimeFormats.iso(table.sqlSettings().zone());
    payload = find(table, requireNonNull(table.flows().get(0).mode().payload()), "payload");
    registry = Registry.of(table.properties(), table.place());
    rescued = given.indexOf(RESCUED_DATA);
    selected = IntStream.range(0, given.size()).filter(i -> i != payload && i != rescued).toArray();
    selectedSchema = given.select(selected);
    for (String name : pattern.columns()) {
      routing.add(find(table, name, "routing column"));
    }
    check(table);
    table.columns().forEach(column -> declare(table, column));
  }

  private void declare(TableDefinition table, ColumnDefinition column) {
    DataType type = column.type();
    int index = selectedSchema.indexOf(column.name());
    DataType selectedAs = index < 0 ? Primitive.VOID : selectedSchema.field(index).type();
    if (type != null && !isTaken(column.name())) {
      hints.put(List.of(column.name()), type);
    } else if (type != null && selectedAs != Primitive.VOID && !selectedAs.equals(type)) {
      throw mistake(
          table,
          "declares %s as %s, but its query gives %s. Cast it."
              .formatted(column.name(), type, selectedAs));
    }
  }

  /** An inference of the payload's fields for a table that has these columns. */
  Inference inference(StructType table, Findings findings, Map<List<String>, DataType> setByHand) {
    Map<List<String>, DataType> fixed = new LinkedHashMap<>(setByHand);
    fixed
        .keySet()
        .removeIf(
            path ->
                isTaken(path.get(0))
                    || hints.keySet().stream()
                        .anyMatch(hinted -> hinted.get(0).equalsIgnoreCase(path.get(0))));
    fixed.putAll(hints);
    return new Inference(
        payloadPart(table), findings, new Inference.Rules(true, true, fixed, times));
  }

  /** The columns of the query. */
  StructType given() {
    return given;
  }

  @Nullable Registry registry() {
    return registry;
  }

  Decoding decoding() {
    return new Decoding(Fit.INFERRED, List.copyOf(hints.keySet()), true, times);
  }

  private int find(TableDefinition table, String name, String role) {
    if (!given.has(name)) {
      throw mistake(
          table,
          "has the %s %s, which its query does not select.%s"
              .formatted(role, name, NearestName.hint(name, given.names())));
    }
    return given.indexOf(name);
  }

  private void check(TableDefinition table) {
    for (int i = 0; i < given.size(); i++) {
      if (given.indexOf(given.field(i).name()) != i) {
        throw mistake(table, "has two columns named " + given.field(i).name() + ". Rename one.");
      }
    }
    DataType type = given.field(payload).type();
    if (!isText(type) && type != Primitive.BINARY && !(type instanceof StructType)) {
      throw mistake(
          table,
          "has the payload %s. Give JSON as a STRING or BINARY, or a STRUCT."
              .formatted(given.field(payload)));
    } else if (rescued >= 0 && !isText(given.field(rescued).type())) {
      throw mistake(table, "selects a " + RESCUED_DATA + " that is not a STRING. Rename it.");
    }
    for (int column : routing) {
      Field field = given.field(column);
      if (column == payload || column == rescued || !(field.type() instanceof Primitive)) {
        throw mistake(
            table,
            "cannot route by %s. Select a STRING from it and route by that.".formatted(field));
      }
    }
    for (String name : table.partitionBy()) {
      if (!selectedSchema.has(name)) {
        throw mistake(
            table,
            ("is partitioned by %s, which its query does not select. Every table needs that"
                    + " column, so select it beside the payload.")
                .formatted(name));
      }
    }
  }

  private static boolean isText(DataType type) {
    return type == Primitive.STRING || type == Primitive.VOID;
  }

  private static DefinitionException mistake(TableDefinition table, String rest) {
    return new DefinitionException(table.place(), table.name() + " " + rest);
  }

  List<Vector> routing(Batch batch) {
    return routing.stream().map(batch::column).toList();
  }

  Vector payloads(Batch batch) {
    return batch.column(payload);
  }

  /**
   * The column for a field of the payload. A field that is named as a renamed one would be is
   * renamed too, so two fields never meet in a column, whichever comes first.
   */
  String columnOf(String field) {
    String prefix = given.field(payload).name() + "_";
    for (int at = 0; ; at += prefix.length()) {
      if (isTaken(field.substring(at))) {
        return prefix + field;
      } else if (!field.regionMatches(true, at, prefix, 0, prefix.length())) {
        return field;
      }
    }
  }

  private boolean isTaken(String name) {
    return selectedSchema.has(name) || name.equalsIgnoreCase(RESCUED_DATA);
  }

  /** The columns of a table that payloads fill. */
  private StructType payloadPart(StructType table) {
    return new StructType(table.fields().stream().filter(field -> !isTaken(field.name())).toList());
  }

  StructType rowSchema(StructType payloadColumns) {
    return selectedSchema.plus(payloadColumns).plus(RESCUED_DATA, Primitive.STRING);
  }

  /** The rows of a table, from the query's rows and their decoded payloads. */
  Batch rows(Batch batch, Decoded payloads) {
    List<Vector> columns = new ArrayList<>(batch.select(selected).columns());
    columns.addAll(payloads.rows().columns());
    columns.add(
        rescued >= 0 && batch.column(rescued) instanceof BytesVector earlier
            ? RescuedData.join(earlier, payloads.misfits())
            : payloads.misfits());
    return batch.withColumns(rowSchema(payloads.rows().schema()), columns);
  }

  /** The query's rows as records for the quarantine, with the payload as their text. */
  Rejects rejects(Batch batch, String violation) {
    Vector payloads = payloads(batch);
    VectorBuilder texts = VectorBuilder.of(Primitive.STRING, batch.size());
    for (int row = 0; row < batch.size(); row++) {
      if (payloads.isNull(row)) {
        texts.appendNull();
      } else if (payloads instanceof BytesVector bytes) {
        texts.append(Utf8.textOrBase64(bytes.copy(row)));
      } else {
        texts.append(JsonText.of(payloads.type(), payloads.get(row), true));
      }
    }
    int[] kept = IntStream.range(0, given.size()).filter(i -> i != payload).toArray();
    return Rejects.of(batch.select(kept), violation, texts.build());
  }

  /** The columns of the quarantine. */
  StructType quarantined() {
    return rescued < 0 ? selectedSchema : selectedSchema.plus(RESCUED_DATA, Primitive.STRING);
  }
}
