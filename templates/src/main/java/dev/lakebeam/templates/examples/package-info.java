/**
 * Whole programs that use the Java API: {@link LoansFromParquet} for bounded input, and {@link
 * CustomersFromKafka} for a stream.
 */
package dev.lakebeam.templates.examples;
