package dev.lakebeam.delta.internal.columns;

import static java.util.Objects.requireNonNull;

import dev.lakebeam.delta.internal.data.ChangeWriter;
import dev.lakebeam.delta.internal.data.FileRows;
import dev.lakebeam.delta.internal.data.TableFiles;
import dev.lakebeam.delta.internal.data.TableScan;
import dev.lakebeam.delta.internal.log.Commit;
import dev.lakebeam.delta.internal.log.Metadata;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.LongVector;
import dev.lakebeam.sdk.internal.batch.Origins;
import dev.lakebeam.sdk.internal.batch.StructVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.expr.SqlSettings;
import dev.lakebeam.sdk.internal.source.Scan;
import dev.lakebeam.sdk.internal.source.Slice;
import dev.lakebeam.sdk.internal.source.Slices;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import java.io.IOException;
import java.io.Serializable;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Reads the files of earlier commits in the columns that their table has come to have. */
public final class ColumnHistory {
  private ColumnHistory() {}

  /** Whether the commit is a {@link ColumnRewrite}. */
  public static boolean converts(Commit commit) {
    return ColumnChange.isIn(commit);
  }

  /** The time zones of those after this version; none if there was no such commit. */
  public static Set<ZoneId> conversionsSince(long version, Snapshot latest) throws IOException {
    Set<ZoneId> zones = new HashSet<>();
    for (long at = latest.version(); at > version && ColumnRewrite.wasConverted(latest); at--) {
      Commit commit = latest.log().commit(at);
      if (commit == null) {
        zones.add(SqlSettings.ofTable(latest.metadata().properties(), Place.NOWHERE).zone());
        break;
      } else if (converts(commit)) {
        zones.add(ColumnChange.zoneOf(commit));
      }
    }
    return zones;
  }

  /**
   * The rows of some commits, in order.
   *
   * @param extra columns after the table's, as {@link TableScan} takes them
   */
  public static Source scan(
      Snapshot latest, StructType extra, SortedMap<Long, List<FileRows>> rowsByVersion)
      throws IOException {
    List<Era> eras = new ArrayList<>();
    long from = rowsByVersion.isEmpty() ? latest.version() : rowsByVersion.firstKey();
    SortedMap<Long, List<FileRows>> left = new TreeMap<>(rowsByVersion);
    // Only a change feed reads on past an overwrite.
    boolean mayChange = ColumnRewrite.wasConverted(latest) || extra.size() > 0;
    for (long version = Math.max(1, from); mayChange && version <= latest.version(); version++) {
      Commit commit = latest.log().commit(version);
      if (commit == null || commit.metadata() == null) {
        continue;
      } else if (version > from && converts(commit)) {
        Snapshot before = latest.log().at(version - 1);
        eras.add(
            era(before, extra, left.headMap(version), ColumnChange.of(commit, before.schema())));
        left.headMap(version).clear();
      } else if (commit.removesRows() && !converts(commit)) {
        addOverwrite(latest.log().at(version - 1), commit, extra, left, eras);
      }
    }
    ColumnChange none = ColumnChange.retyping(latest.schema(), latest.schema());
    eras.add(era(latest, extra, left, none));
    return eras.size() == 1 ? eras.get(0).rows : new Converted(eras, extra);
  }

  /**
   * An overwrite may give columns other names in the files, and the rows that went have the old.
   */
  private static void addOverwrite(
      Snapshot before,
      Commit commit,
      StructType extra,
      SortedMap<Long, List<FileRows>> left,
      List<Era> eras) {
    Metadata after = requireNonNull(commit.metadata());
    if (!after.physicalSchema().names().containsAll(before.metadata().physicalSchema().names())) {
      Map<Boolean, List<FileRows>> byDeleted =
          left.getOrDefault(commit.version(), List.of()).stream()
              .collect(
                  Collectors.partitioningBy(
                      rows -> rows.constants().containsValue(ChangeWriter.DELETE)));
      SortedMap<Long, List<FileRows>> earlier = new TreeMap<>(left.headMap(commit.version()));
      earlier.put(commit.version(), byDeleted.get(true));
      eras.add(era(before, extra, earlier, ColumnChange.retyping(before.schema(), after.schema())));
      left.headMap(commit.version()).clear();
      left.put(commit.version(), byDeleted.get(false));
    }
  }

  private static Era era(
      Snapshot last, StructType extra, Map<Long, List<FileRows>> rows, ColumnChange end) {
    List<FileRows> files = rows.values().stream().flatMap(List::stream).toList();
    return new Era(TableScan.of(TableFiles.of(last), extra, files), files.size(), end);
  }

  /** The rows between two rewrites, and the change that followed them. */
  private record Era(Source rows, int files, ColumnChange end) implements Serializable {}

  private record Converted(List<Era> eras, StructType extra) implements Source {
    @Override
    public StructType schema() {
      return eras.get(eras.size() - 1).rows.schema();
    }

    @Override
    public boolean hasNotes() {
      return false;
    }

    @Override
    public List<Slice> slices(Scan scan) throws IOException {
      int[] wanted = scan.columnArray();
      List<Slice> slices = new ArrayList<>();
      long files = 0;
      for (int i = 0; i < eras.size(); i++) {
        Source rows = eras.get(i).rows;
        List<ColumnChange> later = eras.stream().skip(i).map(Era::end).toList();
        StructType extras = extra;
        long earlier = files;
        slices.addAll(
            Slices.map(
                rows.slices(Scan.all(rows)),
                batch -> after(earlier, convert(batch, later, extras).select(wanted))));
        files += eras.get(i).files;
      }
      return slices;
    }

    /** Other commits may have added columns between the changes. */
    private static Batch convert(Batch rows, List<ColumnChange> changes, StructType extra) {
      Batch converted = rows;
      for (ColumnChange change : changes) {
        StructType grown = change.before().plus(extra);
        StructVector fitted =
            (StructVector) ExactCast.IN_UTC.convert(converted.asStruct(), grown, "");
        converted = change.apply(converted.withColumns(grown, fitted.fields()));
      }
      return converted;
    }

    /** Each scan ranks its files from 0, and ties go to the later file of all. */
    private static Batch after(long files, Batch rows) {
      Origins origins = rows.origins();
      if (origins == null) {
        return rows;
      }
      long[] ranks = origins.parts().values();
      long[] later = IntStream.range(0, rows.size()).mapToLong(i -> ranks[i] + files).toArray();
      List<Vector> fields = new ArrayList<>(origins.vector().fields());
      fields.set(1, new LongVector(Primitive.BIGINT, rows.size(), later, null));
      return rows.withOrigins(
          new Origins(new StructVector(Origins.TYPE, rows.size(), fields, null)));
    }
  }
}
