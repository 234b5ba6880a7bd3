package dev.lakebeam.templates;

import dev.lakebeam.templates.internal.cli.Lakebeam;
import dev.lakebeam.templates.internal.console.Terminal;
import java.util.List;

/** The {@code lakebeam} command. */
public final class Main {
  private Main() {}

  /** Runs one command, and exits with its status. */
  public static void main(String[] args) {
    System.exit(Lakebeam.run(Terminal.ofProcess(List.of(args).contains("--verbose")), args));
  }
}
