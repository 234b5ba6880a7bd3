package dev.lakebeam.transforms.internal.source.files;

import static java.util.Objects.requireNonNull;

import dev.lakebeam.delta.internal.parquet.ParquetFile;
import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.internal.json.Decoding;
import dev.lakebeam.sdk.internal.json.Inference;
import dev.lakebeam.sdk.internal.json.Spellings;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.storage.Requests;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.transforms.internal.source.decode.AvroFile;
import dev.lakebeam.transforms.internal.source.decode.CsvFormat;
import dev.lakebeam.transforms.internal.source.decode.JsonFormat;
import dev.lakebeam.transforms.internal.source.decode.LineFormat;
import dev.lakebeam.transforms.internal.source.decode.RecordSink;
import dev.lakebeam.transforms.internal.source.decode.TextFile;
import dev.lakebeam.transforms.internal.source.decode.TextFormat;
import dev.lakebeam.transforms.internal.source.decode.TextRange;
import dev.lakebeam.transforms.internal.source.decode.XmlFormat;
import java.io.EOFException;
import java.io.IOException;
import java.io.Serializable;
import java.nio.charset.CharacterCodingException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.zip.ZipException;
import org.jspecify.annotations.Nullable;

/**
 * Cuts, samples and reads the files of one folder and format.
 *
 * @param known the columns that files were known to have before this refresh
 * @param resumed for the files that have grown since they were read, the part that is new
 * @param workers fixed for a refresh, as the parts of a {@link Checksum} must come from one cutting
 */
record FileReader(
    FileOptions options,
    FileFormat format,
    Location folder,
    List<String> known,
    Map<String, TextRange> resumed,
    Spellings spellings,
    int workers)
    implements Serializable {
  /** Input up to this size is inferred whole when it is opened. */
  private static final long SMALL_BYTES = 4 << 20;

  private static final long SAMPLE_BYTES = 1 << 20;
  private static final int COMPRESSION = 4;

  /** A piece of text is meant to be at most so many times the usual size. */
  private static final int LARGEST_TARGETS = 4;

  private static final List<String> OTHER_CONTAINERS =
      List.of(".zip", ".bz2", ".zst", ".xz", ".lz4", ".snappy", ".tgz", ".tar.gz", ".xlsx");

  /** Something done with a file. */
  @FunctionalInterface
  interface Access {
    void run() throws IOException;
  }

  FileReader with(Spellings settled) {
    return new FileReader(options, format, folder, known, resumed, settled, workers);
  }

  Decoding decoding() {
    return options.decoding(format).with(spellings);
  }

  Inference.Rules rules(boolean addsColumns) {
    Inference.Rules rules = options.rules(addsColumns);
    return format.isTyped()
        ? new Inference.Rules(true, addsColumns, rules.hints(), rules.formats())
        : rules;
  }

  Location locate(InputFile file) {
    return folder.resolve(file.path());
  }

  /** Turns the failures that are the file's fault, which no retry would mend, into messages. */
  void access(InputFile file, Access access) throws IOException {
    try {
      access.run();
    } catch (NoSuchFileException | EOFException | ZipException e) {
      if (e instanceof NoSuchFileException && locate(file).exists()) {
        throw e; // Whatever takes the rows missed a file of its own.
      }
      throw new DataException(
          ("%s is damaged, or was changed or removed while it was read (%s). Run again; if it is"
                  + " damaged, replace or remove it, or leave it out with pathGlobFilter.")
              .formatted(locate(file), e.getMessage()),
          e);
    } catch (CharacterCodingException e) {
      throw new DataException(
          locate(file) + " has bytes that its character set lacks. Check the option encoding.", e);
    }
  }

  /** Returns the piece's part of its file's {@link Checksum}. */
  String readText(FilePiece piece, RecordSink sink) throws IOException {
    TextRange range = new TextRange(piece.from(), piece.to(), piece.firstLine());
    long crc = textFormat().read(textFile(piece.file()), range, sink);
    return Checksum.part(piece.from(), piece.to(), crc);
  }

  /**
   * Reads the text of one record of a file. Returns false if its fields have no names: the file is
   * gone, and its header is not the one given.
   */
  boolean reread(FilePiece piece, byte[] text, List<String> header, RecordSink sink)
      throws IOException {
    if (format == FileFormat.XML) {
      return XmlFormat.reread(text, piece.firstLine(), sink);
    }
    Location file = locate(piece.file());
    TextFormat rows = format.isTyped() ? new JsonFormat(false) : textFormat();
    if (rows instanceof CsvFormat csv && options.csv().header()) {
      boolean same = file.exists() && file.describe().size() >= piece.file().size();
      if (!same && header.isEmpty()) {
        return false;
      }
      csv.reread(same ? textFile(piece.file()) : null, header, file, text, piece.firstLine(), sink);
    } else {
      rows.reread(file, text, piece.firstLine(), sink);
    }
    return true;
  }

  /** See {@link TextFormat#after}. */
  @Nullable TextRange after(InputFile file, long bytes) throws IOException {
    List<@Nullable TextRange> rest = new ArrayList<>();
    access(file, () -> rest.add(textFormat().after(textFile(file), bytes)));
    return rest.get(0);
  }

  private TextRange unread(InputFile file) {
    return resumed.getOrDefault(file.path(), TextRange.whole(file.size()));
  }

  private TextFormat textFormat() {
    return switch (format) {
      case JSON -> new JsonFormat(options.multiLine());
      case CSV ->
          new CsvFormat(options.csv(), known, options.schema() != null, options.totalsAndUnits());
      case XML -> new XmlFormat(requireNonNull(options.rowTag()), options.attributePrefix());
      default -> new LineFormat(known.get(0));
    };
  }

  private TextFile textFile(InputFile file) {
    if (OTHER_CONTAINERS.stream().anyMatch(file.name().toLowerCase(Locale.ROOT)::endsWith)) {
      throw new DataException(
          ("%s is packed in a way that read_files does not open; it opens only gzip. Unpack the"
                  + " file, or leave it out with pathGlobFilter.")
              .formatted(locate(file)));
    }
    return new TextFile(locate(file), file.size(), options.charset());
  }

  /** Cuts the large files, and leaves the others whole. */
  List<FilePiece> cut(List<InputFile> files) throws IOException {
    return cut(files, FilePiece.TARGET_BYTES, workers);
  }

  /**
   * @param workers 0 if their number is unknown
   */
  List<FilePiece> cut(List<InputFile> files, long target, int workers) throws IOException {
    double expansion = format == FileFormat.PARQUET ? expansionOf(files) : COMPRESSION;
    List<FilePiece> wholes = files.stream().map(file -> whole(file, expansion)).toList();
    List<Cut> cuts = new ArrayList<>();
    long left = wholes.stream().mapToLong(FilePiece::bytes).sum();
    for (FilePiece whole : wholes) {
      left -= whole.bytes();
      // To cut a text is to read it twice, which is needless while later files keep workers busy.
      long share = format.isTyped() || workers == 0 ? 0 : left / workers;
      cuts.add(new Cut(whole, Math.max(target, Math.min(LARGEST_TARGETS * target, share))));
    }
    boolean severalLarge = cuts.stream().filter(cut -> isLarge(cut.whole, cut.target)).count() > 1;
    List<FilePiece> pieces = new ArrayList<>();
    for (List<FilePiece> ofFile :
        Requests.makeAll(cuts, severalLarge, cut -> cut(cut.whole, cut.target))) {
      ofFile.forEach(piece -> pieces.add(piece.ranked(pieces.size())));
    }
    return pieces;
  }

  private record Cut(FilePiece whole, long target) {}

  private boolean isLarge(FilePiece whole, long target) {
    return whole.bytes() > target * 3 / 2 && format != FileFormat.AVRO;
  }

  private List<FilePiece> cut(FilePiece whole, long target) throws IOException {
    if (!isLarge(whole, target)) {
      return List.of(whole);
    }
    InputFile file = whole.file();
    List<FilePiece> pieces = new ArrayList<>();
    if (format == FileFormat.PARQUET) {
      access(file, () -> cutRowGroups(file, target, pieces));
    } else {
      access(file, () -> cutText(file, target, pieces));
    }
    return pieces;
  }

  /** Long, repetitive text shrinks far more than is usual, so the largest file's footer decides. */
  private double expansionOf(List<InputFile> files) throws IOException {
    double[] expansion = {COMPRESSION};
    InputFile largest = files.stream().max(Comparator.comparingLong(InputFile::size)).orElse(null);
    if (largest != null) {
      access(
          largest,
          () -> {
            try (ParquetFile parquet = ParquetFile.open(locate(largest))) {
              double bytes = parquet.groups().stream().mapToLong(ParquetFile.Group::bytes).sum();
              expansion[0] = Math.max(COMPRESSION, bytes / largest.size());
            }
          });
    }
    return expansion[0];
  }

  private FilePiece whole(InputFile file, double expansion) {
    boolean compressed = format.isTyped() || file.path().endsWith(".gz");
    long to = format == FileFormat.PARQUET ? Integer.MAX_VALUE : file.size();
    TextRange unread = unread(file);
    long bytes = (long) ((file.size() - unread.from()) * (compressed ? expansion : 1));
    return new FilePiece(file, 0, unread.from(), to, unread.firstLine(), bytes);
  }

  private void cutText(InputFile file, long target, List<FilePiece> pieces) throws IOException {
    List<TextRange> ranges = textFormat().split(textFile(file), unread(file), target);
    long bytes = whole(file, COMPRESSION).bytes() / ranges.size();
    for (TextRange range : ranges) {
      pieces.add(new FilePiece(file, 0, range.from(), range.to(), range.firstLine(), bytes));
    }
  }

  private void cutRowGroups(InputFile file, long target, List<FilePiece> pieces)
      throws IOException {
    try (ParquetFile parquet = ParquetFile.open(locate(file))) {
      List<ParquetFile.Group> groups = parquet.groups();
      int from = 0;
      long bytes = 0;
      for (int to = 1; to <= groups.size(); to++) {
        bytes += groups.get(to - 1).bytes();
        if (bytes >= target || to == groups.size()) {
          pieces.add(new FilePiece(file, 0, from, to, 1, bytes));
          from = to;
          bytes = 0;
        }
      }
    }
  }

  /** Observes small input whole, and otherwise its start. */
  Survey sample(List<InputFile> files, Inference inference) throws IOException {
    long size = files.stream().mapToLong(file -> file.size() - unread(file).from()).sum();
    Survey survey =
        new Survey(
            inference, !known.isEmpty(), size <= SMALL_BYTES ? 2 * SMALL_BYTES : SAMPLE_BYTES);
    for (int i = 0; i < files.size() && !survey.isFull(); i++) {
      observe(whole(files.get(i), COMPRESSION), survey);
    }
    return survey;
  }

  /** Observes every record. */
  Survey observe(List<FilePiece> pieces, Inference inference) throws IOException {
    Survey survey = new Survey(inference, true, Long.MAX_VALUE);
    for (FilePiece piece : pieces) {
      observe(piece, survey);
    }
    return survey;
  }

  private void observe(FilePiece piece, Survey survey) throws IOException {
    survey.open(locate(piece.file()));
    access(
        piece.file(),
        () -> {
          if (format.isTyped()) {
            survey.typed(schemaOf(piece.file()));
          } else {
            readText(piece, survey);
          }
        });
  }

  private StructType schemaOf(InputFile file) throws IOException {
    if (format == FileFormat.AVRO) {
      try (AvroFile avro = new AvroFile(locate(file), file.size())) {
        return avro.schema();
      }
    }
    try (ParquetFile parquet = ParquetFile.open(locate(file))) {
      return parquet.schema();
    }
  }
}
