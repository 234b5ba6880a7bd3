package dev.lakebeam.benchmarks;

import dev.lakebeam.delta.DeltaTable;
import dev.lakebeam.delta.DeltaTables;
import dev.lakebeam.transforms.AutoCdc;
import dev.lakebeam.transforms.Expect;
import dev.lakebeam.transforms.Multiplex;
import dev.lakebeam.transforms.ReplaceUsing;
import dev.lakebeam.transforms.ReplaceWhere;
import java.nio.file.Path;
import java.util.List;
import java.util.function.BiConsumer;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.Row;

/** The Java transforms. Each job reads its rows from a Delta table, and that is timed too. */
final class JavaCases {
  private JavaCases() {}

  static List<Case> all() {
    return List.of(
            append("java-append", "", (rows, table) -> rows.apply(DeltaTables.append(table)))
                .alsoOnFlink(),
            append(
                "java-expect",
                "java-append",
                (rows, table) ->
                    rows.apply(Expect.that("mail", "email LIKE '%@%'").orQuarantine())
                        .valid()
                        .apply(DeltaTables.append(table))),
            append(
                "java-replace-where",
                "java-append",
                (rows, table) -> rows.apply(ReplaceWhere.matching("id >= 0").into(table))),
            change("java-scd1", (rows, table) -> rows.apply(cdc().into(table))).alsoOnFlink(),
            change(
                "java-replace-using",
                (rows, table) -> rows.apply(ReplaceUsing.keys("id").sequenceBy("seq").into(table))),
            new Case("java-multiplex", "java-append", JavaCases::multiplex),
            new Case("java-state-cdc", "java-scd1", JavaCases::stateCdc).alsoOnFlink())
        .stream()
        .map(each -> each.sized(0.1))
        .toList();
  }

  private static AutoCdc cdc() {
    return AutoCdc.keys("id").sequenceBy("seq").deleteWhen("op = 'D'");
  }

  private static void job(Trial trial, Path input, BiConsumer<PCollection<Row>, DeltaTable> flow) {
    DeltaTable source = DeltaTable.at(input.toString());
    DeltaTable target = DeltaTable.at(trial.lake().resolve("t").toString());
    trial.job(pipeline -> flow.accept(pipeline.apply(DeltaTables.read(source)), target));
  }

  private static Case append(
      String name, String relative, BiConsumer<PCollection<Row>, DeltaTable> flow) {
    return new Case(
        name,
        relative,
        trial -> {
          Path orders = trial.inputs.orders(trial.rows);
          trial.timed(() -> job(trial, orders, flow));
          IngestCases.expectAllOrders(trial);
        });
  }

  private static Case change(String name, BiConsumer<PCollection<Row>, DeltaTable> flow) {
    return new Case(
        name,
        "java-append",
        trial -> {
          job(trial, ChangeCases.loaded(trial, ChangeCases.PLAIN), flow);
          Path changes = ChangeCases.changes(trial, ChangeCases.PLAIN);
          trial.timed(() -> job(trial, changes, flow));
          ChangeCases.expectChanged(trial, "op <> 'D'");
        });
  }

  private static void multiplex(Trial trial) throws Exception {
    Path events =
        trial.inputs.table(
            "SELECT 't' || id %% 10 AS topic, to_json(struct(*)) AS value FROM delta.`%s`"
                .formatted(trial.inputs.orders(trial.rows)));
    Multiplex routes = Multiplex.by("topic").payload("value");
    trial.timed(
        () ->
            job(
                trial,
                events,
                (rows, table) ->
                    rows.apply(routes.into(trial.lake().toString(), "bronze_{topic}"))));
    trial.expect("SELECT count(*), max(id) FROM bronze_t9", trial.rows / 10, trial.rows - 1);
  }

  /** Every key is new, so each upsert gives one insert and each delete nothing. */
  private static void stateCdc(Trial trial) throws Exception {
    Path changes = ChangeCases.changes(trial, ChangeCases.PLAIN);
    trial.timed(
        () ->
            job(
                trial,
                changes,
                (rows, table) -> rows.apply(cdc()).apply(DeltaTables.append(table))));
    trial.expect("SELECT count(*) FROM t", trial.rows / 10 * 9);
  }
}
