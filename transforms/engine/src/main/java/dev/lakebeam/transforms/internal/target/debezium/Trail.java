package dev.lakebeam.transforms.internal.target.debezium;

import dev.lakebeam.sdk.internal.json.JsonObject;
import dev.lakebeam.sdk.internal.source.Rejects;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Follows one task's offsets in one partition. Compaction takes an insert under a shared key for
 * the sake of the other row's delete, so a delete whose transaction lacks records may hide a row.
 */
final class Trail {
  /** The most records that are kept for the quarantine. Further ones only give a notice. */
  private static final int MOST_RECORDS = 10_000;

  private final String partition;
  private final boolean compacted;
  private final long first;
  private final Map<Object, Suspect> suspects = new LinkedHashMap<>();
  private String firstTransaction = "";
  private boolean inFirstTransaction = true;
  private long last;
  private long sent = Moment.FIRST.sent();
  private String transaction = "";
  private boolean gapInTransaction;
  private boolean gapSinceChange;
  private boolean endsInDelete;

  /** What the records before the task must show to clear a suspect. */
  enum Alibi {
    NONE,
    NO_GAP,
    /** A tombstone's own delete. */
    DELETE
  }

  /**
   * A delete or a tombstone that may hide a row.
   *
   * @param source empty if it may be of any table of its topic
   */
  record Suspect(List<String> source, Moment moment, Alibi alibi, @Nullable Rejects record)
      implements Serializable {}

  /** How the records so far end. */
  record End(
      long offset,
      long sent,
      String transaction,
      boolean gapInTransaction,
      boolean gapSinceChange,
      boolean deletes)
      implements Serializable {
    static End at(long offset, boolean deletes) {
      return new End(offset, Moment.FIRST.sent(), "", false, false, deletes);
    }

    static End of(JsonObject json) {
      return new End(
          json.number("offset"),
          json.number("sent"),
          json.string("transaction"),
          json.flag("gapInTransaction", false),
          json.flag("gapSinceChange", false),
          json.flag("deletes", false));
    }

    JsonObject toJson() {
      return new JsonObject()
          .put("offset", offset)
          .put("sent", sent)
          .put("transaction", transaction)
          .put("gapInTransaction", gapInTransaction ? true : null)
          .put("gapSinceChange", gapSinceChange ? true : null)
          .put("deletes", deletes ? true : null);
    }
  }

  /** What a task has found, as far as it can tell without the records before its own. */
  record Part(
      String partition,
      boolean compacted,
      long first,
      String firstTransaction,
      boolean inFirstTransaction,
      End end,
      List<Suspect> suspects)
      implements Serializable {
    private boolean startsWithGap(End before) {
      return before.gapSinceChange || (compacted && first > before.offset + 1);
    }

    private boolean inheritsGap(End before) {
      return startsWithGap(before)
          || (before.gapInTransaction && before.transaction.equals(firstTransaction));
    }

    List<Suspect> suspectsAfter(End before) {
      List<Suspect> left = new ArrayList<>();
      for (Suspect suspect : suspects) {
        boolean cleared =
            switch (suspect.alibi) {
              case NONE -> false;
              case NO_GAP -> !inheritsGap(before);
              case DELETE -> before.deletes && Tombstones.mayFollow(before.offset + 1, first);
            };
        if (!cleared) {
          Moment moment = suspect.moment;
          left.add(
              new Suspect(
                  suspect.source,
                  moment.sent() == Moment.FIRST.sent()
                      ? new Moment(before.sent, moment.stamped(), moment.offset())
                      : moment,
                  Alibi.NONE,
                  suspect.record));
        }
      }
      return left;
    }

    End endAfter(End before) {
      boolean changeless = firstTransaction.isEmpty();
      return new End(
          end.offset,
          Math.max(before.sent, end.sent),
          changeless ? before.transaction : end.transaction,
          changeless
              ? before.gapInTransaction
              : end.gapInTransaction || (inFirstTransaction && inheritsGap(before)),
          end.gapSinceChange || (changeless && startsWithGap(before)),
          end.deletes);
    }
  }

  /** Takes whether the topic may be compacted. If not, a gap is a marker or an aborted record. */
  Trail(String partition, boolean compacted, long first) {
    this.partition = partition;
    this.compacted = compacted;
    this.first = first;
    last = first;
  }

  /** Goes on to the next record. */
  void reach(long offset) {
    gapSinceChange |= compacted && offset > last + 1;
    last = offset;
    endsInDelete = false;
  }

  /** Notes that the record is a change. */
  void change(Change change, Records records, int row) {
    LogPoint point = change.point();
    sent = point.moment().sent();
    endsInDelete = change.form().deletes();
    if (!endsInDelete && !suspects.isEmpty()) {
      // The key's row is known again.
      suspects.remove(ByteBuffer.wrap(records.keys().copy(row)));
    }
    LogPoint.Transaction current = point.transaction();
    if (current == null || point.role() == LogPoint.Role.REREAD) {
      return;
    }
    String id = current.id().toString();
    if (!id.equals(transaction)) {
      inFirstTransaction = firstTransaction.isEmpty();
      firstTransaction = inFirstTransaction ? id : firstTransaction;
      transaction = id;
      gapInTransaction = false;
    }
    gapInTransaction |= gapSinceChange;
    gapSinceChange = false;
    if (endsInDelete && (gapInTransaction || (inFirstTransaction && compacted))) {
      Alibi alibi = gapInTransaction ? Alibi.NONE : Alibi.NO_GAP;
      suspect(change.source(), point.moment(), alibi, records, row);
    }
  }

  /** Notes that the record is a tombstone whose delete the task has not had. */
  void tombstone(List<String> source, Records records, int row) {
    // It has no time of its own, and follows all that was sent at the time before it.
    Moment moment = new Moment(sent, Long.MAX_VALUE, last);
    suspect(source, moment, last == first ? Alibi.DELETE : Alibi.NONE, records, row);
  }

  private void suspect(List<String> source, Moment moment, Alibi alibi, Records records, int row) {
    if (suspects.size() < MOST_RECORDS) {
      Rejects record = records.rejects(new int[] {row}, MissingRecords.VIOLATION);
      suspects.put(
          ByteBuffer.wrap(records.keys().copy(row)), new Suspect(source, moment, alibi, record));
    } else {
      suspects.put(List.of(source, alibi), new Suspect(source, moment, alibi, null));
    }
  }

  Part finish() {
    return new Part(
        partition,
        compacted,
        first,
        firstTransaction,
        inFirstTransaction,
        new End(last, sent, transaction, gapInTransaction, gapSinceChange, endsInDelete),
        List.copyOf(suspects.values()));
  }
}
