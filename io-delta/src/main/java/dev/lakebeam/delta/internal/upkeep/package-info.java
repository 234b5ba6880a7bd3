/**
 * The statements that look after one table's files, such as OPTIMIZE, VACUUM and DELETE. Start with
 * {@link Upkeep}.
 */
package dev.lakebeam.delta.internal.upkeep;
