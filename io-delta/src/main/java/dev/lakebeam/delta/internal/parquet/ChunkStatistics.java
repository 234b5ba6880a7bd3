package dev.lakebeam.delta.internal.parquet;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import org.apache.parquet.format.BoundaryOrder;
import org.apache.parquet.format.ColumnIndex;
import org.apache.parquet.format.Statistics;
import org.apache.parquet.format.Type;
import org.jspecify.annotations.Nullable;

/** The bounds and NULL counts of some pages: those of one column chunk, or of a whole file. */
final class ChunkStatistics {
  private static final ByteBuffer NO_BOUND = ByteBuffer.allocate(0);

  private final PageValues order;
  private final ColumnIndex index =
      new ColumnIndex(
          new ArrayList<>(), new ArrayList<>(), new ArrayList<>(), BoundaryOrder.ASCENDING);
  private PageValues.@Nullable Extremes overall;
  private PageValues.@Nullable Extremes previous;
  private boolean unbounded;
  private long nulls;

  ChunkStatistics(PageValues order) {
    this.order = order;
  }

  /** Takes a page. One with values but no extremes leaves the chunk without bounds. */
  void addPage(int values, int pageNulls, PageValues.@Nullable Extremes extremes) {
    index.null_pages.add(values == 0);
    index.min_values.add(extremes == null ? NO_BOUND : ByteBuffer.wrap(extremes.min()));
    index.max_values.add(extremes == null ? NO_BOUND : ByteBuffer.wrap(extremes.max()));
    index.addToNull_counts(pageNulls);
    nulls += pageNulls;
    unbounded |= values > 0 && extremes == null;
    if (extremes != null) {
      if (previous != null
          && (order.compare(extremes.min(), previous.min()) < 0
              || order.compare(extremes.max(), previous.max()) < 0)) {
        index.setBoundary_order(BoundaryOrder.UNORDERED);
      }
      previous = extremes;
      widen(extremes);
    }
  }

  void addChunk(ChunkStatistics chunk) {
    nulls += chunk.nulls;
    unbounded |= chunk.unbounded;
    if (chunk.overall != null) {
      widen(chunk.overall);
    }
  }

  private void widen(PageValues.Extremes more) {
    overall =
        overall == null
            ? more
            : new PageValues.Extremes(
                order.compare(more.min(), overall.min()) < 0 ? more.min() : overall.min(),
                order.compare(more.max(), overall.max()) > 0 ? more.max() : overall.max());
  }

  @Nullable ColumnIndex index() {
    return unbounded ? null : index;
  }

  Statistics summary() {
    Statistics summary = new Statistics().setNull_count(nulls);
    if (overall != null && !unbounded) {
      summary.setMin_value(overall.min()).setMax_value(overall.max());
      if (order.physical == Type.BYTE_ARRAY) {
        // Text is cut at a character, and raising one may drop those after it.
        summary
            .setIs_min_value_exact(overall.min().length < ShortBounds.MAX_BYTES - 3)
            .setIs_max_value_exact(false);
      }
    }
    return summary;
  }
}
