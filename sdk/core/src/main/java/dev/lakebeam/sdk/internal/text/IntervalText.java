package dev.lakebeam.sdk.internal.text;

import static dev.lakebeam.sdk.internal.text.Times.MICROS_PER_HOUR;
import static dev.lakebeam.sdk.internal.text.Times.MICROS_PER_MINUTE;
import static dev.lakebeam.sdk.internal.text.Times.MICROS_PER_SECOND;

import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.IntervalType;
import dev.lakebeam.sdk.internal.types.IntervalType.Unit;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Writes and reads intervals as Spark's casts do. Values are boxed as vectors box them. */
public final class IntervalText {
  private static final Pattern LITERAL =
      Pattern.compile("(?i)INTERVAL\\s+([+-]?)'([^']*)'\\s+([a-z\\s]+)");
  private static final Pattern PART =
      Pattern.compile(
          "([+-]?)\\s*(\\d{1,19}(?:\\.\\d{0,9})?|\\.\\d{1,9})\\s+([a-z]+?)s?(?:\\s+|$)");

  private static final Pattern WHOLE = Pattern.compile("\\d{1,19}");
  private static final Pattern FRACTION = Pattern.compile("\\d{1,19}(\\.\\d{1,9})?");

  private IntervalText() {}

  /** A literal such as {@code INTERVAL '1 02' DAY TO HOUR}, or {@code 1 months 2 days}. */
  public static String of(DataType type, List<?> value) {
    IntervalType interval = IntervalType.of(type);
    long amount = (Long) value.get(0);
    if (interval == null) {
      return calendar(amount, (Long) value.get(1), (Long) value.get(2));
    }
    StringBuilder text = new StringBuilder(amount < 0 ? "INTERVAL '-" : "INTERVAL '");
    long rest = amount;
    for (Unit unit : Unit.values()) {
      if (interval.has(unit)) {
        long count = Math.abs(rest / unit.size());
        text.append(unit == interval.first() ? "" : separator(unit))
            .append(count < 10 && unit.compareTo(Unit.HOUR) >= 0 ? "0" : "")
            .append(unit == Unit.SECOND ? seconds(rest).replace("-", "") : count);
        rest %= unit.size();
      }
    }
    return text.append("' ").append(interval.fields()).toString();
  }

  private static String separator(Unit unit) {
    return unit == Unit.MONTH ? "-" : unit == Unit.HOUR ? " " : ":";
  }

  private static String seconds(long micros) {
    return BigDecimal.valueOf(micros, 6).stripTrailingZeros().toPlainString();
  }

  private static String calendar(long months, long days, long micros) {
    String text =
        Stream.of(
                months / 12 + " years",
                months % 12 + " months",
                days + " days",
                micros / MICROS_PER_HOUR + " hours",
                micros / MICROS_PER_MINUTE % 60 + " minutes",
                seconds(micros % MICROS_PER_MINUTE) + " seconds")
            .filter(part -> !part.startsWith("0 "))
            .collect(Collectors.joining(" "));
    return text.isEmpty() ? "0 seconds" : text;
  }

  /** Reads what {@link #of} writes, or only the part in quotes. Null if it is neither. */
  public static @Nullable List<Long> parse(DataType type, String text) {
    IntervalType interval = IntervalType.of(type);
    Matcher literal = LITERAL.matcher(text.trim());
    try {
      if (interval == null) {
        return calendar(text.trim().toLowerCase(Locale.ROOT).replaceFirst("^interval\\s+", ""));
      } else if (!literal.matches()) {
        return fields(interval, text.trim(), false);
      }
      return literal.group(3).replaceAll("\\s+", " ").equalsIgnoreCase(interval.fields())
          ? fields(interval, literal.group(2), literal.group(1).equals("-"))
          : null;
    } catch (ArithmeticException tooLong) {
      return null;
    }
  }

  private static @Nullable List<Long> fields(IntervalType type, String text, boolean negated) {
    int at = text.startsWith("-") || text.startsWith("+") ? 1 : 0;
    BigDecimal sum = BigDecimal.ZERO;
    for (int i = type.first().ordinal(); i <= type.last().ordinal(); i++) {
      Unit unit = Unit.values()[i];
      boolean leads = unit == type.first();
      if (!leads && !text.startsWith(separator(unit), at++)) {
        return null;
      }
      Matcher digits = (unit == Unit.SECOND ? FRACTION : WHOLE).matcher(text);
      if (!digits.region(at, text.length()).lookingAt()) {
        return null;
      }
      BigDecimal amount = times(digits.group(), unit.size());
      if (!leads && amount.compareTo(BigDecimal.valueOf(Unit.values()[i - 1].size())) >= 0) {
        return null;
      }
      sum = sum.add(amount);
      at = digits.end();
    }
    long amount = (negated == text.startsWith("-") ? sum : sum.negate()).longValueExact();
    return at == text.length() && Numbers.fits(amount, type.amountType()) ? List.of(amount) : null;
  }

  private static @Nullable List<Long> calendar(String text) {
    long[] sums = new long[3];
    Matcher part = PART.matcher(text);
    for (int at = 0; at == 0 || at < text.length(); at = part.end()) {
      Span span = part.region(at, text.length()).lookingAt() ? Span.named(part.group(3)) : null;
      if (span == null || (span != Span.SECOND && part.group(2).contains("."))) {
        return null;
      }
      span.add(new BigDecimal(part.group(1) + part.group(2)), sums);
    }
    return List.of(sums[0], sums[1], sums[2]);
  }

  private static BigDecimal times(String amount, long size) {
    return new BigDecimal(amount).multiply(BigDecimal.valueOf(size)).setScale(0, RoundingMode.DOWN);
  }

  /** The words for lengths of time, as in {@code 2 weeks 1 day}. */
  public enum Span {
    YEAR(Unit.YEAR, 12),
    MONTH(Unit.MONTH, 1),
    WEEK(Unit.DAY, 7),
    DAY(Unit.DAY, 1),
    HOUR(Unit.HOUR, MICROS_PER_HOUR),
    MINUTE(Unit.MINUTE, MICROS_PER_MINUTE),
    SECOND(Unit.SECOND, MICROS_PER_SECOND),
    MILLISECOND(Unit.SECOND, 1000),
    MICROSECOND(Unit.SECOND, 1);

    private final Unit field;
    private final long size;

    Span(Unit field, long size) {
      this.field = field;
      this.size = size;
    }

    /** By its singular, in any letter case. */
    public static @Nullable Span named(String name) {
      return Stream.of(values())
          .filter(span -> span.name().equalsIgnoreCase(name))
          .findFirst()
          .orElse(null);
    }

    /** The field of an interval type that counts these. */
    public Unit field() {
      return field;
    }

    /**
     * Adds so many to the months, the days or the microseconds.
     *
     * @throws ArithmeticException on overflow, or for a fraction of a month or a day
     */
    public void add(BigDecimal count, long[] sums) {
      BigDecimal amount = count.multiply(BigDecimal.valueOf(size));
      int at = field.countsMonths() ? 0 : field == Unit.DAY ? 1 : 2;
      sums[at] =
          at < 2
              ? Math.addExact((int) sums[at], amount.intValueExact())
              : Math.addExact(sums[at], amount.setScale(0, RoundingMode.DOWN).longValueExact());
    }
  }
}
