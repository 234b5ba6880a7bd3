package dev.lakebeam.transforms.internal.statement;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.lakebeam.delta.internal.columns.ColumnChange;
import dev.lakebeam.delta.internal.columns.ColumnPaths;
import dev.lakebeam.delta.internal.columns.ColumnRewrite;
import dev.lakebeam.delta.internal.data.TableScan;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.delta.internal.log.TableChange;
import dev.lakebeam.delta.internal.managed.FlowRecord;
import dev.lakebeam.delta.internal.managed.ManagedTable;
import dev.lakebeam.delta.internal.managed.Section;
import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.LakebeamException;
import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.NearestName;
import dev.lakebeam.sdk.internal.Problems;
import dev.lakebeam.sdk.internal.cdc.ChangeRules;
import dev.lakebeam.sdk.internal.definition.Statement;
import dev.lakebeam.sdk.internal.definition.TableNames;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.expr.SqlSettings;
import dev.lakebeam.sdk.internal.expr.bind.Binder;
import dev.lakebeam.sdk.internal.expr.bind.Scope;
import dev.lakebeam.sdk.internal.sql.Sql;
import dev.lakebeam.sdk.internal.sql.ast.Relation;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.sdk.internal.work.Work;
import dev.lakebeam.transforms.internal.refresh.Erasure;
import dev.lakebeam.transforms.internal.refresh.FlowState;
import dev.lakebeam.transforms.internal.refresh.KeptTable;
import dev.lakebeam.transforms.internal.refresh.Lineage;
import dev.lakebeam.transforms.internal.refresh.Provenance;
import dev.lakebeam.transforms.internal.refresh.QuarantineReplay;
import dev.lakebeam.transforms.internal.refresh.StoredTables;
import dev.lakebeam.transforms.internal.target.Lake;
import dev.lakebeam.transforms.internal.target.QuarantineTexts;
import dev.lakebeam.transforms.internal.target.TableConversion;
import dev.lakebeam.transforms.internal.target.cdc.StateConversion;
import dev.lakebeam.transforms.internal.target.multiplex.RoutePattern;
import dev.lakebeam.transforms.internal.target.multiplex.RoutedTo;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** ALTER TABLE with ALTER COLUMN TYPE, RENAME COLUMN and DROP COLUMN. */
record ColumnStatements(Session session) {

  void retype(Statement.RetypeColumn statement) throws IOException {
    Snapshot table = open(statement.table());
    find(statement.table(), table.schema(), statement.column());
    apply(
        statement.table(),
        ColumnChange.altering(table.schema(), statement.column(), statement.type())
            .in(SqlSettings.ofTable(table.metadata().properties(), Place.NOWHERE).zone()));
  }

  void rename(Statement.RenameColumn statement) throws IOException {
    StructType columns = open(statement.table()).schema();
    List<String> path = statement.column();
    StructType siblings = siblings(statement.table(), columns, path);
    int taken = siblings.indexOf(statement.to());
    if (taken >= 0 && taken != siblings.indexOf(path.get(path.size() - 1))) {
      throw mistake(
          statement.table(),
          "already has a column " + statement.to() + ". Drop or rename that one first.");
    }
    apply(statement.table(), ColumnChange.renaming(columns, path, statement.to()));
  }

  void drop(Statement.DropColumns statement) throws IOException {
    StructType columns = open(statement.table()).schema();
    ManagedTable table = ManagedTable.inspect(session.sources().locate(statement.table()));
    ColumnChange change = ColumnChange.dropping(columns, statement.columns());
    for (List<String> path : statement.ifExists() ? change.paths() : statement.columns()) {
      siblings(statement.table(), columns, path);
      Field parent = ColumnPaths.find(change.after(), path.subList(0, path.size() - 1));
      if (parent != null && parent.type().equals(StructType.EMPTY)) {
        throw mistake(
            statement.table(), "would have nothing left beside " + String.join(".", path) + ".");
      }
      // It refuses a column that the state needs.
      StateConversion.check(table, ColumnChange.renaming(columns, path, null));
    }
    apply(statement.table(), change);
  }

  /** Also finishes the last batch of the flow that writes the table. */
  private Snapshot open(Relation.Table name) throws IOException {
    Location location = session.sources().locate(name);
    String router = FlowRecord.ownerOf(location);
    if (router != null) {
      FlowRecord.open(session.lake().flowRecord(router));
    }
    ManagedTable table = ManagedTable.open(location);
    Snapshot snapshot = table.snapshot();
    Provenance made = Provenance.in(table.sections());
    if (snapshot == null) {
      throw mistake(name, "is no table in " + session.storage() + ".");
    } else if (made != null && made.isView()) {
      throw mistake(
          name, "is a materialized view, which has the columns of its query. Change the query.");
    } else if (table.sections().keySet().stream()
        .anyMatch(key -> key.startsWith("target/") && !key.equals("target/cdc"))) {
      throw mistake(
          name,
          "keeps the state of its query, which cannot follow a change of columns. Change the query, and run a full refresh.");
    }
    return snapshot;
  }

  private static void find(Relation.Table table, StructType columns, List<String> path) {
    if (ColumnPaths.find(columns, path) == null) {
      throw mistake(
          table,
          "has no column "
              + String.join(".", path)
              + "."
              + NearestName.hint(path.get(0), columns.names()));
    } else if (Stream.of(ChangeRules.START_AT, ChangeRules.END_AT)
        .anyMatch(path.get(0)::equalsIgnoreCase)) {
      throw mistake(
          table,
          "keeps its history in " + path.get(0) + ", which follows the sequence of its flow.");
    }
  }

  private static StructType siblings(Relation.Table table, StructType columns, List<String> path) {
    find(table, columns, path);
    if (requireNonNull(ColumnPaths.find(columns, path.subList(0, path.size() - 1))).type()
        instanceof StructType parent) {
      return parent;
    }
    throw mistake(
        table,
        "has no column " + String.join(".", path) + ", which is a part of an array or a map.");
  }

  private void apply(Relation.Table name, ColumnChange change) throws IOException {
    try {
      rewrite(name, change);
    } catch (LakebeamException refusal) {
      throw Problems.about(name.name(), refusal);
    }
  }

  private void rewrite(Relation.Table name, ColumnChange change) throws IOException {
    Location location = session.sources().locate(name);
    ManagedTable table = ManagedTable.open(location);
    Snapshot snapshot = requireNonNull(table.snapshot());
    KeptTable keeper = KeptTable.of(session.lake(), name.name(), location);
    Snapshot rejects = keeper.tables(session.lake()).get(Lake.quarantineOf(keeper.name()));
    if (!snapshot.schema().equals(change.before())) {
      throw new DataException(
          "the columns of " + name.name() + " changed meanwhile. Give the statement again.");
    } else if (change.after().equals(change.before())) {
      session.say(name.name() + " has those columns already.");
      return;
    } else if (table.sections().isEmpty()
        && keeper.isMultiplexed()
        && rejects != null
        && !change.paths().isEmpty()) {
      rewriteRouted(snapshot, rejects, change, keeper, name.name());
    } else if (table.sections().isEmpty()) {
      session.finish(
          ColumnRewrite.of(snapshot, change).map(TableChange::commit), ColumnRewrite.ROUNDS);
    } else {
      Location quarantine = location.parent().resolve(Lake.quarantineOf(location.name()));
      boolean declared = Provenance.in(StoredTables.sectionsOf(quarantine)) != null;
      Work<Map<String, Section>> sections =
          StateConversion.convert(table, change)
              .map(stored -> withErasures(stored, table.stateFolder(), change));
      session.finish(
          TableConversion.run(
              table,
              declared ? null : quarantine,
              new QuarantineTexts(change, earlierNames(keeper, change), null),
              sections),
          TableConversion.ROUNDS);
    }
    session.say(name.name() + " is rewritten: " + change.describe() + ".");
    if (rejects != null && change.newName() == null && !change.paths().isEmpty()) {
      noteUneditedTexts(Lake.quarantineOf(keeper.name()), requireNonNull(rejects.log().latest()));
    }
    try {
      new Sharing(session).follow(new Statement.Reorg(name, null));
    } catch (LakebeamException stale) {
      // Its masks and filters may still name the old columns.
      session.notice(
          "Its copies stay as they are until the pipeline's next run: " + stale.getMessage());
    }
  }

  /**
   * The quarantine is all of the flow's tables', so it keeps its columns and the others' records.
   */
  private void rewriteRouted(
      Snapshot table, Snapshot rejects, ColumnChange change, KeptTable keeper, String name)
      throws IOException {
    FlowRecord flow = FlowRecord.open(keeper.folder());
    QuarantineTexts texts =
        new QuarantineTexts(change, Set.of(), new RoutedTo(RoutePattern.of(keeper.name()), name));
    ColumnChange none = ColumnChange.retyping(rejects.schema(), rejects.schema());
    session.finish(
        Work.all(List.of(ColumnRewrite.of(table, change), ColumnRewrite.of(rejects, none, texts)))
            .map(changes -> flow.commit(flow.sections(), changes).batch()),
        ColumnRewrite.ROUNDS);
  }

  /** A name stays in the records if any flow computes another column from it. */
  private static Set<String> earlierNames(KeptTable table, ColumnChange change) {
    Set<String> dropped =
        change.paths().stream()
            .filter(path -> path.size() == 1)
            .map(path -> path.get(0))
            .collect(toSet());
    return Lineage.namesOnlyOf(
        dropped, FlowState.in(table.sections()).values().stream().map(FlowState::lineage).toList());
  }

  private void noteUneditedTexts(String name, Snapshot quarantine) throws IOException {
    String condition = "_raw IS NOT NULL AND json_object_keys(_raw) IS NULL";
    Expression unedited =
        new Binder(session.environment(), Scope.of(quarantine.schema()))
            .condition(Sql.expression(condition, Place.NOWHERE));
    long count = session.finish(QuarantineReplay.count(TableScan.of(quarantine), unedited), 1);
    if (count > 0) {
      session.notice(
          "%d of the records in %s could not be read as JSON, so their text is kept whole and may hold a dropped value. To be rid of it, REPLAY them, or run DELETE FROM %s WHERE %s."
              .formatted(count, name, TableNames.sql(name), condition));
    }
  }

  private static Map<String, Section> withErasures(
      Map<String, Section> sections, Location stateFolder, ColumnChange change) throws IOException {
    String name = change.newName();
    if (name == null || change.path().size() > 1 || !sections.containsKey(Erasure.SECTION)) {
      return sections;
    }
    List<Erasure> orders =
        Erasure.in(sections, stateFolder).stream()
            .map(order -> order.renaming(change.path().get(0), name))
            .toList();
    Map<String, Section> all = new TreeMap<>(sections);
    all.put(Erasure.SECTION, Erasure.store(orders, stateFolder));
    return all;
  }

  private static DefinitionException mistake(Relation.Table table, String rest) {
    return new DefinitionException(table.place(), table.name() + " " + rest);
  }
}
