/** The commands and their options. {@link Lakebeam} lists them. */
package dev.lakebeam.templates.internal.cli;
