package dev.lakebeam.delta.internal.beam;

import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.expr.Expressions;
import dev.lakebeam.sdk.internal.expr.SkipHints;
import dev.lakebeam.sdk.internal.source.Scan;
import dev.lakebeam.sdk.internal.source.Slice;
import dev.lakebeam.sdk.internal.source.Slices;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;

/** The rows of a source that satisfy a condition. Files that hold none are not opened. */
public record FilteredSource(Source input, Expression condition) implements Source {
  @Override
  public StructType schema() {
    return input.schema();
  }

  @Override
  public List<Slice> slices(Scan scan) throws IOException {
    List<Integer> read =
        IntStream.concat(IntStream.of(scan.columnArray()), condition.columns().stream())
            .distinct()
            .boxed()
            .toList();
    Expression test = condition.remap(read::indexOf);
    int[] wanted = scan.columns().stream().mapToInt(read::indexOf).toArray();
    return Slices.map(
        input.slices(new Scan(read, SkipHints.of(condition, schema()))),
        batch -> batch.select(wanted).filter(Expressions.test(test, batch)));
  }
}
