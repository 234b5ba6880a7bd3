package dev.lakebeam.transforms.internal.target;

import dev.lakebeam.delta.internal.log.RowDuties;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.delta.internal.log.TableChange;
import dev.lakebeam.delta.internal.log.TableProperties;
import dev.lakebeam.delta.internal.log.TableShape;
import dev.lakebeam.delta.internal.managed.ManagedTable;
import dev.lakebeam.delta.internal.managed.Section;
import dev.lakebeam.delta.internal.upkeep.Clustering;
import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.Remedy;
import dev.lakebeam.sdk.internal.NearestName;
import dev.lakebeam.sdk.internal.Problems;
import dev.lakebeam.sdk.internal.definition.ColumnDefinition;
import dev.lakebeam.sdk.internal.definition.Rule;
import dev.lakebeam.sdk.internal.definition.TableDefinition;
import dev.lakebeam.sdk.internal.expr.SqlSettings;
import dev.lakebeam.sdk.internal.expr.TypeRules;
import dev.lakebeam.sdk.internal.expr.bind.Environment;
import dev.lakebeam.sdk.internal.json.JsonObject;
import dev.lakebeam.sdk.internal.payload.Registry;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.storage.Scratch;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.Serializable;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The table that a refresh writes, as its plan found it. Tasks should capture only what they need
 * of it.
 *
 * @param rules the table's expectations, with those from files and tables, in the order declared
 * @param managed null for a multiplexed flow, which has no table of its own
 * @param sections what the target stored with the last commit; none on a rebuild
 * @param stateFolder holds the files that sections name
 * @param remedies those asked for this table
 */
public record Destination(
    TableDefinition definition,
    List<Rule> rules,
    Lake lake,
    @Nullable ManagedTable managed,
    Map<String, Section> sections,
    Location stateFolder,
    Set<Remedy> remedies,
    Environment environment,
    Scratch scratch)
    implements Serializable {
  public Destination(
      TableDefinition definition,
      List<Rule> rules,
      Lake lake,
      @Nullable ManagedTable managed,
      Map<String, Section> sections,
      Location stateFolder,
      boolean rebuild,
      boolean allowDataLoss,
      Environment environment,
      Scratch scratch) {
    this(
        definition,
        rules,
        lake,
        managed,
        sections,
        stateFolder,
        Stream.of(Remedy.FULL_REFRESH, Remedy.ALLOW_DATA_LOSS)
            .filter(remedy -> remedy == Remedy.FULL_REFRESH ? rebuild : allowDataLoss)
            .collect(Collectors.toSet()),
        environment,
        scratch);
  }

  /**
   * Whether this is a full refresh, in which the table's old rows and columns count for nothing.
   */
  public boolean rebuild() {
    return remedies.contains(Remedy.FULL_REFRESH);
  }

  public boolean allowDataLoss() {
    return remedies.contains(Remedy.ALLOW_DATA_LOSS);
  }

  /** Whether rows that no flow wrote may be taken over. */
  public boolean adopts() {
    return remedies.contains(Remedy.ADOPT);
  }

  public ManagedTable table() {
    return Objects.requireNonNull(managed, "a multiplexed flow has no table of its own");
  }

  /** The same, for the table as a commit of the refresh's own has left it. */
  public Destination with(ManagedTable table, Map<String, Section> stored) {
    return new Destination(
        definition, rules, lake, table, stored, stateFolder, remedies, environment, scratch);
  }

  /** The rows to build on: null for a new table, and on a rebuild. */
  public @Nullable Snapshot current() {
    return rebuild() || managed == null ? null : managed.snapshot();
  }

  /** An empty change to a table of this shape, which on a rebuild replaces all that was there. */
  public TableChange change(TableShape shape) {
    TableChange change = table().change().withShape(shape);
    return rebuild() ? change.overwriting() : change;
  }

  private void requireNeverNullable(ColumnDefinition column) {
    Snapshot stored =
        definition.kind() == TableDefinition.Kind.MATERIALIZED_VIEW ? null : current();
    if (stored == null) {
      return;
    }
    int at = stored.schema().indexOf(column.name());
    if (at < 0
        || !stored.metadata().columns().isRequired(List.of(stored.schema().field(at).name()))) {
      throw Problems.needsRebuild(
          column.place(),
          "%s may already hold NULLs in %s, so it cannot become NOT NULL."
              .formatted(definition.name(), column.name()));
    }
  }

  /** These columns, with the partitioning, comments and properties that the definition gives. */
  public TableShape shape(StructType columns) {
    Stream.concat(definition.partitionBy().stream(), definition.clusterBy().stream())
        .filter(name -> !columns.has(name))
        .findFirst()
        .ifPresent(
            name -> {
              throw new DefinitionException(
                  definition.place(),
                  definition.name()
                      + " is partitioned or clustered by "
                      + name
                      + ", which is not one of its columns."
                      + NearestName.hint(name, columns.names()));
            });
    checkPartitioning(columns);
    for (String name : definition.clusterBy()) {
      if (columns.field(columns.indexOf(name)).type() == Primitive.VARIANT) {
        throw new DefinitionException(
            definition.place(),
            "%s cannot be clustered by %s: a VARIANT has no order. Select a value from it, and cast that."
                .formatted(definition.name(), name));
      }
    }
    Set<String> notNull = new HashSet<>();
    Map<String, String> comments = new HashMap<>();
    Map<String, JsonObject> duties = new HashMap<>();
    for (ColumnDefinition column : definition.columns()) {
      if (column.notNull()) {
        requireNeverNullable(column);
        notNull.add(column.name());
      }
      ColumnDefinition.Numbering numbering = column.identity();
      if (numbering != null) {
        duties.put(
            column.name(),
            RowDuties.identity(numbering.start(), numbering.step(), numbering.byDefault()));
      }
      if (column.comment() != null) {
        comments.put(column.name(), column.comment());
      }
    }
    Map<String, String> properties;
    try {
      properties = new HashMap<>(TableProperties.checked(definition.properties()));
    } catch (DefinitionException refused) {
      throw new DefinitionException(definition.place(), String.valueOf(refused.getMessage()));
    }
    if (rebuild() || definition.kind() == TableDefinition.Kind.MATERIALIZED_VIEW) {
      Snapshot old = managed == null ? null : managed.snapshot();
      SqlSettings.DEFAULT
          .asProperties()
          .forEach(
              (name, usual) -> {
                // A property stays unless it is given another value.
                if (old != null && old.metadata().properties().containsKey(name)) {
                  properties.putIfAbsent(name, usual);
                }
              });
    }
    Registry.SETTINGS.forEach(properties::remove); // They may hold credentials.
    properties.putAll(Clustering.clusterBy(definition.clusterBy()));
    return TableShape.of(columns)
        .withPartitionColumns(
            definition.partitionBy().stream()
                .map(name -> columns.field(columns.indexOf(name)).name())
                .toList())
        .withNotNull(notNull)
        .withColumnDuties(duties)
        .withComments(definition.comment(), comments)
        .withProperties(properties);
  }

  private void checkPartitioning(StructType columns) {
    List<String> names = definition.partitionBy();
    Snapshot current =
        definition.kind() == TableDefinition.Kind.MATERIALIZED_VIEW ? null : current();
    List<String> stored = current == null ? names : current.metadata().partitionColumns();
    String problem = null;
    if (names.stream()
        .anyMatch(name -> !TypeRules.isAtomic(columns.field(columns.indexOf(name)).type()))) {
      problem =
          "a struct, an array, a map or a VARIANT names no folder. Use a column of a simple type.";
    } else if (names.size() == columns.size()) {
      problem = "that leaves no column for its files. Leave one out.";
    } else if (!names.isEmpty() && !stored.toString().equalsIgnoreCase(names.toString())) {
      throw Problems.needsRebuild(
          definition.place(),
          "%s cannot be partitioned by %s: it is partitioned by %s."
              .formatted(definition.name(), names, stored));
    }

    if (problem != null && !names.isEmpty()) {
      throw new DefinitionException(
          definition.place(),
          definition.name() + " cannot be partitioned by " + names + ": " + problem);
    }
  }
}
