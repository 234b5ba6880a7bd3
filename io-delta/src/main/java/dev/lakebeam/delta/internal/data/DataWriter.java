package dev.lakebeam.delta.internal.data;

import dev.lakebeam.delta.internal.log.AddFile;
import dev.lakebeam.delta.internal.log.ChangeFile;
import dev.lakebeam.delta.internal.log.Metadata;
import dev.lakebeam.delta.internal.parquet.FieldIds;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.BatchSink;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.keys.KeyIndex;
import dev.lakebeam.sdk.internal.keys.SortKeys;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Writes rows into new data files of a table, for a commit to add. Within a partition the rows keep
 * their order. Closing it before {@link #finish} deletes what it wrote. For one thread.
 */
public final class DataWriter implements BatchSink, Closeable {
  private static final long DEFAULT_FILE_SIZE = 128 << 20;

  private final Location table;
  private final Metadata metadata;
  private final WriteBudget budget;
  private final TableLayout layout;
  private final StructType schema;
  private final int[] stored;
  private final boolean isChangeData;
  private final NewFiles files;
  private final Map<List<@Nullable String>, PartitionWriter> partitions = new LinkedHashMap<>();
  private boolean takesNewRows;
  private @Nullable RowRules rules;
  private long rows;
  private boolean finished;

  public DataWriter(Location table, Metadata metadata, WriteBudget budget) {
    this(table, metadata, budget, false);
  }

  DataWriter(Location table, Metadata metadata, WriteBudget budget, boolean isChangeData) {
    this.table = table;
    this.metadata = metadata;
    this.budget = budget;
    this.isChangeData = isChangeData;
    takesNewRows = !isChangeData;
    layout = TableLayout.of(metadata);
    StructType extra = isChangeData ? StructType.of(ChangeWriter.CHANGE_TYPE) : StructType.EMPTY;
    schema = layout.schema().plus(extra);
    stored =
        IntStream.range(0, schema.size()).filter(i -> !layout.partitions().contains(i)).toArray();
    FieldIds ids = new FieldIds(null, Arrays.stream(stored).mapToObj(layout.ids()::child).toList());
    files =
        new NewFiles(
            table,
            isChangeData ? ChangeFile.FOLDER + "/" : "",
            layout.physical().plus(extra).select(stored),
            ids);
    files.targetSize = targetFileSize(metadata);
    files.stats = isChangeData ? null : new StatsWriter(layout, metadata.properties(), List.of());
  }

  /** The size that the table's files should have: {@code delta.targetFileSize}, or 128 MB. */
  public static long targetFileSize(Metadata metadata) {
    String setting = metadata.properties().get("delta.targetFileSize");
    Matcher size =
        setting == null
            ? null
            : Pattern.compile("(\\d{1,15})\\s*([kmg]?)b?")
                .matcher(setting.toLowerCase(Locale.ROOT));
    if (size == null || !size.matches()) {
      return DEFAULT_FILE_SIZE;
    }
    double unit = Math.pow(1024, List.of("", "k", "m", "g").indexOf(size.group(2)));
    return (long) Math.max(1, Math.min(1L << 40, Long.parseLong(size.group(1)) * unit));
  }

  /** Ends files at this size, not the table's own. */
  public DataWriter withFileSize(long bytes) {
    files.targetSize = bytes;
    return this;
  }

  /** Starts the files' names with this. */
  public DataWriter withPrefix(String prefix) {
    files.prefix = prefix;
    return this;
  }

  /** Ends pages at this many rows. */
  public DataWriter withPageRows(int rows) {
    files.pageRows = rows;
    return this;
  }

  /** Keeps statistics of these columns, such as keys, even where they are not among the first. */
  public DataWriter withStatisticsOf(List<String> columns) {
    files.stats = new StatsWriter(layout, metadata.properties(), columns);
    return this;
  }

  /** Says that its rows are in the table already, and so need meet none of its rules. */
  public DataWriter copying() {
    takesNewRows = false;
    return this;
  }

  /**
   * The rows as {@link #write} would store them, with identity and generated values where they have
   * NULLs. Call it first for rows that also go to the change feed.
   */
  public Batch complete(Batch input) throws IOException {
    return takesNewRows ? rules().complete(typed(input)) : typed(input);
  }

  @Override
  public void accept(Batch batch) throws IOException {
    write(batch);
  }

  /**
   * Adds rows that have the table's columns, in its order and with its types.
   *
   * @throws DataException for a row that breaks one of the table's {@link RowRules}, or NOT NULL
   */
  public void write(Batch input) throws IOException {
    if (input.size() == 0) {
      return;
    }
    Batch batch = complete(input);
    if (takesNewRows) {
      rules().check(batch);
    }
    if (!isChangeData) {
      RequiredColumns.check(table, metadata.columns(), batch);
    }
    Batch data = batch.withOrigins(null).select(stored);
    if (layout.partitions().isEmpty()) {
      partitionOf(batch, 0).write(data);
      budget.enforce();
    } else {
      for (int[] group : groupByPartition(batch)) {
        partitionOf(batch, group[0]).write(group.length == data.size() ? data : data.take(group));
        budget.enforce();
      }
    }
    rows += batch.size();
  }

  /** How many rows it was given. */
  public long rows() {
    return rows;
  }

  /** Ends the current files, so that later rows go to others. */
  public void endFiles() throws IOException {
    for (PartitionWriter partition : partitions.values()) {
      partition.flush();
    }
    partitions.clear();
  }

  /** Completes the files and gives them, in the order in which they ended. */
  public List<AddFile> finish() throws IOException {
    endFiles();
    finished = true;
    Map<String, String> tags = rules == null ? Map.of() : rules.tags();
    return files.finished().stream().map(file -> file.withTags(tags)).toList();
  }

  /** Deletes all that it wrote, even after {@link #finish}. No commit may have named the files. */
  public void abort() throws IOException {
    for (PartitionWriter partition : partitions.values()) {
      partition.abort();
    }
    partitions.clear();
    files.deleteFinished();
  }

  @Override
  public void close() throws IOException {
    if (!finished) {
      abort();
    }
  }

  private RowRules rules() {
    if (rules == null) {
      rules = new RowRules(table, metadata);
    }
    return rules;
  }

  private Batch typed(Batch batch) {
    if (batch.columns().size() != schema.size()) {
      throw new IllegalArgumentException("rows of " + batch.schema() + " do not fit " + schema);
    }
    List<Vector> columns = new ArrayList<>(batch.columns());
    for (int i = 0; i < columns.size(); i++) {
      DataType type = schema.field(i).type();
      if (columns.get(i).type() == Primitive.VOID) {
        columns.set(i, Vector.constant(type, null, batch.size()));
      } else if (!hasShape(columns.get(i).type(), type)) {
        throw new IllegalArgumentException("rows of " + batch.schema() + " do not fit " + schema);
      }
    }
    return batch.withColumns(schema, columns);
  }

  private static boolean hasShape(DataType given, DataType wanted) {
    if (given.equals(wanted)) {
      return true;
    }
    List<Field> members = TableLayout.members(given);
    List<Field> wantedMembers = TableLayout.members(wanted);
    return given.getClass() == wanted.getClass()
        && !members.isEmpty()
        && members.size() == wantedMembers.size()
        && IntStream.range(0, members.size())
            .allMatch(
                i ->
                    members.get(i).name().equalsIgnoreCase(wantedMembers.get(i).name())
                        && hasShape(members.get(i).type(), wantedMembers.get(i).type()));
  }

  private int[][] groupByPartition(Batch batch) {
    List<Vector> columns = layout.partitions().stream().map(batch::column).toList();
    KeyIndex distinct = new KeyIndex();
    int[] groupOfRow = distinct.add(SortKeys.encode(columns, batch.size()));
    int[] sizes = new int[distinct.size()];
    for (int group : groupOfRow) {
      sizes[group]++;
    }
    int[][] groups = new int[sizes.length][];
    Arrays.setAll(groups, group -> new int[sizes[group]]);
    for (int row = batch.size() - 1; row >= 0; row--) {
      groups[groupOfRow[row]][--sizes[groupOfRow[row]]] = row;
    }
    return groups;
  }

  private PartitionWriter partitionOf(Batch batch, int row) {
    List<@Nullable String> texts = new ArrayList<>(layout.partitions().size());
    for (int column : layout.partitions()) {
      Field field = schema.field(column);
      String text = PartitionValues.format(field, batch.column(column).get(row));
      if (text == null && !isChangeData && metadata.columns().isRequired(List.of(field.name()))) {
        throw RequiredColumns.violation(
            table,
            field.name(),
            "an empty partition value, which Delta reads as NULL,",
            batch,
            row);
      }
      texts.add(text);
    }
    PartitionWriter partition = partitions.get(texts);
    if (partition == null) {
      Map<String, @Nullable String> values = new LinkedHashMap<>();
      for (int i = 0; i < texts.size(); i++) {
        values.put(layout.physical().field(layout.partitions().get(i)).name(), texts.get(i));
      }
      partition = new PartitionWriter(files, budget, values);
      partitions.put(texts, partition);
    }
    return partition;
  }
}
