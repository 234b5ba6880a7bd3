package dev.lakebeam.sdk.internal.types;

/** The types that take no parameters. */
public enum Primitive implements DataType {
  /** The type of a bare NULL. */
  VOID,
  BOOLEAN,
  TINYINT,
  SMALLINT,
  INT,
  BIGINT,
  FLOAT,
  DOUBLE,
  STRING,
  BINARY,
  /** Days since 1970-01-01. */
  DATE,
  /** Microseconds since 1970-01-01T00:00Z. */
  TIMESTAMP,
  /** Microseconds since 1970-01-01T00:00 on a clock with no zone. */
  TIMESTAMP_NTZ,
  /** A value of any shape, held as the bytes that {@code Variant} reads. It has no order. */
  VARIANT;

  public boolean isIntegral() {
    return this == TINYINT || this == SMALLINT || this == INT || this == BIGINT;
  }

  public boolean isFloatingPoint() {
    return this == FLOAT || this == DOUBLE;
  }
}
