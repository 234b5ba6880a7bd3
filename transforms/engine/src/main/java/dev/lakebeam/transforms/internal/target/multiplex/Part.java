package dev.lakebeam.transforms.internal.target.multiplex;

import dev.lakebeam.delta.internal.log.AddFile;
import dev.lakebeam.delta.internal.log.TableChange;
import dev.lakebeam.sdk.internal.Packing;
import dev.lakebeam.sdk.internal.json.Findings;
import dev.lakebeam.sdk.internal.json.Inference;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.sdk.internal.work.Workers;
import dev.lakebeam.transforms.internal.target.Tally;
import java.io.Serializable;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Rows of one table that one task writes. Only a table with very many rows has several parts.
 *
 * @param values those of the routing columns in the table's first row
 * @param admitted false if the rows go to the quarantine, as the flow has all the tables it may
 * @param knownId the id of the table, if the flow has made it
 */
record Part(
    String table,
    List<String> values,
    boolean admitted,
    @Nullable String knownId,
    Findings findings,
    List<Frame> frames)
    implements Serializable {
  private static final long TASK_BYTES = 48L << 20;

  /** Opening a table and ending a file cost about as much as this many bytes of rows. */
  private static final long OPENING_BYTES = 512 << 10;

  /**
   * What writing gave.
   *
   * @param change to the table as it was found, with no columns yet; null if the rows were refused
   * @param inference has seen every payload
   * @param writtenAs the payload columns of the files; null if the part has to be written again
   * @param hasRows whether any record was readable
   */
  record Result(
      Part part,
      @Nullable TableChange change,
      Inference inference,
      @Nullable StructType writtenAs,
      boolean hasRows,
      List<AddFile> files,
      Tally tally)
      implements Serializable {
    /** For a part that will not be written again. */
    Result withoutFrames() {
      Part bare =
          new Part(part.table, part.values, part.admitted, part.knownId, part.findings, List.of());
      return new Result(bare, change, inference, writtenAs, hasRows, files, tally);
    }
  }

  long bytes() {
    return frames.stream().mapToLong(Frame::bytes).sum();
  }

  /** Cuts all of a table's rows into parts. */
  List<Part> split(long maxBytes) {
    return Packing.group(frames, Frame::bytes, maxBytes).stream()
        .map(some -> new Part(table, values, admitted, knownId, findings, some))
        .toList();
  }

  /** Groups neighbours into the work of one task. */
  static <T> List<List<T>> pack(List<T> items, Function<T, Part> partOf) {
    return Packing.groupFor(
        Workers.count(), items, item -> partOf.apply(item).bytes() + OPENING_BYTES, TASK_BYTES);
  }
}
