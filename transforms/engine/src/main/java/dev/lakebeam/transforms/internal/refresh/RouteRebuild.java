package dev.lakebeam.transforms.internal.refresh;

import static java.util.Objects.requireNonNull;

import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.LakebeamException;
import dev.lakebeam.sdk.Remedy;
import dev.lakebeam.sdk.internal.definition.PipelineDefinition;
import dev.lakebeam.sdk.internal.definition.TableDefinition;
import dev.lakebeam.sdk.internal.definition.TableNames;
import dev.lakebeam.sdk.internal.source.Scan;
import dev.lakebeam.sdk.internal.source.Slice;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.storage.Scratch;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.sdk.internal.work.Work;
import dev.lakebeam.transforms.internal.source.OpenedSource;
import dev.lakebeam.transforms.internal.target.Destination;
import dev.lakebeam.transforms.internal.target.Feed;
import dev.lakebeam.transforms.internal.target.Lake;
import dev.lakebeam.transforms.internal.target.Target;
import dev.lakebeam.transforms.internal.target.Written;
import dev.lakebeam.transforms.internal.target.multiplex.MultiplexTarget;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A full refresh of some of a multiplexed flow's tables. They take their rows from all of the
 * input, and in the same commit the others take what is new.
 *
 * @param whole the flow, opened at the start of its sources; null until the refresh starts
 */
record RouteRebuild(MultiplexTarget target, Set<String> routes, @Nullable OpenedTable whole)
    implements Target {
  private static final int TRIES = 3;

  /** The request, with the flow in place of each routed table that is named for a remedy. */
  static RefreshRequest forFlows(RefreshRequest request, PipelineDefinition pipeline) {
    Map<Remedy, Set<String>> named = new HashMap<>();
    request.named().forEach((remedy, tables) -> named.put(remedy, new HashSet<>(tables)));
    Set<String> selected = new HashSet<>(request.selected());
    Set<Remedy> unnamed = new HashSet<>(request.unnamed());
    for (TableDefinition table : pipeline.tables()) {
      Set<String> routes = routesOf(table, request, pipeline);
      if (!routes.isEmpty()) {
        Set<String> lossy = named.computeIfAbsent(Remedy.ALLOW_DATA_LOSS, none -> new HashSet<>());
        if (request.unnamed().contains(Remedy.ALLOW_DATA_LOSS) || lossy.containsAll(routes)) {
          lossy.add(table.name());
          lossy.addAll(
              request.unnamed().contains(Remedy.ALLOW_DATA_LOSS)
                  ? request.namedFor(Remedy.FULL_REFRESH)
                  : Set.of());
        }
        unnamed.remove(Remedy.ALLOW_DATA_LOSS);
        selected.addAll(selected.isEmpty() ? Set.of() : Set.of(table.name()));
      }
    }
    for (TableDefinition table : pipeline.tables()) {
      Set<String> routes = routesOf(table, request, pipeline);
      named.values().forEach(tables -> tables.removeAll(routes));
      selected.removeAll(routes);
    }
    return new RefreshRequest(selected, request.replaceWhere(), unnamed, named);
  }

  /** The plan, made to rebuild those of its routed tables that the request names. */
  static TablePlan asked(TablePlan plan, RefreshRequest request, PipelineDefinition pipeline) {
    TableDefinition table = plan.definition();
    Set<String> routes = routesOf(table, request, pipeline);
    if (routes.isEmpty() || plan.rebuild()) {
      return plan;
    } else if (plan.target() instanceof MultiplexTarget target && RefreshPlan.allowsReset(table)) {
      return plan.with(new RouteRebuild(target, routes, null), plan.remedies());
    }
    throw new DefinitionException(
        table.place(),
        "%s cannot have a full refresh apart from the other tables of %s."
            .formatted(routes.iterator().next(), table.name()));
  }

  private static Set<String> routesOf(
      TableDefinition table, RefreshRequest request, PipelineDefinition pipeline) {
    return request.namedFor(Remedy.FULL_REFRESH).stream()
        .filter(name -> table.isMultiplexed() && pipeline.table(name).isEmpty())
        .filter(
            name ->
                TableNames.matches(table.name(), name)
                    && !name.equals(Lake.quarantineOf(table.name())))
        .collect(Collectors.toSet());
  }

  /**
   * Opens any table. Both readings must end at the same record, or one would be lost or doubled.
   */
  static OpenedTable open(TablePlan plan, Scratch scratch) throws IOException {
    StoredState state = StoredState.open(plan);
    if (!(plan.target() instanceof RouteRebuild asked)) {
      return OpenedTable.declared(plan, state, scratch);
    }
    Set<Remedy> remedies = new HashSet<>(plan.remedies());
    remedies.add(Remedy.FULL_REFRESH);
    for (int i = 0; i < TRIES; i++) {
      long before = extent(OpenedTable.declared(plan, state, scratch));
      OpenedTable whole = OpenedTable.declared(plan.with(asked.target, remedies), state, scratch);
      Safeguards.check(whole);
      for (LakebeamException problem : whole.failures().values()) {
        throw problem;
      }
      Target both = new RouteRebuild(asked.target, asked.routes, whole);
      OpenedTable rest = OpenedTable.declared(plan.with(both, plan.remedies()), state, scratch);
      if (extent(rest) == before && rest.flows().stream().allMatch(flow -> flow.backlog() == 0)) {
        return rest;
      }
    }
    throw new DataException(
        "one routed table can be rebuilt only while its flow can catch up with its input, and more keeps coming or waits. Pause the producer, or name %s for the full refresh."
            .formatted(plan.name()));
  }

  /** Grows with every record that comes. */
  private static long extent(OpenedTable opened) throws IOException {
    long bytes = 0;
    for (OpenedSource input : opened.flows().stream().flatMap(OpenedFlow::sources).toList()) {
      Source rows = input.source();
      for (Slice slice : rows == null ? List.<Slice>of() : rows.slices(Scan.all(rows))) {
        bytes += 1 + slice.bytes();
      }
    }
    return bytes;
  }

  @Override
  public int rounds() {
    return 2 + target.rounds();
  }

  @Override
  public @Nullable StructType check(Destination destination, List<Feed> feeds) {
    return target.check(destination, feeds);
  }

  @Override
  public Work<Written> write(Destination destination, List<Feed> feeds) throws IOException {
    OpenedTable all = requireNonNull(whole);
    return all.flows()
        .get(0)
        .settle()
        .then(flow -> flow.run(all.plan(), destination))
        .then(
            feed ->
                target.write(
                    destination,
                    feeds.get(0).rows(),
                    all.sifted(feed.flow().name(), feed.rows()),
                    routes));
  }
}
