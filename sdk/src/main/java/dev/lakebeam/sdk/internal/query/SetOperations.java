package dev.lakebeam.sdk.internal.query;

import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.expr.Aggregate;
import dev.lakebeam.sdk.internal.expr.ColumnRef;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.expr.Expressions;
import dev.lakebeam.sdk.internal.expr.Literal;
import dev.lakebeam.sdk.internal.expr.TypeRules;
import dev.lakebeam.sdk.internal.expr.bind.Binder;
import dev.lakebeam.sdk.internal.expr.function.Functions;
import dev.lakebeam.sdk.internal.query.plan.Columns;
import dev.lakebeam.sdk.internal.query.plan.Plan;
import dev.lakebeam.sdk.internal.sql.ast.Expr;
import dev.lakebeam.sdk.internal.sql.ast.Query;
import dev.lakebeam.sdk.internal.types.Primitive;
import java.util.ArrayList;
import java.util.List;

/** Analyzes UNION, INTERSECT and EXCEPT. All but UNION ALL count each row's copies on each side. */
final class SetOperations {
  private final Analyzer analyzer;
  private final Context context;

  SetOperations(Analyzer analyzer, Context context) {
    this.analyzer = analyzer;
    this.context = context;
  }

  AnalyzedQuery analyze(Query.SetOperation set) {
    AnalyzedQuery left = analyzer.query(set.left(), context);
    AnalyzedQuery right = analyzer.query(set.right(), context);
    Place place = set.place();
    if (left.columns().size() != right.columns().size()) {
      throw new DefinitionException(
          place,
          "%s needs as many columns on each side, but has %s and %s."
              .formatted(set.kind(), left.schema().names(), right.schema().names()));
    }
    List<List<Expression>> pairs = new ArrayList<>();
    List<ColumnRef> output = new ArrayList<>();
    for (int i = 0; i < left.columns().size(); i++) {
      ColumnRef first = left.columns().get(i);
      String what = "Column " + (i + 1) + " of " + set.kind();
      pairs.add(Expressions.unify(List.of(first, right.columns().get(i)), what, place));
      output.add(analyzer.newColumn(first.name(), pairs.get(i).get(0).type()));
    }
    if (set.kind() == Query.SetKind.UNION && set.all()) {
      return new AnalyzedQuery(union(left.plan(), right.plan(), pairs, output), output);
    }
    output.forEach(column -> TypeRules.requireOrdered(column, set.kind().name(), place));
    if (set.kind() == Query.SetKind.UNION) {
      Plan both = union(left.plan(), right.plan(), pairs, output);
      return new AnalyzedQuery(new Plan.Group(both, output, List.of()), output);
    }
    ColumnRef isLeft = analyzer.newColumn("left", Primitive.BOOLEAN);
    pairs.add(List.of(Literal.TRUE, Literal.FALSE));
    Plan both = union(left.plan(), right.plan(), pairs, Columns.concat(output, List.of(isLeft)));
    return new AnalyzedQuery(byCounts(set, both, output, isLeft), output);
  }

  private Plan union(Plan left, Plan right, List<List<Expression>> pairs, List<ColumnRef> output) {
    List<Plan> inputs = new ArrayList<>();
    List<List<ColumnRef>> columns = new ArrayList<>();
    for (Plan side : List.of(left, right)) {
      Steps steps = new Steps(analyzer);
      columns.add(pairs.stream().map(pair -> steps.compute(pair.get(inputs.size()))).toList());
      inputs.add(steps.applyTo(side));
    }
    return new Plan.Union(inputs, columns, output);
  }

  private Plan byCounts(Query.SetOperation set, Plan both, List<ColumnRef> keys, ColumnRef isLeft) {
    Aggregate count = Functions.aggregate("count", List.of(), false, set.place());
    ColumnRef left = analyzer.newColumn("l", count.type());
    ColumnRef right = analyzer.newColumn("r", count.type());
    List<Plan.Measure> counts =
        List.of(
            new Plan.Measure(left, count, isLeft),
            new Plan.Measure(right, count, Expressions.not(isLeft)));
    Binder binder = analyzer.binder(Namespace.of(List.of(left, right)));
    Expr inLeft = Expr.name("l");
    Expr inRight = Expr.name("r");
    boolean intersect = set.kind() == Query.SetKind.INTERSECT;
    Expr copies = Expr.call(intersect ? "least" : "-", inLeft, inRight);
    Steps steps = new Steps(analyzer);
    if (set.all()) {
      ColumnRef times = steps.compute(binder.bind(copies));
      ColumnRef position = analyzer.newColumn("pos", Primitive.INT);
      ColumnRef nothing = analyzer.newColumn("col", Primitive.VOID);
      steps.add(input -> new Plan.Explode(input, times, false, position, nothing));
    } else {
      Expr zero = Expr.integer(0);
      steps.filter(
          binder.bind(intersect ? Expr.call(">", copies, zero) : Expr.call("=", inRight, zero)));
    }
    return steps.applyTo(new Plan.Group(both, keys, counts));
  }
}
