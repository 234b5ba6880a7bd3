package dev.lakebeam.transforms.internal.target;

import dev.lakebeam.delta.internal.columns.ColumnPaths;
import dev.lakebeam.delta.internal.columns.ColumnRewrite;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.internal.json.RescuedValues;
import dev.lakebeam.sdk.internal.source.Counts;
import dev.lakebeam.sdk.internal.source.Rejects;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.Primitive;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a refresh's counts tell a user about values that could not be read as their columns. */
public final class Misfits {
  /** Counts the records with bytes that are not UTF-8. */
  public static final String NOT_UTF_8 = "not_utf8";

  /** Counts the lines of CSV files that were taken for a total or for units. */
  public static final String TOTALS_AND_UNITS = "totals_and_units";

  /** Counts the records in files, some of which a filter or a later event may have set aside. */
  public static final String IN_FILES = "in_files";

  private static final int NAMED_COLUMNS = 10;
  private static final int FEWEST_TO_FAIL = 10;

  private Misfits() {}

  /**
   * Sentences for the summary.
   *
   * @param table null if there is none yet, or the flow is multiplexed
   */
  public static List<String> notices(Counts counts, @Nullable Snapshot table, boolean multiplexed) {
    List<String> notices = new ArrayList<>();
    List<String> columns =
        commonestFirst(counts, RescuedValues.MISFIT_PREFIX).stream()
            .filter(column -> counts.get(Counts.QUARANTINED) > 0 || !takesAnyValue(table, column))
            .toList();
    if (!columns.isEmpty()) {
      String first =
          columns.get(0).matches("[\\w.]+") ? columns.get(0) : "`" + columns.get(0) + "`";
      String remedy =
          multiplexed
              ? ": for a field of the payload, declare it on the tables, as in (%s STRING); for a column of the source, use schemaHints."
              : ", as in schemaHints => '%s STRING', or in the schema if there is one. Unless the column holds plain integers or ISO dates, STRING also takes a full refresh.";
      notices.add(
          "Values of %s%s did not fit, and are in _rescued_data or the quarantine. To read them, give a type that holds them%s"
              .formatted(
                  columns.stream().limit(NAMED_COLUMNS).collect(Collectors.joining(", ")),
                  columns.size() > NAMED_COLUMNS ? " and more columns" : "",
                  remedy.formatted(first)));
    }
    if (counts.get(NOT_UTF_8) > 0) {
      notices.add(
          "Records with bytes that are not UTF-8 are in the quarantine. Name their character set, as in encoding => 'windows-1252', and run a full refresh.");
    }
    if (counts.get(TOTALS_AND_UNITS) > 0) {
      notices.add(
          "Lines that are a total or the columns' units are in the quarantine. If they are records, set totalsAndUnits => 'keep' and run a full refresh.");
    }
    return notices;
  }

  /** What the source rescued moves back into a column that ALTER COLUMN has made text. */
  private static boolean takesAnyValue(@Nullable Snapshot table, String column) {
    List<String> path = List.of(column.split("\\.", -1));
    Field field = table == null ? null : ColumnPaths.find(table.schema(), path);
    return table != null
        && field != null
        && field.type() == Primitive.STRING
        && ColumnRewrite.wasTypedByHand(table.metadata(), path.get(0));
  }

  /** Why the run should fail although it committed, or null if any record got through. */
  public static @Nullable DataException nothingGotThrough(Counts counts) {
    List<String> causes =
        commonestFirst(counts, Counts.FAILED_PREFIX).stream()
            .filter(Rejects.BUILT_IN::contains)
            .toList();
    long taken = causes.stream().mapToLong(cause -> counts.get(Counts.FAILED_PREFIX + cause)).sum();
    long quarantined = counts.get(Counts.QUARANTINED);
    if (quarantined < FEWEST_TO_FAIL
        || taken < quarantined
        || counts.get(IN_FILES) > quarantined
        || Stream.of(Counts.WRITTEN, Counts.CHANGED, Counts.DELETED, Counts.DROPPED)
            .anyMatch(fate -> counts.get(fate) > 0)) {
      return null;
    }
    List<String> columns = commonestFirst(counts, RescuedValues.MISFIT_PREFIX);
    boolean named = causes.get(0).equals(Rejects.TYPE_MISMATCH) && !columns.isEmpty();
    return new DataException(
        "all %d records went to the quarantine, most of them as %s%s. The refresh is committed, and the next one goes on after them."
            .formatted(quarantined, causes.get(0), named ? " in " + columns.get(0) : ""));
  }

  private static List<String> commonestFirst(Counts counts, String prefix) {
    return counts.totals().entrySet().stream()
        .filter(count -> count.getKey().startsWith(prefix) && count.getValue() > 0)
        .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
        .map(count -> count.getKey().substring(prefix.length()))
        .toList();
  }
}
