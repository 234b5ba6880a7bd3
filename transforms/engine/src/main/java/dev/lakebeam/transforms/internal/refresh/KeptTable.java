package dev.lakebeam.transforms.internal.refresh;

import dev.lakebeam.delta.internal.log.DeltaLog;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.delta.internal.managed.FlowRecord;
import dev.lakebeam.delta.internal.managed.ManagedTable;
import dev.lakebeam.delta.internal.managed.Section;
import dev.lakebeam.sdk.internal.definition.TableNames;
import dev.lakebeam.sdk.internal.query.maintain.State;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.storage.Storage;
import dev.lakebeam.transforms.internal.target.Lake;
import dev.lakebeam.transforms.internal.target.view.FlowMemory;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A table that flows keep, or a multiplexed flow, as storage has it.
 *
 * @param folder the table's, or that of the multiplexed flow's record
 */
public record KeptTable(
    String name, Location folder, boolean isMultiplexed, Map<String, Section> sections) {
  /** All in a lake. */
  public static List<KeptTable> in(Lake lake) throws IOException {
    List<KeptTable> kept = new ArrayList<>();
    for (Map.Entry<String, Location> table : StoredTables.all(lake).entrySet()) {
      Map<String, Section> sections = StoredTables.sectionsOf(table.getValue());
      if (!sections.isEmpty()) {
        kept.add(new KeptTable(table.getKey(), table.getValue(), false, sections));
      }
    }
    kept.addAll(flowsIn(lake));
    return kept;
  }

  static List<KeptTable> flowsIn(Lake lake) throws IOException {
    List<KeptTable> kept = new ArrayList<>();
    for (Storage.Entry flow : lake.own("flows").listIfAny()) {
      kept.add(ofFlow(lake, flow.name().replace('(', '{').replace(')', '}')));
    }
    return kept;
  }

  /** What keeps a table: its own flows, or the one that routes to it. It may have no sections. */
  public static KeptTable of(Lake lake, String name, Location table) throws IOException {
    Map<String, Section> sections = StoredTables.sectionsOf(table);
    String flow = sections.isEmpty() ? FlowRecord.ownerOf(table) : null;
    return flow == null ? new KeptTable(name, table, false, sections) : ofFlow(lake, flow);
  }

  private static KeptTable ofFlow(Lake lake, String pattern) throws IOException {
    Location record = lake.flowRecord(pattern);
    return new KeptTable(pattern, record, true, FlowRecord.inspect(record).sections());
  }

  /**
   * The Debezium flow that has this table as a mirror, or null. A mirror has sections of its own.
   */
  public @Nullable KeptTable mirroredBy(Lake lake) throws IOException {
    String pattern = isMultiplexed ? null : FlowRecord.ownerOf(folder);
    KeptTable flow = pattern == null ? null : ofFlow(lake, pattern);
    return flow != null && flow.mirrorsDatabase() ? flow : null;
  }

  public List<TableInput> inputs() {
    return TableInput.in(sections);
  }

  /** The streams and tables that it reads. */
  public List<String> sources() {
    return Stream.concat(
            StoredStream.in(sections).stream()
                .filter(stream -> !stream.hasLeft())
                .map(StoredStream::describe),
            inputs().stream()
                .filter(input -> !input.isStream())
                .map(input -> "table " + input.name()))
        .distinct()
        .toList();
  }

  public boolean mirrorsDatabase() {
    return sections.containsKey("target/debezium");
  }

  /** What its flows' queries keep between refreshes. */
  Stream<State> states() {
    return statesIn(sections);
  }

  static Stream<State> statesIn(Map<String, Section> sections) {
    return FlowState.in(sections).keySet().stream()
        .flatMap(
            flow -> FlowMemory.of(sections.get(StoredState.queryStateKey(flow))).states().stream());
  }

  /** Whether it is a streaming table whose rows each refresh makes those of its state. */
  public boolean hasRunningAggregate() {
    return !isView() && states().anyMatch(State::isRunning);
  }

  public boolean isView() {
    Provenance provenance = Provenance.in(sections);
    return provenance != null && provenance.isView();
  }

  /** By name, the tables that hold its rows, and then its quarantine, as far as they exist. */
  public Map<String, Snapshot> tables(Lake lake) throws IOException {
    Map<String, @Nullable Location> folders =
        new LinkedHashMap<>(isMultiplexed ? routed(lake) : Map.of(name, folder));
    folders.put(Lake.quarantineOf(name), quarantine(lake));
    Map<String, Snapshot> tables = new LinkedHashMap<>();
    for (Map.Entry<String, @Nullable Location> at : folders.entrySet()) {
      Snapshot table = at.getValue() == null ? null : new DeltaLog(at.getValue()).latest();
      if (table != null) {
        tables.put(at.getKey(), table);
      }
    }
    return tables;
  }

  private Map<String, Location> routed(Lake lake) throws IOException {
    Map<String, Location> routed = new TreeMap<>();
    for (Map.Entry<String, Location> table : StoredTables.all(lake).entrySet()) {
      if (TableNames.matches(name, table.getKey())
          && name.equals(FlowRecord.ownerOf(table.getValue()))) {
        routed.put(table.getKey(), table.getValue());
      }
    }
    return routed;
  }

  /** The orders that stand now. */
  public List<Erasure> erasures() throws IOException {
    StoredState state = open();
    return Erasure.in(state.sections(), state.folder());
  }

  /** Where its quarantine lies, or null if a table with flows of its own has that name. */
  public @Nullable Location quarantine(Lake lake) throws IOException {
    Location at =
        isMultiplexed
            ? StoredTables.locate(lake, Lake.quarantineOf(name))
            : Lake.quarantineBeside(folder);
    return StoredTables.sectionsOf(at).isEmpty() ? at : null;
  }

  /** Commits the sections as they are now with a change. A refresh that is under way loses. */
  public void edit(Edit edit) throws IOException {
    StoredState state = open();
    Map<String, Section> changed = new TreeMap<>(state.sections());
    edit.apply(changed, state.folder());
    state.commit(null, changed);
  }

  private StoredState open() throws IOException {
    return isMultiplexed
        ? new StoredState(null, FlowRecord.open(folder))
        : new StoredState(ManagedTable.open(folder), null);
  }

  /** A change to sections, which may write state files. */
  @FunctionalInterface
  public interface Edit {
    void apply(Map<String, Section> sections, Location stateFolder) throws IOException;
  }
}
