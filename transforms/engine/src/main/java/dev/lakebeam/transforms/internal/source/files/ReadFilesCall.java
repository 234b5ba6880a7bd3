package dev.lakebeam.transforms.internal.source.files;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A call of {@code read_files}, whether or not it streams. Its options stay text until it is
 * opened, so that no secret enters a job's graph.
 */
record ReadFilesCall(FilePattern pattern, OptionValues values) implements Serializable {

  Intake intake() {
    return Intake.of(values.given(), values.zone());
  }

  FileOptions options() {
    return FileOptions.of(values);
  }

  boolean mayGuess() {
    return !values.given().has("schema")
        && !FileFormat.TEXT.toString().equalsIgnoreCase(values.given().texts().get("format"));
  }

  /** The listed files that the options admit. */
  List<InputFile> admitted(FilePattern.@Nullable Listing listing) {
    return listing == null ? List.of() : listing.files().stream().filter(intake()::admits).toList();
  }

  /** What there is to say of the call and its listing, as a list that may be added to. */
  List<String> noticesFor(FilePattern.@Nullable Listing listing) {
    List<String> all = new ArrayList<>();
    for (String name : values.ignored()) {
      all.add("The option " + name + " only means something on Databricks, and is ignored.");
    }
    if (listing == null) {
      all.add("There is nothing to read yet: " + pattern.root() + " does not exist.");
    }
    return all;
  }
}
