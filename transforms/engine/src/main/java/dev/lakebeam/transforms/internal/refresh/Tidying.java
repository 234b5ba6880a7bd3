package dev.lakebeam.transforms.internal.refresh;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lakebeam.delta.internal.log.DeltaLog;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.delta.internal.log.TableProperties;
import dev.lakebeam.delta.internal.managed.CleanUp;
import dev.lakebeam.delta.internal.managed.FlowRecord;
import dev.lakebeam.delta.internal.upkeep.Optimize;
import dev.lakebeam.sdk.TableOutcome;
import dev.lakebeam.sdk.internal.definition.PipelineDefinition;
import dev.lakebeam.sdk.internal.definition.TableDefinition;
import dev.lakebeam.sdk.internal.source.Counts;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.storage.Requests;
import dev.lakebeam.sdk.internal.storage.Storage;
import dev.lakebeam.sdk.internal.work.Work;
import dev.lakebeam.transforms.internal.publish.CopyLedger;
import dev.lakebeam.transforms.internal.target.Lake;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Compacts what a refresh wrote to and deletes what has expired, when due. It changes no row. */
public final class Tidying {
  public static final int ROUNDS = Optimize.ROUNDS;

  private static final Logger LOG = LoggerFactory.getLogger(Tidying.class);

  /** Each table then decides for itself whether its own sweep is due. */
  private static final Duration BETWEEN_ROUNDS = Duration.ofHours(6);

  private Tidying() {}

  /**
   * Cleans up a pipeline's tables, those that nothing commits to included. Call it at the end of
   * every run, when streams have read all that they can: as a rule it costs two look-ups. A problem
   * is only logged.
   */
  public static void sweep(PipelineDefinition pipeline, Lake lake) {
    sweep(pipeline, lake, System.currentTimeMillis());
  }

  /** As {@link #sweep(PipelineDefinition, Lake)}, with the time given. */
  public static void sweep(PipelineDefinition pipeline, Lake lake, long now) {
    CopyLedger copies = new CopyLedger(lake, Sources.hadoopSettings(pipeline.settings()));
    CleanUp.attempt(
        lake.root(),
        () -> {
          new Erasures(lake).sweep(copies, now);
          for (TableDefinition table : pipeline.tables()) {
            updateIceberg(table, lake, copies);
          }
          String name = UUID.nameUUIDFromBytes(pipeline.name().getBytes(UTF_8)).toString();
          if (CleanUp.claimSweep(lake.own("sweeps").resolve(name), now, BETWEEN_ROUNDS)) {
            List<Location> tables = allTables(pipeline, lake, copies);
            Requests.makeAll(
                tables,
                tables.size() > Requests.AT_ONCE,
                table -> {
                  CleanUp.attempt(table, () -> CleanUp.cleanOwnTable(table, now));
                  return table;
                });
          }
        });
  }

  /** A crash, or another engine's commit, leaves Iceberg's metadata behind the log. */
  private static void updateIceberg(TableDefinition table, Lake lake, CopyLedger copies)
      throws IOException {
    if (table.properties().keySet().stream().anyMatch(TableProperties.FORMATS::equalsIgnoreCase)) {
      foldersOf(table, lake).forEach(CleanUp::afterCommit);
      copies.foldersOf(copy -> copy.writer().equals(table.name())).forEach(CleanUp::afterCommit);
    }
  }

  private static List<Location> allTables(PipelineDefinition pipeline, Lake lake, CopyLedger copies)
      throws IOException {
    List<Location> tables =
        new ArrayList<>(copies.foldersOf(copy -> copy.pipeline().equals(pipeline.name())));
    for (TableDefinition table : pipeline.tables()) {
      tables.addAll(foldersOf(table, lake));
      tables.add(lake.table(Lake.quarantineOf(table.name())));
    }
    return tables;
  }

  /** The table's folder, or those of its routes. */
  private static List<Location> foldersOf(TableDefinition table, Lake lake) throws IOException {
    String pattern = table.name();
    if (!table.isMultiplexed()) {
      return List.of(lake.table(pattern));
    }
    Location folder = lake.table(Lake.quarantineOf(pattern)).parent();
    List<Location> all =
        folder.list().stream()
            .filter(Storage.Entry::folder)
            .map(it -> folder.resolve(it.name()))
            .toList();
    List<Boolean> owned =
        Requests.makeAll(
            all, all.size() > Requests.AT_ONCE, it -> pattern.equals(FlowRecord.ownerOf(it)));
    return IntStream.range(0, all.size()).filter(owned::get).mapToObj(all::get).toList();
  }

  /** The tables that the refresh behind an outcome may have added files to. */
  public static List<Location> tablesOf(TableOutcome outcome, Lake lake) {
    List<Location> tables = new ArrayList<>();
    if (!outcome.counts().isEmpty() && !outcome.table().contains("{")) {
      tables.add(lake.table(outcome.table()));
    }
    if (outcome.count(Counts.QUARANTINED) > 0) {
      tables.add(lake.table(Lake.quarantineOf(outcome.table())));
    }
    return tables;
  }

  /** Gives whether it went well. The rows are committed either way, so a problem is only logged. */
  public static Work<Boolean> of(Location table) throws IOException {
    return Work.done(table)
        .then(
            location -> {
              Snapshot snapshot = new DeltaLog(location).latest();
              return snapshot == null
                  ? Work.done(true)
                  : Optimize.automatic(snapshot).map(result -> true);
            })
        .recover(
            problem -> {
              LOG.warn("{} was not compacted: {}", table, problem.getMessage());
              return Work.done(false);
            });
  }
}
