package dev.lakebeam.transforms.internal.refresh;

import static java.util.Objects.requireNonNull;

import dev.lakebeam.delta.internal.log.TableChange;
import dev.lakebeam.delta.internal.managed.Section;
import dev.lakebeam.sdk.LakebeamException;
import dev.lakebeam.sdk.internal.work.Work;
import dev.lakebeam.transforms.internal.target.Destination;
import dev.lakebeam.transforms.internal.target.Feed;
import dev.lakebeam.transforms.internal.target.RespelledColumns;
import dev.lakebeam.transforms.internal.target.UntypedColumns;
import dev.lakebeam.transforms.internal.target.VectorAdvice;
import dev.lakebeam.transforms.internal.target.Written;
import dev.lakebeam.transforms.internal.target.cdc.Adoption;
import dev.lakebeam.transforms.internal.target.debezium.DebeziumTarget;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The middle step of a refresh: runs the flows that are due, and has the target write their rows.
 */
final class Processing {
  private Processing() {}

  /** One flow's rows, or why there are none. */
  private record Queried(
      String flow, @Nullable FlowResult result, @Nullable LakebeamException problem)
      implements Serializable {}

  static Work<Processed> run(OpenedTable opened) throws IOException {
    Destination destination = opened.destination();
    if (!destination.adopts() || !Adoption.isNeeded(destination)) {
      return runDue(opened);
    }
    Map<String, Section> sections = new TreeMap<>(opened.state().committed());
    sections.putAll(opened.ownSections());
    Map<String, Section> adopted = new TreeMap<>(opened.state().sections());
    adopted.putAll(opened.ownSections());
    return Adoption.run(destination, sections)
        .then(
            table ->
                runDue(
                    opened.with(
                        new StoredState(table, null, adopted),
                        destination.with(table, destination.sections()))));
  }

  private static Work<Processed> runDue(OpenedTable opened) throws IOException {
    List<OpenedFlow> malformed = MalformedInput.flowsOf(opened);
    List<OpenedFlow> due = opened.due();
    if (!malformed.isEmpty()) {
      return MalformedInput.quarantine(opened)
          .map(
              written ->
                  new Processed(
                      opened, malformed, Map.of(), Map.of(), written, opened.failures(), true));
    } else if (due.stream().allMatch(OpenedFlow::isSettled) || !opened.plan().triesGuesses()) {
      return settleAndQuery(opened, due);
    }
    // Whatever goes wrong under a guessed schema may be the guess's fault.
    return Work.done(due)
        .then(flows -> query(opened, flows))
        .recover(problem -> settleAndQuery(opened, due));
  }

  private static Work<Processed> settleAndQuery(OpenedTable opened, List<OpenedFlow> flows)
      throws IOException {
    List<Work<OpenedFlow>> settling = new ArrayList<>();
    for (OpenedFlow flow : flows) {
      settling.add(flow.settle());
    }
    return Work.all(settling).then(settled -> query(opened, settled));
  }

  private static Work<Processed> query(OpenedTable opened, List<OpenedFlow> flows)
      throws IOException {
    return TypeChanges.follow(opened, flows)
        .then(followed -> runFlows(followed.opened(), flows, followed.notices()));
  }

  private static Work<Processed> runFlows(
      OpenedTable opened, List<OpenedFlow> flows, List<String> notices) throws IOException {
    List<Work<Queried>> queries = new ArrayList<>();
    for (OpenedFlow flow : flows) {
      String name = flow.name();
      queries.add(
          Work.done(flow)
              .then(same -> Maintenance.run(opened, same))
              .map(result -> new Queried(name, result, null))
              .recover(problem -> Work.done(new Queried(name, null, problem))));
    }
    return Work.all(queries).then(results -> write(opened, flows, results, notices));
  }

  private static Work<Processed> write(
      OpenedTable opened, List<OpenedFlow> flows, List<Queried> results, List<String> notices)
      throws IOException {
    TablePlan plan = opened.plan();
    Map<String, LakebeamException> failures = new LinkedHashMap<>(opened.failures());
    List<FlowResult> ready = new ArrayList<>();
    List<Feed> feeds = new ArrayList<>();
    for (Queried result : results) {
      if (result.result != null) {
        Feed feed = result.result.feed();
        ready.add(result.result);
        feeds.add(
            new Feed(
                feed.flow(),
                opened.sifted(result.flow, feed.rows()),
                feed.version(),
                new WithoutErased.InMirrors(opened.erasures()),
                DebeziumTarget.takes(plan.definition()) ? uncompacted(flows) : Set.of()));
      } else {
        failures.put(result.flow, requireNonNull(result.problem));
      }
    }
    // A rebuild takes all of its flows or none; otherwise the flows that can go on do.
    if (!failures.isEmpty() && (feeds.isEmpty() || plan.rebuild())) {
      throw failures.values().iterator().next();
    } else if (feeds.isEmpty()) {
      return Work.done(new Processed(opened, List.of(), Map.of(), Map.of(), null, failures, false));
    }
    WithoutErased.check(opened, feeds);
    if (opened.isDeclared()) {
      ColumnSwap.check(opened, feeds);
    }
    Map<String, List<String>> columns = new HashMap<>();
    feeds.forEach(feed -> columns.put(feed.flow().name(), ColumnSwap.filledBy(feed, plan)));
    return Maintenance.write(opened, feeds, ready)
        .map(
            written -> {
              Map<String, LakebeamException> all = new LinkedHashMap<>(failures);
              all.putAll(written.failures());
              List<OpenedFlow> ran =
                  flows.stream().filter(flow -> !all.containsKey(flow.name())).toList();
              return new Processed(
                  opened,
                  ran,
                  columns,
                  Maintenance.sections(opened, ready, written),
                  VectorAdvice.addedTo(withUntypedColumns(written, ran, feeds, opened))
                      .plusNotices(notices),
                  all,
                  false);
            });
  }

  private static Set<String> uncompacted(List<OpenedFlow> flows) {
    return flows.stream()
        .flatMap(OpenedFlow::sources)
        .flatMap(source -> source.uncompacted().stream())
        .collect(Collectors.toSet());
  }

  private static Written withUntypedColumns(
      Written written, List<OpenedFlow> flows, List<Feed> feeds, OpenedTable opened) {
    TablePlan plan = opened.plan();
    TableChange change = written.change();
    change =
        change == null
            ? null
            : RespelledColumns.noted(
                change, OpenedFlow.respelled(flows, opened.destination().environment()));
    for (int i = 0; change != null && i < feeds.size(); i++) {
      change =
          UntypedColumns.noted(
              change, plan.keptColumns(feeds.get(i).flow(), feeds.get(i).rows().schema()));
    }
    return written.withChange(change);
  }
}
