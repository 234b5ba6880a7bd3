package dev.lakebeam.transforms.internal.target;

import dev.lakebeam.delta.internal.managed.ManagedTable;
import dev.lakebeam.sdk.internal.source.RowSink;
import dev.lakebeam.sdk.internal.source.Source;
import java.io.IOException;
import java.io.Serializable;

/** Applies erasures for a target that finds its rows only once it has read a flow's records. */
public interface KeptOut extends Serializable {
  /** For a flow that has nothing to do with erasures. */
  KeptOut NOTHING =
      new KeptOut() {
        @Override
        public Source rows(ManagedTable table, Source rows) {
          return rows;
        }

        @Override
        public RowSink rejects(RowSink sink) {
          return sink;
        }
      };

  /** The rows, less those that the orders stored with a table cover. */
  Source rows(ManagedTable table, Source rows) throws IOException;

  /** The sink, but for rejected records that the flow's orders cover. */
  RowSink rejects(RowSink sink);
}
