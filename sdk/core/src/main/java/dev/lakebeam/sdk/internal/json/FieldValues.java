package dev.lakebeam.sdk.internal.json;

import dev.lakebeam.sdk.internal.batch.VectorBuilder;
import dev.lakebeam.sdk.internal.types.Primitive;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One field's values in a run of records, as a token for each record, and the fields within it. A
 * record that lacks the field has a NULL that ends at 0.
 */
final class FieldValues {
  final Tokens tokens;

  // Both are null for a field that is left out.
  private final @Nullable ValueReader reader;
  private final @Nullable VectorBuilder builder;

  private final List<FieldValues> members = new ArrayList<>();

  /** By the index of their column, or by name if they have none. */
  private final Map<Object, FieldValues> memberOf = new HashMap<>();

  FieldValues(@Nullable ValueReader reader, @Nullable VectorBuilder builder, int rows) {
    this.reader = reader;
    this.builder = builder;
    tokens = Tokens.column(rows);
  }

  /** The values of a field within this one, or null if they cannot be read a column at a time. */
  @Nullable FieldValues member(String name, boolean leavesOthersOut) {
    int index = reader instanceof StructReader struct ? struct.indexOf(name) : -1;
    if (index < 0 && !leavesOthersOut) {
      return null;
    }
    return memberOf.computeIfAbsent(index < 0 ? name : index, key -> newMember(index));
  }

  private FieldValues newMember(int index) {
    int rows = tokens.kinds.length;
    FieldValues member =
        index >= 0
                && reader instanceof StructReader struct
                && builder instanceof VectorBuilder.Structs structs
            ? new FieldValues(struct.reader(index), structs.field(index), rows)
            : new FieldValues(null, null, rows);
    members.add(member);
    return member;
  }

  /** Whether an object is read field by field here, and not as a map, a VARIANT or a text. */
  boolean takesObjects() {
    return reader == null || reader instanceof StructReader;
  }

  /** Starts a run of at most so many records in these bytes. */
  void clear(byte[] data, int rows) {
    tokens.clear(data);
    Arrays.fill(tokens.kinds, 0, rows, Tokens.NULL);
    Arrays.fill(tokens.ends, 0, rows, 0);
    for (FieldValues member : members) {
      member.clear(data, rows);
    }
  }

  /**
   * Appends the first rows to the column, up to one that does not fit, and returns how many. The
   * columns within a struct may be left with more.
   */
  int read(int rows) {
    if (reader == null || builder == null) {
      return rows;
    } else if (builder instanceof VectorBuilder.Structs structs && reader instanceof StructReader) {
      return readObjects(structs, rows);
    }
    int row = reader.readAll(tokens, 0, rows);
    while (row < rows && tokens.kinds[row] == Tokens.NULL) {
      if (builder.type() != Primitive.VARIANT || tokens.ends[row] == 0) {
        builder.appendNull();
      } else if (!reader.read(tokens, row)) {
        break;
      }
      row = reader.readAll(tokens, row + 1, rows);
    }
    return row;
  }

  private int readObjects(VectorBuilder.Structs structs, int rows) {
    int fitting = rows;
    for (FieldValues member : members) {
      fitting = member.read(fitting);
    }
    int ended = 0;
    for (int row = 0; row < fitting; row++) {
      if (tokens.kinds[row] == Tokens.NULL) {
        structs.endRows(row - ended);
        structs.appendNull();
        ended = row + 1;
      } else if (tokens.kinds[row] != Tokens.OBJECT) {
        fitting = row;
      }
    }
    structs.endRows(fitting - ended);
    return fitting;
  }
}
