package dev.lakebeam.transforms.internal.target.multiplex;

import dev.lakebeam.sdk.LakebeamException;
import dev.lakebeam.sdk.internal.source.RowSink;
import dev.lakebeam.sdk.internal.source.Slice;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.work.Task;
import dev.lakebeam.sdk.internal.work.Work;
import dev.lakebeam.transforms.internal.target.Tally;
import dev.lakebeam.transforms.internal.target.TallySink;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The first round of a multiplexed flow, which sorts its rows by table. Input that one task holds
 * in memory is written by that task, with no scratch file.
 *
 * @param declared the names that no route may take
 * @param existing the tables that the flow has
 */
record Sorting(
    PartWriter writer,
    RoutePattern pattern,
    RoutedTables tables,
    Set<String> declared,
    Set<String> existing,
    int maxTables,
    long taskBytes)
    implements Serializable {

  /**
   * What one task gave.
   *
   * @param written null unless the task wrote the tables itself
   */
  record Sorted(
      Map<String, RouteSorter.Routed> tables, Tally tally, @Nullable List<Part.Result> written)
      implements Serializable {}

  /** Sorts the new rows, and for the tables that are rebuilt alone, all rows. */
  Work<List<Sorted>> run(List<Slice> news, List<Slice> whole) throws IOException {
    boolean alone = news.size() + whole.size() == 1;
    List<Task<Sorted>> tasks = new ArrayList<>();
    news.forEach(slice -> tasks.add(shuffle -> sort(slice, false, alone)));
    whole.forEach(slice -> tasks.add(shuffle -> sort(slice, true, alone)));
    return Work.parallel(tasks);
  }

  private Sorted sort(Slice slice, boolean again, boolean alone) throws IOException {
    Location file = writer.destination().scratch().folder().resolve(UUID.randomUUID() + ".routes");
    // This only bounds a task's memory. Which routes get tables is decided over all tasks.
    Admission admission =
        new Admission(declared, existing, Math.max(maxTables, MultiplexTarget.DEFAULT_MAX_TABLES));
    RouteSorter.Choice choice = new RouteSorter.Choice(writer.rebuilt(), again);
    try (TallySink tallySink = writer.quarantine().open();
        RouteSorter sorter =
            new RouteSorter(
                pattern, writer.columns(), admission, choice, tallySink, file, slice.bytes())) {
      // What is rejected on its way to a table was rejected at its first reading too.
      slice.read(again ? RowSink.rowsOnly(sorter) : tallySink.withRows(sorter));
      if (!alone || !sorter.holdsAll()) {
        return new Sorted(sorter.finish(false), tallySink.finish(), null);
      }
      List<Part.Result> written = writeAll(wholes(List.of(sorter.finish(true))));
      return new Sorted(Map.of(), tallySink.finish(), written);
    }
  }

  /** Each part is all of its table's rows, so what it infers is final. */
  private List<Part.Result> writeAll(Collection<Part> parts) throws IOException {
    Payloads payloads = new Payloads(writer.columns());
    List<Part.Result> results = writer.write(List.copyOf(parts), payloads);
    try {
      for (int i = 0; i < results.size(); i++) {
        Part.Result first = results.get(i);
        boolean stands = first.inference().schema().equals(first.writtenAs());
        results.set(
            i,
            (stands ? first : writer.rewrite(first, first.inference().schema(), payloads))
                .withoutFrames());
      }
    } catch (LakebeamException problem) {
      for (Part.Result result : results) {
        writer.discard(result);
      }
      throw problem;
    }
    return results;
  }

  List<Part> parts(List<Sorted> sorted) {
    return wholes(sorted.stream().map(Sorted::tables).toList()).stream()
        .flatMap(whole -> whole.split(2 * taskBytes).stream())
        .toList();
  }

  private Collection<Part> wholes(List<Map<String, RouteSorter.Routed>> sorted) {
    Admission admission = new Admission(declared, existing, maxTables - existing.size());
    Map<String, Part> wholes = new LinkedHashMap<>();
    for (Map<String, RouteSorter.Routed> task : sorted) {
      task.forEach(
          (table, routed) ->
              wholes
                  .computeIfAbsent(
                      table,
                      name ->
                          new Part(
                              name,
                              routed.values(),
                              admission.test(name),
                              tables.ids().get(name),
                              tables.findingsOf(name),
                              new ArrayList<>()))
                  .frames()
                  .addAll(routed.frames()));
    }
    return wholes.values();
  }
}
