/**
 * The Beam steps that read rows and that write them exactly once. {@link ReadRows} reads, and
 * {@link CommitRows} writes to a {@link PartDestination}.
 */
package dev.lakebeam.delta.internal.beam;
