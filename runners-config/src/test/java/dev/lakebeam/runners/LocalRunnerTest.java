package dev.lakebeam.runners;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakebeam.sdk.DataException;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.StreamSupport;
import org.apache.beam.runners.direct.DirectRunner;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.PipelineResult;
import org.apache.beam.sdk.metrics.MetricResult;
import org.apache.beam.sdk.metrics.Metrics;
import org.apache.beam.sdk.transforms.Create;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.Flatten;
import org.apache.beam.sdk.transforms.GroupByKey;
import org.apache.beam.sdk.transforms.Impulse;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionList;
import org.apache.beam.sdk.values.PCollectionTuple;
import org.apache.beam.sdk.values.TupleTag;
import org.apache.beam.sdk.values.TupleTagList;
import org.joda.time.Instant;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class LocalRunnerTest {
  private static final Queue<String> SUMS = new ConcurrentLinkedQueue<>();
  private static final AtomicInteger OPEN = new AtomicInteger();
  private static final TupleTag<Integer> EVEN = new TupleTag<>() {};
  private static final TupleTag<Integer> ODD = new TupleTag<>() {};

  private final Pipeline pipeline =
      Pipeline.create(RunnerProfile.LOCAL.options(List.of("--targetParallelism=4")));

  @BeforeEach
  void forget() {
    SUMS.clear();
  }

  @Test
  void aGroupWaitsForEveryInputAndComparesKeysByTheirCoder() {
    PCollection<KV<byte[], Integer>> once = numbers();
    PCollection<KV<byte[], Integer>> later =
        once.apply(GroupByKey.create()).apply("First", ParDo.of(new SumFn(-1)));
    PCollectionList.of(List.of(once, once, later))
        .apply(Flatten.pCollections())
        .apply(GroupByKey.create())
        .apply("Second", ParDo.of(new SumFn(-1)));

    PipelineResult result = Jobs.runToEnd(pipeline);

    assertThat(result).isInstanceOf(LocalJob.class);
    assertThat(SUMS).containsExactlyInAnyOrder("0=18", "1=12", "2=15", "0=54", "1=36", "2=45");
    assertThat(result.metrics().allMetrics().getCounters())
        .extracting(MetricResult::getCommitted)
        .containsExactly(3L, 3L);
    assertThat(OPEN).hasValue(0);
  }

  @Test
  void aFailureEndsTheJobAndEveryFunction() {
    numbers()
        .apply(GroupByKey.create())
        .apply("First", ParDo.of(new SumFn(12)))
        .apply(GroupByKey.create())
        .apply("Second", ParDo.of(new SumFn(-1)));

    assertThatThrownBy(() -> Jobs.runToEnd(pipeline))
        .isInstanceOf(DataException.class)
        .hasMessage("not 12");
    assertThat(SUMS).doesNotHaveDuplicates().doesNotContain("1=12");
    assertThat(OPEN).hasValue(0);
  }

  @Test
  void functionsThatAreCalledInEitherWayPassOnTagsAndTimes() {
    PCollectionTuple split =
        numbers().apply(ParDo.of(new SplitFn()).withOutputTags(EVEN, TupleTagList.of(ODD)));
    split.get(EVEN).apply("Even", ParDo.of(new ContextFn("even")));
    split.get(ODD).apply("Odd", ParDo.of(new ContextFn("odd")));

    assertThat(Jobs.runToEnd(pipeline)).isInstanceOf(LocalJob.class);

    assertThat(ReflectedFn.suits(new SplitFn())).isTrue();
    assertThat(ReflectedFn.suits(new ContextFn(""))).isFalse();
    assertThat(SUMS)
        .containsExactlyInAnyOrder(
            "start", "even 0 at 0", "odd 1 at 1000", "even 2 at 2000", "finish after 10");
  }

  @Test
  void anOutputThatWasNotDeclaredIsAnError() {
    numbers().apply(ParDo.of(new SplitFn()).withOutputTags(EVEN, TupleTagList.empty()));

    assertThatThrownBy(() -> Jobs.runToEnd(pipeline)).hasStackTraceContaining("Unknown output tag");
  }

  @Test
  void otherPipelinesGoToTheDirectRunner() {
    pipeline
        .apply(Create.of(KV.of(new byte[] {7}, 2), KV.of(new byte[] {7}, 3)))
        .apply(GroupByKey.create())
        .apply(ParDo.of(new SumFn(-1)));

    assertThat(Jobs.runToEnd(pipeline)).isInstanceOf(DirectRunner.DirectPipelineResult.class);
    assertThat(SUMS).containsExactly("7=5");
  }

  private PCollection<KV<byte[], Integer>> numbers() {
    return pipeline.apply(Impulse.create()).apply(ParDo.of(new NumbersFn()));
  }

  static final class NumbersFn extends DoFn<byte[], KV<byte[], Integer>> {
    @ProcessElement
    public void process(OutputReceiver<KV<byte[], Integer>> out) {
      IntStream.range(0, 10).forEach(n -> out.output(KV.of(new byte[] {(byte) (n % 3)}, n)));
    }
  }

  static final class SplitFn extends DoFn<KV<byte[], Integer>, Integer> {
    private int seen;

    @StartBundle
    public void start() {
      SUMS.add("start");
    }

    @ProcessElement
    public void process(@Element KV<byte[], Integer> element, MultiOutputReceiver out) {
      int number = element.getValue();
      if (seen++ < 3) {
        out.get(number % 2 == 0 ? EVEN : ODD)
            .outputWithTimestamp(number, Instant.ofEpochSecond(number));
      }
    }

    @FinishBundle
    public void finish() {
      SUMS.add("finish after " + seen);
    }
  }

  static final class ContextFn extends DoFn<Integer, Void> {
    private final String name;

    ContextFn(String name) {
      this.name = name;
    }

    @ProcessElement
    public void process(ProcessContext context) {
      SUMS.add(name + " " + context.element() + " at " + context.timestamp().getMillis());
    }
  }

  static final class SumFn extends DoFn<KV<byte[], Iterable<Integer>>, KV<byte[], Integer>> {
    private final int refused;

    SumFn(int refused) {
      this.refused = refused;
    }

    @Setup
    public void setUp() {
      OPEN.incrementAndGet();
    }

    @ProcessElement
    public void process(
        @Element KV<byte[], Iterable<Integer>> group, OutputReceiver<KV<byte[], Integer>> out) {
      int sum = StreamSupport.stream(group.getValue().spliterator(), false).mapToInt(n -> n).sum();
      if (sum == refused) {
        throw new DataException("not " + sum);
      }
      Metrics.counter("test", "groups").inc();
      SUMS.add(group.getKey()[0] + "=" + sum);
      out.output(KV.of(group.getKey(), sum));
    }

    @Teardown
    public void tearDown() {
      OPEN.decrementAndGet();
    }
  }
}
