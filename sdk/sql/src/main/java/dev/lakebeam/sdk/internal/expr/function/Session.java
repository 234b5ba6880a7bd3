package dev.lakebeam.sdk.internal.expr.function;

import dev.lakebeam.sdk.internal.expr.SqlSettings;
import java.util.Set;

/** What functions know of the run. */
public interface Session {
  /** The clock, in microseconds since 1970. It is read once per refresh. */
  long now();

  SqlSettings settings();

  String user();

  /** The groups that the user belongs to. */
  Set<String> groups();
}
