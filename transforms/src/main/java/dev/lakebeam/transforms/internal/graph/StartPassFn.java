package dev.lakebeam.transforms.internal.graph;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.beam.sdk.io.range.OffsetRange;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.splittabledofn.ManualWatermarkEstimator;
import org.apache.beam.sdk.transforms.splittabledofn.OffsetRangeTracker;
import org.apache.beam.sdk.transforms.splittabledofn.RestrictionTracker;
import org.apache.beam.sdk.transforms.splittabledofn.SplitResult;
import org.apache.beam.sdk.transforms.splittabledofn.WatermarkEstimators;
import org.joda.time.Duration;
import org.joda.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Starts a pass, as the names of the tables that are due, whenever some are and the last pass has
 * ended. So each flow has one plan in flight, however long it takes. A position is a pass's start
 * in milliseconds, which is also its timestamp.
 */
@DoFn.UnboundedPerElement
final class StartPassFn extends DoFn<byte[], String> {
  private static final Duration SHORTEST_WAIT = Duration.millis(50);
  private static final Duration LONGEST_WAIT = Duration.millis(500);

  private final Timetable timetable;
  private final Passes passes;

  StartPassFn(Timetable timetable, Passes passes) {
    this.timetable = timetable;
    this.passes = passes;
  }

  @ProcessElement
  public ProcessContinuation process(
      RestrictionTracker<OffsetRange, Long> tracker,
      ManualWatermarkEstimator<Instant> watermark,
      OutputReceiver<String> out)
      throws IOException {
    long previous = tracker.currentRestriction().getFrom() - 1;
    Passes.Ending last = passes.last();
    if (previous >= 0 && last.pass() != previous) {
      return ProcessContinuation.resume().withResumeDelay(SHORTEST_WAIT);
    }
    if (passes.isStopped()) {
      tracker.tryClaim(Long.MAX_VALUE);
      return ProcessContinuation.stop();
    }
    long now = Math.max(System.currentTimeMillis(), previous + 1);
    List<String> due = new ArrayList<>();
    long wait = LONGEST_WAIT.getMillis();
    for (String table : timetable.schedules().keySet()) {
      long at =
          previous < 0
              ? now
              : last.retryAt(table) >= 0
                  ? last.retryAt(table)
                  : timetable.nextAfter(table, previous);
      wait = Math.min(wait, at - now);
      if (at <= now) {
        due.add(table);
      }
    }
    if (!due.isEmpty() && tracker.tryClaim(now)) {
      due.forEach(table -> out.outputWithTimestamp(table, Instant.ofEpochMilli(now)));
      watermark.setWatermark(Instant.ofEpochMilli(now + 1));
    }
    return ProcessContinuation.resume()
        .withResumeDelay(Duration.millis(Math.max(wait, SHORTEST_WAIT.getMillis())));
  }

  @GetInitialRestriction
  public OffsetRange allTime() {
    return new OffsetRange(0, Long.MAX_VALUE);
  }

  @NewTracker
  public OffsetRangeTracker newTracker(@Restriction OffsetRange range) {
    return new OffsetRangeTracker(range) {
      /** Passes follow one another, so the rest can be put off but never shared. */
      @Override
      public @Nullable SplitResult<OffsetRange> trySplit(double fractionOfRemainder) {
        return fractionOfRemainder == 0 ? super.trySplit(0) : null;
      }
    };
  }

  @GetInitialWatermarkEstimatorState
  public Instant firstWatermark(@Timestamp Instant impulse) {
    return impulse;
  }

  @NewWatermarkEstimator
  public WatermarkEstimators.Manual newWatermarkEstimator(
      @WatermarkEstimatorState Instant watermark) {
    return new WatermarkEstimators.Manual(watermark);
  }
}
