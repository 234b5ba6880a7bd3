package dev.lakebeam.sdk.internal.definition;

import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.expr.SqlSettings;
import dev.lakebeam.sdk.internal.sql.ast.Query;
import java.io.Serializable;
import java.util.List;

/**
 * A temporary view: a query with a name, in lower case, and perhaps rules. Nothing is stored.
 *
 * @param settings those under which it was declared, which its readers must share
 */
public record ViewDefinition(
    String name,
    Query query,
    List<Rule> rules,
    List<RuleSource> ruleSources,
    SqlSettings settings,
    Place place)
    implements Serializable {
  public ViewDefinition(
      String name, Query query, List<Rule> rules, List<RuleSource> ruleSources, Place place) {
    this(name, query, rules, ruleSources, SqlSettings.DEFAULT, place);
  }

  public ViewDefinition under(SqlSettings other) {
    return new ViewDefinition(name, query, rules, ruleSources, other, place);
  }
}
