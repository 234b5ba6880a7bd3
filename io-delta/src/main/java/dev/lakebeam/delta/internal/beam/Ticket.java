package dev.lakebeam.delta.internal.beam;

import dev.lakebeam.sdk.DataException;
import java.io.Serializable;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Identifies a commit across retries, as a {@code txn} mark of the table.
 *
 * @param writer the mark's name, which no other job or transform shares
 * @param number counts the writer's commits from 1
 * @param nonce tells a retried set from another that was given the same number
 */
public record Ticket(String writer, long number, int nonce) implements Serializable {
  private static final int NONCE_BITS = 24;

  /** For all the rows of a bounded input, which are the same however often they are written. */
  static Ticket only(String writer) {
    return new Ticket(writer, 1, 0);
  }

  static Ticket first(String writer) {
    return new Ticket(writer, 0, 0).next();
  }

  Ticket next() {
    return new Ticket(writer, number + 1, ThreadLocalRandom.current().nextInt(1 << NONCE_BITS));
  }

  public boolean isFirst() {
    return number == 1;
  }

  /** The mark's value, which grows with the number. */
  public long mark() {
    return number << NONCE_BITS | nonce;
  }

  /**
   * Whether a table whose mark has this value already holds the commit.
   *
   * @throws DataException if job and table disagree about the past, so that either answer could
   *     lose rows or double them
   */
  boolean isCommitted(long storedMark, String table) {
    long stored = Math.max(0, storedMark) >> NONCE_BITS;
    if (stored == number && storedMark != mark()) {
      throw new DataException(
          ("%s already holds a commit %d from this job, with other rows. The job was restored to"
                  + " a point before that commit. Restore its latest checkpoint, or start it anew"
                  + " from where the table ends")
              .formatted(table, number));
    }
    if (stored < number - 1) {
      throw new DataException(
          ("%s holds %d commits from this job, which has made %d. The table was deleted or"
                  + " replaced meanwhile. Start the job anew, without its checkpoint")
              .formatted(table, stored, number - 1));
    }
    return stored >= number;
  }
}
