package dev.lakebeam.transforms.internal.refresh;

import static java.util.Objects.requireNonNull;

import dev.lakebeam.delta.internal.columns.ColumnRewrite;
import dev.lakebeam.delta.internal.log.DeltaLog;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.delta.internal.managed.Section;
import dev.lakebeam.sdk.internal.Problems;
import dev.lakebeam.sdk.internal.query.AnalyzedQuery;
import dev.lakebeam.sdk.internal.query.ColumnTrace;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.transforms.internal.source.OpenedSource;
import dev.lakebeam.transforms.internal.target.cdc.StateConversion;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Refuses to let a column become text where its stored values are spelled otherwise than new ones.
 */
final class TextConversion {
  private TextConversion() {}

  /**
   * Stored values would read 100.0 where later ones read 100. The user may accept that by altering
   * the column first, unless it would split a key, here or downstream.
   */
  static void check(OpenedFlow flow, OpenedTable opened, Snapshot table) throws IOException {
    OpenedQuery query = flow.queries().get(0);
    for (OpenedSource input : query.inputs()) {
      for (String column : input.textLost()) {
        Set<String> reached = reached(query, input, column, opened);
        boolean accepted =
            reached.stream()
                .allMatch(
                    name ->
                        table.schema().has(name)
                            && ColumnRewrite.wasTypedByHand(
                                table.metadata(),
                                table.schema().field(table.schema().indexOf(name)).name()));
        String keyed =
            accepted && !reached.isEmpty()
                ? keyedBy(
                    reached,
                    table,
                    opened.plan().name(),
                    opened.state().sections(),
                    KeptTable.in(opened.plan().lake()))
                : null;
        if (!accepted || keyed != null) {
          throw Problems.needsRebuild(
              flow.definition().place(),
              "%s cannot become text, because the values that are stored no longer show how the files spelled them, such as 7 or 007, and 100 or 100.0.%s"
                  .formatted(
                      column, keyed == null ? "" : " That would split the keys of " + keyed + "."));
        }
      }
    }
  }

  /** The flow's columns that hold the column of an input, or are computed from it. */
  private static Set<String> reached(
      OpenedQuery query, OpenedSource input, String column, OpenedTable opened) {
    List<Source> sources = query.inputs().stream().map(OpenedSource::source).toList();
    AnalyzedQuery analyzed =
        AnalyzedQuery.of(
            query.plan().outline(),
            sources,
            opened.destination().environment(),
            (view, schema) -> null);
    Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    new ColumnTrace(analyzed)
        .of(requireNonNull(input.source()))
        .forEach(
            (name, fate) -> {
              if (name.equalsIgnoreCase(column)) {
                add(fate, names);
              }
            });
    return names;
  }

  /** This table or one downstream, if these columns of this one reach its keys. */
  private static @Nullable String keyedBy(
      Set<String> columns,
      Snapshot table,
      String name,
      Map<String, Section> sections,
      List<KeptTable> all)
      throws IOException {
    if (StateConversion.keysIn(sections).stream().anyMatch(columns::contains)) {
      return name;
    }
    for (KeptTable reader : all) {
      Set<String> reached = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
      for (TableInput input : reader.inputs()) {
        FlowState flow = FlowState.in(reader.sections()).get(input.flow());
        if (flow != null && input.reads(table)) {
          for (String column : columns) {
            ColumnTrace.Fate fate = flow.lineage().of(input.key(), column);
            // The first release stored no lineage, so there a column goes by its name.
            add(
                fate == null ? new ColumnTrace.Fate(Set.of(column), Set.of(), Set.of()) : fate,
                reached);
          }
        }
      }
      Snapshot next =
          reached.isEmpty() || reader.isMultiplexed()
              ? null
              : new DeltaLog(reader.folder()).latest();
      List<KeptTable> others =
          all.stream().filter(other -> !other.name().equals(reader.name())).toList();
      String keyed =
          next == null ? null : keyedBy(reached, next, reader.name(), reader.sections(), others);
      if (keyed != null) {
        return keyed;
      }
    }
    return null;
  }

  private static void add(ColumnTrace.Fate fate, Set<String> names) {
    names.addAll(fate.copies());
    names.addAll(fate.derived());
  }
}
