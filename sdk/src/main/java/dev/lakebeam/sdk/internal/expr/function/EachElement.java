package dev.lakebeam.sdk.internal.expr.function;

import static dev.lakebeam.sdk.internal.types.Primitive.INT;

import dev.lakebeam.sdk.internal.batch.ArrayVector;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.LongVector;
import dev.lakebeam.sdk.internal.batch.StructVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.expr.Rows;
import dev.lakebeam.sdk.internal.expr.Vectors;
import dev.lakebeam.sdk.internal.types.DataType;
import java.io.Serializable;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Evaluates a lambda for the elements of all rows' arrays or maps at once.
 *
 * @param unpacks whether the parameters are an element's fields, not the element and its index
 */
record EachElement(
    String name,
    DataType type,
    Expression collection,
    Lambda.Bound lambda,
    boolean unpacks,
    Finish finish)
    implements Expression {
  /** Makes the result from the collections and the lambda's value for each of their elements. */
  @FunctionalInterface
  interface Finish extends Serializable {
    Vector apply(ArrayVector collections, Vector values, DataType type);
  }

  @Override
  public Vector evaluate(Batch batch) {
    ArrayVector arrays = (ArrayVector) collection.evaluate(batch);
    Vector elements = Vectors.elements(arrays);
    int count = elements.size();
    int[] rows = new int[count];
    long[] indexes = new long[count];
    for (int row = 0; row < batch.size(); row++) {
      for (int at = arrays.offsets()[row]; at < arrays.offsets()[row + 1]; at++) {
        rows[at] = row;
        indexes[at] = at - arrays.offsets()[row];
      }
    }
    List<Vector> arguments =
        unpacks
            ? ((StructVector) elements).fields()
            : List.of(elements, new LongVector(INT, count, indexes, null));
    return finish.apply(
        arrays,
        Rows.evaluate(lambda.body(), batch, rows, count, lambda.variables(), arguments),
        type);
  }

  @Override
  public List<Expression> children() {
    return List.of(collection, lambda.body());
  }

  @Override
  public Expression withChildren(List<Expression> children) {
    return new EachElement(
        name, type, children.get(0), lambda.withBody(children.get(1)), unpacks, finish);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof EachElement each
        && name.equals(each.name)
        && children().equals(each.children());
  }

  @Override
  public int hashCode() {
    return Objects.hash(name, children());
  }

  @Override
  public String toString() {
    return name + "(" + collection + ", " + lambda + ")";
  }
}
