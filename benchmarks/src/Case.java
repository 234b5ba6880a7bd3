package dev.lakebeam.benchmarks;

/**
 * One feature or shape of data to time.
 *
 * @param relative the case that it should cost at most three times as much as, per row; or empty
 * @param size its large number of rows, in millions
 */
record Case(String name, String relative, double size, boolean onFlinkByDefault, Body body) {
  /** Prepares a trial, times one step of it and checks the result. */
  @FunctionalInterface
  interface Body {
    void run(Trial trial) throws Exception;
  }

  Case(String name, String relative, Body body) {
    this(name, relative, 1, false, body);
  }

  Case sized(double millions) {
    return new Case(name, relative, millions, onFlinkByDefault, body);
  }

  Case alsoOnFlink() {
    return new Case(name, relative, size, true, body);
  }
}
