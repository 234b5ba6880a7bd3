package dev.lakebeam.templates.internal.console;

import java.lang.reflect.Proxy;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Takes over Ctrl-C and SIGTERM until it is closed. A shutdown hook would not do, because Flink's
 * own hooks run beside it and take its files away from the job that is still ending.
 */
final class StopSignals implements AutoCloseable {
  private final Map<String, Object> earlier = new HashMap<>();

  /** The action runs on a new thread for each signal. */
  StopSignals(Runnable action) {
    Object handler =
        Proxy.newProxyInstance(
            StopSignals.class.getClassLoader(),
            new Class<?>[] {type("SignalHandler")},
            (proxy, method, arguments) -> {
              action.run();
              return null;
            });
    List.of("INT", "TERM").forEach(signal -> earlier.put(signal, install(signal, handler)));
  }

  @Override
  public void close() {
    earlier.forEach(StopSignals::install);
  }

  /** Returns the handler that the signal had. */
  private static Object install(String name, Object handler) {
    try {
      Class<?> signal = type("Signal");
      return signal
          .getMethod("handle", signal, type("SignalHandler"))
          .invoke(null, signal.getConstructor(String.class).newInstance(name), handler);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("this JVM lets no program handle SIG" + name, e);
    }
  }

  /** Every JDK has these classes, but the compiler warns of each mention. */
  private static Class<?> type(String name) {
    try {
      return Class.forName("sun.misc." + name);
    } catch (ClassNotFoundException e) {
      throw new IllegalStateException("this JVM lacks the module jdk.unsupported", e);
    }
  }
}
