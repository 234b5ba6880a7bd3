package dev.lakebeam.delta.internal.parquet;

import com.github.luben.zstd.ZstdDecompressCtx;
import dev.lakebeam.sdk.DataException;
import io.airlift.compress.lz4.Lz4Decompressor;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.zip.GZIPInputStream;
import org.apache.parquet.format.CompressionCodec;

/** Decompresses pages. */
final class Codecs {
  /** Making a context asks the processor for its features, which is slow in a virtual machine. */
  private static final ThreadLocal<ZstdDecompressCtx> ZSTD_CONTEXT =
      ThreadLocal.withInitial(ZstdDecompressCtx::new);

  private Codecs() {}

  /** Decompresses into exactly {@code size} bytes of {@code out}, from {@code at}. */
  static void decompress(
      CompressionCodec codec, byte[] in, int start, int length, byte[] out, int at, int size)
      throws IOException {
    if (size == 0) {
      return;
    }
    long produced =
        switch (codec) {
          case UNCOMPRESSED -> {
            System.arraycopy(in, start, out, at, length);
            yield length;
          }
          case ZSTD -> ZSTD_CONTEXT.get().decompressByteArray(out, at, size, in, start, length);
          case SNAPPY -> SnappyBlock.decompress(in, start, length, out, at, size);
          case GZIP -> {
            try (InputStream gzip =
                new GZIPInputStream(new ByteArrayInputStream(in, start, length), 1 << 16)) {
              yield gzip.readNBytes(out, at, size);
            }
          }
          case LZ4_RAW -> new Lz4Decompressor().decompress(in, start, length, out, at, size);
          case LZ4 -> hadoopLz4(in, start, length, out, at, size);
          default ->
              throw new DataException(
                  "the compression "
                      + codec
                      + " is not supported. Write the file with zstd, snappy, gzip or lz4.");
        };
    Malformed.unless(produced == size, "a page's size is not what its header says");
  }

  /**
   * Hadoop frames each block with its sizes; early Arrow used this codec's name for bare blocks.
   */
  private static int hadoopLz4(byte[] in, int start, int length, byte[] out, int at, int size) {
    Lz4Decompressor lz4 = new Lz4Decompressor();
    ByteBuffer frames = ByteBuffer.wrap(in, start, length);
    if (length < 8 || Integer.compareUnsigned(frames.getInt(start), size) > 0) {
      return lz4.decompress(in, start, length, out, at, size);
    }
    int produced = 0;
    while (frames.hasRemaining() && produced < size) {
      for (int frameEnd = produced + frames.getInt(); produced < frameEnd; ) {
        int blockLength = frames.getInt();
        produced +=
            lz4.decompress(in, frames.position(), blockLength, out, at + produced, size - produced);
        frames.position(frames.position() + blockLength);
      }
    }
    return produced;
  }
}
