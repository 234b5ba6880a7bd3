/**
 * Reads and writes Delta Lake tables as Beam rows, without Spark. Start with {@link DeltaTables}.
 */
package dev.lakebeam.delta;
