package dev.lakebeam.transforms.internal.target.debezium;

import dev.lakebeam.sdk.internal.json.JsonObject;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Divides a table's records into eras. Positions order the records within an era. A new one starts
 * when the log goes back, as after a failover or a restore, and with a snapshot that names no
 * place.
 */
final class Timeline implements Serializable {
  private static final int MOST_STARTS = 16;

  /** Leaves numbers for the eras that only a partition which lags has seen. */
  private static final long ERA_STEP = 4096;

  private final Map<String, Mark> byPartition = new TreeMap<>();

  /** The first record of each recent era, for the partitions that lag. */
  private final List<Mark> starts = new ArrayList<>();

  private record Mark(long era, Reach reach) implements Serializable {
    static Mark of(JsonObject json) {
      return new Mark(json.number("era"), Reach.of(json));
    }

    JsonObject toJson() {
      return reach.toJson().put("era", era);
    }
  }

  /**
   * Where a stretch belongs.
   *
   * @param floor the position that its records follow if they have none
   * @param opens whether it is what ended the era before
   * @param mayHaveGap whether nothing shows that the new era starts where the last one stopped
   * @param laterEras by the time of their sending, those that other partitions started meanwhile
   */
  record Placement(
      long era,
      Position floor,
      boolean opens,
      boolean mayHaveGap,
      NavigableMap<Long, Long> laterEras)
      implements Serializable {
    /** The position of a record that was sent at a time. */
    Position of(Position given, long sent) {
      Map.Entry<Long, Long> later = laterEras.lowerEntry(sent);
      return later == null ? given.orAfter(floor).inEra(era) : given.inEra(later.getValue());
    }

    Position of(LogPoint point) {
      return of(point.position(), point.moment().sent());
    }

    boolean movesNothing() {
      return era == 0 && !floor.isPlaced() && laterEras.isEmpty();
    }
  }

  /** Starts from a table's highest position, where nothing else is known of its records. */
  void startAt(Position top) {
    Reach reach = new Reach();
    reach.top = top;
    starts.add(new Mark(0, reach));
  }

  /** For each partition, when its last record was sent. */
  Map<String, Long> lastSent() {
    Map<String, Long> times = new HashMap<>();
    byPartition.forEach((name, mark) -> times.put(name, mark.reach.last.sent()));
    return times;
  }

  /** The stretches without those that are only the tombstone of the delete before them. */
  List<Stretch> withoutEchoes(List<Stretch> stretches) {
    Map<String, Long> due = new HashMap<>();
    byPartition.forEach((name, mark) -> due.put(name, mark.reach.tombstoneDue));
    List<Stretch> kept = new ArrayList<>();
    for (Stretch stretch : stretches) {
      Long offset = due.put(stretch.partition(), stretch.reach().tombstoneDue);
      boolean alone = stretch.first().role() == LogPoint.Role.TOMBSTONE && stretch.changes() == 1;
      if (!alone
          || offset == null
          || !Tombstones.mayFollow(offset, stretch.first().moment().offset())) {
        kept.add(stretch);
      }
    }
    return kept;
  }

  /** Where each stretch belongs. Takes them in the order in which they were sent. */
  List<Placement> place(List<Stretch> stretches) {
    List<Placement> placements = stretches.stream().map(this::place).toList();
    for (int i = 0; i < stretches.size(); i++) {
      for (Mark start : starts) {
        Moment moment = start.reach.last;
        if (start.era > placements.get(i).era && moment.isBefore(stretches.get(i).reach().last)) {
          placements
              .get(i)
              .laterEras
              .merge(
                  Math.max(moment.sent(), stretches.get(i).first().moment().sent()),
                  start.era,
                  Math::max);
        }
      }
    }
    starts.subList(0, Math.max(0, starts.size() - MOST_STARTS)).clear();
    return placements;
  }

  /** Numbers the era that a stretch starts. A partition that is further on may have met it too. */
  private long open(long reached, Stretch stretch) {
    Reach start = new Reach();
    start.add(stretch.first());
    Mark next =
        starts.stream()
            .filter(mark -> mark.era > reached)
            .min(Comparator.comparingLong(Mark::era))
            .orElse(null);
    long era =
        next == null
            ? reached + ERA_STEP
            : start.goesOnIn(next.reach) ? next.era : (reached + next.era + 1) / 2;
    starts.removeIf(mark -> mark.era == era);
    starts.add(new Mark(era, start));
    starts.sort(Comparator.comparingLong(Mark::era));
    return era;
  }

  private Placement place(Stretch stretch) {
    Mark own = byPartition.get(stretch.partition());
    List<Mark> earlier =
        Stream.concat(starts.stream(), byPartition.values().stream())
            .filter(mark -> mark == own || mark.reach.last.isBefore(stretch.first().moment()))
            .toList();
    long reached = earlier.stream().mapToLong(Mark::era).max().orElse(0);
    // After a failover, records that are sent again may come before the first new one.
    boolean opens =
        earlier.stream()
            .anyMatch(
                mark ->
                    mark.era == reached
                        && (mark.reach.isLeftBy(stretch.first(), mark == own)
                            || (mark == own
                                && !stretch.last().isRead()
                                && mark.reach.isLeftBy(stretch.last(), true))));
    long era = opens ? open(reached, stretch) : reached;
    Position floor =
        earlier.stream()
            .filter(mark -> mark.era == era)
            .map(mark -> mark.reach.top)
            .max(Comparator.naturalOrder())
            .orElse(Position.NOWHERE);

    Reach reach = Reach.of(stretch.reach().toJson());
    if (own != null) {
      reach.follow(own.reach, own.era == era);
    }
    byPartition.put(stretch.partition(), new Mark(era, reach));
    // With GTIDs a connector goes on from the same transaction on any server.
    boolean gap =
        opens
            && own != null
            && !own.reach.inSnapshot
            && stretch.first().number() == 0
            && own.reach.isLeftBy(stretch.first(), true);
    return new Placement(era, floor, opens, gap, new TreeMap<>());
  }

  static Timeline of(JsonObject json) {
    Timeline timeline = new Timeline();
    JsonObject partitions = json.object("partitions");
    partitions
        .members()
        .keySet()
        .forEach(name -> timeline.byPartition.put(name, Mark.of(partitions.object(name))));
    json.list("starts", JsonObject.class).forEach(start -> timeline.starts.add(Mark.of(start)));
    return timeline;
  }

  JsonObject toJson() {
    JsonObject partitions = new JsonObject();
    byPartition.forEach((name, mark) -> partitions.put(name, mark.toJson()));
    return new JsonObject()
        .put("partitions", partitions)
        .put("starts", starts.stream().map(Mark::toJson).toList());
  }
}
