package dev.lakebeam.transforms.internal.source.files;

import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.internal.Problems;
import dev.lakebeam.sdk.internal.json.Dialect;
import dev.lakebeam.sdk.internal.json.Findings;
import dev.lakebeam.sdk.internal.json.Inference;
import dev.lakebeam.sdk.internal.json.Spellings;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.sdk.internal.work.Task;
import dev.lakebeam.sdk.internal.work.Work;
import dev.lakebeam.sdk.internal.work.Workers;
import dev.lakebeam.transforms.internal.source.decode.Conformer;
import dev.lakebeam.transforms.internal.source.decode.TextRange;
import dev.lakebeam.transforms.internal.target.Fitting;
import dev.lakebeam.transforms.internal.target.TableColumns;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Some files and the columns that they are read with. Columns are declared, or inferred: at once if
 * the files are small, and otherwise first guessed from their start.
 *
 * @param reader null if there is no file to tell the format by
 * @param hasColumns false while no record has shown any; any files then hold only malformed records
 * @param guess null once the columns are sure
 * @param mayRescue false if every value is sure to fit
 * @param undecidedDates the columns that are text for want of a dateFormat
 * @param undecidedNumbers those that are sure not to be readable for want of a locale
 */
record FileSet(
    @Nullable FileReader reader,
    List<InputFile> files,
    KnownColumns columns,
    @Nullable Guess guess,
    boolean hasColumns,
    boolean mayRescue,
    List<String> undecidedDates,
    List<String> undecidedNumbers)
    implements Serializable {

  /**
   * Unsettled inference.
   *
   * @param start has observed nothing
   * @param sampled has observed the first records, so its columns stand in their final order
   * @param newFromFolders the columns that folders add in this refresh, which go last
   */
  record Guess(Inference start, Inference sampled, List<String> newFromFolders)
      implements Serializable {}

  private FileSet(
      @Nullable FileReader reader,
      List<InputFile> files,
      KnownColumns columns,
      boolean hasColumns) {
    this(reader, files, columns, null, hasColumns, true, List.of(), List.of());
  }

  /** A reader for files that have the known columns. */
  static FileReader readerOf(
      FileOptions options, FileFormat format, Location folder, KnownColumns known) {
    return new FileReader(
        options, format, folder, known.inFiles(), Map.of(), Spellings.NONE, Workers.stated());
  }

  /** The same files as when {@code known} was inferred from them. */
  static FileSet asBefore(
      FileOptions options, Location folder, List<InputFile> files, KnownColumns known) {
    FileFormat format = Objects.requireNonNull(known.format());
    FileReader reader =
        readerOf(
            options, format, folder, options.declared(format) == null ? KnownColumns.NONE : known);
    Spellings spellings =
        new Inference(known.schema(), known.findings(), reader.rules(false)).spellings();
    return new FileSet(reader.with(spellings), files, known, true);
  }

  /**
   * The files under the known columns, if the few that were added show that inference from all of
   * them would give those. Otherwise null.
   */
  static @Nullable FileSet extended(
      FileOptions options,
      Location folder,
      List<InputFile> files,
      List<InputFile> added,
      KnownColumns known)
      throws IOException {
    if (known.format() == null
        || known.schema().size() == 0
        || known.findings().hasUndecidedDates()) {
      return null;
    }
    FileSet after = open(options, folder, added, Map.of(), known);
    FileSet alone = open(options, folder, added, Map.of(), KnownColumns.NONE);
    DataType both =
        Fitting.union(
            known.schema(),
            alone.columns.schema(),
            (old, own) ->
                old == Primitive.STRING || TableColumns.wider(old, own) != null ? old : null);
    return after.isSettled()
            && after.undecidedNumbers.isEmpty()
            && alone.isSettled()
            && after.readsAs(known)
            && known.schema().equals(both)
        ? asBefore(options, folder, files, after.columns)
        : null;
  }

  /** Whether files that were read under other columns give the same rows under these. */
  boolean readsAs(KnownColumns other) {
    return reader != null
        && columns.format() == other.format()
        && columns.schema().equals(other.schema())
        && reader
            .spellings()
            .equals(
                new Inference(other.schema(), other.findings(), reader.rules(false)).spellings());
  }

  /** Infers from the files alone, or keeps the earlier columns if they show none. */
  static FileSet openAnew(
      FileOptions options, Location folder, List<InputFile> files, KnownColumns earlier)
      throws IOException {
    FileSet anew =
        files.isEmpty() ? null : open(options, folder, files, Map.of(), KnownColumns.NONE);
    return anew != null && anew.hasColumns ? anew : open(options, folder, files, Map.of(), earlier);
  }

  /** Goes on from the known columns. Of the resumed files it takes only the part given. */
  static FileSet open(
      FileOptions options,
      Location folder,
      List<InputFile> files,
      Map<String, TextRange> resumed,
      KnownColumns known)
      throws IOException {
    FileFormat format = options.format() == null ? FileFormat.of(files) : options.format();
    format = format == null ? known.format() : format;
    StructType declared = options.declared(format == null ? FileFormat.JSON : format);
    if (format == null) {
      // With no files any format gives the declared columns, and none is remembered.
      FileReader reader = readerOf(options, FileFormat.JSON, folder, KnownColumns.NONE);
      return declared == null
          ? new FileSet(null, files, known, false)
          : new FileSet(reader, files, KnownColumns.NONE.with(declared, Findings.NONE), true);
    }
    options.check(format);
    StructType base = declared == null ? known.schema() : declaredWithFolders(declared, known);
    KnownColumns withFolders = withFolders(options, format, base, known, files);
    List<String> inFiles =
        base.names().stream().filter(name -> !withFolders.isFromFolder(name)).toList();
    FileReader reader =
        new FileReader(options, format, folder, inFiles, resumed, Spellings.NONE, Workers.stated());
    if (declared != null) {
      return declared(reader, files, withFolders, known);
    }
    boolean addsColumns = options.evolution() == EvolutionMode.ADD_NEW_COLUMNS || inFiles.isEmpty();
    Inference start =
        new Inference(withFolders.schema(), withFolders.findings(), reader.rules(addsColumns));
    Inference sampled = start.copy();
    Survey survey = reader.sample(files, sampled);
    // A stream's types last, so it takes none from a query over a header with no values.
    if (!survey.hasColumns() && (options.streams() || !survey.hasHeader())) {
      return new FileSet(reader, survey.isAllMalformed() ? files : List.of(), known, false);
    }
    List<String> added = withFolders.fromFolders().stream().filter(n -> !base.has(n)).toList();
    return new FileSet(reader, survey.isBlank() ? List.of() : files, withFolders, true)
        .inferred(survey, new Guess(start, sampled, added), !survey.isFull());
  }

  /** Declared types leave open how a CSV file spells its values, which its first records show. */
  private static FileSet declared(
      FileReader reader, List<InputFile> files, KnownColumns columns, KnownColumns earlier)
      throws IOException {
    if (reader.format() != FileFormat.CSV) {
      return new FileSet(reader, files, columns, true);
    }
    Inference.Rules rules =
        new Inference.Rules(true, false, asHints(columns.schema()), reader.options().times());
    Inference inference = new Inference(earlier.schema(), earlier.findings(), rules);
    reader.sample(files, inference);
    refuseWrongGuesses(reader.options(), files, inference);
    return new FileSet(
        reader.with(inference.spellings()),
        files,
        columns.with(columns.schema(), inference.findings()),
        null,
        true,
        true,
        List.of(),
        inference.undecidedNumbers());
  }

  /** A stream has stored what it guessed, where a view reads all its files again. */
  private static void refuseWrongGuesses(
      FileOptions options, List<InputFile> files, Inference inference) {
    List<String> wrong = inference.wrongGuesses(options.csv().locale() == Dialect.DECIMAL_COMMA);
    if (options.streams() && !files.isEmpty() && !wrong.isEmpty()) {
      throw Problems.needsRebuild(
          "The column %s now has a decimal comma, but its earlier values such as 1.234 were read as fractions. If they are fractions, set locale => 'en-US'. If not, they are stored a thousand times too small."
              .formatted(String.join(", ", wrong)));
    }
  }

  private static Map<List<String>, DataType> asHints(StructType schema) {
    Map<List<String>, DataType> hints = new LinkedHashMap<>();
    schema.fields().forEach(field -> hints.put(List.of(field.name()), field.type()));
    return hints;
  }

  private static StructType declaredWithFolders(StructType declared, KnownColumns known) {
    return declared.plus(
        new StructType(
            known.schema().fields().stream()
                .filter(field -> known.isFromFolder(field.name()) && !declared.has(field.name()))
                .toList()));
  }

  /** Folders are all listed, so their columns are always typed first, and exactly. */
  private static KnownColumns withFolders(
      FileOptions options,
      FileFormat format,
      StructType base,
      KnownColumns known,
      List<InputFile> files) {
    StructType declared = options.declared(format);
    Inference.Rules rules =
        declared == null
            ? options.rules(true)
            : new Inference.Rules(options.infersTypes(), true, asHints(declared), options.times());
    Inference inference = new Inference(base, known.findings(), rules);
    Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    names.addAll(known.fromFolders());
    for (String folder : files.stream().map(InputFile::folder).distinct().toList()) {
      FolderColumns columns = FolderColumns.of(folder);
      inference.observe(columns.tokens());
      names.addAll(columns.names());
    }
    List<Field> fields =
        inference.schema().fields().stream()
            .filter(field -> base.has(field.name()) || names.contains(field.name()))
            .toList();
    return new KnownColumns(
        format,
        new StructType(fields),
        List.copyOf(names),
        inference.findings(),
        known.header(),
        known.lostText());
  }

  private FileSet inferred(Survey survey, Guess from, boolean sure) {
    FileReader with = Objects.requireNonNull(reader);
    Inference inference = survey.inference(with.known());
    refuseWrongGuesses(with.options(), files, inference);
    List<Field> fields = new ArrayList<>(inference.schema().fields());
    fields.sort(
        Comparator.comparing(
            field -> from.newFromFolders.stream().anyMatch(field.name()::equalsIgnoreCase)));
    StructType schema = new StructType(fields);
    boolean allFit =
        sure
            && with.format().isTyped()
            && columns.fromFolders().isEmpty()
            && survey.schemas().stream()
                .allMatch(own -> new Conformer(own, schema, with.decoding()).isSafe());
    return new FileSet(
        with.with(inference.spellings()),
        files,
        columns.with(schema, inference.findings()),
        sure ? null : from,
        true,
        !allFit,
        inference.undecidedDates(),
        sure ? inference.undecidedNumbers() : List.of());
  }

  /** Fails as reading the files would, so that a check before the run sees it too. */
  FileSet requireReadable() {
    if (!undecidedNumbers.isEmpty()) {
      throw new DataException(Inference.askForLocale(undecidedNumbers.get(0)));
    }
    return this;
  }

  boolean isSettled() {
    return guess == null;
  }

  Work<FileSet> settle() throws IOException {
    if (guess == null || reader == null) {
      return Work.done(this);
    }
    FileReader with = reader;
    Guess from = guess;
    Inference start = guess.start();
    List<Task<Survey>> tasks = new ArrayList<>();
    for (List<FilePiece> pieces : FilePiece.pack(reader.cut(files))) {
      tasks.add(shuffle -> with.observe(pieces, start.copy()));
    }
    return Work.parallel(tasks)
        .map(
            parts -> {
              Survey all = new Survey(start.copy(), true, Long.MAX_VALUE);
              parts.forEach(all::merge);
              return inferred(all, from, true);
            });
  }

  /** The rows, or null while there has been no record to take columns from. */
  @Nullable Source source(@Nullable Notes notes) {
    if (reader == null || !hasColumns) {
      return null;
    }
    return new FileSource(
        reader, files, columns, guess == null ? null : guess.sampled(), mayRescue, notes);
  }

  /**
   * The files as a source of rejects alone, if they show no columns as no record is well formed.
   */
  @Nullable Source malformed() {
    return reader == null || hasColumns || files.isEmpty()
        ? null
        : new FileSource(reader, files, KnownColumns.NONE, null, false, null);
  }
}
