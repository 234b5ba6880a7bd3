package dev.lakebeam.sdk.internal.expr.bind;

import dev.lakebeam.sdk.internal.definition.FunctionDefinition;
import dev.lakebeam.sdk.internal.expr.function.Functions;
import dev.lakebeam.sdk.internal.expr.function.Session;
import dev.lakebeam.sdk.internal.expr.text.Times;
import dev.lakebeam.sdk.internal.sql.ast.Expr;
import java.io.Serializable;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What expressions know besides their columns.
 *
 * @param now the clock, in microseconds since 1970
 * @param functions the functions that the pipeline declares
 * @param groups the groups that the user belongs to
 */
public record Environment(
    long now, List<FunctionDefinition> functions, String user, Set<String> groups)
    implements Session, Serializable {
  public Environment {
    functions = List.copyOf(functions);
    groups = Set.copyOf(groups);
  }

  /** The environment of the operating system's user, who is in no group. */
  public static Environment of(long now, List<FunctionDefinition> functions) {
    return new Environment(now, functions, System.getProperty("user.name"), Set.of());
  }

  /** The present time, with no declared functions. */
  public static Environment current() {
    return of(Times.micros(Instant.now()), List.of());
  }

  public Environment as(String otherUser, Set<String> otherGroups) {
    return new Environment(now, functions, otherUser, otherGroups);
  }

  /** Whether the expression reads the clock or is random, itself or in a function that it calls. */
  public boolean isVolatile(Expr expression) {
    return isVolatile(expression, new HashSet<>());
  }

  private boolean isVolatile(Expr expression, Set<String> visited) {
    return expression.contains(
        node ->
            node instanceof Expr.Call call
                && (function(call.name()) instanceof FunctionDefinition.SqlBody function
                    ? visited.add(call.name()) && isVolatile(function.body(), visited)
                    : Functions.isVolatile(call.name(), call.args().size())));
  }

  @Nullable FunctionDefinition function(String name) {
    return functions.stream()
        .filter(function -> function.name().equals(name))
        .findFirst()
        .orElse(null);
  }
}
