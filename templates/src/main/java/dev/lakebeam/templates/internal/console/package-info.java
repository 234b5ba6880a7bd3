/** What a person sees of a run: its progress, its {@link Summary} and its {@link Exit} status. */
package dev.lakebeam.templates.internal.console;
