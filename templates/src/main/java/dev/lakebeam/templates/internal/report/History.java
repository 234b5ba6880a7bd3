package dev.lakebeam.templates.internal.report;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.lakebeam.transforms.Lakehouse;
import dev.lakebeam.transforms.LoggedEvent;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the report shows of an event log. It grows with the number of tables, not of runs. */
final class History {
  static final int RECENT = 50;

  static final List<String> COUNTS =
      List.of("Written", "Changed", "Deleted", "Dropped", "Quarantined", "Rescued");

  private static final Pattern NUMBER = Pattern.compile("\\d+");

  /** Puts t2 before t10. */
  private static final Comparator<String> BY_NAME =
      Comparator.comparing(
              (String name) ->
                  NUMBER
                      .matcher(name)
                      .replaceAll(
                          it -> "0".repeat(Math.max(0, 9 - it.group().length())) + it.group()))
          .thenComparing(Comparator.naturalOrder());

  /** A table or a view. */
  static final class Dataset {
    final String name;

    /** The details of each flow, as last defined. None for a table that a route made. */
    final List<JsonNode> flows = new ArrayList<>();

    /** The tables that a multiplexed flow made, whose counts are in its own too. */
    final Map<String, Dataset> routed = new HashMap<>();

    /** Totals, in the order of {@link #COUNTS}. */
    final long[] counts = new long[COUNTS.size()];

    final Map<String, Rule> rules = new TreeMap<>();

    /** The last commit of each flow. */
    final Map<String, Event> commits = new TreeMap<>();

    /** The changes of its definition, the newest first. */
    final List<Event> edits = new ArrayList<>();

    /** How a view was last refreshed, and why. */
    @Nullable Event planning;

    /** How much its streams kept after the last refresh. */
    @Nullable Event state;

    @Nullable Event latest;
    private long definedAt;

    Dataset(String name) {
      this.name = name;
    }

    String status() {
      return latest == null ? "" : latest.details().path("status").asText();
    }

    Stream<JsonNode> inputsOf(String flow) {
      return flows.stream()
          .filter(it -> flow.equals(it.path("flow_name").asText()))
          .flatMap(it -> Event.items(it, "input_datasets").stream());
    }

    boolean is(String flowType) {
      return flows.stream().anyMatch(flow -> flow.path("flow_type").asText().equals(flowType));
    }

    long backlog() {
      return commits.values().stream()
          .mapToLong(event -> event.details().path("metrics").path("backlog").asLong())
          .sum();
    }
  }

  /** Rows that kept a rule and rows that broke it. */
  record Score(long passed, long failed) {
    Score plus(Score other) {
      return new Score(passed + other.passed, failed + other.failed);
    }

    double rate() {
      return (double) passed / (passed + failed);
    }
  }

  /** An expectation, or a violation that is built in. */
  static final class Rule {
    final Map<String, Score> byRun = new HashMap<>();
    Score total = new Score(0, 0);
    long quarantined;
    boolean builtIn;
    String action = "";
    private long actionAt;
  }

  final Set<String> pipelines = new TreeSet<>();
  final Map<String, Dataset> datasets = new HashMap<>();

  /** The event that ended each pass. The newest comes first, as in the other lists. */
  final List<Event> runs = new ArrayList<>();

  final List<Event> schemaChanges = new ArrayList<>();

  /** The latest that were logged together, by table; the pipeline's own are under "". */
  private final Map<String, List<Event>> notices = new TreeMap<>();

  /** The rows written or changed, by the ids of the recent runs. */
  final Map<String, Long> rowsByRun = new HashMap<>();

  /** The same for each table, by the run's id and the table's name. */
  final Map<List<String>, Long> rowsByRefresh = new HashMap<>();

  final Map<List<String>, List<JsonNode>> operatorsByRefresh = new HashMap<>();

  private History() {}

  /** Events come in no order, so a first reading learns which tables and runs there are. */
  static History of(Lakehouse lake) throws IOException {
    History history = new History();
    lake.readEvents(history::outline);
    history.runs.forEach(run -> history.rowsByRun.put(run.update(), 0L));
    lake.readEvents(logged -> history.count(Event.of(logged)));
    return history;
  }

  static List<Dataset> inOrder(Map<String, Dataset> datasets) {
    return datasets.values().stream().sorted(Comparator.comparing(it -> it.name, BY_NAME)).toList();
  }

  /**
   * A notice is logged once, and stands until its table commits, or the pipeline changes, without
   * it.
   */
  List<Event> standingNotices() {
    long defined = datasets.values().stream().mapToLong(it -> it.definedAt).max().orElse(0);
    return notices.values().stream()
        .flatMap(List::stream)
        .filter(
            notice -> {
              Dataset table = datasets.get(notice.dataset());
              return notice.millis()
                  >= (table == null || table.latest == null ? defined : table.latest.millis());
            })
        .toList();
  }

  private void outline(LoggedEvent logged) {
    pipelines.add(logged.pipeline());
    Event event = Event.of(logged);
    if (event.type().equals("update_progress")) {
      keepRecent(runs, event);
    } else if (event.type().equals("schema_change")) {
      keepRecent(schemaChanges, event);
    } else if (event.type().equals("flow_definition") && event.dataset() != null) {
      Dataset dataset = datasets.computeIfAbsent(event.dataset(), Dataset::new);
      if (event.millis() > dataset.definedAt) {
        dataset.definedAt = event.millis();
        dataset.flows.clear();
      }
      if (event.millis() == dataset.definedAt) {
        dataset.flows.add(((ObjectNode) event.details()).put("flow_name", event.flow()));
      }
    }
  }

  private static void keepRecent(List<Event> recent, Event event) {
    recent.add(event);
    recent.sort(Comparator.comparingLong(each -> -each.millis()));
    if (recent.size() > RECENT) {
      recent.remove(RECENT);
    }
  }

  private void count(Event event) {
    String name = event.dataset();
    boolean isRecent = rowsByRun.containsKey(event.update());
    if (name != null && isRecent && !event.operators().isEmpty()) {
      operatorsByRefresh.put(List.of(event.update(), name), event.operators());
    }
    if (event.type().equals("definition_change") && name != null) {
      keepRecent(datasets.computeIfAbsent(name, Dataset::new).edits, event);
    } else if (event.type().equals("planning_information") && name != null) {
      Dataset view = datasets.computeIfAbsent(name, Dataset::new);
      view.planning = view.planning == null ? event : later(view.planning, event);
    } else if (event.type().equals("stream_state") && name != null) {
      Dataset table = datasets.computeIfAbsent(name, Dataset::new);
      table.state = table.state == null ? event : later(table.state, event);
    } else if (event.type().equals("notice")) {
      List<Event> latest =
          notices.computeIfAbsent(Objects.toString(name, ""), key -> new ArrayList<>());
      latest.removeIf(older -> older.millis() < event.millis());
      if (latest.isEmpty() || latest.get(0).millis() == event.millis()) {
        keepRecent(latest, event);
      }
    } else if (event.type().equals("flow_progress") && name != null) {
      Dataset router =
          datasets.containsKey(name) || event.flow() == null ? null : datasets.get(event.flow());
      Dataset dataset =
          (router == null ? datasets : router.routed).computeIfAbsent(name, Dataset::new);
      dataset.latest = dataset.latest == null ? event : later(dataset.latest, event);
      if (event.details().has("metrics")) {
        dataset.commits.merge(String.valueOf(event.flow()), event, History::later);
        addCounts(dataset, event);
        if (router != null) {
          addCounts(router, event);
        }
        addRules(router == null ? dataset : router, event);
        long rows = event.details().path("metrics").path("num_upserted_rows").asLong();
        if (isRecent) {
          rowsByRun.merge(event.update(), rows, Long::sum);
          rowsByRefresh.merge(
              List.of(event.update(), router == null ? name : router.name), rows, Long::sum);
        }
      }
    }
  }

  private static Event later(Event one, Event other) {
    return other.millis() >= one.millis() ? other : one;
  }

  private static void addCounts(Dataset dataset, Event event) {
    JsonNode metrics = event.details().path("metrics");
    JsonNode quality = event.details().path("data_quality");
    long[] counts = {
      metrics.path("num_output_rows").asLong(), metrics.path("num_changed_rows").asLong(),
          metrics.path("num_deleted_rows").asLong(),
      quality.path("dropped_records").asLong(), quality.path("quarantined_records").asLong(),
          quality.path("rescued_records").asLong()
    };
    Arrays.setAll(dataset.counts, i -> dataset.counts[i] + counts[i]);
  }

  private void addRules(Dataset dataset, Event event) {
    for (String kind : List.of("expectations", "violations")) {
      for (JsonNode entry : Event.items(event.details().path("data_quality"), kind)) {
        Rule rule = dataset.rules.computeIfAbsent(entry.path("name").asText(), name -> new Rule());
        Score score =
            new Score(entry.path("passed_records").asLong(), entry.path("failed_records").asLong());
        String action = entry.path("action").asText();
        rule.builtIn = kind.equals("violations");
        rule.total = rule.total.plus(score);
        rule.quarantined += rule.builtIn || action.equals("QUARANTINE") ? score.failed : 0;
        if (event.millis() >= rule.actionAt) {
          rule.actionAt = event.millis();
          rule.action = action;
        }
        if (rowsByRun.containsKey(event.update())) {
          rule.byRun.merge(event.update(), score, Score::plus);
        }
      }
    }
  }
}
