package dev.lakebeam.sdk.internal.definition;

import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.expr.SqlSettings;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A declared table with the flows that feed it.
 *
 * @param name in lower case, with dots between its parts and the pipeline's target in front; for
 *     multiplexed tables, the pattern
 * @param columns empty where the flows decide them
 * @param location the absolute folder of a table that lies outside the storage
 */
public record TableDefinition(
    String name,
    Kind kind,
    boolean isPrivate,
    List<ColumnDefinition> columns,
    List<Rule> rules,
    List<RuleSource> ruleSources,
    List<String> partitionBy,
    List<String> clusterBy,
    Map<String, String> properties,
    @Nullable String comment,
    @Nullable Schedule schedule,
    @Nullable Policy rowFilter,
    @Nullable String location,
    RefreshPolicy refreshPolicy,
    List<FlowDefinition> flows,
    Place place)
    implements Serializable {
  /** The kinds of table. A materialized view has exactly one flow, and so has a multiplex. */
  public enum Kind {
    STREAMING_TABLE,
    MATERIALIZED_VIEW
  }

  public static Builder builder(String name, Kind kind) {
    return new Builder(name, kind);
  }

  public Builder toBuilder() {
    return builder(name, kind)
        .isPrivate(isPrivate)
        .columns(columns)
        .rules(rules)
        .ruleSources(ruleSources)
        .partitionBy(partitionBy)
        .clusterBy(clusterBy)
        .properties(properties)
        .comment(comment)
        .schedule(schedule)
        .rowFilter(rowFilter)
        .location(location)
        .refreshPolicy(refreshPolicy)
        .flows(flows)
        .place(place);
  }

  /** What its queries, rules and generated columns are computed under. */
  public SqlSettings sqlSettings() {
    return SqlSettings.ofTable(properties, place);
  }

  /** The same, declared while these settings are in force. */
  public TableDefinition under(SqlSettings settings) {
    return toBuilder().properties(settings.addedTo(properties)).build();
  }

  /** Whether this stands for all the tables that one flow routes to. */
  public boolean isMultiplexed() {
    return flows.size() == 1 && flows.get(0).mode() instanceof FlowMode.Multiplex;
  }

  /** Collects the parts of a definition. Each setter replaces; {@link #flow} adds. */
  public static final class Builder {
    private String name;
    private Kind kind;
    private boolean isPrivate;
    private List<ColumnDefinition> columns = List.of();
    private List<Rule> rules = List.of();
    private List<RuleSource> ruleSources = List.of();
    private List<String> partitionBy = List.of();
    private List<String> clusterBy = List.of();
    private Map<String, String> properties = Map.of();
    private @Nullable String comment;
    private @Nullable Schedule schedule;
    private @Nullable Policy rowFilter;
    private @Nullable String location;
    private RefreshPolicy refreshPolicy = RefreshPolicy.AUTO;
    private List<FlowDefinition> flows = new ArrayList<>();
    private Place place = Place.NOWHERE;

    private Builder(String name, Kind kind) {
      this.name = name;
      this.kind = kind;
    }

    public Builder name(String value) {
      name = value;
      return this;
    }

    public Builder kind(Kind value) {
      kind = value;
      return this;
    }

    public Builder isPrivate(boolean value) {
      isPrivate = value;
      return this;
    }

    public Builder columns(List<ColumnDefinition> value) {
      columns = List.copyOf(value);
      return this;
    }

    public Builder rules(List<Rule> value) {
      rules = List.copyOf(value);
      return this;
    }

    public Builder ruleSources(List<RuleSource> value) {
      ruleSources = List.copyOf(value);
      return this;
    }

    public Builder partitionBy(List<String> value) {
      partitionBy = List.copyOf(value);
      return this;
    }

    public Builder clusterBy(List<String> value) {
      clusterBy = List.copyOf(value);
      return this;
    }

    public Builder properties(Map<String, String> value) {
      properties = Collections.unmodifiableMap(new LinkedHashMap<>(value));
      return this;
    }

    public Builder comment(@Nullable String value) {
      comment = value;
      return this;
    }

    public Builder schedule(@Nullable Schedule value) {
      schedule = value;
      return this;
    }

    public Builder rowFilter(@Nullable Policy value) {
      rowFilter = value;
      return this;
    }

    public Builder location(@Nullable String value) {
      location = value;
      return this;
    }

    public Builder refreshPolicy(RefreshPolicy value) {
      refreshPolicy = value;
      return this;
    }

    public Builder flows(List<FlowDefinition> value) {
      flows = new ArrayList<>(value);
      return this;
    }

    public Builder flow(FlowDefinition flow) {
      flows.add(flow);
      return this;
    }

    public Builder place(Place value) {
      place = value;
      return this;
    }

    public TableDefinition build() {
      return new TableDefinition(
          name,
          kind,
          isPrivate,
          columns,
          rules,
          ruleSources,
          partitionBy,
          clusterBy,
          properties,
          comment,
          schedule,
          rowFilter,
          location,
          refreshPolicy,
          List.copyOf(flows),
          place);
    }
  }
}
