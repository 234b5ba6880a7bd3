package dev.lakebeam.transforms.internal.statement;

import static java.util.Objects.requireNonNull;

import dev.lakebeam.delta.internal.data.Undone;
import dev.lakebeam.delta.internal.log.DeltaLog;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.delta.internal.log.TableChange;
import dev.lakebeam.delta.internal.log.TableProperties;
import dev.lakebeam.delta.internal.managed.ManagedTable;
import dev.lakebeam.delta.internal.upkeep.Optimize;
import dev.lakebeam.delta.internal.upkeep.RowEdit;
import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.definition.TableNames;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.json.JsonObject;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.sdk.internal.work.Work;
import dev.lakebeam.transforms.internal.refresh.ErasedState;
import dev.lakebeam.transforms.internal.refresh.ErasedTotals;
import dev.lakebeam.transforms.internal.refresh.Erasure;
import dev.lakebeam.transforms.internal.refresh.Erasures;
import dev.lakebeam.transforms.internal.refresh.FlowState;
import dev.lakebeam.transforms.internal.refresh.KeptTable;
import dev.lakebeam.transforms.internal.refresh.Provenance;
import dev.lakebeam.transforms.internal.refresh.StoredTables;
import dev.lakebeam.transforms.internal.refresh.TableInput;
import dev.lakebeam.transforms.internal.target.Lake;
import dev.lakebeam.transforms.internal.target.cdc.ErasedEvents;
import dev.lakebeam.transforms.internal.target.cdc.HandEdits;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Takes erased values out of tables, their state and their quarantines, and leaves the order with
 * each.
 */
record Erasing(Unfinished unfinished) {
  /**
   * What one table or multiplexed flow has to do.
   *
   * @param order null for a view, which is only marked to be computed anew
   */
  record Step(KeptTable keeper, @Nullable Erasure order) {
    /** By name, those of the keeper's tables that it is about. */
    Map<String, Snapshot> tables(Lake lake) throws IOException {
      Map<String, Snapshot> tables = keeper.tables(lake);
      if (order != null && order.route() != null) {
        tables.keySet().retainAll(Set.of(order.route().table(), Lake.quarantineOf(keeper.name())));
      }
      // A quarantine may hold the record whole, where its table took only other columns.
      tables
          .entrySet()
          .removeIf(
              table ->
                  order != null
                      && !table.getKey().equals(Lake.quarantineOf(keeper.name()))
                      && order.columns().stream().noneMatch(table.getValue().schema()::has));
      return tables;
    }
  }

  /** Throws if a table would refuse. */
  void check(Step step) throws IOException {
    for (Map.Entry<String, Snapshot> table :
        step.order == null
            ? Set.<Map.Entry<String, Snapshot>>of()
            : step.tables(unfinished.lake()).entrySet()) {
      table.getValue().checkWritable();
      if (table.getValue().metadata().isAppendOnly()) {
        throw new DataException(
            "%s takes no deletes. First run ALTER TABLE %s SET TBLPROPERTIES (%s = false)."
                .formatted(
                    table.getKey(), TableNames.sql(table.getKey()), TableProperties.APPEND_ONLY));
      }
    }
  }

  /**
   * Writes the steps down, does what must come first, and gives the rows erased from each table.
   *
   * @param totals the running aggregates among them that only a full refresh rids of the rows
   */
  Map<String, Long> carryOutAfter(List<Step> steps, Set<String> totals, Unfinished.Attempt<?> first)
      throws IOException {
    if (steps.isEmpty()) {
      first.run();
      return Map.of();
    }
    JsonObject entry =
        new JsonObject()
            .put("steps", steps.stream().map(this::toJson).toList())
            .put("totals", List.copyOf(totals));
    return unfinished.carryOut(
        Unfinished.Kind.ERASE,
        entry,
        () -> {
          first.run();
          return finish(entry);
        });
  }

  Map<String, Long> finish(JsonObject entry) throws IOException {
    Map<String, Long> erased = new LinkedHashMap<>();
    List<Location> changed = new ArrayList<>();
    List<KeptTable> totals = new ArrayList<>();
    for (JsonObject step : entry.list("steps", JsonObject.class)) {
      KeptTable keeper =
          new KeptTable(
              step.string("name"),
              unfinished.follow(step.string("folder")),
              step.flag("multiplexed", false),
              Map.of());
      Erasure order = step.has("order") ? Erasure.of(step.object("order")) : null;
      Unfinished.untilItWins(() -> leave(order, keeper));
      for (Map.Entry<String, Snapshot> table :
          new Step(keeper, order).tables(unfinished.lake()).entrySet()) {
        Location folder = table.getValue().table();
        if (order != null) {
          erased.merge(
              table.getKey(),
              Unfinished.untilItWins(
                  () -> unfinished.runner().finish(withdraw(folder, order), ErasedEvents.ROUNDS)),
              Long::sum);
          erased.merge(
              table.getKey(),
              Unfinished.untilItWins(
                  () ->
                      unfinished
                          .runner()
                          .finish(
                              erase(folder, order, keeper.isMultiplexed()),
                              RowEdit.ROUNDS + HandEdits.ROUNDS)),
              Long::sum);
          Unfinished.untilItWins(() -> unfinished.runner().finish(purge(folder), Optimize.ROUNDS));
        } else {
          Unfinished.untilItWins(() -> markHoldingErased(folder));
        }
        changed.add(folder);
      }
      if (entry.list("totals", String.class).contains(keeper.name())) {
        totals.add(keeper);
      }
      if (!keeper.isMultiplexed() && !changed.contains(keeper.folder())) {
        // A table without the column may have had the values in its state.
        new Erasures(unfinished.lake()).note(keeper.folder());
      }
    }
    // Only now have all their inputs let go of the rows.
    for (KeptTable table : totals) {
      Unfinished.untilItWins(() -> ErasedTotals.mark(table, true));
    }
    passOver(changed);
    for (Location folder : changed) {
      new Erasures(unfinished.lake()).note(folder);
    }
    return erased;
  }

  /** Readers come after what they read, so that the commit which moves one is passed in turn. */
  private void passOver(List<Location> tables) throws IOException {
    List<KeptTable> readers = KeptTable.in(unfinished.lake());
    for (Location folder : tables) {
      Snapshot table = requireNonNull(new DeltaLog(folder).latest());
      for (KeptTable reader : readers) {
        if (reader.inputs().stream().anyMatch(input -> input.isStream() && input.reads(table))) {
          Unfinished.untilItWins(
              () -> {
                reader.edit((sections, stateFolder) -> TableInput.passErasures(table, sections));
                return true;
              });
        }
      }
    }
  }

  private JsonObject toJson(Step step) {
    return new JsonObject()
        .put("name", step.keeper.name())
        .put("folder", unfinished.pathTo(step.keeper.folder()))
        .put("multiplexed", step.keeper.isMultiplexed())
        .put("order", step.order == null ? null : step.order.toJson());
  }

  /** From this commit on no refresh adds such a row, as one that is under way loses to it. */
  private boolean leave(@Nullable Erasure order, KeptTable keeper) throws IOException {
    if (!keeper.isMultiplexed() && StoredTables.sectionsOf(keeper.folder()).isEmpty()) {
      return false;
    }
    keeper.edit(
        (sections, stateFolder) -> {
          Provenance provenance = Provenance.in(sections);
          if (provenance != null && provenance.isView()) {
            sections.putAll(FlowState.outdated(sections));
          } else if (order != null) {
            ErasedState.erase(order, sections, stateFolder, unfinished.runner());
          }
          List<Erasure> orders = new ArrayList<>(Erasure.in(sections, stateFolder));
          if (order != null && orders.stream().noneMatch(other -> other.covers(order))) {
            orders.add(order);
            sections.put(Erasure.SECTION, Erasure.store(orders, stateFolder));
          }
        });
    return true;
  }

  private static Work<Long> withdraw(Location folder, Erasure order) throws IOException {
    return ErasedEvents.withdraw(
        ManagedTable.open(folder),
        column -> order.columns().stream().anyMatch(column::has) ? order.over(column) : null);
  }

  /** With {@code keptOut}, says that the flow which routes to the table leaves the rows out. */
  private static Work<Long> erase(Location folder, Erasure order, boolean keptOut)
      throws IOException {
    ManagedTable table = ManagedTable.open(folder);
    Snapshot before = requireNonNull(table.snapshot());
    return RowEdit.delete(before, before.metadata(), order.over(before.schema()))
        .then(
            rows -> {
              TableChange change = table.change();
              TableChange edit =
                  (table.sections().containsKey(Erasure.SECTION)
                          ? change
                          : change.withMark(Undone.ERASED_MARK, before.version()))
                      .with(rows.files())
                      .havingReadWholeTable()
                      .withOperation(Undone.ERASE, keptOut ? Map.of("keptOut", "true") : Map.of())
                      .withMetrics(Map.of("numDeletedRows", rows.rows()));
              StructType schema = before.schema();
              Map<String, Expression> byColumn = new TreeMap<>();
              order.columns().stream()
                  .filter(schema::has)
                  .forEach(
                      name -> byColumn.put(name, order.over(schema.select(schema.indexOf(name)))));
              // Only a quarantine, which has no state, is searched without having such a column.
              Work<Snapshot> committed =
                  byColumn.isEmpty()
                      ? Work.done(edit.commit())
                      : HandEdits.erase(table, edit, byColumn, table.sections());
              long count = rows.rows();
              return committed.map(after -> count);
            });
  }

  /** A view holds the rows until its next refresh, and so in this commit too. */
  private static Snapshot markHoldingErased(Location folder) throws IOException {
    Snapshot latest = requireNonNull(new DeltaLog(folder).latest());
    return TableChange.to(latest)
        .withOperation(Undone.ERASE, Map.of())
        .withMark(Undone.ERASED_MARK, latest.version() + 1)
        .commit();
  }

  /** A deletion vector only hides a row. */
  private static Work<Optimize.Result> purge(Location folder) throws IOException {
    return Optimize.purge(requireNonNull(new DeltaLog(folder).latest()), null, Place.NOWHERE);
  }
}
