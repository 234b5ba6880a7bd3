package dev.lakebeam.sdk.internal.expr.function;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.BytesVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.batch.VectorBuilder;
import dev.lakebeam.sdk.internal.definition.FunctionDefinition;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.expr.Expressions;
import dev.lakebeam.sdk.internal.expr.RowFailure;
import dev.lakebeam.sdk.internal.expr.TypeRules;
import dev.lakebeam.sdk.internal.expr.ValueException;
import dev.lakebeam.sdk.internal.json.JsonColumns;
import dev.lakebeam.sdk.internal.json.JsonObject;
import dev.lakebeam.sdk.internal.json.TimeFormats;
import dev.lakebeam.sdk.internal.text.JsonText;
import dev.lakebeam.sdk.internal.types.ArrayType;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.DecimalType;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.MapType;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A call of a function that a Python process computes, a batch at a time. */
public record PythonCall(FunctionDefinition.Python function, List<Expression> children, Place place)
    implements Expression {
  private static final int ROWS_PER_REQUEST = 4096;

  public PythonCall {
    if (holdsVariant(new StructType(function.parameters())) || holdsVariant(function.returns())) {
      throw new DefinitionException(
          function.place(),
          "A VARIANT in a Python function is not supported. Pass a STRING, with to_json and parse_json.");
    }
  }

  @Override
  public Vector evaluate(Batch batch) {
    List<Vector> arguments = Expressions.evaluate(children, batch);
    VectorBuilder results = VectorBuilder.of(type(), batch.size());
    for (int from = 0; from < batch.size(); from += ROWS_PER_REQUEST) {
      int to = Math.min(batch.size(), from + ROWS_PER_REQUEST);
      String answer;
      try {
        answer = PythonWorker.ask(declaration(), request(arguments, from, to));
      } catch (ValueException lost) {
        throw failure(
            "on %d rows, of which the first is shown: %s".formatted(to - from, lost.getMessage()),
            batch,
            from);
      }
      if (answer.startsWith("{")) {
        JsonObject error = JsonObject.parse(answer);
        long line = error.number("line");
        String where =
            line == 0 ? "" : "at line %d, ".formatted(function.place().line() + line - 1);
        throw failure(
            where + "with " + error.string("error"),
            batch,
            (int) Math.min(to - 1, from + error.number("row")));
      }
      List<?> values = parse(answer);
      if (values == null) {
        throw misfit(answer, batch, from);
      }
      values.forEach(results::append);
    }
    return results.build();
  }

  private static boolean holdsVariant(DataType type) {
    if (type instanceof StructType struct) {
      return struct.fields().stream().anyMatch(field -> holdsVariant(field.type()));
    } else if (type instanceof MapType map) {
      return holdsVariant(map.entry());
    }
    return type instanceof ArrayType array
        ? holdsVariant(array.element())
        : type == Primitive.VARIANT;
  }

  private String declaration() {
    return new JsonObject()
        .put("parameters", describe(function.parameters()))
        .put("body", function.body())
        .toString();
  }

  private static List<JsonObject> describe(List<Field> fields) {
    return fields.stream()
        .map(
            field -> new JsonObject().put("name", field.name()).put("type", describe(field.type())))
        .toList();
  }

  private static Object describe(DataType type) {
    if (type instanceof StructType struct) {
      return new JsonObject().put("fields", describe(struct.fields()));
    } else if (type instanceof ArrayType array) {
      return new JsonObject().put("element", describe(array.element()));
    } else if (type instanceof MapType map) {
      return new JsonObject().put("key", describe(map.key())).put("value", describe(map.value()));
    } else if (TypeRules.isNumeric(type)) {
      return TypeRules.isIntegral(type)
          ? "INTEGER"
          : type instanceof DecimalType ? "DECIMAL" : "FLOATING";
    } else if (type == Primitive.TIMESTAMP_NTZ) {
      return "TIMESTAMP";
    }
    return TypeRules.isDateOrTime(type) || type == Primitive.BINARY ? type.toString() : "PLAIN";
  }

  private static String request(List<Vector> arguments, int from, int to) {
    StringBuilder json = new StringBuilder("[").append(to - from);
    for (Vector column : arguments) {
      List<@Nullable Object> values = IntStream.range(from, to).mapToObj(column::get).toList();
      json.append(',').append(JsonText.of(new ArrayType(column.type()), values, true));
    }
    return json.append(']').toString();
  }

  /** The elements of a JSON array, or null if one is not of the function's type. */
  private @Nullable List<?> parse(String array) {
    BytesVector text = (BytesVector) Vector.constant(Primitive.STRING, array, 1);
    JsonColumns.Parsed parsed = JsonColumns.parse(text, new ArrayType(type()), TimeFormats.ISO);
    return parsed.malformed().isEmpty() && parsed.misfits().isEmpty()
        ? (List<?>) parsed.values().get(0)
        : null;
  }

  private RowFailure misfit(String answer, Batch batch, int from) {
    List<String> results = requireNonNull(JsonPaths.elements(answer.getBytes(UTF_8)));
    int row =
        IntStream.range(0, results.size())
            .filter(i -> parse("[" + results.get(i) + "]") == null)
            .findFirst()
            .orElse(0);
    return failure("with a result that is not of the type " + type(), batch, from + row);
  }

  private RowFailure failure(String detail, Batch batch, int row) {
    return new RowFailure(place.prefix(this + " failed"), " " + detail, batch, row);
  }

  @Override
  public DataType type() {
    return function.returns();
  }

  @Override
  public boolean canFail() {
    return true;
  }

  @Override
  public Expression withChildren(List<Expression> others) {
    return new PythonCall(function, others, place);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof PythonCall call
        && function.equals(call.function)
        && children.equals(call.children);
  }

  @Override
  public int hashCode() {
    return Objects.hash(function, children);
  }

  @Override
  public String toString() {
    return Expressions.join(function.name() + "(", children, ", ", ")");
  }
}
