package dev.lakebeam.runners;

import java.util.List;
import org.apache.beam.sdk.util.WindowedValueMultiReceiver;
import org.apache.beam.sdk.values.WindowedValue;

/** One copy of a step's function, for one thread at a time. */
interface LocalFn {
  void setUp();

  void process(List<WindowedValue<Object>> bundle, WindowedValueMultiReceiver outputs);

  void tearDown();
}
