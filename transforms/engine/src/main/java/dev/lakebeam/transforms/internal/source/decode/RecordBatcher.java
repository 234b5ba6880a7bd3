package dev.lakebeam.transforms.internal.source.decode;

import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.BytesVector;
import dev.lakebeam.sdk.internal.batch.StructVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.batch.VectorBuilder;
import dev.lakebeam.sdk.internal.json.Decoding;
import dev.lakebeam.sdk.internal.json.Inference;
import dev.lakebeam.sdk.internal.json.RecordDecoder;
import dev.lakebeam.sdk.internal.json.Tokens;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Decodes the records of one batch, and keeps what did not fit beside each row. */
public final class RecordBatcher {
  /** Every column takes memory in every row, so a batch of many columns has few rows. */
  private static final int MAX_CELLS = 1 << 20;

  private final RecordDecoder rows;
  private final VectorBuilder.Bytes misfits;
  private @Nullable String otherField;

  public RecordBatcher(StructType schema, Decoding decoding, int capacity) {
    this(schema, decoding, capacity, null);
  }

  /** Also tells an inference of the values that fit, as {@link RecordDecoder} does. */
  public RecordBatcher(
      StructType schema, Decoding decoding, int capacity, @Nullable Inference watching) {
    rows = new RecordDecoder(schema, decoding, capacity, watching);
    misfits = (VectorBuilder.Bytes) VectorBuilder.of(Primitive.STRING, capacity);
  }

  /** How many rows a batch of this schema should have at most. */
  public static int rowsPerBatch(StructType schema) {
    return Math.max(1, Math.min(Batch.TARGET_ROWS, MAX_CELLS / RecordDecoder.cells(schema)));
  }

  /** Whether arrays and maps have made the batch large enough, however few its rows. */
  public boolean isFull() {
    return rows.elementCells() >= MAX_CELLS;
  }

  /** Appends a row. The values that do not fit are kept as JSON. */
  public void appendRescuing(Tokens record) {
    if (!rows.append(record)) {
      misfitsBefore(size() - 1).add(rows.rescued(record));
      noteOtherField();
    }
  }

  /** Appends a row. If a value does not fit, or {@code always}, the record's text is kept. */
  public void appendKeepingText(Tokens record, byte[] text, int from, int to, boolean always) {
    if (!rows.append(record) || always) {
      misfitsBefore(size() - 1).add(text, from, to - from);
      noteOtherField();
    }
  }

  /** See {@link RecordDecoder#appendLines}. */
  public int appendLines(byte[] data, int from, int to, int mostLines) {
    return rows.appendLines(data, from, to, mostLines);
  }

  /** See {@link RecordDecoder#appendTexts}. */
  public int appendTexts(BytesVector texts, int from, UnaryOperator<String> columnOf) {
    return rows.appendTexts(texts, from, columnOf);
  }

  /** Most batches have no misfit, so the NULLs of the rows that fitted are added late. */
  private VectorBuilder.Bytes misfitsBefore(int row) {
    while (misfits.size() < row) {
      misfits.appendNull();
    }
    return misfits;
  }

  public void appendNull() {
    rows.appendNull();
  }

  private void noteOtherField() {
    otherField = otherField == null ? rows.otherField() : otherField;
  }

  /** Whether inference might give another schema from the last record. */
  public boolean wasSurprised() {
    return rows.wasSurprised();
  }

  /** See {@link RecordDecoder#reworded}. */
  public Set<String> reworded() {
    return rows.reworded();
  }

  public int size() {
    return rows.size();
  }

  public Decoded build() {
    BytesVector built =
        misfits.size() == 0
            ? (BytesVector) Vector.constant(Primitive.STRING, null, size())
            : misfitsBefore(size()).build();
    return new Decoded(
        Batch.of((StructVector) rows.build()), built, otherField, rows.misfitsByColumn());
  }
}
