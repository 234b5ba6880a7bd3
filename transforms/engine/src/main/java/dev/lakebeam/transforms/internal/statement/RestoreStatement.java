package dev.lakebeam.transforms.internal.statement;

import static java.util.Objects.requireNonNull;

import dev.lakebeam.delta.internal.log.Commit;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.definition.Statement;
import dev.lakebeam.sdk.internal.definition.TableNames;
import dev.lakebeam.sdk.internal.expr.bind.Environment;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.transforms.internal.source.SourceContext;
import dev.lakebeam.transforms.internal.source.delta.DeltaSources;
import dev.lakebeam.transforms.internal.source.delta.TablePosition;
import dev.lakebeam.transforms.internal.target.Lake;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** {@code RESTORE TABLE t TO ... [CASCADE]}. */
record RestoreStatement(Session session) {
  private static final StructType RESULT =
      StructType.EMPTY.plus("table", Primitive.STRING).plus("restored_version", Primitive.BIGINT);

  void run(Statement.Restore statement) throws IOException {
    NamedTable table = NamedTable.open(statement.table(), session);
    Snapshot old = table.snapshot().log().at(versionOf(table));
    Restoring restoring = new Restoring(Unfinished.of(session));
    List<Rollback> planned = restoring.plan(List.of(Rollback.to(old, table, session.lake())));
    List<String> others =
        planned.stream()
            .flatMap(
                rollback ->
                    rollback.ways().stream()
                        .map(WayBack::name)
                        .filter(
                            name ->
                                !name.equals(table.name())
                                    && !name.equals(Lake.quarantineOf(rollback.keeper().name()))))
            .toList();
    if (!others.isEmpty() && !statement.cascade()) {
      throw new DataException(
          "%s cannot go back to version %d alone, as these tables hold rows that came with its later versions: %s. Add CASCADE to put them back too."
              .formatted(table.name(), old.version(), String.join(", ", others)));
    }
    for (Rollback rollback : planned) {
      for (WayBack way : rollback.ways()) {
        // A quarantine only gets back what was deleted from it.
        if (!way.name().equals(table.name())
            && !way.name().equals(Lake.quarantineOf(rollback.keeper().name()))) {
          requireNoEdits(way, table);
        }
      }
    }
    List<List<@Nullable Object>> rows = new ArrayList<>();
    for (WayBack way :
        restoring.carryOut(planned).stream()
            .flatMap(rollback -> rollback.ways().stream())
            .toList()) {
      new Sharing(session).update(way.latest().table());
      List<Commit> edits = way.name().equals(table.name()) ? List.of() : way.edits();
      if (!edits.isEmpty()) {
        session.notice(
            "In %s this also undid %s. No run repeats a change by hand."
                .formatted(way.name(), describe(edits)));
      }
      if (!way.name().equals(table.name())) {
        noteColumns(way);
      }
      rows.add(Arrays.asList(way.name(), way.to() == null ? null : way.to().version()));
    }
    StatementExecutor.show(Batch.of(RESULT, rows), session);
  }

  /** The pipeline may have been edited to match a RENAME COLUMN or a DROP COLUMN. */
  private void noteColumns(WayBack way) {
    Snapshot old = way.to();
    List<String> back =
        old == null
            ? List.of()
            : old.schema().names().stream().filter(it -> !way.latest().schema().has(it)).toList();
    if (!back.isEmpty()) {
      session.notice(
          "%s has these columns again, which were since renamed or dropped: %s. Repeat the ALTER TABLE before its next refresh."
              .formatted(way.name(), String.join(", ", back)));
    }
  }

  private static void requireNoEdits(WayBack way, NamedTable table) throws IOException {
    List<Commit> edits = way.edits();
    if (!edits.isEmpty()) {
      throw new DataException(
          "%s cannot go back, as %s would lose changes that no run repeats: %s. Copy the rows that you need, undo the changes with RESTORE TABLE %s TO VERSION AS OF %d CASCADE, and give this statement again."
              .formatted(
                  table.name(),
                  way.name(),
                  describe(edits),
                  TableNames.sql(way.name()),
                  edits.get(edits.size() - 1).version() - 1));
    }
  }

  private static String describe(List<Commit> edits) {
    return edits.stream().map(Commit::describe).collect(Collectors.joining(" and "));
  }

  /** The version that a query would read with the statement's AS OF. */
  private long versionOf(NamedTable table) throws IOException {
    SourceContext context =
        new SourceContext(null, table.folder(), false, Environment.current().now());
    return requireNonNull(
            TablePosition.of(
                DeltaSources.spec(table.reference(), table.folder(), session.sources().zone())
                    .open(context)
                    .save()))
        .version();
  }
}
