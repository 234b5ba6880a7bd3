/**
 * Sets up Beam's Direct, Flink and Dataflow runners for Lakebeam's jobs. Start with {@link
 * RunnerProfile}.
 */
package dev.lakebeam.runners;
