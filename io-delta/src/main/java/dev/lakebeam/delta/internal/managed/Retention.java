package dev.lakebeam.delta.internal.managed;

import java.time.Duration;

/**
 * The times, in milliseconds, from before which files may go.
 *
 * @param period how long a file stays once it has left the table
 */
record Retention(long now, Duration period) {
  /** A file that no commit names may be a running writer's, however short the period is. */
  static final Duration LONGEST_WRITE = Duration.ofDays(1);

  long retiredBefore() {
    return now - period.toMillis();
  }

  long abandonedBefore() {
    return Math.min(retiredBefore(), now - LONGEST_WRITE.toMillis());
  }
}
