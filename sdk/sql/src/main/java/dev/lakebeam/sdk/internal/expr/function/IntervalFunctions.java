package dev.lakebeam.sdk.internal.expr.function;

import static dev.lakebeam.sdk.internal.text.Times.MICROS_PER_DAY;
import static dev.lakebeam.sdk.internal.text.Times.MICROS_PER_HOUR;
import static dev.lakebeam.sdk.internal.text.Times.MICROS_PER_MINUTE;
import static dev.lakebeam.sdk.internal.types.Primitive.DOUBLE;
import static dev.lakebeam.sdk.internal.types.Primitive.INT;
import static dev.lakebeam.sdk.internal.types.Primitive.STRING;
import static dev.lakebeam.sdk.internal.types.Primitive.TINYINT;
import static dev.lakebeam.sdk.internal.types.Primitive.VOID;
import static java.util.Objects.requireNonNull;

import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.internal.expr.Aggregate;
import dev.lakebeam.sdk.internal.expr.Call;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.expr.Intervals;
import dev.lakebeam.sdk.internal.expr.TypeRules;
import dev.lakebeam.sdk.internal.text.Times;
import dev.lakebeam.sdk.internal.types.ArrayType;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.DecimalType;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.IntervalType;
import dev.lakebeam.sdk.internal.types.IntervalType.Unit;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.Serializable;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * Makes intervals, takes them apart and computes with them. They overflow with ANSI mode off too.
 */
final class IntervalFunctions {
  private static final DecimalType SECONDS = new DecimalType(18, 6);
  private static final DecimalType SECOND_OF_MINUTE = new DecimalType(8, 6);

  /** Holds any amount, with a fraction long enough that a mean is rounded only once. */
  private static final DecimalType SUMMED = new DecimalType(28, 9);

  private IntervalFunctions() {}

  static void declare(Family table) {
    table.custom(
        "make_ym_interval([years INT], [months INT]) INTERVAL",
        "An INTERVAL YEAR TO MONTH.",
        call -> call.perRow(IntervalType.YEAR_TO_MONTH.struct(), r -> List.of(count(r, 0, 12))));
    table.custom(
        "make_dt_interval([days INT], [hours INT], [minutes INT], [seconds NUMERIC]) INTERVAL",
        "An INTERVAL DAY TO SECOND.",
        call ->
            withSeconds(call, 3)
                .perRow(
                    IntervalType.DAY_TO_SECOND.struct(),
                    r -> List.of(Math.addExact(Times.midnight(r.integer(0, 0)), time(r, 1)))));
    table.custom(
        "make_interval([years INT], [months INT], [weeks INT], [days INT], [hours INT], [minutes INT], [seconds NUMERIC]) INTERVAL",
        "A calendar interval, which keeps months, days and time apart.",
        call ->
            withSeconds(call, 6)
                .perRow(
                    IntervalType.CALENDAR,
                    r -> List.of(count(r, 0, 12), count(r, 2, 7), time(r, 4))));
    table.lenient("make_interval");
  }

  private static CallSite withSeconds(CallSite call, int at) {
    return call.count() > at ? call.casting(at, SECONDS) : call;
  }

  /** Two arguments as a count of the second, so many of which make one of the first. */
  private static long count(Cursor r, int at, int factor) {
    return Math.addExact(Math.multiplyExact(r.integer(at, 0), factor), r.integer(at + 1, 0));
  }

  /** Hours, minutes and seconds as microseconds. */
  private static long time(Cursor r, int at) {
    long minutes = r.integer(at, 0) * 60L + r.integer(at + 1, 0);
    return Math.addExact(
        Math.multiplyExact(minutes, MICROS_PER_MINUTE),
        r.has(at + 2) ? r.decimal(at + 2).unscaledValue().longValueExact() : 0);
  }

  /** The type of an argument that must not be a calendar interval. */
  static IntervalType typeOf(CallSite call, int index) {
    IntervalType type = IntervalType.of(call.type(index));
    if (type == null) {
      throw call.refuse(
          call.argument(index)
              + " mixes months with days, and so has no length. Use make_ym_interval or make_dt_interval");
    }
    return type;
  }

  /** The call with the months or microseconds of its first arguments, which are of one kind. */
  static CallSite amounts(CallSite call, int count) {
    CallSite plain = call;
    for (int i = 0; i < count; i++) {
      if (typeOf(call, i).span(typeOf(call, 0)) == null) {
        throw call.refuse(
            "%s is %s, but %s is %s"
                .formatted(call.argument(0), call.type(0), call.argument(i), call.type(i)));
      }
      plain = plain.replacing(i, Intervals.amount(call.argument(i)));
    }
    return plain;
  }

  /** Maps the months, days and microseconds of the first argument. */
  static Expression eachPart(CallSite call, Loops.OfLong function) {
    return byParts(call, (r, part) -> function.apply(r.part(0, part)));
  }

  private interface Part extends Serializable {
    long of(Cursor row, int part);
  }

  private static Expression byParts(CallSite call, Part function) {
    StructType type = (StructType) call.type(0);
    return call.perRow(
        type,
        r -> {
          List<Long> parts = new ArrayList<>();
          for (Field field : type.fields()) {
            long value = function.of(r, parts.size());
            parts.add(field.type() == INT ? Math.toIntExact(value) : value);
          }
          return parts;
        });
  }

  /** An operator whose left side is an interval. */
  static Expression arithmetic(Arithmetic op, CallSite call) {
    DataType right = call.type(1);
    if (op == Arithmetic.MULTIPLY || op == Arithmetic.DIVIDE) {
      if (!TypeRules.isNumeric(right) && right != STRING && right != VOID) {
        throw Arithmetic.mismatch(call);
      }
      return scaled(op == Arithmetic.DIVIDE, call);
    }
    DataType common = TypeRules.common(call.type(0), right);
    IntervalType type = common == null ? null : IntervalType.of(common);
    if (op == Arithmetic.WHOLE_DIVIDE && type != null) {
      return op.bind(amounts(call.casting(1, type.struct()), 2));
    } else if (common == null || (op != Arithmetic.ADD && op != Arithmetic.SUBTRACT)) {
      throw Arithmetic.mismatch(call);
    } else if (type == null) {
      return byParts(
          call.casting(1, common),
          (r, part) ->
              op == Arithmetic.ADD
                  ? Math.addExact(r.part(0, part), r.part(1, part))
                  : Math.subtractExact(r.part(0, part), r.part(1, part)));
    }
    return (right == VOID ? call.casting(1, common) : call)
        .kernel(
            common,
            (values, size) ->
                Intervals.of(type, TimeArithmetic.apply(op, values, type.amountType())));
  }

  private static Expression scaled(boolean divides, CallSite call) {
    IntervalType given = IntervalType.of(call.type(0));
    DataType by = call.type(1);
    if (given == null) {
      return call.casting(1, DOUBLE)
          .relaxed()
          .perRow(
              IntervalType.CALENDAR,
              r -> {
                double days = scaled(divides, r, 1);
                return List.of(
                    (long) Math.toIntExact((long) scaled(divides, r, 0)),
                    (long) Math.toIntExact((long) days),
                    Math.round(scaled(divides, r, 2) + (days - (long) days) * MICROS_PER_DAY));
              });
    }
    IntervalType type = given.widest();
    if (!TypeRules.isIntegral(by) && !(by instanceof DecimalType)) {
      return call.casting(1, DOUBLE)
          .perRow(type.struct(), r -> rounded(type, scaled(divides, r, 0)));
    }
    return call.casting(1, TypeRules.asDecimal(by))
        .perRow(
            type.struct(),
            r -> {
              BigDecimal amount = BigDecimal.valueOf(r.part(0, 0));
              if (divides && r.decimal(1).signum() == 0) {
                throw Arithmetic.divisionByZero();
              }
              return Intervals.boxed(
                  type,
                  divides
                      ? amount.divide(r.decimal(1), 0, RoundingMode.HALF_UP)
                      : amount.multiply(r.decimal(1)));
            });
  }

  private static double scaled(boolean divides, Cursor r, int part) {
    if (divides && r.real(1) == 0) {
      throw Arithmetic.divisionByZero();
    }
    return divides ? r.part(0, part) / r.real(1) : r.part(0, part) * r.real(1);
  }

  private static List<Long> rounded(IntervalType type, double amount) {
    if (!Double.isFinite(amount)) {
      throw new ArithmeticException();
    }
    return Intervals.boxed(type, new BigDecimal(amount));
  }

  /** A field of the second argument, by its name in lower case. */
  static Expression extract(CallSite call, String field) {
    IntervalType type = IntervalType.of(call.type(1));
    Unit unit =
        Stream.of(Unit.values())
            .filter(each -> each.name().equalsIgnoreCase(field) && (type == null || type.has(each)))
            .findFirst()
            .orElseThrow(() -> call.refuse(call.type(1) + " has no field " + call.argument(0)));
    return call.perRow(
        unit == Unit.SECOND
            ? SECOND_OF_MINUTE
            : unit == Unit.YEAR || unit == Unit.DAY ? INT : TINYINT,
        r -> {
          TimeArithmetic.Period period = TimeArithmetic.Period.of(r, 1);
          return switch (unit) {
            case YEAR -> period.months() / 12;
            case MONTH -> period.months() % 12;
            case DAY -> period.days() + period.micros() / MICROS_PER_DAY;
            case HOUR -> period.micros() / MICROS_PER_HOUR % 24;
            case MINUTE -> period.micros() / MICROS_PER_MINUTE % 60;
            case SECOND -> BigDecimal.valueOf(period.micros() % MICROS_PER_MINUTE, 6);
          };
        });
  }

  /** sum or avg. */
  static Aggregate sum(CallSite call, boolean mean) {
    IntervalType type = mean ? typeOf(call, 0).widest() : typeOf(call, 0);
    boolean lenient = call.mode() == Call.Mode.LENIENT;
    String overflow =
        call.place()
            .prefix("%s(%s) overflows %s.".formatted(call.name(), call.argument(0), type.struct()));
    return finished(
        Sums.bind(amounts(call, 1).casting(0, SUMMED), mean),
        type.struct(),
        r -> {
          try {
            if (mean) {
              // As in Spark, the sum behind a mean must fit too.
              Intervals.boxed(type, (BigDecimal) requireNonNull(r.list(1).get(0)));
            }
            return Intervals.boxed(type, r.decimal(0));
          } catch (ArithmeticException e) {
            if (lenient) {
              return null;
            }
            throw new DataException(overflow);
          }
        });
  }

  /** An aggregate that gives one DOUBLE or an array of them, computed on intervals. */
  static Aggregate asDoubles(CallSite call, Family.Binding<Aggregate> binding) {
    IntervalType type = typeOf(call, 0).widest();
    Aggregate plain = binding.bind(amounts(call, 1).casting(0, DOUBLE));
    return plain.type() == DOUBLE
        ? finished(plain, type.struct(), r -> List.of((long) r.real(0)))
        : finished(
            plain,
            new ArrayType(type.struct()),
            r ->
                r.list(0).stream()
                    .map(each -> List.of(((Double) requireNonNull(each)).longValue()))
                    .toList());
  }

  private static Aggregate finished(Aggregate plain, DataType type, RowFunction finish) {
    return plain.then(type, (values, size) -> Cursor.map(values, size, type, true, finish));
  }
}
