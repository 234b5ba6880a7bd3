package dev.lakebeam.transforms.internal.target.debezium;

import static java.util.Objects.requireNonNull;

import dev.lakebeam.delta.internal.managed.Section;
import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.internal.NearestName;
import dev.lakebeam.sdk.internal.definition.TableDefinition;
import dev.lakebeam.sdk.internal.json.JsonObject;
import dev.lakebeam.sdk.internal.payload.Registry;
import dev.lakebeam.sdk.internal.source.Counts;
import dev.lakebeam.sdk.internal.source.Rejects;
import dev.lakebeam.sdk.internal.source.Slice;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.sdk.internal.work.Task;
import dev.lakebeam.sdk.internal.work.Work;
import dev.lakebeam.transforms.internal.target.Destination;
import dev.lakebeam.transforms.internal.target.Feed;
import dev.lakebeam.transforms.internal.target.KeptOut;
import dev.lakebeam.transforms.internal.target.Quarantine;
import dev.lakebeam.transforms.internal.target.Tally;
import dev.lakebeam.transforms.internal.target.TallySink;
import dev.lakebeam.transforms.internal.target.Target;
import dev.lakebeam.transforms.internal.target.Written;
import dev.lakebeam.transforms.internal.target.cdc.MirrorTable;
import dev.lakebeam.transforms.internal.target.multiplex.Rebuild;
import java.io.IOException;
import java.io.Serializable;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one current table for each source table of Debezium's records. Each table commits by
 * itself, and the flow's offsets after them all. If a run ends in between, the next one applies the
 * same events again, which changes nothing.
 */
public final class DebeziumTarget implements Target {
  /** The table property that makes a multiplexed flow this target's, when it is "true". */
  public static final String PROPERTY = "lakebeam.debezium";

  /** The connector's {@code unavailable.value.placeholder}, if it is not the default. */
  public static final String PLACEHOLDER = PROPERTY + ".placeholder";

  /** "whole" or "partial": whether the connector's snapshots have all of a table's rows. */
  public static final String SNAPSHOTS = PROPERTY + ".snapshots";

  /** "false" if no table's key is checked later than each row. */
  static final String DEFERRED_KEYS = PROPERTY + ".deferredKeys";

  private final TableDefinition definition;
  private final MirrorNames names;
  private final @Nullable Registry registry;

  private record Sorted(List<Stretch> stretches, List<Trail.Part> trails, Tally tally)
      implements Serializable {}

  /** Refuses clauses that would need the tables' columns. */
  public DebeziumTarget(TableDefinition definition) {
    this.definition = definition;
    if (definition.isPrivate()
        || Stream.of(
                definition.columns(),
                definition.rules(),
                definition.ruleSources(),
                definition.partitionBy(),
                definition.clusterBy())
            .anyMatch(clause -> !clause.isEmpty())) {
      throw mistake(
          "Debezium's tables take no PRIVATE, columns, constraints, PARTITIONED BY or CLUSTER BY");
    }
    placeholder();
    definition.properties().forEach(this::checkProperty);
    registry = Registry.of(definition.properties(), definition.place());
    names = new MirrorNames(definition.name());
    if (!names.isValid()) {
      throw mistake(
          definition.name() + " must hold {table}, and may hold {server}, {db} and {schema}");
    }
  }

  public static boolean takes(TableDefinition table) {
    return table.isMultiplexed() && Boolean.parseBoolean(table.properties().get(PROPERTY));
  }

  /**
   * The mirror for the {@code source} of an envelope, in the flow of a pattern; null if it names
   * none.
   */
  public static @Nullable String mirrorOf(String pattern, JsonObject source) {
    Function<String, String> part = name -> source.get(name) instanceof String text ? text : "";
    String table = part.apply(source.has("collection") ? "collection" : "table");
    String schema = part.apply(part.apply("schema").isEmpty() ? "db" : "schema");
    return table.isEmpty()
        ? null
        : new MirrorNames(pattern).of(List.of(part.apply("name"), part.apply("db"), schema, table));
  }

  private byte[] placeholder() {
    String text = definition.properties().getOrDefault(PLACEHOLDER, "__debezium_unavailable_value");
    if (!text.startsWith("hex:")) {
      return text.getBytes(StandardCharsets.UTF_8);
    }
    try {
      return HexFormat.of().parseHex(text.substring("hex:".length()));
    } catch (IllegalArgumentException notHex) {
      throw mistake(PLACEHOLDER + " must have pairs of hex digits after hex:, not '" + text + "'");
    }
  }

  private void checkProperty(String name, String value) {
    List<String> known = List.of(PROPERTY, PLACEHOLDER, SNAPSHOTS, DEFERRED_KEYS);
    if (name.startsWith(PROPERTY) && !known.contains(name)) {
      throw mistake("there is no property " + name + "." + NearestName.hint(name, known));
    } else if (name.equals(SNAPSHOTS) && !value.matches("(?i)whole|partial")) {
      throw mistake(name + " must be whole or partial, not '" + value + "'");
    } else if (name.equals(DEFERRED_KEYS) && !value.matches("(?i)true|false")) {
      throw mistake(name + " must be true or false, not '" + value + "'");
    }
  }

  static Leftovers.Snapshots snapshots(TableDefinition definition) {
    return Leftovers.Snapshots.valueOf(
        definition.properties().getOrDefault(SNAPSHOTS, "unknown").toUpperCase(Locale.ROOT));
  }

  private DefinitionException mistake(String message) {
    return new DefinitionException(definition.place(), message);
  }

  @Override
  public int rounds() {
    return 1 + MirrorTable.rounds(definition);
  }

  @Override
  public @Nullable StructType check(Destination destination, List<Feed> feeds) {
    for (Feed feed : feeds) {
      for (Field field : Records.NEEDED.fields()) {
        if (!feed.rows().schema().has(field.name())) {
          throw mistake("Debezium's records need the column " + field.name() + " of read_kafka");
        }
      }
    }
    return null;
  }

  @Override
  public Work<Written> write(Destination destination, List<Feed> feeds) throws IOException {
    check(destination, feeds);
    Source records = feeds.get(0).rows();
    KeptOut erased = feeds.get(0).erased();
    Quarantine quarantine = Quarantine.plan(destination, Records.NEEDED);
    Set<String> uncompacted = feeds.get(0).uncompacted();
    byte[] placeholder = placeholder();
    Map<String, Tombstones.Owner> owners = new SourceTables(names, destination.sections()).owners();

    List<Task<Sorted>> tasks = new ArrayList<>();
    for (Slice slice : records.slices(Records.scanOf(records.schema()))) {
      tasks.add(
          shuffle -> {
            try (TallySink tallySink = quarantine.open();
                Stager stager =
                    new Stager(
                        destination.scratch(),
                        names,
                        new EnvelopeReader(registry, placeholder),
                        new Tombstones(owners),
                        uncompacted,
                        erased.rejects(tallySink))) {
              slice.read(tallySink.withRows(stager));
              return new Sorted(stager.finish(), stager.trails(), tallySink.finish());
            }
          });
    }
    return Work.parallel(tasks).then(sorted -> merge(destination, quarantine, erased, sorted));
  }

  @Override
  public List<String> notices(Map<String, Section> sections) {
    return new SourceTables(names, sections).notices(snapshots(definition), hasDeferredKeys());
  }

  private boolean hasDeferredKeys() {
    return Boolean.parseBoolean(definition.properties().getOrDefault(DEFERRED_KEYS, "true"));
  }

  private Work<Written> merge(
      Destination destination, Quarantine quarantine, KeptOut erased, List<Sorted> sorted)
      throws IOException {
    SourceTables tables = new SourceTables(names, destination.sections());
    List<Stretch> stretches = sorted.stream().flatMap(task -> task.stretches.stream()).toList();
    // It comes first, since a truncate or a snapshot among the stretches may settle its doubts.
    List<MissingRecords.Found> suspects =
        tables.missing.take(
            sorted.stream().flatMap(task -> task.trails.stream()).toList(),
            tables.byTopic(stretches, destination));
    Map<List<String>, Mirror> mirrors = mirrors(destination, tables, stretches);
    List<String> notices = endSnapshots(tables, stretches);
    tables
        .within(List.of())
        .forEach(
            table ->
                mirrors.computeIfAbsent(
                    table.source, source -> new Mirror(destination, table, List.of())));

    List<Work<Mirror.Outcome>> merges = new ArrayList<>();
    List<Tally> tallies = new ArrayList<>(sorted.stream().map(Sorted::tally).toList());
    Map<String, Mirror> changed = byName(mirrors.values());
    try (TallySink tallySink = quarantine.open()) {
      for (Map.Entry<String, Mirror> mirror : changed.entrySet()) {
        merges.add(mirror.getValue().refresh(mirror.getKey(), erased, erased.rejects(tallySink)));
      }
      for (Rejects record : MissingRecords.standing(hasDeferredKeys() ? suspects : List.of())) {
        erased.rejects(tallySink).reject(record);
      }
      tallies.add(tallySink.finish());
    }
    for (String name : destination.rebuild() ? Rebuild.owned(destination) : List.<String>of()) {
      if (!changed.containsKey(name)) {
        Mirror.empty(destination, name);
      }
    }
    Tally tally = Tally.sum(tallies);
    return Work.all(merges)
        .map(outcomes -> written(tables, outcomes, quarantine, tally).plusNotices(notices));
  }

  private static Map<List<String>, Mirror> mirrors(
      Destination destination, SourceTables tables, List<Stretch> stretches) throws IOException {
    Map<List<String>, List<Stretch>> bySource = new LinkedHashMap<>();
    List<Stretch> ofDatabases = new ArrayList<>();
    for (Stretch stretch : stretches) {
      if (stretch.source().get(3).equals(SchemaChanges.EVERY_TABLE)) {
        ofDatabases.add(stretch);
      } else {
        bySource
            .computeIfAbsent(
                tables.get(stretch.source(), destination).source, source -> new ArrayList<>())
            .add(stretch);
      }
    }
    for (Stretch stretch : ofDatabases) {
      for (SourceTable table : tables.within(stretch.source().subList(0, 3))) {
        bySource.computeIfAbsent(table.source, source -> new ArrayList<>()).add(stretch);
      }
    }
    Map<List<String>, Mirror> mirrors = new HashMap<>();
    for (Map.Entry<List<String>, List<Stretch>> table : bySource.entrySet()) {
      mirrors.put(
          table.getKey(),
          new Mirror(destination, tables.get(table.getKey(), destination), table.getValue()));
    }
    return mirrors;
  }

  /**
   * Tells all of a connector's tables when its snapshot is over, and names those that it lacked.
   */
  private List<String> endSnapshots(SourceTables tables, List<Stretch> stretches) {
    Set<String> notices = new TreeSet<>();
    for (Stretch stretch : stretches) {
      LogPoint end = stretch.snapshotEnd();
      if (end == null || !end.endsAllSnapshots()) {
        continue;
      }
      // Where databases have schemas, each database has a snapshot of its own.
      List<String> source = stretch.source();
      for (SourceTable table :
          tables.within(source.subList(0, source.get(1).equals(source.get(2)) ? 1 : 2))) {
        if (table.missedSnapshot(end) && snapshots(definition) != Leftovers.Snapshots.PARTIAL) {
          notices.add(
              "The new snapshot had no row of %s. If that table is empty, delete the rows of %s; if not, have Debezium take a snapshot of it."
                  .formatted(table.origin(), names.of(table.source)));
        }
      }
    }
    return List.copyOf(notices);
  }

  private Map<String, Mirror> byName(Collection<Mirror> mirrors) {
    Map<String, Mirror> byName = new TreeMap<>();
    for (Mirror mirror : mirrors.stream().filter(Mirror::hasWork).toList()) {
      String name = requireNonNull(names.of(mirror.source().source));
      Mirror other = byName.put(name, mirror);
      if (other != null) {
        throw Mirror.shared(other.source().origin(), mirror.source().origin(), name);
      }
    }
    return byName;
  }

  private Written written(
      SourceTables tables, List<Mirror.Outcome> outcomes, Quarantine quarantine, Tally tally) {
    Map<String, Counts> counts = new TreeMap<>();
    counts.put(definition.flows().get(0).name(), tally.counts());
    for (Mirror.Outcome outcome : outcomes) {
      if (outcome.source().id != null) {
        counts.put(requireNonNull(names.of(outcome.source().source)), outcome.counts());
      }
    }
    return new Written(
        null,
        tables.toSections(outcomes.stream().map(Mirror.Outcome::source).toList()),
        quarantine.changes(tally),
        counts);
  }
}
