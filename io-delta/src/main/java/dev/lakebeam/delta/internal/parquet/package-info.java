/**
 * Parquet files to and from batches, with no knowledge of tables. {@link ParquetFile} reads and
 * {@link ParquetWriter} writes.
 */
package dev.lakebeam.delta.internal.parquet;
