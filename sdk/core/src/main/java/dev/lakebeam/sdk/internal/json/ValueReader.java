package dev.lakebeam.sdk.internal.json;

/** Appends tokens to the builder of one column. */
@FunctionalInterface
interface ValueReader {
  /** Appends a token that is not NULL. If it does not fit, appends nothing and returns false. */
  boolean read(Tokens record, int token);

  /**
   * Appends the tokens from {@code from} up to {@code to}, or to a NULL or misfit. Each is the
   * column's value in one record, and none holds others. Returns the first that was not appended.
   *
   * <p>The commonest readers repeat this loop, as only a loop of their own makes no virtual call.
   */
  default int readAll(Tokens values, int from, int to) {
    int token = from;
    while (token < to && values.kinds[token] != Tokens.NULL && read(values, token)) {
      token++;
    }
    return token;
  }
}
