/**
 * What all templates share. A {@link Template} makes a {@link Job} from options, and {@link
 * TemplateRunner} runs it.
 */
package dev.lakebeam.templates.internal.template;
