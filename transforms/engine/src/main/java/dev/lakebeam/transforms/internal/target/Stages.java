package dev.lakebeam.transforms.internal.target;

import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.json.WrappedSource;
import dev.lakebeam.sdk.internal.source.Rejects;
import dev.lakebeam.sdk.internal.source.RowSink;
import dev.lakebeam.sdk.internal.source.Scan;
import dev.lakebeam.sdk.internal.source.Slice;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.types.Primitive;
import java.io.IOException;
import java.util.List;

/**
 * Where in a flow a record stopped. Rejects carry it to the quarantine in two extra columns, which
 * survive any shuffle; those that have none were rejected by the table.
 */
public final class Stages {
  /** Its text could not be read or typed. */
  public static final String SOURCE = "source";

  /** It was read, and the query could not use it. */
  public static final String QUERY = "query";

  public static final String TABLE = "table";

  /** Not a name that a column can have, and no longer one once it is in the quarantine. */
  static final String STAGE_TAG = "\0stage";

  static final String FLOW_TAG = "\0flow";

  private Stages() {}

  /** It broke a rule of the view. */
  public static String view(String name) {
    return "view " + name;
  }

  /** The same rows. The rejects among them that do not yet say where they stopped say this. */
  public static Source marking(Source rows, String flow, String stage) {
    return rows.hasNotes() ? new Marked(rows, flow, stage) : rows;
  }

  public static RowSink marking(RowSink sink, String flow, String stage) {
    return new RowSink() {
      @Override
      public void accept(Batch batch) throws IOException {
        sink.accept(batch);
      }

      @Override
      public void reject(Rejects rejects) throws IOException {
        Batch rows = rejects.rows();
        if (!rows.schema().has(STAGE_TAG)) {
          rows =
              rows.plus(FLOW_TAG, Vector.constant(Primitive.STRING, flow, rows.size()))
                  .plus(STAGE_TAG, Vector.constant(Primitive.STRING, stage, rows.size()));
        }
        sink.reject(new Rejects(rows, rejects.violations(), rejects.raw()));
      }

      @Override
      public void count(String name, long amount) {
        sink.count(name, amount);
      }
    };
  }

  private record Marked(Source rows, String flow, String stage) implements WrappedSource {

    @Override
    public List<Slice> slices(Scan scan) throws IOException {
      return rows.slices(scan).stream()
          .<Slice>map(slice -> new MarkedSlice(slice, flow, stage))
          .toList();
    }
  }

  private record MarkedSlice(Slice input, String flow, String stage) implements Slice {
    @Override
    public long bytes() {
      return input.bytes();
    }

    @Override
    public void read(RowSink sink) throws IOException {
      input.read(marking(sink, flow, stage));
    }
  }
}
