package dev.lakebeam.transforms.internal.source.files;

import dev.lakebeam.sdk.internal.storage.Location;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.Serializable;
import java.nio.file.NoSuchFileException;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.zip.CRC32C;
import java.util.zip.CheckedInputStream;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;

/**
 * The CRC-32C of what was read of a text file, in the parts in which it was read. It tells a file
 * that grew, or was copied, from one that was written anew.
 *
 * @param text each part as "from:to:crc", in order and with commas between; empty if not known
 */
record Checksum(String text) implements Serializable {
  static final Checksum UNKNOWN = new Checksum("");

  /** Matches no file: what was read is not known, and the file is not known to start with it. */
  static final Checksum LOST = new Checksum(part(0, 0, 1));

  static Checksum ofStart(Location file, long size) throws IOException {
    return new Checksum(partOf(file, size));
  }

  static String part(long from, long to, long crc) {
    return from + ":" + to + ":" + crc;
  }

  /** The checksum of a file's first bytes, if the parts are just those. */
  static Checksum of(Collection<String> parts, long size) {
    List<String> sorted =
        parts.stream().distinct().sorted(Comparator.comparingLong(p -> number(p, 0))).toList();
    long end = 0;
    for (String part : sorted) {
      end = number(part, 0) == end ? number(part, 1) : -1;
    }
    return end == size ? new Checksum(String.join(",", sorted)) : UNKNOWN;
  }

  /** The part that a file's first bytes are. */
  static String partOf(Location file, long size) throws IOException {
    return part(0, size, crc(file, 0, size));
  }

  /** Whether the file starts with the bytes that were read. */
  boolean starts(Location file) throws IOException {
    for (String part : text.split(",", -1)) {
      if (part.isEmpty() || crc(file, number(part, 0), number(part, 1)) != number(part, 2)) {
        return false;
      }
    }
    return true;
  }

  /** How much of a file the bytes that were read are. */
  enum Match {
    NONE,
    START,
    WHOLE
  }

  /** Compares the bytes that were read with what a gzip file unpacks to. */
  Match inGzipped(Location file) throws IOException {
    if (text.isEmpty()) {
      return Match.NONE;
    }
    try (InputStream packed = file.open().stream(0, file.describe().size());
        CheckedInputStream in =
            new CheckedInputStream(new GZIPInputStream(packed, 1 << 16), new CRC32C())) {
      for (String part : text.split(",", -1)) {
        in.getChecksum().reset();
        in.skipNBytes(number(part, 1) - number(part, 0));
        if (in.getChecksum().getValue() != number(part, 2)) {
          return Match.NONE;
        }
      }
      return in.read() < 0 ? Match.WHOLE : Match.START;
    } catch (NoSuchFileException | EOFException | ZipException shorterOrDamaged) {
      return Match.NONE;
    }
  }

  private static long number(String part, int index) {
    return Long.parseLong(part.split(":", -1)[index]);
  }

  private static long crc(Location file, long from, long to) throws IOException {
    try (CheckedInputStream in =
        new CheckedInputStream(file.open().stream(from, to), new CRC32C())) {
      byte[] buffer = new byte[(int) Math.min(to - from + 1, 1 << 20)];
      while (in.read(buffer) >= 0) {
        // The stream adds up what passes.
      }
      return in.getChecksum().getValue();
    } catch (NoSuchFileException | EOFException changedMeanwhile) {
      return -1;
    }
  }
}
