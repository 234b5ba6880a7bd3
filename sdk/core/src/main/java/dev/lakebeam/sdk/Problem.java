package dev.lakebeam.sdk;

import java.io.Serializable;
import java.util.List;

/**
 * What a user is told when something fails or is refused.
 *
 * @param message names what is at fault, its place and the remedy, and may quote values of rows
 * @param withoutValues the same with no value from the data, for wherever a mask may guard the
 *     values or the text outlives the rows
 * @param remedies those that the message speaks of, for a caller to name or to apply
 * @param table the one that the remedies are for; empty if the problem does not say
 */
public record Problem(String message, String withoutValues, List<Remedy> remedies, String table)
    implements Serializable {
  /** No problem. */
  public static final Problem NONE = of("");

  /** A problem that names no table. */
  public Problem(String message, String withoutValues, List<Remedy> remedies) {
    this(message, withoutValues, remedies, "");
  }

  /** The same, with its remedies meant for this table unless it names one already. */
  public Problem about(String name) {
    return table.isEmpty() ? new Problem(message, withoutValues, remedies, name) : this;
  }

  /** A problem whose message quotes no value from the data. */
  public static Problem of(String message, Remedy... remedies) {
    return new Problem(message, message, List.of(remedies));
  }

  /** The same, with values from the data after the message. */
  public Problem quoting(String values) {
    return new Problem(message + " Found: " + values, withoutValues, remedies, table);
  }

  /** The same, with text in front of it. */
  public Problem after(String prefix) {
    return new Problem(prefix + message, prefix + withoutValues, remedies, table);
  }

  /** The same, with no trace of the values. */
  public Problem masked() {
    return new Problem(withoutValues, withoutValues, remedies, table);
  }
}
