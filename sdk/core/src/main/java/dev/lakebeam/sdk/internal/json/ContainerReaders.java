package dev.lakebeam.sdk.internal.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lakebeam.sdk.internal.batch.VectorBuilder;
import dev.lakebeam.sdk.internal.text.WrappedText;
import dev.lakebeam.sdk.internal.types.ArrayType;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.MapType;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.sdk.internal.types.WrappedTypes;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Makes the readers of a builder and of the builders within it. */
final class ContainerReaders {
  /** A long array of wide structs would take far more memory than its text, so it does not fit. */
  private static final long MAX_RECORD_CELLS = 1 << 22;

  private final Decoding decoding;
  private final Leftovers leftovers;
  private final ScalarReaders scalars;
  private long cells;
  private long cellsBeforeRecord;

  ContainerReaders(Decoding decoding, Leftovers leftovers) {
    this.decoding = decoding;
    this.leftovers = leftovers;
    scalars = new ScalarReaders(decoding.formats(), leftovers.reworded);
  }

  void startRecord() {
    cellsBeforeRecord = cells;
  }

  long elementCells() {
    return cells;
  }

  ValueReader of(VectorBuilder root, @Nullable Shape watching) {
    return of(root, record(watching));
  }

  ValueReader of(WideRows root, @Nullable Shape watching) {
    return struct(root.type, root, record(watching));
  }

  private Column record(@Nullable Shape watching) {
    return new Column("", decoding.fit(), decoding.hinted(), Spelling.NONE, watching);
  }

  private ValueReader of(VectorBuilder builder, Column column) {
    DataType type = builder.type();
    if (column.fit() == Fit.ROUNDED && WrappedTypes.is(type)) {
      return wrapped(builder);
    } else if (type instanceof StructType struct) {
      return struct(struct, new StructReader.Dense((VectorBuilder.Structs) builder), column);
    } else if (type instanceof ArrayType) {
      VectorBuilder.Lists lists = (VectorBuilder.Lists) builder;
      ValueReader element = of(lists.elements(), column.element());
      return collection(lists, Tokens.ARRAY, orNull(lists.elements(), element));
    } else if (type instanceof MapType) {
      VectorBuilder.Lists lists = (VectorBuilder.Lists) builder;
      return collection(
          lists, Tokens.OBJECT, entry((VectorBuilder.Structs) lists.elements(), column));
    } else if (type == Primitive.VOID) {
      return (record, token) -> false;
    }
    return scalars.of(builder, column);
  }

  private StructReader struct(StructType type, StructReader.Members members, Column column) {
    ValueReader[] readers = new ValueReader[type.size()];
    for (int i = 0; i < readers.length; i++) {
      readers[i] = of(members.ready(i), column.member(type.field(i).name(), decoding.spellings()));
    }
    return new StructReader(
        type, members, readers, column, decoding.rescuesOtherFields(), leftovers);
  }

  /** Reads intervals or times of day, which only a function's schema may have. */
  private ValueReader wrapped(VectorBuilder values) {
    return (record, token) -> {
      List<Long> value =
          record.kinds[token] < Tokens.STRING || record.kinds[token] > Tokens.TEXT
              ? null
              : WrappedText.parse(values.type(), record.value(token), decoding.formats().time());
      if (value != null) {
        values.append(value);
      }
      return value != null;
    };
  }

  /** Also takes NULL, and what stands for nothing where a column has no type yet. */
  private ValueReader orNull(VectorBuilder builder, ValueReader reader) {
    return (record, token) -> {
      if (record.kinds[token] != Tokens.NULL || builder.type() == Primitive.VARIANT) {
        if (reader.read(record, token)) {
          return true;
        }
        leftovers.surprising = true;
        boolean untyped = builder.type() == Primitive.VOID || record.kinds[token] == Tokens.TEXT;
        if (!untyped || !record.holdsNoValue(token)) {
          return false;
        }
      }
      builder.appendNull();
      return true;
    };
  }

  private ValueReader entry(VectorBuilder.Structs entries, Column map) {
    ValueReader key = of(entries.field(0), map.entryPart(Fit.DECLARED));
    ValueReader value = orNull(entries.field(1), of(entries.field(1), map.entryPart(map.fit())));
    Tokens keyText = new Tokens();
    return (record, token) -> {
      byte[] name = record.names[token].getBytes(UTF_8);
      keyText.startFields(name);
      keyText.addText("", 0, name.length);
      if (!key.read(keyText, 1) || !value.read(record, token)) {
        return false;
      }
      entries.endRow();
      return true;
    };
  }

  /**
   * A path cannot name one element, so a collection that does not wholly fit is left over whole.
   */
  private ValueReader collection(VectorBuilder.Lists lists, byte kind, ValueReader element) {
    int width = RecordDecoder.cells(lists.elements().type());
    return (record, token) -> {
      boolean alone = record.kinds[token] != kind;
      if (alone && (record.dialect != Dialect.MARKUP || kind != Tokens.ARRAY)) {
        return false;
      }
      int before = leftovers.size();
      for (int at = alone ? token : token + 1;
          at < record.following[token];
          at = record.following[at]) {
        cells += width;
        if (cells - cellsBeforeRecord > MAX_RECORD_CELLS || !element.read(record, at)) {
          lists.truncate(lists.size());
          leftovers.truncate(before);
          return false;
        }
      }
      lists.endRow();
      if (leftovers.size() > before) {
        leftovers.truncate(before);
        leftovers.add(token);
      }
      return true;
    };
  }
}
