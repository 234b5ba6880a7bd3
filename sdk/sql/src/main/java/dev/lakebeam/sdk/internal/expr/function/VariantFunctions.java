package dev.lakebeam.sdk.internal.expr.function;

import static dev.lakebeam.sdk.internal.types.Primitive.BOOLEAN;
import static dev.lakebeam.sdk.internal.types.Primitive.STRING;
import static dev.lakebeam.sdk.internal.types.Primitive.VARIANT;
import static dev.lakebeam.sdk.internal.types.Primitive.VOID;

import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.batch.BytesVector;
import dev.lakebeam.sdk.internal.expr.Call;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.expr.Expressions;
import dev.lakebeam.sdk.internal.expr.Kernel;
import dev.lakebeam.sdk.internal.expr.Literal;
import dev.lakebeam.sdk.internal.expr.TypeRules;
import dev.lakebeam.sdk.internal.expr.ValueException;
import dev.lakebeam.sdk.internal.expr.VariantCasts;
import dev.lakebeam.sdk.internal.sql.Sql;
import dev.lakebeam.sdk.internal.sql.ast.Expr;
import dev.lakebeam.sdk.internal.types.ArrayType;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.DecimalType;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.sdk.internal.variant.Variant;
import dev.lakebeam.sdk.internal.variant.VariantWriter;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Functions that make and read VARIANT values. */
final class VariantFunctions {
  private VariantFunctions() {}

  static void declare(Family table) {
    table.scalar(
        "parse_json(json STRING) VARIANT",
        "JSON as a VARIANT. Text that is not JSON, or has a key twice, fails.",
        r -> {
          byte[] value = parse(r.bytes(0), false);
          if (value == null) {
            throw new ValueException(
                "the text is not JSON, or has a key twice. Use try_parse_json to get NULL instead");
          }
          return value;
        });
    table.scalar(
        "try_parse_json(json STRING) VARIANT",
        "Like parse_json, but NULL where that fails.",
        r -> parse(r.bytes(0), false));
    table.custom(
        "variant_get(value VARIANT, path STRING, [type STRING]) ANY",
        "The value at a path such as $.a[0].b, cast to the type; NULL if there is none. Also see value:path::type.",
        VariantFunctions::get);
    table.lenient("variant_get");
    table.custom(
        "is_variant_null(value VARIANT) BOOLEAN",
        "Whether the value is JSON's null. False for NULL.",
        call ->
            call.perRowWithNulls(BOOLEAN, r -> !r.isNull(0) && Variant.of(r.bytes(0)).isNull()));
    table.custom(
        "to_variant_object(value ANY) VARIANT",
        "A struct, an array or a map with STRING keys as a VARIANT.",
        call -> {
          if (call.type(0) instanceof Primitive
              || call.type(0) instanceof DecimalType
              || !VariantCasts.holds(call.type(0), true)) {
            throw call.refuse(
                "%s is %s, not a struct, an array or a map with STRING keys"
                    .formatted(call.argument(0), call.type(0)));
          }
          return call.kernel(VARIANT, (values, size) -> VariantCasts.toVariants(values.get(0)));
        });
    table.scalar(
        "schema_of_variant(value VARIANT) STRING",
        "The type of the value, with OBJECT for STRUCT.",
        r -> JsonFunctions.spelled(typeOf(Variant.of(r.bytes(0))), true));
    table.custom(
        "variant_entries(value VARIANT) ARRAY",
        "An object's fields or an array's elements, as structs of pos, key and value: the rows of variant_explode.",
        call ->
            call.perRow(
                Sql.typeOrColumns(
                    "ARRAY<STRUCT<pos: INT, key: STRING, value: VARIANT>>", call.place()),
                r -> entries(Variant.of(r.bytes(0)))));
  }

  static byte @Nullable [] parse(byte[] json, boolean lenient) {
    return VariantWriter.parse(json, 0, json.length, lenient);
  }

  private static List<?> entries(Variant value) {
    return IntStream.range(0, value.size())
        .mapToObj(
            i ->
                Arrays.<@Nullable Object>asList(
                    (long) i,
                    value.isObject() ? value.key(i) : null,
                    VariantWriter.of(value.get(i))))
        .toList();
  }

  private static Expression get(CallSite call) {
    DataType type =
        call.count() < 3 ? VARIANT : Sql.typeOrColumns((String) call.constant(2), call.place());
    if (!VariantCasts.holds(type, true)) {
      throw call.refuse("a VARIANT cannot be cast to " + type);
    }
    ZoneId zone = call.zone();
    boolean lenient = call.mode() == Call.Mode.LENIENT;
    return call.checking(1, VariantFunctions::steps)
        .kernel(
            type,
            (values, size) -> {
              BytesVector variants = (BytesVector) values.get(0);
              BytesVector paths = (BytesVector) values.get(1);
              Map<String, List<Expr.JsonPath.Step>> parsed = new HashMap<>();
              return VariantCasts.convert(
                  row ->
                      variants.isNull(row) || paths.isNull(row)
                          ? null
                          : find(
                              Variant.of(variants, row),
                              parsed.computeIfAbsent(paths.string(row), VariantFunctions::steps)),
                  size,
                  type,
                  lenient,
                  zone);
            });
  }

  private static List<Expr.JsonPath.Step> steps(String path) {
    List<Expr.JsonPath.Step> steps = JsonPaths.parse(path);
    if (steps.contains(new Expr.JsonPath.Each())) {
      throw new ValueException("a path into a VARIANT takes no [*]. Use variant_explode");
    }
    return steps;
  }

  /** {@code value:path}. Unlike in JSON text, keys match only in their letter case. */
  static Expression extract(
      Expression value, List<Expr.JsonPath.Step> steps, String path, Place place) {
    if (steps.contains(new Expr.JsonPath.Each())) {
      throw new DefinitionException(
          place, "A path into a VARIANT takes no [*]. Use variant_explode.");
    }
    Kernel kernel =
        (values, size) -> {
          BytesVector variants = (BytesVector) values.get(0);
          return VariantCasts.convert(
              row -> variants.isNull(row) ? null : find(Variant.of(variants, row), steps),
              size,
              VARIANT,
              false,
              ZoneOffset.UTC);
        };
    List<Expression> arguments = List.of(value, new Literal(STRING, path));
    return Expressions.fold(new Call(":", VARIANT, arguments, kernel, Call.Mode.TOTAL, place));
  }

  private static @Nullable Variant find(Variant root, List<Expr.JsonPath.Step> steps) {
    Variant value = root;
    for (int i = 0; value != null && i < steps.size(); i++) {
      if (steps.get(i) instanceof Expr.JsonPath.Index index) {
        boolean present = value.isArray() && index.position() < value.size();
        value = present ? value.get(index.position()) : null;
      } else {
        value = value.field(((Expr.JsonPath.Key) steps.get(i)).name());
      }
    }
    return value;
  }

  private static DataType typeOf(Variant value) {
    IntStream positions = IntStream.range(0, value.size());
    if (value.isObject()) {
      return new StructType(
          positions.mapToObj(i -> new Field(value.key(i), typeOf(value.get(i)))).toList());
    }
    return value.isArray()
        ? new ArrayType(
            positions.mapToObj(i -> typeOf(value.get(i))).reduce(VOID, VariantFunctions::merged))
        : value.scalar().type();
  }

  private static DataType merged(DataType a, DataType b) {
    if (a instanceof ArrayType x && b instanceof ArrayType y) {
      return new ArrayType(merged(x.element(), y.element()));
    } else if (a instanceof StructType x && b instanceof StructType y) {
      Map<String, DataType> fields = new TreeMap<>();
      x.plus(y).fields().forEach(f -> fields.merge(f.name(), f.type(), VariantFunctions::merged));
      return new StructType(
          fields.entrySet().stream().map(f -> new Field(f.getKey(), f.getValue())).toList());
    }
    boolean castsText = (a == STRING) != (b == STRING) && a != VOID && b != VOID;
    return Objects.requireNonNullElse(castsText ? null : TypeRules.common(a, b), VARIANT);
  }
}
