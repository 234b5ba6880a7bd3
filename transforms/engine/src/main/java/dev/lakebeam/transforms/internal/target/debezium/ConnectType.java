package dev.lakebeam.transforms.internal.target.debezium;

import dev.lakebeam.sdk.internal.json.JsonObject;
import dev.lakebeam.sdk.internal.payload.Decimals;
import dev.lakebeam.sdk.internal.types.ArrayType;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.DecimalType;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A type of Kafka Connect, and how its JSON becomes a boxed value.
 *
 * @param reader throws an unchecked exception for JSON that is not of the type
 * @param absence what the source gives a row that has not been given a value
 */
record ConnectType(DataType type, UnaryOperator<Object> reader, Absence absence) {
  static final String TIME = "io.debezium.time.";
  private static final String CONNECT = "org.apache.kafka.connect.data.";
  static final String DECIMAL = CONNECT + "Decimal";
  static final String PRECISION = "connect.decimal.precision";

  // PostgreSQL's infinities become the ends of the years that every engine can show.
  private static final long FIRST_DAY = LocalDate.of(1, 1, 1).toEpochDay();
  private static final long LAST_DAY = LocalDate.of(9999, 12, 31).toEpochDay();
  private static final long DAY_MICROS = 86_400_000_000L;
  private static final long FIRST_MICROS = FIRST_DAY * DAY_MICROS;
  private static final long LAST_MICROS = (LAST_DAY + 1) * DAY_MICROS - 1;

  private static final ConnectType NOTHING = new ConnectType(Primitive.VOID, json -> json);
  private static final ConnectType BOOLEAN =
      new ConnectType(Primitive.BOOLEAN, Boolean.class::cast);
  private static final ConnectType BIGINT = new ConnectType(Primitive.BIGINT, Long.class::cast);
  private static final ConnectType DOUBLE = new ConnectType(Primitive.DOUBLE, ConnectType::number);
  private static final ConnectType STRING = new ConnectType(Primitive.STRING, String.class::cast);
  private static final ConnectType JSON = new ConnectType(Primitive.STRING, ConnectType::jsonText);

  enum Absence {
    NULL,
    DEFAULT,
    /** The value came with no schema. */
    UNKNOWN
  }

  ConnectType(DataType type, UnaryOperator<Object> reader) {
    this(type, reader, Absence.UNKNOWN);
  }

  boolean isDeclared() {
    return absence != Absence.UNKNOWN;
  }

  @Nullable Object read(@Nullable Object json) {
    return json == null ? null : reader.apply(json);
  }

  /** The type of a value that came with no schema. */
  static ConnectType ofValue(@Nullable Object json) {
    if (json instanceof BigDecimal number) {
      return number.scale() == 0 && number.precision() > 18
          ? decimal(number.precision(), 0)
          : isOfDouble(number) ? DOUBLE : JSON;
    } else if (json instanceof Double) {
      return DOUBLE;
    } else if (json instanceof Long) {
      return BIGINT;
    } else if (json instanceof String) {
      return STRING;
    }
    return json == null ? NOTHING : json instanceof Boolean ? BOOLEAN : JSON;
  }

  /** No double is written with more digits. */
  private static boolean isOfDouble(BigDecimal number) {
    return number.precision() <= 17 || number.stripTrailingZeros().precision() <= 17;
  }

  /** The members of a struct's schema, in order. */
  static Map<String, ConnectType> fieldsOf(JsonObject struct) {
    Map<String, ConnectType> fields = new LinkedHashMap<>();
    for (JsonObject field : struct.list("fields", JsonObject.class)) {
      ConnectType type = of(field);
      boolean filled = field.has("default") || !field.flag("optional", true);
      fields.put(
          field.string("field"),
          new ConnectType(type.type, type.reader, filled ? Absence.DEFAULT : Absence.NULL));
    }
    return fields;
  }

  private static ConnectType of(JsonObject schema) {
    return switch (Objects.requireNonNullElse(schema.stringOrNull("name"), "")) {
      case TIME + "Date", CONNECT + "Date" ->
          new ConnectType(Primitive.DATE, json -> clamp((Long) json, FIRST_DAY, LAST_DAY));
      case TIME + "Timestamp", CONNECT + "Timestamp" -> timestamp(TimeUnit.MILLISECONDS);
      case TIME + "MicroTimestamp" -> timestamp(TimeUnit.MICROSECONDS);
      case TIME + "NanoTimestamp" -> timestamp(TimeUnit.NANOSECONDS);
      case TIME + "ZonedTimestamp" -> new ConnectType(Primitive.TIMESTAMP, ConnectType::instant);
      case TIME + "IsoTimestamp" -> new ConnectType(Primitive.TIMESTAMP_NTZ, ConnectType::instant);
      case TIME + "IsoDate" -> new ConnectType(Primitive.DATE, ConnectType::isoDay);
      case TIME + "Time", CONNECT + "Time" -> time(TimeUnit.MILLISECONDS);
      case TIME + "MicroTime" -> time(TimeUnit.MICROSECONDS);
      case TIME + "NanoTime" -> time(TimeUnit.NANOSECONDS);
      case DECIMAL -> {
        Map<String, String> given = schema.object("parameters").asStrings();
        yield decimal(
            Integer.parseInt(given.getOrDefault(PRECISION, "" + DecimalType.MAX_PRECISION)),
            Integer.parseInt(given.getOrDefault("scale", "0")));
      }
      case "io.debezium.data.VariableScaleDecimal" ->
          new ConnectType(Primitive.STRING, json -> variableScale((JsonObject) json));
      default -> literal(schema);
    };
  }

  private static ConnectType literal(JsonObject schema) {
    return switch (schema.string("type")) {
      case "boolean" -> BOOLEAN;
      case "int8", "int16", "int32" ->
          new ConnectType(Primitive.INT, json -> (long) Math.toIntExact((Long) json));
      case "int64" -> BIGINT;
      case "float", "float32" ->
          new ConnectType(Primitive.FLOAT, json -> (double) (float) number(json));
      case "double", "float64" -> DOUBLE;
      case "string" -> STRING;
      case "bytes" -> new ConnectType(Primitive.BINARY, ConnectType::bytes);
      case "array" -> {
        ConnectType items = of(schema.object("items"));
        yield new ConnectType(
            new ArrayType(items.type), json -> ((List<?>) json).stream().map(items::read).toList());
      }
      case "struct" -> struct(fieldsOf(schema));
      default -> JSON;
    };
  }

  private static ConnectType struct(Map<String, ConnectType> members) {
    List<Field> fields = new ArrayList<>();
    members.forEach((name, member) -> fields.add(new Field(name, member.type)));
    return new ConnectType(
        new StructType(fields),
        json ->
            members.entrySet().stream()
                .map(member -> member.getValue().read(((JsonObject) json).get(member.getKey())))
                .toList());
  }

  private static ConnectType decimal(int precision, int scale) {
    DataType type = Decimals.type(precision, scale);
    return new ConnectType(
        type,
        json ->
            Decimals.box(
                json instanceof String
                    ? new BigDecimal(new BigInteger(bytes(json)), scale)
                    : json instanceof Double
                        ? new BigDecimal(json.toString()).setScale(scale, RoundingMode.UNNECESSARY)
                        : new BigDecimal(json.toString()),
                type));
  }

  private static Object variableScale(JsonObject json) {
    int scale = Math.toIntExact(json.number("scale"));
    return Decimals.box(
        new BigDecimal(new BigInteger(bytes(json.string("value"))), scale), Primitive.STRING);
  }

  private static ConnectType timestamp(TimeUnit unit) {
    return new ConnectType(
        Primitive.TIMESTAMP_NTZ,
        json -> clamp(unit.toMicros((Long) json), FIRST_MICROS, LAST_MICROS));
  }

  static long instant(Object json) {
    if (json.equals("infinity") || json.equals("-infinity")) {
      return json.equals("infinity") ? LAST_MICROS : FIRST_MICROS;
    }
    Instant instant = OffsetDateTime.parse((String) json).toInstant();
    long micros = TimeUnit.SECONDS.toMicros(instant.getEpochSecond());
    return clamp(micros, FIRST_MICROS, LAST_MICROS - 999_999) + instant.getNano() / 1000;
  }

  private static long isoDay(Object json) {
    return Math.floorDiv(instant(((String) json).replace("Z", "T00:00Z")), DAY_MICROS);
  }

  /** Text, because Delta has no time of day, and MySQL's TIME may be negative or days long. */
  private static ConnectType time(TimeUnit unit) {
    return new ConnectType(
        Primitive.STRING,
        json -> {
          Duration time = Duration.of(Math.absExact((Long) json), unit.toChronoUnit());
          String fraction =
              BigDecimal.valueOf(time.toNanosPart(), 9).stripTrailingZeros().toPlainString();
          return String.format(
              Locale.ROOT,
              "%s%02d:%02d:%02d%s",
              (Long) json < 0 ? "-" : "",
              time.toHours(),
              time.toMinutesPart(),
              time.toSecondsPart(),
              fraction.substring(1));
        });
  }

  private static long clamp(long value, long least, long most) {
    return Math.max(least, Math.min(most, value));
  }

  /** NaN and the infinities come as text. */
  private static double number(Object json) {
    return json instanceof String text ? Double.parseDouble(text) : ((Number) json).doubleValue();
  }

  private static byte[] bytes(Object json) {
    return Base64.getDecoder().decode((String) json);
  }

  private static String jsonText(Object json) {
    String wrapped = new JsonObject().put("", json).toString();
    return wrapped.substring("{\"\":".length(), wrapped.length() - 1);
  }
}
