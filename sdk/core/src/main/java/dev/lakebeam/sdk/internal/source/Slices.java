package dev.lakebeam.sdk.internal.source;

import dev.lakebeam.sdk.internal.Packing;
import dev.lakebeam.sdk.internal.batch.Batch;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;

/** Makes slices from other slices. */
public final class Slices {
  private Slices() {}

  /** What becomes of each batch of a slice. */
  @FunctionalInterface
  public interface Mapping extends Serializable {
    Batch apply(Batch batch);
  }

  /** Joins neighbours while they stay within a size, keeping the order of the rows. */
  public static List<Slice> pack(List<Slice> slices, long bytes) {
    return packFor(1, slices, bytes);
  }

  /** As {@link #pack}, with smaller slices at the end: see {@link Packing#groupFor}. */
  public static List<Slice> packFor(int workers, List<Slice> slices, long bytes) {
    return Packing.groupFor(workers, slices, Slice::bytes, bytes).stream()
        .map(Slices::join)
        .toList();
  }

  /** Slices that give each batch as mapped, unless it has no rows left. */
  public static List<Slice> map(List<Slice> slices, Mapping mapping) {
    return slices.stream().<Slice>map(slice -> new Mapped(slice, mapping)).toList();
  }

  private static Slice join(List<Slice> parts) {
    return parts.size() == 1
        ? parts.get(0)
        : new Joined(List.copyOf(parts), parts.stream().mapToLong(Slice::bytes).sum());
  }

  private record Joined(List<Slice> parts, long bytes) implements Slice {
    @Override
    public void read(RowSink sink) throws IOException {
      for (Slice part : parts) {
        part.read(sink);
      }
    }
  }

  private record Mapped(Slice input, Mapping mapping) implements Slice {
    @Override
    public long bytes() {
      return input.bytes();
    }

    @Override
    public void read(RowSink sink) throws IOException {
      input.read(
          sink.withRows(
              batch -> {
                Batch mapped = mapping.apply(batch);
                if (mapped.size() > 0) {
                  sink.accept(mapped);
                }
              }));
    }
  }
}
