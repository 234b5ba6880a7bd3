package dev.lakebeam.sdk.internal.expr.function;

import static dev.lakebeam.sdk.internal.types.Primitive.BOOLEAN;
import static dev.lakebeam.sdk.internal.types.Primitive.INT;
import static dev.lakebeam.sdk.internal.types.Primitive.STRING;

import dev.lakebeam.sdk.internal.batch.BooleanVector;
import dev.lakebeam.sdk.internal.batch.BytesVector;
import dev.lakebeam.sdk.internal.batch.LongVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.batch.VectorBuilder;
import dev.lakebeam.sdk.internal.expr.Vectors;
import dev.lakebeam.sdk.internal.json.Utf8;
import dev.lakebeam.sdk.internal.json.Words;
import dev.lakebeam.sdk.internal.types.DataType;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** The most used text functions, as loops over UTF-8 bytes. */
final class Utf8Loops {
  private Utf8Loops() {}

  static Vector changeCase(BytesVector in, boolean upper) {
    VectorBuilder.Bytes out = (VectorBuilder.Bytes) VectorBuilder.of(STRING, in.size());
    out.appendRange(in, 0, in.size());
    BytesVector copy = out.build();
    // The copy's bytes are its own, and lie together, whether or not they are a dictionary's.
    if (Words.changeCase(copy.data(), upper)) {
      return copy;
    }
    out = (VectorBuilder.Bytes) VectorBuilder.of(STRING, in.size());
    for (int row = 0; row < in.size(); row++) {
      if (in.isNull(row) || Utf8.isAscii(in.data(), in.starts()[row], in.ends()[row])) {
        out.appendFrom(copy, row);
      } else {
        String text = in.string(row);
        out.add(upper ? text.toUpperCase(Locale.ROOT) : text.toLowerCase(Locale.ROOT));
      }
    }
    return out.build();
  }

  /** The characters of text, or the bytes of binary. */
  static Vector length(BytesVector in) {
    long[] lengths = new long[in.size()];
    for (int row = 0; row < lengths.length; row++) {
      lengths[row] = length(in, row);
    }
    return new LongVector(INT, lengths.length, lengths, in.nulls());
  }

  private static int length(BytesVector in, int row) {
    int length = in.length(row);
    for (int at = in.starts()[row]; in.type() == STRING && at < in.ends()[row]; at++) {
      length -= continues(in.data()[at]) ? 1 : 0;
    }
    return length;
  }

  static boolean continues(byte b) {
    return (b & 0xc0) == 0x80;
  }

  /** From (text, position from 1 or back from -1, and perhaps a length). Copies no bytes. */
  static Vector substring(List<Vector> arguments, int size) {
    BytesVector in = (BytesVector) arguments.get(0);
    long[] positions = ((LongVector) arguments.get(1)).values();
    long[] lengths = arguments.size() > 2 ? ((LongVector) arguments.get(2)).values() : null;
    boolean[] nulls = Vectors.anyNull(arguments);
    int[] starts = new int[size];
    int[] ends = new int[size];
    for (int row = 0; row < size; row++) {
      if (nulls == null || !nulls[row]) {
        long position = positions[row];
        long from = position < 0 ? length(in, row) + position : Math.max(position - 1, 0);
        long count = (lengths == null ? Integer.MAX_VALUE : lengths[row]) + Math.min(from, 0);
        starts[row] = advance(in, in.starts()[row], in.ends()[row], from);
        ends[row] = advance(in, starts[row], in.ends()[row], count);
      }
    }
    return new BytesVector(in.type(), size, in.data(), starts, ends, nulls);
  }

  private static int advance(BytesVector in, int from, int end, long characters) {
    if (characters >= end - from) {
      return end;
    }
    int at = from;
    for (long passed = 0; passed < characters && at < end; passed++) {
      do {
        at++;
      } while (at < end && in.type() == STRING && continues(in.data()[at]));
    }
    return at;
  }

  /** Drops spaces, and no other white space. Copies no bytes. */
  static Vector trim(BytesVector in, boolean left, boolean right) {
    byte[] data = in.data();
    int[] starts = Arrays.copyOf(in.starts(), in.size());
    int[] ends = Arrays.copyOf(in.ends(), in.size());
    for (int row = 0; row < starts.length; row++) {
      while (left && starts[row] < ends[row] && data[starts[row]] == ' ') {
        starts[row]++;
      }
      while (right && starts[row] < ends[row] && data[ends[row] - 1] == ' ') {
        ends[row]--;
      }
    }
    return new BytesVector(STRING, in.size(), data, starts, ends, in.nulls());
  }

  static Vector concat(List<Vector> parts, int size, DataType type) {
    boolean[] nulls = Vectors.anyNull(parts);
    BytesVector[] texts = parts.toArray(new BytesVector[0]);
    byte[] data =
        new byte[Math.toIntExact(Arrays.stream(texts).mapToLong(BytesVector::totalLength).sum())];
    int[] starts = new int[size];
    int[] ends = new int[size];
    int used = 0;
    for (int row = 0; row < size; row++) {
      starts[row] = used;
      for (int i = 0; i < texts.length && (nulls == null || !nulls[row]); i++) {
        System.arraycopy(texts[i].data(), texts[i].starts()[row], data, used, texts[i].length(row));
        used += texts[i].length(row);
      }
      ends[row] = used;
    }
    return new BytesVector(type, size, data, starts, ends, nulls);
  }

  /** Whether the second argument occurs in the first, perhaps only at its start or its end. */
  static Vector contains(List<Vector> arguments, int size, boolean atStart, boolean atEnd) {
    BytesVector text = (BytesVector) arguments.get(0);
    BytesVector part = (BytesVector) arguments.get(1);
    boolean[] found = new boolean[size];
    for (int row = 0; row < size; row++) {
      int length = part.length(row);
      int last = text.ends()[row] - length;
      int from = Math.max(text.starts()[row], atEnd ? last : 0);
      for (int at = from; at <= (atStart ? Math.min(from, last) : last) && !found[row]; at++) {
        int same = 0;
        while (same < length && text.data()[at + same] == part.data()[part.starts()[row] + same]) {
          same++;
        }
        found[row] = same == length;
      }
    }
    return new BooleanVector(BOOLEAN, size, found, Vectors.anyNull(arguments));
  }
}
