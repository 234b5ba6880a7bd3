package dev.lakebeam.transforms.internal.target.debezium;

import dev.lakebeam.sdk.internal.json.JsonObject;
import dev.lakebeam.sdk.internal.source.Rejects;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Joins the {@link Trail}s of all tasks and refreshes, so that it does not matter where one ended.
 */
final class MissingRecords implements Serializable {
  static final String VIOLATION = "missing_records";

  static final String DOUBT =
      "records are missing, as after compaction, and a row that shared a deferred key would have gone with them";

  private final Map<String, Trail.End> ends = new TreeMap<>();

  /** The topics that have had a suspect and no table yet. */
  private final Set<String> ownerless = new TreeSet<>();

  /** False for a flow that read records before their ends were stored. */
  private final boolean fromStart;

  /** A record that may hide a row of one of these tables. */
  record Found(Trail.Suspect suspect, List<SourceTable> tables) {
    /** Whether the rest of the refresh has left the question open. */
    boolean stands() {
      return tables.stream().anyMatch(table -> table.mayLackRowSince(suspect.moment()));
    }
  }

  MissingRecords(JsonObject json, boolean isNew) {
    fromStart = json.flag("fromStart", isNew);
    ownerless.addAll(json.list("ownerless", String.class));
    JsonObject partitions = json.object("ends");
    partitions
        .members()
        .keySet()
        .forEach(name -> ends.put(name, Trail.End.of(partitions.object(name))));
  }

  /** Takes a refresh's trails, and has the tables, given by topic, doubt what may hide a row. */
  List<Found> take(List<Trail.Part> parts, Map<String, Set<SourceTable>> tables) {
    for (String topic : tables.keySet()) {
      if (ownerless.remove(topic)) {
        tables.get(topic).forEach(table -> table.doubt(doubtAt(Moment.FIRST)));
      }
    }
    List<Found> found = new ArrayList<>();
    for (Trail.Part part :
        parts.stream().sorted(Comparator.comparingLong(Trail.Part::first)).toList()) {
      Trail.End before =
          ends.getOrDefault(
              part.partition(),
              fromStart ? Trail.End.at(-1, false) : Trail.End.at(part.first() - 1, true));
      ends.put(part.partition(), part.endAfter(before));
      String topic = Records.topicOf(part.partition());
      for (Trail.Suspect suspect : part.suspectsAfter(before)) {
        List<SourceTable> owners =
            tables.getOrDefault(topic, Set.of()).stream()
                .filter(
                    table -> suspect.source().isEmpty() || table.source.equals(suspect.source()))
                .toList();
        owners.forEach(table -> table.doubt(doubtAt(suspect.moment())));
        found.add(new Found(suspect, owners));
        if (!tables.containsKey(topic)) {
          ownerless.add(topic);
        }
      }
    }
    return found;
  }

  /** The records for the quarantine, once the tables have taken the refresh's changes. */
  static List<Rejects> standing(List<Found> found) {
    List<Rejects> records = new ArrayList<>();
    for (Found one : found) {
      Rejects record = one.suspect.record();
      if (record != null && one.stands()) {
        records.add(record);
      }
    }
    return records;
  }

  private static Doubt doubtAt(Moment moment) {
    return new Doubt(Doubt.Kind.SOME_ROWS, DOUBT, moment);
  }

  JsonObject toJson() {
    JsonObject partitions = new JsonObject();
    ends.forEach((name, end) -> partitions.put(name, end.toJson()));
    return new JsonObject()
        .put("fromStart", fromStart)
        .put("ends", partitions)
        .put("ownerless", ownerless.isEmpty() ? null : List.copyOf(ownerless));
  }
}
