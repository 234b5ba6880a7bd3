package dev.lakebeam.sdk.internal.json;

import dev.lakebeam.sdk.internal.types.ArrayType;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** What is known of the values at one place in a record. {@link Inference} grows the tree. */
final class Shape implements Serializable {
  /** The member's name as first spelled. */
  final String name;

  final int depth;
  final Scalars scalars = new Scalars();
  final List<Shape> members = new ArrayList<>();
  final NameIndex names = new NameIndex();
  @Nullable Shape element;
  boolean sawObject;
  boolean sawArray;

  /** Its values are XML elements. */
  boolean markup;

  /** One such element came several times in a row, so the type is an array of what was seen. */
  boolean repeats;

  /** The type that a hint or an earlier refresh gave, if values cannot change it. */
  @Nullable DataType fixed;

  /** The number or time type that an earlier refresh gave. Values of its kind may widen it. */
  @Nullable DataType known;

  Spelling spelling = Spelling.NONE;
  Spelling storedSpelling = Spelling.NONE;

  /** An earlier refresh made it a struct or an array, whose parts may still grow. */
  boolean staysStruct;

  boolean staysArray;

  /** An earlier refresh named its members. */
  boolean closed;

  /** The common type of values that came typed, as Parquet's do. */
  @Nullable DataType typed;

  /** Only a hint has named this member. Until a record does, it stands after the others. */
  boolean unseen;

  private final List<Shape> placed = new ArrayList<>();

  Shape(String name, int depth) {
    this.name = name;
    this.depth = depth;
  }

  Shape addMember(String memberName) {
    Shape member = addUnseenMember(memberName);
    place(member);
    return member;
  }

  Shape addUnseenMember(String memberName) {
    Shape member = new Shape(memberName, depth + 1);
    member.unseen = true;
    names.put(memberName, members.size());
    members.add(member);
    return member;
  }

  /** Gives a member the next place unless it has one, and returns whether it did. */
  boolean place(Shape member) {
    if (!member.unseen) {
      return false;
    }
    member.unseen = false;
    return placed.add(member);
  }

  List<Shape> inOrder() {
    List<Shape> all = new ArrayList<>(placed);
    members.stream().filter(member -> member.unseen).forEach(all::add);
    return all;
  }

  boolean awaitsMember() {
    return members.stream().anyMatch(member -> member.unseen || member.awaitsMember())
        || (element != null && element.awaitsMember());
  }

  /** Takes a type that is neither a struct nor an array. */
  void addTyped(DataType type) {
    if (known == null || Widths.common(known, type) != Primitive.STRING) {
      typed = typed == null ? type : Widths.common(typed, type);
    }
  }

  /** The number or time type that the column has whatever its new values, if there is one. */
  @Nullable DataType given() {
    return fixed == null ? known : Widths.mayWiden(fixed) ? fixed : null;
  }

  @Nullable Shape member(String memberName) {
    int index = names.find(memberName);
    return index < 0 ? null : members.get(index);
  }

  void forEachLeaf(String path, BiConsumer<String, Shape> action) {
    for (Shape member : members) {
      member.forEachLeaf((depth == 0 ? "" : path + ".") + StructType.fold(member.name), action);
    }
    if (element != null) {
      element.forEachLeaf(path + ".", action);
    } else if (members.isEmpty()) {
      action.accept(path, this);
    }
  }

  /** The scalars, with those that waited for the spelling. */
  Scalars settledScalars() {
    Scalars all = new Scalars();
    all.add(scalars);
    int mark = spelling.mark();
    if (spelling.has(Spelling.POINT_OR_THOUSANDS)) {
      all.addThousandsOrFraction(mark != Spelling.COMMA);
    }
    if (spelling.has(Spelling.COMMA_OR_THOUSANDS)) {
      all.addThousandsOrFraction(mark != Spelling.POINT);
    }
    if (known == null && spelling.hasOpenDates()) {
      all.add(Scalars.TEXT);
    }
    return known != null && all.type() == Primitive.STRING ? Scalars.of(known) : all;
  }

  /** Whether it is text only because nothing shows how its dates are to be read. */
  boolean hasUndecidedDates() {
    return given() == null && spelling.hasOpenDates() && scalars.type() != Primitive.STRING;
  }

  private DataType widened(DataType type) {
    DataType seen = Scalars.of(type).type().equals(type) ? settledScalars().type() : type;
    DataType wider = typed == null ? seen : Widths.common(seen, typed);
    // A TIMESTAMP_NTZ would raise the table's protocol.
    return wider == Primitive.STRING || wider == Primitive.TIMESTAMP_NTZ ? type : wider;
  }

  DataType type() {
    return repeats ? new ArrayType(ownType()) : ownType();
  }

  /** The members, with the text of the elements that had no others. */
  private StructType withText(Scalars text) {
    Shape member = member(Tokens.MARKUP_TEXT);
    text.add(member == null ? text : member.scalars);
    List<Field> fields = new ArrayList<>(struct().fields());
    fields.removeIf(field -> field.name().equals(Tokens.MARKUP_TEXT));
    return new StructType(fields).plus(Tokens.MARKUP_TEXT, text.type());
  }

  private DataType ownType() {
    if (fixed != null) {
      return fixed;
    } else if (known != null) {
      return widened(known);
    } else if (staysStruct || staysArray) {
      return staysStruct ? struct() : array();
    }
    Scalars all = settledScalars();
    boolean sawScalar = !all.isEmpty() || typed != null;
    if (markup && sawScalar && sawObject) {
      return withText(all);
    } else if (sawScalar ? sawObject || sawArray : sawObject && sawArray) {
      return Primitive.STRING;
    } else if (sawScalar) {
      return typed == null ? all.type() : Widths.common(typed, all.type());
    } else if (sawObject || (!sawArray && !members.isEmpty())) {
      return struct();
    }
    return sawArray || element != null ? array() : Primitive.VOID;
  }

  StructType struct() {
    return new StructType(inOrder().stream().map(m -> new Field(m.name, m.type())).toList());
  }

  private ArrayType array() {
    return new ArrayType(element == null ? Primitive.VOID : element.type());
  }
}
