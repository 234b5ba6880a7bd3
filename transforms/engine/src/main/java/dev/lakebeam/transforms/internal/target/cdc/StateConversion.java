package dev.lakebeam.transforms.internal.target.cdc;

import dev.lakebeam.delta.internal.columns.ColumnChange;
import dev.lakebeam.delta.internal.keyed.StateFiles;
import dev.lakebeam.delta.internal.managed.ManagedTable;
import dev.lakebeam.delta.internal.managed.Section;
import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.internal.Problems;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.cdc.ChangeRules;
import dev.lakebeam.sdk.internal.cdc.ChangeSpec;
import dev.lakebeam.sdk.internal.definition.ColumnChoice;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.sdk.internal.work.Work;
import java.io.IOException;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Brings a keyed table's state along when its columns get other types or names, or go. */
public final class StateConversion {
  private StateConversion() {}

  /**
   * All of a table's sections as they are after the change, in at most one round. It commits
   * nothing, and a table that is not keyed keeps its sections.
   */
  public static Work<Map<String, Section>> convert(ManagedTable managed, ColumnChange change)
      throws IOException {
    StoredTable table = StoredTable.of(managed);
    if (table == null) {
      return Work.done(managed.sections());
    }
    KeyedState state = renamed(table, change);
    return convert(table, state, rulesAfter(table, state, change), change)
        .map(
            converted -> {
              Map<String, Section> sections = new HashMap<>(managed.sections());
              sections.put(StoredTable.SECTION, converted.toSection());
              return sections;
            });
  }

  /** Refuses a change that the state cannot follow whatever its values, and writes nothing. */
  public static void check(ManagedTable managed, ColumnChange change) throws IOException {
    StoredTable table = StoredTable.of(managed);
    if (table != null) {
      rulesAfter(table, renamed(table, change), change);
    }
  }

  private static ChangeRules rulesAfter(StoredTable table, KeyedState state, ColumnChange change) {
    for (String key : change.newName() == null ? state.spec().keys() : List.<String>of()) {
      DataType old = typeOf(change.before(), key);
      if (typeOf(change.after(), key) == Primitive.STRING
          && old != Primitive.STRING
          && old != Primitive.DATE
          && !(old instanceof Primitive primitive && primitive.isIntegral())) {
        throw Problems.needsRebuild(
            "The key %s cannot change from %s to STRING, as later events may spell the same key in another way."
                .formatted(key, old));
      }
    }
    return state.rules(change.after(), sequenceType(table, state, change));
  }

  /** The keys of the table that has these sections; none if it is not keyed. */
  public static List<String> keysIn(Map<String, Section> sections) {
    KeyedState state = KeyedState.of(sections.get(StoredTable.SECTION));
    return state == null ? List.of() : state.spec().keys();
  }

  /** The type of a sequence that only the state holds; null if the table has no such sequence. */
  public static @Nullable DataType unstoredSequence(ManagedTable managed) throws IOException {
    StoredTable table = StoredTable.of(managed);
    return table == null
            || table.state().spec().mode() == ChangeRules.Mode.SCD_2
            || !table.state().sequenceColumns().isEmpty()
        ? null
        : table.marks().type();
  }

  /** The state with a wider type for a sequence that no column holds. */
  static Work<KeyedState> widenSequence(StoredTable table, DataType type, ZoneId zone)
      throws IOException {
    StructType columns = table.snapshot().schema();
    return convert(
        table,
        table.state(),
        table.state().rules(columns, type),
        ColumnChange.retyping(columns, columns).in(zone));
  }

  private static Work<KeyedState> convert(
      StoredTable table, KeyedState state, ChangeRules after, ColumnChange change)
      throws IOException {
    ChangeRules before = table.rules();
    Marks marks = table.marks();
    DataType type = after.sequenceType();
    String marksFile =
        type.equals(marks.type())
            ? state.marksFile()
            : marks
                .as(type, value -> cast(value, type, change))
                .write(table.managed().stateFolder());
    // New columns come last, and files that lack them read as NULL.
    boolean same =
        change.after().size() >= change.before().size()
            && Entries.schema(after).fields().containsAll(Entries.schema(before).fields());
    if (same || state.files().isEmpty()) {
      return Work.done(state.with(marksFile, state.files()));
    }
    StateFiles entries = table.entries();
    return Work.of(shuffle -> entries.rewritten(batch -> convert(batch, before, after, change)))
        .map(files -> state.with(marksFile, files));
  }

  private static Batch convert(
      Batch batch, ChangeRules before, ChangeRules after, ColumnChange change) {
    Entries old = new Entries(batch, before.keys().size());
    // For each column, its position before the change, or -1.
    List<String> renamed = before.columns().names().stream().map(change::nameAfter).toList();
    int[] was = after.columns().names().stream().mapToInt(name -> indexOf(renamed, name)).toArray();
    List<Vector> keys = new ArrayList<>();
    for (int key = 0; key < before.keys().size(); key++) {
      keys.add(cast(batch.column(key), after.keySchema().field(key).type(), change));
    }
    List<Vector> values = new ArrayList<>();
    for (int column : after.untracked()) {
      int rank = before.untracked().indexOf(was[column]);
      DataType type = after.columns().field(column).type();
      values.add(
          rank < 0
              ? Vector.constant(type, null, batch.size())
              : cast(old.values(rank), type, change));
    }
    return old.converted(
        after, keys, cast(old.sequences(), after.sequenceType(), change), was, values);
  }

  private static int indexOf(List<@Nullable String> names, String name) {
    return IntStream.range(0, names.size())
        .filter(i -> name.equalsIgnoreCase(names.get(i)))
        .findFirst()
        .orElse(-1);
  }

  private static Vector cast(Vector values, DataType type, ColumnChange change) {
    return change.cast(values, type, "a column");
  }

  private static DataType sequenceType(StoredTable table, KeyedState state, ColumnChange change) {
    StructType after = change.after();
    DataType old = table.marks().type();
    DataType type = old;
    if (state.spec().mode() == ChangeRules.Mode.SCD_2) {
      type = typeOf(after, ChangeRules.START_AT);
      if (!type.equals(typeOf(after, ChangeRules.END_AT))) {
        throw new DefinitionException(
            "__START_AT and __END_AT must keep one type, that of the sequence. Change the sequence's type in the pipeline, and they follow.");
      }
    } else if (!state.sequenceColumns().isEmpty()) {
      String first = table.state().sequenceColumns().get(0);
      boolean alone =
          state.sequenceColumns().size() == 1 && typeOf(change.before(), first).equals(old);
      StructType parts =
          after.select(state.sequenceColumns().stream().mapToInt(after::indexOf).toArray());
      type = alone ? parts.field(0).type() : parts;
    }
    if (!Sequences.keepsOrder(old, type)) {
      throw Problems.needsRebuild(
          "The table's sequence cannot change from %s to %s, in which its events have another order."
              .formatted(old, type));
    }
    return type;
  }

  /** The state under the new names. Refuses to let go of a column that it needs. */
  private static KeyedState renamed(StoredTable table, ColumnChange change) {
    KeyedState state = table.state();
    List<String> path = change.path();
    if (path.isEmpty()) {
      return state;
    }
    String column = path.get(0);
    String newName = change.newName();
    boolean period = state.spec().mode() == ChangeRules.Mode.SCD_2 && KeyedTable.isPeriod(column);
    boolean needed =
        Stream.concat(state.spec().keys().stream(), state.sequenceColumns().stream())
            .anyMatch(column::equalsIgnoreCase);
    if (period || (needed && newName == null)) {
      throw new DefinitionException(
          "%s cannot be %s, because the table's rows are found or ordered by it. Change the pipeline, and do a full refresh."
              .formatted(String.join(".", path), newName == null ? "dropped" : "renamed"));
    }
    UnaryOperator<List<String>> rename =
        names -> names.stream().map(change::nameAfter).filter(Objects::nonNull).toList();
    Map<String, String> sequences = new TreeMap<>(state.sequences());
    if (newName != null) {
      sequences.replaceAll((flow, text) -> Sequences.renamed(text, path, newName));
    }
    ChangeSpec spec = state.spec();
    return new KeyedState(
        new ChangeSpec(
            spec.mode(),
            rename.apply(spec.keys()),
            new ColumnChoice(spec.ignoreNulls().except(), rename.apply(spec.ignoreNulls().names())),
            new ColumnChoice(spec.tracked().except(), rename.apply(spec.tracked().names()))),
        sequences,
        rename.apply(state.sequenceColumns()),
        rename.apply(state.computed()),
        state.marksFile(),
        state.files());
  }

  private static DataType typeOf(StructType schema, String column) {
    return schema.field(schema.indexOf(column)).type();
  }
}
