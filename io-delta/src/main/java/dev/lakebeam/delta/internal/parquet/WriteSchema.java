package dev.lakebeam.delta.internal.parquet;

import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.internal.types.ArrayType;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.DecimalType;
import dev.lakebeam.sdk.internal.types.MapType;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.parquet.format.ConvertedType;
import org.apache.parquet.format.DateType;
import org.apache.parquet.format.FieldRepetitionType;
import org.apache.parquet.format.IntType;
import org.apache.parquet.format.ListType;
import org.apache.parquet.format.LogicalType;
import org.apache.parquet.format.MicroSeconds;
import org.apache.parquet.format.NullType;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.StringType;
import org.apache.parquet.format.TimeUnit;
import org.apache.parquet.format.TimestampType;
import org.apache.parquet.format.Type;

/** Lays a schema out as a file's schema elements, with a writer for each leaf. */
final class WriteSchema {
  final List<SchemaElement> elements = new ArrayList<>();
  final List<LeafWriter> leaves = new ArrayList<>();
  final List<Shredder> columns = new ArrayList<>();
  private final PageCompressor compressor;

  WriteSchema(StructType schema, FieldIds ids, PageCompressor compressor) {
    this.compressor = compressor;
    elements.add(new SchemaElement("schema").setNum_children(schema.size()));
    for (int i = 0; i < schema.size(); i++) {
      columns.add(
          add(List.of(schema.field(i).name()), schema.field(i).type(), ids.child(i), true, 0, 0));
    }
  }

  private Shredder add(
      List<String> path, DataType type, FieldIds ids, boolean optional, int above, int repeated) {
    SchemaElement element = new SchemaElement(path.get(path.size() - 1));
    element.setRepetition_type(
        optional ? FieldRepetitionType.OPTIONAL : FieldRepetitionType.REQUIRED);
    if (ids.id() != null) {
      element.setField_id(ids.id());
    }
    elements.add(element);
    int defined = above + (optional ? 1 : 0);
    List<Shredder> children = new ArrayList<>();
    if (type instanceof StructType struct) {
      if (struct.size() == 0) {
        throw new DataException(
            "column "
                + String.join(".", path)
                + " is a struct with no fields, which Parquet cannot store. Give it a field or leave it out.");
      }
      element.setNum_children(struct.size());
      for (int i = 0; i < struct.size(); i++) {
        children.add(
            add(
                below(path, struct.field(i).name()),
                struct.field(i).type(),
                ids.child(i),
                true,
                defined,
                repeated));
      }
    } else if (type == Primitive.VARIANT) {
      // Like Delta Lake, this leaves out the annotation, which older readers do not know.
      element.setNum_children(2);
      for (String part : List.of("value", "metadata")) {
        children.add(
            add(below(path, part), Primitive.BINARY, FieldIds.NONE, false, defined, repeated));
      }
    } else if (type instanceof ArrayType array) {
      element
          .setNum_children(1)
          .setConverted_type(ConvertedType.LIST)
          .setLogicalType(LogicalType.LIST(new ListType()));
      addRepeated("list", 1);
      children.add(
          add(
              below(path, "list", "element"),
              array.element(),
              ids.child(0),
              true,
              defined + 1,
              repeated + 1));
    } else if (type instanceof MapType map) {
      element
          .setNum_children(1)
          .setConverted_type(ConvertedType.MAP)
          .setLogicalType(LogicalType.MAP(new org.apache.parquet.format.MapType()));
      addRepeated("key_value", 2);
      children.add(
          add(
              below(path, "key_value", "key"),
              map.key(),
              ids.child(0),
              false,
              defined + 1,
              repeated + 1));
      children.add(
          add(
              below(path, "key_value", "value"),
              map.value(),
              ids.child(1),
              true,
              defined + 1,
              repeated + 1));
    } else {
      if (type instanceof DecimalType decimal) {
        describe(decimal, element);
      } else {
        describe((Primitive) type, element);
      }
      LeafWriter leaf =
          new LeafWriter(
              path,
              LeafType.of(element, leaves.size(), JulianDates.NONE),
              defined,
              repeated,
              compressor);
      leaves.add(leaf);
      return new Shredder(type, repeated, children, leaf);
    }
    return new Shredder(type, repeated, children, null);
  }

  private void addRepeated(String name, int children) {
    elements.add(
        new SchemaElement(name)
            .setRepetition_type(FieldRepetitionType.REPEATED)
            .setNum_children(children));
  }

  private static List<String> below(List<String> path, String... names) {
    List<String> longer = new ArrayList<>(path);
    Collections.addAll(longer, names);
    return longer;
  }

  private static void describe(DecimalType type, SchemaElement element) {
    int precision = type.precision();
    element
        .setType(
            precision <= 9 ? Type.INT32 : precision <= 18 ? Type.INT64 : Type.FIXED_LEN_BYTE_ARRAY)
        .setConverted_type(ConvertedType.DECIMAL)
        .setPrecision(precision)
        .setScale(type.scale())
        .setLogicalType(
            LogicalType.DECIMAL(
                new org.apache.parquet.format.DecimalType(type.scale(), precision)));
    if (precision > 18) {
      element.setType_length(BigInteger.TEN.pow(precision).bitLength() / 8 + 1);
    }
  }

  private static void describe(Primitive type, SchemaElement element) {
    element.setType(
        switch (type) {
          case BOOLEAN -> Type.BOOLEAN;
          case VOID, TINYINT, SMALLINT, INT, DATE -> Type.INT32;
          case BIGINT, TIMESTAMP, TIMESTAMP_NTZ -> Type.INT64;
          case FLOAT -> Type.FLOAT;
          case DOUBLE -> Type.DOUBLE;
          case STRING, BINARY, VARIANT -> Type.BYTE_ARRAY;
        });
    element.setConverted_type(
        switch (type) {
          case TINYINT -> ConvertedType.INT_8;
          case SMALLINT -> ConvertedType.INT_16;
          case DATE -> ConvertedType.DATE;
          case TIMESTAMP -> ConvertedType.TIMESTAMP_MICROS;
          case STRING -> ConvertedType.UTF8;
          default -> null;
        });
    element.setLogicalType(
        switch (type) {
          case VOID -> LogicalType.UNKNOWN(new NullType());
          case TINYINT -> LogicalType.INTEGER(new IntType((byte) 8, true));
          case SMALLINT -> LogicalType.INTEGER(new IntType((byte) 16, true));
          case DATE -> LogicalType.DATE(new DateType());
          case TIMESTAMP, TIMESTAMP_NTZ ->
              LogicalType.TIMESTAMP(
                  new TimestampType(
                      type == Primitive.TIMESTAMP, TimeUnit.MICROS(new MicroSeconds())));
          case STRING -> LogicalType.STRING(new StringType());
          default -> null;
        });
  }
}
