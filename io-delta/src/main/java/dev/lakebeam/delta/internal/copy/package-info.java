/**
 * Writes the published copy of a table, in a form that the oldest Delta clients can open. Start
 * with {@link CopyUpdate}.
 */
package dev.lakebeam.delta.internal.copy;
