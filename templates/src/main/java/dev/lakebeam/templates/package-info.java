/** The entry point of the {@code lakebeam} command, {@link Main}. */
package dev.lakebeam.templates;
