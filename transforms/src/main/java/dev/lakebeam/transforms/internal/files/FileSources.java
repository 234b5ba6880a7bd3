package dev.lakebeam.transforms.internal.files;

import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.internal.Secrets;
import dev.lakebeam.sdk.internal.sql.ast.Relation;
import dev.lakebeam.transforms.internal.source.OptionText;
import dev.lakebeam.transforms.internal.source.SourceSpec;
import java.util.List;
import java.util.Map;

/** The way in to {@code read_files}. */
public final class FileSources {
  private FileSources() {}

  /** Checks the call, touching no storage. */
  public static SourceSpec spec(Relation.TableFunction call, Map<String, String> hadoopSettings) {
    if (call.args().size() != 1) {
      throw new DefinitionException(
          call.place(),
          "read_files takes one path and then named options, as in read_files('in/orders', format"
              + " => 'json').");
    }
    String path = OptionText.of("path", call.args().get(0), call.place());
    OptionValues values = new OptionValues(call);
    if (path.isBlank()) {
      throw values.problem("the path of read_files is empty.");
    } else if (Secrets.isIn(path) || Secrets.isIn(values.describe())) {
      throw values.problem(
          "read_files takes no secret: its path and options are stored with the table. Give"
              + " credentials to the file system in spark.hadoop.* settings.");
    }
    for (String name : values.names()) {
      if (!call.stream() && OptionValues.STREAM_ONLY.contains(name)) {
        throw values.problem(
            "the option %s applies only to STREAM read_files(...).".formatted(name));
      }
    }
    FilePattern pattern;
    try {
      pattern = FilePattern.of(path, hadoopSettings);
    } catch (IllegalArgumentException e) {
      throw values.problem(
          "the path %s is not a valid glob: %s. A \\ makes the next character plain."
              .formatted(path, e.getMessage()));
    }
    List<String> notices =
        values.ignored().stream()
            .map(
                name ->
                    "The option " + name + " only means something on Databricks, and is ignored.")
            .toList();
    FileInput input =
        new FileInput(pattern, Intake.of(values), FileOptions.of(values, call.place()), notices);
    return call.stream() ? new FileStream(input) : new FileSnapshot(input, path, values.describe());
  }
}
