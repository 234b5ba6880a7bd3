package dev.lakebeam.delta.internal.parquet;

/** Decodes the values of one page, in order. NULLs are not among them. */
interface ValueDecoder {
  void read(Values into, int count);

  void skip(int count);
}
