package dev.lakebeam.sdk.internal.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lakebeam.sdk.internal.batch.BytesVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.types.ArrayType;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.StructType;
import java.util.BitSet;
import java.util.function.UnaryOperator;

/** Parses a column of JSON texts, as {@code from_json} does. */
public final class JsonColumns {
  private JsonColumns() {}

  /**
   * The parsed values.
   *
   * @param malformed the rows that are not JSON of the type's kind, which are NULL
   * @param misfits the rows with a field that did not fit its type, and is NULL
   */
  public record Parsed(Vector values, BitSet malformed, BitSet misfits) {}

  /** Parses to a struct, an array or a map. NULL and blank texts give NULL. */
  public static Parsed parse(BytesVector texts, DataType type, TimeFormats formats) {
    JsonScanner scanner = new JsonScanner();
    RecordDecoder decoder = new RecordDecoder(type, Decoding.rounded(formats), texts.size());
    boolean ofStructs = type instanceof ArrayType array && array.element() instanceof StructType;
    BitSet malformed = new BitSet();
    BitSet misfits = new BitSet();
    for (int row = 0; row < texts.size(); row++) {
      row = decoder.appendTexts(texts, row, UnaryOperator.identity());
      if (row == texts.size()) {
        break;
      }
      int from = texts.starts()[row];
      int to = texts.ends()[row];
      if (JsonScanner.skipSpace(texts.data(), from, to) == to) {
        decoder.appendNull();
      } else if (scanner.scan(texts.data(), from, to) < 0) {
        decoder.appendNull();
        malformed.set(row);
      } else {
        if (ofStructs && scanner.tokens().isObject()) {
          byte[] wrapped = ("[" + scanner.tokens().text(0) + "]").getBytes(UTF_8);
          scanner.scan(wrapped, 0, wrapped.length);
        }
        misfits.set(row, !decoder.append(scanner.tokens()));
      }
    }
    Vector values = decoder.build();
    misfits.stream().filter(values::isNull).forEach(malformed::set);
    misfits.andNot(malformed);
    return new Parsed(values, malformed, misfits);
  }
}
