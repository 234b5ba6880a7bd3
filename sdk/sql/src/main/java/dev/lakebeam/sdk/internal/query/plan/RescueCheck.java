package dev.lakebeam.sdk.internal.query.plan;

import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.internal.batch.ArrayVector;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.BooleanVector;
import dev.lakebeam.sdk.internal.batch.BytesVector;
import dev.lakebeam.sdk.internal.batch.StructVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.batch.VectorBuilder;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.expr.Expressions;
import dev.lakebeam.sdk.internal.json.JsonObject;
import dev.lakebeam.sdk.internal.json.RescuedValues;
import dev.lakebeam.sdk.internal.source.Rejects;
import dev.lakebeam.sdk.internal.source.RowSink;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Rejects the rows of a source in which a value that matters was rescued, and notes in the others'
 * rescued text which columns of the result lack a value. Paths are in lower case.
 *
 * @param shown the positions of a rejected row's columns
 * @param keepsText whether the rescued text reaches the table
 * @param always the paths that every row needs
 * @param stored those that a row needs unless it is a removal
 * @param removal over the source's columns
 */
record RescueCheck(
    int[] shown,
    int rescued,
    boolean keepsText,
    Set<List<String>> always,
    Set<List<String>> stored,
    Expression removal,
    List<Heir> heirs)
    implements RowCheck {

  /**
   * A column of the result that comes from other columns than the one of its name.
   *
   * @param computed false if it is just the value at its one path
   */
  record Heir(String name, Set<List<String>> from, boolean computed) implements Serializable {}

  @Override
  public void apply(Batch rows, @Nullable BooleanVector exempt, RowSink sink) throws IOException {
    BytesVector texts = (BytesVector) rows.column(rescued);
    BitSet bad = new BitSet();
    Map<Integer, String> noted = new HashMap<>();
    int toCheck = texts.totalLength() == 0 ? 0 : rows.size();
    for (int row = 0; row < toCheck; row++) {
      JsonObject json = texts.isNull(row) ? null : parse(texts.string(row));
      if (json != null) {
        List<List<String>> missing = new ArrayList<>();
        collect(json, rows.asStruct(), row, List.of(), missing);
        List<String> cause = first(missing, always);
        cause = cause == null && !isRemoval(rows, row) ? first(missing, stored) : cause;
        if (cause != null) {
          bad.set(row);
          sink.count(RescuedValues.MISFIT_PREFIX + String.join(".", cause), 1);
        } else if (noteHeirs(json, missing)) {
          noted.put(row, json.toString());
        }
      }
    }
    Batch kept = noted.isEmpty() ? rows : withTexts(rows, texts, noted);
    if (!bad.isEmpty()) {
      int[] rejected = bad.stream().toArray();
      sink.reject(
          Rejects.of(
              rows.select(shown).take(rejected),
              Rejects.TYPE_MISMATCH,
              texts.take(rejected, rejected.length)));
      bad.flip(0, rows.size());
      kept = kept.take(bad.stream().toArray());
    }
    if (kept.size() > 0) {
      sink.accept(kept);
    }
  }

  private static @Nullable JsonObject parse(String text) {
    try {
      return JsonObject.parse(text);
    } catch (DataException notJson) {
      // Someone else's column of this name may hold anything.
      return null;
    }
  }

  /** Finds the paths at which the row lacks what the record had. */
  private void collect(
      JsonObject json,
      StructVector values,
      int row,
      List<String> prefix,
      List<List<String>> missing) {
    StructType type = (StructType) values.type();
    for (Map.Entry<String, @Nullable Object> member : json.members().entrySet()) {
      List<String> path = Columns.concat(prefix, List.of(member.getKey().toLowerCase(Locale.ROOT)));
      int at = type.indexOf(member.getKey());
      Vector value = at < 0 ? null : values.field(at);
      if (value instanceof StructVector struct
          && !struct.isNull(row)
          && member.getValue() instanceof JsonObject members) {
        collect(members, struct, row, path, missing);
      } else if (path.equals(List.of(RescuedValues.UNKNOWN))
          && member.getValue() instanceof List<?> names) {
        names.forEach(name -> missing.add(List.of(String.valueOf(name).toLowerCase(Locale.ROOT))));
      } else if (value == null
          ? !keepsText
          : value.isNull(row) || value instanceof ArrayVector || !keepsText) {
        missing.add(path);
      }
    }
  }

  /** The first missing path that lies in a needed one, or holds one. */
  private static @Nullable List<String> first(
      List<List<String>> missing, Set<List<String>> needed) {
    for (List<String> path : missing) {
      for (List<String> other : needed) {
        int common = Math.min(path.size(), other.size());
        if (path.subList(0, common).equals(other.subList(0, common))) {
          return path;
        }
      }
    }
    return null;
  }

  private boolean isRemoval(Batch rows, int row) {
    try {
      return Expressions.test(removal, rows.slice(row, row + 1)).trueRows().length > 0;
    } catch (DataException failed) {
      // A filter above might have kept this row from the condition.
      return false;
    }
  }

  /** Returns whether it added anything. */
  private boolean noteHeirs(JsonObject json, List<List<String>> missing) {
    Map<String, Object> copies = new LinkedHashMap<>();
    Set<Object> unknown = new LinkedHashSet<>();
    for (Heir heir : heirs) {
      if (first(missing, heir.from) != null) {
        Object value = heir.computed ? null : at(json, heir.from.iterator().next());
        if (value == null || at(json, List.of(heir.name)) != null) {
          unknown.add(heir.name);
        } else {
          copies.put(heir.name, value);
        }
      }
    }
    copies.forEach(json::put);
    if (!unknown.isEmpty()) {
      if (json.get(RescuedValues.UNKNOWN) instanceof List<?> earlier) {
        unknown.addAll(earlier);
      }
      json.put(RescuedValues.UNKNOWN, List.copyOf(unknown));
    }
    return !copies.isEmpty() || !unknown.isEmpty();
  }

  private static @Nullable Object at(@Nullable Object value, List<String> path) {
    if (path.isEmpty() || !(value instanceof JsonObject object)) {
      return path.isEmpty() ? value : null;
    }
    for (String name : object.members().keySet()) {
      if (name.equalsIgnoreCase(path.get(0))) {
        return at(object.get(name), path.subList(1, path.size()));
      }
    }
    return null;
  }

  private Batch withTexts(Batch rows, BytesVector texts, Map<Integer, String> noted) {
    VectorBuilder all = VectorBuilder.of(Primitive.STRING, rows.size());
    for (int row = 0; row < rows.size(); row++) {
      all.append(noted.containsKey(row) ? noted.get(row) : texts.get(row));
    }
    List<Vector> columns = new ArrayList<>(rows.columns());
    columns.set(rescued, all.build());
    return rows.withColumns(rows.schema(), columns);
  }
}
