package dev.lakebeam.sdk.internal.expr.function;

import static dev.lakebeam.sdk.internal.types.Primitive.INT;
import static dev.lakebeam.sdk.internal.types.Primitive.STRING;
import static dev.lakebeam.sdk.internal.types.Primitive.VOID;

import dev.lakebeam.sdk.internal.expr.Call;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.expr.Expressions;
import dev.lakebeam.sdk.internal.expr.Leaf;
import dev.lakebeam.sdk.internal.expr.Let;
import dev.lakebeam.sdk.internal.expr.Literal;
import dev.lakebeam.sdk.internal.expr.TypeRules;
import dev.lakebeam.sdk.internal.expr.ValueException;
import dev.lakebeam.sdk.internal.expr.ValueOrder;
import dev.lakebeam.sdk.internal.expr.Variable;
import java.util.ArrayList;
import java.util.List;

/** Functions that choose between values, and those that tell about the run. */
final class ConditionFunctions {
  private ConditionFunctions() {}

  static void declare(Family table) {
    table.custom(
        "if iff(condition BOOLEAN, then T, otherwise T) T",
        "then where the condition is true, else otherwise.",
        call -> choose(call, call.argument(0), call.argument(1), call.argument(2)));
    table.custom(
        "coalesce(value T...) T",
        "The first value that is not NULL.",
        ConditionFunctions::coalesce);
    table.custom(
        "nvl ifnull(value T, otherwise T) T",
        "value, or otherwise if it is NULL.",
        ConditionFunctions::coalesce);
    table.custom(
        "nvl2(value ANY, present T, absent T) T",
        "absent if value is NULL, else present.",
        call ->
            choose(call, Expressions.isNull(call.argument(0)), call.argument(2), call.argument(1)));
    table.custom(
        "nullif(a ANY, b ANY) ANY",
        "NULL if a equals b, else a.",
        call -> nullIf(call, call.argument(1)));
    table.custom(
        "nullifzero(a ANY) ANY",
        "NULL if a is zero, else a.",
        call -> nullIf(call, new Literal(INT, 0L)));
    table.custom(
        "zeroifnull(a ANY) ANY",
        "Zero if a is NULL, else a.",
        call -> call.invoke("coalesce", call.argument(0), new Literal(INT, 0L)));
    table.custom(
        "if_exists(column T) T",
        "The column or field, or NULL while there is none of that name. Not in Spark.",
        call -> call.argument(0));
    table.custom(
        "greatest(a ANY, b ANY...) ANY",
        "The greatest value, ignoring NULLs.",
        call -> extreme(call, 1));
    table.custom(
        "least(a ANY, b ANY...) ANY",
        "The least value, ignoring NULLs.",
        call -> extreme(call, -1));
    table.custom(
        "assert_true(condition BOOLEAN, [message STRING]) VOID",
        "Fails the flow unless the condition is true.",
        call ->
            call.perRowWithNulls(
                VOID,
                r ->
                    !r.isNull(0) && r.bool(0)
                        ? null
                        : fail(r.string(1, "the condition is not true"))));
    table.custom(
        "raise_error(message STRING) VOID",
        "Fails the flow.",
        call -> call.perRowWithNulls(VOID, r -> fail(r.string(0))));
    table.custom(
        "typeof(value ANY) STRING",
        "The name of the value's type.",
        call -> new Literal(STRING, TypeRules.spelling(call.type(0))));
    table.custom(
        "current_user user session_user() STRING",
        "The grantee, in a published copy; otherwise the operating system's user.",
        call -> new Literal(STRING, call.session().user()));
    table.custom(
        "is_account_group_member is_member(group STRING) BOOLEAN",
        "Whether the group is the current user, or one of theirs.",
        ConditionFunctions::isMember);
  }

  private static Expression choose(
      CallSite call, Expression condition, Expression then, Expression otherwise) {
    return Expressions.caseWhen(List.of(condition), List.of(then, otherwise), call.place());
  }

  private static Expression coalesce(CallSite call) {
    return Expressions.coalesce(call.arguments(), call.place());
  }

  private static Expression nullIf(CallSite call, Expression other) {
    Expression value = call.argument(0);
    if (value instanceof Leaf) {
      return choose(call, call.invoke("=", value, other), Literal.NULL, value);
    }
    // No lambda takes this slot, and the body is bound already, so nothing else can mean it.
    Variable once = new Variable(-1, "value", value.type());
    return new Let(List.of(once), List.of(value), nullIf(call.with(once), other));
  }

  private static Expression extreme(CallSite given, int sign) {
    CallSite call = given.unified();
    for (Expression value : given.arguments()) {
      given.arguments().forEach(other -> given.keepingText(value.type(), other.type()));
    }
    TypeRules.requireOrdered(call.argument(0), call.name(), call.place());
    return call.in(Call.Mode.TOTAL)
        .perRowWithNulls(
            call.type(0),
            r -> {
              Object best = null;
              for (int i = 0; i < r.count(); i++) {
                Object value = r.get(i);
                if (value != null && (best == null || sign * ValueOrder.compare(value, best) > 0)) {
                  best = value;
                }
              }
              return best;
            });
  }

  private static Object fail(String message) {
    throw new ValueException(message);
  }

  private static Expression isMember(CallSite call) {
    List<Expression> names = new ArrayList<>();
    names.add(new Literal(STRING, call.session().user()));
    call.session().groups().forEach(group -> names.add(new Literal(STRING, group)));
    return Expressions.in(call.argument(0), names, call.place());
  }
}
