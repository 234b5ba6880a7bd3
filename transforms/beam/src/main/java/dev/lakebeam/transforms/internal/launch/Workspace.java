package dev.lakebeam.transforms.internal.launch;

import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.TextFiles;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.definition.PipelineDefinition;
import dev.lakebeam.sdk.internal.expr.bind.Environment;
import dev.lakebeam.sdk.internal.json.RecordDecoder;
import dev.lakebeam.sdk.internal.source.HeldSlice;
import dev.lakebeam.sdk.internal.source.SliceList;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.sql.LoopRows;
import dev.lakebeam.sdk.internal.sql.ast.Expr;
import dev.lakebeam.sdk.internal.sql.ast.Query;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.storage.Scratch;
import dev.lakebeam.sdk.internal.text.ValueText;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.sdk.internal.work.LocalRounds;
import dev.lakebeam.transforms.internal.project.Blueprint;
import dev.lakebeam.transforms.internal.refresh.QueryPlan;
import dev.lakebeam.transforms.internal.refresh.Sources;
import dev.lakebeam.transforms.internal.statement.StatementExecutor;
import dev.lakebeam.transforms.internal.target.Lake;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A storage folder with the settings that reach it, for the small queries that shape a pipeline.
 */
public record Workspace(Location storage, PipelineDefinition context) {
  public static Workspace of(Blueprint blueprint, String storage) {
    PipelineDefinition context = blueprint.blank().build();
    String folder = TextFiles.resolve(Path.of(""), storage, new Place("storage", 0));
    if (folder.startsWith("/") && Files.isRegularFile(Path.of(folder))) {
      throw new DefinitionException("The storage " + folder + " is a file. Give a folder.");
    }
    return new Workspace(Location.of(folder, context.hadoopSettings()), context);
  }

  public Lake lake() {
    return Lake.of(storage, context);
  }

  /** Runs the queries of FOR EACH. */
  public LoopRows loopRows() {
    return (query, place) -> {
      try {
        Batch rows = firstRows(query, place);
        return IntStream.range(0, rows.size()).mapToObj(row -> texts(rows, row)).toList();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    };
  }

  /**
   * Runs a query here, with no job, and gives up to one row more than a loop may have. The result
   * lacks {@code _rescued_data}, which {@code SELECT *} over files brings along unasked.
   */
  public Batch firstRows(Query query, Place place) throws IOException {
    Query limited =
        new Query.Ordered(query, List.of(), Expr.integer(LoopRows.MOST + 1), null, place);
    QueryPlan plan =
        StatementExecutor.plan(limited, context, new Sources(lake(), context.settings()));
    Scratch scratch = localScratch();
    try {
      Source rows =
          LocalRounds.run(
              plan.readOnce(Environment.current().under(context.sqlSettings()), scratch));
      List<Batch> batches = new ArrayList<>();
      Optional<String> unread = ResultReader.read(rows, batches::add);
      if (unread.isPresent()) {
        throw new DefinitionException(
            place, unread.get() + " Each row declares something, so mend the file.");
      }
      StructType schema = rows.schema();
      return Batch.concat(schema, batches)
          .select(
              IntStream.range(0, schema.size())
                  .filter(i -> i != schema.indexOf(RecordDecoder.RESCUED_DATA))
                  .toArray());
    } finally {
      scratch.delete();
    }
  }

  public static Source held(Batch rows) {
    return new SliceList(rows.schema(), List.of(new HeldSlice(rows)));
  }

  static Scratch localScratch() throws IOException {
    return new Scratch(Location.of(Files.createTempDirectory("lakebeam-")));
  }

  private static List<@Nullable String> texts(Batch batch, int row) {
    List<@Nullable String> texts = new ArrayList<>();
    for (Vector column : batch.columns()) {
      texts.add(column.isNull(row) ? null : ValueText.of(column.type(), column.get(row)));
    }
    return texts;
  }
}
