package dev.lakebeam.transforms.internal.target.multiplex;

import dev.lakebeam.delta.internal.data.DataWriter;
import dev.lakebeam.delta.internal.data.WriteBudget;
import dev.lakebeam.delta.internal.log.AddFile;
import dev.lakebeam.delta.internal.log.DeltaLog;
import dev.lakebeam.delta.internal.log.Metadata;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.delta.internal.log.TableChange;
import dev.lakebeam.delta.internal.managed.FlowRecord;
import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.LakebeamException;
import dev.lakebeam.sdk.Remedy;
import dev.lakebeam.sdk.internal.Problems;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.json.Inference;
import dev.lakebeam.sdk.internal.source.Counts;
import dev.lakebeam.sdk.internal.source.Rejects;
import dev.lakebeam.sdk.internal.source.RowSink;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.storage.Requests;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.transforms.internal.target.Destination;
import dev.lakebeam.transforms.internal.target.Fitting;
import dev.lakebeam.transforms.internal.target.Quarantine;
import dev.lakebeam.transforms.internal.target.Tally;
import dev.lakebeam.transforms.internal.target.TallySink;
import dev.lakebeam.transforms.internal.target.multiplex.Part.Result;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Writes the parts of routed tables. A part is first written under the types that its first rows
 * show, while all its payloads are observed, so each is usually parsed once.
 *
 * @param rebuilt the tables that are replaced although the others are not
 */
record PartWriter(
    Destination destination, FlowColumns columns, Quarantine quarantine, Set<String> rebuilt)
    implements Serializable {
  private static final int MIN_SAMPLE_ROWS = 200;
  private static final int SAMPLE_SHARE = 32;

  /** Writes some parts for the first time. Their tables are opened together, as that is waiting. */
  List<Result> write(List<Part> parts, Payloads payloads) throws IOException {
    List<Optional<TableChange>> opened = Requests.makeAll(parts, true, this::open);
    List<Result> results = new ArrayList<>();
    for (Part part : parts) {
      Optional<TableChange> change = opened.get(results.size());
      results.add(change.isEmpty() ? refuse(part) : write(part, change.get(), payloads));
    }
    return results;
  }

  /** Claims the part's table, unless it is another's or one too many. */
  private Optional<TableChange> open(Part part) throws IOException {
    Location table = destination.lake().table(part.table());
    boolean othersRoute =
        destination.lake().isPrivateRoute(part.table()) && !destination.definition().isPrivate();
    if (!part.admitted()
        || othersRoute
        || !FlowRecord.claim(table, destination.definition().name())) {
      return Optional.empty();
    }
    Snapshot base = new DeltaLog(table).latest();
    TableChange change = TableChange.to(table, base);
    if (destination.rebuild() || rebuilt.contains(part.table())) {
      return Optional.of(change.overwriting());
    }
    requireSameTable(part, base);
    return Optional.of(change);
  }

  private Result write(Part part, TableChange change, Payloads payloads) throws IOException {
    Inference inference = shape(part, change).inference(part.findings());
    long rows = part.frames().stream().mapToLong(Frame::rows).sum();
    observe(part, Math.max(MIN_SAMPLE_ROWS, rows / SAMPLE_SHARE), payloads, inference);
    try {
      return write(part, change, inference, inference.schema(), true, payloads);
    } catch (LakebeamException maybeFromTheGuess) {
      // Writing again under the final types reports any problem that is real.
      observe(part, rows, payloads, inference);
      return new Result(part, change, inference, null, false, List.of(), Tally.sum(List.of()));
    }
  }

  /** Writes a part again, under the types that fit all of its table's payloads. */
  Result rewrite(Result first, StructType schema, Payloads payloads) throws IOException {
    discard(first);
    TableChange change = Objects.requireNonNull(first.change());
    return write(first.part(), change, first.inference(), schema, false, payloads);
  }

  /** Deletes files that no commit will name. */
  void discard(Result result) throws IOException {
    for (AddFile file : result.files()) {
      file.location(destination.lake().table(result.part().table())).delete();
    }
    discard(result.tally());
  }

  void discard(Tally tally) throws IOException {
    for (AddFile file : tally.quarantined()) {
      file.location(quarantine.location()).delete();
    }
  }

  private Result refuse(Part part) throws IOException {
    try (TallySink tallySink = quarantine.open()) {
      for (Frame frame : part.frames()) {
        tallySink.reject(columns.rejects(frame.read(), Rejects.NULL_ROUTE));
      }
      Inference none = new Inference(StructType.EMPTY, Inference.Rules.DEFAULT);
      return new Result(part, null, none, StructType.EMPTY, false, List.of(), tallySink.finish());
    }
  }

  private void requireSameTable(Part part, @Nullable Snapshot base) {
    String id = part.knownId();
    boolean same =
        id == null || (base != null && (id.isEmpty() || id.equals(RoutedTables.idOf(base))));
    if (!same && !destination.allowDataLoss()) {
      throw Problems.refused(
          "the routed table %s was deleted or replaced, so it lacks rows that were read for it. Rebuild it with a full refresh, or allow data loss to go on without them."
              .formatted(part.table()),
          Remedy.FULL_REFRESH,
          Remedy.ALLOW_DATA_LOSS);
    }
  }

  private static void observe(Part part, long rows, Payloads payloads, Inference inference)
      throws IOException {
    long left = rows;
    for (int i = 0; i < part.frames().size() && left > 0; i++) {
      Batch batch = part.frames().get(i).read();
      payloads.observe(batch, (int) Math.min(left, batch.size()), inference);
      left -= batch.size();
    }
  }

  private Result write(
      Part part,
      TableChange change,
      Inference inference,
      StructType schema,
      boolean guessed,
      Payloads payloads)
      throws IOException {
    Metadata metadata = shape(part, change).metadata(schema);
    RouteRules rules = rules(part.table(), schema);
    try (TallySink tallySink = quarantine.open();
        DataWriter writer = new DataWriter(change.table(), metadata, new WriteBudget())) {
      RowSink sink =
          tallySink.withRows(
              rows -> {
                Batch kept = rules.apply(rows, tallySink);
                tallySink.count(Counts.WRITTEN, kept.size());
                writer.write(Fitting.fit(kept, metadata.schema()));
              });
      boolean fits = true;
      for (Frame frame : part.frames()) {
        if (fits) {
          payloads.decode(frame.read(), schema, guessed ? inference : null, sink);
          fits = !guessed || inference.schema().equals(schema);
        } else {
          payloads.observe(frame.read(), frame.rows(), inference);
        }
      }
      if (!fits) {
        return new Result(part, change, inference, null, false, List.of(), Tally.sum(List.of()));
      }
      List<AddFile> files = writer.finish();
      Tally tally = tallySink.finish();
      boolean hasRows = tally.counts().totals().containsKey(Counts.WRITTEN);
      return new Result(part, change, inference, schema, hasRows, files, tally);
    }
  }

  private RouteRules rules(String table, StructType schema) {
    try {
      return RouteRules.bind(
          destination.rules(), columns.rowSchema(schema), destination.environment());
    } catch (DefinitionException misfit) {
      throw new DataException(
          "a rule does not suit the columns of " + table + ": " + misfit.getMessage(), misfit);
    }
  }

  RoutedShape shape(Part part, TableChange found) {
    return new RoutedShape(destination, columns, part.table(), part.values(), found);
  }
}
