package dev.lakebeam.templates;

import java.nio.file.Files;
import java.nio.file.Path;

/** Where the project's own files are, whether tests run from its root or from a module. */
public final class Checkout {
  public static final Path ROOT =
      Path.of(Files.exists(Path.of("bin/lakebeam")) ? "" : "..").toAbsolutePath().normalize();

  private Checkout() {}
}
