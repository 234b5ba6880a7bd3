package dev.lakebeam.sdk.internal.batch;

import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Copies batches of one schema into one compact batch. After {@link #build()} it can only be
 * cleared.
 */
public final class BatchBuilder {
  private final VectorBuilder rows;
  private @Nullable OriginsBuilder origins;

  public BatchBuilder(StructType schema, int capacity) {
    rows = VectorBuilder.of(schema, capacity);
  }

  public int size() {
    return rows.size();
  }

  public void append(Batch batch) {
    if (origins == null && batch.origins() != null) {
      origins = new OriginsBuilder(rows.capacity);
      origins.append(null, rows.size());
    }
    if (origins != null) {
      origins.append(batch.origins(), batch.size());
    }
    rows.appendRange(batch.asStruct(), 0, batch.size());
  }

  public Batch build() {
    return Batch.of((StructVector) rows.build())
        .withOrigins(origins == null ? null : origins.build());
  }

  /** Starts again in the same arrays, which spoils any batch that was built. */
  public void clear() {
    rows.truncate(0);
    if (origins != null) {
      origins.clear();
    }
  }

  private static final class OriginsBuilder {
    // A copy of its label for each row would outweigh most rows.
    private final DictionaryBuilder labels = new DictionaryBuilder(Primitive.STRING);

    private final VectorBuilder parts;
    private final VectorBuilder positions;

    OriginsBuilder(int capacity) {
      parts = VectorBuilder.of(Origins.TYPE.field(1).type(), capacity);
      positions = VectorBuilder.of(Origins.TYPE.field(2).type(), capacity);
    }

    void append(@Nullable Origins source, int count) {
      StructVector vector =
          source == null
              ? (StructVector) Vector.constant(Origins.TYPE, null, count)
              : source.vector();
      labels.append((BytesVector) vector.field(0), 0, count);

      parts.appendRange(vector.field(1), 0, count);
      positions.appendRange(vector.field(2), 0, count);
    }

    void clear() {
      labels.clear();
      parts.truncate(0);
      positions.truncate(0);
    }

    Origins build() {
      int size = parts.size();
      Vector builtParts = parts.build();
      List<Vector> fields =
          List.of(
              new BytesVector(size, labels.build(), builtParts.nulls()),
              builtParts,
              positions.build());
      return new Origins(new StructVector(Origins.TYPE, size, fields, builtParts.nulls()));
    }
  }
}
