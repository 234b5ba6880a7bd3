package dev.lakebeam.transforms.internal.target.cdc;

import dev.lakebeam.delta.internal.columns.ColumnChange;
import dev.lakebeam.delta.internal.data.TableScan;
import dev.lakebeam.delta.internal.keyed.KeyProbe;
import dev.lakebeam.delta.internal.keyed.Keyed;
import dev.lakebeam.delta.internal.keyed.KeyedStore;
import dev.lakebeam.delta.internal.keyed.MergeLimits;
import dev.lakebeam.delta.internal.keyed.StateFile;
import dev.lakebeam.delta.internal.keyed.StoredKeys;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.delta.internal.log.TableChange;
import dev.lakebeam.delta.internal.managed.ForeignChange;
import dev.lakebeam.delta.internal.managed.ManagedTable;
import dev.lakebeam.delta.internal.managed.Section;
import dev.lakebeam.delta.internal.parquet.ParquetFile;
import dev.lakebeam.sdk.internal.Problems;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.LongVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.cdc.ChangeRules;
import dev.lakebeam.sdk.internal.cdc.Events;
import dev.lakebeam.sdk.internal.cdc.RowOrder;
import dev.lakebeam.sdk.internal.definition.ColumnChoice;
import dev.lakebeam.sdk.internal.definition.FlowDefinition;
import dev.lakebeam.sdk.internal.definition.FlowMode;
import dev.lakebeam.sdk.internal.definition.TableDefinition;
import dev.lakebeam.sdk.internal.expr.Vectors;
import dev.lakebeam.sdk.internal.source.Counts;
import dev.lakebeam.sdk.internal.source.RowSink;
import dev.lakebeam.sdk.internal.source.Scan;
import dev.lakebeam.sdk.internal.source.SkipHint;
import dev.lakebeam.sdk.internal.source.Slice;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.sql.ast.Expr;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.sdk.internal.work.Work;
import dev.lakebeam.transforms.internal.target.Destination;
import dev.lakebeam.transforms.internal.target.Feed;
import dev.lakebeam.transforms.internal.target.Fitting;
import dev.lakebeam.transforms.internal.target.KeptOut;
import dev.lakebeam.transforms.internal.target.TableConversion;
import dev.lakebeam.transforms.internal.target.Written;
import java.io.IOException;
import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * An SCD 1 table that no statement declares, and that commits by itself. Applying the same events
 * again changes nothing, so whoever feeds it may store their progress afterwards.
 */
public final class MirrorTable implements Serializable {
  /** The columns that events have beside the row's. */
  public static final String SEQUENCE = "__event_sequence";

  /** A TINYINT: one of the kinds of {@link Events}. */
  public static final String KIND = "__event_kind";

  /** An ARRAY&lt;STRING&gt; of the columns that keep their values, and are NULL in the event. */
  public static final String UNCHANGED = "__event_unchanged";

  private final Destination parent;
  private final String name;
  private final ManagedTable managed;
  private final boolean rebuild;

  /** The table once the events are in it, which is null if none could give it columns. */
  public record Applied(@Nullable Snapshot table, Counts counts) implements Serializable {}

  /** Opens a table of the parent's lake. On the parent's rebuild it starts afresh. */
  public MirrorTable(Destination parent, String name) throws IOException {
    this.parent = parent;
    this.name = name;
    rebuild = parent.rebuild();
    Location location = parent.lake().table(name);
    managed = parent.rebuild() ? ManagedTable.openToRebuild(location) : ManagedTable.open(location);
    boolean edited = managed.foreignChangesSinceRebuild().contains(ForeignChange.EDITED);
    if (edited && parent.rebuild() && !parent.allowDataLoss()) {
      throw Problems.wouldLoseData("Rebuilding " + name + " would undo a DELETE or UPDATE.");
    }
  }

  private MirrorTable(MirrorTable old) {
    parent = old.parent;
    name = old.name;
    managed = old.managed;
    rebuild = true;
  }

  /** The same table, to be replaced by the events that it is given. */
  public MirrorTable anew() {
    return new MirrorTable(this);
  }

  /** The most rounds that {@link #apply} takes, for a table with this one's properties. */
  public static int rounds(TableDefinition parent) {
    return TableConversion.ROUNDS + KeyedStore.ROUNDS;
  }

  /** The rows to build on. */
  public @Nullable Snapshot current() {
    return rebuild ? null : managed.snapshot();
  }

  /** The keys that the table was built with; none for a new table. */
  public List<String> keys() {
    KeyedState state = KeyedState.of(targetSections(managed).get(KeyedState.SECTION));
    return state == null ? List.of() : state.spec().keys();
  }

  /**
   * The events that still matter for some keys, in the form that {@link #apply} takes. A column
   * counts as unchanged in each but the event that gave it its present value.
   */
  public Batch remembered(Batch keyColumns) throws IOException {
    StoredTable table = rebuild ? null : StoredTable.of(managed);
    return table == null
        ? new Batch(StructType.EMPTY, List.of(), 0)
        : remembered(table, keyColumns);
  }

  /** Whether the newest version has a row whose last event is earlier than this one sequence. */
  public boolean hasRowBefore(Vector sequence) throws IOException {
    ManagedTable newest = ManagedTable.open(parent.lake().table(name));
    StoredTable table = StoredTable.of(newest);
    Snapshot snapshot = newest.snapshot();
    if (table == null || snapshot == null) {
      return false;
    }
    Source rows = TableScan.of(snapshot);
    List<Integer> keys = table.state().spec().keys().stream().map(rows.schema()::indexOf).toList();
    boolean[] found = {false};
    for (Slice slice : rows.slices(new Scan(keys, SkipHint.NONE))) {
      slice.read(
          RowSink.rowsOnly(
              batch ->
                  found[0] =
                      found[0] || endsBefore(remembered(table, batch), batch.schema(), sequence)));
      if (found[0]) {
        return true;
      }
    }
    return false;
  }

  /** Takes events in order of key and sequence. */
  private static boolean endsBefore(Batch events, StructType keys, Vector sequence) {
    Vector key = Fitting.fit(events, keys).asStruct();
    Vector sequences = events.column(events.schema().indexOf(SEQUENCE));
    RowOrder byKey = RowOrder.of(key, key);
    RowOrder bySequence = RowOrder.of(sequences, sequence);
    return IntStream.range(0, events.size())
        .filter(row -> row + 1 == events.size() || byKey.compare(row, row + 1) != 0)
        .anyMatch(row -> !sequences.isNull(row) && bySequence.compare(row, 0) < 0);
  }

  private static Batch remembered(StoredTable table, Batch keyColumns) throws IOException {
    ChangeRules rules = Patches.wrapping(table.rules());
    KeyProbe probe = new KeyProbe(Fitting.fit(keyColumns, rules.keySchema()));
    StoredKeys stored = table.store().find(probe);
    Memory memory = table.memory(rules);
    Keyed rows =
        memory.fitted(stored.rows(0, probe.size(), Patches.plain(rules.valueColumns()))).keyed();
    Keyed entries = stored.entries(0, probe.size());
    Events events =
        new Events(
            Recall.events(
                    memory,
                    probe.keys(),
                    memory.visible(rows, probe.size()),
                    new Entries(entries.batch(), rules.keys().size()),
                    entries.groups(probe.size()))
                .batch());
    Batch values = events.batch().select(Vectors.range(0, events.width()));
    return Patches.plain(values)
        .plus(SEQUENCE, events.sequences())
        .plus(KIND, new LongVector(Primitive.TINYINT, events.size(), events.kinds(), null))
        .plus(UNCHANGED, Patches.unchanged(values));
  }

  /**
   * Merges events, each of which has a key and a sequence, and commits. Where their types are not
   * the table's, the table is first converted to them.
   */
  public Work<Applied> apply(
      List<String> keys, Source events, KeptOut erased, Map<String, String> properties)
      throws IOException {
    FlowMode mode =
        FlowMode.AutoCdc.of(keys, Expr.name(SEQUENCE))
            .withDeleteWhen(Expr.call("=", Expr.name(KIND), Expr.integer(Events.DELETE)))
            .withTruncateWhen(Expr.call("=", Expr.name(KIND), Expr.integer(Events.TRUNCATE)))
            .withIgnoreNullUpdates(ColumnChoice.ALL)
            .withColumns(ColumnChoice.allExcept(List.of(SEQUENCE, KIND, UNCHANGED)));
    FlowDefinition flow =
        new FlowDefinition(name, parent.definition().flows().get(0).query(), mode);
    TableDefinition definition =
        TableDefinition.builder(name, TableDefinition.Kind.STREAMING_TABLE)
            .properties(properties)
            .flow(flow)
            .build();
    Destination destination =
        new Destination(
            definition,
            List.of(),
            parent.lake(),
            managed,
            targetSections(managed),
            managed.stateFolder(),
            rebuild,
            parent.allowDataLoss(),
            parent.environment(),
            parent.scratch());
    KeyedTarget target = new KeyedTarget(definition, MergeLimits.DEFAULT, UNCHANGED);
    List<Feed> feeds = List.of(new Feed(flow, erased.rows(managed, events), null));
    Work<ManagedTable> adopted =
        parent.adopts() && Adoption.isNeeded(destination)
            ? Adoption.run(destination, managed.sections())
            : Work.done(managed);
    return adopted
        .then(
            table ->
                converted(target, destination.with(table, targetSections(table)), events.schema()))
        .then(
            table ->
                target
                    .write(destination.with(table, targetSections(table)), feeds)
                    .map(written -> commit(table, written)));
  }

  /** The highest sequence that an event has had, boxed. It reads that column of all the state. */
  public @Nullable Object highestSequence() throws IOException {
    StoredTable table = rebuild ? null : StoredTable.of(managed);
    if (table == null) {
      return null;
    }
    Field sequence = Entries.sequenceField(table.rules());
    Vector[] highest = {Vector.constant(sequence.type(), null, 1)};
    for (StateFile file : table.state().files()) {
      ParquetFile.readAll(
          managed.stateFolder().resolve(file.name()),
          StructType.of(sequence),
          batch -> {
            Vector values = batch.column(0);
            RowOrder order = RowOrder.of(values, values);
            int top =
                IntStream.range(0, batch.size())
                    .reduce(
                        0,
                        (a, b) ->
                            values.isNull(a) || (!values.isNull(b) && order.compare(a, b) < 0)
                                ? b
                                : a);
            if (highest[0].isNull(0)
                || (!values.isNull(top) && RowOrder.of(values, highest[0]).compare(top, 0) > 0)) {
              highest[0] = values.take(new int[] {top}, 1);
            }
          });
    }
    return highest[0].get(0);
  }

  private Map<String, Section> targetSections(ManagedTable table) {
    Section section = rebuild ? null : table.sections().get(StoredTable.SECTION);
    return section == null ? Map.of() : Map.of(KeyedState.SECTION, section);
  }

  private Work<ManagedTable> converted(
      KeyedTarget target, Destination destination, StructType given) throws IOException {
    ManagedTable table = destination.table();
    Snapshot current = current();
    if (current == null) {
      return Work.done(table);
    }
    StructType stored = current.schema();
    StructType after =
        (StructType) Objects.requireNonNull(Fitting.retyped(stored, given, (was, is) -> is));
    ColumnChange change = ColumnChange.retyping(stored, after);
    return after.equals(stored)
        ? Work.done(table)
        : TableConversion.run(table, null, change, target.convertState(destination, change));
  }

  /** The sections that outlast even a rebuild, as an order of erasure must. */
  public static Map<String, Section> lasting(ManagedTable table) {
    Map<String, Section> sections = new HashMap<>(table.sections());
    sections.remove(StoredTable.SECTION);
    return sections;
  }

  private Applied commit(ManagedTable table, Written written) throws IOException {
    Map<String, Section> sections = lasting(table);
    written.sections().values().forEach(state -> sections.put(StoredTable.SECTION, state));
    TableChange change = Objects.requireNonNull(written.change());
    return new Applied(
        table.commit(change, sections, written.followers()).snapshot(),
        written.counts().getOrDefault(name, Counts.NONE));
  }
}
