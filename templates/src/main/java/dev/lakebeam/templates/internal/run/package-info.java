/**
 * Launches a pipeline's jobs from this process, on the runner that an {@link Engine} holds. A
 * triggered run is a {@link Refresh}, and a continuous one is a {@link ContinuousRun}.
 */
package dev.lakebeam.templates.internal.run;
