package dev.lakebeam.sdk.internal.expr.bind;

import dev.lakebeam.sdk.internal.definition.FunctionDefinition;
import dev.lakebeam.sdk.internal.expr.SqlSettings;
import dev.lakebeam.sdk.internal.expr.function.Session;
import dev.lakebeam.sdk.internal.text.Times;
import java.io.Serializable;
import java.time.Instant;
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
    long now,
    List<FunctionDefinition> functions,
    String user,
    Set<String> groups,
    SqlSettings settings)
    implements Session, Serializable {
  public Environment {
    functions = List.copyOf(functions);
    groups = Set.copyOf(groups);
  }

  /** The environment of the operating system's user, who is in no group. */
  public static Environment of(long now, List<FunctionDefinition> functions) {
    return new Environment(
        now, functions, System.getProperty("user.name"), Set.of(), SqlSettings.DEFAULT);
  }

  /** The present time, with no declared functions. */
  public static Environment current() {
    return of(Times.micros(Instant.now()), List.of());
  }

  /** The same at another time. */
  public Environment at(long time) {
    return new Environment(time, functions, user, groups, settings);
  }

  public Environment as(String otherUser, Set<String> otherGroups) {
    return new Environment(now, functions, otherUser, otherGroups, settings);
  }

  public Environment under(SqlSettings other) {
    return new Environment(now, functions, user, groups, other);
  }

  @Nullable FunctionDefinition function(String name) {
    return functions.stream()
        .filter(function -> function.name().equals(name))
        .findFirst()
        .orElse(null);
  }
}
