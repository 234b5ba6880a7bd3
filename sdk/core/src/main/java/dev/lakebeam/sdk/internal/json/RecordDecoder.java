package dev.lakebeam.sdk.internal.json;

import dev.lakebeam.sdk.internal.batch.BytesVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.batch.VectorBuilder;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.StructType;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Builds one vector from records. Fields match by name in any letter case, and a value that does
 * not fit is NULL. Not to be used after {@link #build()}.
 */
public final class RecordDecoder {
  /** The column that keeps the values which fit no other. */
  public static final String RESCUED_DATA = "_rescued_data";

  private final VectorBuilder rows;
  private final @Nullable WideRows wide;
  private final Leftovers leftovers = new Leftovers();
  private final ContainerReaders readers;
  private final ValueReader reader;
  private final @Nullable SimilarRecords similar;

  /** A decoder for a struct, an array or a map. */
  public RecordDecoder(DataType type, Decoding decoding, int capacity) {
    this(type, decoding, capacity, null);
  }

  /**
   * A decoder that also tells an inference the sizes of the numbers that fit. Records that {@link
   * #wasSurprised surprise} it are then the only ones that the inference has to observe.
   */
  public RecordDecoder(
      DataType type, Decoding decoding, int capacity, @Nullable Inference watching) {
    // from_json gives NULL for a whole struct, where a row that is no record is all NULLs.
    wide =
        type instanceof StructType struct
                && struct.size() >= WideRows.FEWEST_COLUMNS
                && decoding.fit() != Fit.ROUNDED
            ? new WideRows(struct)
            : null;
    rows = VectorBuilder.of(wide == null ? type : StructType.EMPTY, capacity);
    readers = new ContainerReaders(decoding, leftovers);
    Shape shape = watching == null ? null : watching.root;
    reader = wide == null ? readers.of(rows, shape) : readers.of(wide, shape);
    // A hinted column takes its place among the others when inference first observes it.
    boolean seesAll = watching != null && watching.awaitsHintedColumn();
    similar =
        wide == null && !seesAll && reader instanceof StructReader struct
            ? new SimilarRecords(
                struct, rows, capacity, watching == null && !decoding.rescuesOtherFields())
            : null;
  }

  /**
   * Appends the lines of JSON that start a range, for as long as each is one record that {@link
   * #append} would take whole and without surprise. It may stop earlier, or take none.
   *
   * @return where the first line starts that was not taken
   */
  public int appendLines(byte[] data, int from, int to, int mostLines) {
    return similar == null ? from : similar.appendLines(data, from, to, mostLines);
  }

  /**
   * As {@link #appendLines}, for texts that are one record each.
   *
   * @param columnOf gives the column's name for each of a record's own fields
   * @return the first row that was not taken
   */
  public int appendTexts(BytesVector texts, int from, UnaryOperator<String> columnOf) {
    return similar == null ? from : similar.appendTexts(texts, from, columnOf);
  }

  /** Appends a row, and returns whether every value of the record found its place in it. */
  public boolean append(Tokens record) {
    leftovers.clear();
    readers.startRecord();
    if (!reader.read(record, 0)) {
      appendNull();
      return false;
    }
    return leftovers.size() == 0;
  }

  public void appendNull() {
    if (wide == null) {
      rows.appendNull();
    } else {
      wide.endRow();
    }
  }

  /** Whether the last record held anything from which inference might give another schema. */
  public boolean wasSurprised() {
    return leftovers.surprising;
  }

  /** What did not fit of the last record, an object, as JSON with the record's own nesting. */
  public String rescued(Tokens record) {
    return leftovers.toJson(record);
  }

  /** The name of a rescued field of the last record that the schema lacks, if there was one. */
  public @Nullable String otherField() {
    return leftovers.otherField;
  }

  /** For each column, how many of its values have not fitted. */
  public Map<String, Long> misfitsByColumn() {
    return leftovers.byColumn;
  }

  /**
   * The paths, in lower case, of the columns in which a cast to STRING may not give the text back.
   */
  public Set<String> reworded() {
    return leftovers.reworded;
  }

  /** How many vectors hold a value of the type. Each takes memory in every row, even for NULL. */
  public static int cells(DataType type) {
    return type instanceof StructType struct
        ? 1 + struct.fields().stream().mapToInt(field -> cells(field.type())).sum()
        : 1;
  }

  /** The {@link #cells} that the elements of arrays and maps have taken so far. */
  public long elementCells() {
    return readers.elementCells();
  }

  public int size() {
    return wide == null ? rows.size() : wide.rows();
  }

  public Vector build() {
    return wide == null ? rows.build() : wide.build();
  }
}
