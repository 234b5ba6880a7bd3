package dev.lakebeam.transforms.internal.refresh;

import dev.lakebeam.delta.internal.managed.Section;
import dev.lakebeam.sdk.LakebeamException;
import dev.lakebeam.sdk.Remedy;
import dev.lakebeam.sdk.internal.sql.ast.Relation;
import dev.lakebeam.sdk.internal.work.Work;
import java.io.IOException;
import java.util.Set;

/**
 * The mark on a running aggregate that still counts erased rows. It stays until a full refresh, or
 * until the statement has said so, and thus outlasts an ERASE that is killed.
 */
public final class ErasedTotals {
  private static final String SECTION = "erasedTotals";

  private ErasedTotals() {}

  /** Sets the mark or takes it off, and gives which. */
  public static boolean mark(KeptTable table, boolean on) throws IOException {
    Section mark = Section.of("{\"format\":1}");
    table.edit(
        (sections, stateFolder) -> sections.compute(SECTION, (key, old) -> on ? mark : null));
    return on;
  }

  /**
   * Whether its inputs still have all else that it has counted. A stream with no options stops at a
   * delete, so such a table has lost no row but to ERASE.
   */
  public static boolean canBeRecounted(TablePlan plan) {
    return plan.reads().stream()
        .allMatch(
            read ->
                read instanceof Relation.Table input
                    && input.stream()
                    && input.options().isEmpty());
  }

  /** The refresh, which for a marked table becomes a full one if that loses nothing. */
  static OpenedTable recounting(OpenedTable opened, Work.Mapping<TablePlan, OpenedTable> opening)
      throws IOException {
    TablePlan plan = opened.plan();
    if (plan.rebuild() || !opened.state().sections().containsKey(SECTION)) {
      return opened;
    }
    String refusal = "";
    try {
      if (canBeRecounted(plan) && RefreshPlan.allowsReset(plan.definition())) {
        OpenedTable whole = opening.apply(plan.with(plan.target(), Set.of(Remedy.FULL_REFRESH)));
        Safeguards.check(whole);
        return whole.plusNotice("It is computed anew, to finish an ERASE.");
      }
    } catch (LakebeamException refused) {
      refusal = " It was not computed anew: " + refused.problem().withoutValues();
    }
    return opened.plusNotice(
        "Its groups still count erased rows. A full refresh computes them without those rows."
            + refusal);
  }
}
