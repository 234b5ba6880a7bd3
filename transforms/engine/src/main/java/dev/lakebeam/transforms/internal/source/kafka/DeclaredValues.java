package dev.lakebeam.transforms.internal.source.kafka;

import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.BytesVector;
import dev.lakebeam.sdk.internal.batch.StructVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.json.Decoding;
import dev.lakebeam.sdk.internal.json.Fit;
import dev.lakebeam.sdk.internal.json.JsonScanner;
import dev.lakebeam.sdk.internal.json.RecordDecoder;
import dev.lakebeam.sdk.internal.json.TimeFormats;
import dev.lakebeam.sdk.internal.json.Utf8;
import dev.lakebeam.sdk.internal.payload.PayloadDecoder;
import dev.lakebeam.sdk.internal.payload.PayloadSchema;
import dev.lakebeam.sdk.internal.payload.Registry;
import dev.lakebeam.sdk.internal.source.Rejects;
import dev.lakebeam.sdk.internal.source.RowSink;
import dev.lakebeam.sdk.internal.source.Scan;
import dev.lakebeam.sdk.internal.source.SkipHint;
import dev.lakebeam.sdk.internal.source.Slice;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.transforms.internal.source.decode.Conformer;
import dev.lakebeam.transforms.internal.source.decode.Decoded;
import dev.lakebeam.transforms.internal.target.Fitting;
import java.io.IOException;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Records whose values are structs of declared columns. Those that are not are rejected. */
record DeclaredValues(
    KafkaSource records, StructType columns, @Nullable Registry registry, ZoneId zone)
    implements Source {
  private static final int VALUE = KafkaColumns.SCHEMA.indexOf("value");

  @Override
  public StructType schema() {
    List<Field> fields = new ArrayList<>(KafkaColumns.SCHEMA.fields());
    fields.set(VALUE, new Field("value", columns));
    return new StructType(fields);
  }

  @Override
  public List<Slice> slices(Scan scan) throws IOException {
    List<Integer> read =
        Stream.concat(Stream.of(VALUE), scan.columns().stream().filter(column -> column != VALUE))
            .toList();
    StructType wanted = schema().select(scan.columnArray());
    Decoding declared = new Decoding(Fit.DECLARED, List.of(), false, TimeFormats.iso(zone));
    return records.slices(new Scan(read, SkipHint.NONE)).stream()
        .<Slice>map(slice -> new Decoder(slice, columns, registry, declared, wanted))
        .toList();
  }

  /** Takes batches whose first column is the value. */
  private record Decoder(
      Slice input,
      StructType columns,
      @Nullable Registry registry,
      Decoding declared,
      StructType wanted)
      implements Slice {
    @Override
    public long bytes() {
      return input.bytes();
    }

    @Override
    public void read(RowSink sink) throws IOException {
      PayloadDecoder decoder = new PayloadDecoder(registry);
      JsonScanner scanner = new JsonScanner();
      input.read(
          sink.withRows(
              batch -> {
                PayloadDecoder.Decoded decoded = decoder.decode((BytesVector) batch.column(0));
                for (Map.Entry<String, int[]> bad : decoded.unreadable().entrySet()) {
                  reject(batch, bad.getValue(), bad.getKey(), sink);
                }
                for (PayloadDecoder.Run run : decoded.runs()) {
                  emit(
                      run.rows().length == batch.size() ? batch : batch.take(run.rows()),
                      run,
                      scanner,
                      sink);
                }
              }));
    }

    private void emit(Batch rows, PayloadDecoder.Run run, JsonScanner scanner, RowSink sink)
        throws IOException {
      BitSet malformed = new BitSet();
      BitSet misfits = new BitSet();
      Vector values;
      if (run.values() instanceof StructVector structs) {
        Decoded fitted =
            new Conformer((StructType) structs.type(), columns, declared).apply(Batch.of(structs));
        IntStream.range(0, rows.size())
            .filter(row -> !fitted.misfits().isNull(row))
            .forEach(misfits::set);
        values = fitted.rows().asStruct();
      } else if (run.schema() instanceof PayloadSchema.Json) {
        values = parse((BytesVector) run.values(), scanner, malformed, misfits);
      } else {
        malformed.set(0, rows.size());
        values = Vector.constant(columns, null, rows.size());
      }
      reject(rows, malformed.stream().toArray(), Rejects.MALFORMED_RECORD, sink);
      reject(rows, misfits.stream().toArray(), Rejects.TYPE_MISMATCH, sink);
      Batch good = Fitting.fit(withoutValue(rows).plus("value", values), wanted);
      malformed.or(misfits);
      if (!malformed.isEmpty()) {
        malformed.flip(0, rows.size());
        good = good.take(malformed.stream().toArray());
      }
      if (good.size() > 0) {
        sink.accept(good);
      }
    }

    private Vector parse(BytesVector texts, JsonScanner scanner, BitSet malformed, BitSet misfits) {
      RecordDecoder decoder = new RecordDecoder(columns, declared, texts.size());
      for (int row = 0; row < texts.size(); row++) {
        row = decoder.appendTexts(texts, row, UnaryOperator.identity());
        if (row == texts.size()) {
          break;
        }
        int from = texts.starts()[row];
        int to = texts.ends()[row];
        from += JsonScanner.isByteOrderMark(texts.data(), from, to) ? 3 : 0;
        if (scanner.scanWhole(texts.data(), from, to) && scanner.tokens().isObject()) {
          misfits.set(row, !decoder.append(scanner.tokens()));
        } else {
          malformed.set(row, !texts.isNull(row));
          decoder.appendNull();
        }
      }
      return decoder.build();
    }

    private static void reject(Batch batch, int[] rows, String violation, RowSink sink)
        throws IOException {
      if (rows.length > 0) {
        BytesVector values = (BytesVector) batch.column(0);
        List<String> texts =
            IntStream.of(rows).mapToObj(row -> Utf8.textOrBase64(values.copy(row))).toList();
        sink.reject(
            Rejects.of(
                withoutValue(batch).take(rows), violation, Vector.of(Primitive.STRING, texts)));
      }
    }

    private static Batch withoutValue(Batch batch) {
      return batch.select(IntStream.range(1, batch.schema().size()).toArray());
    }
  }
}
