package dev.lakebeam.transforms.internal.target.debezium;

import static java.util.Objects.requireNonNull;

import dev.lakebeam.sdk.internal.batch.Batch;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * While a key's check is deferred, as in {@code SET id = id + 1}, a row can come to a key before
 * the one that had it leaves. The delete of the one must then spare the other. This follows a
 * stretch's transactions, and holds back the deletes that only the table's rows can explain.
 */
final class SharedKeys {
  static final String DOUBT = "rows shared a key, and the records do not tell which one stayed";

  static final String UNCHECKED =
      "too many rows were inserted and deleted at once to check whether any shared a deferred key";

  /** The most inserts of an unfinished transaction whose keys are looked up. */
  private static final int MOST_WATCHED = 500;

  private static final int MOST_CREATED = 200_000;
  private static final int MOST_HELD = 10_000;
  private static final Set<String> BLANKS =
      Set.of(
          "", "0", "0.0", "false", "AA==", "1970-01-01T00:00:00Z", "1970-01-01T00:00:00.000000Z");

  private final Map<List<@Nullable Object>, Created> created = new LinkedHashMap<>();
  private final List<HeldChange> held = new ArrayList<>();
  private @Nullable Object transaction;
  private boolean sawItsStart;
  private boolean sawSharing;
  private @Nullable Moment overflow;
  private Images images = Images.UNKNOWN;
  private Deferral deferral = Deferral.UNSEEN;
  private @Nullable Moment uncheckedPair;
  private final Map<String, Moment> unchecked = new HashMap<>();

  /**
   * A row that is new to its key.
   *
   * @param alone whether the key's earlier row is known to have left
   */
  private record Created(Change create, Position position, List<Change.Value> row, boolean alone) {
    boolean movedIn() {
      return !alone && create.movedFrom() != null;
    }
  }

  /**
   * A delete that may be of a row which its key no longer shows, or the arrival of a row at a key
   * that may be taken. An arrival is among the events too.
   *
   * @param row its values, as far as the record gives them
   * @param blank whether the delete, or the one that the arrival is held for, may have only its key
   */
  record HeldChange(
      boolean arrives,
      Batch key,
      Batch row,
      boolean blank,
      Position position,
      Moment moment,
      LogPoint.Transaction transaction)
      implements Serializable {
    HeldChange placed(Timeline.Placement placement) {
      return new HeldChange(
          arrives, key, row, blank, placement.of(position, moment.sent()), moment, transaction);
    }
  }

  /**
   * Whether deletes carry their rows' values. Those that do not have constants in their place.
   *
   * @param columns the names in one of them, and {@code values} its values, each as a hash
   */
  record Images(boolean whole, int columns, int values) implements Serializable {
    static final Images UNKNOWN = new Images(false, 0, 0);

    static Images of(Change delete) {
      List<Change.Value> rest =
          delete.values().stream()
              .filter(
                  value ->
                      !value.isPlaceholder()
                          && Change.Value.named(value.column(), delete.key()) == null)
              .toList();
      return rest.isEmpty()
          ? UNKNOWN
          : new Images(
              rest.stream()
                  .anyMatch(
                      value ->
                          value.json() != null
                              && value.type().absence() == ConnectType.Absence.NULL),
              rest.stream().map(Change.Value::column).toList().hashCode(),
              rest.stream().map(Change.Value::json).toList().hashCode());
    }

    Images plus(Images other) {
      boolean varied = columns == other.columns && values != other.values;
      return other.equals(UNKNOWN)
          ? this
          : new Images(whole || other.whole || varied, other.columns, other.values);
    }
  }

  /**
   * What is left to decide.
   *
   * @param unwatched unfinished transactions with too many inserts to hold
   * @param unchecked transactions that began earlier and have too many deletes to hold
   */
  record Held(
      List<HeldChange> changes,
      Images images,
      List<String> unwatched,
      Map<String, Moment> unchecked)
      implements Serializable {
    static final Held NONE = new Held(List.of(), Images.UNKNOWN, List.of(), Map.of());

    static Held concat(List<Held> all) {
      Map<String, Moment> unchecked = new HashMap<>();
      all.forEach(one -> unchecked.putAll(one.unchecked));
      return new Held(
          all.stream().flatMap(one -> one.changes.stream()).toList(),
          all.stream().map(Held::images).reduce(Images.UNKNOWN, Images::plus),
          all.stream().flatMap(one -> one.unwatched.stream()).toList(),
          unchecked);
    }

    Held placed(Timeline.Placement placement) {
      return new Held(
          changes.stream().map(change -> change.placed(placement)).toList(),
          images,
          unwatched,
          unchecked);
    }
  }

  Deferral deferral() {
    return deferral;
  }

  /**
   * Whether a change is to be applied as it is.
   *
   * @param repeated whether the stretch has been this far before
   */
  boolean passes(Change change, Position position, boolean repeated) {
    LogPoint.Transaction current = change.point().transaction();
    deferral = deferral.then(Deferral.of(change));
    if (current == null || change.point().isRead()) {
      return true;
    } else if (!current.id().equals(transaction)) {
      sawItsStart = transaction != null && !repeated;
      transaction = current.id();
      created.clear();
    }
    if (change.form() == Change.Form.CREATE) {
      created.put(keyOf(change), new Created(change, position, change.values(), false));
      if (created.size() > MOST_CREATED
          && requireNonNull(created.remove(created.keySet().iterator().next())).movedIn()) {
        overflow = change.point().moment();
      }
    } else if (change.form() == Change.Form.UPDATE && !created.isEmpty()) {
      created.computeIfPresent(
          keyOf(change),
          (key, row) -> new Created(row.create, row.position, change.values(), row.alone));
    }
    return !change.form().deletes()
        || change.values().isEmpty()
        || stands(change, position, current);
  }

  private boolean stands(Change delete, Position position, LogPoint.Transaction current) {
    images = images.whole ? images : images.plus(Images.of(delete));
    boolean blank = !hasValues(delete);
    deferral = images.whole && !blank ? Deferral.POSSIBLE : deferral;
    Created newcomer = created.remove(keyOf(delete));
    sawSharing |= newcomer != null && newcomer.movedIn();
    if (newcomer != null && images.whole && differ(delete.values(), newcomer.row, current)) {
      created.put(
          keyOf(delete), new Created(newcomer.create, newcomer.position, newcomer.row, true));
      return false;
    }
    // PostgreSQL sends whole rows for each table whose key is deferred, but a row may be all
    // blanks.
    boolean mayShare =
        images.whole || delete.form() == Change.Form.MOVE_OUT || !blank || deferral.mayShare();
    boolean unsure =
        newcomer == null
            ? !sawItsStart && mayShare
            : newcomer.movedIn() || (!newcomer.alone && mayShare);
    if (!unsure) {
      return true;
    } else if (isFull(delete)) {
      if (newcomer == null) {
        unchecked.put(current.id().toString(), delete.point().moment());
      } else {
        uncheckedPair = delete.point().moment();
      }
      return true;
    } else if (newcomer != null) {
      hold(newcomer.create, newcomer.position, blank);
    }
    hold(delete, position, blank);
    return false;
  }

  /** Whether a delete has more than its key and the blanks that stand for values not sent. */
  private static boolean hasValues(Change delete) {
    return delete.values().stream()
        .anyMatch(
            value ->
                value.json() != null
                    && !BLANKS.contains(value.json().toString())
                    && Change.Value.named(value.column(), delete.key()) == null);
  }

  private boolean isFull(Change change) {
    overflow = held.size() < MOST_HELD ? overflow : change.point().moment();
    return held.size() >= MOST_HELD;
  }

  private void hold(Change change, Position position, boolean blank) {
    held.add(
        new HeldChange(
            !change.form().deletes(),
            Change.Value.row(change.key()),
            Change.Value.row(change.values()),
            blank,
            position,
            change.point().moment(),
            requireNonNull(change.point().transaction())));
  }

  private static boolean differ(
      List<Change.Value> old, List<Change.Value> row, LogPoint.Transaction current) {
    for (Change.Value value : old) {
      Change.Value other = Change.Value.named(value.column(), row);
      if (other != null
          && !value.isPlaceholder()
          && !other.isPlaceholder()
          && (value.json() != null || current.imagesHaveNulls())
          && !Objects.equals(value.json(), other.json())) {
        return true;
      }
    }
    return false;
  }

  private static List<@Nullable Object> keyOf(Change change) {
    List<@Nullable Object> key = new ArrayList<>(change.key().size());
    change.key().forEach(value -> key.add(value.json()));
    return key;
  }

  /** The last transaction may go on, and so the rows that it has moved or inserted are held too. */
  Held finish(Consumer<Doubt> doubts) {
    long inserts = created.values().stream().filter(row -> !row.alone && !row.movedIn()).count();
    boolean watches = inserts <= MOST_WATCHED && deferral.mayShare();
    for (Created row : created.values()) {
      if ((row.movedIn() || (watches && !row.alone)) && !isFull(row.create)) {
        hold(row.create, row.position, false);
      }
    }
    if (sawSharing && overflow != null) {
      doubts.accept(new Doubt(Doubt.Kind.SOME_ROWS, DOUBT, overflow));
    } else if (uncheckedPair != null) {
      doubts.accept(new Doubt(Doubt.Kind.SOME_ROWS, UNCHECKED, uncheckedPair));
    }
    boolean unwatched = inserts > MOST_WATCHED && deferral.mayShare();
    return new Held(
        held, images, unwatched ? List.of(String.valueOf(transaction)) : List.of(), unchecked);
  }
}
