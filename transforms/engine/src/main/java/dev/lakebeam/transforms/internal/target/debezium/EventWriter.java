package dev.lakebeam.transforms.internal.target.debezium;

import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.expr.Vectors;
import dev.lakebeam.sdk.internal.storage.Scratch;
import dev.lakebeam.sdk.internal.storage.ScratchWriter;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.Closeable;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Stages changes as events. */
final class EventWriter implements Closeable {
  private final ScratchWriter writer;
  private final Set<String> beyondDouble = new HashSet<>();
  private StructType schema = StructType.EMPTY;
  private ChangeBatch pending = new ChangeBatch(0);

  EventWriter(Scratch scratch) {
    writer = scratch.writer();
  }

  void add(Change change, Position position) throws IOException, Unusable {
    if (!pending.add(change, position)) {
      flush();
      pending.add(change, position);
    }
  }

  void flush() throws IOException {
    if (pending.size() > 0) {
      Batch events = pending.build();
      schema =
          MirrorTypes.union(
              schema, events.schema().select(Vectors.range(0, events.schema().size() - 1)));
      beyondDouble.addAll(LongNumbers.columnsOf(events));
      writer.accept(events);
      pending = new ChangeBatch(pending.size());
    }
  }

  Staged finish(List<String> keys, boolean patches, List<KeyMove> moves, SharedKeys.Held held)
      throws IOException {
    flush();
    return new Staged(keys, schema, writer.finish(), patches, moves, held, beyondDouble);
  }

  @Override
  public void close() throws IOException {
    writer.close();
  }
}
