package dev.lakebeam.runners;

import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.coders.SerializableCoder;
import org.apache.beam.sdk.coders.VarLongCoder;
import org.apache.beam.sdk.io.UnboundedSource;
import org.apache.beam.sdk.options.PipelineOptions;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.joda.time.Instant;

/**
 * An unbounded source of the numbers below an end, which waits at a gate until some files exist.
 */
final class GatedSequence extends UnboundedSource<Long, GatedSequence.Position> {
  record Position(long next) implements CheckpointMark, Serializable {
    @Override
    public void finalizeCheckpoint() {}
  }

  private static final String AWAITED = ".awaited";

  private final long gate;
  private final long end;
  private final List<String> awaitedFiles;
  private final boolean untilRestored;

  /**
   * With {@code untilRestored}, only a reader that is made after the files goes on, so that a job
   * cannot end in the crash that makes them.
   */
  GatedSequence(long gate, long end, List<String> awaitedFiles, boolean untilRestored) {
    this.untilRestored = untilRestored;
    this.gate = gate;
    this.end = end;
    this.awaitedFiles = awaitedFiles;
  }

  /** Whether a reader has looked for the file, and is still open. */
  static boolean isAwaited(String file) {
    return Files.exists(Path.of(file + AWAITED));
  }

  private boolean isOpen() {
    return awaitedFiles.stream().allMatch(file -> Files.exists(Path.of(file)));
  }

  @Override
  public List<GatedSequence> split(int wanted, PipelineOptions options) {
    return List.of(this);
  }

  @Override
  public Coder<Position> getCheckpointMarkCoder() {
    return SerializableCoder.of(Position.class);
  }

  @Override
  public Coder<Long> getOutputCoder() {
    return VarLongCoder.of();
  }

  @Override
  public UnboundedReader<Long> createReader(PipelineOptions options, Position restored)
      throws IOException {
    boolean openAtFirst = isOpen();
    for (String file : untilRestored ? awaitedFiles : List.<String>of()) {
      Files.writeString(Path.of(file + AWAITED), "");
    }
    return new UnboundedReader<>() {
      private long next = restored == null ? 0 : restored.next();

      @Override
      public boolean start() {
        return advance();
      }

      @Override
      public boolean advance() {
        boolean more = next < gate || (next < end && (untilRestored ? openAtFirst : isOpen()));
        next += more ? 1 : 0;
        return more;
      }

      @Override
      public Long getCurrent() {
        return next - 1;
      }

      @Override
      public Instant getCurrentTimestamp() {
        return new Instant(next);
      }

      @Override
      public Instant getWatermark() {
        return next == end ? BoundedWindow.TIMESTAMP_MAX_VALUE : new Instant(next);
      }

      @Override
      public CheckpointMark getCheckpointMark() {
        return new Position(next);
      }

      @Override
      public GatedSequence getCurrentSource() {
        return GatedSequence.this;
      }

      @Override
      public void close() throws IOException {
        for (String file : awaitedFiles) {
          Files.deleteIfExists(Path.of(file + AWAITED));
        }
      }
    };
  }
}
