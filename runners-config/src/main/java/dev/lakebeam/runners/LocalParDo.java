package dev.lakebeam.runners;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.beam.runners.core.DoFnRunner;
import org.apache.beam.runners.core.DoFnRunners;
import org.apache.beam.runners.core.NullSideInputReader;
import org.apache.beam.runners.core.StateInternals;
import org.apache.beam.runners.core.StepContext;
import org.apache.beam.runners.core.TimerInternals;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.metrics.MetricsContainer;
import org.apache.beam.sdk.metrics.MetricsEnvironment;
import org.apache.beam.sdk.options.PipelineOptions;
import org.apache.beam.sdk.runners.TransformHierarchy.Node;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.reflect.DoFnInvokers;
import org.apache.beam.sdk.util.SerializableUtils;
import org.apache.beam.sdk.util.WindowedValueMultiReceiver;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.TupleTag;
import org.apache.beam.sdk.values.WindowedValue;

/**
 * Runs the bundles of one {@code ParDo}, with a copy of its function for each that runs at once.
 */
final class LocalParDo {
  private final ParDo.MultiOutput<Object, Object> parDo;
  private final PCollection<Object> input;
  private final Map<TupleTag<?>, Coder<?>> coders = new HashMap<>();
  private final PipelineOptions options;
  private final MetricsContainer metrics;
  private final boolean reflects;
  private final Queue<LocalFn> idle = new ConcurrentLinkedQueue<>();

  @SuppressWarnings("unchecked") // The graph was built with types that agree.
  LocalParDo(Node step, PipelineOptions options, MetricsContainer metrics) {
    this.parDo = (ParDo.MultiOutput<Object, Object>) step.getTransform();
    this.input = (PCollection<Object>) LocalGraph.input(step);
    this.options = options;
    this.metrics = metrics;
    step.getOutputs().forEach((tag, output) -> coders.put(tag, output.getCoder()));
    reflects =
        ReflectedFn.suits(parDo.getFn())
            && step.getOutputs().values().stream().noneMatch(PCollection::hasSchema);
  }

  /** Gives the bundle's outputs by their tags. */
  @SuppressWarnings("unchecked")
  Map<TupleTag<?>, List<WindowedValue<?>>> process(List<WindowedValue<?>> bundle)
      throws IOException {
    Map<TupleTag<?>, List<WindowedValue<?>>> outputs = new HashMap<>();
    WindowedValueMultiReceiver receiver =
        new WindowedValueMultiReceiver() {
          @Override
          public <T> void output(TupleTag<T> tag, WindowedValue<T> value) {
            if (!coders.containsKey(tag)) {
              throw new IllegalArgumentException("Unknown output tag " + tag);
            }
            outputs.computeIfAbsent(tag, unused -> new ArrayList<>()).add(value);
          }
        };
    LocalFn fn = idle.poll();
    try (Closeable unused = MetricsEnvironment.scopedMetricsContainer(metrics)) {
      if (fn == null) {
        DoFn<Object, Object> copy = SerializableUtils.clone(parDo.getFn());
        fn =
            reflects
                ? new ReflectedFn(copy, options, parDo.getMainOutputTag())
                : new InvokedFn(copy);
        fn.setUp();
      }
      fn.process((List<WindowedValue<Object>>) (List<?>) bundle, receiver);
    } catch (RuntimeException failure) {
      if (fn != null) {
        fn.tearDown();
      }
      throw failure;
    }
    idle.add(fn);
    return outputs;
  }

  void tearDown() {
    idle.forEach(LocalFn::tearDown);
  }

  /** Calls any function, through the class that Beam generates for it. */
  private final class InvokedFn implements LocalFn, StepContext {
    private final DoFn<Object, Object> fn;

    InvokedFn(DoFn<Object, Object> fn) {
      this.fn = fn;
    }

    @Override
    public void setUp() {
      DoFnInvokers.tryInvokeSetupFor(fn, options);
    }

    @Override
    public void process(List<WindowedValue<Object>> bundle, WindowedValueMultiReceiver outputs) {
      DoFnRunner<Object, Object> runner =
          DoFnRunners.simpleRunner(
              options,
              fn,
              NullSideInputReader.empty(),
              outputs,
              parDo.getMainOutputTag(),
              parDo.getAdditionalOutputTags().getAll(),
              this,
              input.getCoder(),
              coders,
              input.getWindowingStrategy(),
              ParDo.getDoFnSchemaInformation(fn, input),
              Map.of());
      runner.startBundle();
      bundle.forEach(runner::processElement);
      runner.finishBundle();
    }

    @Override
    public void tearDown() {
      DoFnInvokers.invokerFor(fn).invokeTeardown();
    }

    @Override
    public StateInternals stateInternals() {
      throw new UnsupportedOperationException("a step with state runs on the Direct runner");
    }

    @Override
    public TimerInternals timerInternals() {
      throw new UnsupportedOperationException("a step with timers runs on the Direct runner");
    }
  }
}
