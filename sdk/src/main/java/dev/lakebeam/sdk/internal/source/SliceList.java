package dev.lakebeam.sdk.internal.source;

import dev.lakebeam.sdk.internal.types.StructType;
import java.io.IOException;
import java.util.List;

/** A source that is already cut into slices, which give all of its columns. */
public record SliceList(StructType schema, List<Slice> slices) implements Source {
  public SliceList {
    slices = List.copyOf(slices);
  }

  @Override
  public List<Slice> slices(Scan scan) {
    int[] columns = scan.columnArray();
    return slices.stream().<Slice>map(slice -> new Selected(slice, columns)).toList();
  }

  private record Selected(Slice whole, int[] columns) implements Slice {
    @Override
    public long bytes() {
      return whole.bytes();
    }

    @Override
    public void read(RowSink sink) throws IOException {
      whole.read(sink.withRows(batch -> sink.accept(batch.select(columns))));
    }
  }
}
