package dev.lakebeam.delta.internal.providers;

import dev.lakebeam.delta.DeltaTable;
import dev.lakebeam.sdk.DefinitionException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import org.apache.beam.sdk.schemas.Schema.Field;
import org.apache.beam.sdk.schemas.Schema.FieldType;
import org.apache.beam.sdk.values.Row;
import org.joda.time.Duration;
import org.jspecify.annotations.Nullable;

/** A provider's settings. One that is NULL and one that the row lacks are the same. */
public record Config(String transform, Row row) {
  public static final Field FILE_SYSTEM =
      RowProvider.optional(
          "file_system", RowProvider.SETTINGS, "Hadoop settings for reaching the path.");

  /** The settings that go with {@code table} wherever one is written. */
  public static final List<Field> TABLE_SETTINGS =
      List.of(
          RowProvider.optional("partition_by", RowProvider.STRINGS, "The partition columns."),
          RowProvider.optional("properties", RowProvider.SETTINGS, "Table properties."),
          FILE_SYSTEM,
          RowProvider.optional(
              "commit_interval_seconds",
              FieldType.INT64,
              "How long the rows of an unbounded input wait to be committed."));

  public boolean has(String name) {
    return find(name) != null;
  }

  public boolean isSet(String flag) {
    return Boolean.TRUE.equals(find(flag));
  }

  public String string(String name) {
    return (String) get(name);
  }

  public long number(String name) {
    return ((Number) get(name)).longValue();
  }

  public Duration seconds(String name) {
    return Duration.standardSeconds(number(name));
  }

  public String[] strings(String name) {
    return ((Collection<?>) get(name)).toArray(String[]::new);
  }

  public Map<String, String> settings(String name) {
    return has(name) ? Objects.requireNonNull(row.getMap(name)) : Map.of();
  }

  public Config nested(String name) {
    return new Config(transform + "." + name, (Row) get(name));
  }

  public List<Config> each(String name) {
    Collection<?> rows = has(name) ? (Collection<?>) get(name) : List.of();
    return rows.stream().map(item -> new Config(transform + "." + name, (Row) item)).toList();
  }

  /** The table at the path that a setting gives, with its {@link #TABLE_SETTINGS}. */
  public DeltaTable table(String name) {
    return new DeltaTable(
        string(name),
        has("partition_by") ? List.of(strings("partition_by")) : List.of(),
        settings("properties"),
        settings(FILE_SYSTEM.getName()));
  }

  /** Gives the builder the setting's value, if there is one. */
  public <T, V> T apply(
      T builder, String name, BiFunction<Config, String, V> value, BiFunction<T, V, T> setter) {
    return has(name) ? setter.apply(builder, value.apply(this, name)) : builder;
  }

  /** Refuses settings that would be ignored. */
  public void refuse(String reason, String... names) {
    for (String name : names) {
      if (has(name)) {
        throw new DefinitionException(transform + " cannot take " + name + " " + reason);
      }
    }
  }

  private Object get(String name) {
    Object value = find(name);
    if (value == null) {
      throw new DefinitionException(transform + " needs the setting " + name);
    }
    return value;
  }

  private @Nullable Object find(String name) {
    return row.getSchema().hasField(name) ? row.getValue(name) : null;
  }
}
