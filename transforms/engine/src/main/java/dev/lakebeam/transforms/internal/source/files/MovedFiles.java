package dev.lakebeam.transforms.internal.source.files;

import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.transforms.internal.source.files.FileMemory.Entry;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BinaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the files that were renamed or moved within a stream's folder, so that none is read twice.
 * Equal content alone is no move, as two deliveries may be alike: the old path must be vacated, and
 * the file must have kept its time, or its name in a folder further down, or be named as a rotated
 * log is.
 */
final class MovedFiles {
  private static final String GZIP = ".gz";

  /** The files that are not read, as they were under another path. */
  final List<InputFile> moved = new ArrayList<>();

  /** The files that are read though they may have been moved. */
  final List<InputFile> alike = new ArrayList<>();

  /** The entries that have changed. */
  final List<Entry> noted = new ArrayList<>();

  private final Map<String, Entry> remembered;
  private final Location folder;

  /** The entries whose files are not as they were, and have not been found elsewhere, by path. */
  private final Map<String, Entry> missing = new HashMap<>();

  private final Map<String, InputFile> listed = new HashMap<>();
  private final Map<List<Long>, Deque<Entry>> bySizeAndTime = new HashMap<>();
  private final Map<String, Entry> latestByName = new HashMap<>();
  private final Map<String, Entry> latestByFolder = new HashMap<>();
  private final Map<Long, Entry> latestByTime = new HashMap<>();

  private MovedFiles(Map<String, Entry> remembered, Location folder) {
    this.remembered = remembered;
    this.folder = folder;
  }

  /** Brings what is remembered up to date with the moves. */
  static MovedFiles follow(
      FilePattern.Listing listing, Intake intake, Map<String, Entry> remembered)
      throws IOException {
    MovedFiles moves = new MovedFiles(remembered, listing.folder());
    List<InputFile> arrived =
        listing.files().stream()
            .filter(file -> !isAsRemembered(file, remembered.get(file.path())))
            .filter(intake::admits)
            .toList();
    if (!arrived.isEmpty()) {
      listing.files().forEach(file -> moves.listed.put(file.path(), file));
      remembered.values().forEach(moves::noteIfMissing);
      for (InputFile file : arrived) {
        moves.follow(file);
      }
      SetAside aside = new SetAside(listing.folder());
      for (InputFile file : intake.allowsOverwrites() ? List.<InputFile>of() : arrived) {
        moves.followReplaced(file, aside);
      }
      // What takes the place of a file that was moved away is new, unless it is that file again.
      for (Entry entry : List.copyOf(remembered.values())) {
        InputFile file = entry.moved() ? moves.listed.get(entry.file().path()) : null;
        if (file != null && !entry.starts(file, listing.folder())) {
          remembered.remove(file.path());
        }
      }
    }
    return moves;
  }

  private static boolean isAsRemembered(InputFile file, @Nullable Entry entry) {
    return entry != null && !entry.moved() && entry.file().equals(file);
  }

  private void noteIfMissing(Entry entry) {
    InputFile file = entry.file();
    if (!entry.moved() && !file.equals(listed.get(file.path()))) {
      bySizeAndTime.computeIfAbsent(sizeAndTime(file), none -> new ArrayDeque<>()).add(entry);
      missing.put(file.path(), entry);
      BinaryOperator<Entry> later =
          BinaryOperator.maxBy(Comparator.comparing(Entry::file, InputFile.ORDER));
      latestByName.merge(file.name(), entry, later);
      latestByFolder.merge(file.folder(), entry, later);
      latestByTime.merge(file.modifiedMillis(), entry, later);
    }
  }

  private void follow(InputFile file) throws IOException {
    for (Entry old : candidates(file)) {
      if (hasBecome(old, file)) {
        InputFile was = old.file();
        // One that has also grown keeps its old size, and is read from there.
        noteMove(
            old,
            old.as(
                was.size() == file.size()
                    ? file
                    : new InputFile(file.path(), was.size(), was.modifiedMillis())));
        moved.add(file);
        return;
      }
    }
    if (file.name().endsWith(GZIP) && followGzipped(file)) {
      return;
    }
    Entry namesake = latestByName.get(file.name());
    if (namesake != null
        && namesake.read()
        && namesake.file().size() == file.size()
        && hasBecome(namesake, file)) {
      alike.add(file);
      return;
    }
    Entry neighbour = latestByFolder.get(file.folder());
    if (neighbour != null
        && neighbour.read()
        && neighbour.file().size() < file.size()
        && !remembered.containsKey(file.path())
        && hasBecome(neighbour, file)) {
      alike.add(file);
    }
  }

  /** A file is new if the one that had its path was put where listings do not look. */
  private void followReplaced(InputFile file, SetAside aside) throws IOException {
    Entry old = missing.get(file.path());
    if (old == null || old.checksum().equals(Checksum.UNKNOWN) || old.starts(file, folder)) {
      return;
    }
    for (InputFile hidden : aside.like(old.file())) {
      if (old.starts(hidden, folder)) {
        noteMove(
            old, old.as(new InputFile(hidden.path(), old.file().size(), hidden.modifiedMillis())));
        return;
      }
    }
  }

  /**
   * Returns whether the file holds one that is gone. The rest of a longer one cannot be resumed.
   */
  private boolean followGzipped(InputFile file) throws IOException {
    Location location = folder.resolve(file.path());
    String plain = file.path().substring(0, file.path().length() - GZIP.length());
    List<Entry> found = beforeRotation(new InputFile(plain, 0, 0));
    // The gzip command keeps a file's time.
    Stream.of(missing.get(plain), latestByTime.get(file.modifiedMillis()))
        .filter(Objects::nonNull)
        .forEach(found::add);
    for (Entry old : found) {
      if (missing.containsKey(old.file().path())
          && FolderColumns.of(file.folder()).equals(FolderColumns.of(old.file().folder()))
          && hasLeft(old)) {
        Checksum.Match match = old.checksum().inGzipped(location);
        if (match == Checksum.Match.WHOLE) {
          List<String> parts = List.of(Checksum.partOf(location, file.size()));
          noteMove(old, new Entry(file, old.read(), Checksum.of(parts, file.size())));
          return moved.add(file);
        } else if (match == Checksum.Match.START) {
          throw new DataException(
              "%s holds the records of %s, which were read, and more. A gzipped file cannot be read from the middle. Unpack it, and only its new records are read."
                  .formatted(location, old.file().path()));
        }
      }
    }
    return false;
  }

  private void noteMove(Entry old, Entry now) {
    InputFile was = old.file();
    note(now);
    missing.remove(was.path());
    // In a rotation, another file may have been found at the old path already.
    if (old.equals(remembered.get(was.path()))) {
      note(old.movedAway());
    }
    bySizeAndTime.getOrDefault(sizeAndTime(was), new ArrayDeque<>()).remove(old);
  }

  private List<Entry> candidates(InputFile file) {
    List<Entry> found = new ArrayList<>();
    String path = file.path();
    for (int slash = path.indexOf('/'); slash >= 0; slash = path.indexOf('/', slash + 1)) {
      String above = path.substring(0, path.lastIndexOf('/', slash - 1) + 1) + file.name();
      Stream.of(above, path.substring(slash + 1))
          .map(missing::get)
          .filter(Objects::nonNull)
          .forEach(found::add);
    }
    FolderColumns columns = FolderColumns.of(file.folder());
    for (Entry old : bySizeAndTime.getOrDefault(sizeAndTime(file), new ArrayDeque<>())) {
      if (columns.equals(FolderColumns.of(old.file().folder()))) {
        found.add(old);
      }
    }
    for (Entry old : beforeRotation(file)) {
      // A log may have grown first, or have been copied and emptied.
      if (columns.equals(FolderColumns.of(old.file().folder()))
          && (old.file().size() < file.size() || listed.containsKey(old.file().path()))) {
        found.add(old);
      }
    }
    return found;
  }

  /** What was at log.csv, here or in a folder above, for log.1.csv, log-monday.csv or log.csv.1. */
  private List<Entry> beforeRotation(InputFile file) {
    String name = file.name();
    String extension = name.substring(Math.max(0, name.lastIndexOf('.')));
    List<Entry> found = new ArrayList<>();
    for (String above : file.foldersDown()) {
      for (int end = 1; end < name.length(); end++) {
        if (!Character.isLetterOrDigit(name.charAt(end))) {
          String stem = above + name.substring(0, end);
          Stream.of(stem, stem + extension)
              .map(missing::get)
              .filter(Objects::nonNull)
              .forEach(found::add);
        }
      }
    }
    return found;
  }

  /** Without a checksum, a file is known by its name, size and time. */
  private boolean hasBecome(Entry old, InputFile file) throws IOException {
    InputFile was = old.file();
    if (!missing.containsKey(was.path()) || was.path().equals(file.path())) {
      return false;
    }
    boolean same =
        old.checksum().equals(Checksum.UNKNOWN)
            ? was.name().equals(file.name()) && sizeAndTime(was).equals(sizeAndTime(file))
            : old.starts(file, folder);
    Entry own = missing.get(file.path());
    return same && (own == null || !own.starts(file, folder)) && hasLeft(old);
  }

  private boolean hasLeft(Entry old) throws IOException {
    InputFile inItsPlace = listed.get(old.file().path());
    return inItsPlace == null
        ? !folder.resolve(old.file().path()).exists()
        : !old.starts(inItsPlace, folder);
  }

  private void note(Entry entry) {
    remembered.put(entry.file().path(), entry);
    noted.add(entry);
  }

  private static List<Long> sizeAndTime(InputFile file) {
    return List.of(file.size(), file.modifiedMillis());
  }
}
