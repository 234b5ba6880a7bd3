package dev.lakebeam.transforms.internal.source.files;

import dev.lakebeam.sdk.LakebeamException;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.transforms.internal.source.SourceContext;
import dev.lakebeam.transforms.internal.source.files.FileMemory.Entry;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * The text files that the first release read. It kept no checksums, without which a file that grew
 * cannot be told from one that was written anew.
 */
record UncheckedFiles(ReadFilesCall input, FilePattern.Listing listing, KnownColumns known) {
  private static final int MOST_FILES_CHECKED = 100;
  private static final long MOST_BYTES_CHECKED = 256L << 20;

  /** The latest that are as they were, and so can be given a checksum. */
  List<Entry> unchanged(Map<String, Entry> remembered) {
    List<Entry> latest = new ArrayList<>();
    long bytes = 0;
    for (int i = listing.files().size() - 1; i >= 0 && latest.size() < MOST_FILES_CHECKED; i--) {
      InputFile file = listing.files().get(i);
      Entry entry = remembered.get(file.path());
      if (entry != null
          && entry.equals(new Entry(file, true, Checksum.UNKNOWN))
          && bytes + file.size() <= MOST_BYTES_CHECKED) {
        latest.add(entry);
        bytes += file.size();
      }
    }
    return latest;
  }

  /**
   * The entries of those that are longer now. Each has the checksum of its first bytes if the
   * witness knows their records, and otherwise one that nothing matches, so that it is asked once.
   */
  List<Entry> longer(Map<String, Entry> remembered, SourceContext.Witness witness)
      throws IOException {
    List<InputFile> starts = new ArrayList<>();
    for (InputFile file : listing.files()) {
      Entry entry = remembered.get(file.path());
      if (entry != null
          && file.size() > entry.file().size()
          && entry.equals(new Entry(entry.file(), true, Checksum.UNKNOWN))
          && known.isText()
          && input.intake().admits(file)
          && !input.intake().allowsOverwrites()
          && !file.name().toLowerCase(Locale.ROOT).endsWith(".gz")) {
        starts.add(entry.file());
      }
    }
    boolean all = starts.size() > 1 && wereRead(starts, witness);
    List<Entry> entries = new ArrayList<>();
    for (InputFile start : starts) {
      Checksum checksum =
          all || wereRead(List.of(start), witness)
              ? Checksum.ofStart(listing.folder().resolve(start.path()), start.size())
              : Checksum.LOST;
      entries.add(new Entry(start, true, checksum));
    }
    return entries;
  }

  private boolean wereRead(List<InputFile> starts, SourceContext.Witness witness)
      throws IOException {
    try {
      Source records =
          FileSet.open(input.options(), listing.folder(), starts, Map.of(), known).source(null);
      return records != null && witness.hasRead(records);
    } catch (LakebeamException unlike) {
      return false;
    }
  }
}
