package dev.lakebeam.sdk.internal.expr;

import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.types.DataType;
import java.io.Serializable;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A bound call of an aggregate function. The name and the arguments determine the rest, and so
 * equality.
 *
 * @param arguments already cast to the types that the accumulator takes
 * @param stateType the type of a partial result
 */
public record Aggregate(
    String name, List<Expression> arguments, DataType type, DataType stateType, Factory factory)
    implements Serializable {
  /** Makes empty accumulators. */
  @FunctionalInterface
  public interface Factory extends Serializable {
    Accumulator create();
  }

  public Accumulator newAccumulator() {
    return factory.create();
  }

  /** The same, with its results put through a kernel, which is given the partial results too. */
  public Aggregate then(DataType other, Kernel finish) {
    Factory inner = factory;
    return new Aggregate(
        name, arguments, other, stateType, () -> new Finishing(inner.create(), finish));
  }

  private record Finishing(Accumulator inner, Kernel finish) implements Accumulator {
    @Override
    public void update(List<Vector> arguments, int[] groups, int size, int groupCount) {
      inner.update(arguments, groups, size, groupCount);
    }

    @Override
    public void merge(Vector state, int[] groups, int groupCount) {
      inner.merge(state, groups, groupCount);
    }

    @Override
    public Vector state(int from, int to) {
      return inner.state(from, to);
    }

    @Override
    public Vector result(int from, int to) {
      return finish.apply(List.of(inner.result(from, to), inner.state(from, to)), to - from);
    }

    @Override
    public long bytes() {
      return inner.bytes();
    }
  }

  /** The same function over other arguments, which have the types of the present ones. */
  public Aggregate withArguments(List<Expression> newArguments) {
    return new Aggregate(name, List.copyOf(newArguments), type, stateType, factory);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Aggregate aggregate
        && name.equals(aggregate.name)
        && arguments.equals(aggregate.arguments);
  }

  @Override
  public int hashCode() {
    return Objects.hash(name, arguments);
  }

  @Override
  public String toString() {
    return Expressions.join(name + "(", arguments, ", ", ")");
  }
}
