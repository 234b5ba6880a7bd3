package dev.lakebeam.delta.internal.parquet;

import com.github.luben.zstd.ZstdCompressCtx;
import java.io.IOException;
import java.util.Arrays;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.Util;

/** Compresses the pages of one file, through buffers that its columns share. */
final class PageCompressor implements AutoCloseable {
  private final ZstdCompressCtx zstd = new ZstdCompressCtx().setLevel(1);
  private final ByteSink body = new ByteSink();
  private final ByteSink compressed = new ByteSink();

  /** The empty body of the next page. */
  ByteSink startPage() {
    body.size = 0;
    return body;
  }

  /** Completes the header, and gives it followed by the compressed body. */
  byte[] finishPage(PageHeader header) throws IOException {
    compressed.reserve(body.size + body.size / 128 + 1024);
    int length =
        zstd.compressByteArray(compressed.data, 0, compressed.data.length, body.data, 0, body.size);
    header
        .setUncompressed_page_size(body.size)
        .setCompressed_page_size(length)
        .setCrc(Bytes.checksum(compressed.data, 0, length));
    Util.writePageHeader(header, startPage());
    byte[] page = Arrays.copyOf(body.data, body.size + length);
    System.arraycopy(compressed.data, 0, page, body.size, length);
    return page;
  }

  @Override
  public void close() {
    zstd.close();
  }
}
