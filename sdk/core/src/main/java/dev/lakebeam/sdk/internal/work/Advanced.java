package dev.lakebeam.sdk.internal.work;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import org.apache.beam.sdk.values.KV;
import org.jspecify.annotations.Nullable;

/**
 * What a work has become after a round.
 *
 * @param sent how many batches the round's tasks sent to the next
 * @param enclosed those of them that came with the reports
 */
record Advanced<T>(Work<T> work, int sent, Posted enclosed) {
  /** Work that has not begun. */
  static <T> Advanced<T> of(Work<T> work) {
    return new Advanced<>(work, 0, new Posted());
  }

  /**
   * Takes all that came back to a work. Throws unless every task has reported, and every batch that
   * was sent to the round has arrived once.
   *
   * @return null if the parcels only tell of batches that were sent to work which has ended
   */
  @SuppressWarnings("unchecked") // The parcels are those that were made from a Work<T>.
  static <T> @Nullable Advanced<T> from(Iterable<Parcel> parcels) throws IOException {
    SortedMap<Integer, Work<?>> reports = new TreeMap<>();
    Posted enclosed = new Posted();
    Object rest = null;
    int tasks = 0;
    int due = 0;
    int arrived = 0;
    int sent = 0;
    for (Parcel parcel : parcels) {
      switch (parcel.kind()) {
        case REPORT, HELD_REPORT -> reports.put(parcel.number(), (Work<?>) parcel.value());
        case DUE -> due += parcel.number();
        case ARRIVED -> arrived += parcel.number();
        case SENT -> sent += parcel.number();
        case ENCLOSED -> {
          KV<String, Parcel> batch = parcel.enclosed();
          enclosed.accept(batch.getKey(), batch.getValue());
        }
        default -> {
          rest = parcel.value();
          tasks = parcel.number();
        }
      }
      parcel.release();
    }
    if (rest == null && reports.isEmpty()) {
      return null;
    } else if (rest == null || reports.size() != tasks || arrived != due) {
      throw new IllegalStateException(
          "The runner delivered %d of %d reports and %d of %d batches, so nothing was committed"
              .formatted(reports.size(), tasks, arrived, due));
    }
    Work.Step<List<Work<?>>, T> next = (Work.Step<List<Work<?>>, T>) rest;
    return new Advanced<>(next.attempt(new ArrayList<>(reports.values())), sent, enclosed);
  }
}
