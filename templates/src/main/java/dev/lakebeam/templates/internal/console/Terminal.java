package dev.lakebeam.templates.internal.console;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.logging.LogManager;

/**
 * Where a command writes: results to {@code out}, and errors, notices and progress to {@code err}.
 *
 * @param interactive whether a person is watching, so that lines can be redrawn
 */
public record Terminal(PrintWriter out, PrintWriter err, boolean interactive) {
  /** This process's streams, in UTF-8. Libraries log to them only when {@code verbose}. */
  public static Terminal ofProcess(boolean verbose) {
    System.getProperties()
        .putIfAbsent("org.slf4j.simpleLogger.defaultLogLevel", verbose ? "info" : "off");
    if (!verbose) {
      // This opens every jar, in search of services, while the command line is being parsed.
      new Thread(() -> LogManager.getLogManager().reset(), "lakebeam-silence").start();
    }
    boolean interactive =
        !verbose && System.console() != null && !"dumb".equals(System.getenv("TERM"));
    return new Terminal(writer(FileDescriptor.out), writer(FileDescriptor.err), interactive);
  }

  /** Tells the user something beside the results, after those written so far. */
  public void tell(String message) {
    out.flush();
    err.println(harmless(message));
    err.flush();
  }

  /** The text with every control character but the line break spelled out, so none is obeyed. */
  public static String harmless(String text) {
    StringBuilder shown = new StringBuilder(text.length());
    for (char c : text.toCharArray()) {
      if (c == '\n' || !Character.isISOControl(c)) {
        shown.append(c);
      } else {
        shown.append(
            c == '\t' ? "\\t" : c == '\r' ? "\\r" : "\\x" + HexFormat.of().toHexDigits((byte) c));
      }
    }
    return shown.toString();
  }

  private static PrintWriter writer(FileDescriptor stream) {
    return new PrintWriter(new FileOutputStream(stream), false, StandardCharsets.UTF_8);
  }
}
