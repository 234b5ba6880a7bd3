package dev.lakebeam.delta.internal.log;

import java.util.Set;

/** What an engine must support to read or write a table. */
public record Protocol(
    int readerVersion, int writerVersion, Set<String> readerFeatures, Set<String> writerFeatures)
    implements Action {}
