package dev.lakebeam.transforms.internal.refresh;

import dev.lakebeam.sdk.Problem;
import java.util.List;

/**
 * What a run would do to one table, as far as can be told without reading its input.
 *
 * @param reason why it would be widened, rebuilt or refused, or could not be checked
 */
public record Forecast(Effect effect, Problem reason, List<String> notices) {
  /** What becomes of what is stored. */
  public enum Effect {
    CREATE,
    CARRY_ON,
    WIDEN,
    REBUILD,
    REFUSED,
    INVALID,
    UNCHECKED
  }

  static Forecast unchecked(String reason) {
    return new Forecast(Effect.UNCHECKED, Problem.of(reason), List.of());
  }
}
