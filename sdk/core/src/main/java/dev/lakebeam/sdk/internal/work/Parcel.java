package dev.lakebeam.sdk.internal.work;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Serializable;
import java.io.UncheckedIOException;
import org.apache.beam.sdk.coders.AtomicCoder;
import org.apache.beam.sdk.coders.ByteArrayCoder;
import org.apache.beam.sdk.coders.KvCoder;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.apache.beam.sdk.util.CoderUtils;
import org.apache.beam.sdk.util.SerializableUtils;
import org.apache.beam.sdk.util.VarInt;
import org.apache.beam.sdk.values.KV;

/**
 * What crosses a shuffle between rounds. The content stays bytes until it is needed, because
 * runners copy elements through their coder, some of them many times.
 *
 * @param number a task's position in its round, a batch's channel, or a count of batches
 * @param paged whether {@code bytes} is only a reference into a {@link PageFile}
 */
record Parcel(Kind kind, int number, boolean paged, byte[] bytes) {
  static final org.apache.beam.sdk.coders.Coder<KV<String, Parcel>> ADDRESSED =
      KvCoder.of(StringUtf8Coder.of(), new Coder());

  enum Kind {
    TASK,
    BATCH,
    REPORT,
    /** The step that takes a round's reports. */
    NEXT,
    /** Counts the batches that were sent to this round. */
    DUE,
    /** Counts the batches that reached an address. */
    ARRIVED,
    /** Counts the batches that a task sent to the next round. */
    SENT,
    /** A batch and its address, on a detour through the step that takes the reports. */
    ENCLOSED,
    /** As {@link #NEXT}, for a step among the {@link HeldValues}. */
    HELD_NEXT,
    /** As {@link #REPORT}, for one among the {@link HeldValues}. */
    HELD_REPORT
  }

  static Parcel of(Kind kind, int number, Serializable value) {
    return new Parcel(kind, number, false, SerializableUtils.serializeToByteArray(value));
  }

  static Parcel counting(Kind kind, int batches) {
    return new Parcel(kind, batches, false, new byte[0]);
  }

  static Parcel enclosing(String address, Parcel batch) {
    try {
      return new Parcel(
          Kind.ENCLOSED, 0, false, CoderUtils.encodeToByteArray(ADDRESSED, KV.of(address, batch)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  KV<String, Parcel> enclosed() throws IOException {
    return CoderUtils.decodeFromByteArray(ADDRESSED, bytes);
  }

  byte[] content() {
    try {
      return paged ? PageFile.read(bytes) : bytes;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** A value that is held can be taken only once. */
  Object value() {
    return kind == Kind.HELD_NEXT || kind == Kind.HELD_REPORT
        ? HeldValues.take(bytes)
        : SerializableUtils.deserializeFromByteArray(content(), kind.name());
  }

  /** Says that the content will not be read again. */
  void release() throws IOException {
    if (paged) {
      PageFile.release(bytes);
    }
  }

  static final class Coder extends AtomicCoder<Parcel> {
    @Override
    public void encode(Parcel parcel, OutputStream out) throws IOException {
      out.write(parcel.kind.ordinal() << 1 | (parcel.paged ? 1 : 0));
      VarInt.encode(parcel.number, out);
      ByteArrayCoder.of().encode(parcel.bytes, out);
    }

    @Override
    public Parcel decode(InputStream in) throws IOException {
      int header = in.read();
      int number = VarInt.decodeInt(in);
      return new Parcel(
          Kind.values()[header >> 1], number, (header & 1) != 0, ByteArrayCoder.of().decode(in));
    }
  }
}
