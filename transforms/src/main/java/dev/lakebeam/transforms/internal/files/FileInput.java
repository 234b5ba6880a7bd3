package dev.lakebeam.transforms.internal.files;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A checked call of {@code read_files}, whether or not it streams. */
record FileInput(FilePattern pattern, Intake intake, FileOptions options, List<String> notices)
    implements Serializable {

  boolean mayGuess() {
    return options.schema() == null && options.format() != FileFormat.TEXT;
  }

  /** The listed files that the options admit. */
  List<InputFile> admitted(FilePattern.@Nullable Listing listing) {
    return listing == null ? List.of() : listing.files().stream().filter(intake::admits).toList();
  }

  /** What there is to say of the call and its listing, as a list that may be added to. */
  List<String> noticesFor(FilePattern.@Nullable Listing listing) {
    List<String> all = new ArrayList<>(notices);
    if (listing == null) {
      all.add("There is nothing to read yet: " + pattern.root() + " does not exist.");
    }
    return all;
  }
}
