package dev.lakebeam.transforms.internal.refresh;

import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.internal.NearestName;
import dev.lakebeam.sdk.internal.definition.PipelineDefinition;
import dev.lakebeam.sdk.internal.definition.TableDefinition;
import dev.lakebeam.sdk.internal.expr.SqlSettings;
import dev.lakebeam.sdk.internal.sql.ast.Relation;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.transforms.internal.source.SourceSpec;
import dev.lakebeam.transforms.internal.source.delta.DeltaSources;
import dev.lakebeam.transforms.internal.source.files.FileSources;
import dev.lakebeam.transforms.internal.source.kafka.KafkaSources;
import dev.lakebeam.transforms.internal.target.Lake;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;

/** Finds the source of each table or table function that a query reads. */
public record Sources(Lake lake, Map<String, String> settings, ZoneId zone)
    implements QueryPlan.Resolver {

  private static final List<String> FUNCTIONS = List.of("read_files", "read_kafka", "event_log");

  public Sources(Lake lake, Map<String, String> settings) {
    this(lake, settings, SqlSettings.of(settings).zone());
  }

  /** The same for a table's queries, which have the table's time zone. */
  Sources of(TableDefinition table) {
    return new Sources(lake, settings, table.sqlSettings().zone());
  }

  /** The file system settings among a pipeline's. */
  public static Map<String, String> hadoopSettings(Map<String, String> settings) {
    return PipelineDefinition.hadoopSettings(settings);
  }

  @Override
  public SourceSpec resolve(Relation.Read read) {
    if (read instanceof Relation.Table table) {
      return new WithUntypedColumns(DeltaSources.spec(table, locate(table), zone), locate(table));
    }
    return switch (read.name()) {
      case "read_files" ->
          FileSources.spec((Relation.TableFunction) read, hadoopSettings(settings), zone);
      case "read_kafka" -> KafkaSources.spec((Relation.TableFunction) read, zone);
      case "event_log" ->
          DeltaSources.spec(
              Relation.Table.named(read.name(), read.stream()), lake.own(read.name()));
      default ->
          throw new DefinitionException(
              read.place(),
              "there is no table function "
                  + read.name()
                  + "."
                  + NearestName.hint(read.name(), FUNCTIONS));
    };
  }

  public Location locate(Relation.Table table) {
    return table.byPath()
        ? Location.of(table.name(), hadoopSettings(settings))
        : lake.table(table.name());
  }
}
