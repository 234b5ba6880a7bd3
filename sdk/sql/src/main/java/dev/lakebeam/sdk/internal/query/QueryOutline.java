package dev.lakebeam.sdk.internal.query;

import dev.lakebeam.sdk.internal.definition.ViewDefinition;
import dev.lakebeam.sdk.internal.sql.ast.Expr;
import dev.lakebeam.sdk.internal.sql.ast.Query;
import dev.lakebeam.sdk.internal.sql.ast.Relation;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** What a query's text alone tells: what it reads, and how many rounds it can take. */
public final class QueryOutline implements Serializable {
  private final Query query;
  private final Map<String, ViewDefinition> views;
  private final List<Relation.Read> inputs;
  private final boolean streaming;
  private final boolean keepsState;
  private final int rounds;

  private QueryOutline(Query query, QuerySurvey survey, QuerySurvey.Shape shape) {
    this.query = query;
    this.views = survey.views();
    this.inputs = survey.inputs();
    this.streaming = shape.streaming();
    this.keepsState = survey.keepsState();
    this.rounds = shape.settled();
  }

  /**
   * @param views the pipeline's temporary views, by name
   * @throws DefinitionException if the query reads a stream and would be wrong batch by batch
   */
  public static QueryOutline of(Query query, Map<String, ViewDefinition> views) {
    QuerySurvey survey = new QuerySurvey();
    return new QueryOutline(query, survey, survey.query(query, new NamedQueries(views)));
  }

  public Query query() {
    return query;
  }

  /** The tables and table functions that it reads, through views too, each once. */
  public List<Relation.Read> inputs() {
    return inputs;
  }

  /** A name for each input that tells it from the others, and outlasts a move of its folder. */
  public List<String> inputNames() {
    List<String> names = new ArrayList<>();
    for (Relation.Read read : inputs) {
      String name =
          read instanceof Relation.TableFunction call
                  && !call.args().isEmpty()
                  && call.args().get(0) instanceof Expr.Literal path
              ? read.name() + "(" + lastPart(String.valueOf(path.value())) + ")"
              : lastPart(read.name());
      while (names.contains(name)) {
        name += "'";
      }
      names.add(name);
    }
    return names;
  }

  /** What names an input that has this path. */
  public static String lastPart(String path) {
    return path.replaceFirst("(?s).*/(?=.)", "");
  }

  /** The views that it reads, directly or not, by name. */
  public Map<String, ViewDefinition> views() {
    return views;
  }

  /** Whether any input is read as a stream. */
  public boolean streaming() {
    return streaming;
  }

  /** Whether it groups, de-duplicates or joins streams, and so must remember their rows. */
  public boolean keepsState() {
    return keepsState;
  }

  /** The most rounds that pass before the result can be read. */
  public int rounds() {
    return rounds;
  }

  /** The most rounds that pass before the result is in scratch files. */
  public int roundsToStage() {
    return rounds + 1;
  }

  /** The position in {@link #inputs} of something that the query reads. */
  int indexOf(Relation.Read read) {
    return inputs.stream().map(QuerySurvey::identity).toList().indexOf(QuerySurvey.identity(read));
  }
}
