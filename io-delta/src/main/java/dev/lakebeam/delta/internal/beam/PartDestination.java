package dev.lakebeam.delta.internal.beam;

import dev.lakebeam.sdk.internal.batch.BatchSink;
import dev.lakebeam.sdk.internal.source.Counts;
import dev.lakebeam.sdk.internal.work.Work;
import java.io.Closeable;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;

/**
 * What {@link CommitRows} writes to. Workers write parts side by side, and a part counts for
 * nothing until it is committed.
 *
 * @param <PartT> a small description of written files
 */
public interface PartDestination<PartT extends Serializable> extends Serializable {
  /** Writes one part. Closing it before it is finished abandons it. */
  interface Writer<PartT> extends BatchSink, Closeable {
    PartT finish() throws IOException;
  }

  /** What users call it. */
  String name();

  Writer<PartT> newWriter() throws IOException;

  /** The number of the writer's last commit, or a negative one. */
  long lastNumber(String writer) throws IOException;

  /** Applies the parts, which may be none, in the one commit that stores the ticket's number. */
  Work<Counts> commit(List<PartT> parts, Ticket ticket) throws IOException;

  /** The most rounds that {@link #commit} needs. */
  int rounds();

  /** Deletes whatever was only needed until the parts were committed or refused. */
  default void release(List<PartT> parts) throws IOException {}
}
