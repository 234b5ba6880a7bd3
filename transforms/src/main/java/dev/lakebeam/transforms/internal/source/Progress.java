package dev.lakebeam.transforms.internal.source;

import java.io.Serializable;
import java.util.List;

/**
 * How far a source has been read. It is committed with the rows that were read.
 *
 * @param json the source's own small record, with a format version
 * @param files names of immutable files in the state folder that the record needs
 */
public record Progress(String json, List<String> files) implements Serializable {
  public Progress {
    files = List.copyOf(files);
  }
}
