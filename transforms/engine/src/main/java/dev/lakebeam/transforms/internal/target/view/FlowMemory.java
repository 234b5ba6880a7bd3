package dev.lakebeam.transforms.internal.target.view;

import dev.lakebeam.delta.internal.log.TableSchema;
import dev.lakebeam.delta.internal.managed.Section;
import dev.lakebeam.sdk.internal.Problems;
import dev.lakebeam.sdk.internal.json.JsonObject;
import dev.lakebeam.sdk.internal.query.ColumnTrace;
import dev.lakebeam.sdk.internal.query.maintain.State;
import dev.lakebeam.sdk.internal.query.maintain.StreamMaintainer;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What a maintained view or a stream with state stores with each commit.
 *
 * @param states its operators', in order
 * @param watermarks how far each of its streams has come
 * @param plan the digest of the plan that a view's rows are of
 * @param clock the time that a view's rows are of, in microseconds
 * @param generation how many changes a view's state has taken in; 0 if it has no state
 * @param outrun whether the last change of a view was too large to follow
 * @param rules for a view, how many of all its rows kept and broke each rule
 */
public record FlowMemory(
    List<State> states,
    Map<String, Long> watermarks,
    String plan,
    long clock,
    long generation,
    boolean outrun,
    Map<String, Long> rules)
    implements Serializable {
  public static final FlowMemory NONE =
      new FlowMemory(List.of(), Map.of(), "", 0, 0, false, Map.of());

  private static final long FORMAT = 1;

  public static FlowMemory of(@Nullable Section section) {
    if (section == null) {
      return NONE;
    }
    JsonObject json = JsonObject.parse(section.json());
    if (json.number("format") > FORMAT) {
      throw Problems.newerFormat("The state of a query");
    }
    return new FlowMemory(
        json.list("states", JsonObject.class).stream().map(FlowMemory::state).toList(),
        numbers(json.object("watermarks")),
        json.string("plan"),
        json.number("clock"),
        json.number("generation"),
        json.flag("outrun", false),
        numbers(json.object("rules")));
  }

  public Section toSection(StateFolder folder) {
    JsonObject json =
        new JsonObject()
            .put("format", FORMAT)
            .put("states", states.stream().map(FlowMemory::json).toList())
            .put("watermarks", JsonObject.of(new TreeMap<>(watermarks)))
            .put("plan", plan)
            .put("clock", clock)
            .put("generation", generation)
            .put("outrun", outrun)
            .put("rules", JsonObject.of(new TreeMap<>(rules)));
    return new Section(json.toString(), states.stream().flatMap(folder::names).toList());
  }

  public FlowMemory withRules(Map<String, Long> totals) {
    return new FlowMemory(states, watermarks, plan, clock, generation, outrun, totals);
  }

  /** The same, after some of the query's streams have got other names. */
  public FlowMemory renaming(Map<String, String> streams) {
    Map<String, Long> marks = new TreeMap<>();
    watermarks.forEach((name, time) -> marks.put(StreamMaintainer.renaming(name, streams), time));
    List<State> renamed = states.stream().map(state -> state.renaming(streams)).toList();
    return new FlowMemory(renamed, marks, plan, clock, generation, outrun, rules);
  }

  /** The same states with no rows, on which a query can be tried without writing. */
  public List<State> outlines() {
    return states.stream()
        .map(state -> new State(state.purpose(), state.columns(), List.of(), state.watermark()))
        .toList();
  }

  public long rows() {
    return states.stream().mapToLong(State::rows).sum();
  }

  public long bytes() {
    return states.stream()
        .flatMap(state -> state.parts().stream())
        .mapToLong(State.Part::bytes)
        .sum();
  }

  private static Map<String, Long> numbers(JsonObject json) {
    return json.members().keySet().stream().collect(Collectors.toMap(name -> name, json::number));
  }

  private static State state(JsonObject json) {
    List<State.Part> parts =
        json.list("parts", JsonObject.class).stream()
            .map(
                part ->
                    new State.Part(
                        part.string("name"),
                        part.number("bytes"),
                        part.number("rows"),
                        part.stringOrNull("statistics"),
                        part.stringOrNull("removals"),
                        part.number("removed")))
            .toList();
    return new State(
        json.string("purpose"),
        TableSchema.typeFromJson(json.string("columns")),
        parts,
        json.number("watermark", State.NO_WATERMARK),
        List.of(),
        json.list("origins", JsonObject.class).stream()
            .collect(
                Collectors.groupingBy(
                    origin -> origin.string("of"),
                    TreeMap::new,
                    Collectors.mapping(
                        origin ->
                            new ColumnTrace.Origin(
                                origin.string("input"),
                                origin.string("column"),
                                origin.flag("copy", false)),
                        Collectors.toCollection(LinkedHashSet::new)))));
  }

  private static JsonObject json(State state) {
    List<JsonObject> parts =
        state.parts().stream()
            .map(
                part ->
                    new JsonObject()
                        .put("name", part.name())
                        .put("bytes", part.bytes())
                        .put("rows", part.rows())
                        .put("statistics", part.statistics())
                        .put("removals", part.removals())
                        .put("removed", part.removed()))
            .toList();
    List<JsonObject> origins = new ArrayList<>();
    state
        .origins()
        .forEach(
            (name, all) ->
                all.forEach(
                    origin ->
                        origins.add(
                            new JsonObject()
                                .put("of", name)
                                .put("input", origin.input())
                                .put("column", origin.column())
                                .put("copy", origin.isCopy()))));
    return new JsonObject()
        .put("purpose", state.purpose())
        .put("origins", origins.isEmpty() ? null : origins)
        .put("columns", TableSchema.toJson(state.columns()))
        .put("parts", parts)
        .put("watermark", state.watermark() == State.NO_WATERMARK ? null : state.watermark());
  }
}
