package dev.lakebeam.transforms.internal.source.decode;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lakebeam.sdk.Remedy;
import dev.lakebeam.sdk.internal.Problems;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.storage.RandomInput;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** A way to cut text into records. */
public abstract class TextFormat implements Serializable {
  /** Reads the records of one file, in the layout that its start showed. */
  interface Layout {
    /** Reads at least one line, and whole records only. */
    void readNext(TextWindow window, RecordSink sink) throws IOException;

    /** Moves as {@link #readNext} does. */
    void skipNext(TextWindow window) throws IOException;

    /** As {@link #skipNext}, but it may go on to any record that starts before an offset. */
    default void skipTowards(TextWindow window, long offset) throws IOException {
      skipNext(window);
    }

    /** Whether a reader can start wherever {@link #skipNext} stops. */
    default boolean isSplittable() {
      return true;
    }

    /** Whether a reader could start where this one stands. */
    default boolean isBetweenValues() {
      return true;
    }

    /** Tells the sink what the file says of its columns. */
    default void announce(RecordSink sink) {}

    /** Called at the end of the text. */
    default void finish(RecordSink sink) throws IOException {}
  }

  /** Learns the layout from the start of a file, and moves past what precedes its records. */
  abstract Layout start(TextWindow window) throws IOException;

  /** Reads a range, and returns the CRC-32C of its bytes unless the sink was full first. */
  public final long read(TextFile file, TextRange range, RecordSink sink) throws IOException {
    CRC32C checksum = new CRC32C();
    Layout layout;
    try (TextWindow head = file.open(new TextRange(0, range.to(), 1), checksum)) {
      layout = start(head);
      layout.announce(sink);
      if (range.from() == 0) {
        readAll(layout, head, sink);
        return checksum.getValue();
      }
    }
    checksum.reset();
    try (TextWindow window = file.open(range, checksum)) {
      readAll(layout, window, sink);
    }
    return checksum.getValue();
  }

  /**
   * The records that a file has gained since it had fewer bytes, or null if it cannot be read from
   * the middle.
   *
   * @throws DataException if those bytes ended within a record
   */
  public final @Nullable TextRange after(TextFile file, long bytes) throws IOException {
    try (TextWindow window = file.open(TextRange.whole(file.size()))) {
      Layout layout = start(window);
      if (!window.isVerbatim() || !layout.isBetweenValues()) {
        return null;
      }
      String cut = "";
      while (window.offset() < bytes && window.hasMore()) {
        cut = window.place();
        if (layout.isSplittable() && window.offset() + window.limit - window.position <= bytes) {
          layout.skipNext(window);
        } else {
          layout.readNext(window, RecordSink.DISCARDING);
        }
      }
      // The last record may have lacked only its line break.
      long more = window.offset() - bytes;
      if (!cut.isEmpty() && more > 0 && (more > 2 || !isLineBreak(file, bytes, (int) more))) {
        throw Problems.refused(
            cut
                + " was read while the file ended within that record, so only a part of it was taken."
                + " Run a full refresh; or leave the file out with pathGlobFilter, and put the records"
                + " that the table lacks in a new file.",
            Remedy.FULL_REFRESH);
      }
      return layout.isBetweenValues()
          ? new TextRange(window.offset(), file.size(), window.line)
          : null;
    }
  }

  private static boolean isLineBreak(TextFile file, long from, int length) throws IOException {
    try (RandomInput in = file.location().open()) {
      return new String(in.read(from, length), UTF_8).matches("[\r\n]+");
    }
  }

  /** Reads a record's text, from a file with no header. */
  public final void reread(Location file, byte[] text, long line, RecordSink sink)
      throws IOException {
    TextWindow window = TextWindow.of(text, file, line);
    readAll(start(window), window, sink);
  }

  static void readAll(Layout layout, TextWindow window, RecordSink sink) throws IOException {
    while (window.hasMore() && !sink.isFull()) {
      layout.readNext(window, sink);
    }
    if (!sink.isFull()) {
      layout.finish(sink);
    }
  }

  /**
   * Cuts a file into ranges of about this many bytes. Only a pass from the start can tell line
   * numbers and quoted line breaks; it costs a small part of what decoding does.
   */
  public final List<TextRange> split(TextFile file, TextRange whole, long bytes)
      throws IOException {
    List<TextRange> ranges = new ArrayList<>();
    long from = whole.from();
    long firstLine = whole.firstLine();
    try (TextWindow head = file.open(TextRange.whole(file.size()));
        TextWindow rest = from == 0 ? null : file.open(whole)) {
      Layout layout = start(head);
      TextWindow window = rest == null ? head : rest;
      boolean splittable = window.isVerbatim() && layout.isSplittable();
      while (splittable && file.size() - from > bytes + bytes / 2 && window.hasMore()) {
        layout.skipTowards(window, from + bytes);
        if (window.offset() - from >= bytes) {
          ranges.add(new TextRange(from, window.offset(), firstLine));
          from = window.offset();
          firstLine = window.line;
        }
      }
    }
    ranges.add(new TextRange(from, file.size(), firstLine));
    return ranges;
  }
}
