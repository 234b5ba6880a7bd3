package dev.lakebeam.sdk.internal.expr.function;

import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.expr.Variable;
import dev.lakebeam.sdk.internal.types.DataType;
import java.util.List;

/** A lambda as written. The function that takes it knows the types of its parameters. */
public interface Lambda {
  int arity();

  /** Binds the body, giving the parameters the first {@link #arity} of these types. */
  Bound bind(List<DataType> types);

  /** A body and the variables that it reads. */
  record Bound(List<Variable> variables, Expression body) {}
}
