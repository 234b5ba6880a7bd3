package dev.lakebeam.transforms.internal.target.debezium;

import dev.lakebeam.sdk.internal.json.JsonObject;
import dev.lakebeam.sdk.internal.source.Rejects;
import java.io.Serializable;
import java.util.Collection;
import java.util.Comparator;
import java.util.Map;
import java.util.stream.Collectors;

/** A reason why the records may not have given a table the source's rows, and since when. */
record Doubt(Kind kind, String reason, Moment moment) implements Serializable {
  static final String RENAMED_COLUMN = "a column was renamed";
  static final String FILLED_COLUMN = "a new column gave the earlier rows a value";

  /** What is wrong, and so what mends it. */
  enum Kind {
    /** The values of the rows that the table had by then. */
    EARLIER_ROWS,
    SOME_ROWS,
    /** The table may also have rows that the source has not. */
    WHOLE_TABLE,
    /** No row can be stored. */
    NO_KEY
  }

  static Doubt ofQuarantine(String violation, Moment moment) {
    return violation.equals(Rejects.NULL_KEY)
        ? new Doubt(Kind.NO_KEY, "its records have no key", moment)
        : new Doubt(Kind.SOME_ROWS, "a change is in the quarantine as " + violation, moment);
  }

  static Doubt of(JsonObject json) {
    return new Doubt(
        Kind.valueOf(json.string("kind")), json.string("reason"), Moment.of(json, "moment"));
  }

  JsonObject toJson() {
    return new JsonObject()
        .put("kind", kind.name())
        .put("reason", reason)
        .put("moment", moment.toJson());
  }

  boolean isOfSharedKeys() {
    return reason.equals(SharedKeys.DOUBT) || assumesDeferral();
  }

  /** Whether it is void for a table whose key turns out to be checked at once. */
  boolean assumesDeferral() {
    return reason.equals(MissingRecords.DOUBT) || reason.equals(SharedKeys.UNCHECKED);
  }

  /** Keeps the latest doubt for each reason. */
  void addTo(Map<String, Doubt> byReason) {
    byReason.merge(reason, this, (a, b) -> a.moment.isBefore(b.moment) ? b : a);
  }

  /** What the user is told of a table. */
  static String notice(String table, String origin, Collection<Doubt> doubts) {
    Kind gravest = doubts.stream().map(Doubt::kind).max(Comparator.naturalOrder()).orElseThrow();
    return "%s may differ from %s, because %s. %s%s."
        .formatted(
            table,
            origin,
            doubts.stream().map(Doubt::reason).collect(Collectors.joining(", and ")),
            switch (gravest) {
              case EARLIER_ROWS, SOME_ROWS -> "Have Debezium take a snapshot of that table";
              case WHOLE_TABLE -> "Have Debezium take a blocking snapshot of that whole table";
              case NO_KEY ->
                  "Give it a primary key or message.key.columns, and have Debezium take a snapshot of it";
            },
            doubts.stream().allMatch(Doubt::isOfSharedKeys)
                ? "; or if no table has a DEFERRABLE key, set the table property "
                    + DebeziumTarget.DEFERRED_KEYS
                    + " to 'false'"
                : "");
  }
}
