package dev.lakebeam.transforms.internal.decode;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.internal.json.Utf8;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Judges a CSV file by its first lines, and refuses one that could be read in two ways. */
final class CsvHead {
  private static final int SAMPLE_RECORDS = 50;
  private static final int TITLE_LINES = 10;

  private CsvHead() {}

  /** How many fields the first records have under one separator. A broken record has none. */
  private record Trial(String separator, List<Integer> widths) {
    int first() {
      return widths.isEmpty() ? 0 : widths.get(0);
    }

    long agreeing() {
      return Collections.frequency(widths, first());
    }

    /** Whether the first line is narrow and most others equally wide, as under a title. */
    boolean widens() {

      return first() == 1
          && widths.stream().anyMatch(w -> w > 1 && Collections.frequency(widths, w) > agreeing());
    }
  }

  static String separator(TextWindow head, CsvOptions options) {
    if (options.separator() != null) {
      return options.separator();
    }
    List<Trial> trials = Stream.of(",", ";", "\t").map(s -> attempt(head, s, options)).toList();
    List<Trial> splitting =
        trials.stream()
            .filter(trial -> trial.first() > 1)
            .sorted(Comparator.comparingLong(Trial::agreeing).reversed())
            .toList();
    if (splitting.isEmpty()) {
      return separatorOfOneColumn(head, options, trials);
    }
    Trial best = splitting.get(0);
    if (splitting.size() > 1
        && best.widths().size() > 1
        && splitting.get(1).agreeing() == best.agreeing()) {
      throw new DataException(
          "%s: the separator could be %s or %s. Name it with the option sep."
              .formatted(head.place(), show(best), show(splitting.get(1))));
    }
    return best.separator();
  }

  private static String separatorOfOneColumn(
      TextWindow head, CsvOptions options, List<Trial> trials) {
    Trial bars = attempt(head, "|", options);
    if (bars.first() > 1 && bars.agreeing() * 2 > bars.widths().size()) {
      return bars.separator();
    }
    for (Trial trial : trials) {
      if (trial.widens()) {
        throw new DataException(
            ("%s: this line has one field, but later lines have several, separated by %s. If it is"
                    + " a title, skip it with the option skipRows; otherwise set the option sep.")
                .formatted(head.place(), show(trial)));
      }
    }
    return ",";
  }

  private static String show(Trial trial) {
    return trial.separator().equals("\t") ? "a tab" : "'" + trial.separator() + "'";
  }

  private static Trial attempt(TextWindow head, String separator, CsvOptions options) {
    CsvScanner scanner = new CsvScanner(separator, options);
    List<Integer> widths = new ArrayList<>();
    int stop = Math.min(head.limit, head.position + TextWindow.HEAD_BYTES);
    for (int at = head.position; at < stop && widths.size() < SAMPLE_RECORDS; ) {
      int end = scanner.scan(head, at);
      if (end != at) {
        widths.add(end < 0 ? 0 : scanner.size);
      }
      at = (end < 0 ? head.nextLineFeed(at) : end) + 1;
    }
    return new Trial(separator, widths);
  }

  /**
   * Refuses a header that leaves most columns unnamed if a later line could name them all: a
   * spreadsheet pads a title with separators.
   */
  static void requireNoTitle(TextWindow head, CsvScanner scanner) {
    int end = scanner.scan(head, head.position);
    int width = scanner.size;
    long unnamed = IntStream.range(0, width).filter(i -> scanner.text(i).isBlank()).count();
    boolean sparse = unnamed >= 2 && unnamed * 2 >= width;
    for (int i = 0; sparse && i < TITLE_LINES && end >= 0 && end + 1 < head.limit; i++) {
      end = scanner.scan(head, end + 1);
      if (end >= 0
          && scanner.size == width
          && IntStream.range(0, width).allMatch(f -> scanner.text(f).matches("\\s*[\\p{L}_].*"))) {
        throw new DataException(
            head.place()
                + ": this line leaves most columns unnamed. If it is a title, skip it with the"
                + " option skipRows; if it is the header, set skipRows => 0.");
      }
    }
  }

  /** Refuses a file that is plainly in another encoding. A stray byte only spoils its record. */
  static void requireUtf8(TextWindow head) {
    int stop = Math.min(head.limit, TextWindow.HEAD_BYTES);
    while (stop < head.limit && stop > 0 && head.data[stop - 1] < 0) {
      stop--;
    }
    boolean wide = stop > 3 && head.data[head.position] * head.data[head.position + 1] == 0;
    if (wide
        || (!Utf8.isValid(head.data, 0, stop)
            && new String(head.data, 0, stop, UTF_8)
                .chars()
                .allMatch(c -> c < 0x80 || c == 0xfffd))) {
      throw new DataException(
          head.place()
              + ": the file is not UTF-8. Name its character set with the option encoding, such"
              + (wide ? " as 'UTF-16LE'." : " as 'windows-1252'."));
    }
  }
}
