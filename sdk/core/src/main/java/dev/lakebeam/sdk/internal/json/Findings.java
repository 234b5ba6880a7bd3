package dev.lakebeam.sdk.internal.json;

import dev.lakebeam.sdk.internal.types.StructType;
import java.io.Serializable;
import java.util.Map;
import java.util.TreeMap;

/**
 * What inference has learned beyond a schema's types, to be stored with it: the sizes of each
 * column's numbers, which decide what it may widen to, and its spelling.
 *
 * @param byPath {@link Scalars} and {@link Spelling} as text, by the names down to the column
 */
public record Findings(Map<String, String> byPath) implements Serializable {
  /** Of a schema that was stored without any. */
  public static final Findings NONE = new Findings(Map.of());

  public static Findings of(JsonObject json) {
    return new Findings(json.asStrings());
  }

  public JsonObject toJson() {
    return JsonObject.of(byPath);
  }

  static Findings of(Shape root) {
    Map<String, String> byPath = new TreeMap<>();
    root.forEachLeaf(
        "",
        (path, shape) -> {
          Spelling spelling = shape.spelling.settledAfter(shape.storedSpelling);
          if (Widths.mayWiden(shape.type())) {
            byPath.put(path, shape.settledScalars() + " " + spelling.signs());
          } else if (shape.hasUndecidedDates() || spelling.has(Spelling.EITHER_ORDER)) {
            byPath.put(path, new Scalars() + " " + Spelling.EITHER_ORDER);
          }
        });
    return new Findings(byPath);
  }

  /** Tells the shapes of a stored schema what was found. */
  void seed(Shape root) {
    root.forEachLeaf(
        "",
        (path, shape) -> {
          String text = byPath.get(path);
          if (shape.known == null) {
            shape.storedSpelling = text == null ? shape.storedSpelling : spellingIn(text);
            return;
          } else if (text == null) {
            // Points were decimal marks in whatever was read without findings.
            boolean fractions = Widths.isNumber(shape.known) && !Widths.isIntegral(shape.known);
            shape.storedSpelling = Spelling.NONE.plus(fractions ? Spelling.LIKELY_POINT : 0);
          } else {
            shape.storedSpelling = spellingIn(text);
            Scalars found = Scalars.parse(text);
            shape.scalars.add(found.type().equals(shape.known) ? found : shape.scalars);
          }
          shape.spelling = shape.storedSpelling;
        });
  }

  /** These findings, and the sizes of numbers in others for the same schema. */
  public Findings plus(Findings other) {
    Map<String, String> sum = new TreeMap<>(byPath);
    other.byPath.forEach(
        (path, more) ->
            sum.computeIfPresent(
                path,
                (same, text) -> {
                  Scalars both = Scalars.parse(text);
                  both.add(Scalars.parse(more));
                  Spelling spelling = spellingIn(text).plus(spellingIn(more).signs());
                  return both + " " + spelling.settledAfter(spellingIn(text)).signs();
                }));
    return new Findings(sum);
  }

  /** Whether a column has text that a CAST would not read: local numbers, or any local dates. */
  public boolean isRespelled(String column) {
    String text = byPath.get(StructType.fold(column));
    return text != null && spellingIn(text).has(Spelling.LOCAL | Spelling.EITHER_ORDER);
  }

  /** Whether a column is text only until some value shows how its dates are to be read. */
  public boolean hasUndecidedDates() {
    return byPath.values().stream().anyMatch(text -> spellingIn(text).has(Spelling.EITHER_ORDER));
  }

  private static Spelling spellingIn(String text) {
    return new Spelling(Integer.parseInt(text.substring(text.lastIndexOf(' ') + 1)));
  }
}
