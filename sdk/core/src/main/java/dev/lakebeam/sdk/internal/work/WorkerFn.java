package dev.lakebeam.sdk.internal.work;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import org.apache.beam.sdk.options.PipelineOptions;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.values.PCollection;
import org.jspecify.annotations.Nullable;

/** A step that owns a {@link Worker}. */
abstract class WorkerFn<InputT, OutputT> extends DoFn<InputT, OutputT> {
  private final boolean bounded;
  private transient @Nullable Worker worker;

  WorkerFn(PCollection<?> input) {
    bounded = input.isBounded() == PCollection.IsBounded.BOUNDED;
  }

  @Setup
  public void setUp(PipelineOptions options) {
    Workers.adopt(options);
    WorkOptions.Site site = options.as(WorkOptions.class).getLakebeamShuffle();
    // A streaming runner keeps its shuffles in its state, which by default is the heap.
    worker =
        new Worker(
            bounded ? site : WorkOptions.Site.STORAGE,
            bounded && site == WorkOptions.Site.PROCESS ? new HeldValues() : null);
  }

  @Teardown
  public void tearDown() throws IOException {
    if (worker != null) {
      worker.close();
    }
  }

  Worker worker() {
    return requireNonNull(worker);
  }
}
