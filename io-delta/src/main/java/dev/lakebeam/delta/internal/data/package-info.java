/**
 * A table's rows in its data files: partitions, statistics, column mapping and the change feed.
 * {@link DataWriter} writes and {@link TableScan} reads.
 */
package dev.lakebeam.delta.internal.data;
