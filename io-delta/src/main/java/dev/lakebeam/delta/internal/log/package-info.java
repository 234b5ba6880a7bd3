/**
 * The Delta log. {@link DeltaLog} reads it into a {@link Snapshot}, and a {@link TableChange}
 * commits to it.
 */
package dev.lakebeam.delta.internal.log;
