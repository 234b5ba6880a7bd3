package dev.lakebeam.delta.internal.beam;

import dev.lakebeam.sdk.internal.rows.BeamRows;
import dev.lakebeam.sdk.internal.source.Counts;
import org.apache.beam.sdk.schemas.Schema;
import org.apache.beam.sdk.values.Row;

/** The row that tells of a commit: the table, and how many rows met each fate. */
final class Receipts {
  static final Schema SCHEMA = schema();

  private Receipts() {}

  private static Schema schema() {
    Schema.Builder schema = Schema.builder().addStringField("table");
    Counts.FATES.forEach(schema::addInt64Field);
    return schema.build();
  }

  /** Makes the receipt, and adds the counts to the metrics of the calling step. */
  static Row issue(String table, Counts counts) {
    counts.totals().forEach(BeamRows::count);
    Row.Builder receipt = Row.withSchema(SCHEMA).addValue(table);
    Counts.FATES.forEach(fate -> receipt.addValue(counts.get(fate)));
    return receipt.build();
  }
}
