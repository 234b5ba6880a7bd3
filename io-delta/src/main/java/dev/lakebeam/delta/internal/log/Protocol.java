package dev.lakebeam.delta.internal.log;

import java.util.Set;

/** What an engine must support to read or write a table. */
public record Protocol(
    int readerVersion, int writerVersion, Set<String> readerFeatures, Set<String> writerFeatures)
    implements Action {
  static final Protocol LOWEST = new Protocol(1, 1, Set.of(), Set.of());

  /** From these versions on, a table lists its features. Below them, the version implies them. */
  static final int LISTING_READER = 3;

  static final int LISTING_WRITER = 7;

  boolean listsReaderFeatures() {
    return readerVersion >= LISTING_READER;
  }

  boolean listsWriterFeatures() {
    return writerVersion >= LISTING_WRITER;
  }
}
