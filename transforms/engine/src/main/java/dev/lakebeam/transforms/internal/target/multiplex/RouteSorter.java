package dev.lakebeam.transforms.internal.target.multiplex;

import dev.lakebeam.sdk.internal.Packing;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.BatchEncoder;
import dev.lakebeam.sdk.internal.batch.BatchSink;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.keys.KeyIndex;
import dev.lakebeam.sdk.internal.keys.SortKeys;
import dev.lakebeam.sdk.internal.source.Rejects;
import dev.lakebeam.sdk.internal.source.RowSink;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.text.ValueText;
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
  private long heldBytes;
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
    List<String> values = List.of();
    final List<Frame> frames = new ArrayList<>();
    final List<Batch> held = new ArrayList<>();

    // Its rows in the batch at hand.
    int[] rows = {};
    int count;
  }

  /** Asks {@code admission} about each table until it says yes. */
  RouteSorter(
      RoutePattern pattern,
      FlowColumns columns,
      Predicate<String> admission,
      Choice choice,
      RowSink rejects,
      Location file) {
    this.pattern = pattern;
    this.columns = columns;
    this.admission = admission;
    this.choice = choice;
    this.rejects = rejects;
    this.file = file;
  }

  @Override
  public void accept(Batch batch) throws IOException {
    List<Route> touched = assign(batch);
    // A row that is taken keeps the whole batch's strings alive, so all of them count.
    heldBytes += batch.bytes() + 64L * batch.columns().size() * touched.size();
    for (Route route : touched) {
      route.held.add(batch.take(route.rows, route.count));
      route.rows = new int[Math.min(route.count, 64)];
      route.count = 0;
    }
    leftOut.held.clear();
    if (!unrouted.held.isEmpty()) {
      rejects.reject(columns.rejects(unrouted.held.remove(0), Rejects.NULL_ROUTE));
    }
    if (heldBytes >= HELD_BYTES) {
      spill();
    }
  }

  /** Gives each route its rows of the batch, and returns the routes that have any. */
  private List<Route> assign(Batch batch) {
    if (keys.bytes() > REMEMBERED_KEY_BYTES) {
      keys = new KeyIndex();
      routeOfKey.clear();
    }
    List<Vector> routing = columns.routing(batch);
    int[] keyOfRow = keys.add(SortKeys.encode(routing, batch.size()));
    List<Route> touched = new ArrayList<>();
    for (int row = 0; row < batch.size(); row++) {
      if (keyOfRow[row] == routeOfKey.size()) {
        routeOfKey.add(routeOf(routing, row));
      }
      Route route = routeOfKey.get(keyOfRow[row]);
      if (route.count == route.rows.length) {
        route.rows = Arrays.copyOf(route.rows, Math.max(8, 2 * route.count));
      }
      if (route.count == 0) {
        touched.add(route);
      }
      route.rows[route.count++] = row;
    }
    return touched;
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

  private void spill() throws IOException {
    endFrames(false);
  }

  private void endFrames(boolean inMemory) throws IOException {
    for (Route route : routes.values()) {
      for (List<Batch> batches : Packing.group(route.held, Batch::bytes, FRAME_BYTES)) {
        Batch rows =
            batches.size() == 1 ? batches.get(0) : Batch.concat(batches.get(0).schema(), batches);
        route.frames.add(inMemory ? new Frame.Held(rows) : write(rows));
      }
      route.held.clear();
    }
    heldBytes = 0;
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
