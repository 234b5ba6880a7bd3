package dev.lakebeam.transforms.internal.target.debezium;

import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.cdc.Events;
import dev.lakebeam.sdk.internal.source.RowSink;
import dev.lakebeam.sdk.internal.source.Slice;
import dev.lakebeam.sdk.internal.storage.Scratch;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.transforms.internal.target.cdc.MirrorTable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * A tombstone whose delete compaction has taken. It names no place in the log, and may have been
 * sent again. So it deletes at the place of its key's last change, which wins if it comes once
 * more.
 */
final class BareTombstone implements KeyHistory.Watcher {
  private static final int AT_ONCE = 50_000;

  private final String partition;
  private final Batch key;

  /** After all that was sent before it. */
  private final Position position;

  /** Tells the partition of the new events that are being shown. */
  private final AtomicReference<String> shown;

  private @Nullable Position last;
  private boolean lastDeletes;
  private boolean lastIsPartial;
  private boolean overtaken;

  private BareTombstone(
      String partition, Batch key, Position position, AtomicReference<String> shown) {
    this.partition = partition;
    this.key = key;
    this.position = position;
    this.shown = shown;
  }

  /** The events of some stretches, and the deletes that their tombstones stand for. */
  static Staged decide(
      Staged arrived,
      List<SourceTable.Placed> stretches,
      MirrorTable table,
      Scratch scratch,
      SourceTable source)
      throws IOException {
    List<BareTombstone> waiting = new ArrayList<>();
    List<Slice> deletes = new ArrayList<>();
    AtomicReference<String> shown = new AtomicReference<>("");
    Chunk decision =
        () -> {
          KeyHistory history = new KeyHistory(arrived);
          waiting.forEach(one -> history.watch(one.key, one));
          history.recall(table);
          for (SourceTable.Placed stretch : stretches) {
            shown.set(stretch.stretch().partition());
            history.read(stretch.events());
          }
          List<Batch> events = new ArrayList<>();
          waiting.forEach(one -> one.delete(source, events));
          waiting.clear();
          deletes.addAll(
              Staged.nothing(arrived.keys()).as(arrived.schema()).plus(events, scratch).parts());
        };
    for (SourceTable.Placed stretch : stretches) {
      for (Slice slice : stretch.tombstones().parts()) {
        slice.read(
            RowSink.rowsOnly(
                batch -> {
                  Batch keys = batch.select(arrived.keysIn(batch.schema()));
                  for (int row = 0; row < batch.size(); row++) {
                    int[] one = {row};
                    Position position = new KeyHistory.Sighting(batch.take(one)).position();
                    waiting.add(
                        new BareTombstone(
                            stretch.stretch().partition(), keys.take(one), position, shown));
                  }
                  if (waiting.size() >= AT_ONCE) {
                    decision.run();
                  }
                }));
      }
    }
    if (!waiting.isEmpty()) {
      decision.run();
    }
    return arrived.plus(StructType.EMPTY, deletes);
  }

  private interface Chunk {
    void run() throws IOException;
  }

  @Override
  public void see(KeyHistory.Sighting event, boolean remembered) {
    Position at = event.position();
    overtaken |= !remembered && partition.equals(shown.get()) && at.offset() > position.offset();
    if (at.compareTo(position) < 0 && (last == null || last.compareTo(at) < 0)) {
      last = at;
      lastDeletes = event.deletes();
      lastIsPartial = event.isPartial();
    }
  }

  private void delete(SourceTable source, List<Batch> events) {
    if (overtaken || lastDeletes) {
      return;
    }
    // With several partitions, the row may be yet to come from one that lags.
    if (last == null && source.hasOnePartition()) {
      return;
    }
    Position at =
        last == null
            ? position
            : new Position(
                last.log(),
                last.place(),
                last.live(),
                last.step(),
                Math.max(position.offset(), last.offset() + 1));
    if (last == null || lastIsPartial || at.offset() > position.offset()) {
      source.doubtIfSentAgain(partition, position);
    }
    events.add(ChangeBatch.event(key, at, Events.DELETE, List.of()));
  }
}
