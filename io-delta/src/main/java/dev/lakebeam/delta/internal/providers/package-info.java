/**
 * Offers Delta reads and writes to Beam YAML and other SDKs. {@link RowProvider} is the base of all
 * of Lakebeam's providers.
 */
package dev.lakebeam.delta.internal.providers;
