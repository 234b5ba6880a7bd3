package dev.lakebeam.sdk.internal.query.maintain;

import dev.lakebeam.sdk.internal.query.exec.PlanRunner;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Reads and writes the files of operators' state. */
public interface StateStore extends Serializable {
  /** The rows that are not gone. A row's origin is its part's number and its own, from 1. */
  Source read(StructType columns, List<State.Part> parts);

  /** Writes one task's rows to new files. */
  List<State.Part> write(StructType columns, PlanRunner.Rows rows) throws IOException;

  /** The same for sorted rows, in files that suit the lookup of single keys. */
  List<State.Part> writeRun(StructType columns, PlanRunner.Rows rows, UUID run) throws IOException;

  /** Names the sorted run that a file belongs to, if any. */
  @Nullable String runOf(State.Part part);

  /**
   * The parts without some rows.
   *
   * @param positions two columns, as {@link Positioned} adds them to {@link #read}
   */
  List<State.Part> without(List<State.Part> parts, Source positions) throws IOException;
}
