package dev.lakebeam.transforms.internal.target.multiplex;

import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.internal.NearestName;
import dev.lakebeam.sdk.internal.definition.ColumnDefinition;
import dev.lakebeam.sdk.internal.definition.TableDefinition;
import dev.lakebeam.sdk.internal.source.Scan;
import dev.lakebeam.sdk.internal.source.Slice;
import dev.lakebeam.sdk.internal.source.Slices;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.sdk.internal.work.Work;
import dev.lakebeam.sdk.internal.work.Workers;
import dev.lakebeam.transforms.internal.target.Destination;
import dev.lakebeam.transforms.internal.target.Feed;
import dev.lakebeam.transforms.internal.target.Fitting;
import dev.lakebeam.transforms.internal.target.Quarantine;
import dev.lakebeam.transforms.internal.target.Tally;
import dev.lakebeam.transforms.internal.target.Target;
import dev.lakebeam.transforms.internal.target.Written;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Routes a flow's rows to the tables that their routing columns name. The first round reads the
 * source, once, and sorts its rows by table; {@link Routing} then writes a table at a time.
 */
public final class MultiplexTarget implements Target {
  private static final String MAX_TABLES = "pipelines.multiplex.maxTables";
  static final int DEFAULT_MAX_TABLES = 10_000;
  private static final long TASK_BYTES = 64L << 20;

  private final TableDefinition definition;
  private final RoutePattern pattern;
  private final int maxTables;
  private final long taskBytes;

  public MultiplexTarget(TableDefinition definition) {
    this(definition, TASK_BYTES);
  }

  /** A task sorts this many bytes, and writes up to twice as many to one table. */
  MultiplexTarget(TableDefinition definition, long taskBytes) {
    for (ColumnDefinition column : definition.columns()) {
      if (column.notNull()
          || column.defaultValue() != null
          || column.generated() != null
          || column.identity() != null
          || column.mask() != null) {
        throw new DefinitionException(
            column.place(),
            "NOT NULL, DEFAULT, GENERATED and MASK are not supported for multiplexed tables. Use a"
                + " constraint, or compute "
                + column.name()
                + " in the query.");
      }
    }
    this.definition = definition;
    this.taskBytes = taskBytes;
    pattern = RoutePattern.of(definition.name());
    String limit = definition.properties().get(MAX_TABLES);
    maxTables =
        limit == null
            ? DEFAULT_MAX_TABLES
            : (int) Math.min(Integer.MAX_VALUE, Long.parseLong(limit));
  }

  @Override
  public int rounds() {
    return 3;
  }

  @Override
  public boolean takesGuesses() {
    return true;
  }

  @Override
  public @Nullable StructType check(Destination destination, List<Feed> feeds) {
    for (Feed feed : feeds) {
      FlowColumns columns = new FlowColumns(definition, pattern, feed.rows().schema());
      RouteRules.bind(
          destination.rules(), columns.rowSchema(StructType.EMPTY), destination.environment());
    }
    return null;
  }

  @Override
  public Work<Written> write(Destination destination, List<Feed> feeds) throws IOException {
    return write(destination, feeds.get(0).rows(), null, Set.of());
  }

  /** As {@link #write(Destination, List)}, but some tables are replaced from the whole input. */
  public Work<Written> write(
      Destination destination, Source rows, @Nullable Source whole, Set<String> rebuilt)
      throws IOException {
    FlowColumns columns = new FlowColumns(definition, pattern, rows.schema());
    Quarantine quarantine = Quarantine.plan(destination, columns.quarantined());
    Map<String, Snapshot> replaced =
        destination.rebuild() || !rebuilt.isEmpty()
            ? Rebuild.replacedTables(
                destination, table -> destination.rebuild() || rebuilt.contains(table))
            : Map.of();
    RoutedTables tables = RoutedTables.load(destination);
    Set<String> existing = new HashSet<>(tables.ids().keySet());
    existing.addAll(replaced.keySet());
    Set<String> declared = new HashSet<>(destination.lake().declared());
    declared.add(definition.name());

    for (String table : rebuilt) {
      if (!existing.contains(table)) {
        throw new DefinitionException(
            definition.place(),
            "%s has made no table %s.%s"
                .formatted(definition.name(), table, NearestName.hint(table, existing)));
      }
    }
    PartWriter writer = new PartWriter(destination, columns, quarantine, rebuilt);
    Sorting sorting =
        new Sorting(writer, pattern, tables, declared, existing, maxTables, taskBytes);
    List<Slice> again =
        whole == null ? List.of() : Fitting.fit(whole.slices(Scan.all(whole)), rows.schema());
    return sorting
        .run(
            Slices.packFor(Workers.count(), rows.slices(Scan.all(rows)), taskBytes),
            Slices.pack(again, taskBytes))
        .then(
            sorted -> {
              Routing routing =
                  new Routing(
                      writer,
                      tables,
                      replaced,
                      Tally.sum(sorted.stream().map(Sorting.Sorted::tally).toList()));
              List<Part.Result> written = sorted.isEmpty() ? null : sorted.get(0).written();
              return written == null
                  ? routing.write(sorting.parts(sorted))
                  : routing.settle(written);
            });
  }
}
