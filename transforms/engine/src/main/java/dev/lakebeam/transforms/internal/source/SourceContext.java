package dev.lakebeam.transforms.internal.source;

import dev.lakebeam.delta.internal.managed.Section;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.storage.Scratch;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a source is told when it is opened.
 *
 * @param stored the progress that the reading table last committed for this source, if any
 * @param stateFolder holds the files that progress names
 * @param fromStart a full refresh: read again from where the stream first started, infer types
 *     anew, and say what can no longer be read
 * @param nowMicros the refresh's clock
 * @param alsoRead after an edit to the pipeline, the progress of the table's other streams over the
 *     same records, if the source {@linkplain SourceSpec#joinsProgress joins progress}. What they
 *     have read counts as read, and what the source saves must hold it from then on.
 */
public record SourceContext(
    @Nullable Section stored,
    Location stateFolder,
    boolean fromStart,
    long nowMicros,
    List<Section> alsoRead,
    Scratch scratch,
    Witness witness)
    implements Serializable {
  /** Tells by the table's rows what the progress does not. */
  public interface Witness extends Serializable {
    Witness NONE = records -> false;

    /** Whether the table shows that these records were read. */
    boolean hasRead(Source records) throws IOException;
  }

  public SourceContext(
      @Nullable Section stored, Location stateFolder, boolean fromStart, long nowMicros) {
    this(
        stored,
        stateFolder,
        fromStart,
        nowMicros,
        List.of(),
        new Scratch(stateFolder),
        Witness.NONE);
  }
}
