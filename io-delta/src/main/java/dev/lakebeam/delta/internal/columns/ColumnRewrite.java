package dev.lakebeam.delta.internal.columns;

import dev.lakebeam.delta.internal.data.DataWriter;
import dev.lakebeam.delta.internal.data.FilePacking;
import dev.lakebeam.delta.internal.data.TableFiles;
import dev.lakebeam.delta.internal.data.WriteBudget;
import dev.lakebeam.delta.internal.log.AddFile;
import dev.lakebeam.delta.internal.log.Metadata;
import dev.lakebeam.delta.internal.log.RowTracking;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.delta.internal.log.TableChange;
import dev.lakebeam.delta.internal.log.TableShape;
import dev.lakebeam.delta.internal.parquet.Selection;
import dev.lakebeam.delta.internal.upkeep.Clustering;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.json.JsonObject;
import dev.lakebeam.sdk.internal.work.Work;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;

/**
 * Writes a table's files again in other columns, for one commit that streams pass over. Files hold
 * the types and names that the table declares, so every Delta client goes on reading it.
 */
public final class ColumnRewrite {
  public static final int ROUNDS = 1;

  /** Set in a table once it has been rewritten. */
  private static final String MARK = "lakebeam.converted";

  /** What else changes in the rows, once they have the new columns. */
  public interface Amendment extends Serializable {
    Batch apply(Batch rows);
  }

  private ColumnRewrite() {}

  /** Whether ALTER COLUMN TYPE has set the type of a top-level column, or of a part of it. */
  public static boolean wasTypedByHand(Metadata table, String column) {
    JsonObject notes = table.columns().annotations().get(List.of(column));
    return notes != null && notes.has(ColumnMetadata.BY_HAND);
  }

  /** Whether the table has ever been rewritten. */
  public static boolean wasConverted(Snapshot table) {
    return table.mark(MARK) != Snapshot.NO_MARK;
  }

  /** The commit without its files, whose metadata is that of the converted table. */
  public static TableChange outline(Snapshot table, ColumnChange change) throws IOException {
    return TableChange.to(table)
        .convertingTo(new ColumnMetadata(table, change).result())
        .withShape(TableShape.of(change.after()))
        .withOperation(change.operation(), change.parameters())
        .keepingRowIds()
        .withMark(MARK, 1);
  }

  /** Writes the files and commits nothing. It fails if a new type does not hold a value. */
  public static Work<TableChange> of(Snapshot table, ColumnChange change) throws IOException {
    return of(table, change, rows -> rows);
  }

  /** The same, with a further change to the rows. */
  public static Work<TableChange> of(Snapshot table, ColumnChange change, Amendment more)
      throws IOException {
    TableChange converting = outline(table, change);
    Metadata metadata = RowTracking.withIdColumns(converting.metadata());
    TableFiles files = new TableFiles(table.table(), RowTracking.withIdColumns(table.metadata()));
    List<Work<List<AddFile>>> shares = new ArrayList<>();
    for (List<AddFile> share : FilePacking.pack(table.files(), AddFile::size)) {
      shares.add(Work.of(shuffle -> write(files, share, change, more, metadata)));
    }
    return Work.all(shares)
        .map(written -> converting.adding(written.stream().flatMap(List::stream).toList()));
  }

  /** Each file gives one, so the rows keep their order and clustering. */
  private static List<AddFile> write(
      TableFiles table, List<AddFile> share, ColumnChange change, Amendment more, Metadata metadata)
      throws IOException {
    try (DataWriter writer = new DataWriter(table.table(), metadata, new WriteBudget())) {
      writer
          .copying()
          .withFileSize(Long.MAX_VALUE)
          .withStatisticsOf(Clustering.of(metadata).columns());
      for (AddFile file : share) {
        table.read(
            file,
            Selection.of(table.schema()),
            (rows, positions) -> writer.write(more.apply(change.apply(rows))));
        writer.endFiles();
      }
      return writer.finish();
    }
  }
}
