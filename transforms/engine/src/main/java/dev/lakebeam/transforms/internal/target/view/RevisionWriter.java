package dev.lakebeam.transforms.internal.target.view;

import dev.lakebeam.delta.internal.data.ChangeFeed;
import dev.lakebeam.delta.internal.data.ChangeWriter;
import dev.lakebeam.delta.internal.data.DataWriter;
import dev.lakebeam.delta.internal.data.TableFiles;
import dev.lakebeam.delta.internal.data.TableScan;
import dev.lakebeam.delta.internal.data.WriteBudget;
import dev.lakebeam.delta.internal.log.AddFile;
import dev.lakebeam.delta.internal.log.FileChanges;
import dev.lakebeam.delta.internal.log.Metadata;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.delta.internal.log.TableChange;
import dev.lakebeam.delta.internal.upkeep.RowRemoval;
import dev.lakebeam.sdk.internal.definition.TableDefinition;
import dev.lakebeam.sdk.internal.expr.ColumnRef;
import dev.lakebeam.sdk.internal.query.exec.PlanRunner;
import dev.lakebeam.sdk.internal.query.maintain.Algebra;
import dev.lakebeam.sdk.internal.query.maintain.KeySet;
import dev.lakebeam.sdk.internal.query.plan.Columns;
import dev.lakebeam.sdk.internal.source.Counts;
import dev.lakebeam.sdk.internal.source.RowSink;
import dev.lakebeam.sdk.internal.source.Scan;
import dev.lakebeam.sdk.internal.source.Slice;
import dev.lakebeam.sdk.internal.source.Slices;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.sdk.internal.work.Task;
import dev.lakebeam.sdk.internal.work.Work;
import dev.lakebeam.transforms.internal.target.Destination;
import dev.lakebeam.transforms.internal.target.Quarantine;
import dev.lakebeam.transforms.internal.target.Tally;
import dev.lakebeam.transforms.internal.target.TallySink;
import dev.lakebeam.transforms.internal.target.Written;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/** Writes a {@link Revision}: the table's new files, its change feed and its quarantine. */
public record RevisionWriter(Destination destination, String flow, Revision revision)
    implements Serializable {
  private static final long TASK_BYTES = 32L << 20;

  /** Those of a quarantine's own columns that are the same whenever a record is rejected. */
  private static final Set<String> IDENTIFYING = Set.of("_violations", "_raw");

  /** Among the counts, those of a view's rules are net of the rows that went. */
  public Work<Written> write() throws IOException {
    TableChange base = revision.base();
    Location table = base.table();
    Metadata metadata = base.metadata();
    Counts moved =
        Counts.NONE
            .plus(Counts.WRITTEN, revision.added().rows())
            .plus(Counts.DELETED, revision.removedRows());
    return files(revision.added().plan().source(), table, metadata)
        .then(
            added -> withFeed(revision.removed().plus(FileChanges.adding(added)), table, metadata))
        .then(changes -> RowRemoval.settle(table, metadata, changes, List.of()))
        .then(
            changes ->
                quarantine(metadata)
                    .map(
                        kept ->
                            new Written(
                                base.with(changes),
                                Map.of(),
                                kept.changes,
                                Map.of(flow, moved.plus(kept.counts)))));
  }

  private static Work<List<AddFile>> files(Source rows, Location table, Metadata metadata)
      throws IOException {
    List<Task<List<AddFile>>> tasks = new ArrayList<>();
    for (Slice slice : Slices.pack(rows.slices(Scan.all(rows)), TASK_BYTES)) {
      tasks.add(
          shuffle -> {
            try (DataWriter writer = new DataWriter(table, metadata, new WriteBudget())) {
              slice.read(RowSink.rowsOnly(writer));
              return writer.finish();
            }
          });
    }
    return Work.parallel(tasks).map(each -> each.stream().flatMap(List::stream).toList());
  }

  /**
   * Without change files, other readers would take a copied file's rows for deleted and inserted.
   */
  private static Work<FileChanges> withFeed(FileChanges changes, Location table, Metadata metadata)
      throws IOException {
    if (!metadata.hasChangeFeed() || changes.deletions().isEmpty()) {
      return Work.done(changes);
    }
    Source rows =
        TableScan.of(
            new TableFiles(table, metadata),
            StructType.of(ChangeWriter.CHANGE_TYPE),
            ChangeFeed.of(table, changes));
    int[] own = IntStream.range(0, metadata.schema().size()).toArray();
    List<Task<FileChanges>> tasks = new ArrayList<>();
    for (Slice slice : rows.slices(Scan.all(rows))) {
      tasks.add(
          shuffle -> {
            try (ChangeWriter writer = new ChangeWriter(table, metadata, new WriteBudget())) {
              slice.read(
                  RowSink.rowsOnly(
                      batch -> writer.write(batch.select(own), batch.column(own.length))));
              return FileChanges.feeding(writer.finish());
            }
          });
    }
    return Work.parallel(tasks).map(feed -> changes.plus(FileChanges.sum(feed)));
  }

  private record Quarantined(List<TableChange> changes, Counts counts) implements Serializable {}

  private Work<Quarantined> quarantine(Metadata metadata) throws IOException {
    Revision.Rejected rejected = revision.rejected();
    boolean isView = destination.definition().kind() == TableDefinition.Kind.MATERIALIZED_VIEW;
    Quarantine added =
        Quarantine.plan(Reviser.as(destination, rejected.replacing()), metadata.schema());
    return Work.both(tally(rejected.fresh(), added), tally(rejected.retracted(), added), List::of)
        .then(
            both -> {
              Tally fresh = both.get(0);
              Tally retracted = both.get(1);
              Counts counts =
                  isView ? fresh.counts().plus(ruleCounts(retracted.counts(), -1)) : fresh.counts();
              Work<List<TableChange>> changes =
                  rejected.keeping() || retracted.quarantined().isEmpty()
                      ? added.without(fresh, retracted.quarantined()).map(added::changes)
                      : without(retracted, fresh, added);
              return changes.map(all -> new Quarantined(all, counts));
            });
  }

  /** Only the counts of rows that kept or broke a rule, multiplied. */
  public static Counts ruleCounts(Counts counts, long factor) {
    Map<String, Long> rules = new LinkedHashMap<>(counts.totals());
    rules
        .keySet()
        .removeIf(
            name ->
                !name.startsWith(Counts.PASSED_PREFIX) && !name.startsWith(Counts.FAILED_PREFIX));
    rules.replaceAll((name, count) -> factor * count);
    return new Counts(rules);
  }

  private static Work<Tally> tally(List<Slice> notes, Quarantine quarantine) throws IOException {
    List<Task<Tally>> tasks = new ArrayList<>();
    for (Slice slice : Slices.pack(notes, TASK_BYTES)) {
      tasks.add(
          shuffle -> {
            try (TallySink sink = quarantine.open()) {
              slice.read(sink.withRows(rows -> {}));
              return sink.finish();
            }
          });
    }
    return Work.parallel(tasks).map(Tally::sum);
  }

  /** Writes the quarantine anew, with the new rejects and without those of the rows that went. */
  private Work<List<TableChange>> without(Tally retracted, Tally fresh, Quarantine quarantine)
      throws IOException {
    TableChange change = quarantine.changes(retracted).get(0);
    Location location = change.table();
    Metadata metadata = change.metadata();
    TableFiles files = new TableFiles(location, metadata);
    Snapshot base = change.base();
    Algebra algebra = new Algebra(new PlanRunner(destination.scratch()), 0, Long.MAX_VALUE);
    RowFinder finder =
        new RowFinder(
            files,
            Columns.concat(base == null ? List.of() : base.files(), fresh.quarantined()),
            algebra);
    List<ColumnRef> compared =
        finder.columns().stream()
            .filter(column -> !column.name().startsWith("_") || IDENTIFYING.contains(column.name()))
            .toList();
    return algebra
        .stage(List.of(new RowFinder(files, retracted.quarantined(), algebra).rows()), compared)
        .then(sought -> finder.any(sought, compared))
        .then(gone -> KeySet.of(gone.parts(), algebra.position(), algebra))
        .then(gone -> algebra.runner().result(gone.outside(finder.rows()), finder.columns()))
        .then(left -> files(left, location, metadata))
        .map(
            written ->
                List.of(
                    TableChange.to(location, base)
                        .withShape(change.shape())
                        .overwriting()
                        .adding(written)));
  }
}
