package dev.lakebeam.transforms.internal.target.cdc;

import dev.lakebeam.delta.internal.log.RowDuties;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.delta.internal.managed.ForeignChange;
import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.Remedy;
import dev.lakebeam.sdk.internal.Problems;
import dev.lakebeam.sdk.internal.cdc.ChangeRules;
import dev.lakebeam.sdk.internal.cdc.ChangeSpec;
import dev.lakebeam.sdk.internal.definition.ColumnDefinition;
import dev.lakebeam.sdk.internal.definition.FlowDefinition;
import dev.lakebeam.sdk.internal.definition.FlowMode;
import dev.lakebeam.sdk.internal.definition.TableDefinition;
import dev.lakebeam.sdk.internal.expr.Casts;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.expr.bind.Binder;
import dev.lakebeam.sdk.internal.expr.bind.Scope;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.transforms.internal.target.Destination;
import dev.lakebeam.transforms.internal.target.TableColumns;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A keyed table as one refresh finds it, bound to that refresh's flows.
 *
 * @param schema the table's columns after the refresh
 * @param state as stored, with the new flows' sequences; for a new table it names no files
 * @param typed false while no key or no sequence has had a value, so that no row can reach the
 *     table
 */
record KeyedTable(
    StructType schema, ChangeRules rules, KeyedState state, Marks marks, boolean typed)
    implements Serializable {
  static final Set<String> PERIOD = Set.of(ChangeRules.START_AT, ChangeRules.END_AT);

  /** State tells the sequence of rows that we wrote. REPLACE USING has none, and takes any rows. */
  static void refuseRowsOfOthers(Destination destination) {
    Snapshot current = destination.current();
    if (current == null) {
      return;
    }
    String name = destination.definition().name();
    if (!destination.sections().containsKey(KeyedState.SECTION)
        && current.fileCount() > 0
        && !Adoption.isAdopted(destination)) {
      throw Problems.refused(
          name
              + " has rows that were not written by key. Adopt them, or rebuild the table with a full refresh.",
          Remedy.ADOPT,
          Remedy.FULL_REFRESH);
    }
    boolean stateless = destination.definition().flows().get(0).mode().replacesGroups();
    for (ForeignChange foreign : destination.table().foreignChangesSinceRebuild()) {
      boolean refused =
          switch (foreign) {
            case NONE, EDITED -> false;
            case APPENDED, CHANGED_ROWS -> !stateless;
            case RESTORED, GAP -> true;
          };
      if (refused) {
        String problem =
            "%s may no longer follow from its change events, because of another writer: %s."
                .formatted(name, destination.table().foreignCommit());
        throw foreign.compareTo(ForeignChange.RESTORED) >= 0
            ? Problems.needsRebuild(problem)
            : Problems.refused(
                problem + " Adopt its rows as they are, or rebuild it with a full refresh.",
                Remedy.ADOPT,
                Remedy.FULL_REFRESH);
      }
    }
  }

  /** Refuses a definition that differs from the one that made the table's rows. */
  static KeyedTable bind(Destination destination, List<KeyedFlow> flows) throws IOException {
    KeyedState stored = KeyedState.of(destination.sections().get(KeyedState.SECTION));
    KeyedFlow first = flows.get(0);
    ChangeSpec spec =
        stored == null ? first.reader().spec() : unchangedSpec(destination, first, stored);
    Map<String, String> sequences = new TreeMap<>(stored == null ? Map.of() : stored.sequences());
    for (KeyedFlow flow : flows) {
      requireSameSequence(destination, flow, spec, sequences);
    }
    List<String> computed = computedColumns(destination, flows, stored);
    StructType schema =
        TableColumns.storedSchema(
            destination, flows.stream().map(flow -> flow.columns().schema()).toList());
    boolean keyTyped = spec.keys().stream().anyMatch(schema::has);
    for (String key : spec.keys()) {
      Field field = first.columns().schema().field(first.columns().schema().indexOf(key));
      schema =
          schema.has(key) ? schema : schema.plus(field.name(), Sequences.settled(field.type()));
    }
    boolean history = spec.mode() == ChangeRules.Mode.SCD_2;
    StructType columns = KeyedState.eventColumns(schema, spec, computed);

    KeyedState state;
    Marks marks;
    boolean typed = true;
    if (stored == null) {
      DataType given = widestSequence(flows);
      List<String> sequenceColumns = sequenceColumns(first, columns, given);
      DataType type =
          sequenceColumns.isEmpty()
              ? Objects.requireNonNullElse(periodType(destination), given)
              : Sequences.storedType(first.definition().mode(), columns);
      state = new KeyedState(spec, sequences, sequenceColumns, computed, "", List.of());
      marks = new Marks(Sequences.settled(type), null, null);
      typed = type != Primitive.VOID;
    } else {
      state =
          new KeyedState(
              spec,
              sequences,
              stored.sequenceColumns(),
              computed,
              stored.marksFile(),
              stored.files());
      marks = Marks.read(destination.stateFolder().resolve(stored.marksFile()));
    }
    for (KeyedFlow flow : flows) {
      requireSequenceFits(destination, flow, state, marks.type());
    }
    ChangeRules rules = rules(destination, spec, columns, marks.type());
    return new KeyedTable(
        history ? withPeriod(destination, schema, marks.type()) : schema,
        rules,
        state,
        marks,
        typed && (keyTyped || spec.mode() == ChangeRules.Mode.REPLACE_USING));
  }

  /** The same table, for events that can leave a column unchanged. */
  KeyedTable takingPatches() {
    return new KeyedTable(schema, Patches.wrapping(rules), state, marks, typed);
  }

  /** What is generated from a partial event says nothing, and so starts no version. */
  private static ChangeRules rules(
      Destination destination, ChangeSpec spec, StructType columns, DataType sequenceType) {
    ChangeRules rules = spec.rules(columns, sequenceType);
    if (spec.mode() != ChangeRules.Mode.SCD_2 || rules.ignoreNulls().isEmpty()) {
      return rules;
    }
    Set<Integer> untracked = new TreeSet<>(rules.untracked());
    for (ColumnDefinition column : destination.definition().columns()) {
      if (column.generated() != null && columns.has(column.name())) {
        untracked.add(columns.indexOf(column.name()));
      }
    }
    return new ChangeRules(
        spec.mode(),
        columns,
        rules.keys(),
        sequenceType,
        rules.ignoreNulls(),
        List.copyOf(untracked));
  }

  /** The generated columns to compute again, since a row may take its values from many events. */
  Map<Integer, Expression> generated(Destination destination) {
    Map<Integer, Expression> generated = new LinkedHashMap<>();
    for (ColumnDefinition column : destination.definition().columns()) {
      int at = rules.columns().indexOf(column.name());
      if (column.generated() != null && at >= 0 && !rules.ignoreNulls().isEmpty()) {
        Binder binder = new Binder(destination.environment(), Scope.of(rules.columns()));
        generated.put(
            at,
            Casts.assign(
                binder.bind(column.generated()),
                rules.columns().field(at),
                binder.settings(),
                column.place()));
      }
    }
    return generated;
  }

  static boolean isPeriod(String name) {
    return PERIOD.contains(name.toUpperCase(Locale.ROOT));
  }

  /** A new table has the two columns where they are declared, or else last. */
  private static StructType withPeriod(Destination destination, StructType schema, DataType type) {
    if (schema.has(ChangeRules.START_AT)) {
      return schema;
    }
    List<Field> fields = new ArrayList<>(schema.fields());
    List<ColumnDefinition> declared = destination.definition().columns();
    for (int i = 0; i < declared.size(); i++) {
      if (isPeriod(declared.get(i).name())) {
        fields.add(Math.min(i, fields.size()), new Field(declared.get(i).name(), type));
      }
    }
    StructType all = new StructType(fields);
    for (String name : List.of(ChangeRules.START_AT, ChangeRules.END_AT)) {
      all = all.has(name) ? all : all.plus(name, type);
    }
    return all;
  }

  /** The type that an adopted SCD 2 table has for its sequence, or that the definition gives. */
  private static @Nullable DataType periodType(Destination destination) {
    Snapshot adopted = destination.current();
    boolean history = destination.definition().flows().get(0).mode().scdType() == 2;
    int start = adopted == null || !history ? -1 : adopted.schema().indexOf(ChangeRules.START_AT);
    return adopted == null || start < 0
        ? declaredPeriodType(destination)
        : adopted.schema().field(start).type();
  }

  static @Nullable DataType declaredPeriodType(Destination destination) {
    TableDefinition table = destination.definition();
    if (ChangeSpec.of(table.flows().get(0).mode()).mode() != ChangeRules.Mode.SCD_2) {
      return null;
    }
    List<DataType> types =
        table.columns().stream()
            .filter(column -> isPeriod(column.name()))
            .map(ColumnDefinition::type)
            .filter(Objects::nonNull)
            .distinct()
            .toList();
    if (types.size() > 1) {
      throw new DefinitionException(
          table.place(), "__START_AT and __END_AT must both have the type of the sequence");
    }
    return types.isEmpty() ? null : types.get(0);
  }

  private static DataType widestSequence(List<KeyedFlow> flows) {
    DataType widest = Primitive.VOID;
    for (KeyedFlow flow : flows) {
      DataType type = flow.reader().sequence().type();
      widest = Sequences.widens(type, widest) ? widest : type;
    }
    return widest;
  }

  private static List<String> sequenceColumns(KeyedFlow flow, StructType columns, DataType given) {
    FlowMode mode = flow.definition().mode();
    List<String> names = Sequences.columns(mode);
    boolean stored =
        !names.isEmpty()
            && flow.reader().spec().mode() != ChangeRules.Mode.SCD_2
            && names.stream()
                .allMatch(name -> flow.reader().columns().has(name) && columns.has(name))
            && (mode.replacesGroups()
                || Sequences.widens(given, Sequences.storedType(mode, columns)));
    return stored ? names : List.of();
  }

  /** The flow's spec, if it treats every column that the table has as the stored one did. */
  private static ChangeSpec unchangedSpec(
      Destination destination, KeyedFlow flow, KeyedState stored) {
    ChangeSpec was = stored.spec();
    ChangeSpec is = flow.reader().spec();
    ChangeSpec spec = new ChangeSpec(is.mode(), was.keys(), is.ignoreNulls(), is.tracked());
    Snapshot table = destination.current();
    StructType columns =
        KeyedState.eventColumns(
            table == null ? StructType.EMPTY : table.schema(), was, stored.computed());
    if (!Set.copyOf(is.keys()).equals(Set.copyOf(was.keys()))
        || !spec.rules(columns, Primitive.VOID).equals(was.rules(columns, Primitive.VOID))) {
      throw Problems.needsRebuild(
          flow.definition().place(),
          "%s was built with %s, but is now defined with %s."
              .formatted(destination.definition().name(), was, is));
    }
    return spec;
  }

  /** The columns that the table computes and no flow gives, as they were first found. */
  private static List<String> computedColumns(
      Destination destination, List<KeyedFlow> flows, @Nullable KeyedState stored) {
    Predicate<String> given =
        name -> flows.stream().anyMatch(flow -> flow.columns().schema().has(name));
    Snapshot table = destination.current();
    if (stored != null) {
      for (String name : stored.computed()) {
        if (given.test(name)) {
          throw new DefinitionException(
              destination.definition().place(),
              "%s computes the column %s itself. Leave it out of the flows."
                  .formatted(destination.definition().name(), name));
        }
      }
      return stored.computed();
    } else if (table == null) {
      return List.of();
    }
    RowDuties duties = RowDuties.of(table.metadata());
    return Stream.concat(
            duties.identities().keySet().stream(), duties.generated().keySet().stream())
        .filter(given.negate())
        .toList();
  }

  private static void requireSameSequence(
      Destination destination, KeyedFlow flow, ChangeSpec spec, Map<String, String> sequences) {
    String table = destination.definition().name();
    FlowDefinition definition = flow.definition();
    String sequence = Sequences.text(definition.mode());
    String earlier = sequences.putIfAbsent(definition.name(), sequence);
    // A flow under a new name takes over from the one that is gone.
    Set<String> declared =
        destination.definition().flows().stream()
            .map(FlowDefinition::name)
            .collect(Collectors.toSet());
    List<String> gone =
        sequences.keySet().stream()
            .filter(name -> !declared.contains(name))
            .map(sequences::get)
            .toList();
    if (earlier == null && declared.size() == 1 && gone.size() == 1) {
      earlier =
          Sequences.isOfSnapshot(gone.get(0)) || definition.mode().isSnapshot()
              ? null
              : gone.get(0);
    }
    // These tables keep no state, so their rows must all have come in the same way.
    if (spec.mode() == ChangeRules.Mode.REPLACE_USING
        || (spec.mode() == ChangeRules.Mode.SCD_2 && definition.mode().isSnapshot())) {
      earlier =
          sequences.values().stream().filter(s -> !s.equals(sequence)).findAny().orElse(earlier);
    }
    if (earlier != null && !earlier.equals(sequence)) {
      throw Problems.needsRebuild(
          definition.place(),
          "%s was built in the sequence of %s, but is now defined with %s."
              .formatted(table, earlier, sequence));
    }
  }

  private static void requireSequenceFits(
      Destination destination, KeyedFlow flow, KeyedState state, DataType type) {
    DataType given = flow.reader().sequence().type();
    // REPLACE USING orders by a column, which takes values as any column does.
    if (state.spec().mode() == ChangeRules.Mode.REPLACE_USING
        ? !Casts.canCast(given, type)
        : !Sequences.widens(given, type)) {
      String problem =
          "The sequence of %s has the type %s, but flow %s gives %s. Cast it"
              .formatted(destination.definition().name(), type, flow.definition().name(), given);
      Place place = flow.definition().place();
      throw state.marksFile().isEmpty()
          ? new DefinitionException(place, problem + ".")
          : Problems.unsuited(place, problem + ", or do a full refresh.", Remedy.FULL_REFRESH);
    }
  }
}
