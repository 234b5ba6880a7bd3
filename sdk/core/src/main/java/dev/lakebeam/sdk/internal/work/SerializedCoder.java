package dev.lakebeam.sdk.internal.work;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Serializable;
import org.apache.beam.sdk.coders.ByteArrayCoder;
import org.apache.beam.sdk.coders.CustomCoder;
import org.apache.beam.sdk.util.SerializableUtils;
import org.jspecify.annotations.Nullable;

/**
 * Java serialization for values that hold lambdas. Beam's own coder wants them to have {@code
 * equals}, and warns of wrong results without it; this one compares their bytes.
 */
public final class SerializedCoder<T extends Serializable> extends CustomCoder<T> {
  @Override
  public void encode(T value, OutputStream out) throws IOException {
    ByteArrayCoder.of().encode(SerializableUtils.serializeToByteArray(value), out);
  }

  @Override
  @SuppressWarnings("unchecked") // The bytes are those of a T.
  public T decode(InputStream in) throws IOException {
    return (T)
        SerializableUtils.deserializeFromByteArray(ByteArrayCoder.of().decode(in), "an element");
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof SerializedCoder;
  }

  @Override
  public int hashCode() {
    return SerializedCoder.class.hashCode();
  }
}
