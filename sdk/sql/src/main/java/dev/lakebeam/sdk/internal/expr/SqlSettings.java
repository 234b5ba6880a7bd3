package dev.lakebeam.sdk.internal.expr;

import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.text.Times;
import java.io.Serializable;
import java.time.DateTimeException;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;

/**
 * The settings that change what SQL computes.
 *
 * @param zone where timestamps meet clocks and calendars
 * @param ansi whether a bad cast, an overflow and the like fail, rather than give NULL or wrap
 */
public record SqlSettings(ZoneId zone, boolean ansi) implements Serializable {
  public static final SqlSettings DEFAULT = new SqlSettings(ZoneOffset.UTC, true);
  public static final String ZONE = "spark.sql.session.timeZone";
  public static final String ANSI = "spark.sql.ansi.enabled";

  /** The table properties that keep the settings under which a table is computed. */
  public static final String ZONE_PROPERTY = "lakebeam.timeZone";

  public static final String ANSI_PROPERTY = "lakebeam.ansi";

  public SqlSettings {
    zone = Times.isUtc(zone.normalized()) ? ZoneOffset.UTC : zone;
  }

  /** Those among a pipeline's settings. */
  public static SqlSettings of(Map<String, String> settings) {
    return read(settings, ZONE, ANSI, Place.NOWHERE);
  }

  /** Those among a table's properties. */
  public static SqlSettings ofTable(Map<String, String> properties, Place place) {
    return read(properties, ZONE_PROPERTY, ANSI_PROPERTY, place);
  }

  /** Throws if a value is not valid for its setting, which is {@link #ZONE} or {@link #ANSI}. */
  public static void check(String setting, String value, Place place) {
    read(Map.of(setting, value), ZONE, ANSI, place);
  }

  private static SqlSettings read(
      Map<String, String> values, String zoneKey, String ansiKey, Place place) {
    String zone = values.getOrDefault(zoneKey, "Z").strip();
    String ansi = values.getOrDefault(ansiKey, "true").strip();
    if (!ansi.equalsIgnoreCase("true") && !ansi.equalsIgnoreCase("false")) {
      throw new DefinitionException(
          place, "%s is '%s', but must be true or false.".formatted(ansiKey, ansi));
    }
    try {
      return new SqlSettings(Times.zone(zone), Boolean.parseBoolean(ansi));
    } catch (DateTimeException e) {
      throw new DefinitionException(
          place,
          "%s is '%s', but must be a time zone such as Europe/Berlin or +05:30."
              .formatted(zoneKey, zone));
    }
  }

  /** The properties with these settings, where they are not the defaults or given already. */
  public Map<String, String> addedTo(Map<String, String> properties) {
    Map<String, String> all = new LinkedHashMap<>(properties);
    asProperties()
        .forEach(
            (name, value) -> {
              if (!value.equals(DEFAULT.asProperties().get(name))) {
                all.putIfAbsent(name, value);
              }
            });
    return all;
  }

  public Map<String, String> asProperties() {
    return new TreeMap<>(Map.of(ZONE_PROPERTY, zoneName(), ANSI_PROPERTY, String.valueOf(ansi)));
  }

  /** Refuses a flow or a view that was declared under these, where it would run under others. */
  public void requireSame(String declared, String user, SqlSettings other, Place place) {
    if (!equals(other)) {
      throw new DefinitionException(
          place,
          "%s is declared under %s, but %s runs under %s. SET the same for both."
              .formatted(declared, this, user, other));
    }
  }

  public boolean isUtc() {
    return Times.isUtc(zone);
  }

  public String zoneName() {
    return isUtc() ? "UTC" : zone.getId();
  }

  @Override
  public String toString() {
    return "the time zone " + zoneName() + " with ANSI mode " + (ansi ? "on" : "off");
  }
}
