package dev.lakebeam.transforms.internal.source.decode;

import dev.lakebeam.sdk.internal.formats.CsvOptions;
import dev.lakebeam.sdk.internal.formats.CsvScanner;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** Judges a CSV file by its first lines, and refuses one that could be read in two ways. */
final class CsvHead {
  private static final int SAMPLE_RECORDS = 50;
  static final List<String> SEPARATORS = List.of(",", ";", "\t", "|");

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
      throw new UnclearFile(
          head.place(),
          "the separator could be " + show(best) + " or " + show(splitting.get(1)),
          "Name it with the option sep.");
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
        throw new UnclearFile(
            head.place(),
            "this line has one field, but later lines have several, separated by " + show(trial),
            "If it is a title, skip it with the option skipRows; otherwise set the option sep.");
      }
    }
    return ",";
  }

  /** The separator under which a record has so many fields. Commas are the likeliest in values. */
  static String separatorGiving(int fields, TextWindow record, CsvOptions options) {
    return Stream.of("\t", ";", ",", "|")
        .filter(separator -> fields > 1 && attempt(record, separator, options).first() == fields)
        .findFirst()
        .orElse(",");
  }

  private static String show(Trial trial) {
    return trial.separator().equals("\t") ? "a tab" : "'" + trial.separator() + "'";
  }

  private static Trial attempt(TextWindow head, String separator, CsvOptions options) {
    return new Trial(separator, widths(head, new CsvScanner(separator, options)));
  }

  private static List<Integer> widths(TextWindow head, CsvScanner scanner) {
    List<Integer> widths = new ArrayList<>();
    int stop = Math.min(head.limit, head.position + TextWindow.HEAD_BYTES);
    for (int at = head.position; at < stop && widths.size() < SAMPLE_RECORDS; ) {
      int end = scanner.scan(head.data, at, head.limit, head.ended);
      if (end != at) {
        widths.add(end < 0 ? 0 : scanner.size);
      }
      at = (end < 0 ? head.nextLineFeed(at) : end) + 1;
    }
    return widths;
  }
}
