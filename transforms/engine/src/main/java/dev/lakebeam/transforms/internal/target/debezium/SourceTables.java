package dev.lakebeam.transforms.internal.target.debezium;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.lakebeam.delta.internal.log.DeltaLog;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.delta.internal.managed.Section;
import dev.lakebeam.sdk.internal.Problems;
import dev.lakebeam.sdk.internal.json.JsonObject;
import dev.lakebeam.transforms.internal.target.Destination;
import dev.lakebeam.transforms.internal.target.cdc.MirrorTable;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;

/** The section that lists the source's tables: those with mirrors by name, and then the others. */
final class SourceTables implements Serializable {
  private static final String SECTION = "debezium";
  private static final long FORMAT = 2;

  /** The schema topic also tells of tables that are not captured, and of short-lived ones. */
  private static final int MOST_UNMIRRORED = 1000;

  final MissingRecords missing;

  private final MirrorNames names;
  private final Map<List<String>, SourceTable> bySource = new LinkedHashMap<>();

  /** Entries of format 1, which name no source, until their tables have records again. */
  private final Map<String, JsonObject> sourceless = new TreeMap<>();

  SourceTables(MirrorNames names, Map<String, Section> sections) {
    this.names = names;
    Section section = sections.get(SECTION);
    JsonObject json = section == null ? new JsonObject() : JsonObject.parse(section.json());
    if (json.number("format", FORMAT) > FORMAT) {
      throw Problems.newerFormat("The list of Debezium's tables");
    }
    missing = new MissingRecords(json.object("missing"), section == null);
    JsonObject tables = json.object("tables");
    tables.members().keySet().forEach(name -> read(name, tables.object(name)));
    json.list("others", JsonObject.class).forEach(entry -> read("", entry));
  }

  private void read(String name, JsonObject entry) {
    List<String> source = entry.list("source", String.class);
    if (source.isEmpty()) {
      sourceless.put(name, entry);
    } else {
      bySource.put(source, SourceTable.of(source, entry));
    }
  }

  /** Gives each entry of format 1 the source that its table names, if some record is from that. */
  SourceTable get(List<String> source, Destination destination) throws IOException {
    SourceTable table = bySource.get(source);
    if (table == null) {
      String name = requireNonNullElse(names.of(source), "");
      JsonObject old = sourceless.get(name);
      Snapshot mirror = old == null ? null : new DeltaLog(destination.lake().table(name)).latest();
      boolean its =
          old != null
              && (mirror == null
                  || String.join(".", source)
                      .equals(mirror.metadata().properties().get(Mirror.ORIGIN)));
      table =
          its
              ? SourceTable.of(source, requireNonNull(sourceless.remove(name)))
              : SourceTable.first(source);
      if (its
          && mirror != null
          && new MirrorTable(destination, name).highestSequence() instanceof List<?> top) {
        table.startAt(Position.of(top));
      }
      bySource.put(source, table);
    }
    return table;
  }

  /** Those that are known, whose source starts with these parts. */
  List<SourceTable> within(List<String> parts) {
    return bySource.values().stream()
        .filter(table -> table.source.subList(0, parts.size()).equals(parts))
        .toList();
  }

  /** By partition, its one table. A partition with several has one with no key. */
  Map<String, Tombstones.Owner> owners() {
    Map<String, Tombstones.Owner> owners = new HashMap<>();
    Tombstones.Owner several = new Tombstones.Owner(List.of(), List.of(), 0);
    for (SourceTable table : bySource.values()) {
      table
          .asOwner()
          .forEach((partition, owner) -> owners.merge(partition, owner, (a, b) -> several));
    }
    owners.remove("");
    return owners;
  }

  /** The tables of each topic, with those that these stretches bring. */
  Map<String, Set<SourceTable>> byTopic(List<Stretch> stretches, Destination destination)
      throws IOException {
    Map<String, Set<SourceTable>> tables = new HashMap<>();
    BiConsumer<String, SourceTable> add =
        (partition, table) ->
            tables.computeIfAbsent(Records.topicOf(partition), topic -> new HashSet<>()).add(table);
    for (SourceTable table : bySource.values()) {
      table.asOwner().keySet().forEach(partition -> add.accept(partition, table));
    }
    for (Stretch stretch : stretches) {
      if (stretch.changes() > 0) {
        add.accept(stretch.partition(), get(stretch.source(), destination));
      }
    }
    return tables;
  }

  List<String> notices(Leftovers.Snapshots snapshots, boolean deferredKeys) {
    List<String> notices = new ArrayList<>();
    for (SourceTable table : bySource.values()) {
      List<Doubt> doubts = table.standingDoubts(deferredKeys);
      String name = names.of(table.source);
      if (!doubts.isEmpty() && name != null) {
        notices.add(Doubt.notice(name, table.origin(), doubts));
      }
      String leftovers =
          name == null ? null : table.leftovers.notice(snapshots, name, table.origin());
      if (leftovers != null) {
        notices.add(leftovers);
      }
    }
    return notices;
  }

  /** The section, with these tables in place of the ones that they were. */
  Map<String, Section> toSections(List<SourceTable> changed) {
    Map<List<String>, SourceTable> all = new LinkedHashMap<>(bySource);
    changed.forEach(table -> all.put(table.source, table));
    Map<String, JsonObject> tables = new TreeMap<>(sourceless);
    all.values().stream()
        .filter(table -> table.id != null)
        .forEach(table -> tables.put(requireNonNull(names.of(table.source)), table.toJson()));
    List<JsonObject> others =
        all.values().stream()
            .filter(table -> table.id == null)
            .sorted(Comparator.comparing(SourceTable::lastHeard).reversed())
            .limit(MOST_UNMIRRORED)
            .map(SourceTable::toJson)
            .toList();
    JsonObject json =
        new JsonObject()
            .put("format", FORMAT)
            .put("tables", JsonObject.of(tables))
            .put("others", others)
            .put("missing", missing.toJson());
    return Map.of(SECTION, Section.of(json.toString()));
  }
}
