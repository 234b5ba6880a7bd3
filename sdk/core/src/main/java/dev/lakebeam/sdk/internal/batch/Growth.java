package dev.lakebeam.sdk.internal.batch;

/** How large a builder's buffer of bytes becomes when it is full. */
final class Growth {
  private static final int TELLING_ROWS = 64;
  private static final int FIRST_BYTES = 4096;
  private static final int MOST_EXPECTED_BYTES = 4 << 20;
  private static final long MOST_EXPECTED_PER_ROW = 256;

  private Growth() {}

  /** Once some rows are in, they tell how much all will take, which spares copies. */
  static int of(int length, int needed, int rows, int allRows) {
    long most = Math.max(MOST_EXPECTED_BYTES, MOST_EXPECTED_PER_ROW * allRows);
    long expected =
        rows < TELLING_ROWS
            ? Math.min(8L * allRows, FIRST_BYTES)
            : Math.min((long) needed * allRows / rows * 17 / 16, most);
    return (int) Math.max(needed, Math.min(Math.max(expected, 3L * length / 2), 1 << 30));
  }
}
