package dev.lakebeam.templates.internal.testing;

import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.JobRunner;
import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.TextFiles;
import dev.lakebeam.templates.internal.console.Grid;
import dev.lakebeam.transforms.Lakehouse;
import dev.lakebeam.transforms.QueryResult;
import dev.lakebeam.transforms.SqlSnippets;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Compares a table with the rows of a CSV file, in any order and on the file's columns only. */
record ExpectedRows(Lakehouse lake, JobRunner runner) {
  private static final int MOST_SHOWN = 20;
  private static final int MOST_BYTES = 64 << 20;

  /**
   * The rows that differ, as a grid under a sentence; empty if none does.
   *
   * @param places where the user wrote each line of the file, and for 0 where it is expected
   */
  String differences(String table, Path csv, IntFunction<Place> places) throws IOException {
    List<String> text = TextFiles.read(csv, MOST_BYTES).lines().toList();
    List<String> lines = text.stream().filter(it -> !it.isBlank()).toList();
    if (lines.isEmpty()) {
      throw new DefinitionException(
          "The rows of " + table + " need a header, even if there are none.");
    }
    List<String> names =
        Stream.of(lines.get(0).split(",")).map(it -> it.replaceAll("\"", "").strip()).toList();
    Map<List<String>, Integer> surplus = new LinkedHashMap<>();
    List<QueryResult.Column> columns;
    try {
      columns =
          count(
              "SELECT " + join(names.stream().map(SqlSnippets::name)) + " FROM " + table,
              1,
              surplus);
    } catch (DefinitionException unreadable) {
      // A quarantine is made for its first row.
      if (lines.size() == 1
          && table.endsWith("_quarantine")
          && exists(table.replaceFirst("_quarantine$", ""))
          && !exists(table)) {
        return "";
      }
      throw unreadable;
    }
    if (lines.size() > 1) {
      String schema = join(names.stream().map(name -> SqlSnippets.name(name) + " STRING"));
      String file =
          SqlSnippets.call(
              "read_files",
              List.of(csv.toString()),
              Map.of("format", "csv", "header", "true", "schema", schema));

      String misfit = firstMisfit(table, columns, file, recordLines(text), places);
      if (!misfit.isEmpty()) {
        return misfit;
      }
      count(
          "SELECT " + join(columns.stream().map(ExpectedRows::typed)) + " FROM " + file,
          -1,
          surplus);
    }
    surplus.values().removeIf(count -> count == 0);
    return surplus.isEmpty() ? "" : places.apply(0).prefix(describe(table, names, surplus));
  }

  /** Names the first cell that is no value of its column's type; empty if all are. */
  private String firstMisfit(
      String table,
      List<QueryResult.Column> columns,
      String file,
      List<Integer> lines,
      IntFunction<Place> places)
      throws IOException {
    String misfits =
        join(
            columns.stream()
                .map(
                    column ->
                        "if(%s IS NULL, %s, NULL)"
                            .formatted(typed(column), SqlSnippets.name(column.name()))));
    List<String> found = new ArrayList<>();
    int[] record = {0};
    lake.execute(
        "SELECT " + misfits + " FROM " + file,
        runner,
        result -> {
          result.forEach(
              row -> {
                Place place = places.apply(lines.get(Math.min(++record[0], lines.size() - 1)));
                for (int i = 0; i < columns.size() && found.isEmpty(); i++) {
                  if (row.text(i) != null) {
                    found.add(
                        place.prefix(
                            "The column %s of %s is %s, which cannot hold '%s'."
                                .formatted(
                                    columns.get(i).name(),
                                    table,
                                    columns.get(i).type(),
                                    row.text(i))));
                  }
                }
              });
          requireAllRead(result);
        });
    return String.join("", found);
  }

  /** The line on which each record starts, the header first. */
  private static List<Integer> recordLines(List<String> text) {
    List<Integer> starts = new ArrayList<>();
    boolean quoted = false;
    for (int i = 0; i < text.size(); i++) {
      if (!quoted && !text.get(i).isBlank()) {
        starts.add(i + 1);
      }
      quoted ^= text.get(i).replace("\\\"", "").chars().filter(c -> c == '"').count() % 2 == 1;
    }
    return starts;
  }

  private static void requireAllRead(QueryResult result) {
    result
        .unreadRecords()
        .ifPresent(
            sentence -> {
              throw new DefinitionException("Of the expected rows, " + sentence);
            });
  }

  private List<QueryResult.Column> count(String query, int sign, Map<List<String>, Integer> surplus)
      throws IOException {
    List<QueryResult.Column> columns = new ArrayList<>();
    lake.execute(
        query,
        runner,
        result -> {
          columns.addAll(result.columns());
          result.forEach(
              line ->
                  surplus.merge(
                      IntStream.range(0, columns.size())
                          .mapToObj(i -> shown(line.text(i)))
                          .toList(),
                      sign,
                      Integer::sum));
        });
    return columns;
  }

  private boolean exists(String table) throws IOException {
    try {
      lake.execute("DESCRIBE " + table, runner, result -> {});
      return true;
    } catch (DefinitionException missing) {
      return false;
    }
  }

  /** Quotes where a text could be taken for NULL, or for a quoted one. */
  private static String shown(@Nullable String text) {
    return text == null
        ? "NULL"
        : text.matches("(?s)|NULL|\".*|\\s.*|.*\\s") ? '"' + text + '"' : text;
  }

  /** Reads a cell as its column's type, so that 1.5 equals 1.50. One that is none gives NULL. */
  private static String typed(QueryResult.Column column) {
    String cell = SqlSnippets.name(column.name());
    if (column.type().contains("<")) {
      return "from_json(%s, %s)".formatted(cell, SqlSnippets.literal(column.type()));
    }
    return switch (column.type()) {
      case "BINARY" ->
          "unbase64(if(%s RLIKE '^([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}(==)?|[A-Za-z0-9+/]{3}=?)?$', %<s, NULL))"
              .formatted(cell);
      case "VOID" -> cell;
      default -> "try_cast(%s AS %s)".formatted(cell, column.type());
    };
  }

  private static String describe(
      String table, List<String> names, Map<List<String>, Integer> surplus) {
    List<String> header = Stream.concat(Stream.of(""), names.stream()).toList();
    Grid grid = new Grid(header, Collections.nCopies(header.size(), false));
    surplus.entrySet().stream()
        .sorted(Comparator.comparing(row -> row.getKey().toString()))
        .limit(MOST_SHOWN)
        .forEach(
            row -> {
              int copies = Math.abs(row.getValue());
              String mark =
                  (row.getValue() < 0 ? "missing" : "unexpected")
                      + (copies > 1 ? " x" + copies : "");
              grid.add(Stream.concat(Stream.of(mark), row.getKey().stream()).toList());
            });
    StringWriter text = new StringWriter();
    grid.flush(new PrintWriter(text));
    return "%s differs: %s missing, %s unexpected.%n%s"
        .formatted(
            table,
            -surplus.values().stream().mapToInt(count -> Math.min(count, 0)).sum(),
            surplus.values().stream().mapToInt(count -> Math.max(count, 0)).sum(),
            text.toString().stripTrailing());
  }

  private static String join(Stream<String> parts) {
    return parts.collect(Collectors.joining(", "));
  }
}
