package dev.lakebeam.sdk.internal.expr.function;

import static dev.lakebeam.sdk.internal.types.Primitive.BIGINT;
import static dev.lakebeam.sdk.internal.types.Primitive.BOOLEAN;
import static dev.lakebeam.sdk.internal.types.Primitive.DATE;
import static dev.lakebeam.sdk.internal.types.Primitive.INT;
import static dev.lakebeam.sdk.internal.types.Primitive.TIMESTAMP_NTZ;
import static dev.lakebeam.sdk.internal.types.Primitive.VOID;

import dev.lakebeam.sdk.internal.batch.ArrayVector;
import dev.lakebeam.sdk.internal.batch.LongVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.batch.VectorBuilder;
import dev.lakebeam.sdk.internal.expr.Call;
import dev.lakebeam.sdk.internal.expr.ColumnRef;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.expr.FieldAccess;
import dev.lakebeam.sdk.internal.expr.Literal;
import dev.lakebeam.sdk.internal.expr.TypeRules;
import dev.lakebeam.sdk.internal.expr.ValueException;
import dev.lakebeam.sdk.internal.expr.ValueOrder;
import dev.lakebeam.sdk.internal.text.Times;
import dev.lakebeam.sdk.internal.types.ArrayType;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.IntervalType;
import dev.lakebeam.sdk.internal.types.StructType;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Functions of arrays. */
final class ArrayFunctions {
  private static final Comparator<@Nullable Object> NULLS_FIRST = ValueOrder::compare;

  private ArrayFunctions() {}

  static void declare(Family table) {
    building(table);
    reading(table);
    sets(table);
    LambdaFunctions.declare(table);
  }

  private static void building(Family table) {
    table.custom("array([value T...]) ARRAY", "An array of the values.", ArrayFunctions::array);
    table.custom(
        "array_repeat(value T, count INT) ARRAY",
        "The value so many times.",
        call ->
            call.perRowWithNulls(
                new ArrayType(call.type(0)),
                r ->
                    r.isNull(1) ? null : Collections.nCopies(Limits.length(r.whole(1)), r.get(0))));
    table.custom(
        "sequence(start T, stop T, [step ANY]) ARRAY",
        "Integers, dates or timestamps from start to stop, both included.",
        ArrayFunctions::sequence);
    table.custom(
        "array_append(array ARRAY, value ANY) ARRAY",
        "The array with the value at its end.",
        call ->
            call.keepingText(call.elementType(0), call.type(1))
                .invoke("concat", call.argument(0), call.invoke("array", call.argument(1))));
    table.custom(
        "array_prepend(array ARRAY, value ANY) ARRAY",
        "The array with the value at its start.",
        call -> call.invoke("concat", call.invoke("array", call.argument(1)), call.argument(0)));
    table.custom(
        "array_insert(array ARRAY, position INT, value ANY) ARRAY",
        "The array with the value at a position, from 1 or back from -1. A gap is filled with NULLs.",
        call -> {
          DataType type = call.invoke("array_append", call.argument(0), call.argument(2)).type();
          return call.casting(0, type)
              .casting(2, ((ArrayType) type).element())
              .perRowWithNulls(type, r -> r.isNull(0) || r.isNull(1) ? null : insert(r));
        });
    table.custom(
        "array_compact(array ARRAY) ARRAY",
        "The array without NULLs.",
        call -> call.perRow(call.type(0), r -> present(r).toList()));
    table.custom(
        "array_remove(array ARRAY, value ANY) ARRAY",
        "The array without the value.",
        ArrayFunctions::remove);
    table.custom(
        "slice(array ARRAY, position INT, length INT) ARRAY",
        "Part of the array. A negative position counts from the end.",
        call -> call.perRow(call.type(0), ArrayFunctions::slice));
    table.custom(
        "flatten(arrays ARRAY) ARRAY",
        "The elements of the inner arrays.",
        ArrayFunctions::flatten);
    table.custom(
        "arrays_zip(array ARRAY...) ARRAY",
        "Structs of the first elements, of the second, and so on.",
        ArrayFunctions::zip);
    table.custom(
        "sort_array(array ARRAY, [ascending BOOLEAN]) ARRAY",
        "The array sorted, with NULL as the least value.",
        call ->
            ordered(call)
                .perRow(
                    call.type(0),
                    r ->
                        r.list(0).stream()
                            .sorted(!r.has(1) || r.bool(1) ? NULLS_FIRST : NULLS_FIRST.reversed())
                            .toList()));
    table.custom(
        "array_sort(array ARRAY) ARRAY",
        "The array sorted, with NULLs last.",
        call ->
            ordered(call)
                .perRow(
                    call.type(0),
                    r -> r.list(0).stream().sorted(Comparator.nullsLast(NULLS_FIRST)).toList()));
  }

  private static void reading(Family table) {
    table.custom(
        "size cardinality(array ARRAY) INT",
        "The number of elements. With ANSI mode off, -1 for NULL.",
        ArrayFunctions::legacySize);
    table.custom(
        "size cardinality(map MAP) INT", "The number of entries.", ArrayFunctions::legacySize);
    table.total("array_size(array ARRAY) INT", "The number of elements.", ArrayFunctions::size);
    table.custom(
        "element_at(array ARRAY, position INT) ANY",
        "The element at a position from 1, or back from -1.",
        Subscripts::fromOne);
    table.custom(
        "element_at(map MAP, key ANY) ANY", "The value for a key, or NULL.", Subscripts::byKey);
    table.lenient("element_at");
    table.custom(
        "get(array ARRAY, index INT) ANY",
        "The element at an index from 0, or NULL.",
        call -> Subscripts.fromZero(call.lenient()));
    table.custom(
        "array_contains(array ARRAY, value ANY) BOOLEAN",
        "Whether the value is an element; NULL if only a NULL element might be it.",
        call ->
            withElement(call)
                .perRow(
                    BOOLEAN,
                    r ->
                        position(r) > 0
                            ? Boolean.TRUE
                            : r.list(0).contains(null) ? null : Boolean.FALSE));
    table.custom(
        "array_position(array ARRAY, value ANY) BIGINT",
        "The value's first position from 1, or 0.",
        call -> withElement(call).perRow(BIGINT, ArrayFunctions::position));
    table.custom(
        "array_min(array ARRAY) ANY",
        "The least element.",
        call ->
            ordered(call)
                .perRow(call.elementType(0), r -> present(r).min(NULLS_FIRST).orElse(null)));
    table.custom(
        "array_max(array ARRAY) ANY",
        "The greatest element.",
        call ->
            ordered(call)
                .perRow(call.elementType(0), r -> present(r).max(NULLS_FIRST).orElse(null)));
    table.scalar(
        "array_join(array ARRAY<STRING>, separator STRING, [forNull STRING]) STRING",
        "Joins the elements, skipping or replacing NULLs.",
        r ->
            r.list(0).stream()
                .map(part -> part == null && r.has(2) ? r.string(2) : (String) part)
                .filter(Objects::nonNull)
                .collect(Collectors.joining(r.string(1))));
  }

  private static void sets(Family table) {
    setwise(
        table,
        "array_distinct(array ARRAY) ARRAY",
        "The elements, each once.",
        r -> distinct(r.list(0), value -> true));
    setwise(
        table,
        "array_union(a ARRAY, b ARRAY) ARRAY",
        "The elements of either, each once.",
        r -> distinct(r.concatenated(), value -> true));
    setwise(
        table,
        "array_intersect(a ARRAY, b ARRAY) ARRAY",
        "The elements of both, each once.",
        r -> distinct(r.list(0), setOf(r.list(1))::contains));
    setwise(
        table,
        "array_except(a ARRAY, b ARRAY) ARRAY",
        "The elements of a alone, each once.",
        r -> distinct(r.list(0), Predicate.not(setOf(r.list(1))::contains)));
    table.custom(
        "arrays_overlap(a ARRAY, b ARRAY) BOOLEAN",
        "Whether they share an element; NULL if only NULL elements might.",
        call -> ordered(call.unified()).perRow(BOOLEAN, ArrayFunctions::overlap));
  }

  private static void setwise(Family table, String signature, String doc, RowFunction function) {
    table.custom(
        signature, doc, call -> ordered(call.unified()).perRow(call.unified().type(0), function));
  }

  private static CallSite ordered(CallSite call) {
    TypeRules.requireOrdered(call.argument(0), call.name(), call.place());
    return call;
  }

  /** Casts an array and a value so that the value can be compared with the elements. */
  private static CallSite withElement(CallSite call) {
    DataType type = TypeRules.common(call.elementType(0), call.type(1));
    if (type == null) {
      throw call.refuse(
          "%s is %s, but %s is %s"
              .formatted(call.argument(0), call.type(0), call.argument(1), call.type(1)));
    }
    return ordered(
        call.keepingText(call.elementType(0), call.type(1))
            .casting(0, new ArrayType(type))
            .casting(1, type));
  }

  private static List<?> insert(Cursor r) {
    long position = r.whole(1);
    if (position == 0) {
      throw new ValueException("positions start at 1");
    }
    List<@Nullable Object> elements = r.list(0);
    int gap = Limits.length(Math.abs(position) - 1 - elements.size());
    elements.addAll(position > 0 ? elements.size() : 0, Collections.nCopies(gap, null));
    elements.add((int) (position > 0 ? position - 1 : elements.size() + position + 1), r.get(2));
    return elements;
  }

  private static Stream<Object> present(Cursor r) {
    return r.list(0).stream().filter(Objects::nonNull);
  }

  private static Expression array(CallSite call) {
    ArrayType type = new ArrayType(call.count() == 0 ? VOID : call.type(0));
    return call.in(Call.Mode.TOTAL)
        .kernel(
            type,
            (values, size) -> {
              VectorBuilder.Lists arrays = (VectorBuilder.Lists) VectorBuilder.of(type, size);
              for (int row = 0; row < size; row++) {
                for (Vector value : values) {
                  arrays.elements().appendFrom(value, row);
                }
                arrays.endRow();
              }
              return arrays.build();
            });
  }

  private static Expression legacySize(CallSite call) {
    Expression size = call.in(Call.Mode.TOTAL).kernel(INT, ArrayFunctions::size);
    return call.settings().ansi() ? size : call.invoke("coalesce", size, new Literal(INT, -1L));
  }

  private static Vector size(List<Vector> arguments, int size) {
    ArrayVector arrays = (ArrayVector) arguments.get(0);
    long[] lengths = new long[size];
    Arrays.setAll(lengths, arrays::length);
    return new LongVector(INT, size, lengths, arrays.nulls());
  }

  private static Expression sequence(CallSite call) {
    DataType type = call.type(0);
    if (TypeRules.isIntegral(type)) {
      CallSite cast = call.count() > 2 ? call.assigning(2, BIGINT) : call;
      return cast.perRow(
          new ArrayType(type),
          r ->
              steps(
                  r,
                  new TimeArithmetic.Period(0, 0, r.has(2) ? r.whole(2) : direction(r)),
                  ZoneOffset.UTC));
    } else if (!TypeRules.isDateOrTime(type)
        || (call.count() > 2 && !IntervalType.isAny(call.type(2)))) {
      throw call.refuse("it takes integers, or dates or timestamps with an interval as the step");
    }
    DataType precise = type == DATE ? TIMESTAMP_NTZ : type;
    CallSite timed = call.casting(0, precise).casting(1, precise);
    ZoneId zone = timed.zoneOf(0);
    Expression times =
        timed.perRow(
            new ArrayType(precise),
            r ->
                steps(
                    r,
                    r.has(2)
                        ? TimeArithmetic.Period.of(r, 2)
                        : new TimeArithmetic.Period(0, direction(r), 0),
                    zone));
    return call.cast(times, new ArrayType(type));
  }

  private static long direction(Cursor r) {
    return r.whole(0) <= r.whole(1) ? 1 : -1;
  }

  private static List<Long> steps(Cursor r, TimeArithmetic.Period step, ZoneId zone) {
    long start = r.whole(0);
    long stop = r.whole(1);
    long shortest = Math.addExact(Times.midnight(step.months() * 28 + step.days()), step.micros());
    if (start == stop) {
      return List.of(start);
    } else if (Long.signum(shortest) != direction(r)) {
      throw new ValueException("the step does not lead from start to stop");
    }
    // Months and days differ in length, so one more step than this suggests may still fit.
    boolean uneven = step.months() != 0 || step.days() != 0;
    long last = Limits.length(Math.subtractExact(stop, start) / shortest) + (uneven ? 1 : 0);
    return LongStream.rangeClosed(0, last)
        .map(i -> step.add(start, i, zone))
        .takeWhile(value -> shortest > 0 ? value <= stop : value >= stop)
        .boxed()
        .toList();
  }

  private static Expression remove(CallSite call) {
    CallSite cast = withElement(call);
    return cast.perRow(
        cast.type(0),
        r -> r.list(0).stream().filter(value -> ValueOrder.compare(value, r.get(1)) != 0).toList());
  }

  private static Object slice(Cursor r) {
    if (r.whole(1) == 0 || r.whole(2) < 0) {
      throw new ValueException("positions start at 1, and the length cannot be negative");
    }
    List<@Nullable Object> values = r.list(0);
    long start = r.whole(1) > 0 ? r.whole(1) - 1 : values.size() + r.whole(1);
    return start < 0 ? List.of() : values.stream().skip(start).limit(r.whole(2)).toList();
  }

  private static Expression flatten(CallSite call) {
    if (call.elementType(0) == VOID) {
      return flatten(call.casting(0, new ArrayType(new ArrayType(VOID))));
    }
    if (!(call.elementType(0) instanceof ArrayType type)) {
      throw call.refuse("the elements must be arrays, but are " + call.elementType(0));
    }
    return call.perRow(
        type,
        r ->
            r.list(0).contains(null)
                ? null
                : present(r).flatMap(inner -> ((List<?>) inner).stream()).toList());
  }

  private static Expression zip(CallSite call) {
    List<Field> fields = new ArrayList<>();
    for (Expression array : call.arguments()) {
      String name =
          array instanceof ColumnRef column
              ? column.name()
              : array instanceof FieldAccess access
                  ? access.field().name()
                  : String.valueOf(fields.size());
      fields.add(new Field(name, call.elementType(fields.size())));
    }
    return call.perRow(
        new ArrayType(new StructType(fields)),
        r -> {
          List<List<@Nullable Object>> arrays =
              IntStream.range(0, r.count()).mapToObj(r::list).toList();
          return IntStream.range(0, arrays.stream().mapToInt(List::size).max().orElse(0))
              .mapToObj(
                  i ->
                      arrays.stream().map(array -> i < array.size() ? array.get(i) : null).toList())
              .toList();
        });
  }

  private static int position(Cursor r) {
    List<@Nullable Object> values = r.list(0);
    Object wanted = r.get(1);
    for (int i = 0; i < values.size(); i++) {
      if (ValueOrder.compare(values.get(i), wanted) == 0) {
        return i + 1;
      }
    }
    return 0;
  }

  private static Set<@Nullable Object> setOf(List<@Nullable Object> values) {
    Set<@Nullable Object> set = new TreeSet<>(NULLS_FIRST);
    set.addAll(values);
    return set;
  }

  private static Object distinct(List<@Nullable Object> values, Predicate<@Nullable Object> kept) {
    return values.stream().filter(kept).filter(new TreeSet<>(NULLS_FIRST)::add).toList();
  }

  private static @Nullable Object overlap(Cursor r) {
    if (present(r).anyMatch(setOf(r.list(1))::contains)) {
      return true;
    }
    return !r.list(0).isEmpty() && !r.list(1).isEmpty() && r.concatenated().contains(null)
        ? null
        : false;
  }
}
