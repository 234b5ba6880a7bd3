package dev.lakebeam.transforms.internal.target.cdc;

import dev.lakebeam.delta.internal.columns.ColumnChange;
import dev.lakebeam.delta.internal.keyed.KeyedStore;
import dev.lakebeam.delta.internal.keyed.MergeLimits;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.delta.internal.log.TableShape;
import dev.lakebeam.delta.internal.managed.Section;
import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.internal.Problems;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.cdc.ChangeRules;
import dev.lakebeam.sdk.internal.cdc.ChangeSpec;
import dev.lakebeam.sdk.internal.definition.ColumnChoice;
import dev.lakebeam.sdk.internal.definition.FlowDefinition;
import dev.lakebeam.sdk.internal.definition.FlowMode;
import dev.lakebeam.sdk.internal.definition.TableDefinition;
import dev.lakebeam.sdk.internal.sql.ast.Expr;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.sdk.internal.work.Work;
import dev.lakebeam.transforms.internal.target.Destination;
import dev.lakebeam.transforms.internal.target.Feed;
import dev.lakebeam.transforms.internal.target.FollowsTypes;
import dev.lakebeam.transforms.internal.target.Target;
import dev.lakebeam.transforms.internal.target.Written;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A table whose flows change rows by key: AUTO CDC from streams or snapshots, and REPLACE USING.
 */
public final class KeyedTarget implements Target, FollowsTypes {

  private static final String TOMBSTONE_SECONDS = "pipelines.cdc.tombstoneGCThresholdInSeconds";

  private final TableDefinition definition;
  private final MergeLimits limits;
  private final @Nullable String unchanged;

  /** Refuses flows that cannot share the table. */
  public KeyedTarget(TableDefinition definition) {
    this(definition, MergeLimits.DEFAULT, null);
  }

  /**
   * @param unchanged the events' column that lists the columns which keep their values, if they
   *     have one. See {@link Patches}.
   */
  KeyedTarget(TableDefinition definition, MergeLimits limits, @Nullable String unchanged) {
    this.unchanged = unchanged;
    this.definition = definition;
    this.limits = limits;
    tombstoneMillis(definition);
    FlowDefinition first = definition.flows().get(0);
    for (FlowDefinition flow : definition.flows()) {
      if (!flow.mode().isKeyed()) {
        throw mistake(flow, "does not change rows by key, as the table's other flows do");
      } else if (flow.mode().replacesGroups() && Sequences.columns(flow.mode()).isEmpty()) {
        throw mistake(flow, "must name a column after SEQUENCE BY. Select the expression with AS.");
      } else if (!flow.equals(first)) {
        requireCompatible(first, flow);
      }
    }
    if (definition.flows().stream().filter(flow -> flow.mode().isSnapshot()).count() > 1) {
      throw mistake(first, "has two snapshot flows, each of which would delete the other's keys");
    }
  }

  private void requireCompatible(FlowDefinition first, FlowDefinition flow) {
    ChangeSpec spec = ChangeSpec.of(first.mode());
    ChangeSpec other = ChangeSpec.of(flow.mode());
    if (!spec.toString().equals(other.toString())) {
      throw mistake(
          flow,
          "has %s, but flow %s has %s. Make them agree.".formatted(other, first.name(), spec));
    } else if (spec.mode() == ChangeRules.Mode.SCD_2
        && (first.mode().isSnapshot() || flow.mode().isSnapshot())) {
      throw mistake(flow, "cannot share SCD TYPE 2 history with a snapshot flow");
    } else if (spec.mode() == ChangeRules.Mode.REPLACE_USING
        && !Sequences.text(first.mode()).equals(Sequences.text(flow.mode()))) {
      throw mistake(flow, "must name the same column after SEQUENCE BY as flow " + first.name());
    }
  }

  private DefinitionException mistake(FlowDefinition flow, String rest) {
    return new DefinitionException(
        flow.place(), "Flow " + flow.name() + " of " + definition.name() + " " + rest);
  }

  /** How long a delete blocks older events. */
  static long tombstoneMillis(TableDefinition table) {
    for (Map.Entry<String, String> property : table.properties().entrySet()) {
      if (property.getKey().equalsIgnoreCase(TOMBSTONE_SECONDS)) {
        String text = property.getValue().strip();
        if (!text.matches("[0-9]{1,15}")) {
          throw new DefinitionException(
              table.place(),
              TOMBSTONE_SECONDS + " must be a whole number of seconds, not '" + text + "'");
        }
        return Long.parseLong(text) * 1000;
      }
    }
    return Long.MAX_VALUE;
  }

  @Override
  public int rounds() {
    return KeyedStore.ROUNDS;
  }

  /** The table's columns, once all that needs no rows is checked. */
  @Override
  public @Nullable StructType check(Destination destination, List<Feed> feeds) throws IOException {
    if (feeds.isEmpty()) {
      return null;
    }
    List<KeyedFlow> flows = KeyedFlow.bind(destination, feeds, null);
    flows.forEach(flow -> flow.expectations(destination));
    StoredTable stored = withSequenceInState(destination);
    if (stored != null && widerSequence(stored, flows) != null) {
      return stored.snapshot().schema(); // The rest can be checked once the state is converted.
    }
    KeyedTable table = KeyedTable.bind(destination, flows);
    KeyedRefresh.shape(destination, table);
    return table.schema();
  }

  @Override
  public Work<Written> write(Destination destination, List<Feed> given) throws IOException {
    if (given.isEmpty()) {
      return nothing(destination);
    }
    KeyedTable.refuseRowsOfOthers(destination);
    StoredTable stored = withSequenceInState(destination);
    DataType wider =
        stored == null ? null : widerSequence(stored, KeyedFlow.bind(destination, given, null));
    if (stored == null || wider == null) {
      return merge(destination, given);
    }
    return StateConversion.widenSequence(
            stored, wider, destination.definition().sqlSettings().zone())
        .then(
            state ->
                merge(
                    destination.with(
                        destination.table(), Map.of(KeyedState.SECTION, state.toSection())),
                    given));
  }

  /** The table, if no column of it holds its sequence. Others follow their columns' types. */
  private static @Nullable StoredTable withSequenceInState(Destination destination)
      throws IOException {
    KeyedState state = KeyedState.of(destination.sections().get(KeyedState.SECTION));
    return state != null
            && state.spec().mode() == ChangeRules.Mode.SCD_1
            && state.sequenceColumns().isEmpty()
        ? StoredTable.of(destination.table())
        : null;
  }

  /** The type that such a sequence must be given, if it needs another. */
  private static @Nullable DataType widerSequence(StoredTable table, List<KeyedFlow> flows) {
    DataType stored = table.marks().type();
    DataType type = stored;
    for (KeyedFlow flow : flows) {
      DataType given = flow.reader().sequence().type();
      type =
          !Sequences.widens(given, type) && Sequences.keepsOrder(type, given)
              ? Sequences.wider(type, given)
              : type;
    }
    return type.equals(stored) ? null : type;
  }

  private Work<Written> merge(Destination destination, List<Feed> given) throws IOException {
    KeyedTable bound = KeyedTable.bind(destination, KeyedFlow.bind(destination, given, null));
    KeyedTable table = unchanged == null ? bound : bound.takingPatches();
    List<Feed> feeds = new ArrayList<>();
    Vector version = null;
    for (Feed feed : given) {
      if (feed.flow().mode().isSnapshot()) {
        version = SnapshotVersion.next(destination, feed, table.marks());
        if (version == null && destination.rebuild() && !destination.allowDataLoss()) {
          throw Problems.wouldLoseData(
              feed.flow()
                  .place()
                  .prefix(
                      "WITH VERSION gives no version, so there is no snapshot to rebuild the table from."));
        }
      }
      if (version != null || !feed.flow().mode().isSnapshot()) {
        feeds.add(feed);
      }
    }
    if (feeds.isEmpty()) {
      return nothing(destination);
    }
    List<KeyedFlow> flows = KeyedFlow.bind(destination, feeds, version);
    return new KeyedRefresh(destination, table, flows, version, limits).run(flows, unchanged);
  }

  private static Work<Written> nothing(Destination destination) {
    return Work.done(
        new Written(
            destination.change(TableShape.UNCHANGED), destination.sections(), List.of(), Map.of()));
  }

  @Override
  public List<StructType> given(Destination destination, List<Feed> feeds) {
    Snapshot table = destination.current();
    int start = table == null ? -1 : table.schema().indexOf(ChangeRules.START_AT);
    List<StructType> given = new ArrayList<>();
    for (KeyedFlow flow : KeyedFlow.bind(destination, feeds, null)) {
      StructType columns = flow.columns().schema();
      if (table != null && start >= 0 && flow.definition().mode().scdType() == 2) {
        DataType stored = table.schema().field(start).type();
        DataType sequence = flow.reader().sequence().type();
        DataType type =
            Objects.requireNonNullElse(
                KeyedTable.declaredPeriodType(destination),
                Sequences.keepsOrder(stored, sequence)
                    ? Sequences.wider(stored, sequence)
                    : stored);
        columns = columns.plus(ChangeRules.START_AT, type).plus(ChangeRules.END_AT, type);
      }
      given.add(columns);
    }
    return given;
  }

  @Override
  public Work<Map<String, Section>> convertState(Destination destination, ColumnChange change)
      throws IOException {
    return StateConversion.convert(destination.table(), change);
  }

  @Override
  public ColumnChoice keptColumns(FlowDefinition flow) {
    return flow.mode().columns();
  }

  @Override
  public List<Expr> usedExpressions(FlowDefinition flow) {
    FlowMode mode = flow.mode();
    List<Expr> used = new ArrayList<>();
    mode.keys().forEach(key -> used.add(new Expr.Name(List.of(key), flow.place())));
    Stream.of(mode.sequence(), mode.removesWhen()).filter(Objects::nonNull).forEach(used::add);
    return used;
  }

  @Override
  public @Nullable Expr exemption(FlowDefinition flow) {
    return flow.mode().removesWhen();
  }
}
