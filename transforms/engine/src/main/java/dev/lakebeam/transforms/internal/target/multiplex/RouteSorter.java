package dev.lakebeam.transforms.internal.target.multiplex;

import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.BatchEncoder;
import dev.lakebeam.sdk.internal.batch.BatchSink;
import dev.lakebeam.sdk.internal.batch.BytesVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.keys.KeyIndex;
import dev.lakebeam.sdk.internal.keys.SortKeys;
import dev.lakebeam.sdk.internal.source.Rejects;
import dev.lakebeam.sdk.internal.source.RowSink;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.text.ValueText;
import dev.lakebeam.sdk.internal.types.Primitive;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Groups one task's rows by table with their payloads unparsed, in a scratch file once they are
 * many. It holds a fixed amount however many tables there are, and lets one later task write all of
 * a table's rows.
 */
final class RouteSorter implements BatchSink, Closeable {
  private static final long HELD_BYTES = 24 << 20;
  private static final int MOST_TABLES_HELD = 128;
  private static final long FRAME_BYTES = 2 << 20;
  private static final long REMEMBERED_KEY_BYTES = 8 << 20;

  private final RoutePattern pattern;
  private final FlowColumns columns;
  private final Predicate<String> admission;
  private final Choice choice;
  private final RowSink rejects;
  private final Location file;
  private final BatchEncoder encoder = new BatchEncoder();
  private @Nullable OutputStream out;

  /** In the order first seen. The route of rows that have none is not among them. */
  private final Map<String, Route> routes = new LinkedHashMap<>();

  private final Route unrouted = new Route();
  private final Route leftOut = new Route();
  private KeyIndex keys = new KeyIndex();
  private final List<Route> routeOfKey = new ArrayList<>();
  private final SortBuffer held;
  private long written;

  /** A table's frames, in the order of their rows, and the values that named it first. */
  record Routed(List<String> values, List<Frame> frames) implements Serializable {}

  /** The rows to take: only those of some tables, or all but those. */
  record Choice(Set<String> tables, boolean only) {
    boolean takes(@Nullable String table) {
      return only == (table != null && tables.contains(table));
    }
  }

  private static final class Route {
    /** Empty unless it leads to a table. */
    List<String> values = List.of();

    final List<Frame> frames = new ArrayList<>();

    /** Its rows among those that are held. */
    int[] rows = {};

    int count;

    // How many rows of the batch at hand it has, and where the next of them goes.
    int arriving;
    int next;

    /** The arriving rows will be at this place in their batch, which follows so many held rows. */
    void expect(int place, int before) {
      next = place;
      if (rows.length < count + arriving) {
        rows = Arrays.copyOf(rows, Math.max(count + arriving, 2 * rows.length));
      }
      for (int i = 0; i < arriving; i++) {
        rows[count + i] = before + place + i;
      }
      count += arriving;
    }
  }

  /** Asks {@code admission} about each table until it says yes. */
  RouteSorter(
      RoutePattern pattern,
      FlowColumns columns,
      Predicate<String> admission,
      Choice choice,
      RowSink rejects,
      Location file,
      long inputBytes) {
    this.pattern = pattern;
    this.columns = columns;
    this.admission = admission;
    this.choice = choice;
    this.rejects = rejects;
    this.file = file;
    held = SortBuffer.of(columns.given(), Math.min(inputBytes, HELD_BYTES));
  }

  @Override
  public void accept(Batch batch) throws IOException {
    int[] keyOfRow = keysOf(batch);
    int taken = makeRoom(keyOfRow);
    // Rows are grouped while they are in the processor's cache, so that a spill copies long runs.
    int[] order = new int[keyOfRow.length];
    for (int row = 0; row < order.length; row++) {
      order[routeOfKey.get(keyOfRow[row]).next++] = row;
    }
    if (taken > 0) {
      held.append(batch.take(order, taken));
    }
    if (unrouted.next > taken) {
      Batch rows = batch.take(Arrays.copyOfRange(order, taken, unrouted.next));
      rejects.reject(columns.rejects(rows, Rejects.NULL_ROUTE));
    }
    if (held.bytes() >= HELD_BYTES) {
      endFrames(false);
    }
  }

  /**
   * Gives each route a range of the batch once it is grouped. Returns how many rows have tables,
   * after which come those that have no route, and then those that are left out.
   */
  private int makeRoom(int[] keyOfRow) {
    List<Route> touched = new ArrayList<>();
    for (int key : keyOfRow) {
      Route route = routeOfKey.get(key);
      if (route.arriving++ == 0 && !route.values.isEmpty()) {
        touched.add(route);
      }
    }
    int taken = 0;
    for (Route route : touched) {
      route.expect(taken, held.size());
      taken += route.arriving;
      route.arriving = 0;
    }
    unrouted.next = taken;
    leftOut.next = taken + unrouted.arriving;
    unrouted.arriving = 0;
    leftOut.arriving = 0;
    return taken;
  }

  /** Each row's index into {@link #routeOfKey}. */
  private int[] keysOf(Batch batch) {
    List<Vector> routing = columns.routing(batch);
    if (keys.bytes() > REMEMBERED_KEY_BYTES) {
      keys = new KeyIndex();
      routeOfKey.clear();
    }
    // One string is a key as it is. NULL is then taken for the empty one, and neither names a
    // table.
    boolean oneString = routing.size() == 1 && routing.get(0).type() == Primitive.STRING;
    int[] keyOfRow =
        keys.add(oneString ? (BytesVector) routing.get(0) : SortKeys.encode(routing, batch.size()));
    for (int row = 0; routeOfKey.size() < keys.size(); row++) {
      if (keyOfRow[row] == routeOfKey.size()) {
        routeOfKey.add(routeOf(routing, row));
      }
    }
    return keyOfRow;
  }

  private Route routeOf(List<Vector> routing, int row) {
    List<@Nullable String> values = new ArrayList<>();
    for (Vector column : routing) {
      Object value = column.get(row);
      values.add(value == null ? null : ValueText.of(column.type(), value));
    }
    String table = pattern.table(values);
    if (!choice.takes(table)) {
      return leftOut;
    } else if (table == null || !(routes.containsKey(table) || admission.test(table))) {
      return unrouted;
    }
    Route route = routes.computeIfAbsent(table, name -> new Route());
    route.values =
        route.values.isEmpty() ? values.stream().map(String::valueOf).toList() : route.values;
    return route;
  }

  private void endFrames(boolean inMemory) throws IOException {
    Batch all = held.all();
    for (Route route : routes.values()) {
      if (route.count > 0) {
        for (Batch rows : all.take(route.rows, route.count).parts(FRAME_BYTES)) {
          route.frames.add(inMemory ? new Frame.Held(rows) : write(rows));
        }
      }
      route.rows = route.rows.length > 4 * route.count ? new int[0] : route.rows;
      route.count = 0;
    }
    if (!inMemory) {
      held.clear();
    }
  }

  private Frame write(Batch rows) throws IOException {
    if (out == null) {
      out = new BufferedOutputStream(file.createScratch(), 1 << 16);
    }
    int length = encoder.write(rows, out);
    written += length;
    return new Frame.Stored(file, written - length, length, rows.size());
  }

  /** Whether it still holds all rows, and for few enough tables that one task may write them. */
  boolean holdsAll() {
    return out == null && routes.size() <= MOST_TABLES_HELD;
  }

  /** The rows by table. Those in the file can be read once this is closed. */
  Map<String, Routed> finish(boolean inMemory) throws IOException {
    endFrames(inMemory);
    if (!inMemory) {
      held.release();
    }
    Map<String, Routed> routed = new LinkedHashMap<>();
    routes.forEach((table, route) -> routed.put(table, new Routed(route.values, route.frames)));
    return routed;
  }

  @Override
  public void close() throws IOException {
    if (out != null) {
      out.close();
    }
  }
}
