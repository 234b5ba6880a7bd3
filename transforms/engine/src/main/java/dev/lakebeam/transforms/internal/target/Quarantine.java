package dev.lakebeam.transforms.internal.target;

import dev.lakebeam.delta.internal.log.AddFile;
import dev.lakebeam.delta.internal.log.Commit;
import dev.lakebeam.delta.internal.log.DeltaLog;
import dev.lakebeam.delta.internal.log.Metadata;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.delta.internal.log.TableChange;
import dev.lakebeam.delta.internal.log.TableProperties;
import dev.lakebeam.delta.internal.log.TableShape;
import dev.lakebeam.delta.internal.managed.ManagedTable;
import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.BytesVector;
import dev.lakebeam.sdk.internal.batch.Origins;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.definition.TableDefinition;
import dev.lakebeam.sdk.internal.keys.SortKeys;
import dev.lakebeam.sdk.internal.source.Rejects;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.text.JsonText;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.sdk.internal.work.Work;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The table beside a table that takes what was kept out of it. It has the rows' columns, then why,
 * whence, when and at which {@link Stages stage}. A record with a column that it cannot hold is
 * also kept whole as JSON.
 */
public final class Quarantine implements Serializable {
  public static final String VIOLATIONS = "_violations";
  public static final String RAW = "_raw";
  public static final String SOURCE = "_source";
  public static final String FLOW = "_flow";
  public static final String STAGE = "_stage";

  /** The row as JSON, where the quarantine's columns cannot hold it. */
  public static final String ROW = "_row";

  private static final String QUARANTINED_AT = "_quarantined_at";
  private static final String RECORD_ID = "_record_id";
  private static final List<String> RETENTION =
      List.of("delta.deletedFileRetentionDuration", "delta.logRetentionDuration");
  public static final StructType OWN_COLUMNS =
      StructType.of(
          new Field(VIOLATIONS, Rejects.VIOLATIONS_TYPE),
          new Field(RAW, Primitive.STRING),
          new Field(SOURCE, Primitive.STRING),
          new Field(QUARANTINED_AT, Primitive.TIMESTAMP),
          new Field(FLOW, Primitive.STRING),
          new Field(STAGE, Primitive.STRING),
          new Field(RECORD_ID, Primitive.STRING),
          new Field(ROW, Primitive.STRING));

  private final TableChange change;
  private final long nowMicros;

  /** That of the rejects that name none. */
  private final @Nullable String flow;

  /** Set where the pipeline declares a table of the quarantine's name, which is then left alone. */
  private final @Nullable DefinitionException nameTaken;

  private Quarantine(
      TableChange change,
      long nowMicros,
      @Nullable String flow,
      @Nullable DefinitionException nameTaken) {
    this.flow = flow;
    this.nameTaken = nameTaken;
    this.change = change;
    this.nowMicros = nowMicros;
  }

  /** Plans to add to the quarantine, or to replace its rows whenever the table's are replaced. */
  public static Quarantine plan(Destination destination, StructType rows) throws IOException {
    TableDefinition table = destination.definition();
    String name = Lake.quarantineOf(table.name());
    Location location = destination.lake().table(name);
    DefinitionException nameTaken =
        destination.lake().declared().contains(name)
            ? new DefinitionException(
                table.place(),
                "%s has a record to quarantine, but %s is a declared table. Rename that table."
                    .formatted(table.name(), name))
            : null;
    Snapshot base = nameTaken == null ? new DeltaLog(location).latest() : null;
    boolean replaced =
        destination.rebuild()
            || table.kind() == TableDefinition.Kind.MATERIALIZED_VIEW
            || isLeftOver(base, destination.managed());
    StructType schema = base == null || replaced ? StructType.EMPTY : base.schema();
    schema = Fitting.grown(schema, Fitting.typed(clearOfOwnNames(rows)).plus(OWN_COLUMNS));
    Snapshot current = destination.current();
    Map<String, String> properties = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    properties.putAll(current == null ? Map.of() : current.metadata().properties());
    properties.putAll(table.properties());
    TableChange change =
        TableChange.to(location, base)
            .withShape(TableShape.of(schema).withProperties(retention(properties)));
    return new Quarantine(
        replaced ? change.overwriting() : change,
        destination.environment().now(),
        table.flows().size() == 1 ? table.flows().get(0).name() : null,
        nameTaken);
  }

  /** Whether the quarantine is that of an earlier table of this name, whose folder was deleted. */
  private static boolean isLeftOver(@Nullable Snapshot quarantine, @Nullable ManagedTable table) {
    if (quarantine == null
        || table == null
        || quarantine.mark(table.followerMark()) != Snapshot.NO_MARK) {
      return false;
    }
    String anyTable = table.followerMark().substring(0, table.followerMark().lastIndexOf('.') + 1);
    return quarantine.marks().keySet().stream().anyMatch(mark -> mark.startsWith(anyTable));
  }

  /** The commit that took records out of a table's quarantine after its last refresh, if any. */
  public static @Nullable Commit emptiedBy(Destination destination) throws IOException {
    String name = Lake.quarantineOf(destination.definition().name());
    Snapshot table = destination.current();
    DeltaLog quarantine = new DeltaLog(destination.lake().table(name));
    if (table == null || destination.lake().declared().contains(name)) {
      return null;
    }
    String mark = destination.table().followerMark();
    for (long version = quarantine.newest(); version >= 0; version--) {
      Commit commit = quarantine.commit(version);
      if (commit == null || commit.timestamp() < table.timestamp() || commit.sets(mark)) {
        break;
      } else if (commit.removesRows()) {
        return commit;
      }
    }
    return null;
  }

  /** The same quarantine, for the rows of one of the table's flows. */
  public Quarantine of(String flowName) {
    return new Quarantine(change, nowMicros, flowName, nameTaken);
  }

  /**
   * The table's periods of retention, so that its quarantined rows can be erased as soon as its
   * own.
   */
  public static Map<String, String> retention(Map<String, String> properties) {
    Map<String, String> periods = new HashMap<>(properties);
    periods.keySet().removeIf(key -> RETENTION.stream().noneMatch(key::equalsIgnoreCase));
    return TableProperties.checked(periods);
  }

  /** Starts one task's part. */
  public TallySink open() {
    return new TallySink(this);
  }

  /** The change to commit with the table's, if there is one. */
  public List<TableChange> changes(Tally tally) {
    Snapshot base = change.base();
    boolean emptied = change.overwrites() && base != null && base.fileCount() > 0;
    boolean retimed =
        base != null
            && !base.metadata()
                .properties()
                .entrySet()
                .containsAll(change.shape().properties().entrySet());
    return tally.quarantined().isEmpty() && !emptied && !retimed
        ? List.of()
        : List.of(change.adding(tally.quarantined()));
  }

  /**
   * The tally without the records that the quarantine already holds, for a flow that reads its
   * input again. It takes at most one round.
   */
  public Work<Tally> withoutHeld(Tally tally) throws IOException {
    Snapshot base = change.base();
    return without(tally, base == null || change.overwrites() ? List.of() : base.files());
  }

  /** The tally without the records of some files that are laid out as the quarantine's. */
  public Work<Tally> without(Tally tally, List<AddFile> known) throws IOException {
    if (known.isEmpty() || tally.quarantined().isEmpty()) {
      return Work.done(tally);
    }
    return new NewRejects(location(), metadata(), List.copyOf(known), tally.quarantined())
        .write()
        .map(files -> new Tally(tally.counts(), files));
  }

  /**
   * The columns of a quarantine's rows that are not its own, under the names that they came with.
   */
  public static Batch rowsIn(Batch stored) {
    Batch rows =
        stored.select(
            IntStream.range(0, stored.schema().size())
                .filter(i -> !OWN_COLUMNS.has(stored.schema().field(i).name()))
                .toArray());
    List<Field> fields =
        rows.schema().fields().stream()
            .map(
                field ->
                    field.name().startsWith("row") && OWN_COLUMNS.has(field.name().substring(3))
                        ? new Field(field.name().substring(3), field.type())
                        : field)
            .toList();
    return rows.withColumns(new StructType(fields), rows.columns());
  }

  /** What makes two rows of a quarantine the same record, wherever and whenever it was found. */
  static BytesVector identities(Batch rows) {
    int[] own =
        IntStream.range(0, rows.schema().size())
            .filter(
                i ->
                    !Set.of(SOURCE, QUARANTINED_AT, FLOW, STAGE, RECORD_ID, ROW)
                        .contains(rows.schema().field(i).name()))
            .toArray();
    return SortKeys.encode(rows.select(own).columns(), rows.size());
  }

  public Location location() {
    return change.table();
  }

  Metadata metadata() {
    if (nameTaken != null) {
      throw nameTaken;
    }
    return change.metadata();
  }

  /** The records as rows of the quarantine, whose schema is given. */
  Batch rowsOf(Rejects rejects, StructType schema) {
    Batch tagged = rejects.rows();
    Batch given =
        tagged.select(
            IntStream.range(0, tagged.schema().size())
                .filter(
                    i ->
                        !Set.of(Stages.FLOW_TAG, Stages.STAGE_TAG)
                            .contains(tagged.schema().field(i).name()))
                .toArray());
    Batch rows = given.withColumns(clearOfOwnNames(given.schema()), given.columns());
    int[] held =
        IntStream.range(0, rows.schema().size())
            .filter(i -> holds(schema, rows.schema().field(i)))
            .toArray();
    boolean whole = held.length == rows.schema().size();
    RecordNames names = new RecordNames(given.size());
    Origins origins = given.origins();
    List<@Nullable String> json = new ArrayList<>();
    List<@Nullable Object> raw = new ArrayList<>();
    for (int row = 0; row < given.size(); row++) {
      String source = origins == null ? null : origins.describe(row);
      String values =
          whole && source != null ? null : JsonText.of(given.schema(), given.row(row), true);
      if (source == null) {
        names.addByContent(rejects.raw().get(row) + "\n" + values);
      } else {
        names.addBySource(source);
      }
      if (!whole) {
        json.add(values);
        raw.add(rejects.raw().isNull(row) ? values : rejects.raw().get(row));
      }
    }
    return Fitting.fit(
        rows.select(held)
            .plus(VIOLATIONS, rejects.violations())
            .plus(RAW, whole ? rejects.raw() : Vector.of(Primitive.STRING, raw))
            .plus(SOURCE, names.sources())
            .plus(QUARANTINED_AT, Vector.constant(Primitive.TIMESTAMP, nowMicros, rows.size()))
            .plus(FLOW, tag(tagged, Stages.FLOW_TAG, flow))
            .plus(STAGE, tag(tagged, Stages.STAGE_TAG, Stages.TABLE))
            .plus(RECORD_ID, names.ids())
            .plus(
                ROW,
                whole
                    ? Vector.constant(Primitive.STRING, null, rows.size())
                    : Vector.of(Primitive.STRING, json)),
        schema);
  }

  private static Vector tag(Batch rows, String name, @Nullable String otherwise) {
    int at = rows.schema().indexOf(name);
    return at < 0 ? Vector.constant(Primitive.STRING, otherwise, rows.size()) : rows.column(at);
  }

  private static boolean holds(StructType schema, Field field) {
    StructType same =
        schema.has(field.name()) ? schema.select(schema.indexOf(field.name())) : StructType.EMPTY;
    return same.equals(Fitting.union(same, Fitting.typed(StructType.of(field))));
  }

  private static StructType clearOfOwnNames(StructType rows) {
    return new StructType(
        rows.fields().stream()
            .map(
                field ->
                    OWN_COLUMNS.has(field.name())
                        ? new Field("row" + field.name(), field.type())
                        : field)
            .toList());
  }
}
