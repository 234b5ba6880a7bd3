package dev.lakebeam.sdk.internal.batch;

import dev.lakebeam.sdk.internal.types.Primitive;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * A batch, with its schema and origins, as compact bytes for shuffles, state and scratch files.
 *
 * <p>The layout is a format version, the row count, the columns as one struct, and the origins if
 * there are any, with each distinct label once. A vector is its type, its NULLs and its values,
 * little-endian. Since version 2, decimals and bytes begin with a flag, set if longs or a
 * dictionary and codes follow.
 */
public final class BatchCodec {
  static final byte FORMAT_VERSION = 2;

  /** In place of a vector's flag for NULLs: the rows that have values follow, then just those. */
  static final byte SPARSE = 2;

  /** Types are tagged by a {@link Primitive}'s ordinal, or by one of these. */
  static final byte DECIMAL = -1;

  static final byte ARRAY = -2;
  static final byte MAP = -3;
  static final byte STRUCT = -4;

  /** In place of a length: the same bytes as the row before. */
  static final int REPEATED = -1;

  static final VarHandle WORDS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private BatchCodec() {}

  public static byte[] encode(Batch batch) {
    return new BatchEncoder().encode(batch);
  }

  /** The batch's strings are views of {@code bytes}, which must not change afterwards. */
  public static Batch decode(byte[] bytes) {
    return new BatchDecoder(ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN)).decode();
  }
}
