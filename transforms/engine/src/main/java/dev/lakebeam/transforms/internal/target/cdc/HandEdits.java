package dev.lakebeam.transforms.internal.target.cdc;

import static java.util.Objects.requireNonNull;

import dev.lakebeam.delta.internal.keyed.KeyedStore;
import dev.lakebeam.delta.internal.keyed.StateFile;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.delta.internal.log.TableChange;
import dev.lakebeam.delta.internal.managed.CleanUp;
import dev.lakebeam.delta.internal.managed.ManagedTable;
import dev.lakebeam.delta.internal.managed.Section;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.cdc.ChangeRules;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.work.Work;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Commits what a statement did to a table's rows. A keyed table's state changes in the same commit,
 * so that no repeated or late event undoes the edit and no deleted value stays in it.
 */
public final class HandEdits {
  /** The most rounds that any of these takes. */
  public static final int ROUNDS = KeyedStore.ROUNDS;

  private HandEdits() {}

  /**
   * @param edit planned against the managed table's snapshot
   */
  public static Work<Snapshot> commit(ManagedTable managed, TableChange edit) throws IOException {
    return commit(managed, edit.withMark(Snapshot.EDITED_MARK, 1), Map.of(), null);
  }

  /**
   * Commits an edit that a full refresh would repeat, and takes erased values out of the state,
   * keys included. A key that loses its last row leaves no tombstone.
   *
   * @param isErased by column, a condition on rows that have only that column
   * @param sections to store with the table's others
   */
  public static Work<Snapshot> erase(
      ManagedTable managed,
      TableChange edit,
      Map<String, Expression> isErased,
      Map<String, Section> sections)
      throws IOException {
    return commit(managed, edit, sections, isErased);
  }

  /** Those of some columns that an SCD 2 table has, and does not track the history of. */
  public static List<String> untrackedAmong(Set<String> columns, Location table)
      throws IOException {
    StoredTable stored = StoredTable.of(ManagedTable.inspect(table));
    return stored == null
        ? List.of()
        : columns.stream()
            .filter(
                name -> stored.rules().untracked().contains(stored.rules().columns().indexOf(name)))
            .toList();
  }

  /** Rewrites a keyed table's state without the values that only superseded entries hold. */
  public static void purge(Location table) throws IOException {
    StoredTable stored = StoredTable.of(ManagedTable.open(table));
    if (stored != null && holdsValues(stored) && !stored.state().files().isEmpty()) {
      List<StateFile> files = stored.entries().rewritten(entries -> entries);
      commit(stored.managed(), stored.managed().change(), stored.sectionWith(files));
    }
  }

  private static Work<Snapshot> commit(
      ManagedTable managed,
      TableChange edit,
      Map<String, Section> sections,
      @Nullable Map<String, Expression> isErased)
      throws IOException {
    StoredTable stored = StoredTable.of(managed);
    if (stored == null) {
      return Work.done(commit(managed, edit, sections));
    }
    boolean deletes = !edit.files().removes().isEmpty() || !edit.files().deletions().isEmpty();
    Forgetting forgetting = isErased == null ? null : new Forgetting(stored.rules(), isErased);
    Work<List<StateFile>> noted =
        deletes || !edit.files().adds().isEmpty()
            ? EditResolver.add(stored, edit.files(), forgetting)
            : Work.done(stored.state().files());
    if (forgetting == null && !(deletes && holdsValues(stored))) {
      return noted.map(files -> commit(stored, edit, sections, files));
    }
    return noted.then(
        passing ->
            Work.of(
                    shuffle ->
                        stored.entries().with(passing).rewritten(erasing(stored, forgetting)))
                .map(
                    files -> {
                      Snapshot committed = commit(stored, edit, sections, files);
                      // No version names these, and they hold what the rewrite has left out.
                      for (StateFile file : passing) {
                        if (stored.state().files().stream()
                            .noneMatch(old -> old.name().equals(file.name()))) {
                          managed.stateFolder().resolve(file.name()).delete();
                        }
                      }
                      return committed;
                    }));
  }

  private static Snapshot commit(
      StoredTable stored, TableChange edit, Map<String, Section> sections, List<StateFile> files)
      throws IOException {
    Map<String, Section> all = new HashMap<>(sections);
    all.putAll(stored.sectionWith(files));
    return commit(stored.managed(), edit, all);
  }

  private static Snapshot commit(
      ManagedTable managed, TableChange edit, Map<String, Section> changed) throws IOException {
    if (changed.isEmpty()) {
      Snapshot committed = edit.commit();
      CleanUp.afterCommit(committed);
      return committed;
    }
    Map<String, Section> sections = new HashMap<>(managed.sections());
    sections.putAll(changed);
    return requireNonNull(
        managed.commit(edit.havingReadWholeTable(), sections, List.of()).snapshot());
  }

  /** Earlier values of untracked columns are all that state holds beyond keys and sequences. */
  private static boolean holdsValues(StoredTable stored) {
    return !stored.rules().untracked().isEmpty();
  }

  private static UnaryOperator<Batch> erasing(StoredTable stored, @Nullable Forgetting forgetting) {
    ChangeRules rules = stored.rules();
    Memory memory = stored.memory(rules);
    return all -> {
      Batch live = new Entries(all, rules.keys().size()).live(memory);
      return forgetting == null ? live : forgetting.apply(live);
    };
  }
}
