package dev.lakebeam.sdk.internal;

import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.LakebeamException;
import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.Problem;
import dev.lakebeam.sdk.Remedy;

/**
 * Makes the errors that have a {@link Remedy} or quote the data. A message says the remedy in
 * words; the command line adds its option.
 */
public final class Problems {
  private static final String REBUILD = " Rebuild the table with a full refresh.";

  private Problems() {}

  /** A refusal whose message says in its own words what the remedies would do. */
  public static DataException refused(String message, Remedy... remedies) {
    return new DataException(Problem.of(message, remedies));
  }

  /** As {@link #refused}, for a definition that does not suit what is stored. */
  public static DefinitionException unsuited(Place place, String message, Remedy... remedies) {
    return new DefinitionException(Problem.of(place.prefix(message), remedies));
  }

  /** The sentences say why what is stored cannot be built on. */
  public static DataException needsRebuild(String sentences) {
    return refused(sentences + REBUILD, Remedy.FULL_REFRESH);
  }

  /** The sentences say why the definition at the place cannot build on what is stored. */
  public static DefinitionException needsRebuild(Place place, String sentences) {
    return unsuited(place, sentences + REBUILD, Remedy.FULL_REFRESH);
  }

  /** The sentences say what would be lost. */
  public static DataException wouldLoseData(String sentences) {
    return refused(sentences + " Allow data loss to go ahead.", Remedy.ALLOW_DATA_LOSS);
  }

  /** Sentences that hold no value from the data, and then the values. */
  public static DataException quoting(String sentences, String values, Remedy... remedies) {
    return new DataException(Problem.of(sentences, remedies).quoting(values));
  }

  /** The failure, with the table that its remedies are for. */
  public static LakebeamException about(String table, LakebeamException failure) {
    Problem named = failure.problem().about(table);
    if (named.remedies().isEmpty()) {
      return failure;
    }
    return failure instanceof DefinitionException
        ? new DefinitionException(named)
        : new DataException(named);
  }

  /** Something stored, such as "the position in a Delta source", that this version cannot read. */
  public static DataException newerFormat(String what) {
    return new DataException(what + " was stored by a newer Lakebeam. Upgrade to use it.");
  }
}
