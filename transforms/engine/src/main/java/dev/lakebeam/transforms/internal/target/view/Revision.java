package dev.lakebeam.transforms.internal.target.view;

import dev.lakebeam.delta.internal.log.FileChanges;
import dev.lakebeam.delta.internal.log.TableChange;
import dev.lakebeam.sdk.internal.query.maintain.Effects;
import dev.lakebeam.sdk.internal.query.maintain.Staged;
import dev.lakebeam.sdk.internal.query.plan.Columns;
import dev.lakebeam.sdk.internal.source.Slice;
import java.io.Serializable;
import java.util.List;

/**
 * The rows that join and leave a table, staged and past its expectations, but not yet written.
 *
 * @param base the change that they are added to
 * @param added in the table's columns
 * @param removed by position
 */
public record Revision(
    TableChange base, Staged added, FileChanges removed, long removedRows, Rejected rejected)
    implements Serializable {
  /**
   * What becomes of the quarantine. Each list is of slices that give rejects and counts.
   *
   * @param replacing whether it is emptied first
   * @param fresh met for the first time
   * @param retracted of rows that are gone
   * @param keeping whether the records of those stay, and then stand for equal fresh ones
   */
  public record Rejected(
      boolean replacing, List<Slice> fresh, List<Slice> retracted, boolean keeping)
      implements Serializable {
    /** With those that came up inside the query. */
    public Rejected plus(Effects effects) {
      return new Rejected(
          replacing,
          Columns.concat(effects.notes(), fresh),
          Columns.concat(effects.retracted(), retracted),
          keeping);
    }

    /** For a quarantine that loses no record. */
    public Rejected accumulating() {
      return new Rejected(false, fresh, retracted, true);
    }
  }

  public Revision with(Rejected other) {
    return new Revision(base, added, removed, removedRows, other);
  }
}
