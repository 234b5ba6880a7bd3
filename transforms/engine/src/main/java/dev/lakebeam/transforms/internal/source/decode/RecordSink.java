package dev.lakebeam.transforms.internal.source.decode;

import dev.lakebeam.sdk.internal.json.Tokens;
import java.io.IOException;

/** Takes the records of a text file, each with its text as a range of bytes and its first line. */
public interface RecordSink {
  RecordSink DISCARDING =
      new RecordSink() {
        @Override
        public void header(Tokens columns) {}

        @Override
        public void record(Tokens record, byte[] text, int from, int to, long line) {}

        @Override
        public void malformed(byte[] text, int from, int to, long line) {}
      };

  /** How many lines were taken, and their bytes. */
  record Lines(int count, int bytes) {
    public static final Lines NONE = new Lines(0, 0);
  }

  /** Takes a record of NULLs that names the columns which the file's header promises. */
  void header(Tokens columns);

  void record(Tokens record, byte[] text, int from, int to, long line) throws IOException;

  void malformed(byte[] text, int from, int to, long line) throws IOException;

  /** May take some whole lines of JSON at once from the start of a range, each as one record. */
  default Lines jsonLines(byte[] text, int from, int to, long line) throws IOException {
    return Lines.NONE;
  }

  /** Takes a line that is well formed but no record, such as a total. */
  default void aside(byte[] text, int from, int to, long line) throws IOException {
    malformed(text, from, to, line);
  }

  /** Whether reading may stop. */
  default boolean isFull() {
    return false;
  }
}
