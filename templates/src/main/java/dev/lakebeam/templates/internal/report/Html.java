package dev.lakebeam.templates.internal.report;

import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Markup. Text becomes markup only by being escaped, so users' names and values stay text. */
final class Html {
  static final Html EMPTY = new Html("");

  private final String markup;

  private Html(String markup) {
    this.markup = markup;
  }

  /** Fills each %s of a template of ours. A value is escaped unless it is markup already. */
  static Html of(String template, Object... values) {
    return new Html(template.formatted(Stream.of(values).map(Html::markupOf).toArray()));
  }

  static Html join(Stream<?> parts) {
    return new Html(parts.map(Html::markupOf).collect(Collectors.joining()));
  }

  private static String markupOf(Object value) {
    if (value instanceof Html html) {
      return html.markup;
    }
    StringBuilder escaped = new StringBuilder();
    for (char c : value.toString().toCharArray()) {
      escaped.append("&<>\"'".indexOf(c) >= 0 ? "&#" + (int) c + ";" : c < ' ' ? " " : c);
    }
    return escaped.toString();
  }

  @Override
  public String toString() {
    return markup;
  }
}
