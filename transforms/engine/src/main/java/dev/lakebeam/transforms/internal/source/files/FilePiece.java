package dev.lakebeam.transforms.internal.source.files;

import dev.lakebeam.sdk.internal.Packing;
import java.io.Serializable;
import java.util.List;

/**
 * A file, or a part of one, that is read in one go.
 *
 * @param rank its place among the pieces of the refresh
 * @param from the first byte, or for Parquet the first row group
 * @param bytes roughly what reading it gives
 */
record FilePiece(InputFile file, int rank, long from, long to, long firstLine, long bytes)
    implements Serializable {
  static final long TARGET_BYTES = 64L << 20;

  /** Opening a file costs about as much as reading this many bytes. */
  static final long OPENING_BYTES = 32 << 10;

  /** The part of its rows' origins. It leaves room to order the records that share a line. */
  long part() {
    return (long) rank << Integer.SIZE;
  }

  FilePiece ranked(int place) {
    return new FilePiece(file, place, from, to, firstLine, bytes);
  }

  /** Groups neighbouring pieces into the work of one slice. */
  static List<List<FilePiece>> pack(List<FilePiece> pieces) {
    return Packing.group(pieces, piece -> piece.bytes + OPENING_BYTES, TARGET_BYTES);
  }
}
