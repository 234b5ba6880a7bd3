package dev.lakebeam.delta.internal.parquet;

import dev.lakebeam.sdk.internal.types.ArrayType;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.MapType;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.apache.parquet.format.ConvertedType;
import org.apache.parquet.format.FieldRepetitionType;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.LogicalType;
import org.apache.parquet.format.SchemaElement;
import org.jspecify.annotations.Nullable;

/** Turns a footer's flat list of schema elements into a tree of columns. */
final class FileSchema {
  private static final int MAX_DEPTH = 400;

  private final Iterator<SchemaElement> elements;
  private final JulianDates julian;
  private final boolean ours;
  private int leaves;

  private record Node(
      SchemaElement element, List<Node> children, @Nullable LeafType leaf, boolean isVariant) {
    boolean isRepeated() {
      return element.repetition_type == FieldRepetitionType.REPEATED;
    }
  }

  private FileSchema(FileMetaData footer) {
    elements = footer.schema.iterator();
    julian = JulianDates.of(footer);
    ours = ParquetWriter.CREATED_BY.equals(footer.created_by);
  }

  static FileColumn parse(FileMetaData footer) {
    return struct(new FileSchema(footer).node(0), 0, 0);
  }

  private Node node(int depth) {
    Malformed.unless(depth <= MAX_DEPTH, "its schema is nested more than " + MAX_DEPTH + " deep");
    SchemaElement element = elements.next();
    List<Node> children = new ArrayList<>();
    for (int i = 0; i < element.num_children; i++) {
      children.add(node(depth + 1));
    }
    boolean leaf = depth > 0 && children.isEmpty() && element.isSetType();
    // In our own files, only the parts of a variant and a map's keys are required.
    boolean variant =
        (element.isSetLogicalType() && element.logicalType.isSetVARIANT())
            || (ours
                && children.size() == 2
                && children.stream()
                    .allMatch(
                        child -> child.element.repetition_type == FieldRepetitionType.REQUIRED)
                && children.get(1).element.name.equals("metadata"));
    return new Node(
        element,
        children,
        leaf ? LeafType.of(element, leaves++, julian) : null,
        variant && depth > 0);
  }

  /** A node below one that has the given levels. */
  private static FileColumn member(Node node, int defined, int repeated) {
    if (node.isRepeated()) {
      return array(node, defined, repeated, value(node, defined + 1, repeated + 1));
    }
    boolean optional = node.element.repetition_type == FieldRepetitionType.OPTIONAL;
    return value(node, defined + (optional ? 1 : 0), repeated);
  }

  /** A node whose own repetition the levels already count. */
  private static FileColumn value(Node node, int defined, int repeated) {
    SchemaElement element = node.element;
    LeafType leaf = node.leaf;
    if (leaf != null) {
      return new FileColumn(
          element.name, id(node), leaf.type(), defined, repeated, List.of(), leaf);
    }
    if (node.children.size() == 1 && node.children.get(0).isRepeated()) {
      Node inner = node.children.get(0);
      LogicalType logical = element.logicalType;
      boolean map =
          element.converted_type == ConvertedType.MAP
              || element.converted_type == ConvertedType.MAP_KEY_VALUE
              || (logical != null && logical.isSetMAP());
      if (map && inner.children.size() == 2) {
        FileColumn entry = struct(inner, defined + 1, repeated + 1);
        DataType type = new MapType(entry.children().get(0).type(), entry.children().get(1).type());
        return column(node, type, defined, repeated, List.of(entry));
      }
      if (map
          || element.converted_type == ConvertedType.LIST
          || (logical != null && logical.isSetLIST())) {
        FileColumn item =
            wrapsElement(element.name, inner)
                ? member(inner.children.get(0), defined + 1, repeated + 1)
                : value(inner, defined + 1, repeated + 1);
        return array(node, defined, repeated, item);
      }
    }
    return struct(node, defined, repeated);
  }

  /** In the older two-level lists, the repeated node is the element itself. */
  private static boolean wrapsElement(String listName, Node inner) {
    return inner.children.size() == 1
        && !inner.children.get(0).isRepeated()
        && !inner.element.name.equals("array")
        && !inner.element.name.equals(listName + "_tuple");
  }

  private static FileColumn array(Node node, int defined, int repeated, FileColumn item) {
    return column(node, new ArrayType(item.type()), defined, repeated, List.of(item));
  }

  private static FileColumn struct(Node node, int defined, int repeated) {
    List<FileColumn> children = new ArrayList<>();
    List<Field> fields = new ArrayList<>();
    for (Node child : node.children) {
      FileColumn column = member(child, defined, repeated);
      // A group with no leaves stores nothing.
      if (column.leaf() != null || !column.children().isEmpty()) {
        children.add(column);
        fields.add(new Field(column.name(), column.type()));
      }
    }
    return column(
        node,
        node.isVariant ? Primitive.VARIANT : new StructType(fields),
        defined,
        repeated,
        children);
  }

  private static FileColumn column(
      Node node, DataType type, int defined, int repeated, List<FileColumn> children) {
    return new FileColumn(node.element.name, id(node), type, defined, repeated, children, null);
  }

  private static @Nullable Integer id(Node node) {
    return node.element.isSetField_id() ? Integer.valueOf(node.element.field_id) : null;
  }
}
