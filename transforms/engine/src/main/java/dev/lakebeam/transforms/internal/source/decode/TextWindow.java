package dev.lakebeam.transforms.internal.source.decode;

import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.internal.json.Words;
import dev.lakebeam.sdk.internal.storage.Location;
import java.io.ByteArrayInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.util.Arrays;

/** A moving view of a text: the unread bytes lie from {@link #position} up to {@link #limit}. */
final class TextWindow implements Closeable {
  static final int MAX_RECORD_BYTES = 32 << 20;

  /** How much of a file decides its layout. */
  static final int HEAD_BYTES = 64 << 10;

  private static final int USUAL_BYTES = 256 << 10;

  byte[] data;
  int position;
  int limit;

  /** The line that {@link #position} is on. */
  long line;

  /** Whether the text ends at {@link #limit}. */
  boolean ended;

  /** False for a range of a file that another range follows. */
  boolean endsFile = true;

  private final InputStream in;
  private final Location file;
  private final boolean verbatim;
  private boolean transcoded;
  private long dataOffset;

  TextWindow(InputStream in, Location file, TextRange range, boolean verbatim) throws IOException {
    this.in = in;
    this.file = file;
    this.verbatim = verbatim;
    dataOffset = range.from();
    line = range.firstLine();
    long size = verbatim ? range.to() - range.from() + 1 : USUAL_BYTES;
    data = new byte[(int) Math.min(size, USUAL_BYTES)];
    fill();
  }

  /** A window on text that is at hand. */
  static TextWindow of(byte[] text, Location file, long line) throws IOException {
    return new TextWindow(
        new ByteArrayInputStream(text), file, new TextRange(0, text.length, line), true);
  }

  /** Whether these are the file's own bytes, so that it can be opened at an {@link #offset}. */
  boolean isVerbatim() {
    return verbatim;
  }

  /** Whether the file has another character set than these bytes, which are UTF-8. */
  boolean isTranscoded() {
    return transcoded;
  }

  void markTranscoded() {
    transcoded = true;
  }

  /** Hands all the unread bytes to another reader. */
  InputStream rest() {
    InputStream inView = new ByteArrayInputStream(data, position, limit - position);
    boolean all = ended;
    position = limit;
    ended = true;
    return all ? inView : new SequenceInputStream(inView, in);
  }

  long offset() {
    return dataOffset + position;
  }

  /** Where {@link #position} is, for a message. */
  String place() {
    return file + ":" + line;
  }

  void skipPrefix(byte[] prefix) {
    if (Arrays.equals(data, 0, Math.min(limit, prefix.length), prefix, 0, prefix.length)) {
      position = prefix.length;
    }
  }

  /** Whether any byte is left to read. */
  boolean hasMore() throws IOException {
    return position < limit || (fill() && position < limit);
  }

  /** Whether the unread bytes are as many as a record may have. */
  boolean isFull() {
    return limit - position >= MAX_RECORD_BYTES;
  }

  /** Reads on, which moves the unread bytes. Returns false if the text had already ended. */
  boolean fill() throws IOException {
    if (ended) {
      return false;
    } else if (isFull()) {
      throw new DataException(
          "%s: the record is longer than %d MB, which is the limit. Check the format, or split it."
              .formatted(place(), MAX_RECORD_BYTES >> 20));
    }
    int unread = limit - position;
    byte[] target = unread > data.length / 2 ? new byte[2 * data.length] : data;
    System.arraycopy(data, position, target, 0, unread);
    data = target;
    dataOffset += position;
    position = 0;
    int room = Math.min(data.length, MAX_RECORD_BYTES) - unread;
    int count = in.readNBytes(data, unread, room);
    limit = unread + count;
    ended = count < room;
    return true;
  }

  /** Reads until the current line is in view. Returns where its line feed is, or the text's end. */
  int lineFeed() throws IOException {
    int end = nextLineFeed(position);
    while (end == limit && fill()) {
      end = nextLineFeed(position);
    }
    return end;
  }

  /** The first line feed in view from here on, or {@link #limit}. */
  int nextLineFeed(int from) {
    return Words.indexOf('\n', data, from, limit);
  }

  /** Like {@link #lineFeed}, but a carriage return ends a line too. */
  int lineBreak() throws IOException {
    while (true) {
      int at = position;
      while (at < limit && data[at] != '\n' && data[at] != '\r') {
        at++;
      }
      if (at + 1 < limit || !fill()) {
        return at;
      }
    }
  }

  /** Moves past the line break, of one byte or CR LF, that stands at {@code end}. */
  void endLine(int end) {
    boolean pair = end + 1 < limit && data[end] == '\r' && data[end + 1] == '\n';
    position = Math.min(limit, end + (pair ? 2 : 1));
    line++;
  }

  /** Moves on, counting the line feeds on the way. */
  void moveTo(int target) {
    line += Words.count('\n', data, position, target);
    position = target;
  }

  @Override
  public void close() throws IOException {
    in.close();
  }
}
