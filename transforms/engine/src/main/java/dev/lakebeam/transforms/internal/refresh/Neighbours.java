package dev.lakebeam.transforms.internal.refresh;

import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.delta.internal.managed.FlowRecord;
import dev.lakebeam.delta.internal.managed.ManagedTable;
import dev.lakebeam.delta.internal.managed.Section;
import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.Remedy;
import dev.lakebeam.sdk.internal.Problems;
import dev.lakebeam.sdk.internal.definition.Owner;
import dev.lakebeam.sdk.internal.definition.TableNames;
import dev.lakebeam.sdk.internal.sql.ast.Relation;
import dev.lakebeam.sdk.internal.sql.ast.SqlText;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.transforms.internal.events.EventLog;
import dev.lakebeam.transforms.internal.target.Lake;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Refuses a run that would part a table from the pipeline, or the rows, that it belongs with. */
final class Neighbours {
  private Neighbours() {}

  /** Refuses a table that another pipeline or environment keeps. */
  static void checkOwner(TablePlan plan, @Nullable Provenance stored) {
    if (stored != null && stored.excludes(plan.owner())) {
      throw new DefinitionException(
          plan.definition().place(),
          "%s belongs to the pipeline %s. Give the table another name, target or storage, or take it over with ALTER TABLE %s SET OWNER TO %s."
              .formatted(
                  plan.name(),
                  Provenance.nameOf(stored.owner()),
                  TableNames.sql(plan.name()),
                  SqlText.name(Provenance.nameOf(plan.owner()))));
    }
  }

  /** Refuses to read an undeclared table that only this pipeline would keep current. */
  static void checkNotAbandoned(Relation.Table read, Location table, RefreshPlan plan)
      throws IOException {
    Owner reader = plan.pipeline().owner();
    Provenance stored =
        reader.equals(Owner.NOBODY) ? null : Provenance.in(StoredTables.sectionsOf(table));
    if (stored != null
        && (stored.belongsTo(reader)
            || (stored.isOfFirstFormat()
                && !NotedRuns.anotherDeclares(read.name(), plan.lake(), reader)
                && wasRefreshedBy(read.name(), plan.lake(), plan.pipeline().name())))) {
      throw new DefinitionException(
          read.place(),
          "%s is no longer declared, so nothing keeps it current. Declare it again, or read another table. If another pipeline has it now, or it is to stay as it is, say so with ALTER TABLE %s SET OWNER TO."
              .formatted(read.name(), TableNames.sql(read.name())));
    }
  }

  /** Refuses a new streaming table that is an undeclared one under another name. */
  static void checkNotRenamed(TablePlan plan) throws IOException {
    List<DeclaredStream> streams = DeclaredStream.of(plan);
    if (streams.isEmpty() || plan.remedies().contains(Remedy.ACCEPT_NEW_SOURCE)) {
      return;
    } else if (plan.definition().isMultiplexed()) {
      checkSamePattern(plan, streams);
      return;
    }
    checkSamePlace(plan);
    for (Map.Entry<String, Location> other :
        plan.owner().equals(Owner.NOBODY)
            ? Set.<Map.Entry<String, Location>>of()
            : StoredTables.undeclared(plan.lake()).entrySet()) {
      if (!StoredTables.sectionsOf(other.getValue()).isEmpty()
          && hasLeft(other.getKey(), ManagedTable.inspect(other.getValue()), streams, plan)) {
        String old = TableNames.sql(other.getKey());
        throw Problems.refused(
            "it is new, and has the sources of %s, which holds rows and is no longer declared. To keep those rows, run ALTER TABLE %s RENAME TO %s; to do without them, DROP TABLE %s; to have both tables, accept the new source."
                .formatted(other.getKey(), old, TableNames.sql(plan.name()), old),
            Remedy.ACCEPT_NEW_SOURCE);
      }
    }
  }

  private static boolean hasLeft(
      String name, ManagedTable table, List<DeclaredStream> streams, TablePlan plan)
      throws IOException {
    Provenance stored = Provenance.in(table.sections());
    Snapshot rows = table.snapshot();
    if (stored == null
        || rows == null
        || rows.fileCount() == 0
        || !(stored.belongsTo(plan.owner()) || stored.isOfFirstFormat())) {
      return false;
    }
    return overlaps(streams, table.sections(), table.stateFolder())
        && (stored.belongsTo(plan.owner()) || wasRefreshedBy(name, plan.lake(), plan.pipeline()));
  }

  /** PRIVATE and LOCATION decide where a table lies, and nothing moves it when they change. */
  private static void checkSamePlace(TablePlan plan) throws IOException {
    Lake undeclared = new Lake(plan.lake().root(), Set.of(), Map.of());
    Location found = StoredTables.locate(undeclared, plan.name());
    Provenance stored =
        found.equals(plan.folder()) ? null : Provenance.in(StoredTables.sectionsOf(found));
    if (stored != null && stored.belongsTo(plan.owner()) && !stored.isView()) {
      throw Problems.refused(
          "its rows lie in %s, and its definition now puts it in %s. Move that folder and its quarantine's, or accept the new source to start again there."
              .formatted(found, plan.folder()),
          Remedy.ACCEPT_NEW_SOURCE);
    }
  }

  private static void checkSamePattern(TablePlan plan, List<DeclaredStream> streams)
      throws IOException {
    for (KeptTable flow : KeptTable.flowsIn(plan.lake())) {
      Provenance stored = Provenance.in(flow.sections());
      if (stored != null
          && stored.belongsTo(plan.owner())
          && !plan.lake().declared().contains(flow.name())
          && overlaps(streams, flow.sections(), FlowRecord.inspect(flow.folder()).stateFolder())) {
        throw Problems.refused(
            "it is new, and has the sources of %s, which is no longer declared. Routed tables cannot be renamed: keep that name, or accept the new source to fill new tables from what it still holds."
                .formatted(flow.name()),
            Remedy.ACCEPT_NEW_SOURCE);
      }
    }
  }

  private static boolean overlaps(
      List<DeclaredStream> streams, Map<String, Section> sections, Location stateFolder)
      throws IOException {
    for (StoredStream old : StoredStream.in(sections)) {
      for (DeclaredStream stream : streams) {
        if (!old.hasLeft() && stream.overlaps(old, stateFolder)) {
          return true;
        }
      }
    }
    return false;
  }

  /** A table of an earlier release does not name its owner, but the event log does. */
  private static boolean wasRefreshedBy(String table, Lake lake, String pipeline)
      throws IOException {
    List<String> pipelines = new ArrayList<>();
    EventLog.of(lake)
        .read(
            (update, event) -> {
              if (table.equals(event.dataset()) && !pipelines.contains(update.pipeline())) {
                pipelines.add(update.pipeline());
              }
            });
    return pipelines.equals(List.of(pipeline));
  }
}
