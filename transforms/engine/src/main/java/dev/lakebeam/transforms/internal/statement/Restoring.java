package dev.lakebeam.transforms.internal.statement;

import dev.lakebeam.delta.internal.data.Undone;
import dev.lakebeam.delta.internal.log.DeltaLog;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.delta.internal.managed.Section;
import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.internal.json.JsonObject;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.transforms.internal.refresh.KeptTable;
import dev.lakebeam.transforms.internal.refresh.StoredTables;
import dev.lakebeam.transforms.internal.refresh.TableInput;
import dev.lakebeam.transforms.internal.target.Lake;
import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Puts tables back, and with them those that streamed what is undone. What is left to do can always
 * be read from storage: it is the tables whose streams stand at an undone version.
 */
record Restoring(Unfinished unfinished) {
  /** The rollbacks given, and those that they bring about. Throws if any cannot be done. */
  List<Rollback> plan(List<Rollback> first) throws IOException {
    Lake lake = unfinished.lake();
    Map<String, WayBack> heads = restoredBefore(lake);
    Map<Location, Rollback> all = new LinkedHashMap<>();
    first.forEach(rollback -> add(rollback, all, heads));
    Rollback.Stranded stranded = sections -> isStranded(sections, heads);
    List<KeptTable> readers = KeptTable.in(lake);
    for (boolean grew = true; grew; ) {
      grew = false;
      for (KeptTable reader : readers) {
        Rollback sofar = all.get(reader.folder());
        if (stranded.test(sofar == null ? reader.sections() : sofar.sections())) {
          (reader.mirrorsDatabase()
                  ? Rollback.ofMirrors(reader, lake)
                  : List.of(Rollback.until(stranded, reader, sofar, lake)))
              .forEach(rollback -> add(rollback, all, heads));
          grew = true;
        }
      }
    }
    for (Rollback rollback : all.values()) {
      rollback.check();
    }
    return List.copyOf(all.values());
  }

  /** Gives all that was put back, which a refresh at the same time may have added to. */
  List<Rollback> carryOut(List<Rollback> planned) throws IOException {
    return unfinished.carryOut(
        Unfinished.Kind.RESTORE,
        new JsonObject(),
        () -> {
          for (Rollback rollback : planned) {
            commit(rollback);
          }
          return Stream.concat(planned.stream(), finish().stream()).toList();
        });
  }

  List<Rollback> finish() throws IOException {
    List<Rollback> left = plan(List.of());
    for (Rollback rollback : left) {
      commit(rollback);
    }
    return left;
  }

  private void commit(Rollback rollback) throws IOException {
    // The old files may hold what was erased since.
    List<Erasing.Step> again =
        rollback.keeper().erasures().stream()
            .map(order -> new Erasing.Step(rollback.keeper(), order))
            .toList();
    new Erasing(unfinished)
        .carryOutAfter(
            again,
            Set.of(),
            () -> Unfinished.untilItWins(() -> rollback.commit(unfinished.lake())));
  }

  /** By id, the tables that were ever put back, as they stand. */
  private static Map<String, WayBack> restoredBefore(Lake lake) throws IOException {
    Map<String, WayBack> heads = new HashMap<>();
    for (Map.Entry<String, Location> table : StoredTables.all(lake).entrySet()) {
      Snapshot latest = readable(table.getValue());
      if (latest != null && latest.mark(Undone.MARK) != Snapshot.NO_MARK) {
        heads.put(
            latest.metadata().id(), new WayBack(table.getKey(), latest, latest, latest.version()));
      }
    }
    return heads;
  }

  private static void add(
      Rollback rollback, Map<Location, Rollback> all, Map<String, WayBack> heads) {
    all.put(rollback.keeper().folder(), rollback);
    rollback.ways().forEach(way -> heads.put(way.latest().metadata().id(), way));
  }

  private static boolean isStranded(Map<String, Section> sections, Map<String, WayBack> heads)
      throws IOException {
    for (TableInput input : TableInput.in(sections)) {
      WayBack head = heads.get(input.position().tableId());
      if (input.isStream() && head != null && head.undoes(input.position().version())) {
        return true;
      }
    }
    return false;
  }

  /** A table that cannot be read was not put back from here. */
  private static @Nullable Snapshot readable(Location table) throws IOException {
    try {
      return new DeltaLog(table).latest();
    } catch (DataException unreadable) {
      return null;
    }
  }
}
