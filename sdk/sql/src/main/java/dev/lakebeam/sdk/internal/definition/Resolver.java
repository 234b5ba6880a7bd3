package dev.lakebeam.sdk.internal.definition;

import dev.lakebeam.sdk.internal.sql.ast.Reads;
import dev.lakebeam.sdk.internal.sql.ast.Relation;
import java.util.List;
import java.util.function.Function;

/** Copies definitions with everything that they read replaced. */
final class Resolver {
  private final Function<Relation.Read, Relation> change;

  Resolver(Function<Relation.Read, Relation> change) {
    this.change = change;
  }

  TableDefinition.Builder table(TableDefinition table) {
    return table.toBuilder()
        .flows(table.flows().stream().map(this::flow).toList())
        .rules(rules(table.rules()))
        .ruleSources(ruleSources(table.ruleSources()));
  }

  ViewDefinition view(ViewDefinition view) {
    return new ViewDefinition(
        view.name(),
        Reads.map(view.query(), change),
        rules(view.rules()),
        ruleSources(view.ruleSources()),
        view.settings(),
        view.place());
  }

  FlowDefinition flow(FlowDefinition flow) {
    return new FlowDefinition(
        flow.name(),
        Reads.map(flow.query(), change),
        flow.mode().mapReads(change),
        flow.once(),
        flow.place());
  }

  FunctionDefinition function(FunctionDefinition function) {
    return function instanceof FunctionDefinition.SqlBody old
        ? new FunctionDefinition.SqlBody(
            old.name(), old.parameters(), old.returns(), Reads.map(old.body(), change), old.place())
        : function;
  }

  private List<Rule> rules(List<Rule> rules) {
    return rules.stream()
        .map(
            it ->
                new Rule(
                    it.name(),
                    Reads.map(it.condition(), change),
                    it.text(),
                    it.action(),
                    it.place()))
        .toList();
  }

  private List<RuleSource> ruleSources(List<RuleSource> sources) {
    return sources.stream()
        .map(
            it ->
                new RuleSource(
                    Reads.map(it.query(), change),
                    it.description(),
                    it.tag(),
                    it.action(),
                    it.position(),
                    it.place()))
        .toList();
  }
}
