package dev.lakebeam.delta.internal.data;

import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.BatchBuilder;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The rows bound for one partition. They stream into an open file if the budget has room for one,
 * and otherwise wait in memory.
 */
final class PartitionWriter {
  /** Fewer rows than this are not worth one of the few open files. */
  private static final long STREAMING_BYTES = 256 << 10;

  private static final long COLUMN_OVERHEAD = 160;

  private final NewFiles files;
  private final WriteBudget budget;
  private final Map<String, @Nullable String> values;
  private final List<Batch> waiting = new ArrayList<>();
  private @Nullable BatchBuilder growing;
  private long waitingBytes;
  private NewFiles.@Nullable OpenFile open;
  private long memory;

  PartitionWriter(NewFiles files, WriteBudget budget, Map<String, @Nullable String> values) {
    this.files = files;
    this.budget = budget;
    this.values = values;
  }

  long memory() {
    return memory;
  }

  void write(Batch batch) throws IOException {
    long bytes = open == null ? batch.bytes() : 0;
    if (open != null || (waitingBytes + bytes >= STREAMING_BYTES && budget.hasRoomForFile())) {
      drain();
      stream(batch);
    } else {
      hold(batch, bytes);
    }
    account();
  }

  private void hold(Batch batch, long bytes) {
    if (growing == null) {
      growing = new BatchBuilder(batch.schema(), batch.size());
      waitingBytes += COLUMN_OVERHEAD * batch.columns().size();
    }
    growing.append(batch);
    waitingBytes += bytes + 1;
    if (growing.size() >= Batch.TARGET_ROWS) {
      waiting.add(growing.build());
      growing = null;
    }
  }

  private void drain() throws IOException {
    if (growing != null) {
      waiting.add(growing.build());
      growing = null;
    }
    for (Batch batch : waiting) {
      stream(batch);
    }
    waiting.clear();
    waitingBytes = 0;
  }

  private void stream(Batch batch) throws IOException {
    if (open == null) {
      open = files.create(values);
      budget.countFiles(1);
    }
    open.writer().write(batch);
    if (files.isFull(open)) {
      endFile();
    }
  }

  private void endFile() throws IOException {
    if (open != null) {
      files.finish(open);
      open = null;
      budget.countFiles(-1);
    }
  }

  /**
   * Frees memory, if need be by ending a file early.
   *
   * @param alone whether nothing else holds memory, so that a new file would need as much again
   */
  void release(boolean alone) throws IOException {
    if (open != null) {
      open.writer().endRowGroup();
      if (alone || open.writer().memory() < memory / 2) {
        account();
        return;
      }
    }
    flush();
  }

  /** Writes all rows so far into finished files. */
  void flush() throws IOException {
    drain();
    endFile();
    account();
  }

  void abort() throws IOException {
    waiting.clear();
    growing = null;
    waitingBytes = 0;
    NewFiles.OpenFile abandoned = open;
    open = null;
    account();
    if (abandoned != null) {
      budget.countFiles(-1);
      abandoned.writer().close();
    }
  }

  private void account() {
    // Growing arrays are on average a third empty.
    long now = waitingBytes + waitingBytes / 2 + (open == null ? 0 : open.writer().memory());
    budget.account(this, memory, now);
    memory = now;
  }
}
