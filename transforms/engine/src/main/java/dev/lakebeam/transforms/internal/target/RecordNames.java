package dev.lakebeam.transforms.internal.target;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.batch.VectorBuilder;
import dev.lakebeam.sdk.internal.types.Primitive;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.UUID;

/** Builds the columns that say where quarantined records came from, and that identify them. */
final class RecordNames {
  private final VectorBuilder.Bytes sources;
  private final VectorBuilder.Bytes ids;
  private final MessageDigest md5;

  RecordNames(int rows) {
    sources = (VectorBuilder.Bytes) VectorBuilder.of(Primitive.STRING, rows);
    ids = (VectorBuilder.Bytes) VectorBuilder.of(Primitive.STRING, rows);
    try {
      md5 = MessageDigest.getInstance("MD5");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
  }

  void addBySource(String source) {
    byte[] text = source.getBytes(UTF_8);
    sources.add(text);
    addId(text);
  }

  void addByContent(String content) {
    sources.appendNull();
    addId(content.getBytes(UTF_8));
  }

  /** As {@link UUID#nameUUIDFromBytes}, which spends most of its time finding a digest. */
  private void addId(byte[] identity) {
    ByteBuffer hash = ByteBuffer.wrap(md5.digest(identity));
    long versioned = hash.getLong() & ~0xf000L | 0x3000L;
    ids.add(new UUID(versioned, hash.getLong() & -1L >>> 2 | Long.MIN_VALUE).toString());
  }

  Vector sources() {
    return sources.build();
  }

  Vector ids() {
    return ids.build();
  }
}
