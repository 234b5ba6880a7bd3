package dev.lakebeam.transforms.internal.refresh;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.internal.Problems;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.Origins;
import dev.lakebeam.sdk.internal.batch.StructVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.expr.Casts;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.expr.Expressions;
import dev.lakebeam.sdk.internal.json.Decoding;
import dev.lakebeam.sdk.internal.json.Fit;
import dev.lakebeam.sdk.internal.json.JsonObject;
import dev.lakebeam.sdk.internal.json.JsonScanner;
import dev.lakebeam.sdk.internal.json.RecordDecoder;
import dev.lakebeam.sdk.internal.json.RescuedValues;
import dev.lakebeam.sdk.internal.json.TimeFormats;
import dev.lakebeam.sdk.internal.source.RowSink;
import dev.lakebeam.sdk.internal.source.Scan;
import dev.lakebeam.sdk.internal.source.Slice;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.transforms.internal.source.decode.Conformer;
import dev.lakebeam.transforms.internal.source.decode.Decoded;
import dev.lakebeam.transforms.internal.source.decode.RecordBatcher;
import dev.lakebeam.transforms.internal.target.Fitting;
import dev.lakebeam.transforms.internal.target.Quarantine;
import dev.lakebeam.transforms.internal.target.Stages;
import java.io.IOException;
import java.io.Serializable;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Some rows of a quarantine, with the columns that they had where they stopped.
 *
 * @param chosen true for the rows of the quarantine to give
 */
record QuarantinedRows(Source quarantine, Expression chosen, StructType schema, Form form)
    implements Source {
  /** What a record's text and place are given as, to be read again. */
  static final StructType TEXTS =
      StructType.EMPTY.plus("raw", Primitive.STRING).plus("source", Primitive.STRING);

  private static final Pattern PLACE = Pattern.compile("(.*?)(\\d{1,18})", Pattern.DOTALL);

  /** How a row is put together from what the quarantine has of it. */
  interface Form extends Serializable {
    void give(Batch stored, StructType schema, RowSink sink) throws IOException;
  }

  static void asTexts(Batch stored, StructType schema, RowSink sink) throws IOException {
    sink.accept(
        stored.withColumns(
            schema, List.of(column(stored, Quarantine.RAW), column(stored, Quarantine.SOURCE))));
  }

  static void asRows(Batch stored, StructType schema, ZoneId zone, RowSink sink)
      throws IOException {
    Decoding decoding = new Decoding(Fit.DECLARED, List.of(), false, TimeFormats.iso(zone));
    int[] inColumns =
        IntStream.range(0, stored.size()).filter(row -> jsonOf(stored, row) == null).toArray();
    if (inColumns.length > 0) {
      Batch rows = Quarantine.rowsIn(stored.take(inColumns));
      conform(
          new Conformer(rows.schema(), schema, decoding).apply(rows),
          stored.take(inColumns),
          zone,
          sink);
    }
    if (inColumns.length < stored.size()) {
      Batch asJson =
          stored.take(
              IntStream.range(0, stored.size())
                  .filter(row -> jsonOf(stored, row) != null)
                  .toArray());
      RecordBatcher decoder = new RecordBatcher(schema, decoding, asJson.size());
      JsonScanner scanner = new JsonScanner();
      for (int row = 0; row < asJson.size(); row++) {
        byte[] json = requireNonNull(jsonOf(asJson, row)).getBytes(UTF_8);
        if (!scanner.scanWhole(json, 0, json.length)) {
          throw new DataException(
              "a row of the quarantine is no longer valid JSON. Leave it out with WHERE.");
        }
        decoder.appendRescuing(scanner.tokens());
      }
      conform(decoder.build(), asJson, zone, sink);
    }
  }

  /** A multiplexed flow's rows, whose payload is their text, or the fields that it gave. */
  static Form withPayload(String payload) {
    return (stored, schema, sink) -> {
      List<@Nullable String> payloads = new ArrayList<>();
      for (int row = 0; row < stored.size(); row++) {
        String json = jsonOf(stored, row);
        payloads.add(
            json == null || !json.equals(text(stored, Quarantine.RAW, row))
                ? text(stored, Quarantine.RAW, row)
                : fieldsOf(json, schema));
      }
      Batch selected = Quarantine.rowsIn(stored);
      Vector texts =
          Casts.cast(
              Vector.of(Primitive.STRING, payloads), schema.field(schema.indexOf(payload)).type());
      sink.accept(Fitting.fit(selected.plus(payload, texts), schema));
    };
  }

  private static String fieldsOf(String row, StructType selected) {
    JsonObject fields = JsonObject.parse(row);
    String rescued = fields.stringOrNull(RecordDecoder.RESCUED_DATA);
    selected.names().forEach(name -> fields.put(name, null));
    if (rescued != null) {
      JsonObject.parse(rescued).members().forEach(fields::put);
    }
    return fields.put(RecordDecoder.RESCUED_DATA, null).toString();
  }

  private static void conform(Decoded decoded, Batch stored, ZoneId zone, RowSink sink)
      throws IOException {
    if (decoded.misfitCount() > 0) {
      int row =
          IntStream.range(0, stored.size())
              .filter(i -> !decoded.misfits().isNull(i))
              .findFirst()
              .orElseThrow();
      throw Problems.quoting(
          "a quarantined row has a value that its column no longer takes. Change the column's type, or leave the row out with WHERE.",
          decoded.misfits().string(row));
    }
    Batch rows = decoded.rows().withOrigins(stored.origins());
    int rescued = rows.schema().indexOf(RecordDecoder.RESCUED_DATA);
    if (rescued >= 0 && Stages.QUERY.equals(text(stored, Quarantine.STAGE, 0))) {
      // A query gives the rescued values of a row that it cannot use as the record's text.
      List<Vector> columns = new ArrayList<>(rows.columns());
      columns.set(rescued, column(stored, Quarantine.RAW));
      rows = rows.withColumns(rows.schema(), columns);
    }
    // Only text is sure to hold a value as it was written, as 007 shows.
    StructType others =
        new StructType(
            rows.schema().fields().stream()
                .filter(field -> field.type() != Primitive.STRING)
                .toList());
    sink.accept(RescuedValues.moveBack(rows, others, zone));
  }

  /**
   * Null where the quarantine's columns hold the row. Earlier releases kept it as the record's
   * text.
   */
  private static @Nullable String jsonOf(Batch stored, int row) {
    return text(
        stored,
        text(stored, Quarantine.STAGE, row) == null && !ReplayRoutes.isBuiltIn(stored, row)
            ? Quarantine.RAW
            : Quarantine.ROW,
        row);
  }

  static @Nullable String text(Batch stored, String column, int row) {
    return stored.schema().has(column) ? (String) column(stored, column).get(row) : null;
  }

  static Vector column(Batch stored, String name) {
    return stored.column(stored.schema().indexOf(name));
  }

  @Override
  public List<Slice> slices(Scan scan) throws IOException {
    return quarantine.slices(Scan.all(quarantine)).stream()
        .<Slice>map(slice -> new Chosen(slice, chosen, schema, form, scan))
        .toList();
  }

  private record Chosen(Slice input, Expression chosen, StructType schema, Form form, Scan scan)
      implements Slice {
    @Override
    public long bytes() {
      return input.bytes();
    }

    @Override
    public void read(RowSink sink) throws IOException {
      input.read(
          RowSink.rowsOnly(
              batch -> {
                Batch stored = batch.filter(Expressions.test(chosen, batch));
                if (stored.size() > 0) {
                  form.give(
                      stored.withOrigins(origins(stored)),
                      schema,
                      sink.withRows(rows -> sink.accept(rows.select(scan.columnArray()))));
                }
              }));
    }

    /** So that a row which is rejected again still says where it came from. */
    private static Origins origins(Batch stored) {
      List<@Nullable List<Object>> places = new ArrayList<>();
      for (int row = 0; row < stored.size(); row++) {
        Matcher place = PLACE.matcher(requireNonNullElse(text(stored, Quarantine.SOURCE, row), ""));
        places.add(
            place.matches() ? List.of(place.group(1), 0L, Long.parseLong(place.group(2))) : null);
      }
      return new Origins((StructVector) Vector.of(Origins.TYPE, places));
    }
  }
}
