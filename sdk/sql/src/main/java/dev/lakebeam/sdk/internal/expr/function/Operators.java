package dev.lakebeam.sdk.internal.expr.function;

import static java.util.Objects.requireNonNull;

import dev.lakebeam.sdk.internal.expr.Comparison;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.expr.Expressions;
import dev.lakebeam.sdk.internal.expr.TypeRules;
import java.util.List;

/** Operators, and the functions that are other spellings of them. */
final class Operators {
  private Operators() {}

  static void declare(Family table) {
    arithmetic(table);
    logic(table);
    table.custom(
        "&(a INTEGRAL, b INTEGRAL) T",
        "Bitwise AND.",
        call -> bits(call, r -> r.whole(0) & r.whole(1)));
    table.custom(
        "|(a INTEGRAL, b INTEGRAL) T",
        "Bitwise OR.",
        call -> bits(call, r -> r.whole(0) | r.whole(1)));
    table.custom(
        "^(a INTEGRAL, b INTEGRAL) T",
        "Bitwise exclusive OR.",
        call -> bits(call, r -> r.whole(0) ^ r.whole(1)));
    table.custom(
        "~(a INTEGRAL) T", "Bitwise NOT.", call -> Loops.longs(call, call.type(0), x -> ~x));
    table.custom(
        "[](array ARRAY, index BIGINT) ANY",
        "The element at an index from 0. An index out of range fails.",
        Subscripts::fromZero);
    table.custom("[](map MAP, key ANY) ANY", "The value for a key, or NULL.", Subscripts::byKey);
  }

  private static void arithmetic(Family table) {
    table.custom(
        "+(a ANY, b ANY) ANY",
        "Adds numbers or intervals, days to a date, or an interval to a time.",
        Arithmetic.ADD::bind);
    table.custom(
        "-(a ANY, b ANY) ANY",
        "Subtracts. Two dates or timestamps give an interval.",
        Arithmetic.SUBTRACT::bind);
    table.custom(
        "*(a ANY, b ANY) ANY",
        "Multiplies numbers, or an interval by a number.",
        Arithmetic.MULTIPLY::bind);
    table.custom(
        "/(a ANY, b ANY) ANY", "Divides. Integers give a DOUBLE.", Arithmetic.DIVIDE::bind);
    table.custom(
        "div(a ANY, b ANY) BIGINT",
        "Divides and drops the fraction.",
        Arithmetic.WHOLE_DIVIDE::bind);
    table.custom(
        "% mod(a ANY, b ANY) ANY",
        "The remainder, with the sign of a.", Arithmetic.REMAINDER::bind);
    table.custom(
        "negative(a NUMERIC) T",
        "-a.",
        call ->
            Loops.numbers(
                call,
                call.wraps() ? x -> -x : Math::negateExact,
                x -> -x,
                r -> r.decimal(0).negate()));
    table.custom(
        "negative(a INTERVAL) T",
        "-a.",
        call -> IntervalFunctions.eachPart(call, Math::negateExact));
    table.custom("positive(a NUMERIC) T", "+a.", call -> call.argument(0));
    table.custom("positive(a INTERVAL) T", "+a.", call -> call.argument(0));
  }

  private static void logic(Family table) {
    compare(table, "= ==", Comparison.Operator.EQUAL, "Equal. NULL if either is NULL.");
    compare(table, "<=> equal_null", Comparison.Operator.NULL_SAFE_EQUAL, "Equal, or both NULL.");
    compare(table, "!= <>", Comparison.Operator.NOT_EQUAL, "Not equal.");
    compare(table, "<", Comparison.Operator.LESS, "Less.");
    compare(table, "<=", Comparison.Operator.LESS_OR_EQUAL, "Less or equal.");
    compare(table, ">", Comparison.Operator.GREATER, "Greater.");
    compare(table, ">=", Comparison.Operator.GREATER_OR_EQUAL, "Greater or equal.");
    table.custom(
        "in(value ANY, candidate ANY...) BOOLEAN",
        "value IN (candidate, ...).",
        call -> {
          List<Expression> all =
              Expressions.unify(call.arguments(), "IN", call.settings(), call.place());
          return Expressions.in(all.get(0), all.subList(1, all.size()), call.place());
        });
    table.custom(
        "and(a BOOLEAN, b BOOLEAN...) BOOLEAN",
        "a AND b.",
        call -> Expressions.and(call.arguments()));
    table.custom(
        "or(a BOOLEAN, b BOOLEAN...) BOOLEAN", "a OR b.", call -> Expressions.or(call.arguments()));
    table.custom("not(a BOOLEAN) BOOLEAN", "NOT a.", call -> Expressions.not(call.argument(0)));
    table.custom(
        "isnull(a ANY) BOOLEAN", "a IS NULL.", call -> Expressions.isNull(call.argument(0)));
    table.custom(
        "isnotnull(a ANY) BOOLEAN",
        "a IS NOT NULL.",
        call -> Expressions.not(Expressions.isNull(call.argument(0))));
  }

  private static void compare(Family table, String names, Comparison.Operator op, String doc) {
    table.custom(
        names + "(a ANY, b ANY) BOOLEAN",
        doc,
        call ->
            Expressions.compare(
                op, call.argument(0), call.argument(1), call.settings(), call.place()));
  }

  private static Expression bits(CallSite call, RowFunction function) {
    return call.perRow(requireNonNull(TypeRules.common(call.type(0), call.type(1))), function);
  }
}
