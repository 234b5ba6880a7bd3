package dev.lakebeam.sdk.internal.sql;

import static dev.lakebeam.sdk.internal.text.Times.MICROS_PER_DAY;
import static java.util.Objects.requireNonNull;

import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.sql.ast.Expr;
import dev.lakebeam.sdk.internal.sql.grammar.SqlParser;
import dev.lakebeam.sdk.internal.sql.grammar.SqlParser.IntervalContext;
import dev.lakebeam.sdk.internal.sql.grammar.SqlParser.IntervalPartContext;
import dev.lakebeam.sdk.internal.sql.grammar.SqlParser.NumberContext;
import dev.lakebeam.sdk.internal.sql.grammar.SqlParser.SignedNumberContext;
import dev.lakebeam.sdk.internal.text.IntervalText;
import dev.lakebeam.sdk.internal.text.IntervalText.Span;
import dev.lakebeam.sdk.internal.types.IntervalType;
import dev.lakebeam.sdk.internal.types.IntervalType.Unit;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.regex.Pattern;
import org.antlr.v4.runtime.ParserRuleContext;
import org.antlr.v4.runtime.tree.TerminalNode;

/** Reads intervals in all their spellings. */
final class Intervals {
  private static final Pattern AMOUNT =
      Pattern.compile("[+-]?(\\d{1,19}(\\.\\d{0,9})?|\\.\\d{1,9})");

  private Intervals() {}

  static Expr.Literal literal(IntervalContext interval, Fragment sql) {
    if (interval.TO() != null) {
      String sign = interval.sign == null ? "" : interval.sign.getText();
      IntervalType type = type(interval.TIME_UNIT(), interval, sql);
      String text =
          "INTERVAL %s'%s' %s"
              .formatted(sign, Literals.string(interval.STRING()).trim(), type.fields());
      List<Long> value = IntervalText.parse(type.struct(), text);
      if (value == null) {
        throw notAnInterval(interval, sql);
      }
      return new Expr.Literal(type.struct(), value);
    } else if (interval.STRING() == null) {
      return literal(interval.intervalPart(), sql);
    }
    Fragment text = Fragment.of(Literals.string(interval.STRING()), sql.place(interval));
    return literal(parts(text, Literals.string(interval.STRING()), sql.place(interval)), text);
  }

  private static Expr.Literal literal(List<IntervalPartContext> parts, Fragment sql) {
    IntervalType type = span(parts.get(0).TIME_UNIT()).field().alone();
    for (IntervalPartContext part : parts) {
      Span span = span(part.TIME_UNIT());
      type = type.span(span.field().alone());
      if (type == null) {
        throw sql.error(
            part,
            "An interval cannot mix years or months with weeks or less. Add the two parts one after the other, or use make_interval.");
      } else if (span != Span.SECOND && amount(part, sql).scale() > 0) {
        throw sql.error(
            part,
            "Only seconds can have a fraction, which "
                + sql.text(part)
                + " has. Use a smaller unit.");
      }
    }
    long[] sums = sums(parts, sql);
    BigDecimal micros =
        BigDecimal.valueOf(sums[1])
            .multiply(BigDecimal.valueOf(MICROS_PER_DAY))
            .add(BigDecimal.valueOf(sums[2]));
    if (micros.toBigInteger().bitLength() >= Long.SIZE) {
      throw tooLarge(parts.get(0), sql);
    }
    return new Expr.Literal(
        type.struct(), List.of(type.countsMonths() ? sums[0] : micros.longValue()));
  }

  /** The type with one field, or with those from one to another. */
  static IntervalType type(List<TerminalNode> words, ParserRuleContext node, Fragment sql) {
    List<Span> spans = words.stream().map(Intervals::span).toList();
    Unit first = spans.get(0).field();
    Unit last = spans.get(spans.size() - 1).field();
    if (spans.stream().anyMatch(span -> !span.name().equals(span.field().name()))
        || (spans.size() > 1 && !IntervalType.isRange(first, last))) {
      throw sql.error(
          node,
          sql.text(node)
              + " is not an interval. Its fields go from YEAR to MONTH, or from DAY to SECOND.");
    }
    return new IntervalType(first, last);
  }

  /** The length of text such as {@code 1 hour 30 minutes}. */
  static Duration duration(String text, Place place) {
    Fragment sql = Fragment.of(text, place);
    return duration(parts(sql, text, place), sql);
  }

  static Duration duration(List<IntervalPartContext> parts, Fragment sql) {
    return duration(sums(parts, sql), parts.get(0), sql);
  }

  /** The length of some number of a unit. */
  static Duration duration(NumberContext number, TerminalNode unit, Fragment sql) {
    long[] sums = new long[3];
    add(Literals.amount(number, false, sql), unit, sums, number, sql);
    return duration(sums, number, sql);
  }

  private static Duration duration(long[] sums, ParserRuleContext node, Fragment sql) {
    Duration length = Duration.ofDays(sums[1]).plus(sums[2], ChronoUnit.MICROS);
    if (sums[0] != 0 || length.isNegative()) {
      throw sql.error(
          node, sql.text(node) + " is not a length of time. Use weeks or less, and no minus sign.");
    }
    return length;
  }

  private static List<IntervalPartContext> parts(Fragment sql, String text, Place place) {
    try {
      return sql.parse(SqlParser::wholeInterval).intervalPart();
    } catch (DefinitionException e) {
      throw new DefinitionException(
          place, "'" + text + "' is not an interval. Write one like '30 seconds' or '7 days'.");
    }
  }

  /** The months, the days and the microseconds. */
  private static long[] sums(List<IntervalPartContext> parts, Fragment sql) {
    long[] sums = new long[3];
    parts.forEach(part -> add(amount(part, sql), part.TIME_UNIT(), sums, part, sql));
    return sums;
  }

  private static void add(
      BigDecimal amount, TerminalNode unit, long[] sums, ParserRuleContext node, Fragment sql) {
    try {
      span(unit).add(amount, sums);
    } catch (ArithmeticException e) {
      throw tooLarge(node, sql);
    }
  }

  private static BigDecimal amount(IntervalPartContext part, Fragment sql) {
    SignedNumberContext number = part.signedNumber();
    if (number != null) {
      return Literals.amount(number.number(), number.sign != null, sql);
    }
    String text = Literals.string(part.STRING()).strip().replaceFirst("^([+-])\\s+", "$1");
    if (!AMOUNT.matcher(text).matches()) {
      throw notAnInterval(part, sql);
    }
    boolean negated = part.sign != null && part.sign.getText().equals("-");
    return negated ? new BigDecimal(text).negate() : new BigDecimal(text);
  }

  private static Span span(TerminalNode word) {
    return requireNonNull(Span.named(Tokens.upper(word.getSymbol()).replaceFirst("S$", "")));
  }

  private static DefinitionException tooLarge(ParserRuleContext node, Fragment sql) {
    return sql.error(
        node,
        "The interval " + sql.text(node) + " is too large, or has a fraction of a day or month.");
  }

  private static DefinitionException notAnInterval(ParserRuleContext node, Fragment sql) {
    return sql.error(
        node,
        sql.text(node)
            + " is not an interval. Write one like 90 MINUTES or '1 12:30' DAY TO MINUTE.");
  }
}
