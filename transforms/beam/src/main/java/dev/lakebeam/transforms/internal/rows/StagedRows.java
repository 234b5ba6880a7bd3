package dev.lakebeam.transforms.internal.rows;

import static java.util.Objects.requireNonNull;

import dev.lakebeam.delta.DeltaTable;
import dev.lakebeam.delta.internal.beam.FilteredSource;
import dev.lakebeam.delta.internal.beam.PartDestination;
import dev.lakebeam.delta.internal.beam.Ticket;
import dev.lakebeam.delta.internal.log.DeltaLog;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.TableOutcome;
import dev.lakebeam.sdk.internal.NearestName;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.cdc.EventReader;
import dev.lakebeam.sdk.internal.definition.FlowDefinition;
import dev.lakebeam.sdk.internal.definition.FlowMode;
import dev.lakebeam.sdk.internal.definition.Rule;
import dev.lakebeam.sdk.internal.definition.TableDefinition;
import dev.lakebeam.sdk.internal.expect.Expectations;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.expr.bind.Binder;
import dev.lakebeam.sdk.internal.expr.bind.Environment;
import dev.lakebeam.sdk.internal.expr.bind.Scope;
import dev.lakebeam.sdk.internal.source.Counts;
import dev.lakebeam.sdk.internal.source.Slice;
import dev.lakebeam.sdk.internal.source.SliceList;
import dev.lakebeam.sdk.internal.source.Slices;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.storage.Scratch;
import dev.lakebeam.sdk.internal.storage.ScratchWriter;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.sdk.internal.work.Work;
import dev.lakebeam.transforms.internal.refresh.AppliedRows;
import dev.lakebeam.transforms.internal.target.Lake;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.Writer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A flow whose parts are rows staged beside its table. A commit is a refresh that reads them. A
 * part is the name of a scratch folder, the number of rows, and the saved slices.
 *
 * @param home the folder of the flow's state
 */
public record StagedRows(String name, StructType schema, AppliedRows refresh, Location home)
    implements PartDestination {
  /**
   * Plans a flow, and throws for the mistakes that the input's schema shows.
   *
   * @param pattern for a multiplex, the names of the tables under {@code table}
   */
  public static StagedRows of(
      StructType input,
      FlowMode mode,
      List<Rule> rules,
      DeltaTable table,
      @Nullable String pattern) {
    check(input, mode, rules);
    Location location = Location.of(table.path(), table.fileSystemSettings());
    String name = pattern == null ? location.name() : pattern;
    TableDefinition definition =
        TableDefinition.builder(name, TableDefinition.Kind.STREAMING_TABLE)
            .partitionBy(table.partitionColumns())
            .properties(table.properties())
            .rules(rules)
            .flow(new FlowDefinition(name, AppliedRows.QUERY, mode))
            .build();
    if (pattern == null) {
      Lake lake = Lake.ofOneTable(name, location);
      return new StagedRows(location.path(), input, new AppliedRows(definition, lake), location);
    }
    checkRouting(input, requireNonNull(mode.payload()), pattern);
    Lake lake = new Lake(location, Set.of(), Map.of());
    return new StagedRows(
        location + "/" + pattern,
        input,
        new AppliedRows(definition, lake),
        lake.flowRecord(pattern));
  }

  private static void check(StructType input, FlowMode mode, List<Rule> rules) {
    if (mode.predicate() != null) {
      predicate(mode, input);
    } else if (mode.sequence() != null) {
      EventReader.bind(mode, input, Environment.current(), Place.NOWHERE);
    }
    if (mode.payload() == null) {
      Expectations.bind(rules, input, Environment.current());
    }
  }

  private static void checkRouting(StructType input, String payload, String pattern) {
    List<String> named = new ArrayList<>(List.of(payload));
    Pattern.compile("\\{([^{}]+)}")
        .matcher(pattern)
        .results()
        .forEach(route -> named.add(route.group(1)));
    for (String column : named) {
      if (!input.has(column)) {
        throw new DefinitionException(
            "Multiplex names the column %s, which its input lacks.%s"
                .formatted(column, NearestName.hint(column, input.names())));
      }
    }
    DataType type = input.field(input.indexOf(payload)).type();
    if (type != Primitive.STRING && type != Primitive.BINARY && !(type instanceof StructType)) {
      throw new DefinitionException(
          "The payload %s is %s. It must be JSON text or bytes, or a row".formatted(payload, type));
    }
  }

  private static Expression predicate(FlowMode mode, StructType input) {
    return new Binder(Environment.current(), Scope.of(input))
        .condition(requireNonNull(mode.predicate()));
  }

  @Override
  public Writer newWriter() {
    String folder = UUID.randomUUID().toString();
    ScratchWriter writer = new Scratch(scratch(folder), true).writer();
    return new Writer() {
      private long rows;

      @Override
      public void accept(Batch batch) throws IOException {
        writer.accept(batch);
        rows += batch.size();
      }

      @Override
      public byte[] finish() throws IOException {
        ByteArrayOutputStream part = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(part);
        out.writeUTF(folder);
        out.writeLong(rows);
        out.write(ScratchWriter.save(writer.finish()));
        return part.toByteArray();
      }

      @Override
      public void close() throws IOException {
        writer.close();
      }
    };
  }

  @Override
  public long lastNumber(String writer) throws IOException {
    return refresh.lastNumber(writer);
  }

  @Override
  public @Nullable Long version() throws IOException {
    Snapshot latest = refresh.table().isMultiplexed() ? null : new DeltaLog(home).latest();
    return latest == null ? null : latest.version();
  }

  @Override
  public Work<Committed> commit(List<byte[]> parts, long rows, long after, Ticket ticket)
      throws IOException {
    Source source = read(parts, rows);
    AppliedRows step = refresh;
    FlowDefinition flow = refresh.table().flows().get(0);
    if (flow.mode().predicate() != null) {
      source = new FilteredSource(source, predicate(flow.mode(), schema), true);
      if (after > 0) {
        // The range was replaced by this writer's first commit, and now holds its own rows.
        FlowDefinition append =
            new FlowDefinition(flow.name(), flow.query(), new FlowMode.Append());
        step =
            new AppliedRows(
                refresh.table().toBuilder().flows(List.of(append)).build(), refresh.lake());
      }
    }
    return step.apply(source, ticket.writer(), after, ticket.number())
        .then(
            outcomes -> {
              Committed committed = new Committed(countsOf(outcomes), version());
              return AppliedRows.tidy(outcomes, refresh.lake()).map(tidied -> committed);
            });
  }

  private Source read(List<byte[]> parts, long rows) throws IOException {
    List<Slice> slices = new ArrayList<>();
    long staged = 0;
    for (byte[] part : parts) {
      DataInputStream in = new DataInputStream(new ByteArrayInputStream(part));
      Location folder = scratch(in.readUTF());
      staged += in.readLong();
      slices.addAll(ScratchWriter.restore(in.readAllBytes(), folder));
    }
    requireAll(rows, staged);
    return new SliceList(schema, Slices.map(slices, this::current));
  }

  private static Counts countsOf(List<TableOutcome> outcomes) {
    return outcomes.stream()
        .flatMap(outcome -> outcome.orThrow().counts().values().stream())
        .map(Counts::new)
        .reduce(Counts.NONE, Counts::plus);
  }

  @Override
  public int rounds() {
    return refresh.rounds();
  }

  @Override
  public void release(byte[] part) throws IOException {
    scratch(new DataInputStream(new ByteArrayInputStream(part)).readUTF()).deleteTree();
  }
}
