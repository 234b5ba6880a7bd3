package dev.lakebeam.transforms.internal.query;

import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.source.RowSink;
import dev.lakebeam.sdk.internal.source.Slice;
import dev.lakebeam.sdk.internal.work.Partition;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Some of the rows at one point of a query, and the way to compute them.
 *
 * @param partition the shuffle partition that the rows come from, if any. Only a task of the round
 *     that receives it can read such a piece; any other piece is a true slice.
 */
record Piece(@Nullable Partition partition, long bytes, Body body) implements Slice {
  /** What a shuffle sent to a piece's partition. */
  @FunctionalInterface
  interface Inbox {
    Iterable<Batch> received(int channel);
  }

  /** Computes a piece. */
  @FunctionalInterface
  interface Body extends Serializable {
    void read(Inbox inbox, RowSink sink) throws IOException;
  }

  /** Rows that are ready to be read on this worker. */
  @FunctionalInterface
  interface Feed {
    void into(RowSink sink) throws IOException;
  }

  /** A step that needs no rows but those of one piece. */
  @FunctionalInterface
  interface Pipe extends Serializable {
    void run(Feed input, RowSink output) throws IOException;
  }

  static Piece of(Slice slice) {
    return slice instanceof Piece piece
        ? piece
        : new Piece(null, slice.bytes(), (inbox, sink) -> slice.read(sink));
  }

  /** Joins small neighbours into pieces of about the given size, keeping the order. */
  static List<Piece> coalesce(List<Piece> pieces, long target) {
    List<Piece> joined = new ArrayList<>();
    for (int from = 0, to; from < pieces.size(); from = to) {
      long bytes = pieces.get(from).bytes;
      for (to = from + 1; to < pieces.size() && pieces.get(to).partition == null; to++) {
        if (bytes + pieces.get(to).bytes > target) {
          break;
        }
        bytes += pieces.get(to).bytes;
      }
      joined.add(to == from + 1 ? pieces.get(from) : sequence(pieces.subList(from, to), bytes));
    }
    return joined;
  }

  private static Piece sequence(List<Piece> parts, long bytes) {
    List<Piece> copy = List.copyOf(parts);
    return new Piece(
        copy.get(0).partition,
        bytes,
        (inbox, sink) -> {
          for (Piece part : copy) {
            part.body.read(inbox, sink);
          }
        });
  }

  /**
   * @param growth the expected size of the pipe's output, relative to its input
   */
  Piece through(Pipe pipe, double growth) {
    Body input = body;
    return new Piece(
        partition,
        (long) Math.min(1e15, bytes * growth),
        (inbox, sink) -> pipe.run(into -> input.read(inbox, into), sink));
  }

  @Override
  public void read(RowSink sink) throws IOException {
    body.read(channel -> List.of(), sink);
  }
}
