package dev.lakebeam.transforms.internal.source.delta;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.internal.sql.ast.Relation;
import dev.lakebeam.sdk.internal.text.TextParser;
import dev.lakebeam.transforms.internal.source.SourceOptions;
import java.time.ZoneId;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The options of a reference to a table. */
final class TableOptions {
  static final String SKIP_CHANGE_COMMITS = "skipChangeCommits";
  static final String IGNORE_DELETES = "ignoreDeletes";
  static final String READ_CHANGE_FEED = "readChangeFeed";
  static final String STARTING = "starting";
  static final String ENDING = "ending";
  static final String MAX_FILES = "maxFilesPerTrigger";
  static final String MAX_BYTES = "maxBytesPerTrigger";

  private static final List<String> OF_BOTH =
      List.of(READ_CHANGE_FEED, STARTING + "Version", STARTING + "Timestamp");
  private static final List<String> OF_STREAMS =
      List.of(SKIP_CHANGE_COMMITS, IGNORE_DELETES, MAX_FILES, MAX_BYTES);
  private static final List<String> OF_RANGES = List.of(ENDING + "Version", ENDING + "Timestamp");
  private final SourceOptions values;
  private final ZoneId zone;

  /** Refuses options that are not built, or not for this kind of read. */
  TableOptions(Relation.Table reference, ZoneId zone) {
    this.zone = zone;
    values = new SourceOptions("table " + reference.name(), reference.place());
    List<String> all = Stream.of(OF_BOTH, OF_STREAMS, OF_RANGES).flatMap(List::stream).toList();
    reference.options().forEach((name, text) -> values.put(values.properName(name, all), text));
    for (String option : values.texts().keySet()) {
      if (reference.stream() && OF_RANGES.contains(option)) {
        throw mistake(option, "does not apply to a stream, which has no end");
      } else if (!reference.stream() && (OF_STREAMS.contains(option) || !flag(READ_CHANGE_FEED))) {
        throw mistake(option, "applies only to a stream; write STREAM " + reference.name());
      }
    }
  }

  boolean flag(String name) {
    return values.flag(name, false);
  }

  long maxFiles() {
    return values.countLimit(MAX_FILES);
  }

  long maxBytes() {
    return values.sizeLimit(MAX_BYTES);
  }

  /** The bound that the options {@link #STARTING} or {@link #ENDING} at a version or a time set. */
  @Nullable VersionBound bound(String side) {
    if (!values.has(side + "Timestamp")) {
      return values.get(side + "Version", TableOptions::version);
    } else if (values.has(side + "Version")) {
      throw mistake(side + "Timestamp", "says the same as " + side + "Version; keep one of them");
    }
    return values.get(side + "Timestamp", this::time);
  }

  private static VersionBound version(String text) {
    if (!text.matches("(?i)latest|\\d{1,18}")) {
      throw new IllegalArgumentException("use a version or 'latest'");
    }
    return new VersionBound(
        text.equalsIgnoreCase("latest") ? VersionBound.LATEST : Long.parseLong(text), false);
  }

  private VersionBound time(String text) {
    byte[] bytes = text.getBytes(UTF_8);
    TextParser parser = new TextParser(zone);
    if (parser.parseTimestamp(bytes, 0, bytes.length)) {
      return new VersionBound(Math.floorDiv(parser.longValue(), 1000), true);
    }
    throw new IllegalArgumentException("use a date or a timestamp");
  }

  DefinitionException mistake(String option, String rest) {
    return values.problem("the option " + option + " of " + values.source() + " " + rest);
  }
}
