package dev.lakebeam.delta.internal.providers;

import dev.lakebeam.delta.DeltaTables;
import java.util.List;
import org.apache.beam.sdk.schemas.Schema.FieldType;
import org.apache.beam.sdk.values.PCollectionRowTuple;

/** Provides {@link DeltaTables#read}. */
public final class DeltaReadProvider extends RowProvider {
  public DeltaReadProvider() {
    super(
        "delta_read",
        "Reads one version of a Delta table.",
        List.of(Config.FILE_SYSTEM),
        required("table", FieldType.STRING, "The table's folder."),
        optional("columns", STRINGS, "The columns to read; all by default."),
        optional("filter", FieldType.STRING, "A SQL condition that rows must satisfy."),
        optional("version", FieldType.INT64, "The version to read; the latest by default."));
  }

  @Override
  public List<String> inputCollectionNames() {
    return List.of();
  }

  @Override
  protected PCollectionRowTuple expand(PCollectionRowTuple inputs, Config config) {
    DeltaTables.Read read = DeltaTables.read(config.table("table"));
    read = config.apply(read, "columns", Config::strings, DeltaTables.Read::withColumns);
    read = config.apply(read, "filter", Config::string, DeltaTables.Read::withFilter);
    read = config.apply(read, "version", Config::number, DeltaTables.Read::atVersion);
    return PCollectionRowTuple.of(OUTPUT, inputs.getPipeline().apply(read));
  }
}
