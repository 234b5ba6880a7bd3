package dev.lakebeam.sdk.internal.expr.function;

import dev.lakebeam.sdk.internal.expr.ValueException;
import dev.lakebeam.sdk.internal.types.DecimalType;
import java.io.Serializable;
import java.math.BigDecimal;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A format of to_number and to_char, such as {@code S$9,999.99}. */
final class NumberFormat implements Serializable {
  private static final Pattern FORMAT =
      Pattern.compile("(S|MI)?(\\$)?([09]+(?:,[09]+)*)?(?:(\\.)([09]*))?(\\$)?(S|MI|PR)?");

  private final DecimalType type;
  private final Pattern text;

  /** By group of {@link #FORMAT}, what the format has there. */
  private final List<String> tokens;

  /** Compiles a format. Throws {@link ValueException} if it is not valid. */
  NumberFormat(String format) {
    Matcher parts =
        FORMAT.matcher(
            format.toUpperCase(Locale.ROOT).replace('G', ',').replace('D', '.').replace('L', '$'));
    String whole = parts.matches() ? Objects.requireNonNullElse(parts.group(3), "") : "";
    int scale = parts.matches() && parts.group(5) != null ? parts.group(5).length() : 0;
    type = new DecimalType(whole.replace(",", "").length() + scale, scale);
    if (type.precision() == 0 || type.precision() > DecimalType.MAX_PRECISION) {
      throw new ValueException("the format is not valid. Write one like S$9,999.99");
    }
    tokens =
        IntStream.rangeClosed(0, parts.groupCount())
            .mapToObj(i -> Objects.requireNonNullElse(parts.group(i), ""))
            .toList();
    String number =
        dollar(parts.group(2))
            + digits(whole)
            + (parts.group(4) == null ? "" : "(?:\\.\\d{0," + scale + "})?")
            + dollar(parts.group(6));
    text =
        Pattern.compile(
            sign(parts.group(1))
                + ("PR".equals(parts.group(7))
                    ? "(?:" + number + "|<" + number + ">)"
                    : number + sign(parts.group(7))));
  }

  private static String dollar(@Nullable String token) {
    return token == null ? "" : "\\$";
  }

  private static String sign(@Nullable String token) {
    return token == null ? "" : token.equals("S") ? "[+-]?" : "-?";
  }

  /** After a leading 0 every digit is required; after a 9, leading ones may be left out. */
  private static String digits(String whole) {
    if (whole.startsWith("0")) {
      return whole.replaceAll("[09]", "\\\\d");
    }
    String regex = "";
    for (char token : whole.toCharArray()) {
      regex = token == ',' ? "(?:" + regex + ",)?" : "(?:" + regex + "\\d)?";
    }
    return regex;
  }

  DecimalType type() {
    return type;
  }

  BigDecimal parse(String given) {
    String digits = given.replaceAll("[^\\d.]", "");
    if (!text.matcher(given.strip()).matches() || digits.replace(".", "").isEmpty()) {
      throw new ValueException(
          "the text does not match the format. Use try_to_number to get NULL instead");
    }
    BigDecimal number = new BigDecimal(digits);
    return given.contains("-") || given.contains("<") ? number.negate() : number;
  }

  /** The number at the format's width, or # for each digit if it has too many on either side. */
  String format(BigDecimal value) {
    BigDecimal size = value.abs().stripTrailingZeros();
    String whole = tokens.get(3);
    boolean point = !tokens.get(4).isEmpty();
    String digits =
        size.compareTo(BigDecimal.ONE) >= 0 || (point && !whole.isEmpty())
            ? size.toBigInteger().toString()
            : "";
    boolean fits =
        digits.length() <= type.precision() - type.scale() && size.scale() <= type.scale();
    StringBuilder out = new StringBuilder();
    int left = digits.length();
    for (int i = whole.length() - 1; i >= 0; i--) {
      boolean blank = left <= 0 && !whole.startsWith("0");
      if (whole.charAt(i) == ',') {
        out.append(blank || !fits ? ' ' : ',');
      } else {
        out.append(!fits ? '#' : blank ? ' ' : --left >= 0 ? digits.charAt(left) : '0');
      }
    }
    out.reverse();
    if (type.scale() > 0) {
      String fraction =
          fits
              ? size.setScale(type.scale()).toPlainString().replaceFirst(".*\\.", "")
              : "#".repeat(type.scale());
      out.append('.').append(fraction);
    } else if (point) {
      out.append(' ');
    }
    boolean negative = value.signum() < 0;
    String body = tokens.get(2) + out + tokens.get(6);
    String before = tokens.get(7).equals("PR") && negative ? "<" : shown(tokens.get(1), negative);
    String after =
        tokens.get(7).equals("PR") ? (negative ? ">" : "  ") : shown(tokens.get(7), negative);
    return body.replaceFirst("^ *", "$0" + before) + after;
  }

  private static String shown(String sign, boolean negative) {
    return sign.isEmpty() ? "" : negative ? "-" : sign.equals("S") ? "+" : " ";
  }
}
