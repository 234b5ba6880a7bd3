package dev.lakebeam.transforms.internal.source.decode;

import dev.lakebeam.sdk.internal.json.JsonScanner;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** JSON whose records end with their line, so that a broken one cannot take its neighbours. */
final class JsonLines implements TextFormat.Layout {
  private final JsonScanner scanner;
  private @Nullable TextWindow searchedWindow;

  /** The offset in that window's text before which the line has no line feed. */
  private long searchedTo;

  JsonLines(JsonScanner scanner) {
    this.scanner = scanner;
  }

  static int trimEnd(byte[] data, int from, int to) {
    int end = to;
    while (end > from && (data[end - 1] == '\r' || data[end - 1] == ' ' || data[end - 1] == '\t')) {
      end--;
    }
    return end;
  }

  @Override
  public void readNext(TextWindow window, RecordSink sink) throws IOException {
    RecordSink.Lines taken =
        sink.jsonLines(window.data, window.position, window.limit, window.line);
    if (taken.count() > 0) {
      window.position += taken.bytes();
      window.line += taken.count();
      return;
    }
    int lineEnd = lineEndInView(window);
    int from = JsonScanner.skipSpace(window.data, window.position, lineEnd);
    if (from < lineEnd && window.data[from] == '{') {
      readObject(window, from, lineEnd, sink);
    } else if (JsonScanner.isByteOrderMark(window.data, from, lineEnd)) {
      window.position = from + 3;
    } else {
      readLine(window, sink);
    }
  }

  @Override
  public void skipNext(TextWindow window) throws IOException {
    int lineEnd = lineEndInView(window);
    if (lineEnd < window.limit) {
      window.endLine(lineEnd);
    } else {
      readNext(window, RecordSink.DISCARDING);
    }
  }

  @Override
  public void skipTowards(TextWindow window, long offset) throws IOException {
    skipNext(window);
    int end = (int) Math.min(window.limit, window.position + Math.max(0, offset - window.offset()));
    while (end > window.position && window.data[end - 1] != '\n') {
      end--;
    }
    window.moveTo(end);
  }

  /** A line may be far longer than the window, and is searched once. */
  @SuppressWarnings("ReferenceEquality") // A file's head and its range are two windows.
  private int lineEndInView(TextWindow window) {
    long known = searchedWindow == window ? searchedTo - window.offset() : 0;
    int lineEnd = window.nextLineFeed(window.position + (int) Math.max(0, known));
    searchedWindow = window;
    searchedTo = window.offset() + lineEnd - window.position;
    return lineEnd;
  }

  /** Objects may stand end to end. One counts only where the line or another object follows it. */
  private void readObject(TextWindow window, int from, int lineEnd, RecordSink sink)
      throws IOException {
    byte[] data = window.data;
    int end = scanner.scan(data, from, lineEnd);
    int next = end < 0 ? from : JsonScanner.skipSpace(data, end, lineEnd);
    boolean cutByView = end == JsonScanner.CUT_SHORT || next + 3 >= lineEnd;
    if (cutByView && lineEnd == window.limit && window.fill()) {
      readNext(window, sink);
    } else if (end >= 0 && next == lineEnd) {
      sink.record(scanner.tokens(), data, from, end, window.line);
      window.endLine(lineEnd);
    } else if (end >= 0
        && (data[next] == '{' || JsonScanner.isByteOrderMark(data, next, lineEnd))) {
      sink.record(scanner.tokens(), data, from, end, window.line);
      window.position = end;
    } else if (end >= 0 && data[next] == ',') {
      readLine(window, sink);
    } else {
      readMalformed(window, sink);
    }
  }

  /** A broken object ends with its line, or where its own end meets another's start. */
  private void readMalformed(TextWindow window, RecordSink sink) throws IOException {
    int lineEnd;
    int end;
    do {
      lineEnd = lineEndInView(window);
      end = endOfBroken(window.data, window.position, lineEnd);
    } while (end == window.limit && window.fill());
    int to = trimEnd(window.data, window.position, end);
    sink.malformed(window.data, window.position, to, window.line);
    if (end == lineEnd) {
      window.endLine(lineEnd);
    } else {
      window.position = end;
    }
  }

  /**
   * Braces within its strings, arrays and objects do not end it, or parts would pass for records.
   */
  private static int endOfBroken(byte[] data, int from, int lineEnd) {
    int depth = 0;
    byte quote = 0;
    for (int at = from; at < lineEnd; at++) {
      byte next = data[at];
      if (quote != 0) {
        at += next == '\\' ? 1 : 0;
        quote = next == quote ? 0 : quote;
      } else if (next == '"' || next == '\'') {
        quote = next;
      } else if (next == '{') {
        depth++;
      } else if (next == '}' && --depth == 0 && at + 1 < lineEnd && data[at + 1] == '{') {
        return at + 1;
      } else if (depth == 0 && next > ' ' && next != '}') {
        break;
      }
    }
    return lineEnd;
  }

  private void readLine(TextWindow window, RecordSink sink) throws IOException {
    int lineEnd = window.lineFeed();
    int to = trimEnd(window.data, window.position, lineEnd);
    readSeveral(window.data, window.position, to, window.line, sink);
    window.endLine(lineEnd);
  }

  /**
   * A line may hold objects with commas between them, or in an array. Anything else spoils the
   * whole line.
   */
  private void readSeveral(byte[] data, int from, int to, long line, RecordSink sink)
      throws IOException {
    List<Integer> starts = new ArrayList<>();
    int open = 0;
    int at = JsonScanner.skipSpace(data, from, to);
    while (at >= 0 && at < to) {
      if (data[at] == '{') {
        starts.add(at);
        at = scanner.scan(data, at, to);
      } else if (data[at] == '[' && open == 0) {
        open++;
        at++;
      } else if (data[at] == ']' && open == 1) {
        open--;
        at++;
      } else if (data[at] == ',' && !starts.isEmpty()) {
        at++;
      } else {
        // Joining files leaves the byte-order marks of all but the first in the text.
        at = JsonScanner.isByteOrderMark(data, at, to) ? at + 3 : JsonScanner.MALFORMED;
      }
      at = at < 0 ? at : JsonScanner.skipSpace(data, at, to);
    }
    if (at < 0 || open > 0) {
      sink.malformed(data, from, to, line);
      return;
    }
    for (int start : starts) {
      int end = scanner.scan(data, start, to);
      sink.record(scanner.tokens(), data, start, end, line);
    }
  }
}
