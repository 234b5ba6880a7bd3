package dev.lakebeam.sdk.internal.expect;

import dev.lakebeam.sdk.internal.batch.ArrayVector;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.BooleanVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.definition.Rule;
import dev.lakebeam.sdk.internal.definition.Rule.Action;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.expr.Expressions;
import dev.lakebeam.sdk.internal.expr.RowFailure;
import dev.lakebeam.sdk.internal.expr.bind.Binder;
import dev.lakebeam.sdk.internal.expr.bind.Environment;
import dev.lakebeam.sdk.internal.expr.bind.Scope;
import dev.lakebeam.sdk.internal.source.Counts;
import dev.lakebeam.sdk.internal.source.Rejects;
import dev.lakebeam.sdk.internal.source.RowSink;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.IOException;
import java.io.Serializable;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Rules bound to a schema. Each is evaluated once per row, and the strongest broken one decides.
 */
public final class Expectations implements Serializable {
  private final List<Rule> rules;
  private final List<Expression> conditions;

  private Expectations(List<Rule> rules, List<Expression> conditions) {
    this.rules = rules;
    this.conditions = conditions;
  }

  public static Expectations bind(List<Rule> rules, StructType schema, Environment environment) {
    Binder binder = new Binder(environment, Scope.of(schema));
    return new Expectations(
        List.copyOf(rules),
        rules.stream().map(rule -> binder.condition(rule.condition())).toList());
  }

  /**
   * Returns the rows that stay, possibly none. The sink gets the counts and the quarantined rows,
   * which it is to count itself.
   *
   * @param exempt true for rows that stay unchecked
   * @throws RowFailure for the first row that breaks a FAIL rule
   */
  public Batch apply(Batch batch, @Nullable BooleanVector exempt, RowSink sink) throws IOException {
    if (rules.isEmpty()) {
      return batch;
    }
    int[] checkedRows =
        exempt == null
            ? null
            : IntStream.range(0, batch.size()).filter(row -> !exempt.isTrue(row)).toArray();
    BitSet removed = check(checkedRows == null ? batch : batch.take(checkedRows), sink);
    if (removed.isEmpty()) {
      return batch;
    }
    boolean[] kept = new boolean[batch.size()];
    Arrays.fill(kept, true);
    removed.stream().forEach(row -> kept[checkedRows == null ? row : checkedRows[row]] = false);
    return batch.filter(new BooleanVector(Primitive.BOOLEAN, kept.length, kept, null));
  }

  /** Returns the rows to remove. */
  private BitSet check(Batch batch, RowSink sink) throws IOException {
    BitSet[] broken = new BitSet[rules.size()];
    BitSet removed = new BitSet();
    BitSet quarantined = new BitSet();
    for (int i = 0; i < broken.length; i++) {
      Rule rule = rules.get(i);
      broken[i] = untrue(Expressions.test(conditions.get(i), batch));
      if (rule.action() == Action.FAIL && !broken[i].isEmpty()) {
        String summary = "the rule " + rule.name() + " (" + rule.text() + ") is broken";
        throw new RowFailure(rule.place().prefix(summary), "", batch, broken[i].nextSetBit(0));
      }
      if (rule.action() != Action.WARN) {
        removed.or(broken[i]);
      }
      if (rule.action() == Action.QUARANTINE) {
        quarantined.or(broken[i]);
      }
      sink.count(Counts.PASSED_PREFIX + rule.name(), batch.size() - broken[i].cardinality());
      sink.count(Counts.FAILED_PREFIX + rule.name(), broken[i].cardinality());
    }
    sink.count(Counts.DROPPED, removed.cardinality() - quarantined.cardinality());
    if (!quarantined.isEmpty()) {
      int[] rows = quarantined.stream().toArray();
      Vector noText = Vector.constant(Primitive.STRING, null, rows.length);
      sink.reject(new Rejects(batch.take(rows), violations(rows, broken), noText));
    }
    return removed;
  }

  private static BitSet untrue(BooleanVector results) {
    BitSet rows = new BitSet();
    boolean[] holds = results.definite();
    for (int row = 0; row < results.size(); row++) {
      if (!holds[row]) {
        rows.set(row);
      }
    }
    return rows;
  }

  private Vector violations(int[] rows, BitSet[] broken) {
    int[] offsets = new int[rows.length + 1];
    int[] codes = new int[rows.length * broken.length];
    int count = 0;
    for (int at = 0; at < rows.length; at++) {
      for (int i = 0; i < broken.length; i++) {
        codes[count] = i;
        count += broken[i].get(rows[at]) ? 1 : 0;
      }
      offsets[at + 1] = count;
    }
    Vector names = Vector.of(Primitive.STRING, rules.stream().map(Rule::name).toList());
    return new ArrayVector(
        Rejects.VIOLATIONS_TYPE, rows.length, offsets, names.lookUp(codes, count), null);
  }
}
