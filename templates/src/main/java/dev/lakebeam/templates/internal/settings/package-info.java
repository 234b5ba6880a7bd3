/** Finds and reads a pipeline's SQL files and settings. Start with {@link Project}. */
package dev.lakebeam.templates.internal.settings;
