package dev.lakebeam.delta.internal.parquet;

import static java.util.Objects.requireNonNull;

import dev.lakebeam.sdk.DataException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.List;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.CompressionCodec;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.DataPageHeaderV2;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.PageLocation;
import org.apache.parquet.format.PageType;
import org.apache.parquet.format.Util;
import org.jspecify.annotations.Nullable;

/** Steps through the data pages of a leaf column, one row group after another. */
final class PageReader {
  private static final int MAX_PAGE_BYTES = 1 << 30;

  private final FileColumn column;
  private final LeafType leaf;
  private final FileBytes file;
  private final ChunkInput input;
  private ColumnChunk chunk = new ColumnChunk();
  private @Nullable Values dictionary;
  private @Nullable List<PageLocation> locations;
  private byte[] buffer = {};

  /**
   * A data page, ready to decode.
   *
   * @param entries how many pairs of levels it holds: values, NULLs and empty arrays
   */
  record Page(int entries, RleDecoder repetitions, RleDecoder definitions, ValueDecoder values) {}

  PageReader(FileBytes file, FileColumn column) {
    this.file = file;
    this.column = column;
    leaf = requireNonNull(column.leaf());
    input = new ChunkInput(file);
  }

  void open(ColumnChunk newChunk) {
    chunk = newChunk;
    Malformed.unless(
        chunk.meta_data.type == leaf.physical(), "a column's type differs from its schema");
    dictionary = null;
    locations = null;
    input.open(start(), chunk.meta_data.total_compressed_size);
  }

  private long start() {
    ColumnMetaData meta = chunk.meta_data;
    long dictionaryStart = meta.dictionary_page_offset;
    return dictionaryStart > 0 && dictionaryStart < meta.data_page_offset
        ? dictionaryStart
        : meta.data_page_offset;
  }

  /** Where the chunk's data pages are, or none if the file does not say. */
  List<PageLocation> locations() throws IOException {
    if (locations == null) {
      locations = List.of();
      if (chunk.isSetOffset_index_offset()) {
        byte[] index = file.read(chunk.offset_index_offset, chunk.offset_index_length);
        locations = Util.readOffsetIndex(new ByteArrayInputStream(index)).page_locations;
      }
    }
    return locations;
  }

  void seek(PageLocation page) {
    input.seekPage(page.offset, page.compressed_page_size);
  }

  boolean atEnd() {
    return input.position() >= start() + chunk.meta_data.total_compressed_size;
  }

  /** The header of the next data page. Its body is then to be loaded or skipped. */
  PageHeader nextHeader() throws IOException {
    while (true) {
      Malformed.unless(!atEnd(), "a column has fewer values than its row group has rows");
      PageHeader header = readHeader();
      if (header.type == PageType.DATA_PAGE || header.type == PageType.DATA_PAGE_V2) {
        Malformed.unless(entries(header) >= 0, "a page has a negative size");
        return header;
      } else if (header.type == PageType.DICTIONARY_PAGE) {
        dictionary = loadDictionary(header);
      } else {
        skip(header);
      }
    }
  }

  static int entries(PageHeader header) {
    return header.type == PageType.DATA_PAGE
        ? header.data_page_header.num_values
        : header.data_page_header_v2.num_values;
  }

  void skip(PageHeader header) {
    input.seek(input.position() + header.compressed_page_size);
  }

  Page load(PageHeader header) throws IOException {
    int size = header.uncompressed_page_size;
    // Vectors view the pages of a column of bytes, so those are never overwritten.
    if (leaf.holdsBytes() || buffer.length < size + Bytes.PADDING) {
      buffer = new byte[size + Bytes.PADDING];
    }
    byte[] data = buffer;
    int repetitionStart = 0;
    int repetitionEnd;
    int definitionStart;
    int definitionEnd;
    Encoding encoding;
    if (header.type == PageType.DATA_PAGE) {
      DataPageHeader page = header.data_page_header;
      inflate(header, 0, true, data);
      repetitionEnd = afterLevels(column.repeated(), page.repetition_level_encoding, 0);
      definitionEnd = afterLevels(column.defined(), page.definition_level_encoding, repetitionEnd);
      repetitionStart = Math.min(4, repetitionEnd);
      definitionStart = Math.min(repetitionEnd + 4, definitionEnd);
      encoding = page.encoding;
    } else {
      DataPageHeaderV2 page = header.data_page_header_v2;
      repetitionEnd = page.repetition_levels_byte_length;
      definitionStart = repetitionEnd;
      definitionEnd = repetitionEnd + page.definition_levels_byte_length;
      inflate(header, definitionEnd, page.is_compressed, data);
      encoding = page.encoding;
    }
    Malformed.unless(definitionEnd <= size, "a page's levels run past its end");
    ValueDecoder values =
        switch (encoding) {
          case PLAIN -> new PlainDecoder(leaf, data, definitionEnd, size);
          case PLAIN_DICTIONARY, RLE_DICTIONARY ->
              new DictionaryDecoder(leaf, dictionary(), data, definitionEnd, size);
          default -> new LibraryDecoder(leaf, encoding, entries(header), data, definitionEnd, size);
        };
    return new Page(
        entries(header),
        new RleDecoder(data, repetitionStart, repetitionEnd, RleDecoder.widthOf(column.repeated())),
        new RleDecoder(data, definitionStart, definitionEnd, RleDecoder.widthOf(column.defined())),
        values);
  }

  private int afterLevels(int highest, Encoding encoding, int start) {
    if (highest == 0) {
      return start;
    } else if (encoding != Encoding.RLE) {
      throw new DataException(
          "levels in the obsolete encoding "
              + encoding
              + " are not supported. Write the file again with a current tool.");
    }
    return start + 4 + Bytes.getInt(buffer, start);
  }

  private PageHeader readHeader() throws IOException {
    PageHeader header = Util.readPageHeader(input);
    int size = header.uncompressed_page_size;
    long limit = Math.min(MAX_PAGE_BYTES, 2 * chunk.meta_data.total_uncompressed_size + (1 << 20));
    Malformed.unless(
        size >= 0 && size <= limit && header.compressed_page_size >= 0,
        "a page's size is out of range");
    return header;
  }

  /** Reads a page's body, whose first {@code plain} bytes are never compressed. */
  private void inflate(PageHeader header, int plain, boolean compressed, byte[] into)
      throws IOException {
    int length = header.compressed_page_size;
    int size = header.uncompressed_page_size;
    Malformed.unless(
        plain >= 0 && plain <= length && plain <= size, "a page's levels run past its end");
    int at = input.take(length);
    byte[] body = input.window();
    Malformed.unless(
        !header.isSetCrc() || header.crc == Bytes.checksum(body, at, length),
        "a page fails its checksum");
    System.arraycopy(body, at, into, 0, plain);
    CompressionCodec codec = compressed ? chunk.meta_data.codec : CompressionCodec.UNCOMPRESSED;
    Codecs.decompress(codec, body, at + plain, length - plain, into, plain, size - plain);
  }

  /** The dictionary, which a jump to a page may have passed over. */
  private Values dictionary() throws IOException {
    if (dictionary == null) {
      long resume = input.position();
      input.seek(start());
      PageHeader header = readHeader();
      Malformed.unless(header.type == PageType.DICTIONARY_PAGE, "a column lacks its dictionary");
      dictionary = loadDictionary(header);
      input.seek(resume);
    }
    return dictionary;
  }

  private Values loadDictionary(PageHeader header) throws IOException {
    byte[] data = new byte[header.uncompressed_page_size + Bytes.PADDING];
    inflate(header, 0, true, data);
    Values values = new Values(leaf.holdsBytes(), 0);
    new PlainDecoder(leaf, data, 0, header.uncompressed_page_size)
        .read(values, header.dictionary_page_header.num_values);
    return values;
  }
}
