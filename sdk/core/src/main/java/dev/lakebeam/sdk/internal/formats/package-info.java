/** The records of CSV and XML, which files and functions share. */
package dev.lakebeam.sdk.internal.formats;
