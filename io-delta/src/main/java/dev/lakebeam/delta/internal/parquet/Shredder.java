package dev.lakebeam.delta.internal.parquet;

import dev.lakebeam.sdk.internal.batch.ArrayVector;
import dev.lakebeam.sdk.internal.batch.BytesVector;
import dev.lakebeam.sdk.internal.batch.StructVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.MapType;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.variant.Variant;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Takes a column of any depth apart into the levels and values of its leaves. */
final class Shredder {
  private final DataType type;
  private final int repetition;
  private final List<Shredder> children;
  private final @Nullable LeafWriter leaf;

  /**
   * The entries that each leaf below some column will get, as far as that column knows them.
   *
   * @param rows for each entry a row of the column's vector, or -1 where something around it is
   *     NULL or empty
   * @param definitions the level that each entry has reached above the column
   * @param complete whether no row is -1
   */
  record Entries(int count, int[] rows, int[] definitions, int[] repetitions, boolean complete) {
    /** Rows of a batch. */
    static Entries of(int from, int to) {
      int[] rows = new int[to - from];
      for (int i = 0; i < rows.length; i++) {
        rows[i] = from + i;
      }
      int[] zeros = new int[rows.length];
      return new Entries(rows.length, rows, zeros, zeros, true);
    }
  }

  /**
   * @param repetition the number of arrays and maps around the column
   * @param children a struct's fields, an array's element, a map's key and value, or a variant's
   *     value and metadata
   */
  Shredder(DataType type, int repetition, List<Shredder> children, @Nullable LeafWriter leaf) {
    this.type = type;
    this.repetition = repetition;
    this.children = children;
    this.leaf = leaf;
  }

  /**
   * @param optional whether a value adds a definition level, as all but a map's keys do
   */
  void write(Vector vector, Entries entries, boolean optional, int tableRows) throws IOException {
    if (leaf != null) {
      leaf.write(vector, entries, tableRows);
    } else if (vector instanceof BytesVector variants) {
      writeVariants(variants, enter(variants, entries, optional ? 1 : 0), tableRows);
    } else if (vector instanceof StructVector struct) {
      Entries inner = enter(struct, entries, optional ? 1 : 0);
      for (int i = 0; i < children.size(); i++) {
        children.get(i).write(struct.field(i), inner, true, tableRows);
      }
    } else {
      ArrayVector array = (ArrayVector) vector;
      Entries elements = expand(array, enter(array, entries, optional ? 1 : 0));
      if (type instanceof MapType) {
        StructVector pairs = (StructVector) array.elements();
        children.get(0).write(pairs.field(0), elements, false, tableRows);
        children.get(1).write(pairs.field(1), elements, true, tableRows);
      } else {
        children.get(0).write(array.elements(), elements, true, tableRows);
      }
    }
  }

  private void writeVariants(BytesVector variants, Entries entries, int tableRows)
      throws IOException {
    int size = variants.size();
    byte[] data = variants.data();
    int[] cuts = variants.starts().clone();
    for (int i = 0; i < entries.count; i++) {
      int row = entries.rows[i];
      if (row >= 0) {
        cuts[row] = Variant.endOfMetadata(data, variants.starts()[row]);
      }
    }
    Vector values = new BytesVector(Primitive.BINARY, size, data, cuts, variants.ends(), null);
    Vector metadata = new BytesVector(Primitive.BINARY, size, data, variants.starts(), cuts, null);
    children.get(0).write(values, entries, false, tableRows);
    children.get(1).write(metadata, entries, false, tableRows);
  }

  private static Entries enter(Vector vector, Entries outer, int step) {
    int[] rows = new int[outer.count];
    int[] definitions = new int[outer.count];
    boolean complete = true;
    for (int i = 0; i < outer.count; i++) {
      boolean present = outer.rows[i] >= 0 && !vector.isNull(outer.rows[i]);
      rows[i] = present ? outer.rows[i] : -1;
      definitions[i] = outer.definitions[i] + (present ? step : 0);
      complete &= present;
    }
    return new Entries(outer.count, rows, definitions, outer.repetitions, complete);
  }

  private Entries expand(ArrayVector array, Entries outer) {
    int count = 0;
    for (int i = 0; i < outer.count; i++) {
      count += outer.rows[i] < 0 ? 1 : Math.max(1, array.length(outer.rows[i]));
    }
    int[] rows = new int[count];
    int[] definitions = new int[count];
    int[] repetitions = new int[count];
    boolean complete = true;
    for (int i = 0, at = 0; i < outer.count; i++) {
      int length = outer.rows[i] < 0 ? 0 : array.length(outer.rows[i]);
      complete &= length > 0;
      for (int element = 0; element < Math.max(1, length); element++, at++) {
        rows[at] = length == 0 ? -1 : array.offsets()[outer.rows[i]] + element;
        definitions[at] = outer.definitions[i] + (length == 0 ? 0 : 1);
        repetitions[at] = element == 0 ? outer.repetitions[i] : repetition + 1;
      }
    }
    return new Entries(count, rows, definitions, repetitions, complete);
  }
}
