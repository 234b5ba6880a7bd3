/** Draws the event log as one HTML page. Start with {@link Report}. */
package dev.lakebeam.templates.internal.report;
