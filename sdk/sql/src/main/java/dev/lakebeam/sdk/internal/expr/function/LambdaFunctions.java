package dev.lakebeam.sdk.internal.expr.function;

import static dev.lakebeam.sdk.internal.types.Primitive.BOOLEAN;
import static dev.lakebeam.sdk.internal.types.Primitive.INT;

import dev.lakebeam.sdk.internal.batch.ArrayVector;
import dev.lakebeam.sdk.internal.batch.BooleanVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.expr.Expressions;
import dev.lakebeam.sdk.internal.expr.Let;
import dev.lakebeam.sdk.internal.expr.Literal;
import dev.lakebeam.sdk.internal.expr.TypeRules;
import dev.lakebeam.sdk.internal.expr.ValueOrder;
import dev.lakebeam.sdk.internal.expr.Vectors;
import dev.lakebeam.sdk.internal.types.ArrayType;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.MapType;
import dev.lakebeam.sdk.internal.types.StructType;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Functions that take a lambda. */
final class LambdaFunctions {
  private LambdaFunctions() {}

  static void declare(Family table) {
    table.custom(
        "transform(array ARRAY, function LAMBDA) ARRAY",
        "The value of x -> ..., or of (x, index) -> ..., for each element.",
        call -> transform(call, call.argument(0), false));
    table.custom(
        "filter(array ARRAY, condition LAMBDA) ARRAY",
        "The elements for which x -> ..., or (x, index) -> ..., is true.",
        call -> test(call, call.type(0), LambdaFunctions::keep));
    table.custom(
        "exists(array ARRAY, condition LAMBDA) BOOLEAN",
        "Whether x -> ... is true for some element.",
        call -> test(call, BOOLEAN, (arrays, values, type) -> quantify(arrays, values, true)));
    table.custom(
        "forall(array ARRAY, condition LAMBDA) BOOLEAN",
        "Whether x -> ... is true for every element.",
        call -> test(call, BOOLEAN, (arrays, values, type) -> quantify(arrays, values, false)));
    table.custom(
        "aggregate reduce(array ARRAY, start T, merge LAMBDA, [finish LAMBDA]) ANY",
        "Folds the elements with (total, x) -> ..., then applies total -> ....",
        LambdaFunctions::reduce);
    table.custom(
        "array_sort(array ARRAY, comparator LAMBDA) ARRAY",
        "The array sorted by the sign of (a, b) -> ....",
        LambdaFunctions::sort);
    table.custom(
        "zip_with(a ARRAY, b ARRAY, function LAMBDA) ARRAY",
        "The value of (x, y) -> ... for the elements at each position.",
        call ->
            transform(call, call.invoke("arrays_zip", call.argument(0), call.argument(1)), true));
    table.custom(
        "map_zip_with(a MAP, b MAP, function LAMBDA) MAP",
        "For each key of either map, (key, x, y) -> ..., with NULL for a value that is missing.",
        LambdaFunctions::zipMaps);
    table.custom(
        "map_filter(map MAP, condition LAMBDA) MAP",
        "The entries for which (key, value) -> ... is true.",
        call -> test(call, call.type(0), LambdaFunctions::keep));
    table.custom(
        "transform_keys(map MAP, function LAMBDA) MAP",
        "The map with (key, value) -> ... for its keys.",
        call ->
            call.invoke(
                "map_from_arrays",
                transform(call, call.argument(0), true),
                call.invoke("map_values", call.argument(0))));
    table.custom(
        "transform_values(map MAP, function LAMBDA) MAP",
        "The map with (key, value) -> ... for its values.",
        call ->
            call.invoke(
                "map_from_arrays",
                call.invoke("map_keys", call.argument(0)),
                transform(call, call.argument(0), true)));
  }

  private static Expression zipMaps(CallSite call) {
    Expression keys =
        call.keepingText(((MapType) call.type(0)).key(), ((MapType) call.type(1)).key())
            .invoke(
                "array_union",
                call.invoke("map_keys", call.argument(0)),
                call.invoke("map_keys", call.argument(1)));
    DataType key = ((ArrayType) keys.type()).element();
    DataType x = ((MapType) call.type(0)).value();
    DataType y = ((MapType) call.type(1)).value();
    Expression entries =
        call.with(call.cast(0, new MapType(key, x)), call.cast(1, new MapType(key, y)), keys)
            .perRow(
                new ArrayType(
                    StructType.of(new Field("key", key), new Field("x", x), new Field("y", y))),
                r -> {
                  Map<Object, Object> a = valuesByKey(r.list(0));
                  Map<Object, Object> b = valuesByKey(r.list(1));
                  return r.list(2).stream()
                      .map(each -> Arrays.asList(each, a.get(each), b.get(each)))
                      .toList();
                });
    return call.invoke("map_from_arrays", keys, transform(call, entries, true));
  }

  private static Map<Object, Object> valuesByKey(List<?> entries) {
    Map<Object, Object> values = new TreeMap<>(ValueOrder::compare);
    entries.forEach(entry -> values.put(((List<?>) entry).get(0), ((List<?>) entry).get(1)));
    return values;
  }

  private static Lambda.Bound lambda(CallSite call, Expression collection, boolean unpacks) {
    DataType element =
        collection.type() instanceof MapType map
            ? map.entry()
            : ((ArrayType) collection.type()).element();
    return call.lambdas()
        .get(0)
        .bind(
            unpacks
                ? ((StructType) element).fields().stream().map(Field::type).toList()
                : List.of(element, INT));
  }

  private static Expression transform(CallSite call, Expression collection, boolean unpacks) {
    Lambda.Bound lambda = lambda(call, collection, unpacks);
    return new EachElement(
        call.name(),
        new ArrayType(lambda.body().type()),
        collection,
        lambda,
        unpacks,
        (arrays, values, type) -> Vectors.withElements(arrays, type, values));
  }

  private static Expression test(CallSite call, DataType type, EachElement.Finish finish) {
    boolean isMap = call.type(0) instanceof MapType;
    Lambda.Bound lambda = lambda(call, call.argument(0), isMap);
    return new EachElement(
        call.name(),
        type,
        call.argument(0),
        lambda.withBody(Expressions.condition(lambda.body(), call.place())),
        isMap,
        finish);
  }

  private static Vector keep(ArrayVector arrays, Vector conditions, DataType type) {
    int[] kept = ((BooleanVector) conditions).trueRows();
    int[] offsets = new int[arrays.size() + 1];
    for (int row = 0, count = 0; row < arrays.size(); row++) {
      while (count < kept.length && kept[count] < arrays.offsets()[row + 1]) {
        count++;
      }
      offsets[row + 1] = count;
    }
    return new ArrayVector(
        type, arrays.size(), offsets, arrays.elements().take(kept, kept.length), arrays.nulls());
  }

  /** OR over each row's conditions if true decides, and AND if false does. */
  private static Vector quantify(ArrayVector arrays, Vector conditions, boolean deciding) {
    boolean[] values = ((BooleanVector) conditions).values();
    boolean[] results = new boolean[arrays.size()];
    boolean[] nulls = new boolean[arrays.size()];
    for (int row = 0; row < results.length; row++) {
      boolean decided = false;
      boolean unknown = arrays.isNull(row);
      for (int at = arrays.offsets()[row]; at < arrays.offsets()[row + 1]; at++) {
        unknown |= conditions.isNull(at);
        decided |= !conditions.isNull(at) && values[at] == deciding;
      }
      results[row] = decided == deciding;
      nulls[row] = unknown && !decided;
    }
    return new BooleanVector(BOOLEAN, results.length, results, nulls);
  }

  private static Expression sort(CallSite call) {
    Lambda.Bound comparator =
        call.lambdas().get(0).bind(List.of(call.elementType(0), call.elementType(0)));
    if (!TypeRules.isIntegral(comparator.body().type())) {
      throw call.refuse("the lambda must give an integer, not " + comparator.body().type());
    }
    return new SortWith(call.argument(0), comparator);
  }

  private static Expression reduce(CallSite call) {
    DataType type = call.type(1);
    Lambda.Bound merge = call.lambdas().get(0).bind(List.of(type, call.elementType(0)));
    if (!type.equals(TypeRules.common(type, merge.body().type()))) {
      throw call.refuse(
          "the start is %s, but the lambda gives %s. Cast the start"
              .formatted(type, merge.body().type()));
    }
    Expression total =
        new Reduce(
            call.argument(0), call.argument(1), merge.withBody(call.cast(merge.body(), type)));
    if (call.lambdas().size() == 1) {
      return total;
    }
    Lambda.Bound finish = call.lambdas().get(1).bind(List.of(type));
    return call.invoke(
        "nvl2",
        call.argument(0),
        new Let(finish.variables(), List.of(total), finish.body()),
        Literal.NULL);
  }
}
