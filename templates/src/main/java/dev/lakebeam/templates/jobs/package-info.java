/**
 * The templates: Beam jobs that are set up by options alone, such as {@link FilesToDelta} and
 * {@link Medallion}.
 */
package dev.lakebeam.templates.jobs;
