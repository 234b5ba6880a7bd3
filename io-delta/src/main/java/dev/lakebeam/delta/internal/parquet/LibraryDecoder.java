package dev.lakebeam.delta.internal.parquet;

import dev.lakebeam.sdk.internal.batch.BytesVector;
import dev.lakebeam.sdk.internal.batch.VectorBuilder;
import dev.lakebeam.sdk.internal.types.Primitive;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.parquet.bytes.ByteBufferInputStream;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.ValuesType;
import org.apache.parquet.column.values.ValuesReader;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.Type;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Type.Repetition;

/** The rarer encodings (delta, byte stream split, RLE booleans), through parquet-java. */
final class LibraryDecoder implements ValueDecoder {
  private final Type physical;
  private final ValuesReader reader;

  LibraryDecoder(LeafType leaf, Encoding encoding, int count, byte[] data, int start, int end)
      throws IOException {
    physical = leaf.physical();
    PrimitiveTypeName name =
        physical == Type.BYTE_ARRAY
            ? PrimitiveTypeName.BINARY
            : PrimitiveTypeName.valueOf(physical.name());
    PrimitiveType type = new PrimitiveType(Repetition.REQUIRED, name, leaf.width(), "value");
    reader =
        org.apache.parquet.column.Encoding.valueOf(encoding.name())
            .getValuesReader(
                new ColumnDescriptor(new String[] {"value"}, type, 0, 0), ValuesType.VALUES);
    if (start < end) {
      reader.initFromPage(
          count, ByteBufferInputStream.wrap(ByteBuffer.wrap(data, start, end - start).slice()));
    }
  }

  @Override
  public void read(Values into, int count) {
    if (physical == Type.BYTE_ARRAY || physical == Type.FIXED_LEN_BYTE_ARRAY) {
      VectorBuilder.Bytes builder = (VectorBuilder.Bytes) VectorBuilder.of(Primitive.BINARY, count);
      for (int i = 0; i < count; i++) {
        builder.add(reader.readBytes().getBytesUnsafe());
      }
      BytesVector built = builder.build();
      int first = into.claim(count, built.data());
      System.arraycopy(built.starts(), 0, into.starts, first, count);
      System.arraycopy(built.ends(), 0, into.ends, first, count);
      return;
    }
    for (int i = into.claim(count); i < into.size; i++) {
      into.numbers[i] =
          switch (physical) {
            case BOOLEAN -> reader.readBoolean() ? 1 : 0;
            case INT32 -> reader.readInteger();
            case FLOAT -> Float.floatToRawIntBits(reader.readFloat());
            case DOUBLE -> Double.doubleToRawLongBits(reader.readDouble());
            default -> reader.readLong();
          };
    }
  }

  @Override
  public void skip(int count) {
    if (count > 0) {
      reader.skip(count);
    }
  }
}
