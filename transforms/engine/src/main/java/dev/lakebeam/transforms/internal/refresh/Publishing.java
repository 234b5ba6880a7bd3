package dev.lakebeam.transforms.internal.refresh;

import dev.lakebeam.sdk.internal.definition.ColumnDefinition;
import dev.lakebeam.sdk.internal.definition.PipelineDefinition;
import dev.lakebeam.sdk.internal.definition.TableDefinition;
import dev.lakebeam.sdk.internal.expr.SqlSettings;
import dev.lakebeam.sdk.internal.sql.ast.SqlText;
import dev.lakebeam.transforms.internal.publish.CopyLedger;
import dev.lakebeam.transforms.internal.publish.Policies;
import dev.lakebeam.transforms.internal.publish.Publisher;
import dev.lakebeam.transforms.internal.target.Lake;
import java.util.ArrayList;
import java.util.List;

/** Connects a pipeline to what publishes its tables. */
public final class Publishing {
  private Publishing() {}

  public static Publisher of(PipelineDefinition pipeline, Lake lake) {
    List<Policies> all = new ArrayList<>();
    for (TableDefinition table : pipeline.tables()) {
      Fingerprint print = Fingerprint.of(policiesOf(table), pipeline.functions());
      SqlSettings settings = table.sqlSettings();
      String digest =
          settings.equals(SqlSettings.DEFAULT)
              ? print.digest()
              : Fingerprint.digest(print.digest() + settings);
      all.add(new Policies(table, digest, print.isVolatile()));
    }
    return new Publisher(
        pipeline, new CopyLedger(lake, Sources.hadoopSettings(pipeline.settings())), all);
  }

  private static List<String> policiesOf(TableDefinition table) {
    List<String> texts = new ArrayList<>();
    if (table.rowFilter() != null) {
      texts.add(table.rowFilter().call().sql());
    }
    for (ColumnDefinition column : table.columns()) {
      if (column.mask() != null) {
        texts.add(SqlText.name(column.name()) + " MASK " + column.mask().call().sql());
      }
    }
    return texts;
  }
}
