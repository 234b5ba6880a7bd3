package dev.lakebeam.sdk.internal.json;

import dev.lakebeam.sdk.internal.batch.VectorBuilder;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;

/** Reads objects into the members of a struct, by name. */
final class StructReader implements ValueReader {
  private final StructType type;
  private final Members members;
  private final ValueReader[] readers;
  private final Column column;
  private final boolean rescuesOtherFields;
  private final Leftovers leftovers;
  private final NameIndex names = new NameIndex();
  private final boolean lastKeyCounts;

  /** The builders of a struct's members. */
  interface Members {
    /** A member's builder, with a value for each row that has ended. */
    VectorBuilder ready(int index);

    int rows();

    void endRow();
  }

  record Dense(VectorBuilder.Structs structs) implements Members {
    @Override
    public VectorBuilder ready(int index) {
      return structs.field(index);
    }

    @Override
    public int rows() {
      return structs.size();
    }

    @Override
    public void endRow() {
      structs.endRow();
    }
  }

  StructReader(
      StructType type,
      Members members,
      ValueReader[] readers,
      Column column,
      boolean rescuesOtherFields,
      Leftovers leftovers) {
    this.type = type;
    this.members = members;
    this.readers = readers;
    this.column = column;
    this.rescuesOtherFields = rescuesOtherFields;
    this.leftovers = leftovers;
    for (int i = 0; i < readers.length; i++) {
      names.put(type.field(i).name(), i);
    }
    lastKeyCounts = column.fit() == Fit.ROUNDED;
  }

  /** The member that takes the fields of this name, or -1. */
  int indexOf(String name) {
    return names.find(name);
  }

  ValueReader reader(int member) {
    return readers[member];
  }

  @Override
  public boolean read(Tokens record, int token) {
    if (record.kinds[token] != Tokens.OBJECT) {
      return record.dialect == Dialect.MARKUP
          && record.kinds[token] != Tokens.ARRAY
          && readText(record, token);
    }
    int row = members.rows();
    int position = 0;
    int end = record.following[token];
    for (int at = token + 1; at < end; at = record.following[at]) {
      int index = names.find(record.names[at], position++);
      if (index < 0) {
        leftovers.surprising = true;
        if (rescuesOtherFields && !record.holdsNoValue(at)) {
          leftovers.add(at);
          leftovers.otherField = record.names[at];
        }
      } else if (record.kinds[at] != Tokens.NULL || type.field(index).type() == Primitive.VARIANT) {
        readField(record, at, index, row);
      }
    }
    members.endRow();
    return true;
  }

  /** An XML element may lack the attributes that others have. */
  private boolean readText(Tokens record, int token) {
    int index = names.find(Tokens.MARKUP_TEXT);
    boolean read = record.holdsNoValue(token) || (index >= 0 && readers[index].read(record, token));
    if (read) {
      members.endRow();
    }
    return read;
  }

  private void readField(Tokens record, int token, int index, int row) {
    VectorBuilder field = members.ready(index);
    if (field.size() > row && lastKeyCounts) {
      field.truncate(row);
    }
    if (field.size() > row || !readers[index].read(record, token)) {
      leftovers.surprising = true;
      boolean untyped = field.type() == Primitive.VOID || record.kinds[token] == Tokens.TEXT;
      if (!untyped || !record.holdsNoValue(token)) {
        leftovers.add(token);
        // The count advises a wider type, and none is wider than VARIANT.
        if (field.type() != Primitive.VARIANT) {
          String name = type.field(index).name();
          leftovers.byColumn.merge(column.nameOf(name), 1L, Long::sum);
        }
      }
    }
  }
}
