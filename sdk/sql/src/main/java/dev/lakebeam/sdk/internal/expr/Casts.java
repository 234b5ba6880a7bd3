package dev.lakebeam.sdk.internal.expr;

import static dev.lakebeam.sdk.internal.types.Primitive.BIGINT;
import static dev.lakebeam.sdk.internal.types.Primitive.BOOLEAN;
import static dev.lakebeam.sdk.internal.types.Primitive.DOUBLE;
import static dev.lakebeam.sdk.internal.types.Primitive.FLOAT;
import static dev.lakebeam.sdk.internal.types.Primitive.STRING;
import static dev.lakebeam.sdk.internal.types.Primitive.TIMESTAMP;
import static dev.lakebeam.sdk.internal.types.Primitive.VARIANT;
import static dev.lakebeam.sdk.internal.types.Primitive.VOID;

import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.batch.ArrayVector;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.BytesVector;
import dev.lakebeam.sdk.internal.batch.StructVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.types.ArrayType;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.DecimalType;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.MapType;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.sdk.internal.variant.Variant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Converts values from one type to another, as Spark's ANSI mode does. */
public final class Casts {
  static final String CAST = "CAST";
  static final String TRY_CAST = "try_cast";

  private final boolean lenient;
  private final boolean byName;

  private Casts(boolean lenient, boolean byName) {
    this.lenient = lenient;
    this.byName = byName;
  }

  /** CAST: a value that does not fit fails the flow. Structs match by position. */
  public static Expression cast(Expression value, DataType to, Place place) {
    Kernel kernel = (values, size) -> new Casts(false, false).convert(values.get(0), to);
    return call(CAST, value, to, kernel, Call.Mode.STRICT, place);
  }

  /** try_cast: a value that does not fit becomes NULL. */
  public static Expression tryCast(Expression value, DataType to, Place place) {
    Kernel kernel = (values, size) -> new Casts(true, false).convert(values.get(0), to);
    return call(TRY_CAST, value, to, kernel, Call.Mode.LENIENT, place);
  }

  private static Expression call(
      String name, Expression value, DataType to, Kernel kernel, Call.Mode mode, Place place) {
    DataType from = value.type();
    if (from.equals(to)) {
      return value;
    } else if (!canCast(from, to)) {
      throw new DefinitionException(
          place, "%s is %s, which cannot be cast to %s.".formatted(value, from, to));
    }
    return Expressions.fold(
        new Call(
            name, to, List.of(value), kernel, widens(from, to) ? Call.Mode.TOTAL : mode, place));
  }

  /** The cast that stores a value in a column. Structs match by name; absent fields are NULL. */
  public static Expression assign(Expression value, Field column, Place place) {
    DataType to = column.type();
    if (!canAssign(value.type(), to)) {
      throw new DefinitionException(
          place,
          "Column %s is %s, and cannot take %s, which is %s. Cast the value, or change the column."
              .formatted(column.name(), to, value, value.type()));
    } else if (TypeRules.isAtomic(to) || value.type().equals(to)) {
      return cast(value, to, place);
    }
    Kernel kernel = (values, size) -> new Casts(false, true).convert(values.get(0), to);
    return Expressions.fold(new Call("store", to, List.of(value), kernel, Call.Mode.STRICT, place));
  }

  public static Vector cast(Vector values, DataType to) {
    return apply(cast(new ColumnRef(0, "value", values.type()), to, Place.NOWHERE), values);
  }

  public static Vector tryCast(Vector values, DataType to) {
    return apply(tryCast(new ColumnRef(0, "value", values.type()), to, Place.NOWHERE), values);
  }

  private static Vector apply(Expression cast, Vector values) {
    StructType schema = StructType.of(new Field("value", values.type()));
    return cast.evaluate(new Batch(schema, List.of(values), values.size()));
  }

  /** Whether the cast keeps every value exactly, and so their order. */
  static boolean widens(DataType from, DataType to) {
    if (from == VOID || (from == FLOAT && to == DOUBLE)) {
      return true;
    } else if (TypeRules.isIntegral(from) && to == DOUBLE) {
      return from != BIGINT;
    } else if (from instanceof DecimalType x && to instanceof DecimalType y) {
      return y.scale() >= x.scale() && y.precision() - y.scale() >= x.precision() - x.scale();
    }
    return TypeRules.isIntegral(from)
        && (TypeRules.isIntegral(to) || to instanceof DecimalType)
        && to.equals(TypeRules.common(from, to));
  }

  public static boolean canCast(DataType from, DataType to) {
    if (from.equals(to) || from == VOID || to == STRING) {
      return true;
    } else if (from == VARIANT || to == VARIANT) {
      return VariantCasts.holds(from == VARIANT ? to : from, from == VARIANT);
    } else if (Intervals.isInterval(from)) {
      return TypeRules.isIntegral(to)
          || to instanceof DecimalType
          || Intervals.common(from, to) != null;
    } else if (from instanceof StructType x && to instanceof StructType y) {
      return x.size() == y.size()
          && IntStream.range(0, x.size())
              .allMatch(i -> canCast(x.field(i).type(), y.field(i).type()));
    } else if (from.getClass() == to.getClass() && !TypeRules.isAtomic(to)) {
      return canCast(elementOf(from), elementOf(to));
    } else if (TypeRules.isNumeric(from) || TypeRules.isNumeric(to)) {
      DataType other = TypeRules.isNumeric(from) ? to : from;
      return other == BOOLEAN || other == TIMESTAMP || canAssign(from, to);
    }
    return canAssign(from, to);
  }

  /** Whether a column or a parameter takes the value with no CAST written. */
  public static boolean canAssign(DataType from, DataType to) {
    if (from.equals(to) || from == VOID) {
      return true;
    } else if (from == VARIANT || to == VARIANT) {
      return to == STRING;
    } else if (TypeRules.isAtomic(from) && TypeRules.isAtomic(to)) {
      return (from == STRING && to != VOID)
          || to == STRING
          || (TypeRules.isNumeric(from) && TypeRules.isNumeric(to))
          || (TypeRules.isDateOrTime(from) && TypeRules.isDateOrTime(to));
    } else if (from instanceof StructType x && to instanceof StructType y) {
      return x.fields().stream()
          .allMatch(
              f -> y.has(f.name()) && canAssign(f.type(), y.field(y.indexOf(f.name())).type()));
    }
    return from.getClass() == to.getClass() && canAssign(elementOf(from), elementOf(to));
  }

  private static DataType elementOf(DataType collection) {
    return collection instanceof MapType map ? map.entry() : ((ArrayType) collection).element();
  }

  private Vector convert(Vector values, DataType to) {
    if (values.type().equals(to)) {
      return values;
    } else if (values.type() == VOID) {
      return Vector.constant(to, null, values.size());
    } else if (to == VARIANT) {
      return VariantCasts.toVariants(values);
    } else if (values.type() == VARIANT) {
      BytesVector variants = (BytesVector) values;
      return VariantCasts.convert(
          row -> variants.isNull(row) ? null : Variant.of(variants, row),
          values.size(),
          to,
          lenient);
    } else if (TypeRules.isAtomic(to)) {
      return AtomicCasts.convert(values, to, lenient);
    } else if (values instanceof ArrayVector arrays) {
      Vector elements = convert(Vectors.elements(arrays), elementOf(to));
      if (to instanceof MapType) {
        requireKeys(((StructVector) elements).field(0));
      }
      return Vectors.withElements(arrays, to, elements);
    }
    StructVector structs = (StructVector) values;
    StructType target = (StructType) to;
    List<Vector> fields = new ArrayList<>();
    for (Field field : target.fields()) {
      int index = byName ? ((StructType) values.type()).indexOf(field.name()) : fields.size();
      fields.add(
          index < 0
              ? Vector.constant(field.type(), null, values.size())
              : convert(structs.field(index), field.type()));
    }
    return new StructVector(target, values.size(), fields, values.nulls());
  }

  private static void requireKeys(Vector keys) {
    for (int i = 0; i < keys.size(); i++) {
      if (keys.isNull(i)) {
        throw new ValueException("a map's key cannot be NULL");
      }
    }
  }
}
