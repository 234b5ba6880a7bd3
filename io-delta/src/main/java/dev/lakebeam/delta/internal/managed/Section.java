package dev.lakebeam.delta.internal.managed;

import java.io.Serializable;
import java.util.List;

/**
 * A named part of what is stored with a commit, such as a source's progress.
 *
 * @param files names in the state folder that must stay for as long as the section does
 */
public record Section(String json, List<String> files) implements Serializable {
  public Section {
    files = List.copyOf(files);
  }

  public static Section of(String json) {
    return new Section(json, List.of());
  }
}
