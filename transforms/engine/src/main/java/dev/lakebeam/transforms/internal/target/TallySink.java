package dev.lakebeam.transforms.internal.target;

import dev.lakebeam.delta.internal.data.DataWriter;
import dev.lakebeam.delta.internal.data.WriteBudget;
import dev.lakebeam.delta.internal.log.Metadata;
import dev.lakebeam.sdk.internal.batch.ArrayVector;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.BytesVector;
import dev.lakebeam.sdk.internal.keys.KeyIndex;
import dev.lakebeam.sdk.internal.source.Counts;
import dev.lakebeam.sdk.internal.source.Rejects;
import dev.lakebeam.sdk.internal.source.RowSink;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.Closeable;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Takes everything that one task reads except the rows themselves, for which {@link #withRows}
 * names a sink: it adds up counts and writes rejects to the quarantine. Closing it before {@link
 * #finish} deletes what it wrote.
 */
public final class TallySink implements RowSink, Closeable {
  private final Quarantine quarantine;
  private final Map<String, Long> counts = new LinkedHashMap<>();
  private @Nullable DataWriter writer;
  private StructType schema = StructType.EMPTY;

  TallySink(Quarantine quarantine) {
    this.quarantine = quarantine;
  }

  @Override
  public void accept(Batch batch) {
    throw new IllegalStateException("a TallySink takes no rows");
  }

  @Override
  public void reject(Rejects rejects) throws IOException {
    if (writer == null) {
      Metadata metadata = quarantine.metadata();
      schema = metadata.schema();
      writer = new DataWriter(quarantine.location(), metadata, new WriteBudget());
    }
    writer.write(quarantine.rowsOf(rejects, schema));
    count(Counts.QUARANTINED, rejects.rows().size());
    BytesVector names = (BytesVector) ((ArrayVector) rejects.violations()).elements();
    KeyIndex distinct = new KeyIndex();
    int[] numbers = distinct.add(names);
    long[] totals = new long[distinct.size()];
    for (int number : numbers) {
      totals[number]++;
    }
    for (int number = 0; number < totals.length; number++) {
      String name = distinct.keys().string(number);
      if (Rejects.BUILT_IN.contains(name)) {
        count(Counts.FAILED_PREFIX + name, totals[number]);
      }
    }
  }

  @Override
  public void count(String name, long amount) {
    counts.merge(name, amount, Long::sum);
  }

  public Tally finish() throws IOException {
    return new Tally(new Counts(counts), writer == null ? List.of() : writer.finish());
  }

  @Override
  public void close() throws IOException {
    if (writer != null) {
      writer.close();
    }
  }
}
