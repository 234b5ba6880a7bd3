package dev.lakebeam.sdk.internal.formats;

import dev.lakebeam.sdk.internal.json.Dialect;
import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * What the user said of CSV.
 *
 * @param separator null to tell it from each file's first lines
 * @param quote an ASCII character, or {@link #NONE} if nothing is quoted
 * @param escape what precedes a quote within quotes, or {@link #NONE} for a second quote or else a
 *     backslash
 * @param skipRows null if not given, to tell from each file whether a title stands above its header
 * @param multiLine whether quotes may hold line breaks
 * @param locale null to tell from each column's values how it spells numbers
 */
public record CsvOptions(
    boolean header,
    @Nullable String separator,
    int quote,
    int escape,
    @Nullable Integer skipRows,
    String nullValue,
    boolean multiLine,
    @Nullable Dialect locale)
    implements Serializable {
  /** Equals no byte. */
  public static final int NONE = 256;

  public static String separatorOf(String text) {
    if (text.isEmpty() || text.contains("\n") || text.contains("\r")) {
      throw new IllegalArgumentException("give one or more characters that are no line break");
    }
    return text.replace("\\t", "\t");
  }

  public static int characterOf(String text) {
    if (text.isEmpty() || text.equals("\0")) {
      return NONE;
    } else if (!text.matches("[ -~]")) {
      throw new IllegalArgumentException("give one ASCII character, or '' for none");
    }
    return text.charAt(0);
  }
}
