package dev.lakebeam.sdk.internal.expr.function;

import static dev.lakebeam.sdk.internal.types.Primitive.STRING;
import static dev.lakebeam.sdk.internal.types.Primitive.TIMESTAMP;
import static dev.lakebeam.sdk.internal.types.Primitive.TIMESTAMP_NTZ;
import static dev.lakebeam.sdk.internal.types.Primitive.VOID;
import static java.util.Objects.requireNonNull;

import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.expr.Aggregate;
import dev.lakebeam.sdk.internal.expr.Call;
import dev.lakebeam.sdk.internal.expr.Casts;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.expr.Expressions;
import dev.lakebeam.sdk.internal.expr.Kernel;
import dev.lakebeam.sdk.internal.expr.Literal;
import dev.lakebeam.sdk.internal.expr.SqlSettings;
import dev.lakebeam.sdk.internal.expr.ValueException;
import dev.lakebeam.sdk.internal.text.Times;
import dev.lakebeam.sdk.internal.types.ArrayType;
import dev.lakebeam.sdk.internal.types.DataType;
import java.time.DateTimeException;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One call of a function while it is bound, with its arguments cast to fit the signature. */
record CallSite(
    String name,
    Signature signature,
    List<Expression> arguments,
    List<Lambda> lambdas,
    @Nullable Session optionalSession,
    boolean ignoreNulls,
    Call.Mode mode,
    Place place) {
  Session session() {
    return requireNonNull(optionalSession);
  }

  SqlSettings settings() {
    return optionalSession == null ? SqlSettings.DEFAULT : optionalSession.settings();
  }

  ZoneId zone() {
    return settings().zone();
  }

  /** The zone whose calendar an argument follows. Dates and TIMESTAMP_NTZ have one of their own. */
  ZoneId zoneOf(int index) {
    return type(index) == TIMESTAMP ? zone() : ZoneOffset.UTC;
  }

  /** This call with a timestamp as the session's clock shows it. */
  CallSite onClock(int index) {
    return Times.isUtc(zoneOf(index)) ? this : casting(index, TIMESTAMP_NTZ);
  }

  /** Whether an integer that overflows keeps its low bits, as it does with ANSI mode off. */
  boolean wraps() {
    return mode == Call.Mode.STRICT && !settings().ansi();
  }

  /** This call, giving NULL where it would fail if ANSI mode is off. */
  CallSite relaxed() {
    return settings().ansi() ? this : lenient();
  }

  CallSite named(String other) {
    return new CallSite(
        other, signature, arguments, lambdas, optionalSession, ignoreNulls, mode, place);
  }

  int count() {
    return arguments.size();
  }

  Expression argument(int index) {
    return arguments.get(index);
  }

  DataType type(int index) {
    return arguments.get(index).type();
  }

  DataType elementType(int index) {
    return ((ArrayType) type(index)).element();
  }

  DataType resultType() {
    return signature.resultType();
  }

  /** The value of an argument that must be known before any row is read. */
  Object constant(int index) {
    if (argument(index) instanceof Literal literal && literal.value() != null) {
      return literal.value();
    }
    throw refuse(
        "argument %d must be a constant that is not NULL, but is %s"
            .formatted(index + 1, argument(index)));
  }

  /** Refuses the call now if the argument is constant text that does not compile. */
  CallSite checking(int index, Consumer<String> compiler) {
    if (index < count()
        && argument(index) instanceof Literal literal
        && literal.value() instanceof String text) {
      try {
        compiler.accept(text);
      } catch (IllegalArgumentException | DateTimeException | ValueException e) {
        throw refuse(String.valueOf(e.getMessage()).lines().findFirst().orElse(""));
      }
    }
    return this;
  }

  DefinitionException refuse(String problem) {
    return new DefinitionException(place, name + ": " + problem + ".");
  }

  Expression cast(int index, DataType type) {
    return mode == Call.Mode.LENIENT
        ? Casts.tryCast(argument(index), type, settings(), place)
        : cast(argument(index), type);
  }

  Expression cast(Expression value, DataType type) {
    return Casts.cast(value, type, settings(), place);
  }

  CallSite with(Expression... others) {
    return with(List.of(others));
  }

  CallSite with(List<Expression> others) {
    return new CallSite(
        name, signature, others, lambdas, optionalSession, ignoreNulls, mode, place);
  }

  CallSite replacing(int index, Expression other) {
    List<Expression> others = new ArrayList<>(arguments);
    others.set(index, other);
    return with(others);
  }

  CallSite casting(int index, DataType type) {
    return replacing(index, cast(argument(index), type));
  }

  /** Like {@link #casting}, but refuses what needs a CAST written out. */
  CallSite assigning(int index, DataType type) {
    if (!Casts.canAssign(type(index), type)) {
      throw refuse("%s is %s, where %s is needed".formatted(argument(index), type(index), type));
    }
    return casting(index, type);
  }

  /** Refuses two types of which just one is text. Spark makes those meet only in operators. */
  CallSite keepingText(DataType a, DataType b) {
    if ((a == STRING) != (b == STRING) && a != VOID && b != VOID) {
      throw refuse("%s and %s do not meet here. Add a CAST".formatted(a, b));
    }
    return this;
  }

  /** This call with all arguments cast to their common type. */
  CallSite unified() {
    return with(Expressions.unify(arguments, name, settings(), place));
  }

  CallSite lenient() {
    return in(Call.Mode.LENIENT);
  }

  CallSite in(Call.Mode other) {
    return new CallSite(
        name, signature, arguments, lambdas, optionalSession, ignoreNulls, other, place);
  }

  /** A call of another function, at the same place. */
  Expression invoke(String function, Expression... others) {
    return Functions.call(function, List.of(others), List.of(), session(), place);
  }

  Expression kernel(DataType type, Kernel kernel) {
    return Expressions.fold(new Call(name, type, arguments, kernel, mode, place));
  }

  /** Computes row by row. A row with a NULL argument gives NULL. */
  Expression perRow(DataType type, RowFunction function) {
    return kernel(type, (values, size) -> Cursor.map(values, size, type, true, function));
  }

  /** Computes row by row, for NULL arguments too. */
  Expression perRowWithNulls(DataType type, RowFunction function) {
    return kernel(type, (values, size) -> Cursor.map(values, size, type, false, function));
  }

  Aggregate aggregate(DataType type, DataType stateType, Aggregate.Factory factory) {
    return new Aggregate(name, arguments, type, stateType, factory);
  }
}
