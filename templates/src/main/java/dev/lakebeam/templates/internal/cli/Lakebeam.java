package dev.lakebeam.templates.internal.cli;

import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.LakebeamException;
import dev.lakebeam.sdk.internal.NearestName;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.util.Objects;
import java.util.Set;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The command line: its commands, and how their failures become messages and exit statuses. */
@Command(
    name = "lakebeam",
    description = "Keeps Delta Lake tables current from declarative SQL, on Apache Beam.",
    versionProvider = Lakebeam.Version.class,
    footer = "%nExit status: 0 done; 1 a flow failed; 2 the definition or the call is wrong.")
public final class Lakebeam {
  static final int DONE = 0;
  static final int FAILED = 1;
  static final int WRONG = 2;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      description = "Show this help.")
  boolean help;

  @Option(names = "--version", versionHelp = true, description = "Show the version.")
  boolean version;

  @Option(
      names = "--verbose",
      scope = ScopeType.INHERIT,
      description = "Show stack traces and the libraries' logs.")
  boolean verbose;

  private Lakebeam() {}

  /** Runs one command, and returns its exit status. */
  public static int run(Terminal terminal, String... args) {
    Lakebeam lakebeam = new Lakebeam();
    CommandLine line =
        new CommandLine(lakebeam)
            .addSubcommand(new RunCommand(terminal))
            .addSubcommand(new ValidateCommand(terminal))
            .addSubcommand(new SqlCommand(terminal))
            .addSubcommand(new InitCommand(terminal))
            .setOut(terminal.out())
            .setErr(terminal.err())
            .setExpandAtFiles(false)
            .setOverwrittenOptionsAllowed(true)
            .setCaseInsensitiveEnumValuesAllowed(true)
            .setParameterExceptionHandler((wrong, unused) -> misuse(wrong, terminal))
            .setExecutionExceptionHandler(
                (failure, command, parsed) -> lakebeam.report(failure, terminal));
    try {
      if (args.length == 0) {
        line.usage(terminal.err());
        return WRONG;
      }
      return line.execute(args);
    } catch (OutOfMemoryError | StackOverflowError | LinkageError failure) {
      return lakebeam.report(failure, terminal);
    } finally {
      terminal.out().flush();
      terminal.err().flush();
    }
  }

  private static int misuse(ParameterException wrong, Terminal terminal) {
    CommandLine command = wrong.getCommandLine();
    String hint = "";
    if (wrong instanceof UnmatchedArgumentException unmatched) {
      Set<String> valid =
          unmatched.isUnknownOption()
              ? command.getCommandSpec().optionsMap().keySet()
              : command.getSubcommands().keySet();
      hint = NearestName.hint(unmatched.getUnmatched().get(0), valid);
    }
    terminal.tell(
        "Error: %s.%s See %s --help."
            .formatted(wrong.getMessage(), hint, command.getCommandSpec().qualifiedName()));
    return WRONG;
  }

  private int report(Throwable failure, Terminal terminal) {
    Throwable cause = telling(failure);
    terminal.tell("Error: " + describe(cause));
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
    if (cause instanceof LakebeamException) {
      return String.valueOf(cause.getMessage());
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

  static final class Version implements IVersionProvider {
    @Override
    public String[] getVersion() {
      String version = Lakebeam.class.getPackage().getImplementationVersion();
      return new String[] {"lakebeam " + Objects.requireNonNullElse(version, "(unpackaged)")};
    }
  }
}
