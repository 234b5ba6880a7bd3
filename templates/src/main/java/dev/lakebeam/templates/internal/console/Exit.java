package dev.lakebeam.templates.internal.console;

import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.LakebeamException;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;

/** The exit statuses, and how a failure becomes one. */
public final class Exit {
  public static final int DONE = 0;
  public static final int FAILED = 1;
  public static final int WRONG = 2;

  private Exit() {}

  /** Ends a command with a status whose reason has been shown. */
  public static final class Reported extends RuntimeException {
    private final int status;

    public Reported(int status) {
      this.status = status;
    }
  }

  /** Says why {@code --strict} ends a command in which nothing failed, and returns the status. */
  public static int strictly(Terminal terminal) {
    terminal.tell("Error: --strict allows no notice, and no table that is waiting or unchecked.");
    return FAILED;
  }

  /** Says what went wrong, and returns the status for it. */
  public static int report(Throwable failure, Terminal terminal, boolean verbose) {
    if (failure instanceof Reported reported) {
      return reported.status;
    }
    Throwable cause = telling(failure);
    terminal.tell("Error: " + describe(cause));
    for (Throwable beside : failure.getSuppressed()) {
      if (beside instanceof LakebeamException) {
        terminal.tell("Note: " + beside.getMessage());
      }
    }
    if (verbose) {
      failure.printStackTrace(terminal.err());
    }
    return cause instanceof DefinitionException ? WRONG : FAILED;
  }

  /** The first cause that a user can act on, beneath a runner's wrappers; else the last. */
  private static Throwable telling(Throwable failure) {
    Throwable cause = failure;
    while (cause.getCause() != null
        && !(cause instanceof LakebeamException
            || cause instanceof IOException
            || cause instanceof OutOfMemoryError)) {
      cause = cause.getCause();
    }
    return cause;
  }

  private static String describe(Throwable cause) {
    if (cause instanceof LakebeamException failure) {
      String table = failure.problem().table();
      return Remedies.message(failure.problem(), table.isEmpty() ? "TABLE" : table);
    } else if (cause instanceof OutOfMemoryError) {
      return "Java ran out of memory. Give it more, as in LAKEBEAM_OPTS=-Xmx4g, and run again.";
    } else if (cause instanceof IOException) {
      String reason =
          cause instanceof AccessDeniedException
              ? ": permission denied"
              : cause instanceof NoSuchFileException
                  ? ": no such file"
                  : cause instanceof FileAlreadyExistsException ? ": a file is in the way" : "";
      return "Reading or writing failed: %s%s. It is safe to run again."
          .formatted(cause.getMessage(), reason);
    }
    return "Lakebeam failed unexpectedly: " + cause + ". Run with --verbose for the stack trace.";
  }
}
