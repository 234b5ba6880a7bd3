package dev.lakebeam.sdk.internal.source;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Regroups slices. */
public final class Slices {
  private Slices() {}

  /** Joins neighbours while they stay within a size, keeping the order of the rows. */
  public static List<Slice> pack(List<Slice> slices, long bytes) {
    List<Slice> packed = new ArrayList<>();
    for (int from = 0, to; from < slices.size(); from = to) {
      long total = slices.get(from).bytes();
      for (to = from + 1; to < slices.size() && total + slices.get(to).bytes() <= bytes; to++) {
        total += slices.get(to).bytes();
      }
      packed.add(
          to == from + 1
              ? slices.get(from)
              : new Joined(List.copyOf(slices.subList(from, to)), total));
    }
    return packed;
  }

  private record Joined(List<Slice> parts, long bytes) implements Slice {
    @Override
    public void read(RowSink sink) throws IOException {
      for (Slice part : parts) {
        part.read(sink);
      }
    }
  }
}
