package dev.lakebeam.transforms.internal.source.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.storage.RandomInput;
import dev.lakebeam.transforms.internal.source.decode.TextRange;
import dev.lakebeam.transforms.internal.source.files.FileMemory.Entry;
import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Sorts the files of a listing by what a stream remembers of them. */
final class Arrivals {
  /** A file that nothing has been written to for this long is taken to be whole. */
  private static final long QUIET_MILLIS = 300;

  private static final int NAMED_IN_A_NOTICE = 10;

  /** The files to read, in order. */
  final List<InputFile> waiting = new ArrayList<>();

  /** For those of them that have grown, the part that is new. */
  final Map<String, TextRange> resumed = new HashMap<>();

  /** What to remember without reading it. */
  final List<Entry> noted = new ArrayList<>();

  /** A file that is read again with other content, or empty. */
  String overwritten = "";

  private final List<InputFile> changed = new ArrayList<>();
  private final List<String> ofOrigins = new ArrayList<>();
  private final List<InputFile> growing = new ArrayList<>();
  private final ReadFilesCall input;
  private final Location folder;
  private final KnownColumns known;

  Arrivals(ReadFilesCall input, Location folder, KnownColumns known) {
    this.input = input;
    this.folder = folder;
    this.known = known;
  }

  /**
   * Takes in what was found before a refresh that goes on from earlier ones.
   *
   * @param longer the {@link UncheckedFiles} that have just been given a checksum
   */
  void after(MovedFiles moves, List<Entry> longer) {
    noted.addAll(moves.noted);
    noted.addAll(longer);
    List<InputFile> grown =
        longer.stream()
            .filter(entry -> !entry.checksum().equals(Checksum.LOST))
            .map(Entry::file)
            .toList();
    if (!grown.isEmpty()) {
      ofOrigins.add(
          "Taken to have grown since version 0.1 read it, as the table has all the rows of its start: "
              + names(grown)
              + ".");
    }
    if (!moves.moved.isEmpty()) {
      ofOrigins.add("Moved or renamed, and not read again: " + names(moves.moved) + ".");
    }
    if (!moves.alike.isEmpty()) {
      ofOrigins.add(
          "Read as new, though it starts with all of a file that was read and is gone: "
              + names(moves.alike)
              + ". If that was a move, its rows are there twice: run a full refresh, and move files only to a folder whose name starts with _.");
    }
  }

  /** For a full refresh, which reads again all that is there but what was passed over. */
  void fromStart(List<InputFile> files, Map<String, Entry> remembered) {
    Intake intake = input.intake();
    for (InputFile file : files) {
      Entry entry = remembered.get(file.path());
      if (entry == null
          || entry.read()
          || intake.includesExisting()
          || (intake.allowsOverwrites() && !entry.file().equals(file))) {
        waiting.add(file);
      } else {
        noted.add(entry);
      }
    }
  }

  /** For the first refresh of a stream that leaves out the files which are there already. */
  void passOver(List<InputFile> files, Map<String, Entry> remembered) {
    files.stream()
        .filter(file -> !remembered.containsKey(file.path()))
        .forEach(file -> noted.add(new Entry(file, false, Checksum.UNKNOWN)));
  }

  /** For any other refresh. The files may include empty ones. */
  void since(List<InputFile> files, Map<String, Entry> remembered) throws IOException {
    Intake intake = input.intake();
    for (InputFile file : files) {
      Entry entry = remembered.get(file.path());
      boolean admitted = intake.admits(file);
      if (entry == null || entry.file().equals(file)) {
        if (entry == null && admitted) {
          waiting.add(file);
        }
      } else if (intake.allowsOverwrites()) {
        if (admitted) {
          waiting.add(file);
          overwritten = entry.read() ? file.path() : overwritten;
        }
      } else if (entry.read() && (admitted || file.size() == 0)) {
        differs(file, entry);
      }
    }
    holdBackGrowing();
    for (InputFile file : List.copyOf(waiting)) {
      Entry entry = remembered.get(file.path());
      if (entry != null && !intake.allowsOverwrites()) {
        resume(file, entry);
      }
    }
  }

  private void differs(InputFile file, Entry entry) throws IOException {
    if (!entry.starts(file, folder)) {
      changed.add(file);
    } else if (file.size() == entry.file().size()) {
      noted.add(entry.as(file));
    } else {
      waiting.add(file);
    }
  }

  private void resume(InputFile file, Entry entry) throws IOException {
    FileFormat format = known.format() == null ? input.options().format() : known.format();
    format = format == null ? FileFormat.of(List.of(file)) : format;
    TextRange rest =
        format == null || format.isTyped()
            ? null
            : FileSet.readerOf(input.options(), format, folder, known)
                .after(file, entry.file().size());
    if (rest == null) {
      waiting.remove(file);
      changed.add(file);
    } else {
      resumed.put(file.path(), rest);
    }
  }

  /** A fresh file that ends in a line break is whole so far, and may grow after it is read. */
  private void holdBackGrowing() throws IOException {
    long now = System.currentTimeMillis();
    List<InputFile> fresh = new ArrayList<>();
    long pause = 0;
    for (InputFile file : waiting) {
      long age = Math.max(0, now - file.modifiedMillis());
      if (age < QUIET_MILLIS) {
        fresh.add(file);
        pause = QUIET_MILLIS - age > pause && !looksWhole(file) ? QUIET_MILLIS - age : pause;
      }
    }
    try {
      Thread.sleep(pause);
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted while waiting for a file to be written");
    }
    for (InputFile file : fresh) {
      Location location = folder.resolve(file.path());
      if (location.exists() && location.describe().size() != file.size()) {
        growing.add(file);
      }
    }
    waiting.removeAll(new HashSet<>(growing));
  }

  private boolean looksWhole(InputFile file) throws IOException {
    int length = (int) Math.min(file.size(), 4);
    try (RandomInput in = folder.resolve(file.path()).open()) {
      String end = new String(in.read(file.size() - length, length), UTF_8);
      return end.endsWith("\n") || end.equals("PAR1");
    } catch (NoSuchFileException | EOFException changedMeanwhile) {
      return false;
    }
  }

  List<String> notices() {
    List<String> notices = new ArrayList<>(ofOrigins);
    if (!changed.isEmpty()) {
      notices.add(
          names(changed)
              + " changed after being read. The table does not have the changes: run a full"
              + " refresh that allows data loss, which drops the rows that the files no longer have, or set"
              + " allowOverwrites => true to keep those and read changed files again.");
    }
    if (!growing.isEmpty()) {
      notices.add("Still being written, and left for a later refresh: " + names(growing) + ".");
    }
    return notices;
  }

  private String names(List<InputFile> files) {
    int more = files.size() - NAMED_IN_A_NOTICE;
    return files.stream()
            .limit(NAMED_IN_A_NOTICE)
            .map(file -> folder.resolve(file.path()).toString())
            .collect(Collectors.joining(", "))
        + (more > 0 ? " and " + more + " more" : "");
  }
}
