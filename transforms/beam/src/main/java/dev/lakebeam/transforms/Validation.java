package dev.lakebeam.transforms;

import dev.lakebeam.sdk.Problem;
import dev.lakebeam.transforms.internal.launch.PlanText;
import dev.lakebeam.transforms.internal.refresh.Forecast;
import dev.lakebeam.transforms.internal.refresh.Preflight;
import dev.lakebeam.transforms.internal.refresh.RefreshPlan;
import dev.lakebeam.transforms.internal.refresh.TablePlan;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * What {@link RefreshTables#validate} found in a pipeline that parses.
 *
 * @param tables each after those that it reads
 * @param notices what the user should know about the pipeline as a whole
 * @param complete false if a loop has yet to declare its tables, as it reads one that is not built
 */
public record Validation(List<Table> tables, List<String> notices, boolean complete) {
  /** What the run would do to a table. */
  public enum Effect {
    /** Make it. */
    CREATE,
    /** Build on what is stored. */
    CARRY_ON,
    /** Add columns to it, or widen their types. */
    WIDEN,
    /** Replace its rows. */
    REBUILD,
    /** Fail, and leave it as it is. */
    REFUSED,
    /** Not start at all: the table's definition is wrong, or does not suit what is stored. */
    INVALID,
    /** That depends on input which has not been read. */
    UNCHECKED
  }

  /**
   * One declared table.
   *
   * @param plan its flows, sources, columns and rules, as lines for people to read
   * @param reason why it would be widened, rebuilt or refused, or could not be checked
   */
  public record Table(
      String name, List<String> plan, Effect effect, Problem reason, List<String> notices) {}

  static Validation of(RefreshPlan plan, List<String> unfinishedLoops) throws IOException {
    Preflight preflight = Preflight.survey(plan);

    List<Table> tables = new ArrayList<>();
    for (TablePlan table : plan.tables()) {
      Forecast forecast = preflight.forecastOf(table.name());
      tables.add(
          new Table(
              table.name(),
              PlanText.of(table.definition(), preflight.columnsOf(table.name()), plan.pipeline()),
              Effect.valueOf(forecast.effect().name()),
              forecast.reason(),
              forecast.notices()));
    }
    return new Validation(
        List.copyOf(tables),
        DeclaredTable.plus(plan.pipeline().notices(), unfinishedLoops),
        unfinishedLoops.isEmpty());
  }
}
