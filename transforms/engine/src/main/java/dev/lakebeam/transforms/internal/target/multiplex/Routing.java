package dev.lakebeam.transforms.internal.target.multiplex;

import static java.util.Objects.requireNonNull;

import dev.lakebeam.delta.internal.columns.ColumnChange;
import dev.lakebeam.delta.internal.columns.ColumnRewrite;
import dev.lakebeam.delta.internal.log.AddFile;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.delta.internal.log.TableChange;
import dev.lakebeam.delta.internal.managed.Section;
import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.internal.json.Findings;
import dev.lakebeam.sdk.internal.json.Inference;
import dev.lakebeam.sdk.internal.source.Counts;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.sdk.internal.work.Task;
import dev.lakebeam.sdk.internal.work.Work;
import dev.lakebeam.transforms.internal.target.Destination;
import dev.lakebeam.transforms.internal.target.Quarantine;
import dev.lakebeam.transforms.internal.target.Tally;
import dev.lakebeam.transforms.internal.target.UntypedColumns;
import dev.lakebeam.transforms.internal.target.Written;
import dev.lakebeam.transforms.internal.target.multiplex.Part.Result;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;

/**
 * The two rounds that follow sorting: write every part, then write again those whose types turned
 * out not to be their table's, and convert the tables whose types have widened.
 *
 * @param replaced the tables that a full refresh replaces, with or without new rows
 * @param sorting what was counted and quarantined before the rows had tables
 */
record Routing(
    PartWriter writer, RoutedTables tables, Map<String, Snapshot> replaced, Tally sorting)
    implements Serializable {

  Work<Written> write(List<Part> parts) throws IOException {
    PartWriter with = writer;
    List<Task<List<Result>>> tasks = new ArrayList<>();
    for (List<Part> group : Part.pack(parts, part -> part)) {
      tasks.add(shuffle -> with.write(group, new Payloads(with.columns())));
    }
    return Work.parallel(tasks).then(groups -> settle(flatten(groups)));
  }

  private static List<Result> flatten(List<List<Result>> groups) {
    return groups.stream().flatMap(List::stream).toList();
  }

  /** Goes on from parts that have all been written once. */
  Work<Written> settle(List<Result> results) throws IOException {
    Map<String, Inference> inferred = new HashMap<>();
    Map<String, StructType> schemas = new HashMap<>();
    List<Work<TableChange>> conversions = new ArrayList<>();
    for (Map.Entry<String, List<Result>> table : byTable(results).entrySet()) {
      Inference inference = merged(table.getValue());
      inferred.put(table.getKey(), inference);
      schemas.put(table.getKey(), inference.schema());
      conversions.addAll(conversion(table.getValue().get(0), inference.schema()));
    }
    Map<String, Findings> findings = new HashMap<>();
    inferred.forEach((table, inference) -> findings.put(table, inference.findings()));
    List<Again> again = new ArrayList<>();
    for (Result result : results) {
      StructType schema = Objects.requireNonNull(schemas.get(result.part().table()));
      if (result.writtenAs() == null || !holdsAlike(schema, result.writtenAs())) {
        again.add(new Again(result, schema));
      }
    }
    PartWriter with = writer;
    List<Task<List<Result>>> tasks = new ArrayList<>();
    for (List<Again> group : Part.pack(again, one -> one.first.part())) {
      tasks.add(
          shuffle -> {
            Payloads payloads = new Payloads(with.columns());
            List<Result> rewritten = new ArrayList<>();
            for (Again one : group) {
              rewritten.add(with.rewrite(one.first, one.schema, payloads));
            }
            return rewritten;
          });
    }
    return Work.both(Work.parallel(tasks), Work.all(conversions), Settled::new)
        .recover(
            problem -> {
              with.discard(sorting);
              for (Result result : results) {
                with.discard(result);
              }
              return new Work.Failed<>(problem);
            })
        .then(
            settled ->
                written(
                    replacing(results, flatten(settled.again)),
                    schemas,
                    findings,
                    commit(settled.conversions)));
  }

  private record Settled(List<List<Result>> again, List<TableChange> conversions)
      implements Serializable {}

  private List<Work<TableChange>> conversion(Result part, StructType schema) throws IOException {
    TableChange found = part.change();
    ColumnChange change =
        found == null ? null : writer.shape(part.part(), found).conversion(schema);
    if (found == null || change == null) {
      return List.of();
    }
    String table = part.part().table();
    return List.of(
        ColumnRewrite.of(requireNonNull(found.base()), change)
            .recover(
                problem ->
                    new Work.Failed<>(
                        new DataException(problem.problem().after(table + ": "), problem))));
  }

  /** A conversion changes no row, so it may stand even if the batch then does not. */
  private static Map<Location, Snapshot> commit(List<TableChange> conversions) throws IOException {
    Map<Location, Snapshot> converted = new HashMap<>();
    for (TableChange conversion : conversions) {
      converted.put(conversion.table(), conversion.commit());
    }
    return converted;
  }

  private record Again(Result first, StructType schema) implements Serializable {}

  private static List<Result> replacing(List<Result> results, List<Result> rewritten) {
    Map<List<Frame>, Result> byFrames = new HashMap<>();
    rewritten.forEach(result -> byFrames.put(result.part().frames(), result));
    return results.stream()
        .map(result -> byFrames.getOrDefault(result.part().frames(), result))
        .toList();
  }

  private static Map<String, List<Result>> byTable(List<Result> results) {
    return results.stream()
        .collect(
            Collectors.groupingBy(r -> r.part().table(), LinkedHashMap::new, Collectors.toList()));
  }

  private static Inference merged(List<Result> parts) {
    if (parts.size() == 1) {
      return parts.get(0).inference();
    }
    Inference all = parts.get(0).inference().copy();
    parts.forEach(part -> all.merge(part.inference()));
    return all;
  }

  /** Whether files written with some fields read as they would had they been written with all. */
  private static boolean holdsAlike(StructType all, StructType some) {
    for (Field field : some.fields()) {
      int index = all.indexOf(field.name());
      if (index < 0 || !all.field(index).name().equals(field.name())) {
        return false;
      }
      DataType type = all.field(index).type();
      boolean alike =
          field.type().equals(type)
              || field.type() == Primitive.VOID
              || (type instanceof StructType allMembers
                  && field.type() instanceof StructType members
                  && Inference.isTyped(members)
                  && holdsAlike(allMembers, members));
      if (!alike) {
        return false;
      }
    }
    return true;
  }

  private Work<Written> written(
      List<Result> results,
      Map<String, StructType> schemas,
      Map<String, Findings> findings,
      Map<Location, Snapshot> converted)
      throws IOException {
    Destination destination = writer.destination();
    Map<String, TableChange> changes = new LinkedHashMap<>();
    replaced.forEach((name, table) -> changes.put(name, TableChange.to(table).overwriting()));
    String flow = destination.definition().flows().get(0).name();
    Map<String, Counts> counts = new HashMap<>(Map.of(flow, sorting.counts()));
    byTable(results)
        .forEach(
            (table, parts) -> {
              TableChange change = parts.get(0).change();
              boolean hasRows = change != null && parts.stream().anyMatch(Result::hasRows);
              if (change != null && hasRows) {
                List<AddFile> files = parts.stream().flatMap(p -> p.files().stream()).toList();
                StructType schema = Objects.requireNonNull(schemas.get(table));
                changes.put(
                    table,
                    UntypedColumns.noted(
                        writer
                            .shape(parts.get(0).part(), change)
                            .change(converted.get(change.table()), schema)
                            .adding(files),
                        writer.columns().rowSchema(schema)));
              }
              parts.forEach(
                  part ->
                      counts.merge(hasRows ? table : flow, part.tally().counts(), Counts::plus));
            });
    Map<String, String> ids = new HashMap<>();
    changes.forEach((table, change) -> ids.put(table, RoutedTables.idOf(change.base())));
    Map<String, Findings> kept = new HashMap<>(findings);
    kept.keySet().retainAll(ids.keySet());
    List<Tally> tallies = new ArrayList<>(List.of(sorting));
    List<Tally> repeated = new ArrayList<>();
    results.forEach(
        result ->
            (writer.rebuilt().contains(result.part().table()) ? repeated : tallies)
                .add(result.tally()));
    Map<String, Section> sections = tables.save(ids, kept, destination.stateFolder());
    Quarantine quarantine = writer.quarantine();
    return quarantine
        .withoutHeld(Tally.sum(repeated))
        .map(
            fresh -> {
              List<TableChange> followers = new ArrayList<>(changes.values());
              followers.addAll(quarantine.changes(Tally.sum(List.of(Tally.sum(tallies), fresh))));
              return new Written(null, sections, followers, counts);
            });
  }
}
