package dev.lakebeam.transforms.internal.target.debezium;

import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.BatchSink;
import dev.lakebeam.sdk.internal.source.Rejects;
import dev.lakebeam.sdk.internal.source.RowSink;
import dev.lakebeam.sdk.internal.storage.Scratch;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * Sorts one task's records by table into scratch files. It rejects all that a merge could not take,
 * so that the flow's quarantine, which commits with the offsets, gets each such record once.
 */
final class Stager implements BatchSink, Closeable {
  /** The most moves that one task holds. Further ones are reported as incomplete. */
  private static final int MOST_MOVES = 10_000;

  /** Past this many, the records are in no order that could show an era. */
  private static final int MOST_STRETCHES = 10_000;

  private final Scratch scratch;
  private final MirrorNames names;
  private final EnvelopeReader reader;
  private final Tombstones tombstones;
  private final RowSink quarantine;
  private final Map<String, Map<List<String>, StretchWriter>> byPartition = new HashMap<>();
  private final List<Stretch> stretches = new ArrayList<>();
  private final Map<List<String>, Boolean> named = new HashMap<>();
  private final Map<String, Trail> trails = new HashMap<>();
  private final Set<String> uncompacted;
  private String partition = "";
  private Map<List<String>, StretchWriter> writers = new HashMap<>();
  private int moveCount;

  Stager(
      Scratch scratch,
      MirrorNames names,
      EnvelopeReader reader,
      Tombstones tombstones,
      Set<String> uncompacted,
      RowSink quarantine) {
    this.tombstones = tombstones;
    this.uncompacted = uncompacted;
    this.scratch = scratch;
    this.names = names;
    this.reader = reader;
    this.quarantine = quarantine;
  }

  @Override
  public void accept(Batch given) throws IOException {
    Records records = new Records(given);
    reader.open(records);
    Map<String, IntStream.Builder> rejected = new TreeMap<>();
    for (int record = 0; record < records.size(); record++) {
      if (!records.continuesPartition(record)) {
        partition = records.partition(record);
        writers = byPartition.computeIfAbsent(partition, name -> new HashMap<>());
      }
      Trail trail = trailAt(records.offset(record));
      try {
        List<? extends Event> events = reader.read(record);
        for (Event event : events == null ? tombstone(trail, records, record) : events) {
          if (events != null && event instanceof Change change) {
            trail.change(change, records, record);
          }
          add(event, records, record);
        }
      } catch (Unusable unusable) {
        rejected.computeIfAbsent(unusable.violation, name -> IntStream.builder()).add(record);
      }
    }
    for (StretchWriter writer : openWriters()) {
      writer.flush();
    }
    for (Map.Entry<String, IntStream.Builder> violation : rejected.entrySet()) {
      quarantine.reject(
          records.rejects(violation.getValue().build().toArray(), violation.getKey()));
    }
  }

  private Trail trailAt(long offset) {
    Trail trail = trails.get(partition);
    if (trail == null) {
      boolean compacted = !partition.isEmpty() && !uncompacted.contains(Records.topicOf(partition));
      trail = new Trail(partition, compacted, offset);
      trails.put(partition, trail);
    }
    trail.reach(offset);
    return trail;
  }

  private List<Change> tombstone(Trail trail, Records records, int record) {
    if (partition.isEmpty()
        || records.keys().isNull(record)
        || tombstones.isExpected(partition, records, record)) {
      return List.of();
    }
    Tombstones.Owner owner = tombstones.ownerOf(partition, writers.values());
    List<Change> deletes = owner == null ? List.of() : reader.tombstone(record, owner);
    trail.tombstone(deletes.isEmpty() ? List.of() : deletes.get(0).source(), records, record);
    return deletes;
  }

  private void add(Event event, Records records, int record) throws IOException, Unusable {
    if (event instanceof Change change
        && change.form().deletes()
        && change.point().role() != LogPoint.Role.TOMBSTONE) {
      tombstones.expect(partition, records, record);
    }
    StretchWriter writer = writerFor(event);
    try {
      writer.add(event);
      if (event instanceof Change change
          && change.movedFrom() != null
          && !change.unchanged().isEmpty()) {
        if (change.movedFrom().isEmpty() || ++moveCount > MOST_MOVES) {
          throw new Unusable(KeyMove.UNAVAILABLE);
        }
        writer.addMove(
            change, change.movedFrom(), records.rejects(new int[] {record}, KeyMove.UNAVAILABLE));
      }
    } catch (Unusable unusable) {
      writer.add(new Event.Rejected(event.source(), event.point(), unusable.violation));
      throw unusable;
    }
    if (event instanceof Event.Rejected rejected) {
      throw new Unusable(rejected.violation());
    }
  }

  private StretchWriter writerFor(Event event) throws IOException, Unusable {
    StretchWriter writer = writers.get(event.source());
    if (writer != null
        && !(event instanceof Change change && writer.hasOtherKey(change))
        && !(stretches.size() < MOST_STRETCHES && writer.mayEndAt(event.point()))) {
      return writer;
    } else if (writer != null) {
      stretches.add(writer.finish());
    } else if (event instanceof Change
        && !named.computeIfAbsent(event.source(), source -> names.of(source) != null)) {
      throw new Unusable(Rejects.NULL_ROUTE);
    }
    writer = new StretchWriter(event, partition, writer == null, scratch);
    writers.put(event.source(), writer);
    return writer;
  }

  private List<StretchWriter> openWriters() {
    return byPartition.values().stream().flatMap(open -> open.values().stream()).toList();
  }

  List<Trail.Part> trails() {
    return trails.values().stream().map(Trail::finish).toList();
  }

  List<Stretch> finish() throws IOException {
    for (StretchWriter writer : openWriters()) {
      stretches.add(writer.finish());
    }
    return stretches;
  }

  @Override
  public void close() throws IOException {
    for (StretchWriter writer : openWriters()) {
      writer.close();
    }
  }
}
