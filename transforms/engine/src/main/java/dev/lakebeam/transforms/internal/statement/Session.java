package dev.lakebeam.transforms.internal.statement;

import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.internal.definition.PipelineDefinition;
import dev.lakebeam.sdk.internal.expr.bind.Environment;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.sql.ast.Relation;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.storage.Scratch;
import dev.lakebeam.sdk.internal.work.Work;
import dev.lakebeam.transforms.internal.refresh.RefreshRequest;
import dev.lakebeam.transforms.internal.refresh.Sources;
import dev.lakebeam.transforms.internal.target.Lake;
import java.io.IOException;

/** What statements need from whoever launches them: a lake, a runner, and a user to answer to. */
public interface Session {
  /** The folder of the tables. */
  Location storage();

  /** The settings, the groups and the name under which statements run. It declares no tables. */
  PipelineDefinition context();

  /**
   * The pipeline that declares a table, read as its last run named it.
   *
   * @throws DefinitionException if there is none, or it cannot be read as things stand
   */
  PipelineDefinition pipelineOf(Relation.Table table) throws IOException;

  /** A folder that the workers can reach, which is removed when the statement ends. */
  Scratch scratch() throws IOException;

  /** Finishes the work, as a Beam job if it has anything left to do. */
  <T> T finish(Work<T> work, int rounds) throws IOException;

  /** Makes a whole triggered run, which the user sees. Throws if a table fails. */
  void refresh(PipelineDefinition pipeline, RefreshRequest request) throws IOException;

  /** Hands over a result, whose slices are in order. */
  void show(Source rows) throws IOException;

  /** Says what a statement with no rows to show has done. */
  void say(String sentence);

  /** Tells the user something beside the result. */
  void notice(String sentence);

  default Lake lake() {
    return Lake.of(storage(), context());
  }

  /** The present time, under the statement's settings. */
  default Environment environment() {
    return Environment.current().under(context().sqlSettings());
  }

  default Sources sources() {
    return new Sources(lake(), context().settings());
  }
}
