package dev.lakebeam.sdk.internal.json;

import dev.lakebeam.sdk.internal.batch.BytesVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.batch.VectorBuilder;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.DecimalType;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.variant.VariantWriter;
import java.time.ZoneId;
import java.util.List;

/** Reads texts as values of a type, by the rules that say what fits an inferred column. */
public final class TextValues {
  private TextValues() {}

  /** The values, with NULL where a text does not wholly fit. A nested type takes JSON. */
  public static Vector read(BytesVector texts, DataType type, ZoneId zone) {
    boolean nested = !(type instanceof Primitive || type instanceof DecimalType);
    Decoding decoding = new Decoding(Fit.INFERRED, List.of(), true, TimeFormats.iso(zone));
    RecordDecoder decoder = new RecordDecoder(type, decoding, texts.size());
    JsonScanner scanner = new JsonScanner();
    Tokens plain = new Tokens();
    int[] fitting = new int[texts.size()];
    for (int row = 0; row < texts.size(); row++) {
      int from = texts.starts()[row];
      int to = texts.ends()[row];
      int next = decoder.size();
      boolean fits;
      if (texts.isNull(row)) {
        fits = false;
      } else if (nested) {
        fits = scanner.scanWhole(texts.data(), from, to) && decoder.append(scanner.tokens());
      } else {
        plain.clear(texts.data());
        plain.add(Tokens.TEXT, "", from, to);
        fits = decoder.append(plain);
      }
      fitting[row] = fits ? next : -1;
    }
    return decoder.build().take(fitting, fitting.length);
  }

  /** The VARIANT that each text is as JSON, or NULL where it is no JSON. */
  public static Vector variants(BytesVector json) {
    VectorBuilder.Bytes variants =
        (VectorBuilder.Bytes) VectorBuilder.of(Primitive.VARIANT, json.size());
    for (int row = 0; row < json.size(); row++) {
      byte[] value =
          json.isNull(row)
              ? null
              : VariantWriter.parse(json.data(), json.starts()[row], json.ends()[row], true);
      if (value == null) {
        variants.appendNull();
      } else {
        variants.add(value);
      }
    }
    return variants.build();
  }
}
