package dev.lakebeam.transforms.internal.refresh;

import static java.util.Objects.requireNonNull;

import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.definition.ViewDefinition;
import dev.lakebeam.sdk.internal.json.RecordDecoder;
import dev.lakebeam.sdk.internal.query.QueryOutline;
import dev.lakebeam.sdk.internal.source.Scan;
import dev.lakebeam.sdk.internal.source.SkipHint;
import dev.lakebeam.sdk.internal.source.Slice;
import dev.lakebeam.sdk.internal.source.SliceList;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.sql.ast.Query;
import dev.lakebeam.sdk.internal.sql.ast.Relation;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.transforms.internal.source.SourceSpec;
import dev.lakebeam.transforms.internal.target.Fitting;
import dev.lakebeam.transforms.internal.target.Stages;
import java.io.IOException;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A flow as it runs in a replay. Its streams give what they once rejected in place of new records,
 * and what its views and its table rejected is added to their results.
 */
final class ReplayFlow {
  /** No table can have a name that starts so. */
  private static final String ADDED = "replayed/";

  private final OpenedTable opened;
  private final OpenedFlow flow;
  private final OpenedQuery query;

  /** For each way in, the columns that rows have there. */
  private final Map<ReplayRoutes.Route, StructType> routes = new LinkedHashMap<>();

  ReplayFlow(OpenedTable opened, OpenedFlow flow) throws IOException {
    this.opened = opened;
    this.flow = flow;
    query = flow.queries().get(0);
    List<Integer> streams =
        IntStream.range(0, query.inputs().size()).filter(query.plan()::isStream).boxed().toList();
    for (int input : streams) {
      String folder =
          streams.size() == 1
              ? ""
              : query.plan().inputs().get(input).identity().replaceFirst("^\\S+ ", "");
      StructType columns = requireNonNull(query.inputs().get(input).source()).schema();
      if (reread(input, new SliceList(QuarantinedRows.TEXTS, List.of())) != null) {
        routes.put(
            new ReplayRoutes.Route(flow.name(), Stages.SOURCE, input, folder, true),
            QuarantinedRows.TEXTS);
      }
      add(Stages.QUERY, input, folder, columns);
    }
    Map<String, ViewDefinition> views = query.plan().outline().views();
    query.bind(
        flow.name(),
        opened.destination().environment(),
        (view, columns) -> {
          if (QueryOutline.of(view.query(), views).streaming()) {
            add(Stages.view(view.name()), -1, "", columns);
          }
          return null;
        });
    StructType result = flow.outline(opened.plan(), opened.destination()).rows().schema();
    String payload = flow.definition().mode().payload();
    if (payload == null || result.field(result.indexOf(payload)).type() instanceof Primitive) {
      add(Stages.TABLE, -1, "", result);
    }
  }

  private void add(String stage, int input, String folder, StructType columns) {
    routes.put(
        new ReplayRoutes.Route(
            flow.name(), stage, input, folder, columns.has(RecordDecoder.RESCUED_DATA)),
        columns);
  }

  Set<ReplayRoutes.Route> routes() {
    return routes.keySet();
  }

  /** The flow that takes up the quarantine's rows. */
  TablePlan.Flow over(Source quarantine, ReplayRoutes all) throws IOException {
    Map<Relation.Read, SourceSpec> sources = new HashMap<>();
    Map<String, SourceSpec> added = new HashMap<>();
    Map<String, ViewDefinition> views = new HashMap<>(query.plan().outline().views());
    Map<Integer, Source> reread = new HashMap<>();
    Query whole = flow.definition().query();
    boolean streams = query.plan().outline().streaming();
    for (Map.Entry<ReplayRoutes.Route, StructType> way : routes.entrySet()) {
      ReplayRoutes.Route route = way.getKey();
      Source rows =
          new QuarantinedRows(quarantine, all.taking(route), way.getValue(), formOf(route.stage()));
      if (route.stage().equals(Stages.SOURCE)) {
        reread.put(route.input(), requireNonNull(reread(route.input(), rows)));
      } else if (route.stage().equals(Stages.QUERY)) {
        int hidden = requireNonNull(query.inputs().get(route.input()).source()).hiddenColumns();
        sources.put(
            query.plan().outline().inputs().get(route.input()),
            new GivenSource(
                new Both(rows, reread.get(route.input()), hidden),
                true,
                query.inputs().get(route.input()).retyped()));
      } else {
        Query more = Query.selectAll(Relation.Table.named(ADDED + route.stage(), true));
        added.put(ADDED + route.stage(), new GivenSource(rows, true));
        views.replaceAll(
            (name, view) ->
                Stages.view(name).equals(route.stage())
                    ? new ViewDefinition(
                        name,
                        union(view.query(), more),
                        view.rules(),
                        view.ruleSources(),
                        view.place())
                    : view);
        whole = !route.stage().equals(Stages.TABLE) ? whole : streams ? union(whole, more) : more;
      }
    }
    QueryOutline outline = QueryOutline.of(whole, views);
    List<SourceSpec> inputs = new ArrayList<>();
    for (Relation.Read read : outline.inputs()) {
      SourceSpec given = added.getOrDefault(read.name(), sources.get(read));
      inputs.add(
          given != null
              ? given
              : new GivenSource(
                  requireNonNull(
                      query.inputs().get(query.plan().outline().inputs().indexOf(read)).source()),
                  false));
    }
    return new TablePlan.Flow(flow.definition(), List.of(new QueryPlan(outline, inputs)));
  }

  private QuarantinedRows.Form formOf(String stage) {
    String payload = flow.definition().mode().payload();
    if (stage.equals(Stages.SOURCE)) {
      return QuarantinedRows::asTexts;
    }
    ZoneId zone = opened.plan().definition().sqlSettings().zone();
    return payload != null && stage.equals(Stages.TABLE)
        ? QuarantinedRows.withPayload(payload)
        : (stored, schema, sink) -> QuarantinedRows.asRows(stored, schema, zone, sink);
  }

  private @Nullable Source reread(int input, Source texts) throws IOException {
    return query
        .plan()
        .inputs()
        .get(input)
        .reread(texts, opened.contextOf(flow.name(), 0, query.plan().key(input)));
  }

  private static Query union(Query query, Query more) {
    return new Query.SetOperation(Query.SetKind.UNION, true, query, more, Place.NOWHERE);
  }

  /** The rows of two sources, with the columns of the first. */
  private record Both(Source first, @Nullable Source second, int hiddenColumns) implements Source {
    @Override
    public StructType schema() {
      return first.schema();
    }

    @Override
    public List<Slice> slices(Scan scan) throws IOException {
      List<Slice> slices = new ArrayList<>(first.slices(scan));
      if (second != null) {
        Scan all =
            new Scan(IntStream.range(0, second.schema().size()).boxed().toList(), SkipHint.NONE);
        slices.addAll(Fitting.fit(second.slices(all), schema().select(scan.columnArray())));
      }
      return slices;
    }
  }
}
