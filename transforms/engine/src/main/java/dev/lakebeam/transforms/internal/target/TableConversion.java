package dev.lakebeam.transforms.internal.target;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.lakebeam.delta.internal.columns.ColumnChange;
import dev.lakebeam.delta.internal.columns.ColumnPaths;
import dev.lakebeam.delta.internal.columns.ColumnRewrite;
import dev.lakebeam.delta.internal.log.DeltaLog;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.delta.internal.log.TableChange;
import dev.lakebeam.delta.internal.log.TableSchema;
import dev.lakebeam.delta.internal.managed.ManagedTable;
import dev.lakebeam.delta.internal.managed.Section;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.sdk.internal.work.Work;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Gives a flow's table other columns. Its rows, its state and its quarantine change in one batch,
 * which leaves the progress as it is.
 */
public final class TableConversion {
  public static final int ROUNDS = ColumnRewrite.ROUNDS;

  private TableConversion() {}

  /**
   * Converts and commits.
   *
   * @param quarantine null if the table has none of its own
   * @param sections all that the table is to store afterwards
   */
  public static Work<ManagedTable> run(
      ManagedTable table,
      @Nullable Location quarantine,
      ColumnChange change,
      Work<Map<String, Section>> sections)
      throws IOException {
    return run(table, quarantine, new QuarantineTexts(change, Set.of(), null), sections);
  }

  /** The same, for a change that renames or drops columns. */
  public static Work<ManagedTable> run(
      ManagedTable table,
      @Nullable Location quarantine,
      QuarantineTexts texts,
      Work<Map<String, Section>> sections)
      throws IOException {
    ColumnChange change = texts.change();
    Work<Changes> changes =
        Work.both(
            ColumnRewrite.of(requireNonNull(table.snapshot()), change),
            quarantine == null ? Work.done(List.<TableChange>of()) : follow(quarantine, texts),
            Changes::new);
    return Work.both(
        changes, sections, (all, stored) -> table.commit(all.own, stored, all.followers));
  }

  private record Changes(TableChange own, List<TableChange> followers) implements Serializable {}

  /** A quarantine keeps a type whose values the new one does not hold. */
  private static Work<List<TableChange>> follow(Location quarantine, QuarantineTexts texts)
      throws IOException {
    ColumnChange change = texts.change();
    Snapshot held = new DeltaLog(quarantine).latest();
    if (held == null) {
      return Work.done(List.of());
    }
    ColumnChange same =
        requireNonNullElse(
            sameIn(held.schema(), change), ColumnChange.retyping(held.schema(), held.schema()));
    if (same.after().equals(same.before()) && (change.paths().isEmpty() || held.fileCount() == 0)) {
      return Work.done(List.of());
    }
    return ColumnRewrite.of(held, same, texts)
        .<List<TableChange>>map(List::of)
        .recover(
            problem -> change.path().isEmpty() ? Work.done(List.of()) : new Work.Failed<>(problem));
  }

  private static @Nullable ColumnChange sameIn(StructType held, ColumnChange change) {
    List<String> path = change.path();
    if (path.isEmpty()) {
      List<Field> fields = new ArrayList<>();
      for (Field field : held.fields()) {
        Field was = ColumnPaths.find(change.before(), List.of(field.name()));
        Field is = ColumnPaths.find(change.after(), List.of(field.name()));
        DataType type =
            was == null || is == null || was.equals(is) || isOwn(field.name())
                ? field.type()
                : Fitting.union(field.type(), is.type(), (old, wanted) -> wanted);
        fields.add(new Field(field.name(), requireNonNull(type)));
      }
      return ColumnChange.retyping(held, new StructType(fields)).in(change.zone());
    }
    String name = change.newName();
    if (name == null) {
      return ColumnChange.dropping(
          held, change.paths().stream().filter(one -> !isOwn(one.get(0))).toList());
    }
    boolean taken =
        !name.equalsIgnoreCase(path.get(path.size() - 1))
            && ColumnPaths.find(held, TableSchema.child(path.subList(0, path.size() - 1), name))
                != null;
    return taken || isOwn(path.get(0)) || ColumnPaths.find(held, path) == null
        ? null
        : ColumnChange.renaming(held, path, name);
  }

  private static boolean isOwn(String column) {
    return Quarantine.OWN_COLUMNS.has(column);
  }
}
