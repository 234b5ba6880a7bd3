package dev.lakebeam.runners;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.beam.sdk.options.PipelineOptions;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.DoFn.MultiOutputReceiver;
import org.apache.beam.sdk.transforms.DoFn.OutputReceiver;
import org.apache.beam.sdk.transforms.reflect.DoFnSignature;
import org.apache.beam.sdk.transforms.reflect.DoFnSignature.MethodWithExtraParameters;
import org.apache.beam.sdk.transforms.reflect.DoFnSignature.Parameter;
import org.apache.beam.sdk.transforms.reflect.DoFnSignatures;
import org.apache.beam.sdk.util.UserCodeException;
import org.apache.beam.sdk.util.WindowedValueMultiReceiver;
import org.apache.beam.sdk.values.Row;
import org.apache.beam.sdk.values.TupleTag;
import org.apache.beam.sdk.values.WindowedValue;
import org.apache.beam.sdk.values.WindowedValues;
import org.jspecify.annotations.Nullable;

/**
 * Calls a function by reflection. The classes that Beam would generate to call those of a refresh
 * take a tenth of a small refresh's time.
 */
final class ReflectedFn implements LocalFn {
  private final DoFn<?, ?> fn;
  private final DoFnSignature signature;
  private final PipelineOptions options;
  private final TupleTag<?> mainOutput;

  ReflectedFn(DoFn<?, ?> fn, PipelineOptions options, TupleTag<?> mainOutput) {
    this.fn = fn;
    this.options = options;
    this.mainOutput = mainOutput;
    signature = DoFnSignatures.signatureForDoFn(fn);
  }

  /**
   * Whether the function asks only for what this can give. It must have no output with a schema.
   */
  static boolean suits(DoFn<?, ?> fn) {
    DoFnSignature signature = DoFnSignatures.signatureForDoFn(fn);
    return signature.processElement().extraParameters().stream().allMatch(ReflectedFn::isGiven)
        && Stream.of(signature.setup(), signature.startBundle(), signature.finishBundle())
            .filter(Objects::nonNull)
            .flatMap(method -> method.extraParameters().stream())
            .allMatch(Parameter.PipelineOptionsParameter.class::isInstance);
  }

  private static boolean isGiven(Parameter parameter) {
    return parameter instanceof Parameter.ElementParameter
        || parameter instanceof Parameter.WindowParameter
        || parameter instanceof Parameter.PipelineOptionsParameter
        || parameter instanceof Parameter.TaggedOutputReceiverParameter
        || (parameter instanceof Parameter.OutputReceiverParameter out && !out.isRowReceiver());
  }

  @Override
  public void setUp() {
    call(signature.setup(), parameter -> options);
  }

  @Override
  public void process(List<WindowedValue<Object>> bundle, WindowedValueMultiReceiver outputs) {
    call(signature.startBundle(), parameter -> options);
    for (WindowedValue<Object> element : bundle) {
      for (WindowedValue<Object> inWindow : element.explodeWindows()) {
        Outputs out = new Outputs(inWindow, outputs);
        call(signature.processElement(), parameter -> argument(parameter, out));
      }
    }
    call(signature.finishBundle(), parameter -> options);
  }

  @Override
  public void tearDown() {
    call(signature.teardown(), parameter -> options);
  }

  private Object argument(Parameter parameter, Outputs out) {
    if (parameter instanceof Parameter.ElementParameter) {
      return out.element.getValue();
    } else if (parameter instanceof Parameter.OutputReceiverParameter) {
      return out.get(mainOutput);
    } else if (parameter instanceof Parameter.WindowParameter) {
      return out.element.getWindows().iterator().next();
    }
    return parameter instanceof Parameter.TaggedOutputReceiverParameter ? out : options;
  }

  private void call(
      @Nullable MethodWithExtraParameters method, Function<Parameter, Object> arguments) {
    if (method == null) {
      return;
    }
    List<Parameter> parameters = method.extraParameters();
    Object[] values = new Object[parameters.size()];
    Arrays.setAll(values, i -> arguments.apply(parameters.get(i)));
    Method target = method.targetMethod();
    target.setAccessible(true);
    try {
      target.invoke(fn, values);
    } catch (InvocationTargetException thrown) {
      throw UserCodeException.wrap(thrown.getCause());
    } catch (IllegalAccessException impossible) {
      throw new LinkageError(impossible.getMessage(), impossible);
    }
  }

  /** Outputs have their element's time, window and pane, unless the function gives others. */
  private record Outputs(WindowedValue<Object> element, WindowedValueMultiReceiver receiver)
      implements MultiOutputReceiver {
    @Override
    public <T> OutputReceiver<T> get(TupleTag<T> tag) {
      return value ->
          WindowedValues.builder(element)
              .withValue(value)
              .setReceiver(output -> receiver.output(tag, output));
    }

    @Override
    public <T> OutputReceiver<Row> getRowReceiver(TupleTag<T> tag) {
      throw new IllegalStateException("the output " + tag + " has no schema");
    }
  }
}
