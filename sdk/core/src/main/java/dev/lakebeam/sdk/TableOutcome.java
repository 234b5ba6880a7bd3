package dev.lakebeam.sdk;

import java.io.Serializable;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * How one table's refresh ended.
 *
 * @param problem why it failed, was skipped or is waiting; otherwise {@link Problem#NONE}
 * @param how a few words on the way in which it was refreshed, such as "incremental", or none
 * @param notices what the user should know although nothing failed
 * @param counts for each flow, what it committed: rows "written", "changed", "deleted", "dropped",
 *     "quarantined" and "rescued", and for each rule the rows "passed:name" and "failed:name"
 * @param newColumns the columns that this refresh added to a table that was already there
 * @param backlog the files or records that a limit per refresh left for later
 * @param phases the milliseconds spent to "plan", "process" and "commit"
 */
public record TableOutcome(
    String table,
    Status status,
    Problem problem,
    String how,
    List<String> notices,
    Map<String, Map<String, Long>> counts,
    List<String> newColumns,
    long backlog,
    Map<String, Long> phases)
    implements Serializable {

  /** The ways in which a refresh ends. */
  public enum Status {
    /** New rows were processed and committed. */
    REFRESHED,
    /** There was nothing new. */
    UP_TO_DATE,
    /** Something that it reads does not exist yet, which is no failure. */
    WAITING,
    /** A table that it reads has failed. */
    SKIPPED,
    /** A flow failed, or was refused, because of the data. That flow committed no rows. */
    FAILED,
    /** The definition does not fit the data that it met. */
    INVALID;

    /** Whether the tables that read this one are held back. */
    public boolean stopsDownstream() {
      return this == SKIPPED || this == FAILED || this == INVALID;
    }
  }

  /** An outcome with nothing counted. */
  public static TableOutcome of(String table, Status status, String message) {
    return of(table, status, Problem.of(message));
  }

  /** The outcome of a refresh that ended with this problem. */
  public static TableOutcome of(String table, LakebeamException failure) {
    Status status = failure instanceof DefinitionException ? Status.INVALID : Status.FAILED;
    return of(table, status, failure.problem());
  }

  private static TableOutcome of(String table, Status status, Problem problem) {
    return new TableOutcome(
        table, status, problem, "", List.of(), Map.of(), List.of(), 0, Map.of());
  }

  /** Why it failed, was skipped or is waiting; otherwise empty. */
  public String message() {
    return problem.message();
  }

  /** The same outcome with other notices. */
  public TableOutcome withNotices(List<String> others) {
    return new TableOutcome(
        table, status, problem, how, others, counts, newColumns, backlog, phases);
  }

  /** The same outcome with other counts. */
  public TableOutcome withCounts(Map<String, Map<String, Long>> others) {
    return new TableOutcome(
        table, status, problem, how, notices, others, newColumns, backlog, phases);
  }

  /** This refresh and a later one of the same table, as one. */
  public TableOutcome plus(TableOutcome later) {
    Map<String, Map<String, Long>> sums = new LinkedHashMap<>(counts);
    later.counts.forEach((flow, more) -> sums.merge(flow, more, TableOutcome::sum));
    TableOutcome last = later.status == Status.UP_TO_DATE ? this : later;
    return new TableOutcome(
        table,
        last.status,
        last.problem,
        last.how,
        Stream.concat(notices.stream(), later.notices.stream()).distinct().toList(),
        sums,
        Stream.concat(newColumns.stream(), later.newColumns.stream()).toList(),
        later.backlog,
        sum(phases, later.phases));
  }

  private static Map<String, Long> sum(Map<String, Long> earlier, Map<String, Long> later) {
    Map<String, Long> sum = new LinkedHashMap<>(earlier);
    later.forEach((name, amount) -> sum.merge(name, amount, Long::sum));
    return sum;
  }

  /** One count, over all the table's flows. */
  public long count(String name) {
    return counts.values().stream().mapToLong(flow -> flow.getOrDefault(name, 0L)).sum();
  }

  /** The time that the refresh took. */
  public Duration elapsed() {
    return Duration.ofMillis(phases.values().stream().mapToLong(Long::longValue).sum());
  }

  /** Throws the problem of a refresh that failed, and otherwise returns this. */
  public TableOutcome orThrow() {
    if (status.stopsDownstream()) {
      Problem named = problem.after(table + ": ").about(table);
      throw status == Status.INVALID ? new DefinitionException(named) : new DataException(named);
    }
    return this;
  }
}
