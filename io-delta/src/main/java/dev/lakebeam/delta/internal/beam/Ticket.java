package dev.lakebeam.delta.internal.beam;

import dev.lakebeam.sdk.DataException;
import java.io.IOException;
import java.io.Serializable;

/**
 * Identifies a commit across retries. The table stores the number along with the commit.
 *
 * @param writer a name that no other job or transform shares
 * @param number counts the writer's commits from 1
 */
public record Ticket(String writer, long number) implements Serializable {
  static Ticket first(String writer) {
    return new Ticket(writer, 1);
  }

  Ticket next() {
    return new Ticket(writer, number + 1);
  }

  public boolean isFirst() {
    return number == 1;
  }

  /** Whether an earlier attempt made this commit. Throws if the commits before it are gone. */
  boolean isCommittedTo(PartDestination<?> destination) throws IOException {
    long last = Math.max(0, destination.lastNumber(writer));
    if (last < number - 1) {
      throw new DataException(
          ("%s holds %d commits from this job, which has made %d. The table was deleted or"
                  + " replaced meanwhile. Start the job anew, without its checkpoint")
              .formatted(destination.name(), last, number - 1));
    }
    return last >= number;
  }

  /** Throws if this new ticket's number was used before, when its rows would pass for a retry. */
  void checkUnused(PartDestination<?> destination) throws IOException {
    long last = destination.lastNumber(writer);
    if (last >= number) {
      throw new DataException(
          ("%s holds %d commits from this job, which was restored to a point after only %d. Going"
                  + " on would lose rows or double them. Restore its latest checkpoint, or start it"
                  + " anew from where the table ends")
              .formatted(destination.name(), last, number - 1));
    }
  }
}
