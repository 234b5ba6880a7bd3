/**
 * VARIANT values in Parquet's encoding: {@code Variant} reads them, and {@code VariantWriter} makes
 * them.
 */
package dev.lakebeam.sdk.internal.variant;
