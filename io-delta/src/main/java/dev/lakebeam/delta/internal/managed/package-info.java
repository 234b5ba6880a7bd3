/**
 * The progress and state that move with a table's commits, and the clean-up of files that are past
 * retention. Start with {@link ManagedTable}.
 */
package dev.lakebeam.delta.internal.managed;
