package dev.lakebeam.templates.internal.report;

import static dev.lakebeam.templates.internal.report.Layout.cell;
import static dev.lakebeam.templates.internal.report.Layout.grid;
import static dev.lakebeam.templates.internal.report.Layout.prose;
import static dev.lakebeam.templates.internal.report.Layout.section;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lakebeam.transforms.ColumnOrigin;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** For each table, what it was made from: source versions, columns, and edits of its definition. */
final class TableOrigins {
  private static final int MOST_COLUMNS = 200;

  private TableOrigins() {}

  static Html of(List<History.Dataset> tables, List<ColumnOrigin> columns) {
    Map<String, List<ColumnOrigin>> byTable =
        columns.stream().collect(Collectors.groupingBy(ColumnOrigin::table));
    return section(
        "Origins",
        "Open a table for its sources, its columns' lineage and the edits to it.",
        Html.of(
            "<div class='origins'>%s</div>",
            Html.join(
                tables.stream()
                    .map(table -> fold(table, byTable.getOrDefault(table.name, List.of()))))));
  }

  private static Html fold(History.Dataset table, List<ColumnOrigin> columns) {
    List<List<Html>> planning = new ArrayList<>();
    if (table.planning != null) {
      planning.add(
          List.of(
              cell(Wording.time(table.planning.millis())),
              prose(table.planning.message()),
              code(table.planning.details().path("plan").asText()),
              prose(Profile.operators(table.planning.operators(), Integer.MAX_VALUE))));
    }
    Html parts =
        Html.join(
            Stream.of(
                part(
                    "Sources of the last refresh",
                    List.of("Flow", "Source", "Read as of"),
                    sources(table)),
                part(
                    "How it was last refreshed",
                    List.of("When", "Way", "Plan", "Time by operator"),
                    planning),
                part("State of its streams", List.of("When", "Rows", "Bytes"), state(table)),
                part("Columns", List.of("Column", "Copy of", "Computed from"), lineage(columns)),
                part("Edits", List.of("When", "Part", "Before", "After"), edits(table))));
    int count = table.edits.size();
    return Html.of(
        "<details><summary>%s<span class='faint'>%s</span></summary>%s</details>\n",
        table.name, count == 0 ? "" : count == 1 ? " · 1 edit" : " · " + count + " edits", parts);
  }

  private static Html part(String title, List<String> header, List<List<Html>> rows) {
    return rows.isEmpty() ? Html.EMPTY : Html.of("<h3>%s</h3>%s", title, grid(header, rows));
  }

  private static List<List<Html>> state(History.Dataset table) {
    return Stream.ofNullable(table.state)
        .map(
            size ->
                List.of(
                    cell(Wording.time(size.millis())),
                    cell(Wording.number(size.details().path("num_rows").asLong())),
                    cell(Wording.number(size.details().path("num_bytes").asLong()))))
        .toList();
  }

  /** A source with no version, such as a folder, is shown with the time at which it was listed. */
  private static List<List<Html>> sources(History.Dataset table) {
    List<List<Html>> rows = new ArrayList<>();
    table.commits.forEach(
        (flow, commit) -> {
          Map<String, String> positions = new LinkedHashMap<>();
          table
              .inputsOf(flow)
              .filter(it -> !it.path("source").asText().equals("table"))
              .forEach(
                  it -> positions.put(it.path("name").asText(), Wording.time(commit.millis())));
          Event.items(commit.details(), "sources")
              .forEach(it -> positions.put(it.path("name").asText(), it.path("position").asText()));
          positions.forEach(
              (name, position) -> rows.add(List.of(cell(flow), prose(name), cell(position))));
        });
    return rows;
  }

  private static List<List<Html>> lineage(List<ColumnOrigin> origins) {
    return origins.stream()
        .collect(Collectors.groupingBy(ColumnOrigin::column, TreeMap::new, Collectors.toList()))
        .entrySet()
        .stream()
        .limit(MOST_COLUMNS)
        .map(
            it ->
                List.of(cell(it.getKey()), names(it.getValue(), true), names(it.getValue(), false)))
        .toList();
  }

  private static Html names(List<ColumnOrigin> origins, boolean copied) {
    return prose(
        origins.stream()
            .filter(it -> it.copied() == copied)
            .map(
                it ->
                    it.source().contains(" ")
                        ? it.sourceColumn() + " of " + it.source()
                        : it.source() + "." + it.sourceColumn())
            .distinct()
            .collect(Collectors.joining(", ")));
  }

  private static List<List<Html>> edits(History.Dataset table) {
    List<List<Html>> rows = new ArrayList<>();
    for (Event edit : table.edits) {
      for (JsonNode change : Event.items(edit.details(), "changes")) {
        rows.add(
            List.of(
                cell(Wording.time(edit.millis())),
                cell(change.path("part").asText()),
                code(change.path("before").asText()),
                code(change.path("after").asText())));
      }
    }
    return rows;
  }

  private static Html code(String sql) {
    return Html.of(
        "<td class='prose'><code>%s</code></td>",
        Html.join(sql.lines().map(line -> Html.of("%s<br>", line))));
  }
}
