package dev.lakebeam.transforms.internal.source.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lakebeam.sdk.internal.text.TextParser;
import dev.lakebeam.transforms.internal.source.SourceOptions;
import java.io.Serializable;
import java.time.ZoneId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The options that say which of the listed files are read, and when. */
record Intake(
    @Nullable Glob nameFilter,
    long modifiedAfterMillis,
    boolean includesExisting,
    boolean allowsOverwrites,
    long maxFiles,
    long maxBytes)
    implements Serializable {

  static Intake of(SourceOptions values, ZoneId zone) {
    return new Intake(
        values.get("pathGlobFilter", Glob::of),
        values.get("modifiedAfter", Long.MIN_VALUE, text -> millis(text, zone)),
        values.flag("includeExistingFiles", true),
        values.flag("allowOverwrites", false),
        values.countLimit("maxFilesPerTrigger"),
        values.sizeLimit("maxBytesPerTrigger"));
  }

  private static long millis(String text, ZoneId zone) {
    // Databricks' documentation writes the zone as "UTC+0", after a space.
    byte[] bytes = text.replaceFirst(" UTC\\+0$", "Z").getBytes(UTF_8);
    TextParser parser = new TextParser(zone);
    if (!parser.parseTimestamp(bytes, 0, bytes.length)) {
      throw new IllegalArgumentException("write a timestamp such as '2026-01-31 09:00:00'");
    }
    return Math.floorDiv(parser.longValue(), 1000);
  }

  /** An empty file may be one that its writer has only just made, so it is never remembered. */
  boolean admits(InputFile file) {
    return file.size() > 0
        && file.modifiedMillis() > modifiedAfterMillis
        && (nameFilter == null || nameFilter.matches(file.name()));
  }

  /** The files of one refresh. The last may pass the limit on bytes, so there is always one. */
  List<InputFile> limit(List<InputFile> waiting) {
    int count = 0;
    for (long bytes = 0; count < waiting.size() && count < maxFiles && bytes < maxBytes; count++) {
      bytes += waiting.get(count).size();
    }
    return List.copyOf(waiting.subList(0, count));
  }
}
