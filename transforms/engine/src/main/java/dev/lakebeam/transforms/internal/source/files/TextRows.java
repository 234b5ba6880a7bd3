package dev.lakebeam.transforms.internal.source.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.Origins;
import dev.lakebeam.sdk.internal.batch.StructVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.batch.VectorBuilder;
import dev.lakebeam.sdk.internal.json.Decoding;
import dev.lakebeam.sdk.internal.json.Tokens;
import dev.lakebeam.sdk.internal.json.Utf8;
import dev.lakebeam.sdk.internal.source.Rejects;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.transforms.internal.source.decode.Decoded;
import dev.lakebeam.transforms.internal.source.decode.RecordBatcher;
import dev.lakebeam.transforms.internal.source.decode.RecordSink;
import dev.lakebeam.transforms.internal.target.Misfits;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Turns the records of one piece of a text file into batches. */
final class TextRows implements RecordSink {
  private static final int BATCH_TEXT_BYTES = 4 << 20;
  private static final int SHORT_RECORD_BYTES = 64;

  private final StructType columns;
  private final Decoding decoding;
  private final GuessCheck check;
  private final PieceOutput output;
  private final String label;
  private final @Nullable String singleColumn;
  private final int maxRows;
  private final int capacity;

  private RecordBatcher decoder;
  private Places places;
  private VectorBuilder malformed = VectorBuilder.of(Primitive.STRING, 0);
  private Places malformedPlaces = new Places(0);
  private List<String> header = List.of();
  private final Set<String> reworded = new HashSet<>();
  private long textBytes;

  /** Rises when a line has several records, so that the later one is later by its origin too. */
  private long part;

  private long lastLine;

  TextRows(
      FileReader reader,
      FilePiece piece,
      StructType columns,
      GuessCheck check,
      PieceOutput output) {
    this.columns = columns;
    this.check = check;
    this.output = output;
    decoding = reader.decoding();
    singleColumn = reader.options().singleVariantColumn();
    label = reader.locate(piece.file()) + ":";
    part = piece.part();
    maxRows = RecordBatcher.rowsPerBatch(columns);
    capacity = (int) Math.min(maxRows, 1 + piece.bytes() / SHORT_RECORD_BYTES);
    decoder = new RecordBatcher(columns, decoding, capacity, check.watching());
    places = new Places(capacity);
  }

  @Override
  public void header(Tokens names) {
    check.check(names, true);
    header = names.fieldNames();
  }

  /** The names in the file's header, if it has one. */
  List<String> header() {
    return header;
  }

  @Override
  public void record(Tokens record, byte[] text, int from, int to, long line) throws IOException {
    if (singleColumn != null) {
      record.wrapIn(singleColumn);
    }
    if (output.rescues()) {
      decoder.appendRescuing(record);
    } else {
      decoder.appendKeepingText(record, text, from, to, output.rejectsAll());
    }
    check.check(record, decoder.wasSurprised());
    added(places, line, 1, to - from);
  }

  @Override
  public Lines jsonLines(byte[] text, int from, int to, long line) throws IOException {
    if (singleColumn != null || output.rejectsAll()) {
      return Lines.NONE;
    }
    int before = decoder.size();
    int end = decoder.appendLines(text, from, to, maxRows - before);
    if (end == from) {
      return Lines.NONE;
    }
    Lines taken = new Lines(decoder.size() - before, end - from);
    added(places, line, taken.count(), taken.bytes());
    return taken;
  }

  @Override
  public void malformed(byte[] text, int from, int to, long line) throws IOException {
    if (!Utf8.isValid(text, from, to)) {
      output.count(Misfits.NOT_UTF_8);
    }
    malformed.append(new String(text, from, to - from, UTF_8));
    added(malformedPlaces, line, 1, to - from);
  }

  @Override
  public void aside(byte[] text, int from, int to, long line) throws IOException {
    output.count(Misfits.TOTALS_AND_UNITS);
    malformed(text, from, to, line);
  }

  private void added(Places where, long line, int lines, int length) throws IOException {
    part += line == lastLine ? 1 : 0;
    lastLine = line + lines - 1;
    for (int i = 0; i < lines; i++) {
      where.parts.add(part);
      where.lines.add(line + i);
    }
    textBytes += length;
    if (where.lines.size() == maxRows || textBytes >= BATCH_TEXT_BYTES || decoder.isFull()) {
      flush();
      decoder = new RecordBatcher(columns, decoding, capacity, check.watching());
      places = new Places(capacity);
      malformed = VectorBuilder.of(Primitive.STRING, 0);
      malformedPlaces = new Places(0);
      textBytes = 0;
    }
  }

  /** Of the records that were flushed, see {@link RecordBatcher#reworded}. */
  Set<String> reworded() {
    return reworded;
  }

  void flush() throws IOException {
    reworded.addAll(decoder.reworded());
    if (decoder.size() > 0) {
      Decoded decoded = decoder.build();
      Batch rows = decoded.rows().withOrigins(places.origins(label));
      output.accept(decoded.withRows(rows));
    }
    if (malformed.size() > 0) {
      Batch rows =
          new Batch(StructType.EMPTY, List.of(), malformed.size(), malformedPlaces.origins(label));
      output.reject(Rejects.of(rows, Rejects.MALFORMED_RECORD, malformed.build()));
    }
  }

  private static final class Places {
    final VectorBuilder.Longs parts;
    final VectorBuilder.Longs lines;

    Places(int capacity) {
      parts = (VectorBuilder.Longs) VectorBuilder.of(Primitive.BIGINT, capacity);
      lines = (VectorBuilder.Longs) VectorBuilder.of(Primitive.BIGINT, capacity);
    }

    Origins origins(String label) {
      int size = lines.size();
      long[] all = parts.build().values();
      if (all[0] == all[size - 1]) {
        return Origins.of(label, all[0], lines.build().values(), size);
      }
      List<Vector> fields =
          List.of(Vector.constant(Primitive.STRING, label, size), parts.build(), lines.build());
      return new Origins(new StructVector(Origins.TYPE, size, fields, null));
    }
  }
}
