package dev.lakebeam.delta.internal.parquet;

import java.io.Serializable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Parquet field ids, in a tree of the same shape as a type. A struct's children are its fields, an
 * array's child is its element, and a map's children are its key and its value.
 */
public record FieldIds(@Nullable Integer id, List<FieldIds> children) implements Serializable {
  public static final FieldIds NONE = new FieldIds(null, List.of());

  public FieldIds child(int index) {
    return index < children.size() ? children.get(index) : NONE;
  }
}
