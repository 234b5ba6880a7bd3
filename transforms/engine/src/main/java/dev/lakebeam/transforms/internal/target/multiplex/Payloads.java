package dev.lakebeam.transforms.internal.target.multiplex;

import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.BytesVector;
import dev.lakebeam.sdk.internal.batch.StructVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.expr.Vectors;
import dev.lakebeam.sdk.internal.json.FieldRenaming;
import dev.lakebeam.sdk.internal.json.Inference;
import dev.lakebeam.sdk.internal.json.JsonObject;
import dev.lakebeam.sdk.internal.json.JsonScanner;
import dev.lakebeam.sdk.internal.payload.PayloadDecoder;
import dev.lakebeam.sdk.internal.payload.PayloadSchema;
import dev.lakebeam.sdk.internal.source.Counts;
import dev.lakebeam.sdk.internal.source.Rejects;
import dev.lakebeam.sdk.internal.source.RowSink;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.transforms.internal.source.decode.Conformer;
import dev.lakebeam.transforms.internal.source.decode.Decoded;
import dev.lakebeam.transforms.internal.source.decode.RecordBatcher;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads payloads with their fields under the names of their columns. */
final class Payloads {
  private final FlowColumns columns;
  private final PayloadDecoder registered;
  private final JsonScanner scanner = new JsonScanner();
  private final UnaryOperator<String> columnOf;
  private final FieldRenaming renaming;

  /** Takes the payloads of some rows of a batch, given by their positions. */
  private interface Taker {
    void take(int[] rows, Decoded payloads) throws IOException;
  }

  Payloads(FlowColumns columns) {
    this.columns = columns;
    registered = new PayloadDecoder(columns.registry());
    columnOf = columns::columnOf;
    renaming = new FieldRenaming(columnOf);
  }

  /** Observes the payloads of the first rows. */
  void observe(Batch batch, int rows, Inference inference) {
    for (PayloadDecoder.Run run : runsOf(columns.payloads(batch.slice(0, rows))).runs()) {
      if (run.values() instanceof StructVector structs) {
        inference.observe(fields(structs).schema());
      } else if (isJson(run) && run.values() instanceof BytesVector texts) {
        for (int row = 0; row < texts.size(); row++) {
          if (!texts.isNull(row) && parse(texts, row)) {
            inference.observe(scanner.tokens());
          }
        }
      }
    }
  }

  private PayloadDecoder.Decoded runsOf(Vector payloads) {
    if (payloads instanceof BytesVector bytes) {
      return registered.decode(bytes);
    }
    PayloadSchema own = new PayloadSchema.Json(new JsonObject());
    return new PayloadDecoder.Decoded(
        List.of(new PayloadDecoder.Run(own, Vectors.range(0, payloads.size()), payloads)),
        Map.of());
  }

  private static boolean isJson(PayloadDecoder.Run run) {
    return run.schema() instanceof PayloadSchema.Json;
  }

  /**
   * Gives the sink the table's rows, in order, and rejects those whose payload cannot be read.
   *
   * @param inference observes the payloads on the way, unless it is null
   */
  void decode(Batch batch, StructType schema, @Nullable Inference inference, RowSink sink)
      throws IOException {
    int step = RecordBatcher.rowsPerBatch(schema);
    for (int from = 0; from < batch.size(); from += step) {
      Batch rows = batch.slice(from, Math.min(batch.size(), from + step));
      PayloadDecoder.Decoded runs = runsOf(columns.payloads(rows));
      for (Map.Entry<String, int[]> unreadable : runs.unreadable().entrySet()) {
        sink.reject(columns.rejects(rows.take(unreadable.getValue()), unreadable.getKey()));
      }
      List<Batch> parts = new ArrayList<>();
      IntStream.Builder places = IntStream.builder();
      Taker taker =
          (positions, payloads) -> {
            sink.count(Counts.RESCUED, payloads.misfitCount());
            payloads.countMisfits(sink);
            Batch decoded =
                columns.rows(
                    positions.length == rows.size() ? rows : rows.take(positions), payloads);
            if (runs.runs().size() > 1) {
              parts.add(decoded);
              Arrays.stream(positions).forEach(places);
            } else if (decoded.size() > 0) {
              sink.accept(decoded);
            }
          };
      for (PayloadDecoder.Run run : runs.runs()) {
        int[] malformed = decode(run, schema, inference, taker);
        if (malformed.length > 0) {
          sink.reject(columns.rejects(rows.take(malformed), Rejects.MALFORMED_RECORD));
        }
      }
      int[] place = places.build().toArray();
      if (place.length > 0) {
        int[] order =
            IntStream.range(0, place.length)
                .boxed()
                .sorted(Comparator.comparingInt(i -> place[i]))
                .mapToInt(i -> i)
                .toArray();
        sink.accept(Batch.concat(parts.get(0).schema(), parts).take(order));
      }
    }
  }

  /** Returns the positions of the rows that are no records. */
  private int[] decode(
      PayloadDecoder.Run run, StructType schema, @Nullable Inference inference, Taker taker)
      throws IOException {
    if (run.values() instanceof StructVector structs) {
      Batch fields = fields(structs);
      if (inference != null) {
        inference.observe(fields.schema());
      }
      taker.take(
          run.rows(), new Conformer(fields.schema(), schema, columns.decoding()).apply(fields));
      return new int[0];
    } else if (!isJson(run)) {
      return run.rows();
    }
    Vector texts = run.values();
    boolean seesAll = inference != null && inference.awaitsHintedColumn();
    IntStream.Builder malformed = IntStream.builder();
    for (int row = 0; row < texts.size(); ) {
      RecordBatcher decoder =
          new RecordBatcher(schema, columns.decoding(), texts.size() - row, inference);
      int[] taken = new int[texts.size() - row];
      for (; row < texts.size() && !decoder.isFull(); row++) {
        int next =
            texts.isNull(row) ? row : decoder.appendTexts((BytesVector) texts, row, columnOf);
        System.arraycopy(run.rows(), row, taken, decoder.size() - (next - row), next - row);
        row = next;
        if (row == texts.size()) {
          break;
        }
        taken[decoder.size()] = run.rows()[row];
        if (texts.isNull(row)) {
          decoder.appendNull();
        } else if (parse((BytesVector) texts, row)) {
          decoder.appendRescuing(scanner.tokens());
          if (inference != null && (seesAll || decoder.wasSurprised())) {
            inference.observe(scanner.tokens());
          }
        } else {
          malformed.add(run.rows()[row]);
        }
      }
      taker.take(Arrays.copyOf(taken, decoder.size()), decoder.build());
    }
    return malformed.build().toArray();
  }

  private boolean parse(BytesVector texts, int row) {
    int from = texts.starts()[row];
    int to = texts.ends()[row];
    from += JsonScanner.isByteOrderMark(texts.data(), from, to) ? 3 : 0;
    if (!scanner.scanWhole(texts.data(), from, to) || !scanner.tokens().isObject()) {
      return false;
    }
    renaming.apply(scanner.tokens());
    return true;
  }

  private Batch fields(StructVector structs) {
    List<Field> renamed =
        ((StructType) structs.type())
            .fields().stream().map(f -> new Field(columns.columnOf(f.name()), f.type())).toList();
    return new Batch(new StructType(renamed), structs.fields(), structs.size());
  }
}
