package dev.lakebeam.transforms.internal.source.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lakebeam.delta.internal.managed.Section;
import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.source.Rejects;
import dev.lakebeam.sdk.internal.source.RowSink;
import dev.lakebeam.sdk.internal.source.Scan;
import dev.lakebeam.sdk.internal.source.Slice;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.sql.Sql;
import dev.lakebeam.sdk.internal.sql.ast.Reads;
import dev.lakebeam.sdk.internal.sql.ast.Relation;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.storage.Scratch;
import dev.lakebeam.sdk.internal.text.JsonText;
import dev.lakebeam.sdk.internal.work.LocalRounds;
import dev.lakebeam.transforms.internal.source.OpenedSource;
import dev.lakebeam.transforms.internal.source.SourceContext;
import dev.lakebeam.transforms.internal.source.SourceSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.beam.sdk.util.SerializableUtils;

/** A folder of input that is read as a refresh reads it, with its progress kept between reads. */
final class TestInput {
  final Path folder;
  final Path state;
  private Section progress;
  private long clockMillis = 1_767_225_600_000L;

  /** What one refresh read. Rows are JSON with ' for ", and rejects are "violation place text". */
  static final class Read implements RowSink {
    OpenedSource opened;
    boolean guessFailed;
    final List<String> rows = new ArrayList<>();
    final List<Batch> batches = new ArrayList<>();
    final List<String> rejects = new ArrayList<>();

    String schema() {
      Source source = opened.source();
      String all = source.schema().select(Scan.all(source).columnArray()).toString();
      return all.substring("STRUCT<".length(), all.length() - 1);
    }

    List<String> places() {
      List<String> places = new ArrayList<>();
      for (Batch batch : batches) {
        for (int row = 0; row < batch.size(); row++) {
          places.add(place(batch, row));
        }
      }
      return places;
    }

    private static String place(Batch batch, int row) {
      return batch.origins().describe(row).replaceFirst(".*/", "");
    }

    @Override
    public void accept(Batch batch) {
      batches.add(batch);
      for (int row = 0; row < batch.size(); row++) {
        String json = JsonText.of(batch.schema(), batch.row(row), false);
        rows.add(json.replace("\\\"", "'").replace('"', '\''));
      }
    }

    @Override
    public void reject(Rejects given) {
      for (int row = 0; row < given.rows().size(); row++) {
        Object violation = ((List<?>) given.violations().get(row)).get(0);
        rejects.add(violation + " " + place(given.rows(), row) + " " + given.raw().get(row));
      }
    }

    @Override
    public void count(String name, long amount) {}
  }

  TestInput(Path root) {
    folder = root.resolve("in");
    state = root.resolve("state");
  }

  TestInput write(String name, String text) throws IOException {
    return write(name, text.getBytes(UTF_8));
  }

  /** Each file is a second newer than the last. */
  TestInput write(String name, byte[] content) throws IOException {
    Path file = folder.resolve(name);
    Files.createDirectories(file.getParent());
    Files.write(file, content);
    clockMillis += 1000;
    Files.setLastModifiedTime(file, FileTime.fromMillis(clockMillis));
    return this;
  }

  /** The spec of a call in which @ stands for the folder. */
  SourceSpec spec(String call) {
    String query = "SELECT * FROM " + call.replace("@", folder.toString());
    return FileSources.spec((Relation.TableFunction) Reads.of(Sql.query(query)).get(0), Map.of());
  }

  /** Streams the folder with these options. */
  Read stream(String options) throws IOException {
    return read("STREAM read_files('@'" + (options.isEmpty() ? "" : ", " + options) + ")", false);
  }

  OpenedSource open(String call, boolean fromStart) throws IOException {
    return spec(call)
        .open(
            new SourceContext(
                progress,
                Location.of(state),
                fromStart,
                0,
                List.of(),
                new Scratch(Location.of(state.resolveSibling("scratch"))),
                SourceContext.Witness.NONE));
  }

  Read read(String call, boolean fromStart) throws IOException {
    OpenedSource opened = SerializableUtils.clone(open(call, fromStart));
    Read read;
    try {
      read = read(opened);
    } catch (DataException e) {
      if (opened.isSettled()) {
        throw e;
      }
      read = read(LocalRounds.run(opened.settle(), 1));
      read.guessFailed = true;
    }
    progress = read.opened.save();
    return read;
  }

  static Read read(OpenedSource opened) throws IOException {
    Read read = new Read();
    read.opened = opened;
    Source source = opened.source();
    if (source != null) {
      for (Slice slice : source.slices(Scan.all(source))) {
        SerializableUtils.clone(slice).read(read);
      }
    }
    return read;
  }
}
