package dev.lakebeam.sdk.internal.json;

import dev.lakebeam.sdk.internal.source.Scan;
import dev.lakebeam.sdk.internal.source.Slice;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.IOException;
import java.util.List;
import java.util.Set;

/** A source with the columns of another, which answers as that one does unless it overrides. */
public interface WrappedSource extends InferredSource {
  Source rows();

  @Override
  default StructType schema() {
    return rows().schema();
  }

  @Override
  default int hiddenColumns() {
    return rows().hiddenColumns();
  }

  @Override
  default boolean hasNotes() {
    return rows().hasNotes();
  }

  @Override
  default boolean mayRescue() {
    return InferredSource.mayRescueIn(rows());
  }

  @Override
  default Set<String> respelled() {
    return InferredSource.respelledIn(rows());
  }

  @Override
  default List<Slice> slices(Scan scan) throws IOException {
    return rows().slices(scan);
  }
}
