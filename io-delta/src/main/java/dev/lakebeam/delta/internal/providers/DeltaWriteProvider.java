package dev.lakebeam.delta.internal.providers;

import dev.lakebeam.delta.DeltaTable;
import dev.lakebeam.delta.DeltaTables;
import org.apache.beam.sdk.schemas.Schema.FieldType;
import org.apache.beam.sdk.values.PCollectionRowTuple;

/** Provides {@link DeltaTables#append} and {@link DeltaTables#overwrite}. */
public final class DeltaWriteProvider extends RowProvider {
  public DeltaWriteProvider() {
    super(
        "delta_write",
        "Writes rows to a Delta table, exactly once.",
        Config.TABLE_SETTINGS,
        required("table", FieldType.STRING, "The table's folder."),
        optional("overwrite", FieldType.BOOLEAN, "Whether the rows replace the table's own."));
  }

  @Override
  protected PCollectionRowTuple expand(PCollectionRowTuple inputs, Config config) {
    DeltaTable table = config.table("table");
    DeltaTables.Write write =
        config.apply(
            config.isSet("overwrite") ? DeltaTables.overwrite(table) : DeltaTables.append(table),
            "commit_interval_seconds",
            Config::seconds,
            DeltaTables.Write::withCommitInterval);
    return PCollectionRowTuple.of(OUTPUT, inputs.getSinglePCollection().apply(write));
  }
}
