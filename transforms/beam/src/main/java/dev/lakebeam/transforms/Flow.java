package dev.lakebeam.transforms;

import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.definition.FlowDefinition;
import dev.lakebeam.sdk.internal.definition.FlowMode;
import dev.lakebeam.sdk.internal.sql.Setting;
import dev.lakebeam.sdk.internal.sql.Sql;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.joda.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A query, and the way in which its rows change a {@link DeclaredTable}. The ways are described by
 * the same builders that write a {@code PCollection}.
 *
 * <pre>{@code
 * Flow.autoCdc("SELECT * FROM STREAM changes", AutoCdc.keys("id").sequenceBy("lsn"))
 * }</pre>
 */
public final class Flow {
  private final String query;
  private final FlowMode mode;
  private final @Nullable String name;
  private final boolean once;

  private Flow(String query, FlowMode mode, @Nullable String name, boolean once) {
    this.query = query;
    this.mode = mode;
    this.name = name;
    this.once = once;
  }

  static Flow of(String query, FlowMode mode) {
    return new Flow(query, mode, null, false);
  }

  /** Adds the rows of a query over a {@code STREAM}, or with {@link #once} those of any query. */
  public static Flow append(String query) {
    return of(query, new FlowMode.Append());
  }

  /** Applies the rows of a query over a {@code STREAM} as changes. */
  public static Flow autoCdc(String query, AutoCdc changes) {
    return of(query, changes.mode());
  }

  /**
   * Compares each refresh's result with the table. The sequence is the snapshot's version, or else
   * the time of the refresh.
   */
  public static Flow snapshots(String query, AutoCdc.Snapshot snapshot) {
    return of(query, snapshot.mode());
  }

  /** Keeps, for each key, the rows of a query over a {@code STREAM} with the highest sequence. */
  public static Flow replaceUsing(String query, ReplaceUsing groups) {
    return of(query, groups.mode());
  }

  /** Swaps the table's rows that satisfy a predicate for the query's rows that do. */
  public static Flow replaceWhere(String query, ReplaceWhere range) {
    return of(query, range.mode());
  }

  /**
   * Passes each of the query's rows on only the first time that it comes. The state keeps them all.
   */
  public Flow distinct() {
    return new Flow("SELECT DISTINCT * FROM (" + query + "\n)", mode, name, once);
  }

  /**
   * Passes on only the first row to come of each key. The state keeps every key, unless the event
   * time is one of the keys.
   *
   * @param eventTime a timestamp column
   * @param delay how far a row may lag behind the greatest time so far. One that lags more goes to
   *     the quarantine as {@code late_record}.
   */
  public Flow firstOfEachKey(List<String> keys, String eventTime, Duration delay) {
    List<String> key = Arguments.columns("firstOfEachKey", keys.toArray(String[]::new));
    return new Flow(
        "SELECT * FROM (%s%n) WATERMARK %s DELAY OF INTERVAL %s MILLISECONDS QUALIFY row_number() OVER (PARTITION BY %s ORDER BY %2$s) = 1"
            .formatted(
                query,
                SqlSnippets.name(eventTime),
                delay.getMillis(),
                key.stream().map(SqlSnippets::name).collect(Collectors.joining(", "))),
        mode,
        name,
        once);
  }

  /**
   * Names the flow, which otherwise has its table's name. Progress belongs to its sources, so a
   * renamed flow reads nothing again.
   */
  public Flow named(String flowName) {
    return new Flow(query, mode, flowName.toLowerCase(Locale.ROOT), once);
  }

  /** Runs the flow only in the table's first refresh, and after a full one. */
  public Flow once() {
    return new Flow(query, mode, name, true);
  }

  FlowDefinition definition(String table, Map<String, Setting> settings) {
    String flowName = Objects.requireNonNullElse(name, table);
    Place place = new Place("flow " + flowName, 1);
    return new FlowDefinition(flowName, Sql.query(query, place, settings), mode, once, place);
  }
}
