package dev.lakebeam.transforms.internal.source.files;

import dev.lakebeam.delta.internal.managed.Section;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.transforms.internal.source.OpenedSource;
import dev.lakebeam.transforms.internal.source.SourceContext;
import dev.lakebeam.transforms.internal.source.SourceSpec;
import dev.lakebeam.transforms.internal.source.decode.TextRange;
import dev.lakebeam.transforms.internal.source.files.FileMemory.Entry;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** {@code STREAM read_files}: takes each file once, remembering it by its path. */
record FileStream(ReadFilesCall input) implements SourceSpec {
  private static final String KIND = "files ";

  /** It leaves out any glob, so that a wider one does not read the same files again. */
  @Override
  public String identity() {
    return KIND + input.pattern().root();
  }

  @Override
  public boolean mayGuess() {
    return input.mayGuess();
  }

  @Override
  public boolean joinsProgress() {
    return true;
  }

  @Override
  public boolean continues(String identity, Section progress, Location stateFolder)
      throws IOException {
    String root = input.pattern().root() + "/";
    String other = identity.substring(KIND.length()) + "/";
    if (root.startsWith(other) || other.startsWith(root)) {
      return true;
    }
    FilePattern.Listing listing = input.pattern().list();
    return listing != null
        && relocation(StoredProgress.parse(progress), stateFolder, listing).hasMoved();
  }

  @Override
  public OpenedSource open(SourceContext context) throws IOException {
    StoredProgress stored = StoredProgress.parse(context.stored());
    FilePattern.Listing found = input.pattern().list();
    Location knownFolder =
        context.stored() == null
            ? input.pattern().root()
            : input.pattern().root().at(stored.fingerprint());
    FilePattern.Listing listing =
        found == null ? new FilePattern.Listing(knownFolder, List.of()) : found;
    Location folder = listing.folder();
    Map<String, Entry> remembered = new HashMap<>(remembered(stored, context, listing));
    for (Section other : context.alsoRead()) {
      remembered(StoredProgress.parse(other), context, listing)
          .forEach((path, entry) -> remembered.merge(path, entry, FileStream::further));
    }
    MovedFiles moves = MovedFiles.follow(listing, input.intake(), remembered);
    UncheckedFiles old = new UncheckedFiles(input, listing, stored.columns());
    List<Entry> longer = old.longer(remembered, context.witness());
    longer.forEach(entry -> remembered.put(entry.file().path(), entry));
    Arrivals arrivals = new Arrivals(input, folder, stored.columns());
    if (context.stored() == null && !input.intake().includesExisting()) {
      arrivals.passOver(input.admitted(listing), remembered);
    } else if (context.fromStart()) {
      arrivals.fromStart(input.admitted(listing), remembered);
    } else {
      arrivals.after(moves, longer);
      arrivals.since(listing.files(), remembered);
    }
    // A full refresh replaces the table in one commit, so it cannot leave files for later.
    List<InputFile> taken =
        context.fromStart() ? arrivals.waiting : input.intake().limit(arrivals.waiting);
    FileOptions options = input.options();
    FileSet files =
        context.fromStart()
            ? FileSet.openAnew(options, folder, taken, stored.columns())
            : FileSet.open(options, folder, taken, arrivals.resumed, stored.columns());
    if (!files.hasColumns() && taken.size() < arrivals.waiting.size()) {
      // Files with no record give no columns, and would hold up the others for good.
      taken = arrivals.waiting;
      files = FileSet.open(options, folder, taken, arrivals.resumed, stored.columns());
    }
    boolean carried = !folder.path().equals(knownFolder.path()) || !context.alsoRead().isEmpty();
    List<Entry> kept =
        new ArrayList<>(carried && !context.fromStart() ? remembered.values() : List.of());
    kept.addAll(arrivals.noted);
    List<Entry> unchecked =
        context.fromStart() || !stored.columns().isText() ? List.of() : old.unchanged(remembered);
    String overwritten =
        arrivals.overwritten.isEmpty() ? stored.overwritten() : arrivals.overwritten;
    Progress progress =
        new Progress(
            new FileMemory(
                context.stateFolder(),
                carried || context.fromStart() ? List.of() : stored.segments()),
            folder,
            kept,
            unchecked,
            taken,
            arrivals.resumed,
            context.fromStart() ? "" : overwritten,
            context.fromStart() || remembered.values().stream().noneMatch(Entry::read),
            stored.columns(),
            options,
            new Notes(context.scratch().folder().resolve("notes-" + UUID.randomUUID())));
    List<String> notices = input.noticesFor(found);
    notices.addAll(arrivals.notices());
    return new OpenedFiles(
        files.requireReadable(),
        stored.columns(),
        null,
        !taken.isEmpty() || !longer.isEmpty(),
        progress.notes,
        progress::save,
        context.fromStart() ? losses(folder, remembered, taken, overwritten) : List.of(),
        notices,
        arrivals.waiting.size() - taken.size());
  }

  @Override
  public @Nullable Source reread(Source records, SourceContext context) throws IOException {
    StoredProgress stored = StoredProgress.parse(context.stored());
    Location folder = input.pattern().root().at(stored.fingerprint());
    FileSet none = FileSet.open(input.options(), folder, List.of(), Map.of(), stored.columns());
    Map<String, InputFile> files = new HashMap<>();
    new FileMemory(context.stateFolder(), stored.segments())
        .load()
        .forEach((path, entry) -> files.put(path, entry.file()));
    return none.source(null) instanceof FileSource source
        ? new Rereading(records, source, files)
        : null;
  }

  /** What there is to store once the files that were taken have been read. */
  private record Progress(
      FileMemory memory,
      Location folder,
      List<Entry> kept,
      List<Entry> unchecked,
      List<InputFile> taken,
      Map<String, TextRange> resumed,
      String overwritten,
      boolean isFirst,
      KnownColumns earlier,
      FileOptions options,
      Notes notes)
      implements Serializable {
    Section save(KnownColumns columns) throws IOException {
      Notes.Noted noted =
          taken.isEmpty()
              ? Notes.Noted.starting(columns.findings())
              : notes.gather(columns.findings());
      List<Entry> added = new ArrayList<>(kept);
      for (Entry entry : taken.isEmpty() ? List.<Entry>of() : unchecked) {
        InputFile file = entry.file();
        Location location = folder.resolve(file.path());
        Checksum checksum = Checksum.ofStart(location, file.size());
        if (location.exists() && location.describe().modifiedMillis() == file.modifiedMillis()) {
          added.add(new Entry(file, true, checksum));
        }
      }
      for (InputFile file : taken) {
        List<String> parts = new ArrayList<>(noted.parts().getOrDefault(file.path(), List.of()));
        TextRange rest = resumed.get(file.path());
        // A file with no record was not handed to a slice, and is as small as that.
        long unread =
            parts.isEmpty() && columns.isText() ? file.size() : rest == null ? 0 : rest.from();
        if (unread > 0) {
          parts.add(Checksum.partOf(folder.resolve(file.path()), unread));
        }
        added.add(new Entry(file, true, Checksum.of(parts, file.size())));
      }
      if (!isFirst) {
        noted.headers().add(columns.header());
      }
      KnownColumns found =
          columns
              .with(columns.schema(), noted.findings())
              .with(
                  LostText.after(
                      isFirst ? KnownColumns.NONE : earlier, columns, noted.reworded(), options))
              .withHeader(
                  noted.headers().size() == 1 ? noted.headers().iterator().next() : List.of());
      return new StoredProgress(found, folder.path(), memory.plus(added), 0, overwritten)
          .toProgress();
    }
  }

  private static Entry further(Entry one, Entry other) {
    return one.read() && (!other.read() || one.file().size() >= other.file().size()) ? one : other;
  }

  /** What some progress remembers, by the paths that the listing has. */
  private static Map<String, Entry> remembered(
      StoredProgress progress, SourceContext context, FilePattern.Listing listing)
      throws IOException {
    if (progress.segments().isEmpty()) {
      return Map.of();
    }
    Relocation relocation = relocation(progress, context.stateFolder(), listing);
    return progress.fingerprint().equals(listing.folder().path())
        ? relocation.remembered()
        : relocation.carried();
  }

  private static Relocation relocation(
      StoredProgress progress, Location stateFolder, FilePattern.Listing listing)
      throws IOException {
    return new Relocation(
        new FileMemory(stateFolder, progress.segments()).load(),
        listing.folder().at(progress.fingerprint()),
        listing);
  }

  /** A file that is still there was left out on purpose, by a changed glob or filter. */
  private static List<String> losses(
      Location folder, Map<String, Entry> remembered, List<InputFile> taken, String overwritten)
      throws IOException {
    Map<String, InputFile> present =
        taken.stream().collect(Collectors.toMap(InputFile::path, file -> file));
    List<String> losses = new ArrayList<>();
    for (Entry entry : remembered.values()) {
      Location file = folder.resolve(entry.file().path());
      InputFile now = present.get(entry.file().path());
      if (!entry.read() || entry.moved() || entry.file().path().equals(overwritten)) {
        continue;
      } else if (now != null && !entry.starts(now, folder)) {
        losses.add(FileMemory.changed(file));
      } else if (now == null
          && (entry.file().isSetAside() || !file.exists() || file.describe().size() == 0)) {
        losses.add("the file " + file + " is gone");
      }
    }
    if (!overwritten.isEmpty()) {
      losses.add("the file " + folder.resolve(overwritten) + " was overwritten after it was read");
    }
    losses.sort(null);
    return losses;
  }
}
