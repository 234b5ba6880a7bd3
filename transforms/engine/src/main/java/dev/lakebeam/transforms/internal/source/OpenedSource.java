package dev.lakebeam.transforms.internal.source;

import dev.lakebeam.delta.internal.managed.Section;
import dev.lakebeam.sdk.internal.source.Changes;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.work.Work;
import java.io.IOException;
import java.io.Serializable;
import java.time.ZoneId;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What one refresh reads of one input. */
public interface OpenedSource extends Serializable {
  /**
   * The rows, or null while not even their columns are known: a table that does not exist yet, or
   * no file to infer from. The flow then waits.
   */
  @Nullable Source source();

  /**
   * If {@link #source} is null because every new record is malformed, a source that rejects them
   * all.
   */
  default @Nullable Source malformed() {
    return null;
  }

  /** For a stream, whether it has new records; otherwise, whether anything changed. */
  boolean hasNews();

  /**
   * The progress to commit with the rows. It is called just before the commit, and writes any state
   * files that it names. With no news it writes nothing, and equals the stored progress unless
   * there is something to remember all the same, such as where a new stream starts.
   */
  Section save() throws IOException;

  /**
   * False while the schema is a guess from a sample. Reading then throws a DataException at the
   * first value that would have changed it, and the refresh starts again from {@link #settle}.
   */
  default boolean isSettled() {
    return true;
  }

  /** The same records with the schema that fits them all, in at most one round. */
  default Work<OpenedSource> settle() throws IOException {
    return Work.done(this);
  }

  /** Whether a column's type differs from the one that the stored progress has for it. */
  default boolean retyped() {
    return false;
  }

  /** If it is {@link #retyped}, the time zones in which its earlier values have the new types. */
  default Set<ZoneId> retypedIn() {
    return Set.of();
  }

  /** The columns that have become STRING, if a CAST may not give back their earlier text. */
  default List<String> textLost() {
    return List.of();
  }

  /** For an input that is read whole, how its rows differ from those of the stored progress. */
  default Changes changes() throws IOException {
    return hasNews()
        ? new Changes.Unknown("an input has changed in ways that it cannot tell")
        : new Changes.None();
  }

  /** On a full refresh, what was once read and is now gone, a phrase each. */
  default List<String> losses() {
    return List.of();
  }

  /** As {@link #losses}, for what only a table that keeps rows' earlier values would miss. */
  default List<String> lostHistory() {
    return List.of();
  }

  /** Asks which of the Kafka topics that it reads are surely not compacted. */
  default Set<String> uncompacted() {
    return Set.of();
  }

  /** Sentences for the run's summary, such as that a file changed after it was read. */
  default List<String> notices() {
    return List.of();
  }

  /** How many files or records a limit per refresh has left for later. */
  default long backlog() {
    return 0;
  }

  /** A table whose earlier commits it reads, if those may hold rows that were erased since. */
  default @Nullable Location erasedFrom() {
    return null;
  }
}
